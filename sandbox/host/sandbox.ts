import { addAbortListener } from 'node:events'
import { isTooDeep, type JsonObject } from '../../protocol/json.ts'
import { type Effect, effectsSchema } from '../../protocol/realm/effects.ts'
import type { Delivery, RealmKind } from '../../protocol/realm/realm.ts'
import type { Resource, ResourceKind, Resources } from '../../protocol/realm/resources.ts'
import { TaskQueue } from '../../protocol/task-queue.ts'
import type { Storage, StorageWrite } from '../../protocol/wx/device.ts'
import type { ExternalFile } from '../../protocol/wx/local-files.ts'
import type { Deadline } from './deadline.ts'
import {
  type FatalErrorKind,
  MAX_EFFECT_DEPTH,
  MAX_WX_CALLS_PER_DELIVERY,
  type RawDeliveryResult,
  type SchemaValidationResult,
  SLICES_PER_DELIVERY,
} from './messages.ts'
import { type Locale, SandboxProcess } from './process.ts'

export interface ResourceProvider {
  hash: string
  resource<Kind extends ResourceKind>(kind: Kind, query: Resources[Kind]['query']): Promise<Resource<Kind>>
  readFile?(path: string): Promise<ExternalFile>
}

export interface DeliveryResult {
  effects: Effect[]
  writes: StorageWrite[]
  fatalError?: FatalErrorKind
  /** The approximate JSON size of the delivery, its effects and its writes. */
  bytes?: number
}

/** Storing or executing each of these effects blocks the server, so their count per delivery is limited. */
const RATE_LIMITED_EFFECT_TYPES = new Set<Effect['type']>([
  'act',
  'request',
  'documents',
  'middleware',
  'console',
])

const VALIDATION_TIMEOUT_MS = 30_000
/** The time allowed for a delivery's response beyond its slices: to start its isolate, or to dispose of it. */
export const DELIVERY_MARGIN_MS = 10_000

let lastSessionId = 0

/** When `signal` aborts, resolves at once with no errors: the caller must then not use `value`. */
export async function validateInSandbox(
  locale: Locale,
  schema: JsonObject,
  value: unknown,
  signal?: AbortSignal,
): Promise<SchemaValidationResult> {
  let abortListener: Disposable | undefined
  const aborted = new Promise<SchemaValidationResult>((resolve) => {
    abortListener = signal && addAbortListener(signal, () => resolve({ errors: [] }))
  })
  function requestValidation() {
    const sandbox = SandboxProcess.getOrStart(locale)
    const response = sandbox.sendRequest('validate', { schema: JSON.stringify(schema), value })
    sandbox.enforceDeadline(response, VALIDATION_TIMEOUT_MS)
    return sandbox.waitForResponse(Promise.race([response, aborted]))
  }
  try {
    // Retries once: the process is shared, so its exit may be unrelated to this schema.
    const validation = (await requestValidation()) ?? (await requestValidation())
    return validation ?? { errors: [], schemaError: 'the sandbox process ended' }
  } finally {
    abortListener?.[Symbol.dispose]()
  }
}

function parseEffects(json: string): Effect[] | FatalErrorKind {
  try {
    const effects = effectsSchema.parse(JSON.parse(json))
    if (effects.filter(({ type }) => RATE_LIMITED_EFFECT_TYPES.has(type)).length > MAX_WX_CALLS_PER_DELIVERY)
      return 'runaway'
    return isTooDeep(effects, MAX_EFFECT_DEPTH) ? 'too-deep' : effects
  } catch {
    return 'realm-corrupt'
  }
}

interface PendingDelivery {
  realm: RealmKind
  timeoutMs: number
  /** Starts when the session's earlier deliveries have their responses. */
  deadline?: Deadline
  resolve(response: RawDeliveryResult | undefined): void
}

/** One conversation's realms and storage inside the sandbox process. It becomes unusable when that process exits. */
export class Sandbox {
  readonly #process: SandboxProcess
  readonly #sessionId = ++lastSessionId
  readonly #projectHash: string
  /** The deliveries that have no response yet, in the order in which the process runs them. */
  readonly #pending = new Set<PendingDelivery>()
  readonly #deadlineQueue = new TaskQueue()

  constructor(provider: ResourceProvider, locale: Locale, storage: Storage, onProcessExit = () => {}) {
    this.#process = SandboxProcess.getOrStart(locale)
    this.#projectHash = provider.hash
    const loadResource = async (kind: string, query: JsonObject) => {
      if (kind === 'file')
        return {
          json: JSON.stringify((await provider.readFile?.(String(query.path))) ?? {}),
          cacheable: false,
        }
      const resource = await provider.resource(
        kind as ResourceKind,
        query as Resources[ResourceKind]['query'],
      )
      // The process does not count a load's round trip against the slice, so the deadline starts again.
      const [current] = this.#pending
      if (current?.deadline) current.deadline.remainingMs = current.timeoutMs
      const cacheable = !resource.diagnostics.some((it) => it.code === 'compile-failed')
      return { json: JSON.stringify(resource), cacheable }
    }
    this.#process.clients.set(this.#sessionId, { load: loadResource, onProcessExit })
    this.replaceStorage(storage)
  }

  get alive(): boolean {
    return this.#process.alive
  }

  replaceStorage(storage: Storage): void {
    this.#process.sendCommand({
      op: 'open',
      session: this.#sessionId,
      project: this.#projectHash,
      storage: { ...storage },
    })
  }

  write(writes: StorageWrite[]): void {
    this.#process.sendCommand({ op: 'write', session: this.#sessionId, writes })
  }

  /** `sliceMs` is the maximum time that the realm may run without yielding. */
  async deliver(realm: RealmKind, delivery: Delivery, sliceMs: number): Promise<DeliveryResult> {
    const rawResult = await this.#process.waitForResponse(this.#sendDelivery(realm, delivery, sliceMs))
    if (!rawResult) return { effects: [], writes: [], fatalError: 'sandbox-died' }
    const { writes, fatalError, rejections } = rawResult
    const effects = fatalError ? [] : parseEffects(rawResult.effects ?? '')
    if (typeof effects === 'string') return { effects: [], writes, fatalError: effects }
    const uncaught = effectsSchema.parse(rejections.map((rejection) => ({ type: 'uncaught', ...rejection })))
    const bytes = (rawResult.effects?.length ?? 0) + JSON.stringify([delivery, writes]).length
    return { effects: [...uncaught, ...effects], writes, fatalError, bytes }
  }

  /** Disposes of `realm` immediately, even while its code runs. */
  drop(realm: RealmKind): void {
    this.#process.sendCommand({ op: 'drop', session: this.#sessionId, realm })
    const [current] = this.#pending
    if (current?.realm === realm && current.deadline)
      current.deadline.remainingMs = Math.min(current.deadline.remainingMs, DELIVERY_MARGIN_MS)
  }

  /** Pending deliveries resolve at once as dropped. Their deadlines still apply to the process. */
  close(): void {
    for (const { resolve } of this.#pending) resolve({ rejections: [], writes: [], fatalError: 'dropped' })
    this.#process.sendCommand({ op: 'close', session: this.#sessionId })
    // This session's pending loads are cached for other sessions, so they still need a response.
    this.#deadlineQueue.add(() => this.#process.clients.delete(this.#sessionId))
  }

  #sendDelivery(
    realm: RealmKind,
    delivery: Delivery,
    sliceMs: number,
  ): Promise<RawDeliveryResult | undefined> {
    const response = this.#process.sendRequest('deliver', {
      session: this.#sessionId,
      realm,
      delivery,
      sliceMs,
    })
    return new Promise((resolve) => {
      const pending: PendingDelivery = {
        realm,
        timeoutMs: SLICES_PER_DELIVERY * sliceMs + DELIVERY_MARGIN_MS,
        resolve,
      }
      this.#pending.add(pending)
      this.#deadlineQueue.add(async () => {
        pending.deadline = this.#process.enforceDeadline(response, pending.timeoutMs)
        resolve(await response)
        this.#pending.delete(pending)
      })
    })
  }
}
