import type { Diagnostic } from '../../diagnostics/index.ts'
import type { LogEvent } from '../../events/events.ts'
import type { JsonObject } from '../../json.ts'
import type { DocumentId, StoredDocument } from '../../wx/cloud.ts'
import type { Procedure } from '../procedure.ts'

type ConversationInput = { conversation: string }
type CollectionInput = ConversationInput & { collection: string }

export const DOCUMENTS_PER_PAGE = 50

export interface CloudFunctionRunResult {
  ok: boolean
  /** The function's return value, or its error. */
  result: unknown
  ms: number
  console: LogEvent<'console'>[]
  diagnostics: Diagnostic[]
}

/** Why a write was rejected. `stale`: the document was changed or deleted after the editor read it. */
export type WriteConflict =
  { type: 'duplicate-id'; ids: DocumentId[] } | { type: 'id-changed' | 'not-one-document' | 'stale' }

/** With a `conflict`, nothing was written. */
export interface WriteResult {
  count: number
  conflict?: WriteConflict
}

export interface CloudProcedures {
  'workbench/list-collections': Procedure<ConversationInput, { name: string; count: number }[]>
  'workbench/list-documents': Procedure<CollectionInput & { skip: number }, StoredDocument[]>
  /** `text` is one document, a list or JSON lines. An existing `_id` is a conflict without `overwrite`. */
  'workbench/import-documents': Procedure<
    CollectionInput & { text: string; overwrite?: boolean },
    WriteResult
  >
  /** Replaces `original` with the document in `text`, which may omit its `_id`. */
  'workbench/replace-document': Procedure<
    CollectionInput & { text: string; original: StoredDocument },
    WriteResult
  >
  'workbench/remove-document': Procedure<CollectionInput & { id: DocumentId }>
  'workbench/list-functions': Procedure<
    ConversationInput,
    { functions: { name: string; entry: string }[]; searched: string }
  >
  'workbench/run-function': Procedure<
    ConversationInput & { name: string; event: JsonObject },
    CloudFunctionRunResult
  >
}
