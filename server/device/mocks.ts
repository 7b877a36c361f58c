import { readFile, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { isObject, type JsonObject } from '../../protocol/json.ts'
import type { Mock, UrlMock } from '../../protocol/wx/mock.ts'
import { isPrivateFile, isVisibleInRoot, toProjectPath } from '../project/paths.ts'
import { READ_LIMITS } from '../project/snapshot.ts'
import type { BackendChoice } from './environments.ts'
import { WxFailure } from './failure.ts'
import type { HttpRequest, HttpResponse, ReserveBytes } from './network.ts'

/** Avoids a regular expression, since backtracking on a pattern with many wildcards could block the server. */
function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*')
  const last = rest.pop()
  if (last === undefined) return text === first
  let position = first.length
  for (const part of rest) {
    const found = text.indexOf(part, position)
    if (found < 0) return false
    position = found + part.length
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length
}

/** A mock URL without a query matches any query. It is compared with both the raw and the normalized `url`. */
export function matchesMockUrl(mock: UrlMock, url: string): boolean {
  const forms = [url, new URL(url).href].map(
    (form) => form.split(mock.url.includes('?') ? '#' : /[?#]/)[0] ?? '',
  )
  return forms.some((form) => matchesWildcard(mock.url, form) || matchesWildcard(`${mock.url}/`, form))
}

/**
 * Whether `actual` contains everything in `expected`. Query values are strings, so "2" also matches the number 2.
 */
export function matchesPartially(actual: unknown, expected: unknown): boolean {
  if (typeof expected === 'string' && expected !== actual)
    return ['string', 'number'].includes(typeof actual) && matchesWildcard(expected, String(actual))
  if (Array.isArray(expected)) {
    const hasSameLength = Array.isArray(actual) && actual.length === expected.length
    return hasSameLength && expected.every((item, index) => matchesPartially(actual[index], item))
  }
  if (!isObject(expected)) return actual === expected || actual === String(expected)
  return (
    isObject(actual) && Object.entries(expected).every(([key, value]) => matchesPartially(actual[key], value))
  )
}

const parseQueryFields = (query: string): JsonObject => Object.fromEntries(new URLSearchParams(query))

function parseBodyFields({ body, headers }: HttpRequest): JsonObject {
  if (typeof body !== 'string') return {}
  try {
    const value: unknown = JSON.parse(body)
    return isObject(value) ? value : {}
  } catch {
    return headers?.['content-type']?.includes('x-www-form-urlencoded') ? parseQueryFields(body) : {}
  }
}

/** Merges a request's query with the fields of its JSON or form body, which take precedence. */
export const getRequestArgs = (request: HttpRequest): JsonObject => ({
  ...parseQueryFields(new URL(request.url).search),
  ...(request.fields ?? parseBodyFields(request)),
})

/** The options that distinguish different uses of one API. */
const IDENTIFYING_OPTIONS = ['name', 'path', 'scope', 'businessType']

/** Returns the matching fields of a mock for this call and similar ones. */
export function createCallMock(api: string, options: JsonObject): Mock {
  const identifyingKeys = IDENTIFYING_OPTIONS.filter((key) => typeof options[key] === 'string')
  const args = Object.fromEntries(identifyingKeys.map((key) => [key, options[key]]))
  return { api, ...(identifyingKeys.length > 0 && { args }) }
}

/** Returns the matching fields of a mock for this request, with any query. */
export function createRequestMock(method: string, url: string): Mock {
  const { origin, pathname } = new URL(url)
  return { method, url: origin + pathname }
}

/** Headers that describe one transfer, and that project code has no use for. */
const TRANSPORT_HEADER =
  /^(content-(type|length|encoding|security-policy)|transfer-encoding|connection|keep-alive|date|server|vary|via|age|etag|expires|pragma|cache-control|alt-svc|strict-transport-security|access-control-.*)$/

export function toMockHeaders(responseHeaders: Record<string, string>): Pick<Mock, 'headers'> {
  const headers = Object.entries(responseHeaders).filter(([name]) => !TRANSPORT_HEADER.test(name))
  return headers.length ? { headers: Object.fromEntries(headers) } : {}
}

/** Formats advice that contains `mock` as JSON for the config. */
export const formatMockAdvice = (mock: Mock): string =>
  `To mock it, add ${JSON.stringify(mock, null, 1).replace(/\n */g, ' ')} to "mocks" in mpsim.config.json.`

async function readMockFile(root: string, file: string, reserveBytes: ReserveBytes): Promise<Buffer> {
  const realPath = await realpath(join(root, toProjectPath(file))).catch(() => undefined)
  const stats =
    realPath && isVisibleInRoot(root, realPath) && !isPrivateFile(realPath) ? await stat(realPath) : undefined
  if (realPath && stats?.isFile() && stats.size <= READ_LIMITS.fileBytes) {
    reserveBytes(stats.size)
    return readFile(realPath)
  }
  throw new WxFailure('mock file is unreadable', {
    code: 'mock-unreadable',
    message: `The mock's file "${file}" cannot be read. Specify a path relative to the directory of app.json: one inside that directory, neither hidden nor a key or a tool's config, and of at most ${READ_LIMITS.fileBytes / 2 ** 20} MB.`,
  })
}

async function readMockContent(
  { file, body }: Mock,
  root: string,
  reserveBytes: ReserveBytes,
): Promise<[type: string, body: Buffer]> {
  if (file !== undefined) {
    const { default: mime } = await import('mime')
    return [mime.getType(file) ?? 'application/octet-stream', await readMockFile(root, file, reserveBytes)]
  }
  const isText = typeof body === 'string'
  const bytes = Buffer.from(isText ? body : JSON.stringify(body))
  reserveBytes(bytes.length)
  return [isText ? 'text/plain' : 'application/json', bytes]
}

/** Resolves with the mock's `result` after its `delay`. Rejects with a `WxFailure` if it has `fail`. */
export async function runMock({ delay, fail, result = {} }: Mock, signal?: AbortSignal): Promise<JsonObject> {
  if (delay) await setTimeout(delay, undefined, { signal })
  if (fail !== undefined) throw new WxFailure(fail, undefined, result)
  return result
}

/** The config's mocks for network requests and `wx` calls. The first match is used. */
export class MockRegistry {
  readonly #getMocks: () => readonly Mock[]
  readonly #consumed = new WeakSet<Mock>()
  readonly #root: string
  readonly #choice: BackendChoice

  constructor(mocks: () => readonly Mock[], root: string, choice: BackendChoice = {}) {
    this.#choice = choice
    this.#getMocks = mocks
    this.#root = root
  }

  /** A real login code from the user takes precedence. It is used once, since WeChat redeems it only once. */
  matchCall(api: string, options: JsonObject): Mock | undefined {
    const code = this.#choice.loginCode
    if (api === 'login' && code) {
      this.#choice.loginCode = undefined
      return { api, result: { code } }
    }
    return this.#consumeMock((mock) => mock.api === api && matchesPartially(options, mock.args ?? {}))
  }

  matchRequest(request: HttpRequest): Mock | undefined {
    const { method = 'GET' } = request
    let requestArgs: JsonObject | undefined
    return this.#consumeMock(({ url, args, ...mock }) => {
      if (!url || mock.socket || (mock.method?.toUpperCase() ?? method) !== method) return false
      if (!matchesMockUrl({ url }, request.url)) return false
      requestArgs ??= args && getRequestArgs(request)
      return !args || matchesPartially(requestArgs, args)
    })
  }

  matchSocket(socketUrl: string): Mock | undefined {
    return this.#consumeMock(({ url, socket, fail }) =>
      Boolean(url && (socket || fail) && matchesMockUrl({ url }, socketUrl)),
    )
  }

  /** Rejects with a `WxFailure`. */
  async respond(mock: Mock, { url, signal }: HttpRequest, reserveBytes: ReserveBytes): Promise<HttpResponse> {
    await runMock(mock, signal)
    const [type, body] = await readMockContent(mock, this.#root, reserveBytes)
    const mockHeaders = Object.entries(mock.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
    const headers = { 'content-type': type, ...Object.fromEntries(mockHeaders) }
    return { url, status: mock.status ?? 200, headers, cookies: [headers['set-cookie'] ?? []].flat(), body }
  }

  #consumeMock(predicate: (mock: Mock) => boolean): Mock | undefined {
    const mock = this.#getMocks().find((each) => !this.#consumed.has(each) && predicate(each))
    if (mock?.once) this.#consumed.add(mock)
    return mock
  }
}
