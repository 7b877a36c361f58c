import type { ProfileName } from '../../platform/profiles.ts'
import type { Procedure } from '../procedure.ts'
import type { Caveat } from './caveats.ts'
import type { Storyboard } from './storyboard.ts'

export interface DemoExportResult {
  html: string
  profile: ProfileName
  frames: number
  /** The number of displayed images that were never loaded. */
  missingImages: number
  /** The redaction terms that had no occurrence. */
  unmatched: string[]
}

type ConversationInput = { conversation: string }

export interface DemoProcedures {
  /** Image sources are not embedded. They are served at `getAssetUrl`. */
  'demo/create-storyboard': Procedure<ConversationInput, Storyboard>
  /** With `keepHidden` the server needs no browser, and content that only layout hides stays in the file. */
  'demo/export': Procedure<
    ConversationInput & { redact: string[]; keepHidden?: boolean },
    DemoExportResult & { caveats: Caveat[] }
  >
  'demo/list-caveats': Procedure<ConversationInput, Caveat[]>
  /** Returns the id of an idle fork that has the events before `seq`. */
  'demo/take-over': Procedure<ConversationInput & { seq: number }, string>
}
