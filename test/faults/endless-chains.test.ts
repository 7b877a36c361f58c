import { expect, onTestFinished, test, vi } from 'vitest'
import {
  LOG_QUOTA_MB,
  LogByteQuota,
  USER_IDLE_TIMEOUT_MS,
} from '../../server/conversation/runtime/pending-operations.ts'
import {
  attachScriptedModel,
  createResultSource,
  getResultText,
  listCalls,
  startConversation,
  waitForNextEvent,
} from '../support/conversation.ts'
import {
  createFaultyFiles,
  formatLoggedDiagnostics,
  getLogMegabytes,
  runFaultyCode,
} from '../support/faulty-code.ts'

const LARGE_STRING_CODE = "String(Math.random()).padEnd(9e5, 'x')"
const createRetryCode = (data) =>
  `const again = () => wx.request({ url: 'https://shop.test/', method: 'POST', data: ${data}, complete: again }); again()`

test.each([
  ['card', `setInterval(() => this.setData({ text: ${LARGE_STRING_CODE} }))`],
  ['interface', `await new Promise(() => setInterval(() => wx.setStorageSync('k', ${LARGE_STRING_CODE})))`],
  // The smallest deliveries need 50,000 rounds, which takes too long for every run.
  ...(process.env.MPSIM_LONG_TESTS ? [['interface', createRetryCode("''")]] : []),
])('%s: code that runs `%s` stops growing the log', { timeout: 300_000 }, async (context, code) => {
  const startTime = Date.now()
  const { chat, start } = await runFaultyCode(context, code)
  const other = await startConversation(createFaultyFiles(''))
  await other.callInterface('count')
  // No quota is consumed until the other conversation has had its turn, so the chain cannot end first.
  const consumeBytes = vi.spyOn(LogByteQuota.prototype, 'consumeBytes').mockReturnValue()
  onTestFinished(() => consumeBytes.mockRestore())
  const halted = waitForNextEvent(chat, ({ diagnostic }) => diagnostic?.code === 'runaway')
  const firstDelivery = waitForNextEvent(chat, ({ delivery }) => ['timer', 'settle'].includes(delivery?.type))
  const started = start()
  await firstDelivery
  await other.sendMessage('count')
  expect(formatLoggedDiagnostics(chat)).not.toMatch(/runaway/)
  const unchargedMb = getLogMegabytes(chat)
  consumeBytes.mockRestore()
  await halted
  await started
  await chat.waitUntilIdle()
  const { length } = chat.events
  for (let turn = 0; turn < 3; turn++) await other.sendMessage('count')
  expect(chat.events).toHaveLength(length)
  expect(getLogMegabytes(chat) - unchargedMb).toBeLessThan(
    LOG_QUOTA_MB * (1.1 + (Date.now() - startTime) / USER_IDLE_TIMEOUT_MS),
  )

  const paintCount = chat.paints.length
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
  if (context === 'card') await expect.poll(() => chat.paints.length).toBeGreaterThan(paintCount)
})

test('apiCalls that each request a thousand more are truncated', async () => {
  const resultCode = createResultSource(1, "apiCalls: Array(1000).fill({ name: 'bad', arguments: {} })")
  const chat = await startConversation(createFaultyFiles(`return ${resultCode}`))
  await attachScriptedModel(chat)
  await chat.sendMessage('call bad {}')
  expect(formatLoggedDiagnostics(chat)).toMatch(/too-many-calls/)
  expect(listCalls(chat).length).toBeLessThan(50)
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

const FOLLOW_UP =
  "{ content: [{ type: 'text', text: 'bad' }, { type: 'api/call', data: { name: 'bad', arguments: {} } }] }"

test('a follow-up that a card sends for its own call on mount is rejected', async () => {
  const { chat, start } = await runFaultyCode(
    'card',
    `wx.modelContext.getContext(this).sendFollowUpMessage(${FOLLOW_UP})`,
  )
  await start()
  await chat.waitUntilInteractive()
  expect(formatLoggedDiagnostics(chat)).toMatch(/TAP gesture/)
  expect(listCalls(chat)).toHaveLength(1)
})

test('of a hundred follow-ups from a page, no more than eight start a turn', async () => {
  const code = `for (let i = 0; i < 100; i++) wx.openAgent({ followUpMessage: ${FOLLOW_UP}, context: 'Item ' + i })`
  const { chat, start } = await runFaultyCode('page', code, { profile: '2026-06' })
  await start()
  await chat.waitUntilInteractive()
  expect(formatLoggedDiagnostics(chat)).toMatch(/too-many-calls/)
  expect(chat.events.filter(({ type }) => type === 'user')).toHaveLength(8)
})
