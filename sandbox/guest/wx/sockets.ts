import type { JsonObject } from '../../../protocol/json.ts'
import { UNSUPPORTED_HARDWARE_FAILURE } from '../../../protocol/platform/hardware.ts'
import {
  CLOSE_CODES,
  SOCKET_EVENT_API_NAME,
  SOCKET_NOT_CONNECTED_MESSAGE,
  type SocketEvent,
} from '../../../protocol/wx/socket.ts'
import { reportRealmDiagnostic } from '../bridge.ts'
import { cancelCallback } from '../pending-callbacks.ts'
import { realm } from '../realm.ts'
import {
  createApiResolvers,
  createAsyncApi,
  createListenerApis,
  ListenerSet,
  type SettleCallback,
  sendDeviceRequest,
  unpackBytes,
} from './convention.ts'

/** Creates sockets without a network: each of `failingMethods` triggers `onError`. */
function createUnsupportedSocketApi(api: string, events: string[], failingMethods: string[]) {
  return () => {
    const errorListeners = new ListenerSet()
    const closeListeners = new ListenerSet()
    const createFailingMethod = (method: string) => () => {
      reportRealmDiagnostic(
        'hardware-absent',
        `${method} of wx.${api}() failed: mpsim opens no TCP or UDP socket.`,
      )
      Promise.resolve().then(() =>
        errorListeners.emit({ errMsg: `${method}:fail ${UNSUPPORTED_HARDWARE_FAILURE.reason}` }),
      )
    }
    return {
      ...createListenerApis(Object.fromEntries(events.map((event) => [event, new ListenerSet()]))),
      ...createListenerApis({ Error: errorListeners, Close: closeListeners }),
      ...Object.fromEntries(failingMethods.map((method) => [method, createFailingMethod(method)])),
      close: () => void Promise.resolve().then(() => closeListeners.emit({})),
    }
  }
}

export const rawSocketApis = {
  createTCPSocket: createUnsupportedSocketApi(
    'createTCPSocket',
    ['Connect', 'Message', 'BindWifi'],
    ['connect', 'write', 'bindWifi'],
  ),
  createUDPSocket: createUnsupportedSocketApi(
    'createUDPSocket',
    ['Listening', 'Message'],
    ['bind', 'connect', 'send', 'write', 'setTTL'],
  ),
}

const READY_STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }

const createSocketListeners = () => ({
  Open: new ListenerSet(),
  Message: new ListenerSet(),
  Error: new ListenerSet(),
  Close: new ListenerSet(),
})

const globalEvents = createSocketListeners()

/** The target of global APIs such as `wx.sendSocketMessage`. A new socket replaces it only once it is closing. */
let currentSocket: Socket | undefined
let socketCount = 0

class Socket {
  readonly events = createSocketListeners()
  state = READY_STATES.CONNECTING
  readonly #name = `${realm.setup.kind}-${realm.setup.life}-${++socketCount}`
  /** Settles the `connectSocket` call, which succeeds before the connection is established. */
  #settleConnect?: SettleCallback
  #pollRequestId = 0
  #opened = false

  constructor(options: JsonObject, settleConnect: SettleCallback) {
    this.#settleConnect = settleConnect
    sendDeviceRequest('connectSocket', { ...options, socket: this.#name }, (ok, value = {}) =>
      this.#handleClose(ok, value),
    )
    this.#pollEvents()
  }

  send({ data }: JsonObject, settle: SettleCallback): void {
    if (this.state !== READY_STATES.OPEN) throw new Error(SOCKET_NOT_CONNECTED_MESSAGE)
    sendDeviceRequest('sendSocketMessage', { socket: this.#name, data }, settle)
  }

  close({ code, reason }: JsonObject, settle: SettleCallback): void {
    if (this.state >= READY_STATES.CLOSING) throw new Error(SOCKET_NOT_CONNECTED_MESSAGE)
    const previousState = this.state
    this.state = READY_STATES.CLOSING
    sendDeviceRequest('closeSocket', { socket: this.#name, code, reason }, (ok, value) => {
      if (!ok && this.state === READY_STATES.CLOSING) this.state = previousState
      settle(ok, value)
    })
  }

  #pollEvents(): void {
    this.#pollRequestId = sendDeviceRequest(SOCKET_EVENT_API_NAME, { socket: this.#name }, (ok, value) => {
      if (!ok) return
      this.#pollEvents()
      const event = value as SocketEvent
      if (event.type === 'accepted') this.#finishConnect(true)
      if (event.type === 'message') this.#emitEvent('Message', { data: unpackBytes(event.data) })
      if (event.type !== 'open') return
      this.#opened = true
      if (this.state !== READY_STATES.CONNECTING) return
      this.state = READY_STATES.OPEN
      this.#emitEvent('Open', { header: event.header })
    })
  }

  #handleClose(ok: boolean, value: JsonObject): void {
    cancelCallback(this.#pollRequestId)
    this.state = READY_STATES.CLOSED
    this.#finishConnect(ok, ok ? {} : value)
    if (ok) return this.#emitEvent('Close', { code: CLOSE_CODES.normal, reason: '', ...value })
    this.#emitEvent('Error', { errMsg: String(value.reason) })
    if (this.#opened) this.#emitEvent('Close', { code: CLOSE_CODES.abnormal, reason: value.reason })
  }

  #finishConnect(ok: boolean, value?: JsonObject): void {
    this.#settleConnect?.(ok, value)
    this.#settleConnect = undefined
  }

  #emitEvent(event: keyof typeof globalEvents, value: JsonObject): void {
    const isCurrent = currentSocket === this
    this.events[event].emit(value)
    if (isCurrent) globalEvents[event].emit(value)
  }
}

function connectSocket(rawOptions?: unknown) {
  const options: JsonObject = Object(rawOptions)
  const { settle, promise } = createApiResolvers('connectSocket', options)
  promise.catch(() => {})
  const socket = new Socket(options, settle)
  if (!currentSocket || currentSocket.state >= READY_STATES.CLOSING) currentSocket = socket
  const createTaskMethod = (name: 'send' | 'close', api: string) => (methodOptions: unknown) =>
    void createAsyncApi(api, (plain, done) => socket[name](plain, done))(methodOptions)?.catch(() => {})
  return {
    ...READY_STATES,
    ...createListenerApis(socket.events),
    send: createTaskMethod('send', 'sendSocketMessage'),
    close: createTaskMethod('close', 'closeSocket'),
    get readyState() {
      return socket.state
    },
  }
}

function createCurrentSocketApi(api: string, createTaskMethod: 'send' | 'close') {
  return createAsyncApi(api, (options, settle) => {
    if (!currentSocket) throw new Error(SOCKET_NOT_CONNECTED_MESSAGE)
    currentSocket[createTaskMethod](options, settle)
  })
}

export const socketApis = {
  connectSocket,
  sendSocketMessage: createCurrentSocketApi('sendSocketMessage', 'send'),
  closeSocket: createCurrentSocketApi('closeSocket', 'close'),
  ...Object.fromEntries(Object.entries(globalEvents).map(([event, { on }]) => [`onSocket${event}`, on])),
}
