import type { SocketMock } from '../../../protocol/wx/socket.ts'
import { WxFailure } from '../failure.ts'
import { matchesPartially } from '../mocks.ts'
import type { HttpResult } from '../network.ts'

export type SocketMessage = string | Buffer

/** Receives the events of a real or mocked server. */
interface SocketListener {
  onOpen(header: Record<string, string>): void
  onMessage(message: SocketMessage): void
  onClose(code: number, reason: string): void
  onError(error: unknown): void
}

/** A socket's connection to its server. */
export interface SocketTransport {
  send(message: SocketMessage): void
  close(code: number, reason: string): void
  /** Closes immediately, without a close handshake. */
  terminate(): void
}

export type SocketConnector = (listener: SocketListener) => SocketTransport

function matchesMessage(message: SocketMessage, when: unknown): boolean {
  try {
    return matchesPartially(typeof when === 'string' ? String(message) : JSON.parse(String(message)), when)
  } catch {
    return false
  }
}

export function createMockConnector({ greeting = [], replies = [], echo }: SocketMock = {}): SocketConnector {
  return ({ onOpen, onMessage, onClose }) => {
    const emitMessages = (messages: unknown[]) => {
      for (const each of messages) onMessage(typeof each === 'string' ? each : JSON.stringify(each))
    }
    onOpen({})
    emitMessages(greeting)
    return {
      send(message) {
        const reply = replies.find(({ when }) => matchesMessage(message, when))
        if (reply) emitMessages(reply.send)
        else if (echo) onMessage(message)
      },
      close: onClose,
      terminate() {},
    }
  }
}

/** Wraps `connector` to report the handshake's result to `onResult`. */
export function observeHandshake(
  connector: SocketConnector,
  onResult: (result: HttpResult) => void,
): SocketConnector {
  return (listener) => {
    let isOpen = false
    return connector({
      ...listener,
      onOpen(headers) {
        isOpen = true
        onResult({ status: 101, headers, body: Buffer.alloc(0) })
        listener.onOpen(headers)
      },
      onError(error) {
        if (!isOpen) onResult(error instanceof WxFailure ? error : new WxFailure(Object(error).message))
        listener.onError(error)
      },
    })
  }
}
