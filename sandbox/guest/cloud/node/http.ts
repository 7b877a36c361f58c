import { Buffer } from 'buffer/'
import { EventEmitter } from 'events/'
import type { JsonObject } from '../../../../protocol/json.ts'
import { invokeSafely } from '../../bridge.ts'
import { cancelCallback } from '../../pending-callbacks.ts'
import { sendDeviceRequest } from '../../wx/convention.ts'
import { URL } from './url.ts'

type Listener = (...values: unknown[]) => void

class IncomingMessage extends EventEmitter {
  readonly statusCode: unknown
  readonly headers: JsonObject
  readonly #body: Buffer
  #encoding?: string

  constructor({ statusCode, header, data }: JsonObject) {
    super()
    // The body has been decompressed.
    const { 'content-encoding': _, ...headers } = Object(header)
    this.statusCode = statusCode
    this.headers = headers
    this.#body = Buffer.from(data as ArrayBuffer)
  }

  get #chunks(): (Buffer | string)[] {
    return this.#body.length ? [this.#encoding ? this.#body.toString(this.#encoding) : this.#body] : []
  }

  setEncoding(encoding: string): this {
    this.#encoding = encoding
    return this
  }

  resume(): this {
    return this
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#chunks
  }

  /** Code that awaits the response adds its listeners some microtasks later. */
  emitBodyOnFirstListener(): void {
    const emitBody = () => {
      for (const chunk of this.#chunks) this.emit('data', chunk)
      this.emit('end')
      this.emit('close')
    }
    this.once('newListener', () => Promise.resolve().then(() => invokeSafely(emitBody)))
  }
}

/** Buffers the body until `end`, then sends it as `wx.request` does, subject to the network setting and mocks. */
class ClientRequest extends EventEmitter {
  readonly #options: JsonObject & { header: JsonObject }
  readonly #parts: Uint8Array[] = []
  #id?: number

  constructor(url: string, { method, headers, timeout }: JsonObject) {
    super()
    this.#options = { url, method, timeout, header: { ...Object(headers) }, responseType: 'arraybuffer' }
  }

  setHeader(name: string, value: unknown): this {
    this.#options.header[name] = value
    return this
  }

  setTimeout(ms: number, listener?: Listener): this {
    this.#options.timeout = ms
    return listener ? this.once('timeout', listener) : this
  }

  write(data: string | Uint8Array, encoding?: unknown): boolean {
    const encodingName = typeof encoding === 'string' ? encoding : undefined
    this.#parts.push(typeof data === 'string' ? Buffer.from(data, encodingName) : Buffer.from(data))
    return true
  }

  end(data?: string | Uint8Array, encoding?: unknown): this {
    if (data && typeof data !== 'function') this.write(data, encoding)
    this.#id ??= sendDeviceRequest('request', { ...this.#options, data: this.#body() }, (ok, value = {}) => {
      if (!ok) {
        if (value.reason === 'timeout') this.emit('timeout')
        return void this.emit('error', new Error(String(value.reason)))
      }
      const response = new IncomingMessage(value)
      response.emitBodyOnFirstListener()
      this.emit('response', response)
    })
    return this
  }

  destroy(error: unknown = new Error('socket hang up')): this {
    if (this.#id !== undefined && cancelCallback(this.#id)) this.emit('error', error)
    return this
  }

  abort(): void {
    this.destroy()
  }

  /** Returns valid UTF-8 as a string, so that the log is readable and its secrets can be masked. */
  #body(): string | ArrayBuffer | undefined {
    const bytes = Buffer.concat(this.#parts)
    const text = bytes.toString()
    return Buffer.from(text).equals(bytes) ? text || undefined : Uint8Array.from(bytes).buffer
  }
}

function buildRequestUrl(scheme: string, target: unknown, options: JsonObject): string {
  const url = target ? new URL(String(target)) : undefined
  const { protocol = url?.protocol ?? scheme, port = url?.port } = options
  const host = String(options.hostname ?? options.host ?? url?.hostname ?? 'localhost')
  const path = options.path ?? (url ? url.pathname + url.search : '/')
  const isDefaultPort = !port || Number(port) === (protocol === 'https:' ? 443 : 80)
  return `${protocol}//${isDefaultPort ? host : `${host.replace(/:\d+$/, '')}:${port}`}${path}`
}

export function createHttpModule(scheme: 'http:' | 'https:') {
  function request(...args: unknown[]): ClientRequest {
    const target = args.find((it) => typeof it === 'string' || it instanceof URL)
    const options: JsonObject = Object(args.find((it) => typeof it === 'object' && it !== target))
    const listener = args.find((it) => typeof it === 'function') as Listener | undefined
    const clientRequest = new ClientRequest(buildRequestUrl(scheme, target, options), options)
    return listener ? clientRequest.once('response', listener) : clientRequest
  }
  return { request, get: (...args: unknown[]) => request(...args).end(), Agent: class Agent {} }
}
