import type { LogEvent } from '../../protocol/events/events.ts'
import type { ReloadFailure, ServerMessage } from '../../protocol/wire.ts'
import type { Conversation } from '../conversation/conversation.ts'
import type { NetworkConsent } from '../device/consent.ts'
import type { BackendChoice } from '../device/environments.ts'
import type { NetworkSetting } from '../device/network.ts'
import type { ModelPicker } from '../models/picker.ts'
import type { Project } from '../project/project.ts'
import type { Store } from '../store/store.ts'
import type { ProcedureMiddleware } from './procedure.ts'

export interface SessionManagerOptions {
  project: Project
  /** Reads the project's files again. */
  reload?(): Promise<Project>
  onReloadFailure?(failure: ReloadFailure): void
  /** Without `store` and `dataDir`, conversations exist only in memory. */
  store?: Store
  dataDir?: string
  network: NetworkSetting
  consent: NetworkConsent
  backend: BackendChoice
  timeoutMs?: number
  ownPorts: number[]
  /** Timeout for closing a conversation with no tab, and for releasing the isolates of an idle one. */
  lingerMs: number
}

/** The connection to one browser tab. */
export interface TabConnection<Event = LogEvent> {
  send(message: ServerMessage<Event>): void
  onCall(handler: (name: string, input: unknown) => unknown): void
  middleware?: ProcedureMiddleware
  onClose(listener: () => void): void
  close(): void
}

export type ModelSelection = Pick<ModelPicker, 'model' | 'choice' | 'choose'>

export interface OpenSession {
  readonly conversation: Conversation
  readonly tabs: readonly unknown[]
  broadcast(message: ServerMessage): void
}

/** The project's open conversations, as features use them. `SessionManager` of server/http implements it. */
export interface SessionService {
  readonly options: SessionManagerOptions
  readonly all: OpenSession[]
  find(id: string): OpenSession | undefined
  /** Returns the session of the project's conversation `id`, loading it if necessary. */
  get(id: string): OpenSession
  /** Registers a `conversation` that was created with `options`, such as a fork or an imported recording. */
  addConversation(conversation: Conversation): OpenSession
  startConversation(): OpenSession
  /** Reloads the project from disk and applies it to every open conversation. */
  reload(): Promise<void>
  /** Connects a tab to a conversation, and handles its messages. Only the owner's tabs get `consent`. */
  connectTab(
    connection: TabConnection,
    models: ModelSelection,
    conversationId?: string,
    consent?: NetworkConsent,
  ): void
  delete(id: string): Promise<void>
  close(): Promise<void>
}
