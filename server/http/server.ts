import type { AddressInfo } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import type { FastifyInstance } from 'fastify'
import { MpsimError } from '../../protocol/errors/index.ts'
import { NetworkConsent } from '../device/consent.ts'
import type { SessionManagerOptions } from '../features/sessions.ts'
import { GuestRegistry, type ShareOptions } from '../features/sharing/guest-registry.ts'
import { KnowledgeBase } from '../knowledge/knowledge-base.ts'
import { ModelPicker, type ModelPickerOptions } from '../models/picker.ts'
import { createPrivateDirectory } from '../store/data-directory.ts'
import { Store } from '../store/store.ts'
import { createToken, loadOwnerToken } from './access/token.ts'
import { createApp } from './app.ts'
import { SOCKET_LIMITS, type SocketLimits } from './sessions/channel.ts'
import { SessionManager } from './sessions/session-manager.ts'

const DEFAULT_PORT = 7160
const MAX_PORT_ATTEMPTS = 100

/** Resolves to the bound port. Without `requestedPort`, that is the first free port from `DEFAULT_PORT`. */
async function listenOnPort(app: FastifyInstance, host: string, requestedPort?: number): Promise<number> {
  for (let port = requestedPort ?? DEFAULT_PORT; ; port++) {
    try {
      await app.listen({ host, port })
      return (app.server.address() as AddressInfo).port
    } catch (cause) {
      const { code = '' } = cause as NodeJS.ErrnoException
      // Windows reports EACCES for the ranges that Hyper-V reserves.
      const isUnavailable = code === 'EADDRINUSE' || code === 'EACCES'
      if (isUnavailable && requestedPort === undefined && port < DEFAULT_PORT + MAX_PORT_ATTEMPTS) continue
      throw new MpsimError('listen-failed', { host, port, systemCode: code, cause })
    }
  }
}

export const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::'

/** Returns the origin at which a local browser reaches a server bound to `host`. */
export function getLocalOrigin(host: string, port: number): string {
  const name = isWildcard(host) ? '127.0.0.1' : host
  return `http://${name.includes(':') ? `[${name}]` : name}:${port}`
}

export interface ServerOptions
  extends ModelPickerOptions,
    Pick<SessionManagerOptions, 'project' | 'reload' | 'onReloadFailure'> {
  /** If set, the project is reloaded when its files or these additional paths change. */
  watch?: string[]
  host?: string
  port?: number
  network: SessionManagerOptions['network']
  allowRules?: NetworkConsent['options']['allowRules']
  backend?: SessionManagerOptions['backend']
  timeoutMs?: number
  lingerMs?: number
  limits?: Partial<SocketLimits>
  /** Enables guest access. */
  share?: ShareOptions
  /** Serves guests on a separate port at this address. The owner's token is not valid there. */
  guestHost?: string
}

export interface Server {
  /** Includes the owner's token. */
  url: string
  port: number
  guestPort: number
  sessions: SessionManager
  models: ModelPicker
  guests?: GuestRegistry
  /** Resolves once the file watcher is ready. */
  watching: Promise<unknown>
  close(): Promise<void>
}

/** Defers the directory scan until the first page has been served. */
const WATCH_DELAY_MS = 300

async function watchProject(sessions: SessionManager, extraPaths?: string[]) {
  if (!extraPaths) return
  await setTimeout(WATCH_DELAY_MS)
  const { watchFiles } = await import('../project/watch.ts')
  const { root, knowledge, cloud } = sessions.options.project
  KnowledgeBase.of(knowledge)
  const stopWatching = await watchFiles(
    root,
    extraPaths.concat(knowledge.folder ?? [], cloud.folder ?? []),
    (paths) => sessions.reload(paths),
  )
  // Files may have changed before the watcher started.
  await sessions.reload()
  return stopWatching
}

/** Without `options.dataDir`, no state is read from or written to disk. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const {
    project,
    reload,
    onReloadFailure,
    dataDir,
    network,
    timeoutMs,
    guestHost,
    host = '127.0.0.1',
    lingerMs = 5 * 60_000,
  } = options
  if (dataDir) createPrivateDirectory(dataDir)
  const models = new ModelPicker(options)
  const token = dataDir ? loadOwnerToken(dataDir) : createToken()
  const store = dataDir ? new Store(dataDir) : undefined
  const ownPorts: number[] = []
  const sessions = new SessionManager({
    project,
    reload,
    onReloadFailure,
    store,
    dataDir,
    network,
    timeoutMs,
    backend: options.backend ?? {},
    consent: new NetworkConsent({
      projectRoot: project.root,
      dataDir,
      allowRules: options.allowRules,
      asksForModel: !options.model,
    }),
    ownPorts,
    lingerMs,
  })
  const guests =
    options.share &&
    new GuestRegistry(
      {
        ownerOptions: sessions.options,
        models,
        createToken,
        createSessions: (guestOptions) => new SessionManager(guestOptions),
      },
      options.share,
    )
  if (guests) sessions.reloader.listGuestSessions = () => guests.all.flatMap((guest) => guest.sessions.all)
  const appOptions = { sessions, models, guests, limits: { ...SOCKET_LIMITS, ...options.limits } }
  const app = await createApp({ ...appOptions, host, token })
  const guestApp = guestHost
    ? await createApp({ ...appOptions, host: guestHost, token: createToken() })
    : undefined

  const watching = watchProject(sessions, options.watch)

  async function close(): Promise<void> {
    await (await watching)?.()
    await Promise.all([app.close(), guestApp?.close()])
    await Promise.all([sessions.close(), guests?.close()])
    store?.close()
  }

  try {
    const port = await listenOnPort(app, host, options.port)
    const guestPort = guestApp && guestHost ? await listenOnPort(guestApp, guestHost, 0) : port
    ownPorts.push(port, guestPort)
    return {
      url: `${getLocalOrigin(host, port)}/?token=${token}`,
      port,
      guestPort,
      sessions,
      models,
      guests,
      watching,
      close,
    }
  } catch (error) {
    await close()
    throw error
  }
}
