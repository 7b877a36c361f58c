import type { JsonObject } from '../json.ts'
import type { SocketMock } from './socket.ts'

/** A mocked response to an HTTP request, with `url`, or to a `wx` call, with `api`. */
export interface Mock {
  url?: string
  /** A member of `wx`, such as `login` or `cloud.callFunction`. */
  api?: string
  /** A subset to match of an API's options, or of a request's query and body. */
  args?: JsonObject
  /** The mock matches only one request per conversation. Later requests fall through to later mocks. */
  once?: boolean
  /** In milliseconds. */
  delay?: number
  /** The text after `api:fail` in `errMsg`. */
  fail?: string
  /** The value that the API's callback receives. */
  result?: JsonObject

  method?: string
  file?: string
  body?: unknown
  status?: number
  headers?: Record<string, string>
  socket?: SocketMock
}

export type UrlMock = Mock & { url: string }
