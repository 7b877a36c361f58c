import { type ApiCall, joinTextContent, type TextContent } from '../../../protocol/events/result.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import { reportRealmDiagnostic } from '../bridge.ts'
import { readMonotonicClock } from '../determinism.ts'

/** A call that the platform rejects. `message` is the platform's reason; `advice` is mpsim's. */
export class CardApiError extends Error {
  readonly advice: string

  constructor(reason: string, advice: string) {
    super(reason)
    this.advice = advice
  }
}

/** Wraps `run` as a card method: it returns a promise of `errMsg`, rejected on a `CardApiError`. */
export function createCardMethod(name: string, run: (options: unknown) => void) {
  return (options?: unknown): Promise<{ errMsg: string }> => {
    try {
      run(options)
      return Promise.resolve({ errMsg: `${name}:ok` })
    } catch (error) {
      if (!(error instanceof CardApiError)) throw error
      const errMsg = `${name}:fail ${error.message}`
      reportRealmDiagnostic('card-call-refused', `${errMsg.replace(/\.$/, '')}. ${error.advice}`)
      const rejection = Promise.reject({ errMsg })
      // Most cards ignore the promise. The diagnostic already reports the failure.
      rejection.catch(() => {})
      return rejection
    }
  }
}

/** How long a tap authorizes calls, so that a handler can await a request. The platform's value is unknown. */
const TAP_VALIDITY_MS = 5000

const NO_TAP_REASON = 'can only be invoked by user TAP gesture.'

/** Enforces the tap and throttle rules for one card or page. */
export class GestureGuard {
  #lastTapTime = Number.NEGATIVE_INFINITY
  #isInTapHandler = false
  readonly #lastCallTimes = new Map<string, number>()

  /** A `scripted` tap resets the throttles, because a real user would have paused before it. */
  handleTap(runHandlers: () => void, scripted = false): void {
    if (scripted) this.#lastCallTimes.clear()
    this.#lastTapTime = readMonotonicClock()
    this.#isInTapHandler = true
    try {
      runHandlers()
    } finally {
      this.#isInTapHandler = false
    }
  }

  requireRecentTap(reason = NO_TAP_REASON): void {
    if (readMonotonicClock() - this.#lastTapTime <= TAP_VALIDITY_MS) return
    throw new CardApiError(
      reason,
      `Call it from a tap handler, within ${TAP_VALIDITY_MS / 1000} s of the tap.`,
    )
  }

  requireTapHandler(): void {
    if (this.#isInTapHandler) return
    throw new CardApiError(
      NO_TAP_REASON,
      'Call it directly in a tap handler, before any await, callback or timer.',
    )
  }

  /** Records the call time, so it must be the last check: a rejected call must not throttle the next. */
  throttleCall(method: string, intervalMs: number, reason = 'throttled'): void {
    const now = readMonotonicClock()
    if (now - (this.#lastCallTimes.get(method) ?? Number.NEGATIVE_INFINITY) < intervalMs) {
      throw new CardApiError(reason, `A card can call it once in ${intervalMs} ms.`)
    }
    this.#lastCallTimes.set(method, now)
  }
}

const TEXT_ITEM_SYNTAX = "{ type: 'text', text }"

const isTextItem = (item: unknown): item is TextContent =>
  isObject(item) && item.type === 'text' && typeof item.text === 'string' && item.text.trim() !== ''

function serializeArguments(value: unknown): string {
  try {
    return JSON.stringify(value)
  } catch {
    throw new CardApiError('invalid arguments', 'The arguments of an api/call item must be plain JSON.')
  }
}

function parseApiCallItem(item: JsonObject): ApiCall {
  const { name, arguments: rawArguments } = isObject(item.data) ? item.data : item
  const values = rawArguments ?? {}
  if (typeof name !== 'string' || !name || !isObject(values)) {
    throw new CardApiError(
      'invalid api/call',
      "Write it as { type: 'api/call', data: { name, arguments: {} } }.",
    )
  }
  const json = serializeArguments(values)
  const formatLengthMessage = (limit: number) =>
    `The arguments for ${name} are ${json.length} characters of JSON, over ${limit}. Pass an id instead.`
  if (json.length > PLATFORM_LIMITS.followUpArgumentsLength) {
    throw new CardApiError('arguments too long', formatLengthMessage(PLATFORM_LIMITS.followUpArgumentsLength))
  }
  if (json.length > PLATFORM_LIMITS.followUpArgumentsWarnLength) {
    reportRealmDiagnostic(
      'card-long-arguments',
      formatLengthMessage(PLATFORM_LIMITS.followUpArgumentsWarnLength),
    )
  }
  return { name, arguments: JSON.parse(json) }
}

/** Accepts a string, `{ content: string }` or `{ content: items }`. */
export function parseFollowUp(message: unknown): { text: string; call?: ApiCall } {
  const content = isObject(message) ? message.content : message
  const items: unknown = typeof content === 'string' ? [{ type: 'text', text: content }] : content
  if (!Array.isArray(items) || !isTextItem(items[0])) {
    throw new CardApiError(
      'invalid content',
      `The content must start with ${TEXT_ITEM_SYNTAX}, whose text is not empty.`,
    )
  }
  const call = items.find((item) => isObject(item) && item.type === 'api/call')
  return { text: joinTextContent(items.filter(isTextItem)), ...(call && { call: parseApiCallItem(call) }) }
}

export function parseModelContextUpdate(update: unknown): TextContent[] {
  const items = isObject(update) ? update.content : undefined
  if (!Array.isArray(items) || items.length === 0 || !items.every(isTextItem)) {
    throw new CardApiError(
      'invalid content',
      `The content must be one or more ${TEXT_ITEM_SYNTAX}, none of them empty.`,
    )
  }
  return items.map(({ type, text }) => ({ type, text }))
}

export function parseUrlOption(options: unknown): string {
  if (isObject(options) && typeof options.url === 'string' && options.url) return options.url
  throw new CardApiError('invalid url', "Pass the page's path as { url }.")
}

export function parseRelatedPageOptions(options: unknown): { path?: string; query?: string } {
  const { path, query } = isObject(options) ? options : {}
  return {
    ...(typeof path === 'string' && path && { path }),
    ...(typeof query === 'string' && { query: query.replace(/^[?&]/, '') }),
  }
}
