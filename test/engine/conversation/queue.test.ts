import { expect, test } from 'vitest'
import { SERVER_STOPPED } from '../../../protocol/events/transcript.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import {
  attachScriptedModel,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
  waitForNextEvent,
} from '../../support/conversation.ts'
import { createOrderingFiles } from '../../support/ordering.ts'
import { writeProject } from '../../support/project.ts'

const listOrders = (chat) =>
  listCalls(chat).flatMap(({ call }) => (call.name === 'order' ? call.arguments.quantity : []))

const listCodes = (chat) => chat.events.flatMap(({ diagnostic }) => diagnostic?.code ?? [])

/** A conversation with a menu card, whose second turn waits for the privacy dialog. */
async function startBlockedTurn({ api = 'login', ...options } = {}) {
  // Each delivery advances a frozen clock by 10 ms.
  const chat = await startConversation(createOrderingFiles(), { frozenAt: 1_800_000_000_000, ...options })
  await attachScriptedModel(chat)
  await chat.sendMessage('call menu')
  const opened = waitForNextEvent(chat, ({ type }) => type === 'prompt')
  void chat.sendMessage(`call ${api}`)
  const dialog = await opened

  async function tapCard(label: string) {
    const nodes = [...chat.surfaces.get('card-1').nodes.values()]
    const tapNode = (text) =>
      chat.input.dispatchEvent('card-1', { node: nodes.find((node) => node.text === text).id, name: 'tap' })
    // Passes the 500 ms throttle of sendFollowUpMessage.
    for (let count = 0; count < 50; count++) await tapNode('空白')
    await tapNode(label)
  }

  async function declineDialog() {
    chat.input.respondToDialog(dialog.id)
    await chat.waitUntilIdle()
  }
  return { chat, tapCard, declineDialog }
}

test('repeated taps during a waiting turn queue one follow-up', async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn()
  for (let count = 0; count < 3; count++) await tapCard('下单')
  expect(chat.status.activity.queuedFollowUps).toEqual(['下单 1 杯'])
  await declineDialog()
  expect(listOrders(chat)).toEqual([1])
  expect(listCodes(chat)).toContain('follow-up-repeated')
  expect(chat.status.activity.queuedFollowUps).toEqual([])

  await tapCard('下单')
  await chat.waitUntilIdle()
  expect(listOrders(chat)).toEqual([1, 1])
})

test('a stepper sends each quantity, also one that it returns to', async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn()
  for (const label of ['加', '加', '减']) await tapCard(label)
  await declineDialog()
  expect(listOrders(chat)).toEqual([2, 3, 2])
})

test('a queued follow-up is dropped if an earlier turn expires its card', async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn({ api: 'loginAndExpire' })
  await tapCard('下单')
  await declineDialog()
  expect(listOrders(chat)).toEqual([])
  expect(chat.transcript.items.at(-1).diagnostic.code).toBe('follow-up-expired')
})

test('a card that expires itself on the tap keeps its follow-up', async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn()
  await tapCard('下单并关闭')
  expect(chat.transcript.getCard('card-1').expiredText).toBeDefined()
  await declineDialog()
  expect(listOrders(chat)).toEqual([1])
})

test("taps that overflow the queue are not reported as the card's error", async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn()
  for (let count = 0; count < 8; count++) await tapCard('加')
  await declineDialog()
  expect(listOrders(chat)).toHaveLength(7)
  expect(listCodes(chat)).toContain('turn-queue-full')
  expect(listCodes(chat)).not.toContain('too-many-calls')
})

test('reloads during a waiting turn coalesce into the newest, and leave the queue free', async () => {
  const { chat, tapCard, declineDialog } = await startBlockedTurn()
  const { root } = chat.project
  for (let version = 1; version <= 8; version++) {
    writeProject({ 'skills/demo/SKILL.md': `# Version ${version}` }, root)
    void chat.setProject(await loadProject(root))
  }
  await tapCard('下单')
  expect(chat.status.activity).toEqual({ queuedFollowUps: ['下单 1 杯'], isReloadPending: true })
  await declineDialog()
  expect(listOrders(chat)).toEqual([1])
  expect(chat.events.filter(({ type }) => type === 'project')).toHaveLength(2)
  expect(chat.project.hash).toBe((await loadProject(root)).hash)
  expect(chat.status.activity.isReloadPending).toBe(false)
})

test('a switch repeats the pending step on the new model, and no message or call', async () => {
  const chat = await startConversation(createOrderingFiles())
  const replacement = await attachScriptedModel(chat)
  const replacementModel = chat.model
  const stalled = await attachScriptedModel(chat, {
    faults: ['none', { status: 503, retryAfter: 0 }, 'stall'],
  })
  const done = chat.sendMessage('call order {"quantity":1}')
  await expect.poll(() => stalled.requests.length).toBe(3)
  expect(chat.status.activity.modelWait).toMatchObject({ model: 'openai/scripted', attempt: 2 })
  chat.switchModel(replacementModel)
  await done
  expect(replacement.requests).toHaveLength(1)
  expect(chat.transcript.items.map(({ type }) => type)).toEqual(['user', 'call', 'text'])
  expect([getLastTurnEnd(chat).outcome, chat.status.activity.modelWait]).toEqual(['done', undefined])
})

test('a server stop is not attributed to the user', async () => {
  const { chat } = await startBlockedTurn()
  await chat.close('server')
  expect(getLastTurnEnd(chat)).toMatchObject({ outcome: 'interrupted', message: SERVER_STOPPED })
  expect(getResultText(listCalls(chat).at(-1))).toContain('the server stopped it')
})

test("a reopened conversation resumes a card's and a page's timers, and repeats no request", async () => {
  const store = new Store(writeProject({}))
  const chat = await startConversation(createOrderingFiles(), { store })
  await chat.callInterface('countdown')
  await chat.input.openEntryPoint({ kind: 'home' })
  await chat.waitUntilInteractive()
  await chat.close('server')

  const reopened = Conversation.open(chat.id, { project: chat.project, network: 'off', store })
  const ticks = ['dynamic-cards', 'app'].map((realm) =>
    waitForNextEvent(reopened, (event) => event.realm === realm && event.delivery?.type === 'timer'),
  )
  await reopened.resumeTimers()
  await Promise.all(ticks)
  expect(reopened.events.filter(({ api }) => api === 'request')).toHaveLength(1)
  await reopened.close()
  store.close()
})
