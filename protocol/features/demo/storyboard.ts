import type { PublicEvent } from '../../events/visibility.ts'
import type { ProfileName } from '../../platform/profiles.ts'
import type { ScreenSize } from '../../view/chrome.ts'
import type { Paint } from '../../view/paint.ts'

export const STORYBOARD_VERSION = 1

/** What a frame adds to the screen. An `update` only changes existing content. */
export type FrameKind =
  'start' | 'user' | 'reply' | 'card' | 'entry' | 'screen' | 'prompt' | 'toast' | 'expiry' | 'update'

/** One step of a demo, as the difference from the previous frame. */
export interface StoryboardFrame {
  kind: FrameKind
  /** The display duration at normal speed. */
  ms: number
  /** The `seq` of the last log event that the frame covers. */
  seq: number
  /** Applied to a `Transcript` like log events. They have only the visible fields, and calls are omitted. */
  events: PublicEvent[]
  /** Applied before the events. */
  paints: Paint[]
}

/** The visible content of a conversation, as frames. The first frame is the empty chat. */
export interface Storyboard {
  version: typeof STORYBOARD_VERSION
  project: { name: string; icon?: string }
  profile: ProfileName
  device: ScreenSize
  frames: StoryboardFrame[]
}

/** The data of an exported file. `assets` maps each asset name in the storyboard to a data URL. */
export interface DemoData {
  /** A large storyboard is stored as gzipped JSON in base64. */
  storyboard: Storyboard | string
  assets: Record<string, string>
}

/** The id of the element that holds an exported file's `DemoData`. */
export const DEMO_ELEMENT_ID = 'demo'
