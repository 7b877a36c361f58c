import { expect, onTestFinished, test, vi } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import {
  attachScriptedModel,
  createResultSource,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
  waitForNextEvent,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const api = { code: `async ({ n = 0 }) => ${createResultSource('(total += n)')}` }

async function startPausedChat(breakpoint, text, options = {}) {
  const chat = await startConversation(
    createProjectFiles({ index: 'var total = 0', apis: { add: api, pay: api } }),
    options,
  )
  await attachScriptedModel(chat)
  await chat.callInterface('add', { n: 100 })
  chat.developer.breakpoints.condition = breakpoint
  const waitForPause = () => waitForNextEvent(chat, ({ type }) => type === 'paused')
  const first = waitForPause()
  const turn = chat.sendMessage(text)
  await first
  const listResults = (conversation = chat) =>
    listCalls(conversation)
      .slice(1)
      .map((call) => call.result && getResultText(call))
  return { chat, turn, waitForPause, listResults }
}

test('step runs one call with its edited arguments, and continue runs the rest of the turn', async () => {
  const { chat, turn, waitForPause, listResults } = await startPausedChat(
    true,
    'call add {"n":1} && add {"n":2}\ncall pay',
  )
  expect(() => chat.developer.breakpoints.resumeCall('call-3', 'step')).toThrow(
    'Cannot resume call call-3: it is not paused.',
  )
  const ran = waitForNextEvent(chat, ({ type }) => type === 'result')
  chat.developer.breakpoints.resumeCall('call-2', 'step', { n: 10 })
  await ran
  expect([chat.transcript.paused, ...listResults()]).toEqual(['call-3', '110', undefined])
  chat.developer.breakpoints.resumeCall('call-3', 'continue', { n: 2 })
  await turn
  expect(listResults()).toEqual(['110', '112', '112'])
  expect(listCalls(chat).filter(({ edited }) => edited)).toMatchObject([{ call: { arguments: { n: 10 } } }])

  const again = waitForPause()
  void chat.sendMessage('call add')
  expect((await again).call).toBe('call-5')
})

test('one interface pauses alone, its timeout does not run, and stop runs nothing', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => vi.useRealTimers())
  const { chat, turn, waitForPause, listResults } = await startPausedChat(
    'demo/pay',
    'call add\ncall pay\ncall add\ncall pay {"n":5}',
    { timeoutMs: 60_000 },
  )
  vi.advanceTimersByTime(60_000)
  const next = waitForPause()
  chat.developer.breakpoints.resumeCall('call-3', 'continue')
  expect((await next).call).toBe('call-5')
  chat.stopTurns()
  await turn
  expect(listResults()).toEqual(['100', '100', '100', 'Not run: the user stopped the turn.'])
  expect([getLastTurnEnd(chat).outcome, chat.transcript.paused]).toEqual(['stopped', undefined])
})

test('a log that ends in a pause is closed with module state kept', async () => {
  const { chat, listResults } = await startPausedChat(true, 'call add {"n":1} && pay')
  const reopened = Conversation.from(chat.snapshot, { project: chat.project, network: 'off' })
  onTestFinished(() => reopened.close())
  expect(listResults(reopened)).toEqual(
    Array(2).fill('Not run: mpsim was interrupted while the turn was paused.'),
  )
  expect([getLastTurnEnd(reopened).outcome, reopened.transcript.paused]).toEqual(['interrupted', undefined])
  expect(getResultText(await reopened.callInterface('add'))).toBe('100')
})
