import { expect, test } from 'vitest'
import { listAvailableApis } from '../../../protocol/platform/apis.ts'
import { matchesPartially } from '../../../server/device/mocks.ts'
import { mockSchema } from '../../../server/project/config/schema.ts'
import { evaluateInInterface, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const buildCallSource = (api, options) =>
  `new Promise((complete) => wx.${api}({ ...${JSON.stringify(options)}, complete }))`
const runWithMocks = (mocks, ...calls) =>
  evaluateInInterface(`return [${calls.map((it) => `await ${it}`)}]`, {}, { 'mpsim.config.json': { mocks } })

test.each([
  [{ a: { b: 1, c: 2 } }, { a: { b: 1 } }, true],
  [{ a: '2' }, { a: 2 }, true],
  [{ a: 'order-7' }, { a: 'order-*' }, true],
  [{}, { a: '*' }, false],
  [{ a: [1, 2] }, { a: [1] }, false],
  [{ a: 0 }, { a: false }, false],
])('%j contains %j: %s', (actual, pattern, expected) =>
  expect(matchesPartially(actual, pattern)).toBe(expected),
)

test('an API call uses the first mock whose args match', async () => {
  const api = 'cloud.callFunction'
  const { value } = await runWithMocks(
    [
      { api, args: { name: 'pay' }, fail: 'no funds', result: { errCode: -1 } },
      { api, args: { name: 'menu' }, result: { result: 1 }, once: true, delay: 5 },
      { api, result: { result: 2 } },
    ],
    ...['pay', 'menu', 'menu'].map((name) => buildCallSource(api, { name, data: {} })),
  )
  expect(value).toMatchObject([{ errMsg: `${api}:fail no funds`, errCode: -1 }, { result: 1 }, { result: 2 }])
})

test('a URL mock matches by query, JSON or form, and can fail or exceed the timeout', async () => {
  const url = 'https://a.test/x'
  const form = { 'Content-Type': 'application/x-www-form-urlencoded' }
  const { value } = await runWithMocks(
    [
      { url, args: { id: 1 }, body: 'one' },
      { url, args: { id: 2 }, body: 'late', delay: 60_000 },
      { url, fail: 'net::ERR_CONNECTION_RESET' },
    ],
    buildCallSource('request', { url, data: { id: 1 } }),
    buildCallSource('request', { url, method: 'POST', data: { id: 1 } }),
    buildCallSource('request', { url, method: 'POST', data: { id: 1 }, header: form }),
    buildCallSource('request', { url, data: { id: 2 }, timeout: 10 }),
    buildCallSource('request', { url }),
  )
  expect(value.map((it) => it.data ?? it.errMsg)).toEqual([
    ...['one', 'one', 'one'],
    'request:fail timeout',
    'request:fail net::ERR_CONNECTION_RESET',
  ])
})

test('the mock suggested for a blocked request matches that request', async () => {
  const call = buildCallSource('request', { url: 'https://a.test/菜单?token=1', method: 'POST' })
  const [{ message }] = (await runWithMocks([], call)).diagnostics
  const mock = JSON.parse(/add (.*) to "mocks"/.exec(message)[1])
  expect((await runWithMocks([mock], call)).value).toMatchObject([{ statusCode: 200 }])
})

test.each([
  [{ api: 'getStorageSync' }, 'Put the values under "storage"'],
  [{ api: 'wx.login' }, 'without "wx."'],
  [{ api: 'login', body: {} }, 'body goes with url'],
  [{ url: '*', result: {} }, 'result goes with api'],
  [{ body: '' }, 'either url or api'],
])('the mock %j is rejected', (mock, expectedMessage) =>
  expect(
    startConversation(createProjectFiles({ files: { 'mpsim.config.json': { mocks: [mock] } } })),
  ).rejects.toThrow(expectedMessage),
)

test('every API either rejects a mock or uses it', async () => {
  const mocks = listAvailableApis('page', 'latest')
    .map((api) => ({ api, fail: 'as mocked' }))
    .filter((mock) => mockSchema.safeParse(mock).success)
  const code = `for (const api of ${JSON.stringify(mocks.map(({ api }) => api))}) {
    const fail = ({ errMsg }) => wx.setStorageSync(api, errMsg)
    try { api.split('.').reduce((holder, name) => holder[name], wx)({ fail }) } catch {}
  }`
  const files = { 'app.js': `${code}; App({})`, 'mpsim.config.json': { mocks } }
  const conversation = await startConversation(createProjectFiles({ files }))
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilInteractive()
  const { storage } = conversation
  expect(mocks.length).toBeGreaterThan(100)
  expect(mocks.map(({ api }) => api).filter((api) => !storage[api]?.includes('as mocked'))).toEqual([])
})
