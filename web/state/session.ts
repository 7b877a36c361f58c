import type { ChatEvent } from '../../protocol/events/visibility.ts'
import type { ServerMessage } from '../../protocol/wire.ts'
import { installRepeatGuard } from '../components/repeat-guard.ts'
import { isGuest } from './access.ts'
import { applyServerMessage, chatStore } from './chat.ts'
import { sendPauseSetting } from './forks.ts'
import {
  acknowledgeEvents,
  flushOutbox,
  outboxStore,
  reconcileOutbox,
  restoreToComposer,
  suspendOutbox,
} from './outbox.ts'
import { preferenceStore } from './preferences.ts'
import { callProcedure } from './procedures.ts'
import { watchProjectDiagnostics } from './project-diagnostics.ts'
import { connectToServer } from './socket.ts'
import { viewStore } from './view.ts'

/** Not called on `device` events, or two tabs with different themes would overwrite each other in a loop. */
function sendTheme(): void {
  const { theme } = preferenceStore.get()
  callProcedure('tab/set-theme', { theme })
}

function requestSuggestions(): void {
  if (preferenceStore.get().suggestions === 'on' && !outboxStore.get().queue.length)
    callProcedure('tab/request-suggestions', {})
}

function onMessage(message: ServerMessage<ChatEvent>): void {
  applyServerMessage(message)
  if (message.type === 'hello') sendTheme()
  if (message.type === 'hello' && !isGuest) sendPauseSetting()
  if (message.type === 'events') {
    acknowledgeEvents(message.events)
    if (message.events.some(({ type }) => type === 'turn-end')) requestSuggestions()
  }
  if (message.type === 'hello') reconcileOutbox(message.events)
  if (message.type === 'error' || (message.type === 'response' && message.error)) restoreToComposer()
  if (message.type === 'response') flushOutbox()
}

export function startSession(): void {
  installRepeatGuard(document)
  preferenceStore.subscribe(sendTheme)
  if (!isGuest) watchProjectDiagnostics()
  connectToServer(onMessage, () => {
    chatStore.set({ connection: 'lost', consentRequests: [] })
    suspendOutbox()
  })
}

export function stopTurn(): void {
  restoreToComposer()
  callProcedure('tab/stop-turn', {})
}

export function startNewChat(resetDevice: boolean): void {
  viewStore.set({ toolsSheetOpen: false })
  callProcedure('tab/start-conversation', { resetDevice })
}
