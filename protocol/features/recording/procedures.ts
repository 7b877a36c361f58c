import type { Procedure } from '../procedure.ts'
import type { ReplayResult } from './difference.ts'
import type { MaskedSecret, OmittedDataCounts } from './recording.ts'

type ConversationInput = { conversation: string }

export interface RecordingProcedures {
  /** `json` is the file's whole content. */
  'recording/save': Procedure<
    ConversationInput & { includeUnreadData?: boolean },
    { json: string; masked: MaskedSecret[]; omitted?: OmittedDataCounts }
  >
  /** Stores a recording as a new conversation. `name` is the file name. */
  'recording/open': Procedure<{ name: string; json: string }, ConversationInput>
  /** Replays against the project's current files. */
  'recording/replay': Procedure<ConversationInput, ReplayResult>
}
