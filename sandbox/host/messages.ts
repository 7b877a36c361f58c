import type { JsonObject } from '../../protocol/json.ts'
import type { Delivery, RealmKind } from '../../protocol/realm/realm.ts'
import type { Storage, StorageWrite } from '../../protocol/wx/device.ts'

/** Batches the messages of one event loop iteration, since each `write` wakes the other process. */
export function createBatchedSender<Message>(
  write: (messages: Message[]) => void,
): (message: Message) => void {
  const pendingMessages: Message[] = []
  return (message) => {
    if (pendingMessages.push(message) === 1) setImmediate(() => write(pendingMessages.splice(0)))
  }
}

/** Counts only the `wx` calls that leave the realm. */
export const MAX_WX_CALLS_PER_DELIVERY = 5000
/** Far deeper values would overflow the server's stack whenever the log is copied or exported. */
export const MAX_EFFECT_DEPTH = 250

/** Why a delivery did not finish. Its realm has been disposed of. */
export type FatalErrorKind =
  'endless-loop' | 'runaway' | 'too-deep' | 'out-of-memory' | 'sandbox-died' | 'realm-corrupt' | 'dropped'

export interface RawDeliveryResult {
  /** The realm's JSON output, not yet validated. */
  effects?: string
  /** The unhandled promise rejections during the delivery. */
  rejections: { message: string; stack?: string }[]
  writes: StorageWrite[]
  fatalError?: FatalErrorKind
}

/** `schemaError` is the reason why the schema could not be applied. */
export interface SchemaValidationResult {
  errors: string[]
  schemaError?: string
}

/** The requests to the sandbox process, with their response types. */
export interface SandboxRequests {
  deliver: {
    request: { session: number; realm: RealmKind; delivery: Delivery; sliceMs: number }
    response: RawDeliveryResult
  }
  validate: { request: { schema: string; value: unknown }; response: SchemaValidationResult }
  preload: { request: { functions: string[] }; response: number | undefined }
  hold: { request: object; response: boolean }
  ping: { request: object; response: true }
}

export type SandboxResponse = SandboxRequests[keyof SandboxRequests]['response']

export type LoadedResource = { json: string; cacheable: boolean }

export type SandboxCommand =
  /** Also replaces the storage of an open session. `project` is a key for cached resources. */
  | { op: 'open'; session: number; project: string; storage: Storage }
  | { op: 'write'; session: number; writes: StorageWrite[] }
  | { op: 'drop'; session: number; realm: RealmKind }
  | { op: 'close'; session: number }
  /** Prepares an isolate for the next realm of this kind. */
  | { op: 'warm'; realm: RealmKind }
  /** A command of the DevTools protocol. */
  | { op: 'debug'; isolate: number; json: string }
  | { op: 'attached'; isolate: number }
  | ({ op: 'resource'; id: number } & LoadedResource)

export type MessageToSandbox =
  | SandboxCommand
  | {
      [Op in keyof SandboxRequests]: { op: Op; id: number } & SandboxRequests[Op]['request']
    }[keyof SandboxRequests]

export interface DebugEventMessage {
  isolate: number
  event: { type: 'started'; name: string } | { type: 'message'; json: string } | { type: 'ended' }
}

export type MessageFromSandbox =
  | ({ op: 'debug' } & DebugEventMessage)
  /** `blockingMs` is how long the main thread may now be blocked, in addition to the heartbeat timeout. */
  | { op: 'heartbeat'; blockingMs: number }
  | { op: 'response'; id: number; response: SandboxResponse }
  | { op: 'load'; id: number; session: number; kind: string; query: JsonObject }

/** A delivery is two tasks, and each has its own time slice. */
export const SLICES_PER_DELIVERY = 2

/** The heap limit of one realm. */
export const REALM_MEMORY_MB = 128
