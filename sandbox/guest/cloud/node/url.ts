import 'core-js/actual/url/index.js'
import 'core-js/actual/url-search-params/index.js'
import type { JsonObject } from '../../../../protocol/json.ts'

type Url = Record<'href' | 'protocol' | 'host' | 'hostname' | 'port' | 'pathname' | 'search' | 'hash', string>

export const { URL, URLSearchParams } = globalThis as unknown as {
  URL: new (text: string, base?: string) => Url
  URLSearchParams: new (text: string) => Iterable<[string, string]>
}

function parseQueryString(text = ''): JsonObject {
  const fields: JsonObject = Object.create(null)
  for (const [key, value] of new URLSearchParams(text))
    fields[key] = key in fields ? [fields[key], value].flat() : value
  return fields
}

function stringifyQueryString(fields: JsonObject = {}, separator = '&', equals = '='): string {
  const encodeValue = (value: unknown) =>
    encodeURIComponent(typeof value === 'object' ? '' : String(value ?? ''))
  return Object.entries(fields)
    .flatMap(([key, values]) =>
      [values].flat().map((value) => encodeValue(key) + equals + encodeValue(value)),
    )
    .join(separator)
}

export const querystring = {
  parse: parseQueryString,
  stringify: stringifyQueryString,
  escape: encodeURIComponent,
  unescape: decodeURIComponent,
}

export const url = {
  URL,
  URLSearchParams,
  parse(text: string, parsesQuery = false) {
    const { href, protocol, host, hostname, port, pathname, search, hash } = new URL(text)
    const query = parsesQuery ? parseQueryString(search) : search.slice(1) || null
    const optional = { port: port || null, search: search || null, hash: hash || null }
    return { href, protocol, host, hostname, pathname, path: pathname + search, query, ...optional }
  },
}
