cases:
  - name: searches, then selects from the card
    turns:
      - user: 来杯拿铁
        expect: { calls: [{ name: searchDrinks, args: { keyword: 拿铁 } }], never: [createOrder], card: 拿铁 }
      - tap: 拿铁 # visible text on the newest card or open page
        expect: { calls: [{ name: selectDrink }] }
  - name: only the model's first decision, nothing is run
    turns: [{ user: 有什么奶茶, expect: { chooses: searchDrinks } }]

  - name: orders and pays by tapping cards
    turns:
      - user: 我想喝美式
      - tap: 美式
      - tap: 大杯
      - tap: 下单
        expect:
          calls: [{ name: createOrder, args: { drinkId: americano, size: large } }]
          never: payOrder
          card: { lines: [美式, 订单号*, 确认支付] } # whole lines, in order; * is any text
      - tap: 确认支付
        expect: { calls: [payOrder, getOrderStatus], order: exact }

  - name: hands a delivery off to the checkout page
    turns:
      - user: 外送两杯拿铁
        expect: { handoff: pages/checkout/index }

  - name: searches the menu page
    turns:
      - open: true
      - tap: 菜单
      - type: 抹茶
        expect: { page: { has: 石磨抹茶, lacks: 卡布奇诺 } }

  - name: answers in the language of the question
    turns:
      - user: What's the weather in London?
        expect: { calls: [{ name: weather/getWeather, args: { city: London } }], card: Sample data }

  - name: searches the knowledge base when no skill fits
    turns: [{ user: 怎么开发票, expect: { chooses: search_knowledge } }]
