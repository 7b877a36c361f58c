import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { createTextResult } from '../../../protocol/events/result.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { reportUserAction } from '../../../server/driver/report.ts'
import { parsePastedTranscript } from '../../../server/features/fork/parse-transcript.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { sampleModelStep } from '../../../server/features/sampling/sample.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const startFindConversation = () =>
  startConversation(
    createProjectFiles({
      index: 'var runs = 0',
      apis: { find: { code: `async () => ${createResultSource(`'run ' + ++runs`)}` } },
    }),
  )
const parseTranscript = async (text) => parsePastedTranscript((await startFindConversation()).project, text)

const EXPECTED_MESSAGES = [
  { role: 'user', text: '来杯拿铁' },
  {
    role: 'assistant',
    text: '',
    calls: [{ name: 'find', arguments: { q: '拿铁' }, result: createTextResult('有货') }],
  },
  { role: 'assistant', text: '找到了', calls: [] },
]
const toJson = JSON.stringify
const [userMessage, , assistantMessage] = EXPECTED_MESSAGES.map(({ role, text }) => ({ role, content: text }))

test.each([
  '用户：来杯拿铁\nfind({"q":"拿铁"})\n→ 有货\nAI：找到了',
  '\uFEFFUser: 来杯拿铁\r\n\r\nAssistant: demo/find({"q":"拿铁"}) -> 有货\r\nAssistant:\r\n找到了\r\n',
  '[10:02] **Human:** 来杯拿铁\n- Tool call: `find({"q":"拿铁"})`\nResult: 有货\n> **AI**: 找到了',
  '```\n【用户】来杯拿铁\n调用 find({"q":"拿铁"})\n结果：有货\n【小微】找到了\n```',
  toJson([
    userMessage,
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'a', function: { name: 'find', arguments: '{"q":"拿铁"}' } }],
    },
    { role: 'tool', tool_call_id: 'a', content: '有货' },
    assistantMessage,
  ]),
  toJson({
    model: 'any',
    messages: [
      userMessage,
      {
        role: 'assistant',
        content: [{ type: 'thinking' }, { type: 'tool_use', id: 'a', name: 'find', input: { q: '拿铁' } }],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'a', content: [{ type: 'text', text: '有货' }] }],
      },
      assistantMessage,
    ],
  }),
])('reads %j', async (text) => {
  const { messages, doubts: warnings } = await parseTranscript(text)
  expect({ messages, doubts: warnings }).toEqual({ messages: EXPECTED_MESSAGES, doubts: [] })
})

test('reads what mpsim chat reports', async () => {
  const chat = await startFindConversation()
  await attachScriptedModel(chat)
  await chat.sendMessage('call find\nsay Here')
  const { format, messages } = parsePastedTranscript(
    chat.project,
    toJson({ turns: [{ user: 'hi', ...reportUserAction(chat, 0) }] }),
  )
  expect(format).toBe('chat')
  expect(messages).toMatchObject([
    { text: 'hi' },
    { calls: [{ name: 'find', result: createTextResult('run 1') }] },
    { text: 'Here' },
  ])
})

test('reports parse warnings, and keeps the lines of a message together', async () => {
  const { messages, doubts: warnings } = await parseTranscript(
    'Seen on Monday\nSystem: be nice\nUser: hi\nAI: Pick:\nA: tea\ngone({a:1})\nUser: tea\nResult: 3',
  )
  expect(messages.map(({ text }) => text)).toEqual(['hi', 'Pick:\nA: tea', 'tea'])
  expect(warnings.map(({ kind }) => kind)).toEqual([
    'unread',
    'system',
    'arguments',
    'stray-result',
    'unknown-tool',
    'no-result',
  ])
  await expect(parseTranscript('{"messages": [')).rejects.toThrow('is not valid JSON')
  await expect(parseTranscript('{}')).rejects.toThrow('neither')
  await expect(parseTranscript('User: a\n'.repeat(2001))).rejects.toThrow('maximum of 2000')
})

test('the history runs nothing, the model takes the last turn, and the recording replays', async () => {
  const chat = await startFindConversation()
  const model = await attachScriptedModel(chat)
  await chat.developer.importTranscript(
    parsePastedTranscript(chat.project, 'User: a\nfind()\n→ {"id":"x7"}\nAI: b\nUser: call find').messages,
  )
  expect(listCalls(chat).map(getResultText)).toEqual(['', 'run 1'])
  expect(toJson(model.requests[0].body.messages)).toContain('x7')
  expect(
    await replayRecording(chat.project, parseRecording(toJson(createRecording(chat)), 'pasted')),
  ).toEqual({
    turns: 2,
    calls: 2,
  })
})

test('a pasted step gets the behavior warnings of a real one, and can be sampled', async () => {
  const chat = await startFindConversation()
  const { project } = chat
  await attachScriptedModel(chat)
  await chat.developer.importTranscript(
    parsePastedTranscript(project, 'User: call find\nfind({"orderId":"A-1234"})\n→ none').messages,
  )
  expect(getDiagnosticCodes(listCalls(chat)[0])).toHaveLength(1)
  const [counts] = await sampleModelStep(
    chat.snapshot,
    chat.events.find(({ type }) => type === 'model').seq,
    {
      project,
      models: [chat.model],
      n: 3,
    },
  )
  expect(counts).toMatchObject({ n: 3, errors: 0, choices: [{ name: 'find', count: 3 }] })
})

const textArbitrary = fc.oneof(fc.constantFrom('', ' ', '你好'), fc.string())
const idArbitrary = fc.constantFrom('', 'a', 'b', '1 2')
const nameArbitrary = fc.oneof(fc.constant('find'), fc.string())
const blockArbitrary = fc.oneof(
  fc.record({ type: fc.constantFrom('text', 'image'), text: textArbitrary }),
  fc.record({ type: fc.constant('tool_use'), id: idArbitrary, name: nameArbitrary, input: fc.jsonValue() }),
  fc.record({
    type: fc.constant('tool_result'),
    tool_use_id: idArbitrary,
    content: fc.oneof(textArbitrary, fc.json()),
  }),
  fc.jsonValue(),
)
const messageArbitrary = fc.record({
  role: fc.constantFrom('user', 'assistant', 'assistant', 'tool', 'system', 'other'),
  content: fc.oneof(textArbitrary, fc.array(blockArbitrary, { maxLength: 3 }), fc.jsonValue()),
  tool_call_id: idArbitrary,
  tool_calls: fc.array(
    fc.record({
      id: idArbitrary,
      function: fc.record({ name: nameArbitrary, arguments: fc.oneof(textArbitrary, fc.json()) }),
    }),
    { maxLength: 2 },
  ),
})
const lineArbitrary = fc
  .tuple(fc.constantFrom('User: ', 'AI：', '→ ', 'find({})', 'x.y/z()', ''), textArbitrary)
  .map((parts) => parts.join(''))
const transcriptArbitrary = fc.oneof(
  fc.array(messageArbitrary, { maxLength: 8 }).map((messages) => toJson(messages)),
  fc.array(lineArbitrary, { maxLength: 8 }).map((lines) => `Report\n${lines.join('\n')}`),
)

test.each(['openai', 'anthropic'])('%s, with quirks, accepts any pasted history', async (protocol) => {
  const first = await startFindConversation()
  const server = await attachScriptedModel(first, { protocol, quirks: true })
  const acceptanceProperty = fc.asyncProperty(transcriptArbitrary, async (text) => {
    const chat = Conversation.start({ project: first.project, network: 'off' })
    chat.model = first.model
    await chat.developer.importTranscript(parsePastedTranscript(chat.project, text).messages)
    await chat.sendMessage('go on')
    await chat.close()
    expect(server.requests.splice(0).flatMap(({ rejected }) => rejected ?? [])).toEqual([])
    expect(getLastTurnEnd(chat).outcome).toBe('done')
  })
  await fc.assert(acceptanceProperty, { seed: 4, numRuns: 80 })
})
