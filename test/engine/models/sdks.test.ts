// Provider behavior that the SDKs' source and typings allow.
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createAssistantMessage, createUserMessage, startScriptedModel } from './scripted-model.ts'

afterEach(() => vi.unstubAllEnvs())

const createAnthropicStream = (blocks, delta) => ({
  events: [
    ...blocks.map((content_block, index) => ({ type: 'content_block_start', index, content_block })),
    { type: 'message_delta', delta },
  ],
})
const createCompletion = (deltas, finish_reason) => ({
  events: [...deltas.map((delta) => ({ choices: [{ delta }] })), { choices: [{ finish_reason }] }],
})
const CALL = { type: 'tool_use', id: 't', name: 'menu', input: {} }

describe('Anthropic', () => {
  test.each(['schema_enforcement_failed', 'pause_turn'])(
    'a reply that ends in %s is discarded',
    async (stop_reason) => {
      const { requestReply } = await startScriptedModel('anthropic', {
        faults: [createAnthropicStream([CALL], { stop_reason })],
      })
      expect(await requestReply('say hi')).toMatchObject({ text: 'hi', calls: [] })
    },
  )

  test('a refusal keeps its explanation', async () => {
    const delta = { stop_reason: 'refusal', stop_details: { type: 'refusal', explanation: 'Not\nthat' } }
    const { requestReply } = await startScriptedModel('anthropic', {
      faults: [createAnthropicStream([CALL], delta)],
    })
    await expect(requestReply('hi')).rejects.toThrow('stopped the reply (Not that).')
  })

  const thinkingStream = createAnthropicStream([{ type: 'thinking', thinking: 'hm', signature: 's' }, CALL], {
    stop_reason: 'tool_use',
  })
  const staleSignatureFault = {
    status: 400,
    message:
      'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
  }

  test('a conversation continues after its thinking block is rejected', async () => {
    const { id, requestReply, server } = await startScriptedModel('anthropic', {
      faults: [thinkingStream, staleSignatureFault],
    })
    const reply = await requestReply('hi')
    expect(reply.reasoning).toBe('hm')
    expect((await requestReply([createUserMessage('hi'), createAssistantMessage(id, reply)])).text).toBe(
      'done',
    )
    const sent = server.requests.slice(1).map(({ body }) => body.messages[1].content.map(({ type }) => type))
    expect(sent).toEqual([['thinking', 'tool_use'], ['tool_use']])
  })

  test('thinking is left out only once', async () => {
    const { id, requestReply } = await startScriptedModel('anthropic', {
      faults: [thinkingStream, staleSignatureFault, staleSignatureFault],
    })
    await expect(
      requestReply([createUserMessage('hi'), createAssistantMessage(id, await requestReply('hi'))]),
    ).rejects.toThrow('Invalid `signature`')
  })
})

describe('OpenAI', () => {
  test('a refusal fails the step, and is quoted', async () => {
    const faults = [createCompletion([{ content: null, refusal: 'I can' }, { refusal: 'not.' }], 'stop')]
    const { requestReply } = await startScriptedModel('openai', { faults })
    await expect(requestReply('hi')).rejects.toThrow('stopped the reply (I cannot.)')
  })

  test('function_call is a call', async () => {
    const parts = [{ name: 'menu', arguments: '{"a"' }, { arguments: ':1}' }]
    const faults = [
      createCompletion(
        parts.map((function_call) => ({ function_call })),
        'function_call',
      ),
    ]
    const { requestReply } = await startScriptedModel('openai', { faults })
    expect((await requestReply('hi')).calls).toMatchObject([{ name: 'menu', arguments: '{"a":1}' }])
  })
})

describe.each(['openai', 'openai-responses', 'anthropic'])('%s', (provider) => {
  test.each([
    [{ status: 409 }, 1],
    [{ status: 400, headers: { 'x-should-retry': 'true' } }, 1],
    [{ status: 429, retryAfter: 3600, headers: { 'retry-after-ms': '7' } }, 7],
    [{ status: 429, retryAfter: -5 }, 1],
    [{ events: [{ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }] }, 1],
  ])('retries after %j', async (fault, ms) => {
    const { requestReply, received } = await startScriptedModel(provider, { faults: [fault] })
    expect((await requestReply('say hi')).text).toBe('hi')
    expect(received.retries).toMatchObject([{ ms }])
  })

  test('does not retry when x-should-retry is false', async () => {
    const { requestReply } = await startScriptedModel(provider, {
      faults: [{ status: 500, headers: { 'x-should-retry': 'false' } }],
    })
    await expect(requestReply('say hi')).rejects.toThrow(/HTTP 500.*Try again later/)
  })

  test.each([
    [{ type: 'invalid_request_error' }, /no\. Check that this model/],
    [{ type: 'authentication_error' }, /no\. Check that the key/],
    [{ type: 'billing_error' }, /no\. Check the account's balance/],
    [{ code: 'insufficient_quota' }, /no\. Check the account's balance/],
    [{ code: 'context_length_exceeded' }, /no\. Start a new chat/],
    [{ code: 404 }, /no\. Check the model's name/],
  ])('fails without retrying on %j inside a stream', async (fields, advice) => {
    const events = [{ type: 'error', error: { message: 'no', ...fields } }]
    const { requestReply } = await startScriptedModel(provider, { faults: [{ events }] })
    await expect(requestReply('say hi')).rejects.toThrow(advice)
  })

  test.each([
    ['CUSTOM_HEADERS', 'x team: 密钥'],
    ['ORG_ID', '公司'],
  ])("ignores another program's %s", async (name, value) => {
    const variable = `${provider.split('-')[0].toUpperCase()}_${name}`
    vi.stubEnv(variable, value)
    const { requestReply } = await startScriptedModel(provider)
    expect((await requestReply('say hi')).text).toBe('hi')
    expect(process.env[variable]).toBe(value)
  })
})
