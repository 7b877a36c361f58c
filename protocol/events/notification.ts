import type { Paint } from '../view/paint.ts'
import type { LogEvent } from './events.ts'

/** A model request that has no complete reply yet. */
export interface ModelWait {
  model: string
  /** One-based. */
  attempt: number
  /** Since the first attempt began, measured when this value was created. */
  elapsedMs: number
}

/** Pending work of a conversation. It is held in memory only, and is not in the log. */
export interface Activity {
  /** The text of each follow-up that waits for an earlier turn. A `reapplyApiCall` has an empty one. */
  queuedFollowUps: string[]
  /** Whether a project reload waits for an earlier turn. */
  isReloadPending: boolean
  modelWait?: ModelWait
}

export const NO_ACTIVITY: Activity = { queuedFollowUps: [], isReloadPending: false }

/** What a conversation sends to its subscribers. */
export type ConversationNotification<Event = LogEvent> =
  /** Sent once the events are stored. */
  | { type: 'events'; events: Event[] }
  /** Streamed reply text. The next `model` or `turn-end` event replaces it. */
  | { type: 'text'; delta: string }
  /** The model step failed and is retried after `ms`. Discard its streamed text. */
  | { type: 'retry'; reason: string; ms: number }
  /** `message` is the reason why events cannot be stored. It is absent once storing has recovered. */
  | { type: 'store-error'; message?: string }
  | { type: 'activity'; activity: Activity }
  | { type: 'paint'; paint: Paint }
