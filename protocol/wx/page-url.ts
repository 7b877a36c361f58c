import type { JsonObject } from '../json.ts'

export interface PageUrl {
  /** Relative to the root, with no leading slash and no extension. */
  path: string
  /** Not decoded: the platform leaves decoding to the page. */
  query: string
}

/** Resolves a relative `url` against the page `from`. Returns `undefined` for a URL outside the project. */
export function parsePageUrl(url: string, from = ''): PageUrl | undefined {
  const [, address = '', query = ''] = url.trim().match(/^([^?#]*)\??([^#]*)/s) ?? []
  if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(address)) return undefined
  const parts = address.startsWith('/') ? [] : from.split('/').slice(0, -1)
  for (const part of address.replace(/\.html$/, '').split('/')) {
    if (part === '..' && !parts.pop()) return undefined
    if (part && part !== '.' && part !== '..') parts.push(part)
  }
  return { path: parts.join('/'), query }
}

export const appendQuery = (url: string, query = ''): string =>
  query ? `${url}${url.includes('?') ? '&' : '?'}${query.replace(/^[?&]/, '')}` : url

export const encodeQuery = (values: JsonObject): string =>
  Object.entries(values)
    .map((pair) =>
      pair.map((part) => encodeURIComponent(typeof part === 'string' ? part : JSON.stringify(part))),
    )
    .map((pair) => pair.join('='))
    .join('&')
