import type { WebSocket } from 'ws'
import * as z from 'zod'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import type { ServerMessage } from '../../../protocol/wire.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import { parseInput } from '../../features/procedure.ts'
import { RateLimiter } from '../../rate-limiter.ts'

const callSchema = z.object({ id: z.int(), name: z.string().max(200), input: z.unknown() })

/** `text` may contain an API key, so errors never quote it. */
function parseCall(text: string) {
  let json: unknown
  try {
    json = JSON.parse(text)
  } catch {
    throw new MpsimError('socket-message-not-json')
  }
  return parseInput(callSchema, json)
}

export const SOCKET_LIMITS = {
  messageBytes: MEGABYTE,
  /** A long chat reports all its cards and images at once when it is opened. */
  burst: 2000,
  messagesPerSecond: 200,
  unreadBytes: 16 * MEGABYTE,
  heartbeatMs: 30_000,
}

export type SocketLimits = typeof SOCKET_LIMITS

/** Node's memory overhead per queued message. It dominates for streamed text, whose messages are very small. */
const MESSAGE_OVERHEAD_BYTES = 400

const POLICY_VIOLATION = 1008
const TRY_AGAIN_LATER = 1013

/**
 * A WebSocket for protocol messages. Disconnects a peer that exceeds the rate limit, stops reading or misses a
 * heartbeat.
 */
export class SocketChannel {
  readonly #socket: WebSocket
  readonly #limits: SocketLimits
  readonly #rateLimiter: RateLimiter
  #helloBytes = 0
  #unsentCount = 0

  constructor(socket: WebSocket, limits: SocketLimits) {
    this.#socket = socket
    this.#limits = limits
    this.#rateLimiter = new RateLimiter(limits.burst, limits.messagesPerSecond)
    this.#startHeartbeat()
  }

  send(message: ServerMessage<ChatEvent>): void {
    // A disconnected tab loses nothing: it reconnects, and `hello` contains the whole conversation.
    const bufferedBytes = this.#socket.bufferedAmount
    if (
      bufferedBytes &&
      bufferedBytes + this.#unsentCount * MESSAGE_OVERHEAD_BYTES > this.#limits.unreadBytes + this.#helloBytes
    )
      this.#socket.terminate()
    if (!this.#isOpen) return
    const bytes = Buffer.from(JSON.stringify(message))
    if (message.type === 'hello') this.#helloBytes = bytes.length
    this.#unsentCount++
    this.#socket.send(bytes, { binary: false }, () => this.#unsentCount--)
  }

  /** Responds to each procedure call once `handler` has completed or thrown. */
  onCall(handler: (name: string, input: unknown) => unknown): void {
    this.#socket.on('message', async (data) => {
      if (!this.#isOpen) return
      if (!this.#rateLimiter.tryConsume()) return this.#socket.close(POLICY_VIOLATION, 'Too many messages')
      let id: number | undefined
      try {
        const call = parseCall(data.toString())
        id = call.id
        await handler(call.name, call.input)
        this.send({ type: 'response', id })
      } catch (error) {
        const { message } = error as Error
        this.send(id === undefined ? { type: 'error', message } : { type: 'response', id, error: message })
      }
    })
  }

  /** The tab reconnects automatically. */
  close(): void {
    this.#socket.close(TRY_AGAIN_LATER)
  }

  onClose(listener: () => void): void {
    this.#socket.on('close', listener)
  }

  get #isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN
  }

  #startHeartbeat(): void {
    let hasPong = true
    const timer = setInterval(() => {
      if (!hasPong) return this.#socket.terminate()
      hasPong = false
      this.#socket.ping()
    }, this.#limits.heartbeatMs)
    this.#socket.on('pong', () => {
      hasPong = true
    })
    this.onClose(() => clearInterval(timer))
  }
}
