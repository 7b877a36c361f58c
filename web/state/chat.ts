import type { LogEvent } from '../../protocol/events/events.ts'
import { type Activity, NO_ACTIVITY } from '../../protocol/events/notification.ts'
import type { CardPolicy } from '../../protocol/events/result.ts'
import { Transcript, type TranscriptItem } from '../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../protocol/events/visibility.ts'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import { isPageUnloadPaint } from '../../protocol/view/paint.ts'
import type {
  ConsentRequest,
  ModelChoice,
  ProjectInfo,
  ReloadFailure,
  ServerMessage,
} from '../../protocol/wire.ts'
import { LOADING_TOAST_DURATION_MS } from '../../protocol/wx/dialog.ts'
import { schedulePageUnmount, showScreen } from './pages.ts'
import { createStore } from './store.ts'
import { applySurfacePaint, replaceSurfaceTrees, respondToLayoutRequest } from './surfaces.ts'
import { viewStore } from './view.ts'

type TranscriptState = Pick<
  Transcript<ChatEvent>,
  'busy' | 'device' | 'origin' | 'entered' | 'documentsSeq' | 'app' | 'pageFailures'
>

interface ChatState extends TranscriptState {
  connection: 'connecting' | 'online' | 'lost'
  conversation: string
  project?: ProjectInfo
  models?: ModelChoice
  profile: ProfileName
  cardPolicy: CardPolicy
  items: readonly TranscriptItem<ChatEvent>[]
  links: ReadonlyMap<string, string>
  dialogs: Transcript<ChatEvent>['prompts']
  /** The call that is paused until the developer resumes it. */
  paused?: LogEvent<'call'>
  /** The partial reply of the running model step. */
  streamed: string
  /** When the last text arrived. Like `dueAt` and `receivedAt`, it is a value of `performance.now()`. */
  streamedAt: number
  /** Why the step's last attempt failed, and when the next one starts. */
  retry?: { reason: string; dueAt: number }
  activity: Activity & { receivedAt: number }
  errorMessage?: string
  reloadFailure?: ReloadFailure
  /** Changes when the project's images must be fetched again. */
  assetsEditedAt?: number
  suggestions: readonly string[]
  consentRequests: readonly ConsentRequest[]
}

const IDLE_ACTIVITY = { ...NO_ACTIVITY, receivedAt: 0 }

let transcript = new Transcript<ChatEvent>()

/** This tab's copy of the conversation, derived from what the server sends. */
export const chatStore = createStore<ChatState>({
  connection: 'connecting',
  conversation: '',
  profile: 'latest',
  cardPolicy: 'always',
  device: transcript.device,
  suggestions: [],
  consentRequests: [],
  items: [],
  links: new Map(),
  busy: false,
  app: transcript.app,
  pageFailures: {},
  dialogs: [],
  streamed: '',
  streamedAt: 0,
  activity: IDLE_ACTIVITY,
})

/** Adds `events` to the transcript, and returns the state that is derived from it. */
function reduceEvents(events: ChatEvent[]): Partial<ChatState> {
  for (const event of events) transcript.add(event)
  const change: Partial<ChatState> = {}
  if (events.some(({ type }) => type === 'start' || type === 'user')) change.suggestions = []
  if (events.some(({ type }) => type === 'model' || type === 'turn-end'))
    Object.assign(change, STEP_END_STATE)
  if (events.some((event) => event.type === 'result' && event.links?.length)) {
    change.links = new Map(transcript.links)
  }
  const { start, items, busy, device, origin, entered, documentsSeq, app, pageFailures, prompts } = transcript
  return {
    ...change,
    busy,
    device,
    origin,
    entered,
    documentsSeq,
    app,
    pageFailures,
    dialogs: prompts,
    profile: start?.profile ?? 'latest',
    cardPolicy: start?.cards ?? 'always',
    items: [...items],
    paused: transcript.getCall(transcript.paused ?? '')?.call,
  }
}

/** Applies the UI side effects of a live `event`. Events loaded from the log have none. */
function applyLiveEvent(event: ChatEvent): void {
  if (event.type === 'toast') viewStore.set({ toast: event })
  // A page that has closed will never call hideLoading.
  if (
    event.type === 'screen' &&
    !event.screen &&
    viewStore.get().toast?.duration === LOADING_TOAST_DURATION_MS
  )
    viewStore.set({ toast: undefined })
  if (event.type === 'screen') showScreen(event.screen)
  if (event.type === 'entered') viewStore.set({ tab: 'app' })
  const isExpandedCardGone =
    (event.type === 'card-expired' || event.type === 'card-failed') &&
    event.card === viewStore.get().expandedCard
  if (isExpandedCardGone || event.type === 'user' || event.type === 'entered')
    viewStore.set({ expandedCard: undefined })
}

const STEP_END_STATE = { streamed: '', retry: undefined }

export function applyServerMessage(message: ServerMessage<ChatEvent>): void {
  switch (message.type) {
    case 'hello': {
      const { conversation, project, models, events, paints, draft } = message
      const isNewConversation = conversation !== chatStore.get().conversation
      // The event that hides the toast may have been missed.
      viewStore.set({ toast: undefined })
      transcript = new Transcript<ChatEvent>()
      replaceSurfaceTrees(paints)
      chatStore.set({
        links: new Map(),
        ...reduceEvents(events),
        connection: 'online',
        conversation,
        project,
        models,
        streamed: draft,
        retry: undefined,
        activity: IDLE_ACTIVITY,
        errorMessage: undefined,
        reloadFailure: undefined,
      })
      showScreen(transcript.screen, isNewConversation ? [] : undefined)
      if (isNewConversation) viewStore.set({ selection: undefined, expandedCard: undefined })
      if (isNewConversation && transcript.screen) viewStore.set({ tab: 'app' })
      else if (isNewConversation && viewStore.get().tab === 'app') viewStore.set({ tab: 'project' })
      break
    }
    case 'events':
      chatStore.set(reduceEvents(message.events))
      for (const event of message.events) applyLiveEvent(event)
      break
    case 'text':
      chatStore.set({
        streamed: chatStore.get().streamed + message.delta,
        streamedAt: performance.now(),
        retry: undefined,
      })
      break
    case 'retry':
      chatStore.set({
        streamed: '',
        retry: { reason: message.reason, dueAt: performance.now() + message.ms },
      })
      break
    case 'activity':
      chatStore.set({ activity: { ...message.activity, receivedAt: performance.now() } })
      break
    case 'paint':
      applySurfacePaint(message.paint)
      if (isPageUnloadPaint(message.paint)) schedulePageUnmount()
      break
    case 'layout':
      respondToLayoutRequest(message.id, message.surface, message.question)
      break
    case 'reload-failure':
      chatStore.set({ reloadFailure: message.failure })
      break
    case 'assets':
      chatStore.set({ assetsEditedAt: Date.now() })
      break
    case 'project':
      chatStore.set({ project: message.project })
      break
    case 'models':
      chatStore.set({ models: message.models, errorMessage: undefined })
      break
    case 'network-consent':
      chatStore.set({ consentRequests: message.requests })
      break
    case 'suggestions':
      chatStore.set({ suggestions: message.questions })
      break
    case 'response':
      if (message.error) chatStore.set({ errorMessage: message.error })
      break
    case 'store-error':
    case 'error':
      chatStore.set({ errorMessage: message.message })
      break
  }
}
