import { expect, test } from 'vitest'
import { showCard } from './fixture.ts'

const NO_TAP = 'fail can only be invoked by user TAP gesture.'
const createTextItem = (createTextItem) => ({ type: 'text', text: createTextItem })

/** Shows a card that runs `code` on a tap, or when attached. In `code`, `say` logs a call's `errMsg`. */
async function runInCard(code, { tapped = true } = {}) {
  const card = await showCard({
    wxml: '<view id="a" bindtap="run">x</view>',
    js: `const say = (call) => call.then((res) => console.log(res.errMsg), (res) => console.log('rejected', res.errMsg))
      Component({
        attached() { ${tapped ? '' : 'this.run()'} },
        methods: { async run() {
          const model = wx.modelContext.getContext(this), view = wx.modelContext.getViewContext(this)
          ${code}
        } },
      })`,
  })
  if (tapped) await card.dispatchEvent('a')
  const listItems = (type) => card.conversation.transcript.items.filter((item) => item.type === type)
  return {
    ...card,
    userMessages: listItems('user').map((item) => item.text),
    calls: listItems('call').slice(1),
  }
}

test.each([['hello'], [{ content: 'hello' }], [{ content: [createTextItem('hello')] }]])(
  'sendFollowUpMessage takes %j, even after an await',
  async (message) => {
    const card = await runInCard(`await null; say(model.sendFollowUpMessage(${JSON.stringify(message)}))`)
    expect(card.getLogs()).toEqual(['sendFollowUpMessage:ok'])
    expect(card.userMessages).toEqual(['hello'])
  },
)

const call = { name: 'plain', arguments: { id: 3 } }

test.each([[{ data: call }], [call]])('an api/call item %j runs the interface', async (item) => {
  const content = [createTextItem('go'), { type: 'api/call', ...item }]
  const card = await runInCard(`model.sendFollowUpMessage(${JSON.stringify({ content })})`)
  expect(card.calls[0].result.result.structuredContent).toEqual({ id: 3 })
})

const createFollowUpCode = (length) =>
  `model.sendFollowUpMessage({ content: [{ type: 'text', text: 'go' },
    { type: 'api/call', name: 'plain', arguments: { s: 'x'.repeat(${length - '{"s":""}'.length}) } }] })`

test.each([
  [1000, [], 1],
  [2000, ['card-long-arguments'], 1],
  [2001, ['card-call-refused'], 0],
])('arguments of %i characters give %j', async (length, codes, turns) => {
  const card = await runInCard(createFollowUpCode(length))
  expect(card.getCodes()).toEqual(codes)
  expect(card.userMessages).toHaveLength(turns)
})

const METHODS = {
  sendFollowUpMessage: ["model.sendFollowUpMessage('hi')", 'throttled'],
  updateModelContext: ["view.updateModelContext({ content: [{ type: 'text', text: 'hi' }] })", 'throttled'],
  openDetailPage: [
    "view.openDetailPage({ url: '/pages/index/index' })",
    'too soon since last openDetailPage',
  ],
}

test.each(Object.entries(METHODS))('%s needs a tap and is throttled', async (name, [code, reason]) => {
  expect((await runInCard(`say(${code})`, { tapped: false })).getLogs()).toEqual([
    `rejected ${name}:${NO_TAP}`,
  ])
  expect((await runInCard(`say(${code}); say(${code})`)).getLogs()).toEqual([
    `${name}:ok`,
    `rejected ${name}:fail ${reason}`,
  ])
})

test('updateModelContext is rejected after an await, and an ignored rejection is only a warning', async () => {
  const card = await runInCard(`await null; ${METHODS.updateModelContext[0]}`)
  expect(card.getItem().diagnostics).toMatchObject([
    { code: 'card-call-refused', message: expect.stringContaining('before any await'), line: 6 },
  ])
})

test.each([
  ['model.sendFollowUpMessage', ''],
  ['model.sendFollowUpMessage', { content: [] }],
  ['model.sendFollowUpMessage', { content: [{ type: 'api/call', data: call }] }],
  ['view.updateModelContext', { content: [] }],
  ['view.updateModelContext', { content: [createTextItem('a'), createTextItem('')] }],
  ['view.updateModelContext', { content: [createTextItem('a'), { type: 'image' }] }],
])('%s rejects %j', async (method, argument) => {
  const card = await runInCard(`say(${method}(${JSON.stringify(argument)}))`)
  expect(card.getLogs()).toEqual([expect.stringMatching(/^rejected \w+:fail invalid content$/)])
  expect(card.userMessages).toEqual([])
})

test('setRelatedPage keeps the declared page when its path is empty', async () => {
  const card = await runInCard("view.setRelatedPage({ path: '', query: '?id=1' })", { tapped: false })
  expect(card.getItem().relatedPage).toMatch(/^\/?pages\/index\/index\?id=1$/)
})
