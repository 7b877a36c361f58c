import { expect, test } from 'vitest'
import { examplesPath } from '../../../server/install.ts'
import { createModel } from '../../../server/models/index.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createSingleTurnCase, evaluateShopCases, listFirstProblems } from './suite.ts'

const TWO_CALL_SCRIPT =
  'call search {"q":"tea","in":{"size":"L","hot":true},"ids":[1,2]}\ncall order\nsay All done'
const createSearchExpectation = (args) => ({ calls: [{ name: 'search', args }] })

test.each([
  [TWO_CALL_SCRIPT, { calls: ['search', 'demo/order'] }, { calls: ['order', 'search'] }, 'but got search'],
  [
    TWO_CALL_SCRIPT,
    { calls: ['order', 'search'], order: 'any' },
    { calls: ['order', 'order'], order: 'any' },
    'order, order',
  ],
  [
    TWO_CALL_SCRIPT,
    { calls: ['search', 'order'], order: 'exact' },
    { calls: ['order'], order: 'exact' },
    'but got search',
  ],
  [
    TWO_CALL_SCRIPT,
    createSearchExpectation({ in: { size: 'L' } }),
    createSearchExpectation({ in: { size: 'S' } }),
    '"size":"S"',
  ],
  [
    TWO_CALL_SCRIPT,
    createSearchExpectation({ ids: [1, 2], absent: null }),
    createSearchExpectation({ ids: [1] }),
    '"ids":[1]',
  ],
  [
    TWO_CALL_SCRIPT,
    { never: ['cancel', { name: 'search', args: { q: 'x' } }] },
    { never: 'order' },
    'never be called',
  ],
  [TWO_CALL_SCRIPT, { reply: ['All', 'done'] }, { reply: { lacks: 'done' } }, 'must not say "done"'],
  [TWO_CALL_SCRIPT, { card: 'Green tea' }, { card: 'Black tea' }, 'the card to say "Black tea"'],
  [TWO_CALL_SCRIPT, { chooses: ['cancel', 'search'] }, { chooses: 'order' }, 'but it chose search'],
  [
    TWO_CALL_SCRIPT,
    { chooses: { name: 'search', args: { q: 'tea' } } },
    { chooses: 'text' },
    'but it chose search',
  ],
  ['call crash', { calls: [{ name: 'crash', isError: true }] }, { calls: ['crash'] }, 'boom'],
  [
    'call order',
    { calls: [{ name: 'order', isError: false }] },
    { calls: [{ name: 'order', isError: true }] },
    'isError',
  ],
  ['say Hello', { chooses: 'text' }, { chooses: 'search' }, 'chose to reply "Hello"'],
  ['say Hello', { calls: [] }, { card: 'Hello' }, 'Expected a card, but there is none'],
  ['call order', { never: 'search' }, { calls: [] }, 'Expected no call'],
  ['call order', undefined, { handoff: 'pages/index/index' }, 'but got none'],
])('%j meets %j, and not %j', async (user, passing, failing, reason) => {
  const evaluation = await evaluateShopCases([
    createSingleTurnCase(user, passing),
    createSingleTurnCase(user, failing),
  ])
  expect(evaluation).toMatchObject({ total: 2, passed: 1, failed: 1, errors: 0 })
  expect(listFirstProblems(evaluation)).toEqual([
    undefined,
    { turn: 1, kind: 'expectation', message: expect.stringContaining(reason) },
  ])
})

test('a tap updates its card or sends a follow-up, and a tap with no matching element fails its turn', async () => {
  const createSearchCase = (next) => ({ turns: [{ user: 'call search' }, next] })
  const evaluation = await evaluateShopCases([
    createSearchCase({ tap: 'Fold', expect: { card: 'Item folded', calls: [] } }),
    createSearchCase({
      tap: 'Green tea',
      expect: { calls: [{ name: 'order', args: { id: 7 } }], reply: 'Ordered' },
    }),
    createSearchCase({ tap: 'Coffee' }),
    createSearchCase({ user: 'say Hello', expect: { card: 'Green tea' } }),
  ])
  expect(listFirstProblems(evaluation)).toMatchObject([undefined, undefined, { turn: 2 }, { turn: 2 }])
  expect(listFirstProblems(evaluation)[2].message).toContain('Coffee')
})

test('handoffs, typing and dialogs work in the pages of the examples', async () => {
  const createDeliveryCase = (handoff) => createSingleTurnCase('外送两杯拿铁', { handoff })
  const checkout = [
    { open: true },
    ...['菜单', '美式', '去结算'].map((tap) => ({ tap })),
    { type: '少冰', into: '想对咖啡师说的话' },
    { tap: '提交订单' },
    { tap: '确认支付', expect: { page: '少冰' } },
    { back: true, expect: { page: { lacks: '少冰' } } },
    { close: true },
  ]
  const evaluation = await evaluateShopCases(
    [
      { turns: checkout },
      createDeliveryCase('/pages/checkout/index'),
      createDeliveryCase({ path: 'pages/checkout/index', query: { mode: 'none' } }),
      createDeliveryCase({ payload: { absent: 1 } }),
      createDeliveryCase('pages/menu/index'),
    ],
    { project: await loadProject(examplesPath), models: [createModel({ model: 'offline' })] },
  )
  const handoffFailure = { message: expect.stringContaining('pages/checkout/index') }
  expect(listFirstProblems(evaluation)).toMatchObject([
    undefined,
    undefined,
    handoffFailure,
    handoffFailure,
    handoffFailure,
  ])
})
