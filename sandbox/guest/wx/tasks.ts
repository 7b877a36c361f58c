import type { JsonObject } from '../../../protocol/json.ts'
import { describeThrownValue, reportRealmDiagnostic } from '../bridge.ts'
import { cancelCallback } from '../pending-callbacks.ts'
import {
  createApiResolvers,
  createListenerApis,
  hasCallbacks,
  ListenerSet,
  sendDeviceRequest,
} from './convention.ts'
import { copyFile } from './files/operations.ts'

/** The platform's documented `errno` for each reason. Matched by text, so a mock's `fail` also gets one. */
const ERRNOS: [reason: RegExp, errno: number][] = [
  [/^timeout$/, 5],
  [/^url not in domain list/, 600002],
  [/^redirect count exceeded/, 600008],
  [/^invalid url/, 600009],
  // A device reports a failed connection with Chromium's error names, and Node with system error codes.
  [/net::ERR_|^(connect|getaddrinfo|read|write) E[A-Z]/, 600001],
]

/** The typings require these only for `wx.request`. 600000 is the platform's "unknown network error". */
const createRequestFailureDefaults = () =>
  ({
    errno: 600000,
    exception: { retryCount: 0, reasons: [] },
    useHttpDNS: false,
  }) satisfies Omit<WechatMiniprogram.RequestFailCallbackErr, 'errMsg'>

/** Returns the argument of `fail` for a request or transfer. Fields from a mock take precedence. */
function addNetworkErrno(api: string, failure: JsonObject): JsonObject {
  const errno = ERRNOS.find(([reason]) => reason.test(String(failure.reason)))?.[1]
  return { ...(api === 'request' && createRequestFailureDefaults()), ...(errno && { errno }), ...failure }
}

type EmitTaskEvent = (event: string, value: object) => void

/** Emits the task's response events and returns the argument of `success`. If it throws, the task fails. */
type ResponseHandler = (value: JsonObject, options: JsonObject, emitEvent: EmitTaskEvent) => JsonObject

/** Creates an API that returns a task, with `abort`, and `on` and `off` methods for each event. */
function createTaskApi(api: string, event: string, handleResponse: ResponseHandler) {
  return (rawOptions?: unknown) => {
    const options: JsonObject = Object(rawOptions)
    const { settle, promise } = createApiResolvers(api, options)
    promise.catch(() => {})
    const fail = (failure: JsonObject) => settle(false, addNetworkErrno(api, failure))
    const listeners: Record<string, ListenerSet> = {
      HeadersReceived: new ListenerSet(),
      [event]: new ListenerSet(),
    }
    const emitEvent: EmitTaskEvent = (name, value) => void listeners[name]?.emit(value)

    const requestOptions = options.enableChunked ? { ...options, responseType: 'arraybuffer' } : options
    const id = sendDeviceRequest(api, requestOptions, (ok, value = {}) => {
      if (!ok) return fail(value)
      const { header, statusCode, cookies } = value
      emitEvent('HeadersReceived', { header, statusCode, cookies })
      try {
        settle(true, handleResponse(value, options, emitEvent))
      } catch (error) {
        fail({ reason: describeThrownValue(error).message })
      }
    })

    const task: JsonObject = {
      ...createListenerApis(listeners),
      abort() {
        if (cancelCallback(id)) Promise.resolve().then(() => fail({ reason: 'abort' }))
      },
    }
    // With callbacks, the task must not be thenable: an async function that returns it would unwrap it.
    if (hasCallbacks(options)) return task

    return Object.defineProperty(task, 'then', {
      get() {
        reportRealmDiagnostic(
          'request-awaited',
          `wx.${api} returns a task, which the official typings say cannot be awaited. ` +
            "It works here, as in the specification's sample; wrap it in a Promise to be safe on a device.",
        )
        return promise.then.bind(promise)
      },
    })
  }
}

export const taskApis = {
  request: createTaskApi('request', 'ChunkReceived', (value, { enableChunked }, emitEvent) => {
    if (!enableChunked) return value
    emitEvent('ChunkReceived', { data: value.data })
    return { ...value, data: '' }
  }),

  downloadFile: createTaskApi('downloadFile', 'ProgressUpdate', (value, { filePath }, emitEvent) => {
    const size = Number(value.dataLength ?? 0)
    emitEvent('ProgressUpdate', {
      progress: 100,
      totalBytesWritten: size,
      totalBytesExpectedToWrite: size,
    } satisfies WechatMiniprogram.DownloadTaskOnProgressUpdateListenerResult)
    if (!filePath) return value
    const { tempFilePath, ...rest } = value
    copyFile(tempFilePath, filePath)
    return { ...rest, filePath }
  }),

  uploadFile: createTaskApi(
    'uploadFile',
    'ProgressUpdate',
    ({ dataLength = 0, ...value }, _options, emitEvent) => {
      emitEvent('ProgressUpdate', {
        progress: 100,
        totalBytesSent: Number(dataLength),
        totalBytesExpectedToSend: Number(dataLength),
      } satisfies WechatMiniprogram.UploadTaskOnProgressUpdateListenerResult)
      return value
    },
  ),
}
