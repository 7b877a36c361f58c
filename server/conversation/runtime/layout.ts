import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { PendingRequests } from '../../../protocol/pending-requests.ts'
import type { LayoutRequest } from '../../../protocol/view/layout.ts'
import type { EventLog } from '../log/event-log.ts'
import type { RequestResult } from './pending-operations.ts'

/** The timeouts of the browser's response. A command may have to load a font or a video. */
const RESPONSE_TIMEOUT_MS = { measure: 1000, command: 10_000 }

/** Sends a layout request to a browser. Returns false if no browser is connected. */
export type LayoutRequestSender = (id: number, surface: string, request: LayoutRequest) => boolean

/** Forwards the realms' layout requests to the browser. Without a browser, the response is empty. */
export class LayoutBridge {
  display?: LayoutRequestSender
  readonly #log: EventLog
  readonly #pendingRequests = new PendingRequests<JsonObject | undefined>()
  readonly #unmeasuredSurfaces = new Set<string>()

  constructor(log: EventLog) {
    this.#log = log
  }

  requestLayout(options: JsonObject, signal: AbortSignal): Promise<RequestResult> {
    const surface = String(options.surface)
    const request: LayoutRequest = Object(options.question)
    const isMeasurement = request.type === 'measure'
    return new Promise((resolve) => {
      const id = this.#pendingRequests.add((value) => {
        clearTimeout(timer)
        if (!value && isMeasurement && !signal.aborted) this.#reportUnmeasured(surface)
        resolve({ ok: true, value: value ?? {} })
      })
      const finishRequest = () => this.resolveRequest(id)
      const timer = setTimeout(
        finishRequest,
        isMeasurement ? RESPONSE_TIMEOUT_MS.measure : RESPONSE_TIMEOUT_MS.command,
      ).unref()
      const { display } = this
      if (!display) return finishRequest()
      // A delivery's paints follow its requests, and the browser must receive the paints first.
      queueMicrotask(() => display(id, surface, request) || finishRequest())
    })
  }

  resolveRequest(id: number, value?: JsonObject): void {
    this.#pendingRequests.resolve(id, value)
  }

  #reportUnmeasured(surface: string): void {
    if (this.#unmeasuredSurfaces.has(surface)) return
    this.#unmeasuredSurfaces.add(surface)
    const message =
      'Sizes were not measured, because no browser was showing this view: queries give 0 and intersection observers stay silent. Open it in the browser for real sizes.'
    this.#log.addDiagnostic(surface, createDiagnostic('not-measured', message))
  }
}
