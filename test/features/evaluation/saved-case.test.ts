import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { performUserAction } from '../../../server/driver/user-actions.ts'
import { draftCase } from '../../../server/features/evaluation/capture/draft.ts'
import { createLinePatterns } from '../../../server/features/evaluation/capture/expectation-builder.ts'
import { evaluateFiles } from '../../../server/features/evaluation/cases/suite.ts'
import { resolveModelOption } from '../../../server/library/options.ts'
import { createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'
import { writeCaseFile } from './suite.ts'

const createCard = (wxml, created = '') => ({
  wxml,
  js: `Component({ lifetimes: { created() {
    wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent)); ${created}
  } } })`,
})

const FILES = createProjectFiles({
  apis: {
    book: {
      card: 'ticket',
      inputSchema: { type: 'object', properties: { date: { type: 'string' }, note: { type: 'string' } } },
      code: `({ date, note }) => { const id = 'T' + Date.now() + Math.floor(Math.random() * 1e6)
        wx.setStorageSync('ticket', id)
        const structuredContent = { id, date, note, total: 17 * 3, seat: Math.floor(Math.random() * 1e4), today: new Date().toDateString() }
        return ${createResultSource('id', 'structuredContent')} }`,
    },
    confirm: {
      card: 'status',
      inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
      code: `({ id }) => ${createResultSource("'checked'", "isError: id !== wx.getStorageSync('ticket'), structuredContent: { id }")}`,
    },
    stores: { card: 'stores', code: `() => ${createResultSource("wx.getStorageSync('user').city")}` },
    decline: { code: `() => ${createResultSource("'sold out'", 'isError: true')}` },
    crash: { card: 'crash', code: `() => ${createResultSource("'ok'", 'structuredContent: {}')}` },
    offline: {
      card: 'status',
      code: `() => new Promise((done) => wx.request({ url: 'https://shop.example/menu',
        fail: () => done(${createResultSource("'cached'", "structuredContent: { id: 'cache' }")}) }))`,
    },
  },
  components: {
    ticket: createCard(
      '<view>票号 {{id}}</view><view>{{date}}</view><view>备注：{{note}}</view><view>¥{{total}}</view><view>座位{{seat}}</view><view>开票日 {{today}}</view>',
    ),
    stores: {
      wxml: `<view wx:for="{{['东店', '西店']}}">{{item}}<view data-name="{{item}}" bindtap="select"><text>选择</text></view></view><view>已选{{name}}</view>`,
      js: 'Component({ methods: { select(event) { this.setData(event.currentTarget.dataset) } } })',
    },
    status: createCard('<view>已确认 {{id}}</view>'),
    crash: createCard('<view>Ticket</view>', "throw new Error('no ticket')"),
  },
  files: { 'mpsim.config.json': { device: { clock: '2031-03-09 10:00' } } },
})

/** Calls the interface that the user names, with the ID from the last result and `note` as generated text. */
const createModel = (note) =>
  resolveModelOption(({ messages }) => {
    const { role, text } = messages.at(-1)
    if (role !== 'user') return 'Done'
    const [id] = JSON.stringify(messages).match(/T\d{10,}/) ?? []
    return {
      calls: [{ name: text, arguments: { book: { date: '2031-03-10', note }, confirm: { id } }[text] ?? {} }],
    }
  })

async function saveChat(messages, options = {}) {
  const conversation = await startConversation(FILES, options)
  conversation.model = createModel('靠窗的位置')
  for (const text of messages)
    await performUserAction(conversation, text.type ? text : { type: 'user', text })
  const { yaml, notes } = await draftCase(conversation)
  const saved = load(yaml)
  const { project } = conversation
  const evaluateSavedCase = () =>
    evaluateFiles([writeCaseFile(saved)], {
      project,
      models: [createModel('要靠窗')],
      network: 'off',
      concurrency: 1,
    })
  return {
    turns: saved.cases[0].turns,
    fixture: saved.fixtures[messages[0]],
    notes: notes.map(({ en }) => en),
    evaluate: evaluateSavedCase,
  }
}

test("a saved case has the device's time, the date, and only the text that is stable", async () => {
  const { turns, fixture, notes, evaluate: evaluateSavedCase } = await saveChat(['book', 'confirm'])
  expect(notes).toEqual([])
  expect(fixture.time).toMatch(/^2031-03-09T02:0/)
  expect(turns.map((turn) => turn.expect)).toEqual([
    {
      calls: [{ name: 'book', args: { date: '2031-03-10' } }],
      card: { lines: ['票号 *', '2031-03-10', '备注：*', '¥51', '座位*', '开票日 *'] },
    },
    { calls: ['confirm'], card: { lines: ['已确认 *'] } },
  ])
  expect(await evaluateSavedCase()).toMatchObject({ passed: 1 })
  Object.assign(fixture, { time: '2033-11-30T20:00:00Z', seed: 7 })
  expect(await evaluateSavedCase()).toMatchObject({ passed: 1 })
})

test("a saved case states the chat's errors and failed requests, and passes", async () => {
  const {
    turns,
    fixture,
    notes,
    evaluate: evaluateSavedCase,
  } = await saveChat(['decline', 'crash', 'offline'])
  expect(turns[0].expect).toEqual({ calls: [{ name: 'decline', isError: true }] })
  expect(turns[1].expect.allowErrors).toEqual([expect.stringMatching(/no ticket$/)])
  expect(fixture.mocks).toMatchObject([{ url: 'https://shop.example/menu', fail: expect.any(String) }])
  expect(notes).toEqual([
    expect.stringContaining('its mock fails too'),
    expect.stringContaining('allowErrors'),
  ])
  expect(await evaluateSavedCase()).toMatchObject({ passed: 1 })
})

test('a saved case taps the same one of two equal buttons', async () => {
  const tap = { type: 'tap', text: '选择', nth: 2 }
  const {
    turns,
    notes,
    evaluate: evaluateSavedCase,
  } = await saveChat(['stores', tap], { values: { user: { city: '杭州' } } })
  expect(notes).toEqual([])
  expect(turns[1]).toEqual({
    tap: '选择',
    nth: 2,
    expect: { card: { lines: ['东店', '选择', '西店', '选择', '已选西店'] } },
  })
  expect(await evaluateSavedCase()).toMatchObject({ passed: 1 })
  turns[1].nth = 3
  expect(await evaluateSavedCase()).toMatchObject({ failed: 1 })
})

test('a saved case has only the storage that the chat read, with its secrets masked', async () => {
  const values = { user: { city: '杭州', token: 'tok3n-abcdef-0123456789' }, history: ['another chat'] }
  const { fixture, evaluate: evaluateSavedCase } = await saveChat(['stores'], { values })
  expect(fixture.storage).toEqual({ user: { city: '杭州', token: expect.stringContaining('MASKED') } })
  expect(await evaluateSavedCase()).toMatchObject({ passed: 1 })
})

test.each([
  ['今天 · 晴\n-3° / 5°', ['今天 · 多云\n12° / 5°'], [], ['今天 · *', '*° / 5°']],
  ['标题\n甲\n乙\n合计', ['标题\n丙\n合计'], [], ['标题', '合计']],
  ['标题', [''], [], []],
  ['还有 17 秒\n¥32', ['还有 17 秒\n¥32'], ['还有 18 秒\n加载中'], ['还有 * 秒', '¥32']],
])('the text %j, with the reruns %j and timer snapshots %j', (seen, reruns, timerSnapshots, expected) => {
  expect(createLinePatterns({ shownText: seen, reruns, timerSnapshots, unstableValues: [] })).toEqual(
    expected,
  )
})
