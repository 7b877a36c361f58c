import type { EncodedBytes, JsonObject } from '../json.ts'
import { MEGABYTE } from './local-files.ts'

/**
 * A realm's `connectSocket` request stays pending while its socket is open, and resolves with the close status.
 * Meanwhile the realm requests these events one at a time, so that each is a delivery in the log.
 */
export type SocketEvent =
  | { type: 'accepted' }
  | { type: 'open'; header: Record<string, string> }
  | { type: 'message'; data: string | EncodedBytes }

/** The `api` of the request for a socket's next `SocketEvent`. */
export const SOCKET_EVENT_API_NAME = 'onSocketMessage'

/** Only `open` is a platform limit. Messages count in both directions. */
export const SOCKET_LIMITS = {
  open: 5,
  messageBytes: 5 * MEGABYTE,
  perSecond: 2000,
  messages: 20_000,
  totalBytes: 50 * MEGABYTE,
} as const

export const SOCKET_NOT_CONNECTED_MESSAGE = 'WebSocket is not connected'

export const CLOSE_CODES = { normal: 1000, abnormal: 1006 } as const

/** A mock WebSocket server. A message that is not a string is sent as JSON. */
export interface SocketMock {
  /** Sent as soon as the socket is open. */
  greeting?: unknown[]
  /** The first entry whose `when` matches a message replies to it. */
  replies?: { when: string | JsonObject; send: unknown[] }[]
  /** Echoes a message that matches none of `replies`. */
  echo?: boolean
}
