import { expect, test } from 'vitest'
import {
  createResultSource,
  evaluateInInterface,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const evaluateValue = async (...args) => (await evaluateInInterface(...args)).value
const createConfigFiles = (value) => ({ 'mpsim.config.json': value })

test('storage works in its synchronous, promise and callback forms', async () => {
  const body = `
    wx.setStorageSync('a', { n: 1 }); wx.getStorageSync('a').n = 2
    await wx.setStorage({ key: '__proto__', data: [1] })
    const viaCallback = await new Promise((complete) => wx.getStorage({ key: 'a', complete }))
    wx.removeStorageSync('gone')
    return [wx.getStorageSync('seed'), wx.getStorageSync('gone'), viaCallback, wx.getStorageInfoSync().keys,
      await wx.getStorage({ key: 'gone' }).catch((e) => e.errMsg)]`
  expect(await evaluateValue(body, {}, createConfigFiles({ storage: { seed: true, gone: 1 } }))).toEqual([
    true,
    '',
    { errMsg: 'getStorage:ok', data: { n: 1 } },
    ['seed', 'a', '__proto__'],
    'getStorage:fail data not found',
  ])
})

test('a value over the quota is rejected, and the old value is preserved', async () => {
  const body = `wx.setStorageSync('a', 1)
    try { wx.setStorageSync('a', 'x'.repeat(2e6)) } catch (e) { return [e.message, wx.getStorageSync('a')] }`
  expect(await evaluateValue(body)).toEqual(['setStorageSync:fail exceed storage item max length', 1])
})

test('timers fire in order, repeat and can be cleared', async () => {
  const body = `const seen = []
    clearTimeout(setTimeout(() => seen.push('never'), 0))
    setTimeout((word) => seen.push(word), 0, 'first')
    await new Promise((done) => { const id = setInterval(() => seen.push('tick') === 4 && done(clearInterval(id)), 5) })
    await new Promise((done) => setTimeout(done, 20))
    return seen`
  expect(await evaluateValue(body)).toEqual(['first', 'tick', 'tick', 'tick'])
})

test('login, session and device APIs return values', async () => {
  const body = `return [(await wx.login()).code.length, wx.modelContext.getSessionId().length,
    wx.getAccountInfoSync().miniProgram, wx.getWindowInfo().screenWidth, wx.getDeviceInfo().platform]`
  const app = { appId: 'wx0123456789abcdef', envVersion: 'develop', version: '' }
  expect(await evaluateValue(body)).toEqual([32, 32, app, 375, 'ios'])
})

test.each([
  [{}, 8],
  [{ device: { timeZone: 'Asia/Tokyo' } }, 9],
])('dates are in the time zone of the device: %j', async (settings, hour) => {
  expect(await evaluateValue('return new Date(0).getHours()', {}, createConfigFiles(settings))).toBe(hour)
})

test('a realm exposes no Node globals, host references or ways to bypass its memory limit', async () => {
  const body = `Error.prepareStackTrace = () => 'mine'
    return [typeof process, typeof fetch, typeof WebAssembly, typeof SharedArrayBuffer, typeof __mpsim,
      new ArrayBuffer(1, { maxByteLength: 1e9 }).resizable, new (new Uint8Array().buffer.constructor)(1, { maxByteLength: 9 }).resizable,
      new Error().stack === 'mine']`
  expect(await evaluateValue(body)).toEqual([...Array(5).fill('undefined'), false, false, false])
})

test.each([
  ['wx.requestPayment({})', /does not exist inside atomic interfaces.*--profile 2026-06/],
  ['wx.showModal({})', /Call it from a page/],
  ['getApp()', /app\.js does not run/],
])('%s is absent, and the diagnostic says where it exists', async (expression, advice) => {
  const call = await (
    await startConversation(createProjectFiles({ apis: { run: { code: `() => ${expression}` } } }))
  ).callInterface('run')
  expect(call.diagnostics.at(-1)).toMatchObject({
    code: 'api-not-in-context',
    message: expect.stringMatching(advice),
    line: 2,
  })
})

test('a feature test sees undefined, and a diagnostic names the profile that has the API', async () => {
  const call = await evaluateInInterface("return [typeof wx.chooseAddress, 'chooseAddress' in wx]")
  expect([call.value, getDiagnosticCodes(call)]).toEqual([['undefined', false], ['api-in-other-profile']])
  expect(
    await evaluateValue('return typeof wx.chooseAddress', {}, createConfigFiles({ profile: '2026-06' })),
  ).toBe('function')
})

test('an unsimulated API calls fail, and reports api-not-simulated', async () => {
  const call = await evaluateInInterface('return new Promise((fail) => wx.cloud.callContainer({ fail }))')
  expect(call.value).toEqual({ errMsg: 'cloud.callContainer:fail not simulated by mpsim' })
  expect(call.diagnostics[0]).toMatchObject({ code: 'api-not-simulated', line: 2 })
})

test('two conversations share neither globals nor storage', async () => {
  const code = `() => { wx.setStorageSync('n', +wx.getStorageSync('n') + 1); globalThis.n = (globalThis.n ?? 0) + 1
    return ${createResultSource("[n, wx.getStorageSync('n')]")} }`
  const files = createProjectFiles({ apis: { run: { code } } })
  const [first, second] = [await startConversation(files), await startConversation(files)]
  await first.callInterface('run')
  expect([
    getResultText(await first.callInterface('run')),
    getResultText(await second.callInterface('run')),
  ]).toEqual(['2,2', '1,1'])
})
