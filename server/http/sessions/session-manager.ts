import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { PHONE_PRESETS } from '../../../protocol/view/phones.ts'
import type { DeviceChoice } from '../../../protocol/wire.ts'
import { getDeviceSettings } from '../../../protocol/wx/device.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { canSuspend } from '../../conversation/turn/turn.ts'
import type { NetworkConsent } from '../../device/consent.ts'
import type {
  ModelSelection,
  SessionManagerOptions,
  SessionService,
  TabConnection,
} from '../../features/sessions.ts'
import { acquireLease, HANDOVER_POLL_MS, isClaimed } from '../../store/leases.ts'
import { ProjectReloader } from './reloader.ts'
import { Session, type Tab } from './session.ts'
import { connectTab } from './tab.ts'

/** Maximum number of sessions that stay open with no tab. */
const MAX_DETACHED_SESSIONS = 3

/** False for an imported recording, whose storage comes from another device and must not be inherited. */
const isLocalSession = ({ conversation }: Session) => !(conversation.events[0] as LogEvent<'start'>).recording

const isUnused = ({ tabs, conversation }: Session) =>
  !tabs.length && !conversation.transcript.busy && !conversation.status.backlog.failure

/** The project's open conversations. */
export class SessionManager implements SessionService {
  readonly options: SessionManagerOptions
  readonly reloader = new ProjectReloader(this)
  readonly #sessions = new Map<string, Session>()
  readonly #leases = new Map<string, () => void>()
  readonly #closeTimers = new Map<Session, NodeJS.Timeout>()
  /** Sessions that have had a tab. Any other was opened for a job, such as a fork, that may still be running. */
  readonly #detachedSessions = new WeakSet<Session>()
  #deviceChoice: DeviceChoice = {}
  readonly #handoverTimer?: NodeJS.Timeout

  constructor(options: SessionManagerOptions) {
    this.options = options
    if (options.dataDir)
      this.#handoverTimer = setInterval(() => this.#handOverClaimedSessions(), HANDOVER_POLL_MS).unref()
  }

  get all(): Session[] {
    return [...this.#sessions.values()]
  }

  find(id: string): Session | undefined {
    return this.#sessions.get(id)
  }

  /** Whether `mpsim chat` holds or is waiting for the claim on conversation `id`. */
  isClaimedByCli(id: string): boolean {
    const { dataDir } = this.options
    return dataDir !== undefined && isClaimed(dataDir, id)
  }

  get(id: string): Session {
    const session = this.#loadSession(id)
    if (!session) throw new MpsimError('conversation-unavailable', { id })
    return session
  }

  addConversation(conversation: Conversation): Session {
    this.#acquireLease(conversation.id)
    return this.#createSession(conversation)
  }

  reload(paths?: string[]): Promise<void> {
    return this.reloader.reload(paths)
  }

  /**
   * Returns conversation `id` if it belongs to this project and no other process has it open, else the project's
   * newest if it has the selected profile, else a new one.
   */
  resume(id?: string): Session {
    const requested = this.#loadSession(id)
    if (requested) return requested
    const newest = this.#findNewestSession()
    const { profile = this.options.project.config.profile } = this.#deviceChoice
    return newest?.conversation.profile === profile ? newest : this.startConversation()
  }

  /**
   * As on a phone, the storage is inherited unless `resetDevice` is set. `choice` also applies to later
   * conversations.
   */
  startConversation(resetDevice = false, choice = this.#deviceChoice): Session {
    this.#deviceChoice = choice
    return this.#startSession(resetDevice ? undefined : this.#findNewestSession()?.conversation)
  }

  async delete(id: string): Promise<void> {
    const session = this.get(id)
    if (session.tabs.length) throw new MpsimError('conversation-in-use', { id })
    await this.#closeSession(session)
    if (this.find(id)) throw new MpsimError('conversation-in-use', { id })
    this.options.store?.deleteConversation(id)
  }

  connectTab(
    connection: TabConnection,
    models: ModelSelection,
    conversationId?: string,
    consent?: NetworkConsent,
  ): void {
    connectTab(connection, this, models, conversationId, consent)
  }

  detachTab(session: Session, tab: Tab): void {
    session.removeTab(tab)
    this.#detachedSessions.add(session)
    if (this.find(session.conversation.id) !== session) return
    this.#closeWhenUnused(session)
    const detached = [...this.#closeTimers.keys()].filter(
      (it) => this.#detachedSessions.has(it) && isUnused(it),
    )
    for (const oldest of detached.slice(0, -MAX_DETACHED_SESSIONS)) void this.#closeSession(oldest)
  }

  async close(): Promise<void> {
    clearInterval(this.#handoverTimer)
    await Promise.all(this.all.map((session) => this.#closeSession(session)))
  }

  #findNewestSession(): Session | undefined {
    const { store, project } = this.options
    return this.#loadSession(store?.findNewestId(project.root)) ?? this.all.findLast(isLocalSession)
  }

  #loadSession(id?: string): Session | undefined {
    if (!id) return undefined
    const { store, project } = this.options
    const openSession = this.find(id)
    if (openSession || !store?.hasConversation(id, project.root)) return openSession
    if (this.isClaimedByCli(id) || !this.#acquireLease(id)) return undefined
    return this.#createSession(
      Conversation.open(id, { ...this.options, store, resume: store.hasOpenDialog(id) }),
    )
  }

  #handOverClaimedSessions(): void {
    for (const session of this.all) {
      const { conversation } = session
      if (this.isClaimedByCli(conversation.id) && canSuspend(conversation))
        void this.#closeSession(session, true)
    }
  }

  #startSession(previous?: Conversation): Session {
    const { storage, cloud } = previous ?? {}
    const { profile, phone, cards } = this.#deviceChoice
    const device = {
      ...(previous && getDeviceSettings(previous.device)),
      ...PHONE_PRESETS.find(({ model }) => model === phone),
    }
    return this.addConversation(
      Conversation.start({ ...this.options, storage, cloud, profile, device, cards }),
    )
  }

  #acquireLease(id: string): boolean {
    const { dataDir } = this.options
    const release = this.#leases.get(id) ?? (dataDir && acquireLease(dataDir, id))
    if (release) this.#leases.set(id, release)
    return Boolean(release)
  }

  #createSession(conversation: Conversation): Session {
    const session = new Session(conversation, this.options.lingerMs)
    this.#sessions.set(conversation.id, session)
    this.#closeWhenUnused(session)
    return session
  }

  #closeWhenUnused(session: Session): void {
    // Without a store, a closed conversation could not be reopened.
    if (!this.options.store) return
    const closeIfUnused = () => {
      if (session.tabs.length > 0) return
      if (isUnused(session)) void this.#closeSession(session)
      else this.#closeWhenUnused(session)
    }
    clearTimeout(this.#closeTimers.get(session))
    // Deleted first, so that the map stays in order of detachment.
    this.#closeTimers.delete(session)
    this.#closeTimers.set(session, setTimeout(closeIfUnused, this.options.lingerMs))
  }

  async #closeSession(session: Session, handOver = false): Promise<void> {
    const { id } = session.conversation
    clearTimeout(this.#closeTimers.get(session))
    this.#closeTimers.delete(session)
    this.#sessions.delete(id)
    await session.close(handOver)
    if (this.#sessions.has(id)) return
    this.#leases.get(id)?.()
    this.#leases.delete(id)
  }
}
