import type { ApiResult } from '../../events/result.ts'
import type { JsonObject } from '../../json.ts'
import type { Procedure } from '../procedure.ts'

/** The editable fields of a result. They are validated like an interface's return value. */
export type ResultFields = Partial<Record<'content' | 'structuredContent' | 'isError' | '_meta', unknown>>

export interface EditableModelStep {
  text: string
  /** `arguments` is unparsed text, as in a model's reply. */
  calls: { name: string; arguments: string }[]
}

/** The change that a fork applies. `retry` changes nothing, and repeats the model request. */
export type ForkEdit =
  | { type: 'retry' }
  | { type: 'user'; text: string }
  | ({ type: 'step' } & EditableModelStep)
  | { type: 'result'; fields: ResultFields }

/** The current values that can be edited at an event. A model's call has both `step` and `result`. */
export interface EditableFields {
  user?: string
  step?: EditableModelStep
  result?: ApiResult
  tools: string[]
}

/** The model id of a pasted step. */
export const PASTED_MODEL_ID = 'pasted'

export interface PastedCall {
  name: string
  arguments: JsonObject
  result?: ResultFields
}

export type PastedMessage =
  { role: 'user'; text: string } | { role: 'assistant'; text: string; calls: PastedCall[] }

/** A part of a pasted transcript that was omitted or altered. */
export interface ParseWarning {
  kind:
    | 'unread'
    | 'system'
    | 'not-text'
    | 'arguments'
    | 'stray-result'
    | 'no-result'
    | 'unknown-tool'
    | 'action'
  text: string
}

export interface PastedTranscript {
  format: 'lines' | 'messages' | 'chat'
  messages: PastedMessage[]
  doubts: ParseWarning[]
}

/** `seq` is that of a message, a model step, a call or a result. */
interface EventInput {
  conversation: string
  seq: number
}

export interface ForkProcedures {
  'fork/get-editable-fields': Procedure<EventInput, EditableFields>
  /** Returns the new conversation's id while its turn is still in progress. */
  'fork/start': Procedure<EventInput & { edit: ForkEdit }, string>
  'fork/parse-transcript': Procedure<{ text: string }, PastedTranscript>
  /** `conversation` is the tab's current conversation. */
  'fork/import-transcript': Procedure<{ conversation: string; text: string }, string>
}
