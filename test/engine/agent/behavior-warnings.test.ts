import { describe, expect, it } from 'vitest'
import { BEHAVIOR_WARNINGS } from '../../../protocol/diagnostics/behavior-warnings.ts'
import {
  findSuccessClaim,
  isIdName,
  isPurchaseName,
} from '../../../server/agent/behavior/behavior-checker.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const request = `(url) => new Promise((complete) => wx.request({ url, complete }))`
const files = createProjectFiles({
  apis: {
    search: {
      code: `() => ${createResultSource('"found"', "structuredContent: { items: [{ id: 'd_17' }] }, _meta: { id: 'd_99', image: 'https://a.test/a.png' }")}`,
    },
    detail: { code: `() => ${createResultSource('"detail"')}`, description: 'The house blend is d_42' },
    createOrder: { code: `() => ${createResultSource('"ordered"')}` },
    payOrder: { code: `() => ${createResultSource('"declined"', 'isError: true')}` },
    echo: { code: `(data) => ${createResultSource('"echo"', 'structuredContent: data')}` },
    fetch: {
      code: `async ({ url, isError }) => { await (${request})(url); return ${createResultSource('"ok"', 'isError')} }`,
    },
  },
  files: {
    'mpsim.config.json': {
      mocks: [
        { url: 'https://a.test/up', body: {} },
        { url: 'https://a.test/down', body: {}, status: 503 },
      ],
    },
  },
})

async function collectWarnings(...messages) {
  const conversation = await startConversation(files)
  await attachScriptedModel(conversation)
  for (const message of messages) await conversation.sendMessage(message)
  const { events } = conversation
  return events
    .filter((event) => event.type === 'diagnostic' && event.diagnostic.code in BEHAVIOR_WARNINGS)
    .map(({ owner, step, diagnostic }) => `${diagnostic.code} on ${owner ?? events[step].type}`)
}

// A script is a user message, so an ID that must not occur in user text is written with an escape.
const createEscapedIdCall = (id) => `call detail {"drinkId":"\\u0064${id.slice(1)}"}`

describe('behavior warnings', () => {
  it.each([
    ['invented-id on call-2', `call search {}\n${createEscapedIdCall('d_18')}`],
    ['invented-id on call-2', `call search {}\n${createEscapedIdCall('d_1')}`],
    ['invented-id on call-2', `call search {}\n${createEscapedIdCall('d_99')}`],
    ['repeated-failure on call-2', 'call payOrder {"a":1,"b":2}\ncall payOrder {"b":2,"a":1}'],
    ['parallel-orders on call-2', 'call createOrder {} && payOrder {}'],
    ['success-after-error on model', 'call payOrder {}\nsay 支付成功！'],
    ['call-as-text on model', 'say {"name": "search", "arguments": {}}'],
    ['call-as-text on model', 'say <invoke name="search"></invoke>'],
    ['call-as-text on model', 'say Let me look: search(keyword="latte")'],
    ['image-url-for-model on call-1', 'call echo {"items":[{"a":"https://a.test/a.JPG?w=1"}]}'],
    ['image-url-for-model on call-1', 'call echo {"coverUrl":"https://a.test/1"}'],
    ['hidden-request-failure on call-1', 'call fetch {"url":"https://a.test/down"}'],
    ['hidden-request-failure on call-1', 'call fetch {"url":"https://a.test/unmocked"}'],
  ])('raises %s for %j', async (warning, message) => {
    expect(await collectWarnings(message)).toEqual([warning])
  })

  it.each([
    [['call search {}', createEscapedIdCall('d_17')]],
    [['我要d_5这杯', createEscapedIdCall('d_5')]],
    [[createEscapedIdCall('d_42')]],
    [['call payOrder {"a":1}\ncall payOrder {"a":2}']],
    [['call payOrder {}', 'call payOrder {}']],
    [['call createOrder {} && search {}\ncall createOrder {}']],
    [['call payOrder {}\nsay 支付没有成功。']],
    [['call payOrder {}\ncall createOrder {}\nsay 下单成功']],
    [['say I can search (by name), or print("x").']],
    [['call search {}\nsay search() found one.']],
    [['call echo {"link":"https://a.test/menu.html","icon":"☕"}']],
    [['call fetch {"url":"https://a.test/up"}']],
    [['call fetch {"url":"https://a.test/down","isError":true}']],
  ])('raises nothing for %j', async (messages) => {
    expect(await collectWarnings(...messages)).toEqual([])
  })

  it('tells a claim of success from a denial, a condition and a question', () => {
    const claims = [
      '已为您下单，无需等待。',
      '帮你订好了',
      'Your order has been placed. No fee applies.',
      "I've booked it",
    ]
    const others = [
      '下单未成功',
      '支付成功后会通知您',
      '您已支付了吗？',
      'It was not successful.',
      "It hasn't been placed",
      'Once it is paid, we start.',
      'The order was created, but payment failed.',
    ]
    expect([...claims, ...others].filter(findSuccessClaim)).toEqual(claims)
  })

  it('knows IDs and orders by their names', () => {
    const ids = ['id', 'drinkId', 'sku_ids', 'orderNo', 'storeID']
    expect([...ids, 'paid', 'valid', 'requestId', 'tableNo'].filter(isIdName)).toEqual(ids)
    const orders = ['payOrder', 'create_order', 'bookHotel', 'confirmDrinkOrder']
    expect(
      [...orders, 'getOrder', 'orderList', 'getPaymentStatus', 'searchBook'].filter(isPurchaseName),
    ).toEqual(orders)
  })
})
