import { afterEach, expect, test, vi } from 'vitest'
import { Runtime } from '../../server/conversation/runtime/runtime.ts'
import {
  getLastTurnEnd,
  getResultText,
  startConversation,
  waitForNextEvent,
} from '../support/conversation.ts'
import {
  createFaultyFiles,
  formatLoggedDiagnostics,
  getLogMegabytes,
  runFaultyCode,
} from '../support/faulty-code.ts'

const TOAST_FLOOD_CODE = "for (let i = 0; i < 2e4; i++) wx.showToast({ title: 'x' })"

afterEach(() => vi.restoreAllMocks())

const setSliceMs = (getTimeSliceMs) =>
  vi.spyOn(Runtime.prototype, 'getTimeSliceMs').mockReturnValue(getTimeSliceMs)

test.each([
  ['card', 'for (let i = 0; ; i++) this.setData({ text: i })', /endless-loop|out-of-memory/],
  ['wxs', 'for (;;);', /endless-loop/],
  ['page', 'for (;;);', /endless-loop/],
  ['cloud function', 'for (;;);', /cloud-function-failed .*endless loop/],
])('%s: code that runs `%s` is stopped', async (context, code, expected) => {
  const { chat, start } = await runFaultyCode(context, code)
  // Card realms use their default time slice. The others have a longer one, which is reduced to the same length.
  if (context === 'page' || context === 'cloud function') setSliceMs(2000)
  const stopped = waitForNextEvent(chat, () => expected.test(formatLoggedDiagnostics(chat)))
  start()
  await stopped
  expect(getLogMegabytes(chat)).toBeLessThan(0.1)
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

test.each(['card', 'wxs', 'page', 'cloud function'])(
  '%s: another conversation completes a turn during an endless loop',
  async (context) => {
    // Longer than the test's timeout, so a turn that waited for the loop would never end.
    setSliceMs(600_000)
    const { chat, start } = await runFaultyCode(context, 'for (;;);')
    const other = await startConversation(createFaultyFiles(''))
    await Promise.all([other.sendMessage('count'), chat.callInterface('count')])
    const entered = waitForNextEvent(
      chat,
      ({ type, realm }) =>
        type === 'delivery' && (context === 'cloud function' ? realm === 'cloud' : realm !== 'interfaces'),
    )
    start()
    await entered
    await other.sendMessage('count')
    expect(getLastTurnEnd(other).message).toBeUndefined()
    expect(getResultText(await other.callInterface('count'))).toBe('3')
    expect(formatLoggedDiagnostics(chat)).not.toMatch(/endless.loop/)
  },
)

const CONSOLE_FLOOD_CODE = "for (var i = 0; i < 2e4; i++) console.log('line', i)"
const TIMER_LEAK_CODE = 'for (let i = 0; i < 2e3; i++) setInterval(() => {}, 1e6)'
const DEEP_OBJECT_CODE = 'let a = {}; for (let i = 0; i < 3000; i++) a = { a }'
const PROTOTYPE_PATCH_CODE = 'Object.prototype.toJSON = function () { return 1 }'

test.each([
  ...['card', 'wxs', 'page', 'cloud function'].map((context) => [
    context,
    CONSOLE_FLOOD_CODE,
    /console-capped/,
  ]),
  ...['interface', 'card', 'page', 'cloud function'].map((context) => [
    context,
    TIMER_LEAK_CODE,
    /More than 1000 timers/,
  ]),
  ...['card', 'page', 'cloud function'].map((context) => [
    context,
    PROTOTYPE_PATCH_CODE,
    /changed a built-in/,
  ]),
  ['interface', "require('x/'.repeat(1e6))", /module-not-found .*4096/],
  ['page', TOAST_FLOOD_CODE, /runaway .*5000 calls/],
  ['interface', "for (let i = 0; i < 6e3; i++) wx.request({ url: 'https://shop.test/' }).abort()", /runaway/],
  ['interface', "throw new Error('wx.'.repeat(1e6))", /api-threw .*wx\./],
  ['interface', "Promise.reject(new Error('wx.'.repeat(1e6)))", /uncaught-error .*wx\./],
  ['card', "throw new Error('wx.'.repeat(1e6))", /wx\.wx\./],
  [
    'interface',
    "for (let i = 0; i < 301; i++) console.log('\\n'.repeat(20) + 'project:///')",
    /console-capped/,
  ],
  ['interface', `${DEEP_OBJECT_CODE}; wx.login({ a })`, /too-deep/],
  ['page', `${DEEP_OBJECT_CODE}; wx.cloud.callFunction({ name: 'f', data: a })`, /too-deep/],
])('%s: code that runs `%s` gets a diagnostic, and leaves a small log', async (context, code, expected) => {
  // On a loaded machine this finite code can outlast a default slice.
  setSliceMs(30_000)
  const { chat, start } = await runFaultyCode(context, code)
  await start()
  await expect.poll(() => formatLoggedDiagnostics(chat)).toMatch(expected)
  expect(getLogMegabytes(chat)).toBeLessThan(0.5)
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

test.each([
  ["wx.setStorageSync('__proto__', { polluted: 1 })"],
  [
    `await new Promise((complete) => wx.request({ url: 'https://shop.test/', complete, header: JSON.parse('{"__proto__":{"polluted":1}}') }))`,
  ],
  [`await wx.cloud.database().collection('__proto__').add({ data: { _id: 'polluted' } }).catch(() => {})`],
  [
    'Object.prototype.polluted = 1; Array.prototype.push = Promise.prototype.then = JSON.stringify = () => {}',
  ],
])('`%s` changes nothing in the server or in the next conversation', async (code) => {
  const { chat } = await runFaultyCode('interface', code, { timeoutMs: 3000 })
  expect((await chat.callInterface('bad')).result).toBeDefined()
  await chat.close()
  const next = await startConversation(
    createFaultyFiles("if ({}.polluted || [].push(1) !== 1) throw new Error('polluted')"),
  )
  expect([getResultText(await next.callInterface('bad')), {}.polluted]).toEqual(['1', undefined])
})
