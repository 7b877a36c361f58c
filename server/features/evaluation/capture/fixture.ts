import type { LogEvent } from '../../../../protocol/events/events.ts'
import { isEncodedBytes, type JsonObject } from '../../../../protocol/json.ts'
import type { PresetResponses } from '../../../../protocol/wx/dialog.ts'
import type { UrlMock } from '../../../../protocol/wx/mock.ts'
import { toMockHeaders } from '../../../device/mocks.ts'
import { toHttpRequest } from '../../../device/network-apis.ts'
import type { DraftNotes } from './notes.ts'

/** Returns the preset responses that `events` used, for the case's fixture. */
export function extractPresetResponses(events: readonly LogEvent[]): PresetResponses {
  const responses: PresetResponses = {}
  const presetKeys = new Map<string, string>()
  let api = ''
  for (const event of events) {
    if (event.type === 'wx') api = event.api
    if (event.type === 'prompt') presetKeys.set(event.id, event.question.scope ?? event.question.api ?? api)
    if (event.type !== 'prompt-closed' || !event.standing) continue
    const { choice, failure } = event.answer ?? {}
    const chosen = choice === undefined ? 'cancel' : 'confirm'
    responses[presetKeys.get(event.prompt) ?? api] = failure ? `fail: ${failure}` : chosen
  }
  return responses
}

/** A URL with no query matches every query, so it is broader than any number of wildcards. */
const ANY_QUERY_BREADTH = 1000

/** A `wx.request`, and what its callback received. */
export interface RecordedRequest {
  method: string
  url: string
  response: JsonObject
}

export function extractRequests(events: readonly LogEvent[], notes: DraftNotes): RecordedRequest[] {
  const pending = new Map<string, RecordedRequest>()
  const requests: RecordedRequest[] = []
  for (const event of events) {
    if (event.type === 'wx' && event.api === 'request') {
      const { method = 'GET', url } = toHttpRequest(event.options, '')
      const exchange = { method, url, response: {} }
      pending.set(`${event.realm} ${event.id}`, exchange)
      requests.push(exchange)
    }
    if (event.type !== 'delivery' || event.delivery.type !== 'settle') continue
    const key = `${event.realm} ${event.delivery.id}`
    Object.assign(pending.get(key)?.response ?? {}, event.delivery.value)
    pending.delete(key)
  }
  return requests.filter(({ method, url, response }) => {
    const request = `${method} ${url.split('?')[0]}`
    if (response.reason) notes.addNote('failedRequest', request)
    const isMockable = (response.statusCode || response.reason) && !isEncodedBytes(response.data)
    if (!isMockable) notes.addNote('unmockedRequest', request)
    return isMockable
  })
}

/** Returns `url` with `*` for each path segment and query value that is not stable. */
function createUrlPattern(url: string, isStable: (text: string) => boolean): string {
  const [, origin = '', path = '', query = ''] = /^(\w+:\/\/[^/?]*)([^?]*)(.*)$/s.exec(url) ?? []
  const toWildcard = (part: string) =>
    isStable(new URLSearchParams(`v=${part}`).get('v') ?? '') ? part : '*'
  return (
    origin.replace(/^\w+/, (scheme) => scheme.toLowerCase()).replace(/MASKED\w+/, '*') +
    path.replace(/[^/]+/g, toWildcard) +
    query.replace(/(?<==)[^&]+/g, toWildcard)
  )
}

/**
 * Creates mocks that reproduce the responses. Differing responses to one URL pattern become `once` mocks, in order.
 */
export function createUrlMocks(exchanges: RecordedRequest[], isStable: (text: string) => boolean): UrlMock[] {
  const mocks = exchanges.map(({ method, url, response: { statusCode, header, data, reason } }): UrlMock => {
    if (reason) return { method, url: createUrlPattern(url, isStable), fail: String(reason) }
    return {
      method,
      url: createUrlPattern(url, isStable),
      ...(statusCode !== 200 && { status: Number(statusCode) }),
      ...toMockHeaders(Object(header)),
      body: data ?? null,
    }
  })
  // The first matching mock is used, so narrower patterns must come first.
  const getBreadth = ({ url }: UrlMock) => url.split('*').length + (url.includes('?') ? 0 : ANY_QUERY_BREADTH)
  const groups = Map.groupBy(
    mocks.toSorted((a, b) => getBreadth(a) - getBreadth(b)),
    ({ method, url }) => `${method} ${url}`,
  )
  return [...groups.values()].flatMap((group) => {
    const last = JSON.stringify(group.at(-1))
    const changing = group.slice(0, group.findLastIndex((it) => JSON.stringify(it) !== last) + 1)
    return [...changing.map((it) => ({ ...it, once: true })), ...group.slice(-1)]
  })
}
