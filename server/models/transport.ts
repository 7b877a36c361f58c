import http, { type ClientRequest, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { pipeline, type Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { createGunzip } from 'node:zlib'
import type { ModelReply } from '../../protocol/events/reply.ts'
import { type JsonObject, parseJsonObject } from '../../protocol/json.ts'
import { MEGABYTE } from '../../protocol/wx/local-files.ts'
import type { ModelEndpoint } from './endpoint.ts'
import { ModelResponseError } from './failure.ts'
import { memoize } from './memoize.ts'
import { ModelError, type WireRequest } from './model.ts'
import { createReplyTooLargeError, type ReplyBuilder } from './reply-builder.ts'

/** Sends one request and reads its reply, on one protocol. */
export type ProtocolAdapter = (
  request: WireRequest,
  endpoint: ModelEndpoint,
  transport: ModelTransport,
  builder: ReplyBuilder,
) => Promise<ModelReply>

/**
 * An SDK reads omitted options from its own credential files. The transport adds the real API key, so neither SDK
 * receives it.
 */
const createSdkOptions = ({ baseUrl }: ModelEndpoint) =>
  ({ baseURL: baseUrl, apiKey: 'unused', fetch: fetchWithTransport, maxRetries: 0, logLevel: 'off' }) as const

/**
 * Caches one client per endpoint. `process.env` is emptied during construction: no option stops an SDK from reading
 * variables such as OPENAI_CUSTOM_HEADERS, and it throws on an invalid header value, quoting it.
 */
export const createClientCache = <Client extends object>(
  createClient: (options: ReturnType<typeof createSdkOptions>) => Client,
) =>
  memoize((endpoint: ModelEndpoint) => {
    const { env } = process
    process.env = {}
    try {
      return createClient(createSdkOptions(endpoint))
    } finally {
      process.env = env
    }
  })

/** One client serves all of an endpoint's requests, so the transport is passed per request. */
export const createRequestOptions = (transport: ModelTransport) => ({ fetchOptions: { transport } as object })

function fetchWithTransport(url: unknown, init?: RequestInit): Promise<Response> {
  const { transport, body } = init as { transport: ModelTransport; body: string }
  return transport.post(String(url), body)
}

/** The HTTP layer under an SDK, for one attempt. */
export interface ModelTransport {
  /** Resolves with a streamed response. Any other response rejects with a `ModelResponseError`. */
  post(url: string, body: string): Promise<Response>
  /**
   * Resolves with the parsed body. A status over 299, or a body that is not a JSON object, rejects with a
   * `ModelResponseError`.
   */
  getJson(url: string): Promise<JsonObject>
  /** The original error, which the SDKs would wrap. */
  failure?: Error
  close(): void
}

const MAX_RESPONSE_BYTES = 32 * MEGABYTE
/** Total timeout, for a host that sends keep-alives indefinitely. */
const RESPONSE_TIMEOUT_MS = 20 * 60_000

/** The SDKs' own headers describe this computer, so none is passed through. */
function buildHeaders({ protocol, key }: ModelEndpoint): Record<string, string> {
  const common = { 'content-type': 'application/json', 'accept-encoding': 'identity', 'user-agent': 'mpsim' }
  return protocol === 'anthropic'
    ? { ...common, 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }
    : { ...common, ...(key && { authorization: `Bearer ${key}` }) }
}

/** A proxy in the environment is for remote hosts: it could not reach this machine's own. */
const getHttpClient = memoize(({ baseUrl, loopback }: ModelEndpoint) => {
  const { request, Agent } = baseUrl.startsWith('https:') ? https : http
  const agent = new Agent({ keepAlive: true, ...(!loopback && { proxyEnv: process.env }) })
  return { send: request, agent }
})

/** When a host answers before it has read the request, Node has no listener left for the write that then fails. */
const ignoreError = () => {}

/** Some gateways compress the body regardless of `accept-encoding`. */
const decompressBody = (body: IncomingMessage): Readable =>
  body.headers['content-encoding'] === 'gzip' ? pipeline(body, createGunzip(), () => {}) : body

/** On node:http, which is lighter than `fetch`, and follows no redirect to a host that the user did not name. */
export function openTransport(endpoint: ModelEndpoint, signal: AbortSignal, idleMs: number): ModelTransport {
  let request: ClientRequest | undefined
  let response: IncomingMessage | undefined
  const failRequest = (reason: Error) => {
    transport.failure ??= reason
    ;(response ?? request)?.destroy(reason)
  }
  const startTimeout = (ms: number, description: string) =>
    setTimeout(() => failRequest(new ModelError('unavailable', `${description} ${ms / 1000} s.`)), ms)
  const idleTimer = startTimeout(idleMs, 'it sent nothing for')
  const deadlineTimer = startTimeout(RESPONSE_TIMEOUT_MS, 'the reply took over')
  const onAbort = () => failRequest(signal.reason)
  signal.addEventListener('abort', onAbort)

  function createLimitedStream(body: Readable): ReadableStream<Uint8Array> {
    let byteCount = 0
    let isReading = true
    return new ReadableStream({
      start(stream) {
        body.on('data', (chunk: Buffer) => {
          idleTimer.refresh()
          byteCount += chunk.length
          if (byteCount > MAX_RESPONSE_BYTES) failRequest(createReplyTooLargeError())
          else if (isReading) stream.enqueue(chunk)
        })
        body.on('end', () => isReading && stream.close()).on('error', (error) => stream.error(error))
      },
      cancel() {
        isReading = false
      },
    })
  }

  async function sendRequest(method: 'GET' | 'POST', url: string, body?: string) {
    if (transport.failure) throw transport.failure
    response = await new Promise<IncomingMessage>((resolve, reject) => {
      const { send, agent } = getHttpClient(endpoint)
      request = send(url, { method, agent, headers: buildHeaders(endpoint) }, resolve)
      request.on('socket', (socket) => socket.off('error', ignoreError).on('error', ignoreError))
      request.on('error', reject).end(body)
    })
    const { statusCode: status = 0, headers } = response
    return { status, headers, reply: createLimitedStream(decompressBody(response)) }
  }

  const transport: ModelTransport = {
    async getJson(url) {
      const { status, headers, reply } = await sendRequest('GET', url)
      const body = await text(reply)
      const parsed = status < 300 && parseJsonObject(body)
      if (!parsed) throw new ModelResponseError(status, headers, body)
      return parsed
    },
    async post(url, body) {
      const { status, headers, reply } = await sendRequest('POST', url, body)
      if (status < 300 && !/html|application\/json/.test(headers['content-type'] ?? ''))
        return new Response(reply)
      const errorBody = await text(reply)
      transport.failure ??= new ModelResponseError(status, headers, errorBody)
      throw transport.failure
    },
    close() {
      clearTimeout(idleTimer)
      clearTimeout(deadlineTimer)
      signal.removeEventListener('abort', onAbort)
      // A connection whose reply has ended is kept for the next request.
      if (!response?.complete) request?.destroy()
    },
  }
  return transport
}
