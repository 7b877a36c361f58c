// The events follow resources/responses/responses.d.ts of the openai package.
import { expect, test } from 'vitest'
import { resolveEndpoint } from '../../../server/models/endpoint.ts'
import { buildResponsesBody } from '../../../server/models/responses/request.ts'
import { createAssistantMessage, createUserMessage, startScriptedModel } from './scripted-model.ts'

const REASONING = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'encrypted' }
const CALL = { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'menu', arguments: '{}' }
const createMessage = (part, fields) => ({
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  content: [part],
  ...fields,
})
const createStream = (status, fields) => ({
  events: [{ type: `response.${status}`, response: { status, ...fields } }],
})
const startModel = (...faults) => startScriptedModel('openai-responses', { faults })

test.each([
  ['openai', undefined, 'responses'],
  ['openai', 'https://eu.api.openai.com/v1', 'responses'],
  ['openai', 'http://127.0.0.1:1/v1', 'openai'],
  ['openai', 'https://api.openai.com.relay.test/v1', 'openai'],
  ['openai-responses', 'http://127.0.0.1:1/v1', 'responses'],
  ['doubao', undefined, 'openai'],
])('%s at %s uses the protocol %s', (provider, baseUrl, protocol) => {
  expect(resolveEndpoint({ model: `${provider}/m`, baseUrl, key: 'k' }).protocol).toBe(protocol)
})

test('the body is stateless, and asks only a reasoning model for encrypted reasoning', () => {
  const request = { system: 'Be brief.', tools: [], skills: [], messages: [createUserMessage('hi')] }
  const buildBody = (model) => buildResponsesBody(request, resolveEndpoint({ model, key: 'k' }))
  expect(buildBody('openai/gpt-6-luna')).toMatchObject({
    store: false,
    instructions: 'Be brief.',
    include: ['reasoning.encrypted_content'],
    prompt_cache_key: expect.any(String),
  })
  expect(buildBody('openai/gpt-4.1').include).toBeUndefined()
})

test('output items return in order with their phase, and cached tokens are counted', async () => {
  const output = [
    REASONING,
    createMessage({ type: 'output_text', text: 'Looking.' }, { phase: 'commentary' }),
    CALL,
  ]
  const usage = { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 90 } }
  const { id, requestReply, getLastRequestBody } = await startModel(
    createStream('completed', { output, usage }),
  )
  const reply = await requestReply('hi')
  expect(reply).toMatchObject({ text: 'Looking.', usage: { input: 100, output: 7, cached: 90 } })
  await requestReply([createUserMessage('hi'), createAssistantMessage(id, reply)])
  expect(getLastRequestBody().input.slice(1)).toEqual([
    ...output,
    { type: 'function_call_output', call_id: 'call_1', output: 'ok' },
  ])
})

test('a reasoning item with no content is omitted, and so are the ids that depend on it', async () => {
  const output = [{ ...REASONING, encrypted_content: null }, CALL]
  const { id, requestReply, getLastRequestBody } = await startModel(createStream('completed', { output }))
  await requestReply([createUserMessage('hi'), createAssistantMessage(id, await requestReply('hi'))])
  expect(getLastRequestBody().input[1]).toEqual({ ...CALL, id: undefined })
})

test("another account's reasoning is dropped once it is rejected", async () => {
  const error = { code: 'invalid_encrypted_content', message: 'The encrypted content could not be verified.' }
  const stream = createStream('completed', { output: [REASONING, CALL] })
  const { id, requestReply, getLastRequestBody } = await startModel(stream, { status: 400, body: { error } })
  expect(
    (await requestReply([createUserMessage('hi'), createAssistantMessage(id, await requestReply('hi'))]))
      .text,
  ).toBe('done')
  expect(JSON.stringify(getLastRequestBody().input)).not.toMatch(/rs_1|fc_1/)
})

test('a chat that began on Chat Completions continues', async () => {
  const { id, requestReply, getLastRequestBody } = await startModel()
  const calls = [{ id: 'call_1', name: 'menu', arguments: '{}' }]
  await requestReply([
    createUserMessage('hi'),
    createAssistantMessage(id, { text: 'Looking.', calls, echo: { message: { reasoning: 'hm' } } }),
  ])
  expect(getLastRequestBody().input.slice(1, 3)).toEqual([
    { role: 'assistant', content: 'Looking.' },
    { ...CALL, id: undefined },
  ])
})

test.each([
  ['incomplete', { incomplete_details: { reason: 'max_output_tokens' } }, /output limit/],
  ['incomplete', { incomplete_details: { reason: 'content_filter' } }, /content filter/],
  [
    'incomplete',
    { incomplete_details: { reason: 'reasoning_deadline_exceeded' } },
    /reasoning_deadline_exceeded/,
  ],
  ['incomplete', { incomplete_details: null }, /"incomplete"/],
  ['failed', { error: { code: 'server_error', message: 'Server fault' } }, /Server fault.*5 times/],
  ['failed', { error: { code: 'rate_limit_exceeded', message: 'Slow down' } }, /429: Slow down.*5 times/],
  ['failed', { error: { code: 'bio_policy', message: 'Flagged' } }, /Flagged.*content filter/],
  ['failed', { error: null }, /"failed"/],
  ['completed', { status: 'cancelled' }, /"cancelled"/],
  ['completed', { output: [{ ...CALL, status: 'incomplete' }] }, /"incomplete"/],
  ['completed', { output: [createMessage({ type: 'refusal', refusal: 'I cannot.' })] }, /refusal.*I cannot/],
  ['completed', { output: [REASONING] }, /no text and no tool call/],
])('response.%s with %j fails the step', async (status, fields, message) => {
  const { requestReply } = await startModel(
    ...Array(5).fill(createStream(status, { output: [CALL], ...fields })),
  )
  await expect(requestReply('hi')).rejects.toThrow(message)
})

test('an error event is retried', async () => {
  const { requestReply, received } = await startModel({
    events: [{ type: 'error', code: null, message: 'Server fault' }],
  })
  expect((await requestReply('say hi')).text).toBe('hi')
  expect(received.retries).toMatchObject([{ reason: 'Server fault.' }])
})
