import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { ModelPicker } from '../../server/models/picker.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { unsetApiKeys } from '../support/server.ts'
import { openTab, serveShop, signIn } from './client.ts'

const NO_MODEL_OPTIONS = { model: undefined, baseUrl: undefined }
const findOpenAiProvider = ({ providers }) => providers.find(({ id }) => id === 'openai')
const getLastHeaders = ({ requests }) => JSON.stringify(requests.at(-1).headers)

beforeEach(unsetApiKeys)

test('a key in the environment makes a provider selectable, not selected', () => {
  vi.stubEnv('OPENAI_API_KEY', 'env-secret')
  const { choice } = new ModelPicker({})
  expect(choice.selected).toBe('offline')
  const keys = Object.fromEntries(choice.providers.map(({ id, key }) => [id, key]))
  expect(keys).toMatchObject({ openai: 'environment', deepseek: 'missing', ollama: 'not-needed' })
})

test('a model and its key are saved, reach every tab and survive a restart, and the key stays on the server', async () => {
  const server = await serveShop(NO_MODEL_OPTIONS)
  const [tab, other] = [await openTab(server.url), await openTab(server.url)]
  await tab.callProcedure('tab/select-model', {
    model: 'openai/a',
    baseUrl: server.models.baseUrl,
    key: ' saved-secret\n',
  })
  await other.waitUntilHandled()
  expect(other.received.find(({ type }) => type === 'models').models.selected).toBe('openai/a')
  await server.restart()
  const later = await openTab(server.url)
  expect(findOpenAiProvider(later.hello.models)).toMatchObject({
    baseUrl: server.models.baseUrl,
    key: 'saved',
  })
  await later.runTurn('say hello')
  expect(server.models.requests.at(-1).headers.authorization).toBe('Bearer saved-secret')
  expect(JSON.stringify([tab.received, later.received])).not.toContain('secret')
})

test.each(['openai', 'anthropic'])('no %s key is sent to a changed base URL', async (provider) => {
  const [first, second] = [await startTestModelServer(), await startTestModelServer()]
  const getBaseUrl = (host) => (provider === 'openai' ? host.baseUrl : host.url)
  const model = `${provider}/a`
  const server = await serveShop({ model, baseUrl: getBaseUrl(first) })
  vi.stubEnv(`${provider.toUpperCase()}_API_KEY`, 'env-secret')
  const tab = await openTab(server.url)
  const sendWithHost = async (host, key) => {
    await tab.callProcedure('tab/select-model', { model, baseUrl: getBaseUrl(host), key })
    await tab.runTurn('say hello')
    return getLastHeaders(host)
  }
  expect(await sendWithHost(second)).not.toContain('secret')
  expect(await sendWithHost(first, 'saved-secret')).toContain('saved-secret')
  expect(await sendWithHost(second)).not.toContain('secret')
  expect(await sendWithHost(first)).toContain('saved-secret')
  expect(await sendWithHost(first, '')).not.toContain('saved-secret')
})

test('a key in the environment serves a remote --base-url, and no remote URL from a browser', () => {
  vi.stubEnv('OPENAI_API_KEY', 'env-secret')
  const picker = new ModelPicker({ model: 'openai/a', baseUrl: 'https://flag.test/v1' })
  expect(findOpenAiProvider(picker.choice).key).toBe('environment')
  picker.choose({ model: 'openai/a', baseUrl: 'https://other.test/v1' })
  expect(findOpenAiProvider(picker.choice)).toMatchObject({
    baseUrl: 'https://other.test/v1',
    key: 'missing',
  })
})

test('an invalid model choice is refused and changes nothing', async () => {
  const tab = await openTab((await serveShop(NO_MODEL_OPTIONS)).url)
  const invalidChoices = [
    [{ model: 'nobody/a' }, /nobody/],
    [{ model: '__proto__/a' }, /__proto__/],
    [{ model: 'deepseek/a' }, /key/i],
    [{ model: 'openai/a', baseUrl: 'localhost:8080' }, /start with http/],
    [{ model: 'openai/a', baseUrl: 'https://me:secret@other.test' }, /password/],
    [{ model: 'openai/a', key: 'secret 密钥' }, /ASCII/],
  ]
  for (const [choice, cause] of invalidChoices)
    expect(await tab.getCallError('tab/select-model', { ...choice })).toMatch(cause)
  await tab.callProcedure('tab/start-conversation')
  expect(tab.hello.models).toEqual(tab.received[0].models)
  expect(JSON.stringify(tab.received)).not.toContain('secret')
})

test('CLI options override the saved choice without replacing it', () => {
  const dataDir = writeProject({})
  new ModelPicker({ dataDir }).choose({
    model: 'openai/saved',
    baseUrl: 'https://saved.test',
    key: 'k',
  })
  const { choice } = new ModelPicker({ dataDir, model: 'openai/flag', baseUrl: 'http://[::1]:9/v1' })
  expect(choice.selected).toBe('openai/flag')
  expect(findOpenAiProvider(choice)).toMatchObject({ baseUrl: 'http://[::1]:9/v1', key: 'not-needed' })
  expect(new ModelPicker({ dataDir }).model.id).toBe('openai/saved')
})

test('a saved model with no key falls back to offline', () => {
  const dataDir = writeProject({})
  vi.stubEnv('OPENAI_API_KEY', 'k')
  new ModelPicker({ dataDir }).choose({ model: 'openai/a' })
  unsetApiKeys()
  const picker = new ModelPicker({ dataDir })
  expect([picker.model.id, picker.warning]).toEqual(['offline', expect.stringContaining('openai/a')])
  picker.choose({ model: 'openai/a', key: 'k' })
  picker.choose({ model: 'openai/a', key: '' })
  expect(picker.model.id).toBe('offline')
})

test("two servers keep each other's keys", () => {
  const options = { dataDir: writeProject({}) }
  const [first, second] = [new ModelPicker(options), new ModelPicker(options)]
  first.choose({ model: 'openai/a', key: 'one' })
  second.choose({ model: 'deepseek/a', key: 'two' })
  expect(findOpenAiProvider(new ModelPicker(options).choice).key).toBe('saved')
})

test('settings edited by hand are read', () => {
  const dataDir = writeProject({
    'settings.json': '\ufeff{\r\n// mine\r\n"version": 1, "model": "ollama/qwen3",\r\n}',
  })
  expect(new ModelPicker({ dataDir }).model.id).toBe('ollama/qwen3')
})

test.each([
  ['{"version": 1,\n"providers": secret}', /settings\.json:2 is not valid JSON/],
  ['{"version": 2}', /Update mpsim/],
  ['{"version": 1, "providers": "secret"}', /"providers" in .* is not valid/],
])('invalid settings are reported without their content, and not modified: %s', (text, message) => {
  const dataDir = writeProject({ 'settings.json': text })
  expect(() => new ModelPicker({ dataDir })).toThrow(message)
  expect(() => new ModelPicker({ dataDir })).not.toThrow(/secret/)
  expect(readFileSync(join(dataDir, 'settings.json'), 'utf8')).toBe(text)
})

test('settings of 0.1.0 open, and no key of the retired Hunyuan host reaches TokenHub', () => {
  const settings = readFileSync(new URL('../released/hunyuan-settings.json', import.meta.url), 'utf8')
  const dataDir = writeProject({ 'settings.json': settings })
  vi.stubEnv('HUNYUAN_API_KEY', 'env-secret')
  const picker = new ModelPicker({ dataDir })
  expect([picker.model.id, picker.warning]).toEqual(['offline', expect.stringContaining('TokenHub')])
  expect(picker.resolveConnection({ model: 'hunyuan/hy3' })).toEqual({
    model: 'hunyuan/hy3',
    baseUrl: 'https://tokenhub.tencentmaas.com/v1',
  })
  picker.choose({ model: 'hunyuan/hy3', key: 'new-key' })
  const reopened = new ModelPicker({ dataDir })
  const baseUrl = 'https://api.hunyuan.cloud.tencent.com/v1'
  expect(reopened.resolveConnection({ model: 'hunyuan/a', baseUrl }).key).toBe('made-up-hunyuan-key')
  expect(reopened.resolveConnection({ model: 'deepseek/a' }).key).toBe('made-up-deepseek-key')
})

test('listing and testing send a saved key only to its own URL, and save nothing', async () => {
  const server = await serveShop(NO_MODEL_OPTIONS)
  const otherHost = await startTestModelServer()
  const tab = await openTab(server.url)
  const { baseUrl } = server.models
  await tab.callProcedure('tab/select-model', { model: 'openai/a', baseUrl, key: 'saved-secret' })
  vi.stubEnv('OPENAI_API_KEY', 'env-secret')
  expect([server.models.requests, server.models.listRequests]).toEqual([[], []])

  const { origin } = new URL(server.url)
  const headers = { cookie: await signIn(server.url), origin, 'content-type': 'application/json' }
  async function callProcedure(verb, fields) {
    const body = JSON.stringify({ provider: 'openai', name: 'b', ...fields })
    return (await (await fetch(`${origin}/api/models/${verb}`, { method: 'POST', headers, body })).json())
      .output
  }
  expect(await callProcedure('list', { baseUrl })).toEqual({ models: ['scripted'] })
  expect(server.models.listRequests[0].authorization).toBe('Bearer saved-secret')
  await callProcedure('list', { baseUrl: otherHost.baseUrl })
  await callProcedure('test', { baseUrl: otherHost.baseUrl })
  await callProcedure('test', { baseUrl: otherHost.baseUrl, key: 'typed-key' })
  const sentHeaders = [...otherHost.listRequests, ...otherHost.requests.map((request) => request.headers)]
  expect(sentHeaders.map(({ authorization }) => authorization)).toEqual([
    undefined,
    undefined,
    'Bearer typed-key',
  ])
  await tab.callProcedure('tab/start-conversation')
  const { models } = tab.hello
  expect([models.selected, findOpenAiProvider(models).baseUrl]).toEqual(['openai/a', baseUrl])
})
