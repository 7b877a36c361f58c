import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { NewEvent } from '../../../protocol/events/events.ts'
import { isTooDeep, type JsonObject, MAX_JSON_DEPTH } from '../../../protocol/json.ts'
import { TaskQueue } from '../../../protocol/task-queue.ts'
import type { PauseCondition, ResumeMode } from '../../../protocol/wire.ts'
import type { StorageWrite } from '../../../protocol/wx/device.ts'
import { DeviceStorage } from '../../../sandbox/host/storage.ts'
import { computeStorage, type EventLog } from '../log/event-log.ts'
import type { RuntimeContext } from './context.ts'

interface PausedCall {
  call: NewEvent<'call'>
  turn: AbortSignal
  release(args: JsonObject): void
}

/** Pauses calls before they run, like a debugger's breakpoints. */
export class CallBreakpoints {
  /** The breakpoint is not logged, so a conversation that is reopened without an inspector never pauses. */
  condition: PauseCondition = false
  readonly #log: EventLog
  /** The developer's last resume mode in each turn, keyed by the turn's signal. */
  readonly #resumeModes = new WeakMap<AbortSignal, ResumeMode>()
  readonly #queue = new TaskQueue()
  #pausedCall?: PausedCall

  constructor(log: EventLog) {
    this.#log = log
  }

  /**
   * Resolves with the arguments to run with. Parallel calls are checked in order, so those after a paused call
   * wait.
   */
  waitIfPaused(call: NewEvent<'call'>, turn: AbortSignal): Promise<JsonObject> {
    return this.#queue.add(() =>
      this.#shouldPause(call, turn) ? this.#pauseCall(call, turn) : call.arguments,
    )
  }

  resumeCall(id: string, resumeMode: ResumeMode, args?: JsonObject): void {
    if (this.#pausedCall?.call.id !== id) throw new MpsimError('call-not-paused', { id })
    const { call, turn, release } = this.#pausedCall
    const edited = JSON.stringify(args) === JSON.stringify(call.arguments) ? undefined : args
    this.#log.append({ type: 'resumed', call: id, arguments: edited })
    this.#resumeModes.set(turn, resumeMode)
    release(edited ?? call.arguments)
  }

  #shouldPause({ skill, name }: NewEvent<'call'>, turn: AbortSignal): boolean {
    const resumeMode = this.#resumeModes.get(turn)
    if (turn.aborted) return false
    return (
      resumeMode === 'step' ||
      this.condition === `${skill}/${name}` ||
      (this.condition === true && !resumeMode)
    )
  }

  #pauseCall(call: NewEvent<'call'>, turn: AbortSignal): Promise<JsonObject> {
    const { promise, resolve } = Promise.withResolvers<JsonObject>()
    const onAbort = () => release(call.arguments)
    const release = (args: JsonObject) => {
      turn.removeEventListener('abort', onAbort)
      this.#pausedCall = undefined
      resolve(args)
    }
    turn.addEventListener('abort', onAbort)
    this.#pausedCall = { call, turn, release }
    this.#log.append({ type: 'paused', call: call.id })
    return promise
  }
}

const RECLAIMED_MESSAGE =
  'The runtime was reclaimed. The session id is new, and module state is reset. Storage is preserved.'

/** Returns the JSON text that `wx.setStorageSync` would have stored for the same value. */
function normalizeStorageJson(key: string, json: string): string {
  try {
    const value: unknown = JSON.parse(json)
    if (isTooDeep(value)) throw new MpsimError('json-too-deep', { max: MAX_JSON_DEPTH })
    return JSON.stringify(value)
  } catch (error) {
    throw new MpsimError('storage-value-invalid', { key, cause: error })
  }
}

/**
 * Changes storage between two deliveries. Writes nothing if one write exceeds a quota, or a key of `expected` has
 * another value.
 */
export function editStorage(
  { log, realms }: RuntimeContext,
  requestedWrites: readonly StorageWrite[],
  expected: readonly StorageWrite[] = [],
): Promise<void> {
  return realms.runBetweenDeliveries((sandbox) => {
    const storage = computeStorage(log.events)
    for (const [key, json] of expected) {
      if ((storage[key] ?? null) === json) continue
      throw new MpsimError(json === null ? 'storage-key-exists' : 'storage-value-changed', { key })
    }
    const stagedStorage = new DeviceStorage(storage)
    for (const [key, json] of requestedWrites) {
      const writeError = stagedStorage.write(key, json === null ? null : normalizeStorageJson(key, json))
      if (writeError) throw new MpsimError('storage-quota-exceeded', { key, errMsg: writeError })
    }
    const writes = stagedStorage.takeWrites()
    if (!writes.length) return
    log.commit({ type: 'storage', writes, edited: true })
    sandbox?.write(writes)
  })
}

/** Resets every realm, as WeChat does to an idle Mini Program. A card is remounted on its next tap. */
export function resetRuntime({ log, realms }: RuntimeContext): Promise<void> {
  return realms.runBetweenDeliveries(() => {
    log.append({ type: 'reclaimed' })
    for (const realm of realms.started) realms.resetRealm(realm, 'the runtime was reclaimed')
    log.addDiagnostic(undefined, createDiagnostic('runtime-reclaimed', RECLAIMED_MESSAGE))
  })
}

/** Skills can listen for network changes between calls. The last call owns the effects of their listeners. */
export async function notifyNetworkChange({ log, realms }: RuntimeContext): Promise<void> {
  const owner = log.listEvents('call').at(-1)?.id
  if (!owner || !realms.started.includes('interfaces')) return
  await realms.deliver('interfaces', owner, () => ({ type: 'device' })).catch(() => {})
}
