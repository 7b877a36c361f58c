import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { resolveEndpoint } from '../../../server/models/endpoint.ts'
import { buildOpenAiBody } from '../../../server/models/openai/request.ts'
import { ReplyBuilder } from '../../../server/models/reply-builder.ts'
import { createAssistantMessage, createUserMessage, startScriptedModel } from './scripted-model.ts'

const createCompletion = (deltas, finish_reason = 'stop') => ({
  events: [...deltas.map((delta) => ({ choices: [{ delta }] })), { choices: [{ finish_reason }] }],
})
const createCallDelta = (fields, name, json) => ({
  tool_calls: [{ ...fields, function: { name, arguments: json } }],
})

test('Gemini: calls with no id or index stay apart, and a late signature goes back on its call', async () => {
  const extra_content = { google: { thought_signature: 'sig' } }
  const deltas = [
    createCallDelta({}, 'search', '{"a":1}'),
    createCallDelta({ extra_content }),
    createCallDelta({}, 'menu', '{}'),
  ]
  const { id, requestReply, getLastRequestBody } = await startScriptedModel('gemini', {
    faults: [createCompletion(deltas)],
  })
  await requestReply([createUserMessage('hi'), createAssistantMessage(id, await requestReply('hi'))])
  const calls = getLastRequestBody().messages[2].tool_calls
  expect(calls.map((call) => [call.function.name, call.extra_content])).toEqual([
    ['search', extra_content],
    ['menu', undefined],
  ])
})

test.each([
  [
    'one index for two ids',
    [createCallDelta({ index: 0, id: 'a' }, 'search', '{}'), createCallDelta({ index: 0, id: 'b' }, 'menu')],
  ],
  [
    'interleaved deltas that repeat the name',
    [
      createCallDelta({ index: 0 }, 'search', '{'),
      createCallDelta({ index: 1 }, 'menu'),
      createCallDelta({ index: 0 }, 'search', '}'),
    ],
  ],
  [
    "GLM's markup and Qwen's empty deltas",
    [
      createCallDelta({ index: 0 }, 'search</arg_value>'),
      createCallDelta({ index: 1 }, 'menu', {}),
      createCallDelta({ index: 2, id: '' }),
    ],
  ],
])('reads %s', async (_, deltas) => {
  const { requestReply } = await startScriptedModel('openai', { faults: [createCompletion(deltas)] })
  expect((await requestReply('hi')).calls).toMatchObject([
    { name: 'search', arguments: '{}' },
    { name: 'menu', arguments: '{}' },
  ])
})

test('Ollama behind a gateway that forwards only /v1: reasoning is read once and goes back in its own field', async () => {
  const deltas = [{ reasoning: 'hm', reasoning_text: 'hm' }, createCallDelta({ id: 'a' }, 'menu')]
  const { id, requestReply, getLastRequestBody } = await startScriptedModel('ollama', {
    faults: [createCompletion(deltas)],
    disabledPaths: ['/api/chat'],
  })
  const reply = await requestReply('hi')
  await requestReply([createUserMessage('hi'), createAssistantMessage(id, reply)])
  expect([reply.reasoning, getLastRequestBody().messages[2].reasoning]).toEqual(['hm', 'hm'])
})

test.each(['deepseek', 'kimi'])(
  '%s: a call made without thinking still carries reasoning',
  async (provider) => {
    const { id, requestReply, getLastRequestBody } = await startScriptedModel(provider, { quirks: true })
    await requestReply([
      createUserMessage('hi'),
      createAssistantMessage(id, {
        text: '',
        calls: [{ id: 'functions.menu:0', name: 'menu', arguments: '{}' }],
      }),
    ])
    expect(getLastRequestBody().messages[2]).toMatchObject({
      reasoning_content: '',
      tool_calls: [{ id: 'functions.menu:0' }],
    })
  },
)

test('an error inside a stream is retried, and a filtered reply is not', async () => {
  const faults = [{ events: [{ error: { message: 'Overloaded' } }] }, createCompletion([], 'content_filter')]
  const { requestReply, received } = await startScriptedModel('openai', { faults })
  await expect(requestReply('hi')).rejects.toThrow(/content filter/)
  expect(received.retries).toMatchObject([{ reason: 'Overloaded.' }])
})

test('Anthropic: thinking returns unchanged and in place, and four breakpoints are set', async () => {
  const content = [
    { type: 'thinking', thinking: '', signature: 's' },
    { type: 'text', text: 'Looking.' },
    { type: 'redacted_thinking', data: 'd' },
    { type: 'tool_use', id: 't', name: 'menu', input: { page: 2 } },
  ]
  const usage = { input_tokens: 5, cache_read_input_tokens: 90, cache_creation_input_tokens: 5 }
  const events = [
    { type: 'message_start', message: { usage } },
    ...content.map((content_block, index) => ({ type: 'content_block_start', index, content_block })),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 7 } },
  ]
  const { id, requestReply, getLastRequestBody } = await startScriptedModel('anthropic', {
    faults: [{ events }],
  })
  const reply = await requestReply('hi')
  expect(reply.usage).toEqual({ input: 100, output: 7, cached: 90 })
  await requestReply([createUserMessage('hi'), createAssistantMessage(id, reply)])
  const { tools, system, messages } = getLastRequestBody()
  expect(messages[1].content).toEqual(content)
  for (const block of [tools.at(-1), system[0], messages[0].content[0], messages[2].content[0]])
    expect(block.cache_control).toEqual({ type: 'ephemeral' })
  expect(JSON.stringify(getLastRequestBody()).match(/cache_control/g)).toHaveLength(4)
})

test('only OpenAI itself gets a cache key, and only GLM tool_stream', () => {
  const request = { system: 's', tools: [], skills: [], messages: [createUserMessage('hi')] }
  const buildBody = (model, baseUrl) =>
    buildOpenAiBody(request, resolveEndpoint({ model, baseUrl, key: 'k' }))
  expect(buildBody('openai/m')).toMatchObject({ prompt_cache_key: expect.any(String), tools: undefined })
  expect(buildBody('openai/m', 'https://host.example/v1').prompt_cache_key).toBeUndefined()
  expect(buildBody('glm/m')).toMatchObject({ tool_stream: true, prompt_cache_key: undefined })
})

test.each([
  'Range of input length should be [1, 30720]',
  'Invalid request: Your request exceeded model token limit: 8192',
  'Prompt exceeds max length',
  'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)',
  'request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it',
])('classifies "%s" as too-long', async (message) => {
  const { requestReply } = await startScriptedModel('openai', { faults: [{ status: 400, message }] })
  await expect(requestReply('hi')).rejects.toMatchObject({ kind: 'too-long' })
})

test.each([
  ['\n<think>plan it out</think>\n\nHello', 'Hello', 'plan it out'],
  ['Write <think> as a tag', 'Write <think> as a tag', undefined],
  ['<thi', '<thi', undefined],
])('parses %j identically for any chunk boundaries', async (content, text, reasoning) => {
  const property = fc.property(fc.array(fc.nat(6)), (sizes) => {
    const emitted = []
    const builder = new ReplyBuilder((delta) => emitted.push(delta))
    const letters = [...content]
    for (const size of [...sizes, Infinity]) builder.addText(letters.splice(0, size).join(''))
    builder.setFinishReason('stop')
    expect(builder.finish()).toMatchObject({ text, reasoning })
    expect(emitted.join('')).toBe(text)
  })
  await fc.assert(property, { seed: 1 })
})
