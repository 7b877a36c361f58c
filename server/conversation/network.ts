import { isUtf8 } from 'node:buffer'
import { createDiagnostic, type SourceLocation } from '../../protocol/diagnostics/index.ts'
import {
  type LoggedContent,
  type LoggedRequest,
  SIMULATED_LOGIN_CODE_PATTERN,
} from '../../protocol/events/traffic.ts'
import { APP_OWNER } from '../../protocol/platform/entry-points.ts'
import { MEGABYTE } from '../../protocol/wx/local-files.ts'
import type { Mock } from '../../protocol/wx/mock.ts'
import type { NetworkConsent } from '../device/consent.ts'
import { type BackendChoice, getRequestRewrite, type RequestRewrite } from '../device/environments.ts'
import { createRequestMock, MockRegistry } from '../device/mocks.ts'
import {
  type HttpRequest,
  type HttpResult,
  Network,
  type NetworkSetting,
  type RequestObserver,
} from '../device/network.ts'
import type { Project } from '../project/project.ts'
import type { EventLog } from './log/event-log.ts'

const MAX_LOGGED_BODY_BYTES = MEGABYTE

const LOGIN_ADVICE =
  'Import storage from DevTools, give a real code (in the chat, or with --login-code), or mock this request.'

/** Does not copy a byte array, which may be many megabytes. */
const toBuffer = (body: string | Uint8Array): Buffer =>
  typeof body === 'string' ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.length)

function toLoggedContent(
  headers: LoggedContent['headers'] = {},
  body: HttpRequest['body'] = '',
): LoggedContent {
  const bytes = toBuffer(body)
  const isText = !/^(image|font)\//.test(headers['content-type'] ?? '') && isUtf8(bytes)
  const includesBody = isText && bytes.length > 0 && bytes.length <= MAX_LOGGED_BODY_BYTES
  return { headers, bytes: bytes.length, ...(includesBody && { body: new TextDecoder().decode(bytes) }) }
}

const hasSimulatedCode = ({ url, headers = {}, body = '' }: HttpRequest): boolean =>
  [url, ...Object.values(headers), toBuffer(body).toString('latin1')].some((it) =>
    SIMULATED_LOGIN_CODE_PATTERN.test(it),
  )

/** Logs a conversation's network requests and responses. */
export class TrafficLogger implements RequestObserver {
  readonly #log: EventLog
  readonly #senders = new WeakMap<AbortSignal, { owner: string; place(): SourceLocation }>()
  #closed = false

  constructor(log: EventLog) {
    this.#log = log
  }

  /** A `wx` call passes its `signal` to each request that it makes, which identifies the request's `owner`. */
  registerSender(signal: AbortSignal, owner: string, place: () => SourceLocation): void {
    this.#senders.set(signal, { owner, place })
  }

  begin(
    request: HttpRequest,
    route: LoggedRequest['route'],
    rewrite?: RequestRewrite,
  ): (result: HttpResult) => void {
    if (this.#closed) return () => {}
    const { url, method = 'GET', headers, body, signal } = request
    const sender = signal && this.#senders.get(signal)
    const simulatedCode = hasSimulatedCode(request)
    const seq = this.#log.events.length
    this.#log.append({
      type: 'request',
      owner: sender?.owner,
      method,
      url,
      route,
      ...(rewrite && { sent: { ...rewrite, headers: Object.keys(rewrite.headers) } }),
      ...(simulatedCode && { simulatedCode }),
      ...toLoggedContent(headers, body),
    })
    if (simulatedCode && route === 'live') {
      const message = `${method} ${createRequestMock(method, url).url} carries a code from the simulated wx.login, which WeChat will reject if the server redeems it. ${LOGIN_ADVICE}`
      this.#log.addDiagnostic(
        sender?.owner,
        createDiagnostic('simulated-login-code', message, sender?.place()),
      )
    }
    return (result) => {
      if (this.#closed) return
      const end =
        result instanceof Error
          ? { error: result.message, ...toLoggedContent() }
          : { status: result.status, ...toLoggedContent(result.headers, result.body) }
      this.#log.append({ type: 'response', request: seq, ...end })
      // An image, a font or a web-view has no `wx` call that would report this.
      const advice = !sender && result instanceof Error && result.advice
      if (advice && advice.code === 'network-consent-missing')
        this.#log.addDiagnostic(APP_OWNER, createDiagnostic(advice.code, advice.message))
    }
  }

  close(): void {
    this.#closed = true
  }
}

export interface BackendOptions {
  project: Project
  network: NetworkSetting
  /** mpsim's own ports, which are blocked for project code. */
  ownPorts?: readonly number[]
  /** Matched before the config's mocks. */
  mocks?: readonly Mock[]
  backend?: BackendChoice
  /** Decides on private hosts when `network` is `public`. Without it, they are refused. */
  consent?: NetworkConsent
}

/** Creates a conversation's network. Mocks and environments are read from `getProject()` on each request. */
export function connectBackend(options: BackendOptions, log: EventLog, getProject: () => Project) {
  const { project, ownPorts, consent, mocks = [], backend = {} } = options
  const traffic = new TrafficLogger(log)
  const network = new Network(options.network, ownPorts, {
    mocks: new MockRegistry(() => [...mocks, ...getProject().config.mocks], project.root, backend),
    getRewrite: (url) =>
      backend.environment === undefined
        ? undefined
        : getRequestRewrite(getProject().config.environments, backend.environment, url),
    listEnvironmentTargets: () =>
      backend.environment === undefined
        ? []
        : Object.values(getProject().config.environments[backend.environment]?.rewrite ?? {}),
    consent,
    observer: traffic,
  })
  return { network, traffic }
}
