import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { LoggedContent } from '../../../protocol/events/traffic.ts'
import type { HttpMessageDetails, NetworkLogRow } from '../../../protocol/features/backends/procedures.ts'
import { isTooDeep } from '../../../protocol/json.ts'
import { URL_NOT_ALLOWED } from '../../device/consent.ts'

/** APIs that contact a server on a real device. */
const REMOTE_API_PATTERN = /^(login$|cloud\.call)/

function parseContent({ headers, bytes, body }: LoggedContent): HttpMessageDetails {
  try {
    const value: unknown = /^\s*[[{]/.test(body ?? '') ? JSON.parse(body ?? '') : body
    return { headers, bytes, body: isTooDeep(value) ? body : value }
  } catch {
    return { headers, bytes, body }
  }
}

export interface NetworkLogEntry {
  line: NetworkLogRow
  time: number
  request: HttpMessageDetails
  response?: HttpMessageDetails
}

/** The network log, derived from a conversation's events. */
export class NetworkLog {
  readonly entries = new Map<number, NetworkLogEntry>()
  /** Keyed by realm and call id. */
  readonly #calls = new Map<string, NetworkLogEntry>()
  readonly #callNames = new Map<string | undefined, string>()

  constructor(events: readonly LogEvent[]) {
    for (const event of events) this.add(event)
  }

  get(seq: number): NetworkLogEntry {
    const entry = this.entries.get(seq)
    if (!entry) throw new MpsimError('event-not-request', { seq })
    return entry
  }

  /** Returns the log line that `event` started or finished. */
  add(event: LogEvent): NetworkLogRow | undefined {
    switch (event.type) {
      case 'call':
        return void this.#callNames.set(event.id, event.name)
      case 'request': {
        const { method, url, route, sent, simulatedCode } = event
        return this.#startEntry(event, { method, url, route, sent, simulatedCode }, parseContent(event)).line
      }
      case 'response': {
        const { status, error } = event
        const entry = this.entries.get(event.request)
        // The address is validated after the request is logged.
        if (entry?.line.route === 'live' && error === URL_NOT_ALLOWED) entry.line.route = 'refused'
        return this.#finishEntry(entry, event, { status, error }, parseContent(event))
      }
      case 'wx': {
        const { realm, id, api, options, mocked } = event
        this.#calls.delete(`${realm} ${id}`)
        if (!mocked && !REMOTE_API_PATTERN.test(api)) return
        const line = { method: 'wx', url: api, route: mocked ? 'mocked' : 'simulated' } as const
        const entry = this.#startEntry(event, line, { headers: {}, body: options })
        this.#calls.set(`${realm} ${id}`, entry)
        return entry.line
      }
      case 'delivery': {
        const { realm, delivery } = event
        if (delivery.type !== 'settle') return
        const error = delivery.ok ? undefined : String(delivery.value.reason)
        const entry = this.#calls.get(`${realm} ${delivery.id}`)
        return this.#finishEntry(entry, event, { error }, { headers: {}, body: delivery.value })
      }
    }
  }

  #startEntry(
    { seq, time, owner }: LogEvent<'request' | 'wx'>,
    line: Omit<NetworkLogRow, 'seq'>,
    request: HttpMessageDetails,
  ): NetworkLogEntry {
    const entry = { line: { ...line, seq, owner, ownerName: this.#callNames.get(owner) }, time, request }
    this.entries.set(seq, entry)
    return entry
  }

  #finishEntry(
    entry: NetworkLogEntry | undefined,
    { time }: LogEvent,
    completion: Partial<NetworkLogRow>,
    response: HttpMessageDetails,
  ) {
    if (!entry || entry.response) return
    if (completion.error === undefined) entry.response = response
    return Object.assign(entry.line, completion, { ms: time - entry.time })
  }
}
