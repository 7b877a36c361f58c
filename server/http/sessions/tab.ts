import { isPageSurface } from '../../../protocol/platform/entry-points.ts'
import type { NetworkConsent } from '../../device/consent.ts'
import { dispatchProcedure } from '../../features/procedure.ts'
import type { ModelSelection, TabConnection } from '../../features/sessions.ts'
import { createHelloMessage } from './client-view.ts'
import type { Session, Tab } from './session.ts'
import type { SessionManager } from './session-manager.ts'
import { TAB_PROCEDURES, type TabContext } from './tab-procedures.ts'

/** Connects a browser tab to a conversation and dispatches its procedure calls. Only the owner's tabs get `consent`. */
export function connectTab(
  channel: TabConnection,
  sessions: SessionManager,
  models: ModelSelection,
  conversationId?: string,
  consent?: NetworkConsent,
): void {
  if (conversationId && sessions.isClaimedByCli(conversationId)) return channel.close()
  /**
   * Surfaces that were laid out before this tab connected, and have not changed. Rendering them again must run no
   * code.
   */
  let unchangedSurfaces = new Set<string>()
  const tab: Tab = {
    disconnect: () => channel.close(),
    send(message) {
      if (message.type === 'paint') unchangedSurfaces.delete(message.paint.surface)
      channel.send(message)
    },
  }
  /** Aborted when the tab leaves its conversation. It then returns a queued message to its composer. */
  let sessionController = new AbortController()
  let session: Session
  try {
    session = joinSession(sessions.resume(conversationId))
    session.resumeTimers('connection')
  } catch (error) {
    channel.send({ type: 'error', message: (error as Error).message })
    channel.close()
    return
  }

  function joinSession(next: Session): Session {
    const { conversation } = next
    conversation.model = models.model
    const isMeasured = (id: string) =>
      isPageSurface(id) || conversation.transcript.getCard(id)?.contentHeight !== undefined
    unchangedSurfaces = new Set([...conversation.surfaces.keys()].filter(isMeasured))
    tab.send(createHelloMessage(conversation, models.choice))
    const { activity, backlog } = conversation.status
    if (activity.modelWait || activity.isReloadPending || activity.queuedFollowUps.length)
      tab.send({ type: 'activity', activity })
    if (next.suggestions.latest) tab.send(next.suggestions.latest)
    if (sessions.reloader.failure) tab.send({ type: 'reload-failure', failure: sessions.reloader.failure })
    if (backlog.failure) tab.send({ type: 'store-error', message: backlog.failure.message })
    next.setOwnerTab(tab)
    return next
  }

  function leaveSession(): void {
    sessionController.abort()
    sessionController = new AbortController()
    sessions.detachTab(session, tab)
  }

  function switchSession(next: Session): void {
    leaveSession()
    session = joinSession(next)
    session.resumeTimers('selection')
  }

  const createContext = (): TabContext => ({
    tab,
    session,
    conversation: session.conversation,
    signal: sessionController.signal,
    unchangedSurfaces,
    switchSession,
    sessions,
    models,
    consent,
  })

  if (consent)
    channel.onClose(consent.subscribe((requests) => tab.send({ type: 'network-consent', requests })))
  channel.onCall((name, input) =>
    dispatchProcedure(TAB_PROCEDURES, name, input, createContext(), channel.middleware),
  )
  channel.onClose(leaveSession)
}
