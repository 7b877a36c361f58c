import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { EventType, LogEvent, NewEvent } from '../../../protocol/events/events.ts'
import type { ConversationNotification } from '../../../protocol/events/notification.ts'
import { isAppOwner, Transcript } from '../../../protocol/events/transcript.ts'
import { DEFAULT_DEVICE, type Storage, type StorageWrite } from '../../../protocol/wx/device.ts'
import { BehaviorChecker } from '../../agent/behavior/behavior-checker.ts'
import { ModelHistory } from '../../agent/history.ts'

const RETRY_INTERVAL_MS = 500

/**
 * A write buffer between a log and its store. While the store fails, as on a full disk, it queues events and their
 * notifications, so that no timer or callback has to handle a failed write.
 */
export class WriteBacklog {
  /** The write error, while events are queued. */
  failure?: Error
  #events: LogEvent[] = []
  readonly #notifications: ConversationNotification[] = []
  #save: (events: LogEvent[]) => void
  readonly #notify: (notification: ConversationNotification) => void
  readonly #waiters: (() => void)[] = []
  #retryTimer?: NodeJS.Timeout

  constructor(save: (events: LogEvent[]) => void, notify: (notification: ConversationNotification) => void) {
    this.#save = save
    this.#notify = notify
  }

  get size(): number {
    return this.#events.length
  }

  /** Stores `events`, or queues them for a retry. */
  saveOrQueue(events: LogEvent[]): void {
    try {
      if (this.failure) this.#events.push(...events)
      else this.#save(events)
    } catch (error) {
      this.failure = error as Error
      this.#events = [...events]
      this.#retryTimer = setInterval(
        () => Promise.try(() => this.flush()).catch(() => {}),
        RETRY_INTERVAL_MS,
      ).unref()
      this.#notify({ type: 'store-error', message: this.failure.message })
    }
  }

  /** Stores `events`, or throws and discards them. The backlog must be empty. */
  saveOrThrow(events: LogEvent[]): void {
    this.#save(events)
  }

  /** Stores the queued events, or throws. */
  flush(): void {
    if (!this.failure) return
    this.#save(this.#events)
    this.#clear()
    for (const notification of [...this.#notifications.splice(0), { type: 'store-error' } as const])
      this.#notify(notification)
    for (const resolve of this.#waiters.splice(0)) resolve()
  }

  /** Streamed text is never stored, so its notifications are not queued. */
  publishNotification(notification: ConversationNotification): void {
    if (this.failure && (notification.type === 'events' || notification.type === 'paint'))
      this.#notifications.push(notification)
    else this.#notify(notification)
  }

  /** Runs `task` immediately if the backlog is empty, and otherwise after it has been stored. */
  async runWhenStored<Value>(task: () => Promise<Value>): Promise<Value> {
    while (this.failure) await new Promise<void>((resolve) => this.#waiters.push(resolve))
    return task()
  }

  /** Discards the events that still cannot be stored, which no listener has received, and ignores later writes. */
  close(): void {
    try {
      this.flush()
    } catch {
      this.#clear()
    }
    this.#save = () => {}
  }

  #clear(): void {
    clearInterval(this.#retryTimer)
    this.failure = undefined
    this.#events = []
  }
}

export type NotificationListener = (notification: ConversationNotification) => void

const FROZEN_STEP_MS = 10
export const MAX_DIAGNOSTICS_PER_OWNER = 200

function applyWrites(storage: Storage, writes: StorageWrite[]): void {
  for (const [key, json] of writes) {
    if (json === null) delete storage[key]
    else storage[key] = json
  }
}

/** Returns the storage after `events`. It has no prototype, so keys such as `__proto__` are ordinary keys. */
export function computeStorage(events: readonly LogEvent[]): Storage {
  const storage: Storage = Object.create(null)
  for (const event of events) {
    if (event.type === 'start') Object.assign(storage, event.storage)
    if (event.type === 'storage') applyWrites(storage, event.writes)
  }
  return storage
}

/** A conversation's events, the views derived from them, and their listeners. */
export class EventLog {
  readonly events: LogEvent[] = []
  readonly transcript = new Transcript()
  readonly history = new ModelHistory()
  readonly behaviorChecker = new BehaviorChecker(this.events)
  readonly backlog: WriteBacklog
  device = DEFAULT_DEVICE
  /** The text streamed in the current model step. It is not logged as an event. */
  draft = ''
  readonly #byType = new Map<EventType, LogEvent[]>()
  readonly #listeners = new Set<NotificationListener>()
  readonly #frozenAt?: number

  constructor(storedEvents: readonly LogEvent[], save: (events: LogEvent[]) => void, frozenAt?: number) {
    this.#frozenAt = frozenAt
    this.backlog = new WriteBacklog(save, (notification) => {
      for (const listener of this.#listeners) listener(notification)
    })
    for (const event of storedEvents) this.#applyEvent(event)
  }

  get start(): LogEvent<'start'> {
    return this.events[0] as LogEvent<'start'>
  }

  /** A frozen clock advances only with deliveries, so that a run is reproducible. */
  now(): number {
    return this.#frozenAt === undefined
      ? Date.now()
      : this.#frozenAt + FROZEN_STEP_MS * this.listEvents('delivery').length
  }

  listEvents<Type extends EventType>(type: Type): readonly LogEvent<Type>[] {
    return (this.#byType.get(type) ?? []) as unknown as LogEvent<Type>[]
  }

  /**
   * Never throws: events that cannot be stored yet are queued in the backlog. Listeners receive only stored
   * events.
   */
  append(...newEvents: NewEvent[]): LogEvent[] {
    return this.#addEvents(newEvents, (events) => this.backlog.saveOrQueue(events))
  }

  /**
   * For actions that can still be rejected: if `newEvents` cannot be stored now, it throws and does not add them.
   */
  commit(...newEvents: NewEvent[]): LogEvent[] {
    this.backlog.flush()
    return this.#addEvents(newEvents, (events) => this.backlog.saveOrThrow(events))
  }

  /** Logs `diagnostic`, unless `owner` already has it or has `MAX_DIAGNOSTICS_PER_OWNER`. */
  addDiagnostic(owner: string | undefined, diagnostic: Diagnostic): void {
    const { transcript } = this
    const id = owner ?? ''
    const existing =
      (isAppOwner(id) ? transcript.app : (transcript.getCall(id) ?? transcript.getCard(id)))?.diagnostics ??
      []
    const last = transcript.items.at(-1)
    if (!owner && last?.type === 'diagnostic' && last.diagnostic.message === diagnostic.message) return
    const isDuplicate = existing.some(
      ({ code, message }) => code === diagnostic.code && message === diagnostic.message,
    )
    if (!isDuplicate && existing.length < MAX_DIAGNOSTICS_PER_OWNER)
      this.append({ type: 'diagnostic', owner, diagnostic })
  }

  notify(notification: ConversationNotification): void {
    if (notification.type === 'text') this.draft += notification.delta
    if (notification.type === 'retry') this.draft = ''
    this.backlog.publishNotification(notification)
  }

  /** After this call, no event is stored or sent to listeners. */
  seal(): void {
    this.backlog.close()
    this.#listeners.clear()
  }

  subscribe(listener: NotificationListener): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  #addEvents(newEvents: NewEvent[], store: (events: LogEvent[]) => void): LogEvent[] {
    if (!newEvents.length) return []
    const time = this.now()
    const events = newEvents.map((event, index) => ({ ...event, seq: this.events.length + index, time }))
    store(events)
    for (const event of events) this.#applyEvent(event)
    this.notify({ type: 'events', events })
    return events
  }

  #applyEvent(event: LogEvent): void {
    this.events.push(event)
    const sameType = this.#byType.get(event.type) ?? []
    this.#byType.set(event.type, sameType)
    sameType.push(event)
    this.transcript.add(event)
    this.history.addEvent(event)
    if (event.type === 'start' || event.type === 'device') this.device = event.device
    if (event.type === 'model' || event.type === 'turn-end') this.draft = ''
  }
}
