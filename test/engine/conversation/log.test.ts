import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { tapText } from '../../../server/driver/headless-driver.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
  waitForNextEvent,
} from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const order = `async () => {
  globalThis.orders = (globalThis.orders ?? 0) + 1
  const { code } = await wx.login()
  await new Promise((done) => setTimeout(done, Math.random() * 10))
  const id = [orders, Date.now(), new Date().toISOString(), Math.random(), code, wx.getStorageSync('taps'),
    new Intl.DateTimeFormat('en', { second: 'numeric', fractionalSecondDigits: 3 }).format()].join('|')
  return ${createResultSource('id')}
}`

const files = createProjectFiles({
  apis: { order: { code: order, card: 'counter' }, hangs: { code: '() => new Promise(() => {})' } },
  components: {
    counter: {
      wxml: '<view bindtap="add">Add</view><view bindtap="spin">Spin</view><view>taps {{taps}}</view><view>{{luck}}</view>',
      js: `Component({ data: { taps: 0 }, methods: { spin() { for (;;); }, add() {
        this.setData({ taps: this.data.taps + 1, luck: Math.random() + ' ' + Date.now() })
        wx.setStorageSync('taps', this.data.taps)
      } } })`,
    },
  },
})

const getCardText = (chat, card = 'card-1') => getSurfaceText(chat.surfaces.get(card))

function openStore() {
  const directory = writeProject({})
  const store = new Store(directory)
  onTestFinished(() => store.close())
  return { store, folder: directory }
}

function reopenConversation({ id, project }, store, changed = project) {
  const chat = Conversation.open(id, { project: changed, store, network: 'off' })
  onTestFinished(() => chat.close())
  return chat
}

test('replaying a log reproduces results and paints, including time and random numbers', async () => {
  const chat = await startConversation(files)
  await attachScriptedModel(chat)
  await chat.sendMessage('call order {} && order')
  await tapText(chat, 'Add')
  await chat.sendMessage('call order')
  const original = chat.events.filter(({ type }) => type === 'result').map(({ result }) => result.content)
  expect(new Set(original.map(([{ text }]) => text.split('|')[3])).size).toBe(3)

  expect(await replayRecording(chat.project, createRecording(chat))).toEqual({ turns: 2, calls: 3 })
})

test('two conversations generate different random numbers', async () => {
  const drawRandomNumber = async () =>
    getResultText(await (await startConversation(files)).callInterface('order')).split('|')[3]
  expect(await drawRandomNumber()).not.toBe(await drawRandomNumber())
})

test('a reopened conversation shows its cards without running code, and then resumes their state', async () => {
  const { store } = openStore()
  const first = await startConversation(files, { store })
  await attachScriptedModel(first)
  await first.sendMessage('call order')
  await tapText(first, 'Add')
  await first.close()

  const second = reopenConversation(first, store)
  expect(second.events).toEqual(JSON.parse(JSON.stringify(first.events)))
  expect(getCardText(second)).toBe(getCardText(first))
  await tapText(second, 'Add')
  expect(getCardText(second)).toContain('taps 2')
  expect(getResultText(await second.callInterface('order'))).toMatch(/^2\|.*\|2\|[^|]*$/)
})

test('after a code change, a card is remounted and reports state-lost', async () => {
  const { store } = openStore()
  const first = await startConversation(files, { store })
  await first.callInterface('order')
  await tapText(first, 'Add')
  await tapText(first, 'Add')
  await first.close()
  writeFileSync(join(first.project.root, 'skills/demo/extra.js'), '// changed')

  const second = reopenConversation(first, store, await loadProject(first.project.root))
  await tapText(second, 'Add')
  expect(getCardText(second)).toContain('taps 1')
  expect(getDiagnosticCodes(second.transcript.getCard('card-1'))).toContain('state-lost')
  expect(getResultText(await second.callInterface('order'))).toMatch(/^1\|/)
})

test('a turn that a crash interrupted is closed on reopening, and a model accepts the history', async () => {
  const { store } = openStore()
  const first = await startConversation(files)
  await attachScriptedModel(first)
  const stalled = waitForNextEvent(first, ({ diagnostic }) => diagnostic?.code === 'api-stalled')
  first.sendMessage('call hangs')
  await stalled
  store.append(first.id, first.project.root, [...first.events])

  const second = reopenConversation(first, store)
  expect([getLastTurnEnd(second).outcome, getResultText(listCalls(second)[0])]).toEqual([
    'interrupted',
    expect.stringContaining('unknown'),
  ])
  await attachScriptedModel(second)
  await second.sendMessage('call order')
  expect(getLastTurnEnd(second).outcome).toBe('done')
})

test('an endless loop fails its own card, and the others keep their state', async () => {
  const chat = await startConversation(files)
  await chat.callInterface('order')
  await tapText(chat, 'Add')
  await chat.callInterface('order')
  await tapText(chat, 'Spin')
  expect(chat.transcript.getCard('card-2').failure.message).toContain('endless loop')
  await tapText(chat, 'Add')
  expect(getCardText(chat)).toContain('taps 2')
})

test('a prompt is stored once, however many conversations use it', async () => {
  const { store, folder: directory } = openStore()
  for (const chat of [await startConversation(files, { store }), await startConversation(files, { store })]) {
    await attachScriptedModel(chat)
    await chat.sendMessage('one')
    await chat.sendMessage('two')
  }
  const database = new DatabaseSync(join(directory, 'conversations.db'))
  expect(database.prepare('SELECT count(*) AS n FROM contents').get().n).toBe(1)
  database.exec('PRAGMA user_version = 99')
  database.close()
  expect(() => new Store(directory)).toThrow(/newer mpsim/)
})
