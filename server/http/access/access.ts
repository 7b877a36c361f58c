import { createHmac, hash, timingSafeEqual } from 'node:crypto'
import { isIP } from 'node:net'
import { hostname } from 'node:os'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { GUEST_PATH, PAGE_KEY } from '../../../protocol/wire.ts'

const DENIAL_PAGES = {
  token: {
    status: 401,
    en: 'Open the full URL that mpsim printed in your terminal. It signs this browser in.',
    zh: '请打开 mpsim 在终端中打印的完整网址，即可在此浏览器中使用。',
  },
  link: {
    status: 401,
    en: 'This link is no longer valid. Ask whoever shared it for a new one.',
    zh: '此链接已失效，请向分享者索取新的链接。',
  },
  owner: {
    status: 403,
    en: 'Only the owner of this mpsim can open this.',
    zh: '只有此 mpsim 的所有者才能打开。',
  },
  full: {
    status: 503,
    en: 'This demo has as many guests as it can take. Try again later.',
    zh: '此演示的访客已满，请稍后再试。',
  },
  busy: {
    status: 429,
    en: 'Too many requests or open tabs. Close a tab, or wait a moment.',
    zh: '请求或打开的标签页过多，请关闭标签页或稍后再试。',
  },
  host: {
    status: 403,
    en: 'mpsim does not answer to this host name. Open the URL that it printed, or start it with --host NAME.',
    zh: 'mpsim 不接受此主机名。请打开它打印的网址，或使用 --host 主机名 启动。',
  },
  origin: {
    status: 403,
    en: 'mpsim takes no requests from other sites. Open the URL that it printed.',
    zh: 'mpsim 不接受来自其他网站的请求。请打开它打印的网址。',
  },
}

export function denyRequest(reply: FastifyReply, reason: keyof typeof DENIAL_PAGES): FastifyReply {
  const { status, en, zh } = DENIAL_PAGES[reason]
  return reply
    .code(status)
    .type('text/html; charset=utf-8')
    .send(`<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>mpsim</title>
<body style="font: 17px/1.6 system-ui, sans-serif; max-width: 34em; margin: 20vh auto; padding: 0 24px">
<h1>mpsim</h1>
<p lang="en">${en}</p>
<p lang="zh-CN">${zh}</p>
`)
}

/** The cards' iframes inherit this policy, and their stylesheets are inline. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  'media-src blob:',
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'self'",
].join('; ')

export async function setSecurityHeaders(_request: FastifyRequest, reply: FastifyReply): Promise<void> {
  reply.headers({
    'content-security-policy': CONTENT_SECURITY_POLICY,
    'x-content-type-options': 'nosniff',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  })
}

type RequestHook = (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>

/**
 * SameSite=Strict would omit the cookie from the redirect that sets it, when the URL is opened from another page.
 */
export const COOKIE_OPTIONS = {
  path: '/',
  httpOnly: true,
  sameSite: 'lax',
  maxAge: 30 * 24 * 60 * 60,
} as const

/**
 * DNS rebinding requires a name whose records an attacker controls. So `header` may be any IP address, localhost,
 * `bindHost` or, unless bound to loopback, this machine's host name.
 */
export function isOwnHost(header: string, bindHost: string): boolean {
  const name = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/.exec(header.toLowerCase())?.[1]
  if (!name) return false
  if (isIP(name.replace(/^\[|\]$/g, '')) || name === 'localhost' || name === bindHost.toLowerCase())
    return true
  const machineName = hostname().toLowerCase()
  return !isLoopback(bindHost) && [machineName, `${machineName.split('.')[0]}.local`].includes(name)
}

export const isLoopback = (host: string): boolean => /^(localhost|::1|127(\.\d+){3})$/i.test(host)

export const createHostCheck =
  (bindHost: string): RequestHook =>
  async (request, reply) => {
    if (!isOwnHost(request.headers.host ?? '', bindHost)) return denyRequest(reply, 'host')
  }

/** A page on another port of this host is same-site, so SameSite alone would not reject it. */
export const checkOrigin: RequestHook = async ({ headers }, reply) => {
  const { origin, host, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': destination } = headers
  const isCrossOrigin = origin !== undefined && URL.parse(origin)?.host !== host?.toLowerCase()
  // Images and frames send no Origin. Following a link to mpsim is harmless.
  const isEmbedded = site !== 'none' && site !== 'same-origin' && destination !== 'document'
  if (isCrossOrigin || isEmbedded) return denyRequest(reply, 'origin')
}

export const createSignature = (secret: string, text: string): string =>
  createHmac('sha256', secret).update(text).digest('base64url')

export const isSameSecret = (candidate: string, secret: string): boolean =>
  timingSafeEqual(hash('sha256', candidate, 'buffer'), hash('sha256', secret, 'buffer'))

/**
 * A browser sends a host's cookies to all its ports, so any other server on the host receives them. `browserCookie`
 * is therefore valid only with `pageKey`, which the page keeps in origin-scoped storage. A program has its own
 * cookie jar, so `programCookie` is sufficient alone. None of the three is valid on another port or reveals
 * `token`.
 */
function createCredentials(token: string, { socket }: FastifyRequest) {
  const cookieName = `mpsim-${socket.localPort}`
  const deriveSecret = (purpose: string) => createSignature(token, `${cookieName} ${purpose}`)
  return {
    cookieName,
    browserCookie: deriveSecret('browser'),
    pageKey: deriveSecret('key'),
    programCookie: deriveSecret('program'),
  }
}

/**
 * The web app's files, and resources that elements load by URL. The latter require the id of an open conversation.
 */
const ROUTES_WITHOUT_PAGE_KEY = ['/*', GUEST_PATH, '/asset/:conversation', '/web-view/:conversation/*']

export const createTokenExchange =
  (token: string): RequestHook =>
  async (request, reply) => {
    if (!request.url.startsWith('/?')) return
    const query = new URLSearchParams(request.url.slice(1))
    const candidate = query.get('token')
    if (candidate === null) return
    if (!isSameSecret(candidate, token)) return denyRequest(reply, 'token')
    query.delete('token')
    const { cookieName, browserCookie, pageKey, programCookie } = createCredentials(token, request)
    const path = query.size ? `/?${query}` : '/'
    return request.headers.accept?.includes('text/html')
      ? reply.setCookie(cookieName, browserCookie, COOKIE_OPTIONS).redirect(`${path}#${PAGE_KEY}=${pageKey}`)
      : reply.setCookie(cookieName, programCookie, COOKIE_OPTIONS).redirect(path)
  }

export function isOwner(token: string, request: FastifyRequest): boolean {
  const { cookieName, browserCookie, pageKey, programCookie } = createCredentials(token, request)
  const cookie = request.cookies?.[cookieName] ?? ''
  if (!isSameSecret(cookie, browserCookie)) return isSameSecret(cookie, programCookie)
  // A WebSocket cannot set a header.
  const requestKey = request.headers[PAGE_KEY] ?? Object(request.query)[PAGE_KEY]
  return (
    ROUTES_WITHOUT_PAGE_KEY.includes(request.routeOptions.url ?? '') ||
    isSameSecret(String(requestKey), pageKey)
  )
}
