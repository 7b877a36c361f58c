import { WebSocket } from 'ws'
import { SOCKET_LIMITS } from '../../../protocol/wx/socket.ts'
import { toEndpoint } from '../addresses.ts'
import { type AddressPolicy, createCheckedLookup } from '../connection.ts'
import type { HttpRequest } from '../network.ts'
import type { SocketConnector } from './transport.ts'

/** Follows no redirect. Throws a `WxFailure` if `policy` blocks the address. */
export function createLiveConnector(
  request: HttpRequest,
  protocols: string[],
  policy: AddressPolicy,
): SocketConnector {
  const options = {
    lookup: createCheckedLookup(toEndpoint(request.url), policy),
    headers: request.headers,
    handshakeTimeout: request.timeoutMs,
    maxPayload: SOCKET_LIMITS.messageBytes,
    perMessageDeflate: false,
  }
  return ({ onOpen, onMessage, onClose, onError }) => {
    const socket = new WebSocket(request.url, protocols, options)
    socket.once('upgrade', ({ headers }) => {
      const header = Object.fromEntries(Object.entries(headers).map(([name, it]) => [name, String(it)]))
      socket.once('open', () => onOpen(header))
    })
    socket.on('message', (data: Buffer, binary) => onMessage(binary ? data : data.toString()))
    socket.on('close', (code, reason) => onClose(code, reason.toString()))
    socket.on('error', onError)
    return {
      send: (message) => socket.send(message),
      close: (code, reason) => socket.close(code, reason),
      terminate: () => socket.terminate(),
    }
  }
}
