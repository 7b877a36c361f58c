import { describe, expect, test, vi } from 'vitest'
import { getEnvironmentKey, resolveEndpoint } from '../../../server/models/endpoint.ts'
import { createModel } from '../../../server/models/index.ts'
import { PROVIDERS } from '../../../server/models/providers.ts'
import { startScriptedModel } from './scripted-model.ts'

test.each([
  [{ model: 'gpt-5' }, /PROVIDER\/MODEL.*deepseek/],
  [{ model: 'constructor/x' }, /Unknown model/],
  [{ model: 'openai/' }, /Unknown model/],
  [{ model: 'kimi/k' }, /MOONSHOT_API_KEY/],
  [{ model: 'cloudbase/m', key: 'k' }, /Replace ENV_ID/],
  [{ model: 'openai/m', baseUrl: 'localhost:8080' }, /http:\/\//],
  [{ model: 'openai/m', baseUrl: 'http://me:secret@127.0.0.1/v1' }, /password/],
  [{ model: 'openai/m', key: 'sk-密钥' }, /Copy it again/],
])('rejects %j', (options, message) => {
  vi.stubEnv('MOONSHOT_API_KEY', '')
  expect(() => createModel(options)).toThrow(message)
})

test('keeps slashes in a model name, and the path of a base URL', () => {
  const endpoint = resolveEndpoint({ model: 'glm/org/m:8b', baseUrl: 'https://host.example/paas/v4/' })
  expect(endpoint).toMatchObject({ name: 'org/m:8b', baseUrl: 'https://host.example/paas/v4' })
})

test.each([
  ['https://api.openai.com/v1', false, 'sk-env'],
  ['http://api.openai.com/v1', false, undefined],
  ['https://proxy.example/v1', false, undefined],
  ['https://proxy.example/v1', true, 'sk-env'],
  ...['localhost', '127.1', '[::1]', '0.0.0.0', '[::ffff:127.0.0.1]'].map((host) => [
    `http://${host}:1`,
    true,
    undefined,
  ]),
])("the environment's key at %s, with fromFlag %s, is %s", (url, fromFlag, key) => {
  expect(getEnvironmentKey(PROVIDERS.openai, url, { fromFlag, env: { OPENAI_API_KEY: 'sk-env\n' } })).toBe(
    key,
  )
})

describe.each(['openai', 'openai-responses', 'anthropic'])('%s', (provider) => {
  test('sends nothing of the environment to loopback', async () => {
    const other = await startScriptedModel(provider)
    const prefix = provider.split('-')[0].toUpperCase()
    for (const name of ['API_KEY', 'AUTH_TOKEN', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`${prefix}_${name}`, 'leak')
    vi.stubEnv(`${prefix}_CUSTOM_HEADERS`, 'x-extra: leak\nauthorization: leak')
    vi.stubEnv(`${prefix}_BASE_URL`, other.server.url)
    const { requestReply, server } = await startScriptedModel(provider)
    await requestReply('say hi')
    expect(server.requests).toHaveLength(1)
    expect(JSON.stringify(server.requests)).not.toMatch(/leak|authorization|x-api-key/)
  })

  test('sends a given key, and keeps it out of errors', async () => {
    const faults = [{ status: 401, message: 'Incorrect key sk-given' }]
    const { requestReply, server } = await startScriptedModel(provider, { key: 'sk-given', faults })
    await expect(requestReply('say hi')).rejects.toThrow(/HTTP 401: Incorrect key \[key\]\. .*_API_KEY/)
    const { headers } = server.requests[0]
    expect(headers['x-api-key'] ?? headers.authorization).toMatch(/^(Bearer )?sk-given$/)
  })

  test('follows no redirect', async () => {
    const other = await startScriptedModel(provider)
    const faults = [{ status: 307, headers: { location: `${other.server.url}/v1/messages` } }]
    const { requestReply } = await startScriptedModel(provider, { key: 'sk-given', faults })
    await expect(requestReply('say hi')).rejects.toThrow(/redirect/)
    expect(other.server.requests).toEqual([])
  })

  test('does not wait for a local server that is not running', async () => {
    const { requestReply, server, received } = await startScriptedModel(provider)
    await server.close()
    await expect(requestReply('say hi')).rejects.toThrow(/nothing is listening/)
    expect(received.retries).toEqual([])
  })

  test.each([
    [{ status: 404 }, /model's name.*base URL/],
    [{ status: 200 }, /not a streamed reply/],
    [{ status: 429, message: 'insufficient_quota' }, /balance/],
    [{ status: 429, retryAfter: 3600 }, /wait of 3600 s/],
    [{ status: 503, retryAfter: 'Fri, 01 Jan 2100 00:00:00 GMT' }, /wait of \d+ s/],
  ])('fails with advice after %j, without retrying', async (fault, message) => {
    const { requestReply } = await startScriptedModel(provider, { faults: [fault] })
    await expect(requestReply('say hi')).rejects.toThrow(message)
  })

  test('limits the size of a reply', async () => {
    const text = 'x'.repeat(600_000)
    const event = {
      openai: { choices: [{ delta: { content: text } }] },
      'openai-responses': { type: 'response.output_text.delta', delta: text },
      anthropic: { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
    }[provider]
    const { requestReply } = await startScriptedModel(provider, { faults: [{ events: [event, event] }] })
    await expect(requestReply('say hi')).rejects.toThrow(/grew past/)
  })
})
