version: 1
cases:
  - name: 查看茶单
    fixture: 查看茶单
    turns:
      - user: 查看茶单
        expect:
          calls:
            - listTeas
      - tap: 龙井
        expect:
          calls:
            - { name: orderTea, args: { name: 龙井, source: card } }
          handoff: /pages/order/index
fixtures:
  查看茶单:
    time: '2027-01-07T16:56:24.216Z'
    seed: 2609593071
