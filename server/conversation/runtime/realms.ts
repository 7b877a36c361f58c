import { hash } from 'node:crypto'
import type { LogEvent, NewEvent } from '../../../protocol/events/events.ts'
import type { Effect } from '../../../protocol/realm/effects.ts'
import type { Delivery, DeliveryPayload, RealmKind, RealmSetup } from '../../../protocol/realm/realm.ts'
import { TaskQueue } from '../../../protocol/task-queue.ts'
import type { Device } from '../../../protocol/wx/device.ts'
import type { FatalErrorKind } from '../../../sandbox/host/messages.ts'
import { type DeliveryResult, Sandbox } from '../../../sandbox/host/sandbox.ts'
import type { DeviceFileManager } from '../../device/files.ts'
import { createResourceProvider } from '../../device/packaged-files.ts'
import type { Project } from '../../project/project.ts'
import { computeStorage, type EventLog } from '../log/event-log.ts'

/** Each delivery finished in time when it was logged, so this limit only stops one that no longer does. */
const REPLAY_TIME_SLICE_MS = 15_000

export interface ReplayedDelivery extends DeliveryResult {
  event: LogEvent<'delivery'>
}

export const isOutwardEffect = ({ type }: Effect): boolean =>
  type === 'act' || type === 'handoff' || type === 'served'

export type TimerEffect = Extract<Effect, { type: 'timer' | 'cancel' }>

export const isTimerEffect = (effect: Effect): effect is TimerEffect =>
  effect.type === 'timer' || effect.type === 'cancel'

export const isTraceEffect = ({ type }: Effect): boolean => type === 'read' || type === 'missing-handler'

export function replayDelivery(sandbox: Sandbox, event: LogEvent<'delivery'>): Promise<ReplayedDelivery> {
  return sandbox
    .deliver(event.realm, event.delivery, REPLAY_TIME_SLICE_MS)
    .then((result) => ({ ...result, event }))
}

/**
 * Restores `realm` to its logged state by replaying from its `start` delivery at seq `from`. Its effects are
 * returned, not applied. Other realms do not run: their storage writes come from the log.
 */
function rebuildRealm(sandbox: Sandbox, events: readonly LogEvent[], realm: RealmKind, from: number) {
  sandbox.replaceStorage(computeStorage(events.slice(0, from)))
  const replayed: Promise<ReplayedDelivery>[] = []
  for (const event of events.slice(from)) {
    if (event.type === 'delivery' && event.realm === realm) replayed.push(replayDelivery(sandbox, event))
    if (event.type === 'storage') sandbox.write(event.writes)
  }
  sandbox.replaceStorage(computeStorage(events))
  return Promise.all(replayed)
}

/** The logged state of a realm that has started and has not been reset since. */
interface RealmLifetime {
  /** The seq of its `start` delivery. */
  from: number
  /** The owners that received a delivery in this lifetime and were not unmounted, oldest first. */
  getOwners: Set<string>
  device?: Device
}

export interface RealmListener {
  getTimeSliceMs(realm: RealmKind): number
  /** Called after the delivery is logged. `bytes` is the size of the delivery and its effects. */
  onEffects(realm: RealmKind, owner: string, effects: Effect[], bytes: number): void
  /** The realm was rebuilt by replay. None of the `replayed` effects has been applied. */
  onRebuilt(realm: RealmKind, replayed: ReplayedDelivery[]): void
  /** A delivery did not finish. It is not logged, so the realm can be rebuilt to its previous state. */
  onFatalError(realm: RealmKind, owner: string, fatality: FatalErrorKind): void
  onReset(realm: RealmKind, reason: string): void
  onSandboxExit(): void
}

/** Executes and logs a conversation's deliveries, one at a time. Starts or rebuilds a realm on demand. */
export class RealmManager {
  #project: Project
  readonly #log: EventLog
  readonly #files: DeviceFileManager
  readonly #listener: RealmListener
  readonly #lifetimes = new Map<RealmKind, RealmLifetime>()
  /** The realms whose state in `#sandbox` matches the log. */
  readonly #running = new Set<RealmKind>()
  #sandbox?: Sandbox
  readonly #queue = new TaskQueue()
  #closed = false
  /** Whether the current delivery has already been retried after a sandbox process exit. */
  #retried = false

  constructor(project: Project, log: EventLog, files: DeviceFileManager, listener: RealmListener) {
    this.#files = files
    this.#project = project
    this.#log = log
    this.#listener = listener
    for (const event of log.events) {
      if (event.type === 'delivery') this.#trackDelivery(event.realm, event.delivery, event.seq)
      if (event.type === 'realm-reset') this.#lifetimes.delete(event.realm)
    }
  }

  get started(): RealmKind[] {
    return [...this.#lifetimes.keys()]
  }

  get running(): RealmKind[] {
    return [...this.#running]
  }

  getOwners(realm: RealmKind): ReadonlySet<string> {
    return this.#lifetimes.get(realm)?.getOwners ?? new Set()
  }

  hasOwner(realm: RealmKind, owner: string): boolean {
    return this.getOwners(realm).has(owner)
  }

  /**
   * Calls `input` when the delivery is dequeued and the realm is ready. If it returns undefined, nothing is
   * delivered.
   */
  deliver(realm: RealmKind, owner: string, input: () => DeliveryPayload | undefined): Promise<void> {
    const done = this.#queue.add(async () => {
      this.#retried = false
      if (this.#closed || !(await this.#prepareRealm(realm, owner))) return
      const payload = input()
      if (payload) await this.#executeDelivery(realm, owner, payload)
    })
    // The realms may now be ahead of the log, so they are rebuilt from it. This runs before the next task.
    done.catch(() => this.#disconnect())
    return done
  }

  /** Queues `task` among the deliveries, so that the log has the order that the realms observed. */
  runBetweenDeliveries(task: (sandbox?: Sandbox) => void): Promise<void> {
    return this.#queue.add(() => (this.#closed ? undefined : task(this.#sandbox)))
  }

  /** Later deliveries run this version of `project`, in realms that are rebuilt from the log. */
  setProject(project: Project): void {
    if (project.hash !== this.#project.hash) this.releaseIsolates()
    this.#project = project
  }

  /** Releases the isolates after the queued deliveries. */
  releaseIsolates(): void {
    this.#queue.add(() => this.#disconnect())
  }

  /** Resolves when no delivery is queued or running. */
  waitUntilIdle(): Promise<void> {
    return this.#queue.waitUntilIdle()
  }

  /** Discards a realm's state permanently and immediately, even while its code runs. */
  resetRealm(realm: RealmKind, reason: string): void {
    this.#sandbox?.drop(realm)
    this.#running.delete(realm)
    if (this.#lifetimes.delete(realm)) this.#log.append({ type: 'realm-reset', realm, reason })
    this.#listener.onReset(realm, reason)
  }

  async close(): Promise<void> {
    this.#closed = true
    this.#sandbox?.close()
    await this.waitUntilIdle()
  }

  #disconnect(): void {
    this.#sandbox?.close()
    this.#sandbox = undefined
  }

  #connect(): Sandbox {
    if (this.#sandbox?.alive) return this.#sandbox
    this.#running.clear()
    const code = createResourceProvider(this.#project, (path) => this.#files.readTemporaryFile(path)?.bytes)
    this.#sandbox = new Sandbox(code, this.#log.device, computeStorage(this.#log.events), () =>
      this.#listener.onSandboxExit(),
    )
    return this.#sandbox
  }

  async #prepareRealm(realm: RealmKind, owner: string): Promise<boolean> {
    const sandbox = this.#connect()
    const lifetime = this.#lifetimes.get(realm)
    if (this.#running.has(realm)) return true
    if (lifetime) {
      const replayed = await rebuildRealm(sandbox, this.#log.events, realm, lifetime.from)
      if (this.#closed) return false
      if (this.#consumeRetry(realm, sandbox)) return this.#prepareRealm(realm, owner)
      if (lifetime === this.#lifetimes.get(realm) && replayed.every(({ fatalError }) => !fatalError)) {
        this.#running.add(realm)
        this.#listener.onRebuilt(realm, replayed)
        return true
      }
      this.resetRealm(realm, 'it could not be rebuilt from the log')
    }
    this.#running.add(realm)
    return this.#executeDelivery(realm, owner, { type: 'start', setup: this.#createRealmSetup(realm) })
  }

  /**
   * Allows one retry after the sandbox process exits. The process is shared, so this code seldom caused the exit,
   * and an interrupted delivery has no effects. The `interfaces` realm and its calls have already been aborted.
   */
  #consumeRetry(realm: RealmKind, sandbox: Sandbox): boolean {
    if (sandbox.alive || this.#retried || realm === 'interfaces') return false
    this.#retried = true
    return true
  }

  #createRealmSetup(kind: RealmKind): RealmSetup {
    const { seed, profile } = this.#log.start
    const deriveHash = (...parts: unknown[]) => hash('sha256', [seed, ...parts].join(), 'buffer')
    return {
      kind,
      profile,
      life: this.#log.events.length,
      seed: deriveHash(kind, this.#log.events.length).readInt32BE(),
      sessionId: deriveHash('session', ...this.#log.listEvents('reclaimed').map(({ seq }) => seq)).toString(
        'hex',
        0,
        16,
      ),
      skills: this.#project.skills.map(({ path }) => path),
    }
  }

  async #executeDelivery(realm: RealmKind, owner: string, input: DeliveryPayload): Promise<boolean> {
    const { device } = this.#log
    const isDeviceCurrent = JSON.stringify(this.#lifetimes.get(realm)?.device) === JSON.stringify(device)
    const delivery: Delivery = { ...input, owner, time: this.#log.now(), ...(!isDeviceCurrent && { device }) }
    const sandbox = this.#sandbox as Sandbox
    const result = await sandbox.deliver(realm, delivery, this.#listener.getTimeSliceMs(realm))
    if (this.#closed) return false
    if (result.fatalError && this.#running.has(realm) && this.#consumeRetry(realm, sandbox)) {
      const lifetime = this.#lifetimes.get(realm)
      const ready = await this.#prepareRealm(realm, owner)
      if (!ready || input.type === 'start') return ready
      if (lifetime === this.#lifetimes.get(realm)) return this.#executeDelivery(realm, owner, input)
    }

    const { effects, writes } = result
    const fatality = this.#running.has(realm) ? result.fatalError : 'dropped'
    const storageEvents: NewEvent[] = writes.length
      ? [{ type: 'storage', writes, ...(fatality && { unfinished: true }) }]
      : []
    if (fatality) {
      this.#running.delete(realm)
      this.#log.append(...storageEvents)
      this.#listener.onFatalError(realm, owner, fatality)
      return false
    }
    const seq = this.#log.events.length
    const outward = effects.filter(isOutwardEffect)
    const trace = effects.filter(isTraceEffect)
    const timers = effects.filter(isTimerEffect)
    this.#log.append(
      {
        type: 'delivery',
        realm,
        delivery,
        timers,
        ...(outward.length && { outward }),
        ...(trace.length && { trace }),
      },
      ...storageEvents,
    )
    this.#trackDelivery(realm, delivery, seq)
    this.#listener.onEffects(realm, owner, effects, result.bytes ?? 0)
    return true
  }

  #trackDelivery(realm: RealmKind, { type, owner, device }: Delivery, seq: number): void {
    if (type === 'start') this.#lifetimes.set(realm, { from: seq, getOwners: new Set() })
    const lifetime = this.#lifetimes.get(realm)
    if (type === 'unmount') lifetime?.getOwners.delete(owner)
    else if (type !== 'start') lifetime?.getOwners.add(owner)
    if (lifetime && device) lifetime.device = device
  }
}
