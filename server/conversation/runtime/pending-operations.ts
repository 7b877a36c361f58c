import type { JsonObject } from '../../../protocol/json.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import type { DeliveryPayload, RealmKind } from '../../../protocol/realm/realm.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import type { ReplayedDelivery } from './realms.ts'

export const LOG_QUOTA_MB = 100
const LOG_QUOTA_BYTES = LOG_QUOTA_MB * MEGABYTE
const REFILL_PER_ACTION_MB = 10
/**
 * The memory size of the smallest delivery's events, so that a chain of small deliveries also exhausts the quota.
 */
const MIN_DELIVERY_BYTES = 2048

/** Limits the bytes that each call, card or page can add to the log and paints without a user action. */
export class LogByteQuota {
  readonly #usedBytes = new Map<string, number>()
  readonly #refillPeriodMs: number
  #lastActionTime = Date.now()
  #lastRefillTime = this.#lastActionTime

  /**
   * For `refillPeriodMs` after each action the user may be watching, and a full quota is refilled over that
   * period.
   */
  constructor(refillPeriodMs: number) {
    this.#refillPeriodMs = refillPeriodMs
  }

  consumeBytes(owner: string, bytes: number): void {
    this.#refillByElapsedTime()
    this.#usedBytes.set(owner, (this.#usedBytes.get(owner) ?? 0) + Math.max(bytes, MIN_DELIVERY_BYTES))
  }

  isExhausted(owner: string): boolean {
    return (this.#usedBytes.get(owner) ?? 0) > LOG_QUOTA_BYTES
  }

  /** A user action refills only part of the quota. Otherwise runaway code would add a full quota per action. */
  refillOnAction(): void {
    this.#refillByElapsedTime()
    this.#lastActionTime = this.#lastRefillTime = Date.now()
    for (const owner of this.#usedBytes.keys()) this.#releaseBytes(owner, REFILL_PER_ACTION_MB * MEGABYTE)
  }

  /** Refills quotas by elapsed time, which keeps animations running. Skips owners whose quota is exhausted. */
  #refillByElapsedTime(): void {
    const until = Math.min(Date.now(), this.#lastActionTime + this.#refillPeriodMs)
    if (until <= this.#lastRefillTime) return
    const bytes = (LOG_QUOTA_BYTES * (until - this.#lastRefillTime)) / this.#refillPeriodMs
    this.#lastRefillTime = until
    for (const owner of this.#usedBytes.keys()) if (!this.isExhausted(owner)) this.#releaseBytes(owner, bytes)
  }

  #releaseBytes(owner: string, bytes: number): void {
    const usedBytes = Math.min(this.#usedBytes.get(owner) ?? 0, LOG_QUOTA_BYTES) - bytes
    if (usedBytes > 0) this.#usedBytes.set(owner, usedBytes)
    else this.#usedBytes.delete(owner)
  }
}

/** After this time without a user action, timers are suspended until the next one, so the log stops growing. */
export const USER_IDLE_TIMEOUT_MS = 5 * 60_000
/** Timers fire on time for a burst of a thousand, and then at most sixty times a second. */
const FIRING_COST_MS = 16
const BURST_MS = 1000 * FIRING_COST_MS

export interface RequestResult {
  ok: boolean
  value: JsonObject
}

export interface PendingOperation {
  realm: RealmKind
  owner: string
  /** Set for a request. */
  signal?: AbortSignal
  /** Set for a timer: the time at which it fires. */
  dueTime?: number
  /** Whether it may complete the last user action. False for an interval and for every operation that it starts. */
  isForeground: boolean
  stop(): void
}

type Deliver = (realm: RealmKind, owner: string, input: () => DeliveryPayload | undefined) => Promise<void>

/** The pending timers and requests of a conversation's realms. Each ends in a delivery. */
export class PendingOperations {
  /** The operations of an owner whose quota is exhausted are suspended. */
  readonly quota = new LogByteQuota(USER_IDLE_TIMEOUT_MS)
  readonly #operations = new Map<string, PendingOperation>()
  readonly #deliver: Deliver
  readonly #onResponse: (signal: AbortSignal) => void
  /** The operation whose delivery is running. */
  #delivering?: PendingOperation
  #suspended: (() => void)[] = []
  #lastActionTime = Date.now()
  #budgetSpentUntil = 0

  /** `onResponse` receives a request's signal when its response is delivered. That does not abort the signal. */
  constructor(deliver: Deliver, onResponse: (signal: AbortSignal) => void) {
    this.#deliver = deliver
    this.#onResponse = onResponse
  }

  recordUserAction(): void {
    this.#lastActionTime = Date.now()
    this.quota.refillOnAction()
    for (const fireTimer of this.#suspended.splice(0)) fireTimer()
  }

  get pending(): PendingOperation[] {
    return [...this.#operations.values()]
  }

  hasOperations(realm: RealmKind): boolean {
    return this.pending.some((operation) => operation.realm === realm)
  }

  startTimer(realm: RealmKind, owner: string, { id, delay, repeats }: EffectByType<'timer'>): void {
    const fireTimer = () => {
      const now = Date.now()
      if (now - this.#lastActionTime > USER_IDLE_TIMEOUT_MS) return void this.#suspended.push(fireTimer)
      this.#budgetSpentUntil = Math.max(this.#budgetSpentUntil, now - BURST_MS) + FIRING_COST_MS
      if (this.#budgetSpentUntil > now) timer = setTimeout(deliverTimer, this.#budgetSpentUntil - now).unref()
      else deliverTimer()
    }
    const deliverTimer = () => deliverResult({ type: 'timer', id })
    let timer = setTimeout(fireTimer, delay).unref()
    const deliverResult = this.#addOperation(id, {
      realm,
      owner,
      dueTime: Date.now() + delay,
      isForeground: !repeats,
      stop: () => clearTimeout(timer),
    })
  }

  startRequest(
    realm: RealmKind,
    owner: string,
    id: number,
    sendRequest: (signal: AbortSignal) => Promise<RequestResult>,
  ): void {
    const controller = new AbortController()
    const { signal } = controller
    const deliverResult = this.#addOperation(id, {
      realm,
      owner,
      signal,
      isForeground: true,
      stop: () => controller.abort(),
    })
    sendRequest(signal).then((result) => deliverResult({ type: 'settle', id, ...result }))
  }

  cancelOperation(realm: RealmKind, id: number): void {
    this.#operations.get(`${realm} ${id}`)?.stop()
    this.#operations.delete(`${realm} ${id}`)
  }

  cancelWhere(predicate: (operation: PendingOperation) => boolean): void {
    for (const [key, operation] of this.#operations) {
      if (!predicate(operation)) continue
      operation.stop()
      this.#operations.delete(key)
    }
  }

  /**
   * Resumes the pending operations of a rebuilt realm. A request is never sent twice, so one without a response
   * fails, unless `resumeDialog` returns true.
   */
  resumeOperations(
    realm: RealmKind,
    replayed: ReplayedDelivery[],
    isLive: (owner: string) => boolean,
    resumeDialog: (owner: string, request: EffectByType<'request'>) => boolean,
  ): void {
    const unfinished = new Map<
      number,
      { owner: string; effect: EffectByType<'timer' | 'request'>; since: number }
    >()
    for (const { event, effects } of replayed) {
      const { delivery } = event
      if (delivery.type === 'timer' || delivery.type === 'settle') unfinished.delete(delivery.id)
      for (const effect of effects) {
        if (effect.type === 'cancel') unfinished.delete(effect.id)
        if (effect.type !== 'timer' && effect.type !== 'request') continue
        unfinished.set(effect.id, { owner: delivery.owner, effect, since: delivery.time })
      }
    }
    for (const [id, { owner, effect, since }] of unfinished) {
      if (this.#operations.has(`${realm} ${id}`) || !isLive(owner)) continue
      if (effect.type === 'timer') {
        this.startTimer(realm, owner, { ...effect, delay: Math.max(0, since + effect.delay - Date.now()) })
      } else if (!resumeDialog(owner, effect))
        this.startRequest(realm, owner, id, async () => ({ ok: false, value: { reason: 'interrupted' } }))
    }
  }

  /** An operation can be cancelled until its delivery starts. */
  #addOperation(id: number, operation: PendingOperation): (input: DeliveryPayload) => void {
    const key = `${operation.realm} ${id}`
    const isCurrent = () => this.#operations.get(key) === operation
    operation.isForeground &&= this.#delivering?.isForeground ?? true
    this.#operations.set(key, operation)
    const deliverResult = async (input: DeliveryPayload) => {
      if (!isCurrent()) return
      await this.#deliver(operation.realm, operation.owner, () => {
        if (!isCurrent()) return undefined
        if (this.quota.isExhausted(operation.owner))
          return void this.#suspended.push(() => deliverResult(input))
        this.#operations.delete(key)
        if (operation.signal) this.#onResponse(operation.signal)
        this.#delivering = operation
        return input
      })
      if (this.#delivering === operation) this.#delivering = undefined
    }
    return deliverResult
  }
}
