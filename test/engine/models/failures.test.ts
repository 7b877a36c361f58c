import { describe, expect, test } from 'vitest'
import { resolveEndpoint } from '../../../server/models/endpoint.ts'
import { isOllamaEndpoint } from '../../../server/models/ollama/request.ts'
import { createUserMessage, startScriptedModel } from './scripted-model.ts'

const CALL_DELTA = { tool_calls: [{ index: 0, id: 'a', function: { name: 'menu', arguments: '{}' } }] }
const createCompletion = (delta, finishReason, fields) => ({
  events: [{ choices: [{ delta, finish_reason: finishReason }], ...fields }],
})
const startFailingModel = (provider, fault, options) =>
  startScriptedModel(provider, { faults: Array(5).fill(fault), ...options })

test.each([
  ['length', /output limit/, 1],
  ['MAX_TOKENS', /output limit/, 1],
  ['content_filter', /content filter/, 1],
  ['content_filter: PROHIBITED_CONTENT', /content filter.*PROHIBITED_CONTENT/, 1],
  ['sensitive', /content filter/, 1],
  ['model_context_window_exceeded', /past its context/, 1],
  ['network_error', /"network_error"/, 5],
  ['insufficient_system_resource', /"insufficient_system_resource"/, 5],
  ['function_call_filter: MALFORMED_FUNCTION_CALL', /MALFORMED_FUNCTION_CALL/, 5],
  ['abort', /"abort"/, 5],
  ['error', /"error"/, 5],
])('finish reason %s fails an empty reply, text and a call', async (finishReason, message, requestCount) => {
  for (const delta of [{}, { content: 'Here is' }, CALL_DELTA]) {
    const { events } = createCompletion(delta, finishReason)
    // Some gateways append a normal finish reason.
    const fault = { events: [...events, ...createCompletion({}, 'stop').events] }
    const { requestReply, server } = await startFailingModel('gemini', fault)
    await expect(requestReply('hi')).rejects.toThrow(message)
    expect(server.requests).toHaveLength(requestCount)
  }
})

test.each(['STOP', 'eos', 'eos_token'])('finish reason %s is a complete reply', async (finishReason) => {
  const { requestReply } = await startFailingModel(
    'openai',
    createCompletion({ content: 'Hello' }, finishReason),
  )
  expect((await requestReply('hi')).text).toBe('Hello')
})

test.each([
  ['unclosed reasoning', createCompletion({ content: '<think>The user' }, 'stop'), /before <\/think>/],
  ['only reasoning', createCompletion({ reasoning_content: 'hm' }, 'stop'), /no text and no tool call/],
  ['a call with no name', createCompletion({ tool_calls: [{ id: 'a' }] }, 'tool_calls'), /call was cut off/],
  [
    'an error in the choice',
    {
      events: [
        { choices: [{ delta: CALL_DELTA, finish_reason: 'stop', error: { message: 'Upstream fault' } }] },
      ],
    },
    /Upstream fault/,
  ],
  [
    'an error after the finish reason',
    {
      events: [...createCompletion(CALL_DELTA, 'stop').events, { error: { code: 'data_inspection_failed' } }],
    },
    /content filter/,
  ],
])('a reply with %s fails', async (_, fault, message) => {
  await expect((await startFailingModel('openai', fault)).requestReply('hi')).rejects.toThrow(message)
})

test("Anthropic's max_tokens fails a reply whose call has no arguments yet", async () => {
  const events = [
    {
      type: 'content_block_start',
      index: 0,
      content_block: { type: 'tool_use', id: 't', name: 'menu', input: {} },
    },
    { type: 'message_delta', delta: { stop_reason: 'max_tokens' } },
  ]
  await expect((await startFailingModel('anthropic', { events })).requestReply('hi')).rejects.toThrow(
    'output limit',
  )
})

describe('DashScope', () => {
  const createQuotaError = (text) => ({
    code: 'insufficient_quota',
    type: 'insufficient_quota',
    message: `${text} For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit`,
  })
  const error = createQuotaError(
    'You exceeded your current quota, please check your plan and billing details.',
  )

  test.each([{ status: 429, body: { error } }, { events: [{ error }] }])(
    'the per-minute throttle is retried for over a minute (%#)',
    async (fault) => {
      const { requestReply, received } = await startScriptedModel('qwen', { faults: Array(4).fill(fault) })
      expect((await requestReply('say hi')).text).toBe('hi')
      // The test's backoff is 1 ms, and the default 500 ms.
      expect(received.retries.reduce((total, { ms }) => total + ms * 500, 0)).toBeGreaterThan(60_000)
    },
  )

  test('an exhausted free tier is not retried', async () => {
    const body = { error: createQuotaError('Free allocated quota exceeded.') }
    const { requestReply } = await startScriptedModel('qwen', { faults: [{ status: 429, body }] })
    await expect(requestReply('say hi')).rejects.toMatchObject({ cause: 'balance' })
  })
})

describe('Gemini', () => {
  function createRateLimit(retryDelay, quotaId = 'GenerateRequestsPerMinutePerProjectPerModel-FreeTier') {
    const details = [
      { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId }] },
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay },
    ]
    const error = {
      code: 429,
      message: 'You exceeded your current quota.',
      status: 'RESOURCE_EXHAUSTED',
      details,
    }
    return { status: 429, body: [{ error }] }
  }

  test('retryDelay sets the wait', async () => {
    const { requestReply, received } = await startScriptedModel('gemini', {
      faults: [createRateLimit('0.025s')],
    })
    expect((await requestReply('say hi')).text).toBe('hi')
    expect(received.retries).toMatchObject([{ ms: 25 }])
  })

  test.each([
    [createRateLimit('3600s'), /wait of 3600 s/],
    [createRateLimit('11s', 'GenerateRequestsPerDayPerProjectPerModel-FreeTier'), /balance and quota/],
  ])('a long delay or a daily quota fails at once (%#)', async (fault, message) => {
    await expect(
      (await startScriptedModel('gemini', { faults: [fault] })).requestReply('say hi'),
    ).rejects.toThrow(message)
  })
})

describe('Ollama', () => {
  /** 15,000 characters, and about 10,000 tokens. */
  const LONG_MESSAGE = '用户想喝咖啡时，请先搜索饮品。'.repeat(1000)
  const createDoneChunk = (fields) => ({
    events: [{ message: { content: 'Hello' }, done: true, done_reason: 'stop', ...fields }],
  })

  test('is recognized by its default port on any protocol', () => {
    const isOllama = (port) =>
      isOllamaEndpoint(resolveEndpoint({ model: 'anthropic/m', baseUrl: `http://localhost:${port}` }))
    expect([isOllama(11434), isOllama(8080)]).toEqual([true, false])
  })

  test('requests a context that holds the prompt and a reply, and forbids truncation', async () => {
    const { requestReply, getLastRequestBody } = await startScriptedModel('ollama')
    await requestReply('say hi')
    expect(getLastRequestBody()).toMatchObject({
      truncate: false,
      shift: false,
      options: { num_ctx: 16_384 },
    })
    await requestReply([createUserMessage(LONG_MESSAGE)])
    expect(getLastRequestBody().options.num_ctx).toBe(24_576)
  })

  test.each([
    [createDoneChunk({ prompt_eval_count: 4096 }), /truncated the prompt to 4096 tokens.*Update Ollama/],
    [createDoneChunk({ done_reason: 'length' }), /output limit/],
    [{ events: [{ message: { content: 'Hel' } }, { error: 'runner terminated' }] }, /runner terminated/],
    [{ status: 404, body: { error: "model 'm' not found" } }, /Check the model's name/],
    [
      { status: 400, body: { error: 'registry.ollama.ai/library/m does not support tools' } },
      /supports tools/,
    ],
  ])('fails on %j', async (fault, message) => {
    const { requestReply, server } = await startFailingModel('ollama', fault)
    await expect(requestReply([createUserMessage(LONG_MESSAGE)])).rejects.toThrow(message)
    expect(server.requests.at(-1).path).toBe('/api/chat')
  })

  test.each([
    ['openai', 'fp_ollama', LONG_MESSAGE, 3000, true],
    ['openai', 'fp_ollama', 'hi', 2050, true],
    ['ollama', undefined, LONG_MESSAGE, 4096, true],
    ['openai', 'fp_ollama', LONG_MESSAGE, 9000, false],
    ['openai', undefined, LONG_MESSAGE, 4096, false],
  ])(
    'on /v1, the token count reveals a truncation (%#)',
    async (provider, fingerprint, text, tokenCount, isTruncated) => {
      const fields = { system_fingerprint: fingerprint, usage: { prompt_tokens: tokenCount } }
      const fault = createCompletion({ content: 'Hello' }, 'stop', fields)
      const { requestReply } = await startFailingModel(provider, fault, { disabledPaths: ['/api/chat'] })
      const result = await requestReply([createUserMessage(text)]).catch(({ message }) => ({ text: message }))
      expect(result.text).toMatch(isTruncated ? /truncated the prompt.*ollama\/m/ : /^Hello$/)
    },
  )
})
