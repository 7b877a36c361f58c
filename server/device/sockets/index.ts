import { isEncodedBytes, type JsonObject } from '../../../protocol/json.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import {
  CLOSE_CODES,
  SOCKET_EVENT_API_NAME,
  SOCKET_LIMITS,
  SOCKET_NOT_CONNECTED_MESSAGE,
  type SocketEvent,
} from '../../../protocol/wx/socket.ts'
import { WxFailure } from '../failure.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'
import { toBodilessRequest } from '../network-apis.ts'
import type { SocketConnector, SocketMessage, SocketTransport } from './transport.ts'

type CloseResult = WechatMiniprogram.SocketTaskOnCloseListenerResult

const createSocketLimitFailure = (reason: string, rule: string): WxFailure =>
  new WxFailure(reason, { code: 'socket-limit', message: `A WebSocket was ended: ${rule}.` })

const MESSAGE_SIZE_RULE = `a message can have ${SOCKET_LIMITS.messageBytes / MEGABYTE} MB`

/** One WebSocket. It queues events until its realm reads them, and ends only when the queue is empty. */
export class DeviceSocket {
  readonly #ended = Promise.withResolvers<CloseResult>()
  readonly #events: SocketEvent[] = []
  #pendingRead?: (event: SocketEvent) => void
  #transport?: SocketTransport
  #isOpen = false
  /** Set once nothing more can arrive. */
  #settle?: () => void
  readonly #usage = { messages: 0, bytes: 0, second: 0, inSecond: 0 }

  /** Rejects if the socket failed. */
  get ended(): Promise<CloseResult> {
    return this.#ended.promise
  }

  start(connector: SocketConnector): void {
    if (this.#settle) return
    this.#enqueueEvent({ type: 'accepted' })
    this.#transport = connector({
      onOpen: (header) => {
        this.#isOpen = true
        this.#enqueueEvent({ type: 'open', header })
      },
      onMessage: (message) => {
        if (!this.#countMessage(message)) return
        const data = typeof message === 'string' ? message : { $bytes: message.toString('latin1') }
        this.#enqueueEvent({ type: 'message', data })
      },
      onClose: (code, reason) => this.#finish(() => this.#ended.resolve({ code, reason })),
      onError: (error) => {
        const { code, message } = Object(error)
        if (code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH')
          this.fail(createSocketLimitFailure('message too big', MESSAGE_SIZE_RULE))
        else this.fail(error instanceof WxFailure ? error : new WxFailure(message || code))
      },
    })
  }

  /** Never resolves once the socket has ended: its realm then cancels the request. */
  readEvent(): Promise<SocketEvent> {
    return new Promise((resolve) => {
      this.#pendingRead = resolve
      this.#flush()
    })
  }

  send(message: SocketMessage): void {
    if (!this.#isOpen || !this.#countMessage(message)) throw new WxFailure(SOCKET_NOT_CONNECTED_MESSAGE)
    this.#transport?.send(message)
  }

  close(code: number, reason: string): void {
    if (this.#isOpen) this.#transport?.close(code, reason)
    else this.#finish(() => this.#ended.resolve({ code, reason }))
    this.#isOpen = false
  }

  fail(error: unknown): void {
    this.#finish(() => this.#ended.reject(error))
  }

  /** Ends the socket without draining the queue, because its realm is gone. */
  dispose(): void {
    this.fail(new WxFailure('abort'))
    this.#settle?.()
  }

  #countMessage(message: SocketMessage): boolean {
    const { messageBytes, perSecond, messages, totalBytes } = SOCKET_LIMITS
    const usage = this.#usage
    const size = Buffer.byteLength(message)
    if (Date.now() - usage.second >= 1000) Object.assign(usage, { second: Date.now(), inSecond: 0 })
    usage.bytes += size
    const rule =
      (size > messageBytes && MESSAGE_SIZE_RULE) ||
      (++usage.inSecond > perSecond && `it can carry ${perSecond} messages a second`) ||
      ((++usage.messages > messages || usage.bytes > totalBytes) &&
        `it can carry ${messages} messages and ${totalBytes / MEGABYTE} MB in all`)
    if (rule) this.fail(createSocketLimitFailure('exceed the limits of mpsim', rule))
    return !this.#settle
  }

  #enqueueEvent(event: SocketEvent): void {
    if (this.#settle) return
    this.#events.push(event)
    this.#flush()
  }

  #finish(end: () => void): void {
    if (this.#settle) return
    this.#settle = end
    this.#isOpen = false
    this.#transport?.terminate()
    this.#flush()
  }

  #flush(): void {
    const pendingRead = this.#pendingRead
    if (!pendingRead) return
    const event = this.#events.shift()
    if (!event) return this.#settle?.()
    this.#pendingRead = undefined
    pendingRead(event)
  }
}

const MAX_REASON_BYTES = 123

function requireSocket({ socket: name }: JsonObject, { network }: DeviceContext): DeviceSocket {
  const socket = network.sockets.get(String(name))
  if (!socket) throw new WxFailure(SOCKET_NOT_CONNECTED_MESSAGE)
  return socket
}

/** In each call, `socket` is the name that the realm gave it. */
export const socketHandlers: DeviceHandlers = {
  async connectSocket(options, { device, network, signal }) {
    const name = String(options.socket)
    if (network.sockets.has(name) || network.sockets.size >= SOCKET_LIMITS.open)
      throw createSocketLimitFailure(
        'exceed max task count',
        `${SOCKET_LIMITS.open} can be open at once, as on a phone`,
      )
    const socket = new DeviceSocket()
    network.sockets.set(name, socket)
    signal.addEventListener('abort', () => socket.dispose())
    const protocols = Array.isArray(options.protocols) ? options.protocols.map(String) : []
    network
      .createSocketConnector({ ...toBodilessRequest(options, device.appId), signal }, protocols)
      .then((connector) => socket.start(connector))
      .catch((error) => socket.fail(error))
    return { ...(await socket.ended.finally(() => network.sockets.delete(name))) }
  },

  [SOCKET_EVENT_API_NAME]: (options, context) => requireSocket(options, context).readEvent(),

  sendSocketMessage(options, context) {
    const { data } = options
    if (typeof data !== 'string' && !isEncodedBytes(data))
      throw new WxFailure('parameter error: parameter.data should be String or ArrayBuffer')
    requireSocket(options, context).send(isEncodedBytes(data) ? Buffer.from(data.$bytes, 'latin1') : data)
    return {}
  },

  closeSocket(options, context) {
    const code = Number(options.code ?? CLOSE_CODES.normal)
    const reason = String(options.reason ?? '')
    if (code !== CLOSE_CODES.normal && !(Number.isInteger(code) && code >= 3000 && code <= 4999))
      throw new WxFailure('the code must be either 1000, or between 3000 and 4999')
    if (Buffer.byteLength(reason) > MAX_REASON_BYTES)
      throw new WxFailure(`the reason must not be over ${MAX_REASON_BYTES} bytes`)
    requireSocket(options, context).close(code, reason)
    return {}
  },
}
