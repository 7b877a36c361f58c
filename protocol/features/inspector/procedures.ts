import type { Severity } from '../../diagnostics/catalog.ts'
import type { LogEvent } from '../../events/events.ts'
import type { ModelProtocol, TokenUsage } from '../../events/reply.ts'
import type { JsonObject } from '../../json.ts'
import type { Procedure } from '../procedure.ts'

export type TimelineRowKind =
  | 'turn'
  | 'model'
  | 'call'
  | 'middleware'
  | 'wx'
  | 'storage'
  | 'console'
  | 'diagnostic'
  | 'card'
  | 'page'
  | 'device'

/** An event, merged with the event that ended it. */
export interface TimelineRowData {
  seq: number
  kind: TimelineRowKind
  name: string
  /** A preview of the content. */
  note: string
  /** The start time. For a model step it is earlier than the event's time. */
  start: number
  ms?: number
  status?: Severity | 'running'
  /** The id of the row's call, card or entry card. */
  id?: string
  /** The `seq` of the row that owns this one. */
  parent?: number
  /** The `seq` of the ending event: a result, a response, a card's `mount` delivery or a turn's end. */
  end?: number
  /** Identifies the time axis, which is shared by the rows of one turn, or by the rows between two turns. */
  span: number
  usage?: TokenUsage
  /** The row or its result was edited. */
  edited?: true
  /**
   * Counts of the row's diagnostics, or of all diagnostics in a turn. `flags` counts behavior warnings, and
   * `problems` excludes them.
   */
  problems?: number
  flags?: number
}

export interface TimelineRowEvents {
  event: LogEvent
  end?: LogEvent
  /** A call's result, as the text that is sent to the model. */
  seen?: string
  diagnostics: LogEvent<'diagnostic'>[]
}

export interface ReadableMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  /** The name of the tool that is called, or whose result this is. */
  tool?: string
  text: string
}

export interface SentTool {
  name: string
  description: string
  /** As declared in the project. */
  inputSchema: JsonObject
  /** As sent to the provider. */
  schema: JsonObject
  changes: { path: string; change: string }[]
}

export interface ModelStepRequest {
  /** Absent for a model that makes no HTTP request. `body` is then its input. */
  protocol?: ModelProtocol
  body: object
  messages: ReadableMessage[]
  tools: SentTool[]
}

interface EventInput {
  conversation: string
  seq: number
}

export interface InspectorProcedures {
  /** Returns the rows added or changed by the events from `seq` on. `next` is the `seq` for the next request. */
  'inspector/list-rows': Procedure<EventInput, { rows: TimelineRowData[]; next: number }>
  'inspector/get-row-events': Procedure<EventInput, TimelineRowEvents>
  'inspector/get-request': Procedure<EventInput, ModelStepRequest>
}
