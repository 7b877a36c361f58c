import { isObject, type JsonObject, listArrayObjects } from '../../../protocol/json.ts'
import { PendingRequests } from '../../../protocol/pending-requests.ts'
import type { DebugEventMessage } from '../../../sandbox/host/messages.ts'
import type { SandboxProcess } from '../../../sandbox/host/process.ts'

/**
 * Script, object, frame and context ids are unique only within an isolate, so DevTools receives them qualified by
 * its id.
 */
const STRING_ID_KEY_PATTERN =
  /^(scriptId|objectId|\w+ObjectId|callFrameId|uniqueId|uniqueContextId|executionContextUniqueId)$/
const CONTEXT_ID_KEY_PATTERN = /^(executionContextId|contextId)$/
const CONTEXTS_PER_ISOLATE = 100

function mapFields(value: unknown, transform: (key: string, value: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapFields(item, transform))
  if (!isObject(value)) return value
  // A `value` field beside a string `type` holds project data, which must not be rewritten.
  const isData = (key: string) => key === 'value' && typeof value.type === 'string'
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      isData(key) ? child : transform(key, mapFields(child, transform)),
    ]),
  )
}

export const qualifyContextId = (isolate: number, context: number) => isolate * CONTEXTS_PER_ISOLATE + context

export const qualifyIds = (isolate: number, message: unknown): unknown =>
  mapFields(message, (key, value) => {
    if (typeof value === 'string' && STRING_ID_KEY_PATTERN.test(key)) return `${isolate}/${value}`
    return typeof value === 'number' && CONTEXT_ID_KEY_PATTERN.test(key)
      ? qualifyContextId(isolate, value)
      : value
  })

/** Strips the isolate id from the ids in `qualifiedParams`, and returns it as `isolate` if any had one. */
export function unqualifyIds(qualifiedParams: unknown): { isolate?: number; params: unknown } {
  let isolate: number | undefined
  const params = mapFields(qualifiedParams, (key, value) => {
    if (typeof value === 'string' && STRING_ID_KEY_PATTERN.test(key)) {
      isolate = Number.parseInt(value, 10)
      return value.slice(value.indexOf('/') + 1)
    }
    if (typeof value !== 'number' || !CONTEXT_ID_KEY_PATTERN.test(key)) return value
    isolate = Math.floor(value / CONTEXTS_PER_ISOLATE)
    return value % CONTEXTS_PER_ISOLATE
  })
  return { isolate, params }
}

/** Configuration commands, which are sent to every isolate, including those that start later. */
const PERSISTENT_COMMAND_PATTERN =
  /^(Runtime|Debugger)\.(enable|disable|setBreakpointByUrl|removeBreakpoint|setBreakpointsActive|setPauseOnExceptions|setSkipAllPauses|setAsyncCallStackDepth|setBlackboxPatterns)$/

/** isolated-vm can miss a command that arrives just as a paused isolate blocks. A later command wakes it. */
const WAKE_INTERVAL_MS = 200

export interface DevToolsCommand {
  id: number
  method: string
  params?: unknown
}

interface DebuggedIsolate {
  id: number
  name: string
  process: SandboxProcess
  /** The isolate's id within `process`. */
  localId: number
  context?: JsonObject
  wakeTimer?: NodeJS.Timeout
  pendingCommands: PendingRequests<JsonObject>
}

const REALM_ENDED_RESPONSE = { error: { code: -32000, message: 'The target realm has been disposed.' } }

/** Presents all isolates as one DevTools target, so that the window and its breakpoints outlive any realm. */
export class DebugTarget {
  readonly #isolates = new Map<number, DebuggedIsolate>()
  #persistentCommands: Omit<DevToolsCommand, 'id'>[] = []
  #send?: (message: unknown) => void
  #preloadIsolate?: DebuggedIsolate
  #lastIsolateId = 0

  connect(send: (message: unknown) => void, process: SandboxProcess, preloadIsolateId?: number): void {
    this.#send = send
    this.#preloadIsolate = this.#findIsolate(process, preloadIsolateId)
  }

  /** Disables debugging in every isolate, which resumes the paused ones. */
  disconnect(): void {
    this.#send = undefined
    this.#persistentCommands = []
    for (const isolate of this.#isolates.values()) {
      for (const method of ['Debugger.disable', 'Runtime.disable']) this.#sendCommand(isolate, { method })
      this.#setPaused(isolate, false)
    }
  }

  dispatchCommand({ id, method, params: qualifiedParams }: DevToolsCommand): void {
    const send = this.#send
    const isolates = [...this.#isolates.values()]
    const { isolate: requestedId, params } = unqualifyIds(qualifiedParams)
    const isPersistent = PERSISTENT_COMMAND_PATTERN.test(method)
    const defaultIsolate = isPersistent
      ? this.#preloadIsolate
      : (isolates.find(({ wakeTimer }) => wakeTimer) ?? isolates.at(-1))
    const targetIsolate = this.#isolates.get(requestedId ?? defaultIsolate?.id ?? 0)
    if (targetIsolate)
      this.#sendCommand(targetIsolate, { method, params }, (response) => send?.({ ...response, id }))
    else send?.({ ...REALM_ENDED_RESPONSE, id })
    if (!isPersistent) return
    this.#persistentCommands.push({ method, params })
    for (const isolate of isolates)
      if (isolate !== targetIsolate) this.#replayCommand(isolate, { method, params })
  }

  handleDebugEvent(process: SandboxProcess, { isolate: localId, event }: DebugEventMessage): void {
    if (event.type === 'started') {
      const isolate: DebuggedIsolate = {
        id: ++this.#lastIsolateId,
        name: event.name,
        process,
        localId,
        pendingCommands: new PendingRequests(),
      }
      this.#isolates.set(isolate.id, isolate)
      for (const command of this.#persistentCommands) this.#replayCommand(isolate, command)
      return process.sendCommand({ op: 'attached', isolate: localId })
    }
    const isolate = this.#findIsolate(process, localId)
    if (!isolate) return
    if (event.type === 'ended') return this.#removeIsolate(isolate)
    const message = qualifyIds(isolate.id, JSON.parse(event.json)) as JsonObject
    if (typeof message.id !== 'number') return this.#forwardEvent(isolate, message)
    isolate.pendingCommands.resolve(message.id, message)
  }

  handleProcessExit(process: SandboxProcess): void {
    for (const isolate of this.#isolates.values())
      if (isolate.process === process) this.#removeIsolate(isolate)
  }

  #findIsolate(process: SandboxProcess, localId?: number): DebuggedIsolate | undefined {
    return this.#isolates.values().find((it) => it.process === process && it.localId === localId)
  }

  #sendCommand(
    isolate: DebuggedIsolate,
    command: Omit<DevToolsCommand, 'id'>,
    onResponse?: (response: JsonObject) => void,
  ): void {
    const id = isolate.pendingCommands.add(onResponse)
    isolate.process.sendCommand({
      op: 'debug',
      isolate: isolate.localId,
      json: JSON.stringify({ ...command, id }),
    })
  }

  /** DevTools accepts one response per command, so breakpoints in other isolates are reported as events. */
  #replayCommand(isolate: DebuggedIsolate, command: Omit<DevToolsCommand, 'id'>): void {
    this.#sendCommand(isolate, command, ({ result }) => {
      const { breakpointId, locations } = Object(result)
      for (const location of listArrayObjects(locations))
        this.#send?.({ method: 'Debugger.breakpointResolved', params: { breakpointId, location } })
    })
  }

  #forwardEvent(isolate: DebuggedIsolate, message: JsonObject): void {
    const { method, params } = message
    if (method === 'Debugger.paused' || method === 'Debugger.resumed')
      this.#setPaused(isolate, method === 'Debugger.paused' && Boolean(this.#send))
    if (method === 'Runtime.executionContextCreated') {
      const { context } = Object(params)
      // isolated-vm's internal context runs no project code.
      if (context.name === 'default') return
      isolate.context = Object.assign(context, {
        id: qualifyContextId(isolate.id, context.id),
        name: isolate.name,
      })
    }
    this.#send?.(message)
  }

  #setPaused(isolate: DebuggedIsolate, paused: boolean): void {
    const wakeIsolate = () =>
      isolate.pendingCommands.size && this.#sendCommand(isolate, { method: 'Runtime.getIsolateId' })
    clearInterval(isolate.wakeTimer)
    isolate.wakeTimer = paused ? setInterval(wakeIsolate, WAKE_INTERVAL_MS).unref() : undefined
  }

  #removeIsolate(isolate: DebuggedIsolate): void {
    const { id, context, wakeTimer, pendingCommands } = isolate
    this.#isolates.delete(id)
    pendingCommands.close(REALM_ENDED_RESPONSE)
    if (wakeTimer) this.#forwardEvent(isolate, { method: 'Debugger.resumed', params: {} })
    if (!context) return
    const params = { executionContextId: context.id, executionContextUniqueId: context.uniqueId }
    this.#send?.({ method: 'Runtime.executionContextDestroyed', params })
  }
}
