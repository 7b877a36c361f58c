import type { Diagnostic } from './diagnostics/index.ts'
import type { LogEvent } from './events/events.ts'
import type { ConversationNotification } from './events/notification.ts'
import type { CardPolicy } from './events/result.ts'
import type { Procedure } from './features/procedure.ts'
import type { JsonObject } from './json.ts'
import type { EntryPoint, NavigationAction } from './platform/entry-points.ts'
import type { ProfileName } from './platform/profiles.ts'
import type { LayoutRequest } from './view/layout.ts'
import type { Paint } from './view/paint.ts'
import type { Device } from './wx/device.ts'
import type { DialogResponse } from './wx/dialog.ts'

/** An edit that failed to load. The previous version of the project keeps running. */
export interface ReloadFailure {
  diagnostic: Diagnostic
  /** The source lines around the diagnostic's line. */
  frame: { line: number; text: string }[]
}

/** The pseudo-host for the user's model, since project code can spend its quota through the cloud's AI API. */
export const MODEL_HOST = 'model'

/** A connection to a loopback or private address that waits for the user's decision. */
export interface ConsentRequest {
  /** `host:port`, as the URL names it, or `MODEL_HOST`. */
  host: string
  /** The IP address to which it resolved. */
  address?: string
}

/** Each entry is a `ConsentRequest`'s `host`. */
export interface HostDecisions {
  allowed: string[]
  denied: string[]
}

/** The WebSocket URL that resumes `conversation`, or by default the project's newest conversation. */
export const getSocketUrl = (conversation?: string): string =>
  conversation ? `/ws?conversation=${encodeURIComponent(conversation)}` : '/ws'

/** The name of the owner's second credential in the sign-in fragment, the WebSocket's query and request headers. */
export const PAGE_KEY = 'mpsim-key'

/** The path of the guest page, which has only the chat. */
export const GUEST_PATH = '/guest'

/** The URL of a conversation's image or font. `src` is a remote URL, or a path from the project's root. */
export const getAssetUrl = (conversation: string, src: string): string =>
  `/asset/${encodeURIComponent(conversation)}?src=${encodeURIComponent(src.toWellFormed())}`

/** `url` comes last and unescaped, so that the page's script finds its query and hash in `location`. */
export const getWebViewUrl = (conversation: string, url: string): string =>
  `/web-view/${encodeURIComponent(conversation)}/${url}`

export interface ProjectInfo {
  name: string
  /** The conversation is a recording of this project, and another one is being served. */
  absent?: boolean
  /** A path for `getAssetUrl`. */
  icon?: string
  /** As configured. Absent for a guest and in a demo. A conversation's own device and profile are in its log. */
  device?: Device
  skills: { name: string; description: string; apis: { name: string; description: string }[] }[]
  starters: string[]
  diagnostics: Diagnostic[]
}

export interface ProviderInfo {
  id: string
  label: string
  baseUrl: string
  /** Suggestions only: any name may be typed. */
  models: string[]
  /** The source of the provider's API key. The key itself never leaves the server. */
  key: 'saved' | 'environment' | 'not-needed' | 'missing'
}

export interface ModelChoice {
  /** `offline` or `PROVIDER/MODEL`. */
  selected: string
  providers: ProviderInfo[]
}

/** The device for new chats. `phone` is a preset's `model`. An absent field defaults to the config. */
export interface DeviceChoice {
  profile?: ProfileName
  phone?: string
  cards?: CardPolicy
}

/** Which calls pause before they run: none, all, or those of one interface, as `skill/name`. */
export type PauseCondition = boolean | string

/**
 * `step` pauses again at the turn's next call. `continue` pauses again only if the `PauseCondition` names an
 * interface.
 */
export type ResumeMode = 'step' | 'continue'

/** `Event` is `PublicEvent` for a guest. */
export type ServerMessage<Event = LogEvent> =
  /** First on every connection, and again whenever the tab moves to another conversation. */
  | {
      type: 'hello'
      conversation: string
      project: ProjectInfo
      models: ModelChoice
      events: Event[]
      paints: Paint[]
      /** The text streamed so far in the current model step. */
      draft: string
    }
  | ConversationNotification<Event>
  /** Sent only to the owning tab, which responds with the same `id`. */
  | { type: 'layout'; id: number; surface: string; question: LayoutRequest }
  | { type: 'project'; project: ProjectInfo }
  /** Without `failure`, the project has loaded successfully again. */
  | { type: 'reload-failure'; failure?: ReloadFailure }
  /** An image or a font has changed on disk. */
  | { type: 'assets' }
  | { type: 'models'; models: ModelChoice }
  /** All connections that wait for the owner's consent, oldest first. */
  | { type: 'network-consent'; requests: ConsentRequest[] }
  | { type: 'suggestions'; questions: string[] }
  /** The procedure call `id` has completed, or has failed with `error`. */
  | { type: 'response'; id: number; error?: string }
  /** A failure that belongs to no procedure call. */
  | { type: 'error'; message: string }

/** The inputs of the procedures that act on the calling tab's conversation. */
interface TabProcedureInputs {
  /** `attachments` are the local paths of uploads. */
  'tab/send-message': { text: string; attachments?: string[] }
  /** Requests suggested questions after the last turn. */
  'tab/request-suggestions': Record<string, never>
  'tab/stop-turn': Record<string, never>
  'tab/set-pause-condition': { condition: PauseCondition }
  /** Resumes the paused call, with `arguments` if given. */
  'tab/resume-call': { call: string; mode: ResumeMode; arguments?: JsonObject }
  /** Moves this tab to another of the project's conversations. */
  'tab/open-conversation': { conversation: string }
  /** With `resetDevice`, storage returns to the configured seed. */
  'tab/start-conversation': { resetDevice?: boolean; choice?: DeviceChoice }
  'tab/respond-to-dialog': { dialog: string; response: DialogResponse }
  'tab/decide-host': { host: string; allowed: boolean }
  'tab/enter-mini-program': { entryPoint: EntryPoint }
  'tab/navigate': { navigation: NavigationAction }
  /** An `unprompted` event is caused by layout or time, and not by user input. */
  'tab/dispatch-event': {
    surface: string
    node: number
    name: string
    detail?: JsonObject
    unprompted?: boolean
  }
  /** Without `value`, this tab does not show the surface. */
  'tab/resolve-layout': { id: number; value?: JsonObject }
  'tab/measure-card': { surface: string; contentHeight: number }
  'tab/set-theme': Pick<Device, 'theme'>
  /** An empty `key` deletes the saved key. */
  'tab/select-model': { model: string; key?: string; baseUrl?: string }
}

/**
 * These calls use the tab's WebSocket, which keeps their order. They have no output or progress, since their effects
 * arrive as `ServerMessage`s.
 */
export type TabProcedures = { [Name in keyof TabProcedureInputs]: Procedure<TabProcedureInputs[Name], void> }

export type TabCall = {
  [Name in keyof TabProcedureInputs]: { name: Name; input: TabProcedureInputs[Name] }
}[keyof TabProcedureInputs]
