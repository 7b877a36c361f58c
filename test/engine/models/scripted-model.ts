import { resolveEndpoint } from '../../../server/models/endpoint.ts'
import { createRemoteModel } from '../../../server/models/remote.ts'
import { startTestModelServer } from '../../support/loopback.ts'

export const createTool = (name, inputSchema = { type: 'object' }) => ({
  name,
  description: name,
  inputSchema,
})
export const createUserMessage = (text) => ({ role: 'user', text })
export const createToolResult = (fields) => ({
  tool: 'search',
  arguments: {},
  isError: false,
  text: 'ok',
  ...fields,
})

export const createAssistantMessage = (
  model,
  reply,
  outcomes = reply.calls.map(({ name }) => createToolResult({ tool: name })),
) => ({
  role: 'assistant',
  model,
  reply,
  outcomes,
})

/** One provider for each protocol. */
export const PROTOCOL_PROVIDERS = ['openai', 'openai-responses', 'anthropic', 'ollama']

/** A model of `provider` on a scripted server of its own, with short waits. */
export async function startScriptedModel(
  provider,
  { key, idleMs, request, tools = [createTool('search'), createTool('menu')], ...options } = {},
) {
  const server = await startTestModelServer(options)
  const baseUrl = provider === 'anthropic' ? server.url : `${server.url}/v1`
  const model = createRemoteModel(resolveEndpoint({ model: `${provider}/m`, baseUrl, key }), {
    backoffMs: 1,
    idleMs,
  })
  const received = { text: '', retries: [] }
  const requestReply = (messages, listeners) =>
    model.respond(
      {
        system: 'Be brief.',
        skills: [],
        tools,
        messages: typeof messages === 'string' ? [createUserMessage(messages)] : messages,
        ...request,
      },
      {
        signal: new AbortController().signal,
        onText: (delta) => {
          received.text += delta
        },
        onRetry(reason, ms) {
          received.text = ''
          received.retries.push({ reason, ms })
        },
        ...listeners,
      },
    )
  return {
    id: model.id,
    server,
    received,
    requestReply,
    getLastRequestBody: () => server.requests.at(-1).body,
  }
}
