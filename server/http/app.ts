import cookies from '@fastify/cookie'
import staticFiles from '@fastify/static'
import websocket from '@fastify/websocket'
import type { FastifyReply, FastifyRequest } from 'fastify'
import fastify, { type FastifyInstance } from 'fastify'
import { GUEST_PATH } from '../../protocol/wire.ts'
import { SandboxProcess } from '../../sandbox/host/process.ts'
import type { GuestRegistry } from '../features/sharing/guest-registry.ts'
import { getDistPath } from '../install.ts'
import type { ModelPicker } from '../models/picker.ts'
import { checkOrigin, createHostCheck, setSecurityHeaders } from './access/access.ts'
import { requireRole } from './access/roles.ts'
import { registerUploadRoute, serveAsset, serveWebPage } from './routes/files.ts'
import { createProcedureRoute, MAX_PROCEDURE_BODY_BYTES } from './routes/procedures.ts'
import { SocketChannel, type SocketLimits } from './sessions/channel.ts'
import type { SessionManager } from './sessions/session-manager.ts'

const PING_TIMEOUT_MS = 2000

/** The only route that needs no token. Reports only whether the server and its sandbox processes respond. */
async function handleHealthCheck({ method, url }: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  if (url !== '/health' || (method !== 'GET' && method !== 'HEAD')) return
  const isHealthy = await SandboxProcess.checkHealth(PING_TIMEOUT_MS)
  return isHealthy ? reply.send('ok') : reply.code(503).send('sandbox unresponsive')
}

interface AppOptions {
  host: string
  token: string
  sessions: SessionManager
  models: ModelPicker
  limits: SocketLimits
  guests?: GuestRegistry
}

/** Every request and upgrade passes these hooks in order, until one sends a response. */
export async function createApp({
  host,
  token,
  sessions,
  models,
  limits,
  guests,
}: AppOptions): Promise<FastifyInstance> {
  const app = fastify({ forceCloseConnections: true })
  await app.register(cookies)
  await app.register(websocket, {
    options: { maxPayload: limits.messageBytes },
    // A graceful close would wait 30 s for a suspended tab.
    preClose(done) {
      for (const socket of app.websocketServer.clients) socket.terminate()
      app.websocketServer.close(() => done())
    },
  })

  app.addHook('onRequest', setSecurityHeaders)
  app.addHook('onRequest', createHostCheck(host))
  app.addHook('onRequest', checkOrigin)
  app.addHook('onRequest', handleHealthCheck)
  requireRole(app, token, sessions, guests)

  app.get<{ Querystring: { conversation?: unknown } }>(
    '/ws',
    { websocket: true },
    (socket, { query, guest }) => {
      const [channel, conversationId] = [new SocketChannel(socket, limits), query.conversation?.toString()]
      if (guest) guest.connect(channel, conversationId)
      else sessions.connectTab(channel, models, conversationId, sessions.options.consent)
    },
  )
  app.get(GUEST_PATH, (_request, reply) => reply.sendFile('index.html'))
  app.get('/asset/:conversation', serveAsset)
  app.get('/web-view/:conversation/*', serveWebPage)
  await app.register(registerUploadRoute)
  app.post(
    '/api/:group/:action',
    { bodyLimit: MAX_PROCEDURE_BODY_BYTES },
    createProcedureRoute({ sessions, models }),
  )
  await app.register(staticFiles, {
    root: getDistPath('web'),
    cacheControl: false,
    setHeaders(reply, file) {
      const isHashed = file.startsWith(getDistPath('web', 'assets'))
      reply.header('cache-control', isHashed ? 'private, max-age=31536000, immutable' : 'no-cache')
    },
  })
  return app
}
