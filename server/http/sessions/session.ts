import type { ConversationNotification } from '../../../protocol/events/notification.ts'
import type { ServerMessage } from '../../../protocol/wire.ts'
import type { Device } from '../../../protocol/wx/device.ts'
import type { Conversation } from '../../conversation/conversation.ts'
import { USER_IDLE_TIMEOUT_MS } from '../../conversation/runtime/pending-operations.ts'
import { toClientEvents } from './client-view.ts'

/** Provides suggested questions after the last turn, with one model request shared by all tabs. */
class SuggestionProvider {
  /** Sent to tabs that connect later. */
  latest?: ServerMessage
  readonly #conversation: Conversation
  readonly #broadcast: (message: ServerMessage) => void
  #requestController?: AbortController

  constructor(conversation: Conversation, broadcast: (message: ServerMessage) => void) {
    this.#conversation = conversation
    this.#broadcast = broadcast
  }

  async requestSuggestions(): Promise<void> {
    const { events, transcript } = this.#conversation
    const turnEnd = events.findLast((event) => event.type === 'turn-end')
    if (this.#requestController || transcript.busy || turnEnd?.outcome !== 'done') return
    // An upload request already tells the user what to do next.
    if (transcript.items.at(-1)?.type === 'upload-request') return
    this.#requestController = new AbortController()
    const { signal } = this.#requestController
    const questions = await this.#conversation.suggestQuestions(signal).catch(() => [])
    if (signal.aborted) return
    this.latest = { type: 'suggestions', questions }
    this.#broadcast(this.latest)
  }

  /** Called when a turn starts, since a local model may serve only one request at a time. */
  cancelRequest(): void {
    this.#requestController?.abort()
    this.#requestController = undefined
    this.latest = undefined
  }
}

export interface Tab {
  theme?: Device['theme']
  send(message: ServerMessage): void
  disconnect?(): void
}

/**
 * Time for the owner tab to measure a card before another tab's value is used. A background tab may never lay it
 * out.
 */
const OWNER_MEASURE_TIMEOUT_MS = 250

/**
 * An open conversation and its tabs. The last tab to connect or act is the owner, which serves as the device's
 * screen.
 */
export class Session {
  readonly conversation: Conversation
  readonly suggestions: SuggestionProvider
  /** The owner is last. */
  #tabs: Tab[] = []
  readonly #measureTimers = new Map<string, NodeJS.Timeout>()
  #lastClaimTime = 0
  readonly #unsubscribe: () => void
  readonly #idleTimer: NodeJS.Timeout

  /** After `idleTimeoutMs` without activity, the isolates are released, even with a tab open. */
  constructor(conversation: Conversation, idleTimeoutMs: number) {
    this.#idleTimer = setTimeout(() => conversation.releaseIsolates(), idleTimeoutMs).unref()
    this.conversation = conversation
    this.suggestions = new SuggestionProvider(conversation, (message) => this.broadcast(message))
    this.#unsubscribe = conversation.subscribe((notification) => this.#forwardNotification(notification))
    conversation.input.layout.display = (id, surface, question) => {
      this.#tabs.at(-1)?.send({ type: 'layout', id, surface, question })
      return this.#tabs.length > 0
    }
  }

  get tabs(): readonly Tab[] {
    return this.#tabs
  }

  /**
   * Whether the user has been inactive for so long that automatic events, as from a looping video, must not be
   * logged.
   */
  get isUnattended(): boolean {
    return Date.now() - this.#lastClaimTime > USER_IDLE_TIMEOUT_MS
  }

  isOwner(tab: Tab): boolean {
    return this.#tabs.at(-1) === tab
  }

  /** Adds the tab if it is new, and makes it the owner. */
  setOwnerTab(tab: Tab): void {
    this.#lastClaimTime = Date.now()
    this.#tabs = [...this.#tabs.filter((other) => other !== tab), tab]
    if (tab.theme) this.conversation.input.setDevice({ theme: tab.theme })
  }

  /**
   * Continues the timers of a conversation that was loaded from the store. A recording runs no code until the user
   * acts in it. Nor does an idle conversation that is only selected from the list.
   */
  resumeTimers(trigger: 'connection' | 'selection' | 'action'): void {
    const { events } = this.conversation
    const isRecording = events[0]?.type === 'start' && events[0].recording
    const isIdle = Date.now() - (events.at(-1)?.time ?? 0) > USER_IDLE_TIMEOUT_MS
    if (trigger !== 'action' && (isRecording || (trigger === 'selection' && isIdle))) return
    this.conversation.resumeTimers().catch(({ message }) => this.broadcast({ type: 'error', message }))
  }

  removeTab(tab: Tab): void {
    this.#tabs = this.#tabs.filter((other) => other !== tab)
  }

  measureCard(tab: Tab, surface: string, contentHeight: number): void {
    const isUnmeasured = () => {
      const card = this.conversation.transcript.getCard(surface)
      return card !== undefined && card.contentHeight === undefined
    }
    const applyMeasurement = () => {
      if (!isUnmeasured()) return
      this.conversation.input
        .recordContentHeight(surface, contentHeight)
        .catch(({ message }) => tab.send({ type: 'error', message }))
    }
    if (this.isOwner(tab)) applyMeasurement()
    else if (isUnmeasured() && !this.#measureTimers.has(surface))
      this.#measureTimers.set(surface, setTimeout(applyMeasurement, OWNER_MEASURE_TIMEOUT_MS))
  }

  broadcast(message: ServerMessage): void {
    for (const tab of this.#tabs) tab.send(message)
  }

  /** With `handOver`, the conversation is left resumable for another process. */
  async close(handOver = false): Promise<void> {
    for (const timer of this.#measureTimers.values()) clearTimeout(timer)
    this.#unsubscribe()
    clearTimeout(this.#idleTimer)
    this.suggestions.cancelRequest()
    if (!handOver) return this.conversation.close('server')
    for (const tab of this.#tabs) tab.disconnect?.()
    await this.conversation.suspend()
  }

  #forwardNotification(notification: ConversationNotification): void {
    this.#idleTimer.refresh()
    if (this.conversation.transcript.busy) this.suggestions.cancelRequest()
    const message =
      notification.type === 'events'
        ? { ...notification, events: toClientEvents(notification.events) }
        : notification
    if (message.type !== 'events' || message.events.length > 0) this.broadcast(message)
  }
}
