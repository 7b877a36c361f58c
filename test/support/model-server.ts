// A scripted model on loopback that is as strict as the hosted ones. It streams OpenAI chat
// completions, OpenAI responses and Ollama chats (base URL `${url}/v1`), and Anthropic messages (base URL `url`).
//
// The newest user message that holds script lines drives it, one line per model step:
//   call NAME {json}                 call one tool
//   call A {json} && B {json}        call several at once
//   pick A B B {json}                call the next name in turn, across requests (a flaky model)
//   say TEXT                         reply with text; without this line the reply is "done"
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  anthropic,
  type MockProtocol,
  type ModelRequestBody,
  ollama,
  openai,
  type ParsedModelRequest,
  RequestRejectedError,
  rejectRequest,
  responses,
  type ScriptedReply,
  validateModelRequest,
} from './model-protocols.ts'

/** The fault injected into one request. `cut` ends the stream halfway, and `reset` destroys the socket there. */
export type Fault =
  | 'none'
  | 'cut'
  | 'reset'
  | 'stall'
  | 'garbage'
  | {
      status: number
      retryAfter?: number | string
      message?: string
      body?: unknown
      headers?: Record<string, string>
    }
  /** Streams exactly these events. */
  | { events: object[] }

export interface ModelServerOptions {
  port?: number
  /** As compatible hosts do: no call index, empty deltas, a tool turn ending in "stop", reasoning to send back. */
  quirks?: boolean
  /** Milliseconds between events. */
  delay?: number
  /** Whether `requests` is filled. */
  keep?: boolean
  /** The maximum request size in bytes that fits the context. */
  contextLimit?: number
  /** One for each of the next requests. More can be pushed onto the server's `faults`. */
  faults?: Fault[]
  /** The entries of `GET /v1/models`. */
  models?: object[]
  /** Paths that respond with 404. */
  disabledPaths?: string[]
}

export interface ReceivedRequest {
  path: string
  headers: IncomingHttpHeaders
  body: ModelRequestBody
  rejected?: string
}

const ROUTES: Record<string, MockProtocol> = {
  '/v1/chat/completions': openai,
  '/v1/messages': anthropic,
  '/v1/responses': responses,
  '/api/chat': ollama,
}

function getScriptLine({ messages }: ParsedModelRequest): string {
  const parseScript = (message?: ParsedModelRequest['messages'][number]) =>
    message?.role === 'user' ? message.text.split('\n').filter((line) => /^(call|pick|say) /.test(line)) : []
  const start = messages.findLastIndex((message) => parseScript(message).length)
  const step = messages.slice(start).filter(({ role }) => role === 'assistant').length
  return parseScript(messages[start])[step] ?? 'say done'
}

function sendJson(response: ServerResponse, fault: Extract<Fault, { status: number }>): void {
  const { status, retryAfter, message = 'scripted failure', headers } = fault
  if (retryAfter !== undefined) response.setHeader('retry-after', retryAfter)
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(JSON.stringify(fault.body ?? { type: 'error', error: { message } }))
}

const formatSseEvent = (event: object) =>
  `${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`

const formatLine = (event: object) => `${JSON.stringify(event)}\n`

async function streamEvents(response: ServerResponse, events: string[], fault: Fault, delay: number) {
  const isTruncated = typeof fault === 'string' && fault !== 'none'
  const sent = isTruncated ? events.slice(0, events.length / 2) : events
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for (const part of delay ? sent : [sent.join('')]) {
    if (response.destroyed) return
    response.write(part)
    if (delay) await sleep(delay)
  }
  if (fault === 'garbage') response.write('event: content_block_delta\ndata: {"not json\n\n')
  if (fault === 'reset') response.write(':\n\n', () => response.destroy())
  else if (fault !== 'stall') response.end()
}

export async function startModelServer(options: ModelServerOptions = {}) {
  const { port = 0, quirks = false, delay = 0, keep = true, contextLimit = Infinity } = options
  const faults = [...(options.faults ?? [])]
  const requests: ReceivedRequest[] = []
  const listRequests: IncomingHttpHeaders[] = []
  let callCount = 0
  let pickCount = 0

  function createReply(input: ParsedModelRequest): ScriptedReply {
    const [, verb, rest = ''] = getScriptLine(input).match(/^(\w+) (.*)$/s) ?? []
    if (verb === 'say') return { text: rest, calls: [] }
    const calls = rest.split(' && ').map((part) => {
      const [, list = '', json = '{}'] = part.match(/^([^{]+)(\{.*)?$/s) ?? []
      const names = list.trim().split(' ')
      const requestedName = names[verb === 'pick' ? pickCount++ % names.length : 0] ?? ''
      const tool =
        input.tools.find(({ name }) => name === requestedName) ??
        input.tools.find(({ name }) => name.endsWith(`_${requestedName}`))
      return { id: `call_${++callCount}`, name: tool?.name ?? requestedName, json }
    })
    return { text: '', calls }
  }

  async function handleRequest(request: IncomingMessage, response: ServerResponse) {
    const path = request.url?.split('?')[0] ?? ''
    const protocol = ROUTES[path]
    const isEnabled = !options.disabledPaths?.includes(path)
    if (path === '/v1/models' && isEnabled) {
      listRequests.push(request.headers)
      return sendJson(response, { status: 200, body: { data: options.models ?? [{ id: 'scripted' }] } })
    }
    if (!protocol || !isEnabled) return sendJson(response, { status: 404, message: `no route ${path}` })
    const bytes = Buffer.concat(await request.toArray())
    const entry: ReceivedRequest = { path, headers: request.headers, body: JSON.parse(bytes.toString()) }
    if (keep) requests.push(entry)
    try {
      const fault = faults.shift() ?? 'none'
      if (typeof fault === 'object' && 'status' in fault) return sendJson(response, fault)
      if (!entry.body.stream) rejectRequest('only streamed requests are served')
      if (bytes.length > contextLimit) rejectRequest(protocol.contextLimitMessage)
      const input = protocol.parseRequest(entry.body)
      validateModelRequest(input, quirks)
      const events =
        typeof fault === 'object'
          ? fault.events.map(protocol.isNdjson ? formatLine : formatSseEvent)
          : protocol.streamReply(createReply(input), quirks)
      await streamEvents(response, [...events], fault, delay)
    } catch (error) {
      entry.rejected = (error as Error).message
      sendJson(response, {
        status: error instanceof RequestRejectedError ? 400 : 500,
        message: entry.rejected,
      })
    }
  }

  const server = createServer((request, response) =>
    handleRequest(request, response).catch(() => response.destroy()),
  )
  await once(server.listen(port, '127.0.0.1'), 'listening')
  async function close() {
    await new Promise((resolve) => server.close(resolve).closeAllConnections())
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    listRequests,
    faults,
    close,
  }
}
