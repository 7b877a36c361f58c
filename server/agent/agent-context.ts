import type { Diagnostic, SourceLocation } from '../../protocol/diagnostics/index.ts'
import type { EventData, LogEvent, NewEvent } from '../../protocol/events/events.ts'
import type { ConversationNotification } from '../../protocol/events/notification.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { LocalFile } from '../../protocol/wx/local-files.ts'
import type { Model } from '../models/model.ts'
import type { AtomicInterface, Project } from '../project/project.ts'
import type { ModelHistory } from './history.ts'

/** The result of a call, with its diagnostics. */
export type CallCompletion = Omit<EventData['result'], 'call' | 'ms'> & { diagnostics?: Diagnostic[] }

/** Anything that has schemas: an interface, or a page with its query. */
export type SchemaOwner = Pick<AtomicInterface, 'name' | 'inputSchema' | 'outputSchema'> & {
  location?: SourceLocation
}

/** The dependencies of the agent loop, which the conversation provides. */
export interface AgentContext {
  project: Project
  model: Model
  history: ModelHistory
  signal: AbortSignal
  allocateCallId(): string
  /** Stores `events` atomically. */
  append(...events: NewEvent[]): LogEvent[]
  /** Throws while appended events cannot be stored. */
  requireStored(): void
  notify(notification: ConversationNotification): void
  findFile(path: string): LocalFile | undefined
  readAttachment(file: LocalFile): Uint8Array | undefined
  /** Returns the validation errors of `args` against the `inputSchema` of `api`. */
  checkArguments(api: SchemaOwner, call: string, args: JsonObject): Promise<string[]>
  /** Starts preparing the card of `api`, so that it is ready with the result. */
  prepareCard(api: AtomicInterface): void
  /** Waits while the developer has `call` paused. Resolves with the arguments to run with. */
  waitIfPaused(call: NewEvent<'call'>): Promise<JsonObject>
  /** Runs `api` with `args`. An exception or timeout resolves with `failed: true`. */
  runInterface(api: AtomicInterface, call: string, args: JsonObject): Promise<CallCompletion>
}
