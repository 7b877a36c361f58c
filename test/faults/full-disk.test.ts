import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { loadProject } from '../../server/project/load.ts'
import { Store } from '../../server/store/store.ts'
import { runCliJson } from '../cli/run.ts'
import { openTab, serveShop } from '../http/client.ts'
import {
  attachScriptedModel,
  createResultSource,
  getLastTurnEnd,
  getResultText,
  startConversation,
  waitForNextEvent,
} from '../support/conversation.ts'
import { startOrderServer } from '../support/order-server.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

const DISK_FULL_MESSAGE = /^Cannot write to .*conversations\.db: database or disk is full\. .*Free space/

/** Makes the store in `dataDir` fail at a chosen event, which a real disk cannot do. */
function createDiskMock(dataDir) {
  const database = new DatabaseSync(join(dataDir, 'conversations.db'))
  onTestFinished(() => database.close())
  const rejectInserts = (table, when) =>
    database.exec(`CREATE TRIGGER full_${table} BEFORE INSERT ON ${table} WHEN ${when}
      BEGIN SELECT raise(ABORT, 'database or disk is full'); END`)
  return {
    fill(seq = 0) {
      rejectInserts('events', `new.seq >= ${seq}`)
      rejectInserts('assets', 'true')
    },
    free: () => database.exec('DROP TRIGGER full_events; DROP TRIGGER full_assets'),
  }
}

function openStore() {
  const dataDir = writeProject({})
  const store = new Store(dataDir)
  onTestFinished(() => store.close())
  return { store, disk: createDiskMock(dataDir) }
}

const cloneAsJson = (value) => JSON.parse(JSON.stringify(value))

test('when the disk fills at any event of a turn, no unstored event is published, and the conversation resumes with free space', async () => {
  const { orders, files } = await startOrderServer()
  const { store, disk } = openStore()
  const options = { store, project: await loadProject(writeProject(files)), network: 'live' }
  const createTurnScript = (id) => `call order {"id":"${id}a"} && order {"id":"${id}b"}\nsay Ordered.`
  const baseline = await startConversation(files, options)
  const models = await attachScriptedModel(baseline)
  await baseline.sendMessage(createTurnScript('whole'))
  expect(orders).toHaveLength(2)

  for (
    let seq = baseline.events.findIndex(({ type }) => type === 'user');
    seq < baseline.events.length;
    seq++
  ) {
    const chat = Conversation.start(options)
    chat.model = baseline.model
    const notifiedEvents = [...chat.events]
    const failureNotification = Promise.withResolvers()
    chat.subscribe((notice) => {
      if (notice.type === 'events') notifiedEvents.push(...notice.events)
      if (notice.type === 'store-error') failureNotification.resolve(notice.message)
    })
    disk.fill(seq)
    const sending = chat.sendMessage(createTurnScript(seq)).catch(({ message }) => message)
    expect(await Promise.race([failureNotification.promise, sending])).toMatch(DISK_FULL_MESSAGE)
    await expect(chat.sendMessage('say refused')).rejects.toThrow(DISK_FULL_MESSAGE)
    const stored = store.readEvents(chat.id)
    expect(cloneAsJson(notifiedEvents)).toEqual(stored)
    const logged = JSON.stringify(stored.filter(({ type }) => type === 'wx'))
    for (const id of orders.filter((it) => Number.parseInt(it, 10) === seq))
      expect(logged).toContain(`/${id}`)

    disk.free()
    await chat.sendMessage('call list')
    expect(getLastTurnEnd(chat).outcome).toBe('done')
    expect(cloneAsJson(notifiedEvents)).toEqual(cloneAsJson(chat.events))
    expect(store.readEvents(chat.id)).toEqual(cloneAsJson(notifiedEvents))
    await chat.close()
  }
  expect(orders).toEqual([...new Set(orders)])
  expect(models.requests.filter(({ rejected }) => rejected)).toEqual([])
})

test('timers pause while the disk is full, and resume automatically', async () => {
  const { store, disk } = openStore()
  const code = `async () => { let n = 0; setInterval(() => console.log(++n), 1); return ${createResultSource(1)} }`
  const chat = await startConversation(createProjectFiles({ apis: { tick: { code } } }), { store })
  await chat.callInterface('tick')
  disk.fill()
  await expect.poll(() => chat.status.backlog.failure?.message).toMatch(DISK_FULL_MESSAGE)
  await expect(chat.developer.editStorage([['key', '1']])).rejects.toThrow(DISK_FULL_MESSAGE)
  await chat.waitUntilIdle()
  const eventCount = chat.events.length
  const chatWithoutStore = await startConversation(createProjectFiles({ apis: { tick: { code } } }))
  const ticked = waitForNextEvent(chatWithoutStore, ({ type, text }) => type === 'console' && text === '20')
  await chatWithoutStore.callInterface('tick')
  await ticked
  expect(chat.events).toHaveLength(eventCount)

  disk.free()
  await waitForNextEvent(chat, ({ type, seq }) => type === 'console' && seq > eventCount)
  const lines = store.readEvents(chat.id).filter(({ type }) => type === 'console')
  expect(lines.map(({ text }) => Number(text))).toEqual(lines.map((_, index) => index + 1))
  expect(chat.storage).toEqual({})
})

test('a timeout and Stop end calls on a full disk, and closing discards only unpublished events', async () => {
  const { store, disk } = openStore()
  const apis = {
    hang: { code: `() => new Promise(() => {})` },
    fine: { code: `async () => ${createResultSource(1)}` },
  }
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => vi.useRealTimers())
  const timeoutMs = 60_000
  for (const end of [() => vi.advanceTimersByTime(timeoutMs), (chat) => chat.stopTurns()]) {
    const chat = await startConversation(createProjectFiles({ apis }), { store, timeoutMs })
    const calling = chat.callInterface('hang')
    await waitForNextEvent(chat, (event) => event.delivery?.type === 'call')
    const notifiedEvents = cloneAsJson(chat.events)
    disk.fill()
    end(chat)
    await expect(calling).rejects.toThrow(DISK_FULL_MESSAGE)
    await chat.close()
    disk.free()
    const reopened = Conversation.open(chat.id, { store, project: chat.project, network: 'off' })
    expect(reopened.events.slice(0, notifiedEvents.length)).toEqual(notifiedEvents)
    expect(getResultText(await reopened.callInterface('fine'))).toBe('1')
    await reopened.close()
  }
})

test('when SQLite runs out of pages, tabs receive the reason and only stored events, and catch up with free space', async () => {
  const exec = vi.spyOn(DatabaseSync.prototype, 'exec')
  onTestFinished(() => exec.mockRestore())
  const server = await serveShop()
  const database = exec.mock.contexts.find(({ isOpen }) => isOpen)
  const tab = await openTab(server.url)
  await tab.runTurn('call addOne')
  database.exec(`PRAGMA max_page_count = ${database.prepare('PRAGMA page_count').get().page_count + 8}`)
  const text = 'call repeat {"text":"a","times":150000}'
  tab.callProcedure('tab/send-message', { text })
  expect((await tab.waitForMessage('store-error')).message).toMatch(DISK_FULL_MESSAGE)
  expect(await tab.getCallError('tab/send-message', { text: 'say refused' })).toMatch(DISK_FULL_MESSAGE)
  const lateTab = await openTab(server.url)
  await lateTab.waitUntilHandled()
  expect(lateTab.received.find(({ type }) => type === 'store-error').message).toMatch(DISK_FULL_MESSAGE)
  expect(lateTab.events).toEqual(tab.events)

  database.exec('PRAGMA max_page_count = 1000000')
  await expect.poll(() => lateTab.received.at(-1)).toEqual({ type: 'store-error' })
  expect(lateTab.listEvents('result').at(-1).result.content[0].text).toHaveLength(150_000)
  expect(await lateTab.runTurn('call addOne')).toBe('n=2')
  await tab.waitUntilHandled()
  expect(tab.events).toEqual(lateTab.events)
})

test('on a full disk, a first tab, a new conversation and a saved image are each rejected with the reason', async () => {
  const server = await serveShop({}, { 'dot.svg': '<svg/>' })
  const disk = createDiskMock(server.dataDir)
  disk.fill()
  expect((await openTab(server.url)).received).toEqual([
    { type: 'error', message: expect.stringMatching(DISK_FULL_MESSAGE) },
  ])
  disk.free()

  const tab = await openTab(server.url)
  await server.sessions().all[0].conversation.assets.loadAsset('/dot.svg')
  disk.fill()
  expect(await tab.getCallError('tab/start-conversation')).toMatch(DISK_FULL_MESSAGE)
  writeFileSync(join(server.root, 'dot.svg'), '<svg></svg>')
  await server.sessions().reload([join(server.root, 'dot.svg')])
  await expect
    .poll(() => tab.received.filter(({ message, error }) => DISK_FULL_MESSAGE.test(message ?? error)))
    .toHaveLength(2)
  disk.free()
  expect(await tab.runTurn('call addOne')).toBe('n=1')
})

test('the CLI exits with the reason and status 2, and a later command resumes the conversation', async () => {
  const dataDir = writeProject({})
  const root = writeProject(createProjectFiles())
  const chat = () =>
    runCliJson(['chat', root, '--conversation', 'demo', '--data-dir', dataDir, '-m', 'hello'])
  await chat()
  const disk = createDiskMock(dataDir)
  disk.fill()
  expect(await chat()).toMatchObject({
    status: 2,
    error: { message: expect.stringMatching(DISK_FULL_MESSAGE) },
  })
  disk.free()
  expect(await chat()).toMatchObject({ status: 0, resumed: true, turns: [{ outcome: 'done' }] })
})
