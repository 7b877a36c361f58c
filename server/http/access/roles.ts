import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { formatErrorMessage, isGuestVisibleError } from '../../../protocol/errors/index.ts'
import { GUEST_PATH } from '../../../protocol/wire.ts'
import type { SessionService } from '../../features/sessions.ts'
import type { Guest } from '../../features/sharing/guest.ts'
import type { GuestRegistry } from '../../features/sharing/guest-registry.ts'
import { getWebPageUrl } from '../routes/files.ts'
import {
  COOKIE_OPTIONS,
  createSignature,
  createTokenExchange,
  denyRequest,
  isOwner,
  isSameSecret,
} from './access.ts'
import { createToken } from './token.ts'

type DenialReply = FastifyReply | undefined
type GuestRouteRule = (
  request: FastifyRequest,
  reply: FastifyReply,
  guest: Guest,
  guests: GuestRegistry,
) => DenialReply

/** The routes for a guest's own conversations. All others are denied, except the web app's files. */
const GUEST_ROUTE_RULES: Record<string, GuestRouteRule> = {
  '/ws': (_request, reply, guest, { limits }) =>
    guest.tabCount < limits.tabs ? undefined : denyRequest(reply, 'busy'),
  '/asset/:conversation': ({ query }, reply, { urlAllowlist }) =>
    urlAllowlist.hasAsset(String(Object(query).src)) ? undefined : denyRequest(reply, 'owner'),
  '/web-view/:conversation/*': (request, reply, { urlAllowlist }) =>
    urlAllowlist.hasWebPage(getWebPageUrl(request)) ? undefined : denyRequest(reply, 'owner'),
  '/upload/:conversation': ({ headers }, reply, guest) => {
    try {
      guest.reserveUpload(Number(headers['content-length']))
    } catch (error) {
      if (!isGuestVisibleError(error)) throw error
      return reply.code(413).send({ message: Object(error).message })
    }
  },
}

const STATIC_FILE_ROUTE = '/*'

const getGuestCookieName = ({ socket }: FastifyRequest) => `mpsim-guest-${socket.localPort}`

/** Returns the guest id in the cookie of `request`, if this process signed it. */
function readGuestId(request: FastifyRequest, { secret }: GuestRegistry): string | undefined {
  const [id = '', signature = ''] = (request.cookies[getGuestCookieName(request)] ?? '').split('.')
  return isSameSecret(signature, createSignature(secret, id)) ? id : undefined
}

/** Exchanges the link's token for a cookie. Reopening the link keeps the guest id. */
const createGuestTokenExchange =
  (guests?: GuestRegistry) => async (request: FastifyRequest, reply: FastifyReply) => {
    if (request.routeOptions.url !== GUEST_PATH) return
    const { token } = Object(request.query)
    const existingId = guests && readGuestId(request, guests)
    if (token === undefined && existingId) return
    if (!guests || !isSameSecret(String(token), guests.token)) return denyRequest(reply, 'link')
    const id = existingId ?? createToken()
    return reply
      .setCookie(getGuestCookieName(request), `${id}.${createSignature(guests.secret, id)}`, COOKIE_OPTIONS)
      .redirect(GUEST_PATH)
  }

/** Authorizes a non-owner `request` as a guest's and returns undefined, or sends a response and returns `reply`. */
function authorizeGuest(request: FastifyRequest, reply: FastifyReply, guests?: GuestRegistry): DenialReply {
  const id = guests && readGuestId(request, guests)
  if (!id) return denyRequest(reply, 'token')
  const route = request.routeOptions.url ?? ''
  // Fetching the page does not register a guest, since messaging apps fetch it for link previews.
  if (route === GUEST_PATH) return guests.canAdmitGuest(id) ? undefined : denyRequest(reply, 'full')
  if (route === STATIC_FILE_ROUTE)
    return /^\/(\?|$)/.test(request.url) ? reply.redirect(GUEST_PATH) : undefined
  const rule = GUEST_ROUTE_RULES[route]
  if (!rule) return denyRequest(reply, 'owner')
  const guest = guests.getOrCreateGuest(id)
  if (!guest) return denyRequest(reply, 'full')
  if (!guest.requestLimiter.tryConsume()) return denyRequest(reply, 'busy')
  request.guest = guest
  request.sessions = guest.sessions
  return rule(request, reply, guest, guests)
}

declare module 'fastify' {
  interface FastifyRequest {
    /** The sessions of the requesting owner or guest. */
    sessions: SessionService
    guest?: Guest
  }
}

/** Authenticates each request as the owner's or a guest's by its cookie alone, or denies it. */
export function requireRole(
  app: FastifyInstance,
  token: string,
  sessions: SessionService,
  guests?: GuestRegistry,
): void {
  app.decorateRequest('sessions')
  app.decorateRequest('guest')
  app.addHook('onRequest', createTokenExchange(token))
  app.addHook('onRequest', createGuestTokenExchange(guests))
  app.addHook('onRequest', async (request, reply) => {
    if (!isOwner(token, request)) return authorizeGuest(request, reply, guests)
    request.sessions = sessions
  })
  app.setErrorHandler((error, request, reply) => {
    if (isOwner(token, request)) throw error
    return reply
      .code(Object(error).statusCode ?? 500)
      .send({ message: formatErrorMessage('guest-request-failed') })
  })
}
