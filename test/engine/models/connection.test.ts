import { expect, test } from 'vitest'
import { listProviderModels, testConnection } from '../../../server/models/connection.ts'
import { startTestModelServer } from '../../support/loopback.ts'

const { signal } = new AbortController()

async function startProvider(provider, serverOptions) {
  const server = await startTestModelServer(serverOptions)
  const baseUrl = provider === 'anthropic' ? server.url : server.baseUrl
  return { server, options: { model: `${provider}/scripted`, baseUrl, key: 'sk-made-up' } }
}

test.each(['openai', 'openai-responses', 'anthropic', 'ollama'])(
  '%s lists its current chat models',
  async (provider) => {
    const models = [
      { id: 'models/gemini-flash-latest' },
      { id: 'current', lifecycle: 'deprecated', shutdown_date: '2999-01-01' },
      { id: 'retired-at-anthropic', lifecycle: 'retired' },
      { id: 'retired-at-openai', shutdown_date: '2020-01-01' },
      { id: 'retired-at-doubao', status: 'Shutdown' },
      { id: 'text-embedding-v4' },
      { id: 7 },
      null,
    ]
    const { server, options } = await startProvider(provider, { models })
    expect(await listProviderModels(options, signal)).toEqual({ models: ['current', 'gemini-flash-latest'] })
    const [headers] = server.listRequests
    expect(headers[provider === 'anthropic' ? 'x-api-key' : 'authorization']).toContain('sk-made-up')
  },
)

test('a missing list, and a server that is not running, are failures of the URL', async () => {
  const { server, options } = await startProvider('glm', { disabledPaths: ['/v1/models'] })
  expect(await listProviderModels(options, signal)).toMatchObject({ failure: { cause: 'url' } })
  await server.close()
  expect(await testConnection(options, signal)).toMatchObject({ failure: { cause: 'url' } })
})

test('the test passes only if the model calls the tool', async () => {
  const delta = {
    tool_calls: [{ id: 'a', function: { name: 'get_test_code', arguments: '{"name":"mpsim"}' } }],
  }
  const faults = [{ events: [{ choices: [{ delta, finish_reason: 'tool_calls' }] }] }]
  const { options } = await startProvider('openai', { faults })
  expect(await testConnection(options, signal)).toEqual({})
  expect(await testConnection(options, signal)).toMatchObject({ failure: { cause: 'tools' } })
})

test.each([
  ['key', 401, { message: 'Incorrect API key provided: sk-made-up' }],
  ['key', 400, { message: 'API key not valid. Please pass a valid API key.' }],
  ['balance', 402, { message: 'Insufficient Balance' }],
  ['balance', 429, { code: 'insufficient_quota', message: 'You exceeded your current quota' }],
  [
    'balance',
    400,
    { code: 'Arrearage', message: 'Access denied, please make sure your account is in good standing.' },
  ],
  ['balance', 403, { code: 'AccountOverdueError', message: 'Your account has an overdue balance.' }],
  ['balance', 400, { message: 'Your credit balance is too low to access the Anthropic API.' }],
  ['model', 404, { code: 'model_not_found', message: 'The model `m` does not exist' }],
  ['model', 404, { type: 'not_found_error', message: 'model: m' }],
  ['model', 404, { message: 'Not found the model m or Permission denied' }],
  ['model', 400, { message: 'Model Not Exist' }],
  ['model', 400, { code: '1211', message: '模型不存在，请检查模型代码。' }],
  ['tools', 400, { message: 'registry.ollama.ai/library/m does not support tools' }],
  ['tools', 500, { message: 'tools param requires --jinja flag' }],
  ['tools', 404, { message: 'No endpoints found that support tool use.' }],
  [
    'protocol',
    400,
    {
      message:
        'Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses',
    },
  ],
  ['rate-limit', 429, { message: 'Too many requests' }],
  ['url', 404, { message: 'Not Found' }],
  ['unknown', 503, { message: 'Overloaded' }],
])('the cause is %s for status %i with %j, after one request', async (cause, status, error) => {
  const { server, options } = await startProvider('openai', { faults: [{ status, body: { error } }] })
  const { failure } = await testConnection(options, signal)
  expect(failure).toEqual({ cause, detail: expect.stringContaining(`HTTP ${status}`) })
  expect(failure.detail).not.toContain('sk-made-up')
  expect(server.requests).toHaveLength(1)
})

test('a bare 404 is a failure of the model if the list lacks its name', async () => {
  const { options } = await startProvider('openai', { faults: [{ status: 404 }], models: [{ id: 'other' }] })
  expect(await testConnection(options, signal)).toMatchObject({ failure: { cause: 'model' } })
})
