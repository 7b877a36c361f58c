import { randomUUID } from 'node:crypto'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import type { Activity } from '../../protocol/events/notification.ts'
import { type CallItem, SERVER_STOPPED, type Transcript } from '../../protocol/events/transcript.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import type { SurfaceTree, TimedPaint } from '../../protocol/view/paint.ts'
import type { Device, Storage } from '../../protocol/wx/device.ts'
import { suggestQuestions } from '../agent/suggestions.ts'
import { ToolRegistry } from '../agent/tool-registry.ts'
import type { DeviceFileManager } from '../device/files.ts'
import { createModel } from '../models/index.ts'
import type { Model } from '../models/model.ts'
import type { Project } from '../project/project.ts'
import type { Store } from '../store/store.ts'
import { AssetLoader } from './asset-loader.ts'
import type { Cloud } from './cloud/cloud.ts'
import { DeveloperOperations } from './developer-operations.ts'
import {
  type ConversationArchive,
  type ConversationSnapshot,
  createArchive,
} from './log/conversation-archive.ts'
import type { WriteBacklog } from './log/event-log.ts'
import { computeStorage, type EventLog, type NotificationListener } from './log/event-log.ts'
import type { StopCause } from './runtime/interface-calls.ts'
import { adoptProject } from './runtime/project-versions.ts'
import { Runtime } from './runtime/runtime.ts'
import {
  type ConversationOptions,
  createConversationServices,
  createStartEvent,
  type InitialState,
} from './setup.ts'
import {
  canSuspend,
  closeInterruptedTurn,
  resumeConversation,
  runDeveloperCall,
  runTurn,
  type TurnOptions,
} from './turn/turn.ts'
import { checkMessage, TurnQueue, waitUntilInteractive } from './turn/turn-queue.ts'
import { UserInput } from './user-input.ts'

/** The engine shared by the browser, the terminal and the tests. */
export class Conversation {
  readonly id: string
  readonly files: DeviceFileManager
  /** The model for the next model step. */
  model: Model = createModel({ model: 'offline' })
  readonly input: UserInput
  readonly developer: DeveloperOperations
  readonly assets: AssetLoader
  readonly cloud: Cloud
  readonly #log: EventLog
  readonly #runtime: Runtime
  readonly #archive: ConversationArchive
  readonly #turns: TurnQueue

  static start(options: ConversationOptions & InitialState): Conversation {
    const conversation = new Conversation(options.id ?? randomUUID(), { events: [], paints: [] }, options)
    conversation.#log.commit(createStartEvent(options))
    adoptProject(conversation.#runtime.context, options.project)
    conversation.cloud.seedData(options.cloud)
    return conversation
  }

  /**
   * Restores a stored conversation from its checkpoints. No code runs before a user action, unless a checkpoint
   * is missing after a crash. With `resume`, project code runs immediately, to resume the dialogs and the call
   * that `suspend` left pending.
   */
  static open(id: string, options: ConversationOptions & { store: Store; resume?: boolean }): Conversation {
    const { store, resume } = options
    const snapshot = { events: store.readEvents(id), paints: store.readPaints(id) }
    const conversation = new Conversation(id, snapshot, options)
    const restored = resume
      ? conversation.#turns.enqueue(resumeConversation)
      : conversation.#restoreState(false, SERVER_STOPPED).#runtime.repaintMissingSurfaces()
    restored.catch(() => {})
    return conversation
  }

  /**
   * Creates a conversation from `snapshot`, for a fork or an opened recording. With `midTurn`, a turn that ends
   * before a model step stays open for `developer.resumeTurn`.
   */
  static from(
    snapshot: ConversationSnapshot,
    options: ConversationOptions & { midTurn?: boolean },
  ): Conversation {
    const conversation = new Conversation(randomUUID(), snapshot, options)
    conversation.#archive.saveSnapshot(snapshot)
    return conversation.#restoreState(options.midTurn ?? false)
  }

  private constructor(
    id: string,
    snapshot: Omit<ConversationSnapshot, 'assets'>,
    options: ConversationOptions,
  ) {
    const archive = createArchive(id, options.project.root, options.store)
    const context = createConversationServices(archive, snapshot, options, () => this.project)
    this.id = id
    this.#archive = archive
    this.#log = context.log
    this.files = context.files
    this.#runtime = new Runtime({ ...context, getModel: () => this.model }, (request, owner) =>
      this.#turns.enqueueFollowUp(request, owner),
    )
    this.#turns = new TurnQueue(this.#runtime, () => this.model)
    this.input = new UserInput(this.#runtime, this.#turns)
    this.developer = new DeveloperOperations(this.#runtime, this.#turns)
    this.assets = new AssetLoader(this.#runtime, archive)
    this.cloud = this.#runtime.cloud
  }

  get project(): Project {
    return this.#runtime.context.project
  }

  get snapshot(): ConversationSnapshot {
    return { events: this.events, paints: this.paints, assets: this.#archive.getAssets() }
  }

  get events(): readonly LogEvent[] {
    return this.#log.events
  }

  get transcript(): Transcript {
    return this.#log.transcript
  }

  get device(): Device {
    return this.#log.device
  }

  get profile(): ProfileName {
    return this.#log.start.profile
  }

  /** The state that is not logged. `draft` is the text streamed in the current model step. */
  get status(): {
    activity: Activity
    draft: string
    backlog: Readonly<Pick<WriteBacklog, 'failure' | 'size'>>
  } {
    const { draft, backlog } = this.#log
    return { activity: this.#turns.activity, draft, backlog }
  }

  get storage(): Storage {
    return computeStorage(this.events)
  }

  get surfaces(): ReadonlyMap<string, SurfaceTree> {
    return this.#runtime.context.surfaces.all
  }

  get paints(): readonly TimedPaint[] {
    return this.#runtime.context.surfaces.history
  }

  subscribe(listener: NotificationListener): () => void {
    return this.#log.subscribe(listener)
  }

  /** Resolves when the turn has ended, with any outcome: see its `turn-end` event. `paths` are from `files.add`. */
  async sendMessage(text: string, paths: readonly string[] = [], options?: TurnOptions): Promise<void> {
    const attachments = paths.length ? this.files.resolveAttachments(paths) : undefined
    checkMessage(text, attachments)
    await this.#turns.enqueueUserTurn((turn) => runTurn(turn, { text, attachments }, options))
  }

  /** Takes effect after the running and queued turns have ended. */
  setProject(project: Project): Promise<void> {
    return this.#turns.reloadProject(project)
  }

  /** Selects `model`. A model step that is pending starts again with it, in the same turn. */
  switchModel(model: Model): void {
    this.model = model
    this.#turns.restartModelStep()
  }

  resumeTimers(): Promise<void> {
    return this.#runtime.resumeTimers()
  }

  /** Suggests the user's next messages. It makes a model request, and logs nothing. */
  suggestQuestions(signal: AbortSignal): Promise<string[]> {
    return suggestQuestions(this.project, this.model, this.#log.history, signal)
  }

  /** Runs one interface, `name` or `skill/name`, with no model, and mounts its card. */
  async callInterface(name: string, args: JsonObject = {}, query = ''): Promise<CallItem> {
    if (!ToolRegistry.of(this.project).findInterface(name)) throw new MpsimError('api-not-declared', { name })
    return this.#turns.enqueueUserTurn((turn) => runDeveloperCall(turn, { name, arguments: args }, query))
  }

  /** Stops the running turn. A queued message is logged, but not sent to the model. */
  stopTurns(): void {
    this.#turns.stopTurns()
  }

  /** Resolves when no turn or delivery is running or queued. */
  waitUntilIdle(): Promise<void> {
    return this.#turns.waitUntilIdle()
  }

  /** Resolves when the user can act. Unlike `waitUntilIdle`, it also resolves while a turn waits for a dialog. */
  waitUntilInteractive(): Promise<void> {
    return waitUntilInteractive(this.#runtime, this.#turns)
  }

  /**
   * Like `close`, but if `canSuspend` allows it, open dialogs and the call that waits for one stay open in the
   * store.
   */
  async suspend(): Promise<void> {
    const { log, realms, dialogs, surfaces } = this.#runtime.context
    await realms.waitUntilIdle()
    if (canSuspend(log)) {
      dialogs.saveTypedInput(this.input.draftResponses)
      surfaces.seal()
      log.seal()
    }
    await this.close()
  }

  /** Releases the isolates, unless a turn is running. The next delivery rebuilds its realm by replay. */
  releaseIsolates(): void {
    if (!this.#turns.busy) this.#runtime.context.realms.releaseIsolates()
  }

  async close(cause?: StopCause): Promise<void> {
    await this.#turns.stopTurns(cause)
    await this.#runtime.close()
    this.#log.seal()
  }

  #restoreState(midTurn: boolean, message?: string): this {
    const { context } = this.#runtime
    context.dialogs.dropInheritedDialogs(() => true)
    const wasInterrupted =
      (!midTurn || context.log.history.openCalls.length > 0) && closeInterruptedTurn(context.log, message)
    if (wasInterrupted) context.realms.resetRealm('interfaces', 'mpsim was interrupted during a call')
    adoptProject(context, context.project)
    return this
  }
}
