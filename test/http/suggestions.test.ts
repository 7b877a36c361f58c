import { expect, test } from 'vitest'
import { attachScriptedModel, startConversation } from '../support/conversation.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { createPhotoStudioFiles } from '../support/photo-studio.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'
import { openTab } from './client.ts'

const createReplyStream = (content) => ({
  events: [{ choices: [{ index: 0, delta: { content }, finish_reason: 'stop' }] }],
})
const listSuggestions = (tab) =>
  tab.received.filter(({ type }) => type === 'suggestions').map(({ questions }) => questions)

async function setUpFinishedTurn(fault) {
  const files = createPhotoStudioFiles({ 'AGENTS.md': 'Suggest only prints.' })
  files['app.json'].agent.instruction = 'AGENTS.md'
  const model = await startTestModelServer({ faults: ['none', fault] })
  const server = await serveProject(writeProject(files), { model: 'openai/test', baseUrl: model.baseUrl })
  const tab = await openTab(server.url)
  const { conversation } = server.sessions().find(tab.hello.conversation)
  await conversation.sendMessage('say first')
  const requestSuggestions = () => tab.callProcedure('tab/request-suggestions')
  return { model, server, tab, conversation, requestSuggestions }
}

test('one request, which includes AGENTS.md, serves every tab and is not added to the history', async () => {
  const { model, server, tab, conversation, requestSuggestions } = await setUpFinishedTurn(
    createReplyStream('```json\n["A?", "A?", 1, "B?", "C?", "D?"]\n```'),
  )
  const eventCount = conversation.events.length
  requestSuggestions()
  requestSuggestions()
  await expect.poll(() => listSuggestions(tab)).toEqual([['A?', 'B?', 'C?']])
  const late = await openTab(server.url)
  await expect.poll(() => listSuggestions(late)).toEqual([['A?', 'B?', 'C?']])
  expect(conversation.events).toHaveLength(eventCount)
  expect(model.requests).toHaveLength(2)
  expect(model.requests[1].body.tools).toBeUndefined()
  expect(model.requests[1].body.messages[0].content).toContain('Suggest only prints.')

  await conversation.sendMessage('say second')
  expect(JSON.stringify(model.requests[2].body)).not.toContain('B?')
})

test.each(['none', { status: 429 }, 'garbage'])('a failure (%j) is silent and not retried', async (fault) => {
  const { model, tab, requestSuggestions } = await setUpFinishedTurn(fault)
  requestSuggestions()
  await expect.poll(() => listSuggestions(tab)).toEqual([[]])
  expect(model.requests).toHaveLength(2)
  expect(tab.received.filter(({ type, error }) => error || type === 'error' || type === 'retry')).toEqual([])
})

test('the next turn does not wait for a request that hangs', async () => {
  const { model, tab, conversation, requestSuggestions } = await setUpFinishedTurn('stall')
  requestSuggestions()
  await expect.poll(() => model.requests).toHaveLength(2)
  await conversation.sendMessage('say second')
  expect(conversation.transcript.items.at(-1).text).toBe('second')
  expect(listSuggestions(tab)).toEqual([])
})

test('a conversation with no browser requests no suggestions', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  const model = await attachScriptedModel(conversation)
  await conversation.sendMessage('say hello')
  await conversation.waitUntilIdle()
  expect(model.requests).toHaveLength(1)
})

test('offline suggests example phrases of interfaces not yet called', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  await conversation.sendMessage('查询价格')
  expect(await conversation.suggestQuestions(new AbortController().signal)).toEqual([
    '帮我打印文档',
    '帮我修改照片',
    '帮我拼图',
  ])
})
