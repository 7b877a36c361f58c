import { isEncodedBytes, type JsonObject } from '../../../protocol/json.ts'
import {
  captureCallStack,
  describeThrownValue,
  emitEffect,
  invokeSafely,
  parse,
  reportRealmDiagnostic,
  stringify,
} from '../bridge.ts'
import { registerCallback } from '../pending-callbacks.ts'
import { toArrayBuffer, toByteString } from './bytes.ts'

/** The callbacks of one `wx.on…` and `wx.off…` pair. */
export class ListenerSet {
  readonly #callbacks = new Set<unknown>()

  readonly on = (callback: unknown): void => void this.#callbacks.add(callback)

  /** Without `callback`, removes all listeners. */
  readonly off = (callback?: unknown): void =>
    void (callback ? this.#callbacks.delete(callback) : this.#callbacks.clear())

  /** Returns the return value of each callback. */
  emit(...args: unknown[]): unknown[] {
    return [...this.#callbacks].map((callback) => invokeSafely(callback, ...args))
  }
}

/** Creates the `on…` and `off…` members of `wx` for `events`. */
export const createListenerApis = (events: Record<string, ListenerSet>) =>
  Object.fromEntries(
    Object.entries(events).flatMap(([name, { on, off }]) => [
      [`on${name}`, on],
      [`off${name}`, off],
    ]),
  )

/** Calls the hook `name` of an app or page `instance`, if it is defined. */
export function callHook(instance: object | undefined, name: string, ...args: unknown[]): void {
  const hook = instance && Reflect.get(instance, name)
  if (typeof hook === 'function') invokeSafely(() => hook.apply(instance, args))
}

export const LISTENER_API_PATTERN = /^(on|off)[A-Z]/

const NOOP_METHOD_PATTERN = /^(destroy|disconnect|stop|pause)$/

function throwNotSimulated(name: string): never {
  reportRealmDiagnostic('api-not-simulated', `mpsim does not simulate ${name}, so it failed.`)
  throw new Error('not simulated by mpsim')
}

/**
 * A stub for a manager or context that mpsim does not simulate. Pages create these while their scripts load, so
 * creation succeeds and only method calls fail.
 */
export function createStubObject(owner: string): object {
  return new Proxy(
    {},
    {
      get(target, name) {
        if (name in target || typeof name !== 'string' || /^(then|toJSON)$/.test(name))
          return Reflect.get(target, name)
        if (LISTENER_API_PATTERN.test(name) || NOOP_METHOD_PATTERN.test(name)) return () => {}
        const fail = () => throwNotSimulated(`${name} of ${owner}`)
        if (name.endsWith('Sync')) return fail
        return (options: unknown) => void createLocalApi(name, fail)(options)?.catch(() => {})
      },
    },
  )
}

/** Completes an asynchronous call. On failure, `value.reason` is appended to `errMsg`. */
export type SettleCallback = (ok: boolean, value?: JsonObject) => void

export const hasCallbacks = ({ success, fail, complete }: JsonObject): boolean =>
  Boolean(success || fail || complete)

/** `settle` calls `success` or `fail`, then `complete`, and settles `promise` with the same result. */
export function createApiResolvers(
  api: string,
  options: JsonObject,
): { settle: SettleCallback; promise: Promise<JsonObject> } {
  const { promise, resolve, reject } = Promise.withResolvers<JsonObject>()
  const settle: SettleCallback = (ok, { reason, ...value } = {}) => {
    const result = { errMsg: ok ? `${api}:ok` : `${api}:fail ${reason}`, ...value }
    invokeSafely(ok ? options.success : options.fail, result)
    invokeSafely(options.complete, result)
    if (ok) resolve(result)
    else reject(result)
  }
  return { settle, promise }
}

/** Creates an asynchronous API that returns a promise only when it is called without callbacks. */
export function createAsyncApi(api: string, start: (options: JsonObject, settle: SettleCallback) => void) {
  return (rawOptions?: unknown): Promise<JsonObject> | undefined => {
    const options: JsonObject = Object(rawOptions)
    const { settle, promise } = createApiResolvers(api, options)
    try {
      start(options, settle)
    } catch (error) {
      Promise.resolve().then(() => settle(false, { reason: describeThrownValue(error).message }))
    }
    if (!hasCallbacks(options)) return promise
    promise.catch(() => {})
  }
}

/** Creates an asynchronous API that `handler` implements within the realm. */
export function createLocalApi(api: string, handler: (options: JsonObject) => unknown) {
  return createAsyncApi(api, (options, settle) => {
    const value = Object(handler(options))
    Promise.resolve().then(() => settle(true, value))
  })
}

const packBytes = (_key: string, value: unknown) =>
  value instanceof ArrayBuffer ? { $bytes: toByteString(value) } : value

export const unpackBytes = (value: unknown) => (isEncodedBytes(value) ? toArrayBuffer(value.$bytes) : value)

/** Sends a request to the simulated device. Returns its id, for `cancelCallback`. */
export function sendDeviceRequest(api: string, options: JsonObject, settle: SettleCallback): number {
  const plain: JsonObject = parse(stringify(options, packBytes))
  const id = registerCallback((delivery) => {
    if (delivery.type !== 'settle') return
    const { ok, value } = delivery
    settle(ok, plain.responseType === 'arraybuffer' ? { ...value, data: unpackBytes(value.data) } : value)
  })
  emitEffect({ type: 'request', id, api, options: plain, stack: captureCallStack() })
  return id
}
