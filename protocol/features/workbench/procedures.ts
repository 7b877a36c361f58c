import type { LogEvent } from '../../events/events.ts'
import type { JsonObject } from '../../json.ts'
import type { LayoutRequest } from '../../view/layout.ts'
import type { Paint } from '../../view/paint.ts'
import { PHONE_PRESETS } from '../../view/phones.ts'
import type { Device, DeviceSettings, StorageWrite } from '../../wx/device.ts'
import type { Procedure } from '../procedure.ts'

export interface CallableInterface {
  /** `skill/name` */
  id: string
  name: string
  description: string
  inputSchema: JsonObject
  wantsQuery: boolean
}

export interface SkillParts {
  name: string
  apis: CallableInterface[]
  cards: { id: string; name: string }[]
}

/** What a card receives as its Input and Result. */
export interface CardData {
  input: JsonObject
  result: JsonObject
}

export type PreviewVariant = Pick<Device, 'screenWidth' | 'theme'>

/** A preview runs the card once per variant, since its code can read both the width and the theme. */
export const PREVIEW_VARIANTS: readonly PreviewVariant[] = [
  ...new Set(PHONE_PRESETS.map((phone) => phone.screenWidth)),
].flatMap((screenWidth) => (['light', 'dark'] as const).map((theme) => ({ screenWidth, theme })))

/** The id of the only card in a preview's conversation. */
export const PREVIEW_CARD_ID = 'card-1'

/** An action that a previewed card requested, and that was not executed. */
export interface InterceptedAction {
  name: string
  detail: unknown
}

export type PreviewEvent =
  | { type: 'paint'; paint: Paint }
  | { type: 'events'; events: LogEvent[]; attempts: InterceptedAction[] }
  | { type: 'layout'; id: number; question: LayoutRequest }

export type PreviewInput =
  | { type: 'event'; node: number; name: string; detail?: JsonObject }
  | { type: 'measure'; contentHeight: number }
  | { type: 'layout'; id: number; value?: JsonObject }

/** `variant` is an index into `PREVIEW_VARIANTS`. */
export interface PreviewAddress {
  preview: string
  variant: number
}

interface ConversationInput {
  conversation: string
}

export interface WorkbenchProcedures {
  'workbench/list-skills': Procedure<Record<string, never>, SkillParts[]>
  /** Returns the call's id, once the call has ended and its card is mounted. */
  'workbench/call-interface': Procedure<
    ConversationInput & { name: string; arguments: JsonObject; query?: string },
    string
  >
  /** Returns the card's last real data in this conversation, or else sample data. */
  'workbench/get-card-data': Procedure<ConversationInput & { card: string }, CardData & { real: boolean }>
  /** Runs the card until it is aborted. */
  'workbench/preview-card': Procedure<
    ConversationInput & CardData & { card: string },
    undefined,
    PreviewAddress & PreviewEvent
  >
  'workbench/dispatch-preview-input': Procedure<PreviewAddress & { act: PreviewInput }, void>
  /** Each key of `settings` replaces that setting of the device, without merging. */
  'workbench/set-device': Procedure<ConversationInput & { settings: DeviceSettings }, void>
  /** Streams all of storage, and then each change, until it is aborted. */
  'workbench/watch-storage': Procedure<ConversationInput, undefined, StorageWrite[]>
  /** Applies `writes` atomically. Fails if a key of `expected` has another value; `null` means absent. */
  'workbench/write-storage': Procedure<
    ConversationInput & { writes: StorageWrite[]; expected?: StorageWrite[] },
    void
  >
  /** Assigns a new session id and resets module state, once the current turn has ended. */
  'workbench/release-isolates': Procedure<ConversationInput, void>
}
