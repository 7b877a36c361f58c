import { isDeepStrictEqual } from 'node:util'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { SIMULATED_LOGIN_CODE_PATTERN } from '../../../protocol/events/traffic.ts'
import type { MockDraft } from '../../../protocol/features/backends/procedures.ts'
import type { MaskedSecret } from '../../../protocol/features/recording/recording.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { createCallMock, createRequestMock, getRequestArgs, toMockHeaders } from '../../device/mocks.ts'
import { maskSecrets } from '../recording/mask.ts'
import { listEncodings } from '../recording/placeholders.ts'
import { MultiStringMatcher } from '../recording/string-replacement.ts'
import { NetworkLog, type NetworkLogEntry } from './network-log.ts'

/** Values that differ between runs: a masked secret, a login code or a timestamp. */
const VOLATILE_VALUE_PATTERN = new RegExp(
  `MASKED\\d+x+|${SIMULATED_LOGIN_CODE_PATTERN.source}|\\b1\\d{9}(\\d{3})?\\b`,
  'g',
)
const VOLATILE_KEY_PATTERN = /nonce|random|sign|trace|request_?id|^_$/i

const getEndpointKey = ({ line }: NetworkLogEntry) =>
  line.method === 'wx' ? line.url : `${line.method} ${createRequestMock(line.method, line.url).url}`

function getRequestFields({ line, request: { body, headers } }: NetworkLogEntry): JsonObject {
  if (line.method === 'wx') return Object(body)
  return getRequestArgs({
    url: line.url,
    headers,
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })
}

/**
 * Keeps only the fields that differ from `others`, the requests to the same endpoint, so that the mock matches
 * broadly.
 */
function pickDistinguishingFields(
  requestFields: JsonObject,
  others: unknown[],
  placeholders: MultiStringMatcher,
): JsonObject {
  const distinguishing = Object.entries(requestFields).flatMap(([key, value]) => {
    const otherValues = others.map((other) => Object(other)[key])
    if (VOLATILE_KEY_PATTERN.test(key) || otherValues.every((it) => isDeepStrictEqual(it, value))) return []
    const json = JSON.stringify(value)
    if (!isObject(value))
      return json.match(VOLATILE_VALUE_PATTERN) || placeholders.findAll(json).size ? [] : [[key, value]]
    const nestedFields = pickDistinguishingFields(value, otherValues, placeholders)
    return Object.keys(nestedFields).length ? [[key, nestedFields]] : []
  })
  return Object.fromEntries(distinguishing)
}

/**
 * Drafts a mock from the response to the request at `seq`, by default the last request with a simulated login code.
 */
export function draftMock(events: readonly LogEvent[], seq?: number): MockDraft {
  const recording = maskSecrets({ events: [...events], paints: [], assets: [], masked: [] as MaskedSecret[] })
  // The next request has the real number or address, which a placeholder of the same form would not match.
  const placeholders = new MultiStringMatcher(
    recording.masked.flatMap(({ placeholder }) => listEncodings(placeholder)),
  )
  const networkLog = new NetworkLog(recording.events)
  const entries = [...networkLog.entries.values()]
  const entry = seq === undefined ? entries.findLast(({ line }) => line.simulatedCode) : networkLog.get(seq)
  if (!entry) throw new MpsimError('login-request-not-found')
  const { line, response } = entry
  const fields = getRequestFields(entry)
  const siblings = entries.filter((other) => getEndpointKey(other) === getEndpointKey(entry))
  const baseMock =
    line.method === 'wx' ? createCallMock(line.url, fields) : createRequestMock(line.method, line.url)
  const args = {
    ...baseMock.args,
    ...pickDistinguishingFields(fields, siblings.map(getRequestFields), placeholders),
  }
  const mock = { ...baseMock, ...(Object.keys(args).length > 0 && { args }) }
  if (!mock.url) return { mock: { ...mock, result: Object(response?.body) }, complete: Boolean(response) }

  mock.url = placeholders.replace(mock.url, () => '*').replace(VOLATILE_VALUE_PATTERN, '*')
  // The log contains a socket's handshake but not its messages.
  if (/^ws/.test(mock.url)) return { mock: { url: mock.url, socket: { echo: true } }, complete: false }
  // A live response to a simulated login code is most likely an error.
  if (!response || (line.simulatedCode && line.route === 'live'))
    return { mock: { ...mock, body: {} }, complete: false }
  if (response.bytes && response.body === undefined)
    return { mock: { ...mock, file: `mocks/${mock.url.split('/').at(-1)}` }, complete: false }
  const status = line.status === 200 ? {} : { status: line.status }
  return {
    mock: { ...mock, ...status, ...toMockHeaders(response.headers), body: response.body ?? '' },
    complete: true,
  }
}
