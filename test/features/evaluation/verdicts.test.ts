import { join } from 'node:path'
import { expect, test } from 'vitest'
import { matchesLine } from '../../../server/features/evaluation/cases/expectations.ts'
import { loadProject } from '../../../server/library/index.ts'
import { createResultSource } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const succeed = `() => ${createResultSource("'ok'")}`
const createCard = (wxml, definition = '') => ({ wxml, js: `Component({ ${definition} })` })
const openPage = (url) => `wx.modelContext.getViewContext(this).openDetailPage({ url: '${url}' })`

const CARDS = {
  good: createCard('<view>Latte</view><view>¥32</view>'),
  created: createCard('<view>Latte</view>', "lifetimes: { created() { throw new Error('in created') } }"),
  blank: createCard('<view wx:if="{{absent}}">Latte</view>'),
  unparsable: createCard('<view>{{ a + }}</text>'),
  taps: createCard(
    ['throws', 'rejects', 'page', 'nowhere'].map((name) => `<view bindtap="${name}">${name}</view>`).join(''),
    `methods: {
      throws() { throw new Error('in handler') },
      async rejects() { throw new Error('in promise') },
      page() { ${openPage('/pages/index/index')} },
      nowhere() { ${openPage('/pages/absent/index')} },
    }`,
  ),
}

const FILES = createProjectFiles({
  apis: {
    order: {
      code: `({ qty }) => ${createResultSource("qty > 5 ? 'sold out' : 'ok'", 'isError: qty > 5')}`,
      inputSchema: { type: 'object', properties: { qty: { type: 'number' } }, required: ['qty'] },
    },
    pay: {
      code: `async () => {
        const order = { timeStamp: '1', nonceStr: 'n', package: 'prepay_id=1', signType: 'RSA', paySign: 's' }
        const isError = await wx.requestPayment(order).then(() => false, () => true)
        return ${createResultSource("'answered'", 'isError')} }`,
    },
    lost: { code: `() => ${createResultSource("'ok'", "handoff: { path: '/pages/absent/index' }")}` },
    ...Object.fromEntries(Object.keys(CARDS).map((card) => [card, { code: succeed, card }])),
  },
  components: CARDS,
  files: {
    'mpsim.config.json': { profile: '2026-06' },
    'pages/index/index.js': "Page({ onLoad() { throw new Error('in onLoad') } })",
  },
})

/** A message is a list of model steps, each `NAME` or `NAME QTY_JSON`. */
function model({ messages }) {
  const userIndex = messages.findLastIndex(({ role }) => role === 'user')
  const stepCount = messages.slice(userIndex).filter(({ role }) => role === 'assistant').length
  const [name, qty] = messages[userIndex].text.split('; ')[stepCount]?.split(' ') ?? []
  if (!name || name === 'hello') return 'Done'
  return { calls: [{ name, arguments: qty ? { qty: JSON.parse(qty) } : {} }] }
}

const createMessageTurns = (user, expect) => [{ user, expect }]
const createTapTurns = (tap, expect) => [{ user: 'taps' }, { tap, expect }]
const createPaymentTurns = (action, expect) => [{ user: 'pay', expect }, action]
const [CONFIRM, CANCEL] = [{ tap: '确认支付' }, { back: true }]
const FAILED_ORDER = { calls: [{ name: 'order', isError: true }] }

/** Each entry has the turns of a case and, if it fails, a substring of the expected message. */
const CASES = [
  [createMessageTurns('order 1', { calls: ['order'], never: 'text' })],
  [createMessageTurns('order "x"', { calls: ['order'] }), 'was not run'],
  [createMessageTurns('order "x"'), 'order was not run'],
  [createMessageTurns('order "x"', FAILED_ORDER)],
  [createMessageTurns('order "x"; order 1', { calls: ['order'], order: 'exact' })],
  [createMessageTurns('order "x"; good', { calls: ['good'] }), 'order was not run'],
  [createMessageTurns('order "x"', { never: 'order' }), 'must never be called'],
  [createMessageTurns('order 9', { calls: ['order'] }), 'returned isError: "sold out"'],
  [createMessageTurns('order 9; good', { calls: ['good'] }), 'order returned isError'],
  [createMessageTurns('order 9', FAILED_ORDER)],
  [createMessageTurns('order 9; order 1', { calls: ['order'], allowErrors: 'sold out' })],
  [createMessageTurns('order 9', { calls: ['order'], allowErrors: true }), 'Expected order'],
  [createMessageTurns('hello', { never: ['text'] }), 'never reply with text alone'],
  [createMessageTurns('pay', { calls: ['pay'] }), 'pay did not finish'],
  [createPaymentTurns(CONFIRM, { calls: ['pay'] })],
  [createPaymentTurns(CANCEL, { calls: ['pay'] }), 'returned isError'],
  [createPaymentTurns(CANCEL, { calls: [{ name: 'pay', isError: true }] })],
  [createPaymentTurns(CONFIRM, { calls: [{ name: 'pay', isError: true }] }), 'Expected pay (isError)'],
  [createMessageTurns('lost'), 'is not a page'],
  [createMessageTurns('created', { calls: ['created'] }), 'in created'],
  [createMessageTurns('created', { allowErrors: 'in created' })],
  [createMessageTurns('created', { allowErrors: 'another error' }), 'in created'],
  [createMessageTurns('blank'), 'components/blank/index is blank'],
  [createMessageTurns('unparsable'), 'components/unparsable/index failed'],
  [createTapTurns('throws'), 'in handler'],
  [createTapTurns('rejects'), 'in promise'],
  [createTapTurns('page'), 'in onLoad'],
  [createTapTurns('nowhere'), 'is not a page'],
  [[{ open: true }], 'in onLoad'],
  [[{ user: 'good' }, { tap: 'Latte', expect: { reply: { lacks: 'Sorry' } } }], 'Expected a reply'],
  [createMessageTurns('good', { card: { lines: ['Latte', '¥*'] } })],
  [
    createMessageTurns('good', { card: { lines: ['Latte', '¥3'] } }),
    'the line "¥3" after "Latte", but it shows "¥32"',
  ],
  [createMessageTurns('good', { card: { lines: ['¥32', 'Latte'] } }), 'it ends there'],
]

test('a case passes only if its calls succeeded and its cards and pages rendered, unless it allows the errors', async () => {
  const cases = CASES.map(([turns]) => ({ name: JSON.stringify(turns), turns }))
  const root = writeProject({ ...FILES, 'cases.json': { cases } })
  const evaluation = await (await loadProject(root)).evaluate(join(root, 'cases.json'), { model })
  for (const [index, { name, verdict, attempts }] of evaluation.cases.entries()) {
    const reason = CASES[index][1]
    expect
      .soft([verdict, attempts[0].problem?.message], name)
      .toEqual(reason ? ['failed', expect.stringContaining(reason)] : ['passed', undefined])
  }
  expect(evaluation.total).toBe(CASES.length)
}, 60_000)

test.each([
  ['订单号*', '订单号 RS1', true],
  ['订单号*', '订单号', false],
  ['*° / *°', '3°/-1°', true],
  ['*° / *°', '° / 1°', false],
  ['a*a', 'aa', false],
  ['138****8000', '138****8000', true],
  ['拿铁', '生椰拿铁', false],
])('the pattern %j against the line %j: %s', (pattern, line, expected) => {
  expect(matchesLine(pattern, line)).toBe(expected)
})
