import { onTestFinished } from 'vitest'
import { joinTextContent } from '../../protocol/events/result.ts'
import { Conversation } from '../../server/conversation/conversation.ts'
import type { ConversationOptions } from '../../server/conversation/setup.ts'
import { getVisibleText, navigateBack, tapText, typeText } from '../../server/driver/headless-driver.ts'
import { createModel } from '../../server/models/index.ts'
import { loadProject } from '../../server/project/load.ts'
import { startTestModelServer } from './loopback.ts'
import { createProjectFiles, type Files, writeProject } from './project.ts'

/** Returns the source of a result whose text is the expression `text`, with `extraFields`. */
export const createResultSource = (text: string, extraFields = '') =>
  `({ content: [{ type: 'text', text: String(${text}) }], ${extraFields} })`

/** Adds the headless driver's common actions to `conversation` as methods. */
export const attachDriver = (conversation: Conversation) =>
  Object.assign(conversation, {
    tap: (text: string) => tapText(conversation, text),
    type: (text: string, into?: string) => typeText(conversation, text, into),
    back: () => navigateBack(conversation),
    visibleText: () => getVisibleText(conversation),
  })

/** Starts a conversation on a project of `files`, closed after the test. The network is off. */
export async function startConversation(files: Files, options: Partial<ConversationOptions> = {}) {
  const project = await loadProject(writeProject(files))
  const conversation = Conversation.start({ project, network: 'off', ...options })
  onTestFinished(() => conversation.close())
  return attachDriver(conversation)
}

/** Runs `body` in an async interface handler, and returns its value through JSON. */
export async function evaluateInInterface(
  body: string,
  options: Partial<ConversationOptions> = {},
  files: Files = {},
) {
  const code = `async () => ${createResultSource(`JSON.stringify(await (async () => { ${body} })())`)}`
  const call = await (
    await startConversation(createProjectFiles({ apis: { run: { code } }, files }), options)
  ).callInterface('run')
  if (call.result?.failed) throw new Error(getResultText(call))
  return { value: JSON.parse(getResultText(call)), ...call }
}

export const getResultText = (call) => joinTextContent(call.result.result.content)

export const getDiagnosticCodes = (item) => item.diagnostics.map(({ code }) => code)

export const listCalls = (conversation) => conversation.transcript.items.filter(({ type }) => type === 'call')

export const getLastTurnEnd = (conversation) =>
  conversation.events.findLast(({ type }) => type === 'turn-end')

/** Sets the conversation's model to a scripted model on loopback. */
export async function attachScriptedModel(conversation, { protocol = 'openai', ...options } = {}) {
  const server = await startTestModelServer(options)
  const baseUrl = protocol === 'anthropic' ? server.url : `${server.url}/v1`
  conversation.model = createModel({ model: `${protocol}/scripted`, baseUrl })
  return server
}

/** Resolves with the next event that matches `predicate`. */
export const waitForNextEvent = (conversation, predicate) =>
  new Promise((resolve) => {
    conversation.subscribe(
      (notification) =>
        notification.type === 'events' &&
        notification.events.some(predicate) &&
        resolve(notification.events.find(predicate)),
    )
  })
