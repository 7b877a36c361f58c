import type { JsonObject } from '../../../../protocol/json.ts'
import { captureCallStack, describeThrownValue, invokeSafely } from '../../bridge.ts'
import { hasCallbacks, sendDeviceRequest } from '../convention.ts'

/** Rejects with an error whose message is the reason. */
export function sendCloudRequest(api: string, options: JsonObject): Promise<JsonObject> {
  return new Promise((resolve, reject) => {
    sendDeviceRequest(api, options, (ok, value = {}) =>
      ok ? resolve(value) : reject(Object.assign(new Error(String(value.reason)), value)),
    )
  })
}

/** Unlike other `wx` APIs, cloud APIs fail with an Error. A reason starts with its `errCode`, if it has one. */
export async function runCloudOperation(api: string, run: () => Promise<object>): Promise<JsonObject> {
  // Captured before the await, while the stack still contains the caller.
  const frames = captureCallStack()?.replace(/.*/, '')
  try {
    return { ...(await run()), errMsg: `${api}:ok` }
  } catch (error) {
    const reason = describeThrownValue(error).message
    const errMsg = `${api}:fail ${reason}`
    const errCode = Object(error).errCode ?? Number(/^-\d+/.exec(reason)?.[0] ?? -1)
    throw Object.assign(new Error(errMsg), { errCode, errMsg, stack: `Error: ${errMsg}${frames}` })
  }
}

/** Creates a cloud API that returns a promise only when it is called without callbacks. */
export function createCloudApi(api: string, run: (options: JsonObject) => Promise<object>) {
  return (rawOptions?: unknown): Promise<JsonObject> | undefined => {
    const options: JsonObject = Object(rawOptions)
    const result = runCloudOperation(api, () => run(options))
    if (!hasCallbacks(options)) return result
    const createCompletionHandler = (callback: unknown) => (value: unknown) => {
      invokeSafely(callback, value)
      invokeSafely(options.complete, value)
    }
    result.then(createCompletionHandler(options.success), createCompletionHandler(options.fail))
  }
}
