import { getSocketUrl, PAGE_KEY, type ServerMessage, type TabCall } from '../../protocol/wire.ts'
import { getPageKey } from './access.ts'

const INITIAL_RETRY_DELAY_MS = 200
const MAX_RETRY_DELAY_MS = 3000

export const CONNECTION_LOST_MESSAGE = 'The connection to mpsim was lost.'

const SWITCHING_PROCEDURES: TabCall['name'][] = ['tab/start-conversation', 'tab/open-conversation']

/** While a call of one of these is pending, an identical call is not sent, so that a double click acts once. */
const DEDUPLICATED_PROCEDURES: TabCall['name'][] = [
  ...SWITCHING_PROCEDURES,
  'tab/enter-mini-program',
  'tab/navigate',
  'tab/respond-to-dialog',
  'tab/resume-call',
]

let socket: WebSocket | undefined
let isSuspended = false
let nextCallId = 0
const pendingCalls = new Map<
  number,
  { call: TabCall; promise: Promise<void>; settle(error?: string): void }
>()

/** Whether this tab has requested another conversation, and the server has not responded yet. */
export const isSwitchingConversation = (): boolean =>
  [...pendingCalls.values()].some(({ call }) => SWITCHING_PROCEDURES.includes(call.name))

/**
 * While `suspended`, messages are dropped in both directions. Opening a conversation afterwards resynchronizes the
 * state.
 */
export function setSocketSuspended(suspended: boolean): void {
  isSuspended = suspended
}

/** Consent messages are exempt: they are not phone state, and opening a conversation does not resend them. */
const isSuppressed = (name: TabCall['name'] | ServerMessage['type']) =>
  isSuspended && name !== 'network-consent' && name !== 'tab/decide-host'

function settleCall(id: number, error?: string): void {
  pendingCalls.get(id)?.settle(error)
  pendingCalls.delete(id)
}

/** The WebSocket transport of `callProcedure`. It queues nothing: a tap on a card must not fire minutes later. */
export function sendSocketCall(call: TabCall): Promise<void> {
  const duplicate =
    DEDUPLICATED_PROCEDURES.includes(call.name) &&
    [...pendingCalls.values()].find((pending) => JSON.stringify(pending.call) === JSON.stringify(call))
  if (duplicate) return duplicate.promise
  const id = nextCallId++
  let settle = (_error?: string) => {}
  const promise = new Promise<void>((resolve, reject) => {
    settle = (error) => (error === undefined ? resolve() : reject(new Error(error)))
  })
  // The chat displays the error, so callers may ignore the promise.
  promise.catch(() => {})
  pendingCalls.set(id, { call, promise, settle })
  if (isSuppressed(call.name) || socket?.readyState !== WebSocket.OPEN)
    settleCall(id, CONNECTION_LOST_MESSAGE)
  else socket.send(JSON.stringify({ id, ...call }))
  return promise
}

/**
 * Runs a burst of callbacks in one task, so that React renders once. It avoids timers, which a hidden tab
 * throttles.
 */
function createTaskBatcher(): (task: () => void) => void {
  const tasks: (() => void)[] = []
  const { port1, port2 } = new MessageChannel()
  port1.onmessage = () => {
    while (tasks.length) tasks.shift()?.()
  }
  return (task) => {
    tasks.push(task)
    port2.postMessage(null)
  }
}

/** Connects to the conversation in the URL, reconnects with backoff, and keeps the URL in sync. */
export function connectToServer(onMessage: (message: ServerMessage) => void, onClose: () => void): void {
  let retryMs = INITIAL_RETRY_DELAY_MS
  const scheduleTask = createTaskBatcher()
  const openSocket = () => {
    const conversation = new URLSearchParams(location.search).get('conversation') ?? undefined
    let hasReceivedHello = false
    const url = new URL(location.origin.replace(/^http/, 'ws') + getSocketUrl(conversation))
    url.searchParams.set(PAGE_KEY, getPageKey())
    socket = new WebSocket(url)
    const handleMessage = (data: string) => {
      const message: ServerMessage = JSON.parse(data)
      if (message.type === 'response') settleCall(message.id, message.error)
      if (isSuppressed(message.type)) return
      if (message.type === 'hello') {
        // A later `hello` for another conversation pushes a history entry, so that Back returns to the
        // previous one.
        const query = new URLSearchParams(location.search)
        const isNewConversation = hasReceivedHello && query.get('conversation') !== message.conversation
        query.set('conversation', message.conversation)
        history[isNewConversation ? 'pushState' : 'replaceState'](null, '', `?${query}`)
        hasReceivedHello = true
        retryMs = INITIAL_RETRY_DELAY_MS
      }
      onMessage(message)
    }
    socket.onmessage = ({ data }) => scheduleTask(() => handleMessage(data))
    socket.onclose = () => {
      for (const id of pendingCalls.keys()) settleCall(id, CONNECTION_LOST_MESSAGE)
      scheduleTask(() => isSuspended || onClose())
      setTimeout(openSocket, retryMs)
      retryMs = Math.min(retryMs * 2, MAX_RETRY_DELAY_MS)
    }
  }
  openSocket()
  addEventListener('popstate', () => location.reload())
}
