import { PendingRequests } from '../../protocol/pending-requests.ts'
import { createPreloadIsolate, Debuggee, pausePreloadIsolate } from './debuggee.ts'
import type { LoadedResource, MessageToSandbox, SandboxResponse } from './messages.ts'
import { sendHeartbeat, sendToServer } from './send.ts'
import { prewarmIsolate, SandboxSession } from './session.ts'
import { DeviceStorage } from './storage.ts'

/** Some allocations are not counted by an isolate's limit, so the whole process has a limit too. */
const MAX_RESIDENT_BYTES = 3 * 1024 ** 3
const MAX_CACHED_RESOURCES = 5000
const HEARTBEAT_INTERVAL_MS = 250
/** Compiling a schema blocks the main thread. This is its time allowance on a loaded machine. */
const COMPILE_MS_PER_SCHEMA_CHARACTER = 0.1

const sessions = new Map<number, SandboxSession>()
const resources = new Map<string, Promise<string>>()
const pendingLoads = new PendingRequests<LoadedResource>()

/** SIGKILL, since running isolates would block `process.exit`. */
const killProcess = () => process.kill(process.pid, 'SIGKILL')

const sendResponse = (id: number, response: SandboxResponse) => sendToServer({ op: 'response', id, response })

function loadResource(session: number, project: string, kind: string, query: string): Promise<string> {
  const key = `${project} ${kind} ${query}`
  const cached = resources.get(key)
  if (cached) return cached
  const loaded = new Promise<string>((resolve) => {
    const id = pendingLoads.add(({ json, cacheable }) => {
      if (!cacheable) resources.delete(key)
      resolve(json)
    })
    sendToServer({ op: 'load', id, session, kind, query: JSON.parse(query) })
  })
  // A file can be large, and a temporary one belongs to one conversation.
  if (kind === 'file') return loaded
  if (resources.size >= MAX_CACHED_RESOURCES) resources.clear()
  resources.set(key, loaded)
  return loaded
}

async function handleMessage(message: MessageToSandbox): Promise<void> {
  const session = 'session' in message ? sessions.get(message.session) : undefined
  switch (message.op) {
    case 'open': {
      const opened =
        session ??
        new SandboxSession((kind, query) => loadResource(message.session, message.project, kind, query))
      sessions.set(message.session, opened)
      return opened.queue.add(() => {
        opened.storage = new DeviceStorage(message.storage)
      })
    }
    case 'write':
      return session?.queue.add(() => session.storage.apply(message.writes))
    case 'deliver': {
      const response = await session?.queue.add(() =>
        session.deliver(message.realm, message.delivery, message.sliceMs),
      )
      return sendResponse(message.id, response ?? { rejections: [], writes: [], fatalError: 'dropped' })
    }
    case 'drop':
      return session?.dropRealm(message.realm)
    case 'close':
      sessions.delete(message.session)
      return session?.close()
    case 'warm':
      prewarmIsolate(message.realm)
      // Preloads the validator, since a call's arguments are validated before it runs.
      return void import('./validation.ts')
    case 'resource':
      return pendingLoads.resolve(message.id, message)
    case 'ping':
      return sendResponse(message.id, true)
    case 'debug':
      return Debuggee.findById(message.isolate)?.dispatchMessage(message.json)
    case 'attached':
      return Debuggee.findById(message.isolate)?.attached.resolve()
    case 'preload':
      return sendResponse(message.id, await createPreloadIsolate(message.functions))
    case 'hold':
      return sendResponse(message.id, await pausePreloadIsolate())
    case 'validate': {
      const { validateAgainstSchema, MAX_SCHEMA_LENGTH } = await import('./validation.ts')
      sendHeartbeat(Math.min(message.schema.length, MAX_SCHEMA_LENGTH) * COMPILE_MS_PER_SCHEMA_CHARACTER)
      sendResponse(message.id, validateAgainstSchema(message.schema, message.value))
    }
  }
}

process.on('message', (messages: MessageToSandbox[]) => messages.forEach(handleMessage))
process.on('disconnect', killProcess)
// Ctrl-C reaches the whole process group. The server decides when this process ends.
process.on('SIGINT', () => {})
sendHeartbeat()
setInterval(() => {
  if (process.memoryUsage.rss() > MAX_RESIDENT_BYTES) killProcess()
  sendHeartbeat()
}, HEARTBEAT_INTERVAL_MS)
