import { isGuestVisibleError, MpsimError } from '../../../protocol/errors/index.ts'
import type { PublicEvent } from '../../../protocol/events/visibility.ts'
import type { EntryPoint } from '../../../protocol/platform/entry-points.ts'
import type { TabCall } from '../../../protocol/wire.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import type { Model } from '../../models/model.ts'
import { RateLimiter } from '../../rate-limiter.ts'
import type { SessionService, TabConnection } from '../sessions.ts'
import { toGuestMessage } from './message-filter.ts'
import { GuestUrlAllowlist } from './url-allowlist.ts'

/** Anyone with the link can become a new guest, so only `guests` and `tokens` bound the total usage. */
export const GUEST_LIMITS = {
  guests: 30,
  /** A guest with no open tab is removed after this timeout. */
  absenceMs: 30 * 60_000,
  /** A guest keeps only conversations with a tab, so this also bounds their count. */
  tabs: 4,
  /** Chat messages and new chats. */
  turnsPerMinute: 20,
  requestsPerMinute: 1200,
  /** Total size of uploads and socket messages, which are both kept in memory. */
  sentBytes: 40 * MEGABYTE,
  fileBytes: 10 * MEGABYTE,
  files: 30,
  events: 50_000,
  /** For all guests together, until mpsim stops. */
  tokens: 5_000_000,
  /** The fraction of `tokens` that one guest may use. */
  tokenShare: 0.2,
}

export type GuestLimits = typeof GUEST_LIMITS

/** The procedures that a guest may call. A `turn` is rate-limited; neither it nor an `action` may extend a full log. */
const GUEST_PROCEDURE_KINDS: Partial<Record<TabCall['name'], 'turn' | 'action' | 'unrestricted'>> = {
  'tab/send-message': 'turn',
  'tab/start-conversation': 'turn',
  'tab/respond-to-dialog': 'action',
  'tab/enter-mini-program': 'action',
  'tab/navigate': 'action',
  'tab/dispatch-event': 'action',
  'tab/set-theme': 'action',
  'tab/measure-card': 'unrestricted',
  'tab/resolve-layout': 'unrestricted',
  'tab/request-suggestions': 'unrestricted',
  'tab/stop-turn': 'unrestricted',
}

const createPerMinuteLimiter = (count: number) => new RateLimiter(count, count / 60)

/** One guest, whose conversations are in memory in a separate `SessionService`. */
export class Guest {
  readonly sessions: SessionService
  readonly urlAllowlist = new GuestUrlAllowlist()
  readonly requestLimiter: RateLimiter
  readonly #turnLimiter: RateLimiter
  readonly #model: Model
  readonly #limits: GuestLimits
  readonly #expiryTimer: NodeJS.Timeout
  #sentBytes = 0
  #fileCount = 0

  constructor(sessions: SessionService, model: Model, limits: GuestLimits, onExpired: () => void) {
    this.sessions = sessions
    this.#model = model
    this.#limits = limits
    this.requestLimiter = createPerMinuteLimiter(limits.requestsPerMinute)
    this.#turnLimiter = createPerMinuteLimiter(limits.turnsPerMinute)
    this.#expiryTimer = setTimeout(() => this.tabCount === 0 && onExpired(), limits.absenceMs).unref()
  }

  get tabCount(): number {
    return this.sessions.all.reduce((sum, { tabs }) => sum + tabs.length, 0)
  }

  connect(channel: TabConnection<PublicEvent>, conversationId?: string): void {
    const connection: TabConnection = {
      send: (message) => {
        const filtered = toGuestMessage(message)
        if (!filtered) return
        this.urlAllowlist.addMessageUrls(filtered)
        channel.send(filtered)
      },
      onCall: (handler) => channel.onCall(handler),
      middleware: (call, run) => this.#runCall(call as TabCall, run),
      close: () => channel.close(),
      onClose: (listener) => channel.onClose(listener),
    }
    const models = {
      model: this.#model,
      choice: { selected: '', providers: [] },
      choose() {
        throw new MpsimError('owner-only')
      },
    }
    this.sessions.connectTab(connection, models, conversationId)
    channel.onClose(() => this.#expiryTimer.refresh())
    this.#deleteDetachedConversations()
  }

  /** Counts an upload of `bytes` against the limits before it is read. Throws if it exceeds one. */
  reserveUpload(bytes: number): void {
    const { fileBytes, files } = this.#limits
    if (!(bytes <= fileBytes)) throw new MpsimError('guest-file-too-large', { maxMb: fileBytes / MEGABYTE })
    if (this.#fileCount >= files) throw new MpsimError('guest-file-limit', { max: files })
    this.#reserveBytes(bytes)
    this.#fileCount++
  }

  close(): Promise<void> {
    clearTimeout(this.#expiryTimer)
    return this.sessions.close()
  }

  #reserveBytes(bytes: number): void {
    const { sentBytes } = this.#limits
    if (this.#sentBytes + bytes > sentBytes)
      throw new MpsimError('guest-byte-limit', { maxMb: sentBytes / MEGABYTE })
    this.#sentBytes += bytes
  }

  /** An `agreement` entry point carries a path, which could otherwise open any page of the project. */
  #isEntryPointAllowed(entryPoint: EntryPoint): boolean {
    if (entryPoint.kind !== 'agreement') return true
    return this.sessions.all
      .flatMap(({ conversation }) => conversation.transcript.prompts)
      .some(({ question }) => question.agreements?.some(({ path }) => path === entryPoint.path))
  }

  #authorizeCall({ name, input }: TabCall): void {
    const kind = GUEST_PROCEDURE_KINDS[name]
    const { turnsPerMinute, events } = this.#limits
    if (!kind || (name === 'tab/start-conversation' && input.choice)) throw new MpsimError('owner-only')
    if (name === 'tab/enter-mini-program' && !this.#isEntryPointAllowed(input.entryPoint))
      throw new MpsimError('owner-only')
    if (kind === 'turn' && !this.#turnLimiter.tryConsume())
      throw new MpsimError('guest-rate-limit', { max: turnsPerMinute })
    const isLogFull = this.sessions.all.some(({ conversation }) => conversation.events.length > events)
    if (isLogFull && kind !== 'unrestricted' && name !== 'tab/start-conversation')
      throw new MpsimError('guest-event-limit', { max: events })
    this.#reserveBytes(Buffer.byteLength(JSON.stringify({ name, input })))
  }

  async #runCall(call: TabCall, run: () => unknown): Promise<void> {
    this.#authorizeCall(call)
    try {
      await run()
    } catch (error) {
      throw isGuestVisibleError(error) ? error : new MpsimError('guest-request-failed')
    }
    if (call.name === 'tab/start-conversation') this.#deleteDetachedConversations()
  }

  #deleteDetachedConversations(): void {
    for (const { tabs, conversation } of this.sessions.all)
      if (tabs.length === 0) this.sessions.delete(conversation.id).catch(() => {})
  }
}
