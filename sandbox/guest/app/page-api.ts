import type { DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { reportRealmDiagnostic } from '../bridge.ts'
import { CardApiError } from '../cards/call-validation.ts'
import { createLocalApi } from '../wx/convention.ts'

/** Creates an asynchronous API. A `CardApiError` from `run` becomes its `errMsg` and a diagnostic. */
export function createPageApi(
  name: string,
  run: (options: JsonObject) => unknown,
  code: DiagnosticCode = 'page-call-refused',
) {
  const api = createLocalApi(name, (options) => {
    try {
      return run(options)
    } catch (error) {
      if (error instanceof CardApiError)
        reportRealmDiagnostic(code, `${name}:fail ${error.message.replace(/\.$/, '')}. ${error.advice}`)
      throw error
    }
  })
  return (options?: unknown) => {
    const promise = api(options)
    // Most pages ignore the promise. The diagnostic already reports the failure.
    promise?.catch(() => {})
    return promise
  }
}

export const createPageApis = (handlers: Record<string, (options: JsonObject) => unknown>) =>
  Object.fromEntries(Object.entries(handlers).map(([name, run]) => [name, createPageApi(name, run)]))
