import type { Agent } from 'undici'
import type { LoggedRequest } from '../../protocol/events/traffic.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { type ConsentRequest, MODEL_HOST } from '../../protocol/wire.ts'
import { MEGABYTE } from '../../protocol/wx/local-files.ts'
import type { Mock } from '../../protocol/wx/mock.ts'
import { debuggerState } from '../../sandbox/host/debugging.ts'
import { toEndpoint } from './addresses.ts'
import {
  type AllowRule,
  createConsentFailure,
  matchesAllowRule,
  type NetworkConsent,
  URL_NOT_ALLOWED,
} from './consent.ts'
import type { RequestRewrite } from './environments.ts'
import { WxFailure } from './failure.ts'
import { createRequestMock, formatMockAdvice, type MockRegistry, runMock } from './mocks.ts'
import { PausableTimers } from './pausable-timers.ts'
import type { DeviceSocket } from './sockets/index.ts'
import type { SocketConnector } from './sockets/transport.ts'
import { createMockConnector, observeHandshake } from './sockets/transport.ts'

const MAX_TRANSFER_BYTES = 200 * MEGABYTE

/** Bounds the uploads and responses that one conversation holds in memory at once. */
class TransferBudget {
  readonly #bytesBySignal = new Map<AbortSignal, number>()
  #totalBytes = 0

  /** Counts `byteCount` until `signal` aborts or is released. Throws a `WxFailure` if the total would exceed the limit. */
  reserveBytes(byteCount: number, signal: AbortSignal): void {
    signal.throwIfAborted()
    if (this.#totalBytes + byteCount > MAX_TRANSFER_BYTES)
      throw new WxFailure(`pending uploads and responses exceed ${MAX_TRANSFER_BYTES / MEGABYTE} MB`)
    const reservedBytes = this.#bytesBySignal.get(signal)
    if (reservedBytes === undefined) signal.addEventListener('abort', () => this.releaseBytes(signal))
    this.#bytesBySignal.set(signal, (reservedBytes ?? 0) + byteCount)
    this.#totalBytes += byteCount
  }

  releaseBytes(signal: AbortSignal): void {
    this.#totalBytes -= this.#bytesBySignal.get(signal) ?? 0
    this.#bytesBySignal.delete(signal)
  }
}

/**
 * `public` reaches public hosts, and private ones with the user's consent. `live` reaches both. A list lets only
 * the requests that match it out.
 */
export type NetworkSetting = 'public' | 'live' | 'off' | readonly AllowRule[]

export interface HttpRequest {
  url: string
  method?: string
  headers?: Record<string, string>
  body?: string | Uint8Array
  /** The fields of a multipart body, for matching a mock's `args`. */
  fields?: JsonObject
  timeoutMs?: number
  /** The size limit of the response body. */
  maxBytes?: number
  signal?: AbortSignal
}

export interface HttpResponse {
  /** After redirects. */
  url: string
  status: number
  headers: Record<string, string>
  cookies: string[]
  body: Buffer
}

export type HttpResult = Pick<HttpResponse, 'status' | 'headers' | 'body'> | WxFailure

export interface RequestObserver {
  /** Returns the callback that receives the request's result. */
  begin(
    request: HttpRequest,
    route: LoggedRequest['route'],
    rewrite?: RequestRewrite,
  ): (result: HttpResult) => void
}

/** The mocks, rewrites, consent and logging that apply to a project's requests. */
export interface NetworkBackend {
  mocks?: MockRegistry
  getRewrite?(url: string): RequestRewrite | undefined
  /** The targets of the environment that the user has chosen, which need no further consent. */
  listEnvironmentTargets?(): string[]
  consent?: NetworkConsent
  observer?: RequestObserver
}

export type ReserveBytes = (byteCount: number) => void

const TIMEOUT_MS = 60_000
const MAX_RESPONSE_BYTES = 10 * MEGABYTE

async function readBody(
  body: AsyncIterable<Uint8Array> | null,
  reserveBytes: ReserveBytes,
  maxBytes = MAX_RESPONSE_BYTES,
): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of body ?? []) {
    size += chunk.length
    if (size > maxBytes) throw new WxFailure(`response is over ${maxBytes / MEGABYTE} MB`)
    reserveBytes(chunk.length)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

function toWxFailure(error: unknown): WxFailure {
  const cause = Object(error).cause ?? error
  if (cause instanceof WxFailure) return cause
  const { code, message } = Object(cause)
  return new WxFailure(message || code)
}

function createNetworkOffFailure({ method = 'GET', url }: HttpRequest): WxFailure {
  const mockBase = createRequestMock(method, url)
  const [description, mock, verb] = /^ws/i.test(url)
    ? [`${mockBase.url} was not opened`, { url: mockBase.url, socket: { echo: true } }, 'open']
    : [`${method} ${mockBase.url} was not sent`, { ...mockBase, body: {} }, 'send']
  return new WxFailure('network is off', {
    code: 'request-refused',
    message: `${description}, since the network is off. ${formatMockAdvice(mock)} Use --network live to ${verb} it.`,
  })
}

/** Every connection that is made for a project goes through here. */
export class Network {
  readonly setting: NetworkSetting
  readonly mocks?: MockRegistry
  /** The active WebSockets, by name. */
  readonly sockets = new Map<string, DeviceSocket>()
  /** Paused while a request waits for the user's consent. */
  readonly timers = new PausableTimers()
  readonly budget = new TransferBudget()
  readonly #ownPorts: readonly number[]
  readonly #backend: NetworkBackend
  /** By whether they may connect to private addresses, so that a request without consent reuses no such connection. */
  readonly #agents = new Map<boolean, Agent>()
  readonly #closing = new AbortController()

  constructor(setting: NetworkSetting, ownPorts: readonly number[] = [], backend: NetworkBackend = {}) {
    this.setting = setting
    this.mocks = backend.mocks
    this.#ownPorts = ownPorts
    this.#backend = backend
  }

  /** Rejects with a `WxFailure`. */
  async fetch(request: HttpRequest): Promise<HttpResponse> {
    const { url, method = 'GET', timeoutMs, signal } = request
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new WxFailure(`invalid url "${url}"`)
    const timeout = new AbortController()
    const timed = { ...request, signal: this.#combineSignals(signal, timeout.signal) }
    const mock = this.mocks?.matchRequest(request)
    const { rewrite, end, fail } = this.#beginRequest(request, method, mock)
    const abortOnTimeout = () => timeout.abort(new WxFailure('timeout'))
    const cancelTimer = this.timers.startTimer(abortOnTimeout, timeoutMs || TIMEOUT_MS, false)
    // A `wx` call's signal aborts when its result is delivered. Any other response is counted until it is complete.
    const completion = new AbortController()
    const reserveBytes = (byteCount: number) =>
      this.budget.reserveBytes(byteCount, signal ?? completion.signal)
    const mocked = mock && this.mocks?.respond(mock, timed, reserveBytes)
    const response = await (mocked ?? this.#sendRequest(timed, reserveBytes, rewrite))
      .finally(() => {
        cancelTimer()
        completion.abort()
      })
      .catch(fail)
    end(response)
    return response
  }

  /** Returns the connector for a WebSocket's server or its mock. Rejects with a `WxFailure`. */
  async createSocketConnector(request: HttpRequest, protocols: string[]): Promise<SocketConnector> {
    const { url, headers, timeoutMs, signal } = request
    if (!/^wss?:\/\//i.test(url) || !URL.canParse(url)) throw new WxFailure(`invalid url "${url}"`)
    const mock = this.mocks?.matchSocket(url)
    // A socket can send anything, so a rule that allows only one method does not match.
    const { rewrite, end, fail } = this.#beginRequest(request, 'any', mock)
    const sent = {
      url: rewrite?.url ?? url,
      headers: { ...headers, ...rewrite?.headers },
      timeoutMs: timeoutMs || TIMEOUT_MS,
    }
    const connectLive = async () => {
      const allowsPrivate = await this.#authorizeUrl(sent.url, 'any', this.#combineSignals(signal))
      const { createLiveConnector } = await import('./sockets/live.ts')
      return createLiveConnector(sent, protocols, { ownPorts: this.#blockedPorts, allowsPrivate })
    }
    const connecting = mock
      ? runMock(mock, signal).then(() => createMockConnector(mock.socket))
      : connectLive()
    return observeHandshake(await connecting.catch(fail), end)
  }

  /** Resolves if project code may use the user's model, and rejects with a `WxFailure` otherwise. */
  async authorizeModel(signal: AbortSignal): Promise<void> {
    const { consent } = this.#backend
    if (!consent?.options.asksForModel || (await this.#requestConsent({ host: MODEL_HOST }, signal))) return
    throw new WxFailure('the model is not allowed', {
      code: 'network-consent-missing',
      message:
        "The project's code called the cloud's AI API, and you have not allowed it to use your model. Allow it under Workbench → Network, or start mpsim with --model.",
    })
  }

  /** Logs `request`, and throws if it is not allowed. `setting` is checked against the rewritten URL. */
  #beginRequest(request: HttpRequest, method: string, mock?: Mock) {
    const rewrite = mock ? undefined : this.#backend.getRewrite?.(request.url)
    const { setting } = this
    const allowed =
      typeof setting === 'string'
        ? setting !== 'off'
        : matchesAllowRule(setting, method, rewrite?.url ?? request.url)
    const route = mock ? 'mocked' : allowed ? 'live' : 'refused'
    const end = this.#backend.observer?.begin(request, route, rewrite) ?? (() => {})
    function fail(error: unknown): never {
      const failure = toWxFailure(error)
      end(failure)
      throw failure
    }
    return route === 'refused' ? fail(createNetworkOffFailure(request)) : { rewrite, end, fail }
  }

  /** Resolves with whether a connection to `url` may use a private address. Rejects if it needs consent that is not given. */
  async #authorizeUrl(url: string | URL, method: string, signal?: AbortSignal): Promise<boolean> {
    const { consent, listEnvironmentTargets } = this.#backend
    const endpoint = toEndpoint(url)
    const { host } = endpoint
    const isAllowed =
      this.setting !== 'public' ||
      matchesAllowRule(consent?.options.allowRules ?? [], method, url) ||
      listEnvironmentTargets?.().some((target) => toEndpoint(target).host === host)
    if (isAllowed) return true
    const { findPrivateAddress } = await import('./connection.ts')
    const address = await findPrivateAddress(endpoint, this.#blockedPorts)
    if (!address) return false
    if (await this.#requestConsent({ host, address }, signal)) return true
    throw createConsentFailure(host)
  }

  async #requestConsent(request: ConsentRequest, signal?: AbortSignal): Promise<boolean> {
    const decision = this.#backend.consent?.requestAccess(request, signal).catch((error: Error) => {
      // The message names the data directory, so it goes to the developer and not to project code.
      throw new WxFailure(URL_NOT_ALLOWED, { code: 'request-refused', message: error.message })
    })
    const allowed = decision !== undefined && (await this.timers.pauseDuring(decision))
    signal?.throwIfAborted()
    return allowed
  }

  #combineSignals(...signals: (AbortSignal | undefined)[]): AbortSignal {
    return AbortSignal.any([this.#closing.signal, ...signals.filter((signal) => signal !== undefined)])
  }

  async #sendRequest(
    request: HttpRequest,
    reserveBytes: ReserveBytes,
    rewrite?: RequestRewrite,
  ): Promise<HttpResponse> {
    const { url, method, headers, body, signal } = request
    const { fetch, createCheckedAgent, createRequestDispatcher } = await import('./connection.ts')
    const selectAgent = async (origin: string | URL, sentMethod: string) => {
      const allowsPrivate = await this.#authorizeUrl(origin, sentMethod, signal)
      signal?.throwIfAborted()
      const agent =
        this.#agents.get(allowsPrivate) ?? createCheckedAgent({ ownPorts: this.#blockedPorts, allowsPrivate })
      this.#agents.set(allowsPrivate, agent)
      return agent
    }
    const response = await fetch(rewrite?.url ?? url, {
      method,
      headers,
      body,
      // A redirect could lead to a host that is not on the list.
      redirect: typeof this.setting === 'string' ? 'follow' : 'manual',
      dispatcher: createRequestDispatcher(selectAgent, rewrite?.headers),
      signal,
    })
    return {
      url: rewrite && !response.redirected ? url : response.url,
      status: response.status,
      headers: Object.fromEntries(response.headers),
      cookies: response.headers.getSetCookie(),
      body: await readBody(response.body, reserveBytes, request.maxBytes),
    }
  }

  get #blockedPorts(): number[] {
    return this.#ownPorts.concat(debuggerState.current?.port ?? [])
  }

  async close(): Promise<void> {
    this.#closing.abort(new WxFailure('abort'))
    await Promise.all([...this.#agents.values()].map((agent) => agent.destroy()))
  }
}
