import type IsolatedVm from 'isolated-vm'
import { createDiagnostic } from '../../protocol/diagnostics/index.ts'
import { type Delivery, HANDSHAKE_GLOBAL, type RealmKind } from '../../protocol/realm/realm.ts'
import { Debuggee } from './debuggee.ts'
import { type FatalErrorKind, type RawDeliveryResult, SLICES_PER_DELIVERY } from './messages.ts'
import { acquireIsolate, isInspected, ivm, type PooledIsolate, releaseIsolate } from './pool.ts'
import type { DeviceStorage } from './storage.ts'

export const REALM_BUNDLES: Record<RealmKind, string> = {
  interfaces: 'interfaces.js',
  cards: 'cards.js',
  'dynamic-cards': 'cards.js',
  app: 'app.js',
  cloud: 'cloud.js',
}

const MAX_EFFECTS_LENGTH = 32 * 1024 * 1024
/** isolated-vm's message for a thrown value that it cannot copy out of the isolate. */
const NON_ERROR_THROWN_PATTERN = /^An object was thrown from supplied code.*/s
const NON_ERROR_REJECTION_MESSAGE =
  'a promise was rejected with a plain object, such as the result of a failed wx call. Catch it.'
const MAX_REJECTIONS = 20
/** Resolving a path blocks the server, and each response is cached. */
const MAX_QUERY_LENGTH = 4096
const QUERY_TOO_LONG_RESPONSE = JSON.stringify({
  diagnostics: [
    createDiagnostic('module-not-found', `No module has a path of over ${MAX_QUERY_LENGTH} characters.`),
  ],
})

/** The reference stays inside this closure, since it would give project code access to the process. */
const BOOTSTRAP_SOURCE = `'use strict'
  const load = (kind, query) => $0.applySyncPromise(undefined, [kind, query])
  const handshake = globalThis.${HANDSHAKE_GLOBAL} = { host: { load, read: $1, write: $2, usage: $3 } }
  return (json) => json ? handshake.guest.deliver(json) : handshake.guest.drain()`

/** The services of its conversation that a realm may use. */
export interface RealmServices {
  storage: DeviceStorage
  load(kind: string, query: string): Promise<string>
}

/** One realm in its own isolate. Its code runs only on the isolate's thread, so it blocks no other realm. */
export class RealmIsolate {
  /** Set before the first delivery. Until then the realm is a spare that any conversation may acquire. */
  services!: RealmServices
  readonly #pooledIsolate: PooledIsolate
  readonly #entry: Promise<IsolatedVm.Reference>
  /** The handles that keep the realm's context alive. */
  readonly #handles: { release(): void }[] = []
  #rejections: RawDeliveryResult['rejections'] = []
  #fatalError?: FatalErrorKind
  #debuggee?: Debuggee
  #isIdle = false
  #deadline = 0
  #watchdog?: NodeJS.Timeout

  constructor(bundle: string) {
    this.#pooledIsolate = acquireIsolate(bundle)
    this.#pooledIsolate.onRejection = (error) => this.#recordRejection(error)
    this.#entry = this.#createContext()
    this.#entry.catch(() => {})
  }

  async #createContext(): Promise<IsolatedVm.Reference> {
    const { isolate, script: compiled } = this.#pooledIsolate
    const [context, script] = await Promise.all([isolate.createContext({ inspector: isInspected }), compiled])
    const host = [
      new ivm.Reference((kind: string, query: string) => this.#loadResource(kind, query)),
      new ivm.Callback((key: unknown) => this.services.storage.read(String(key))),
      new ivm.Callback((key: unknown, json: unknown) =>
        this.services.storage.write(String(key), json === null ? null : String(json)),
      ),
      new ivm.Callback(() => this.services.storage.usage()),
    ]
    const [entry] = await Promise.all([
      context.evalClosure(BOOTSTRAP_SOURCE, host, { result: { reference: true } }),
      script.run(context),
    ])
    this.#handles.push(entry, context)
    return entry
  }

  /** Suspends the watchdog while the server compiles, since that time does not count against the realm. */
  #loadResource(kind: string, query: string): Promise<string> {
    if (query.length > MAX_QUERY_LENGTH) return Promise.resolve(QUERY_TOO_LONG_RESPONSE)
    const loaded = this.services.load(kind, query)
    if (kind === 'file') return loaded
    clearTimeout(this.#watchdog)
    const remainingMs = this.#deadline - performance.now()
    return loaded.finally(() => this.#startWatchdog(remainingMs))
  }

  /**
   * isolated-vm's own timeout is suspended during each host call, and does not cover the getters of a rejected
   * value.
   */
  #startWatchdog(remainingMs: number): void {
    this.#deadline = performance.now() + remainingMs
    if (isInspected || this.#fatalError) return
    if (remainingMs > 0) this.#watchdog = setTimeout(() => this.dispose('endless-loop'), remainingMs)
    else this.dispose('endless-loop')
  }

  #recordRejection(error: unknown): void {
    const { message = error, stack } = Object(error)
    if (this.#rejections.length >= MAX_REJECTIONS) return
    this.#rejections.push({
      message: String(message).replace(NON_ERROR_THROWN_PATTERN, NON_ERROR_REJECTION_MESSAGE),
      stack: typeof stack === 'string' ? stack : undefined,
    })
  }

  async deliver(delivery: Delivery, sliceMs: number): Promise<Omit<RawDeliveryResult, 'writes'>> {
    const timeout = isInspected ? undefined : sliceMs
    this.#rejections = []
    this.#isIdle = false
    try {
      const entry = await this.#entry
      if (isInspected && delivery.type === 'start' && !this.#fatalError) {
        this.#debuggee = new Debuggee(this.#pooledIsolate.isolate, delivery.setup.kind)
        await this.#debuggee.attached.promise
      }
      this.#startWatchdog(SLICES_PER_DELIVERY * sliceMs)
      // The isolate runs its tasks in order, each with its microtasks, so both can be queued at once.
      const [, effects] = await Promise.all([
        entry.apply(undefined, [JSON.stringify(delivery)], { timeout }),
        entry.apply(undefined, [], { timeout }),
      ]).finally(() => clearTimeout(this.#watchdog))
      if (typeof effects !== 'string') this.dispose('realm-corrupt')
      else if (effects.length > MAX_EFFECTS_LENGTH) this.dispose('out-of-memory')
      else {
        this.#isIdle = true
        return { effects, rejections: this.#rejections }
      }
    } catch (error) {
      const timedOut = /timed out/.test(String(error))
      this.dispose(
        timedOut
          ? 'endless-loop'
          : this.#pooledIsolate.isolate.isDisposed
            ? 'out-of-memory'
            : 'realm-corrupt',
      )
    }
    return { rejections: [], fatalError: this.#fatalError }
  }

  dispose(fatalError: FatalErrorKind = 'dropped'): void {
    if (this.#fatalError) return
    this.#fatalError = fatalError
    this.#debuggee?.dispose()
    const { isolate } = this.#pooledIsolate
    if (isolate.isDisposed) return
    // An inspected isolate is not reused, since DevTools would list this realm's scripts under the next realm.
    if (!this.#isIdle || isInspected) return isolate.dispose()
    for (const handle of this.#handles) handle.release()
    releaseIsolate(this.#pooledIsolate)
  }
}
