import type { LogEvent } from '../../../protocol/events/events.ts'
import type { PromptPrefix } from '../../../protocol/events/reply.ts'
import { isObject } from '../../../protocol/json.ts'
import { LOAD_SKILL } from '../../models/model.ts'

const TOKEN_PATTERN = /[a-z\d]+(?:[_-]+[a-z\d]+)*/g
const TOKEN_PART_PATTERN = /[a-z]+|\d+/g

/** Text may hold `drink_12`, `No12` or `订单12` where an argument has 12. */
function collectTokens(value: unknown, add: (token: string) => void): void {
  if (typeof value === 'object' && value !== null) {
    for (const [key, child] of Object.entries(value)) {
      if (!Array.isArray(value)) collectTokens(key, add)
      collectTokens(child, add)
    }
    return
  }
  for (const token of tokenizeValue(value)) {
    add(token)
    for (const piece of token.split(/[_-]+/)) add(piece)
    for (const part of token.match(TOKEN_PART_PATTERN) ?? []) add(part)
  }
}

function tokenizeValue(value: unknown): string[] {
  const text = String(value ?? '')
  return text.toLowerCase().match(TOKEN_PATTERN) ?? []
}

const prefixTokenCache = new WeakMap<PromptPrefix, Set<string>>()

function getPrefixTokens(prefix: PromptPrefix): Set<string> {
  const cached = prefixTokenCache.get(prefix)
  if (cached) return cached
  const tokens = new Set<string>()
  collectTokens([prefix.system, prefix.tools], (token) => tokens.add(token))
  prefixTokenCache.set(prefix, tokens)
  return tokens
}

/** An index of the tokens that a model has seen. Each text is tokenized once, and only when an ID is looked up. */
class SeenTokenIndex {
  offer?: PromptPrefix
  /** The seq at which each token was last shown. */
  readonly #lastSeenSeq = new Map<string, number>()
  readonly #unindexed: [seq: number, shown: unknown][] = []

  addEvent(event: LogEvent): void {
    const queueValues = (...values: unknown[]) => this.#unindexed.push([event.seq, values])
    if (event.type === 'offer') this.offer = event.offer
    if (event.type === 'user') queueValues(event.text, event.attachments)
    if (event.type === 'model-context') queueValues(event.text)
    if (event.type === 'call' && event.by !== 'model') queueValues(event.arguments)
    if (event.type === 'result') {
      const { isError, content, structuredContent } = event.result
      queueValues(content, !isError && structuredContent)
    }
  }

  /** `from` is the seq of the first event that still fitted the model's context. */
  hasSeen(id: unknown, from = 0): boolean {
    for (const [seq, shown] of this.#unindexed.splice(0))
      collectTokens(shown, (token) => this.#lastSeenSeq.set(token, seq))
    return tokenizeValue(id).every(
      (token) =>
        (this.#lastSeenSeq.get(token) ?? -1) >= from ||
        (this.offer && getPrefixTokens(this.offer).has(token)),
    )
  }
}

const REQUEST_API_PATTERN = /^(request|uploadFile|downloadFile|cloud\..*)$/

export interface CallAttempt {
  call: LogEvent<'call'>
  /** The failure reason of each request, keyed by target. A successful retry deletes its entry. */
  failedRequests: Map<string, string>
}

const sortKeys = (_key: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** Equal for calls that differ only in the order of their argument keys. */
export const getCallSignature = (call: LogEvent<'call'>): string =>
  JSON.stringify([call.tool, call.arguments], sortKeys)

/** The log state that the rules read. Every field except `seenTokens` covers only the current turn. */
export class BehaviorRuleState {
  readonly seenTokens = new SeenTokenIndex()
  /** Keyed by call ID. */
  readonly attempts = new Map<string, CallAttempt>()
  /** The ID of the first failed call, keyed by signature. */
  readonly failures = new Map<string, string>()
  /** The calls that have failed since the model last called anything. */
  readonly lastErrors: LogEvent<'call'>[] = []
  readonly #requests = new Map<number, { attempt: CallAttempt; target: string }>()

  addEvent(event: LogEvent): void {
    this.seenTokens.addEvent(event)
    switch (event.type) {
      case 'user':
        for (const map of [this.attempts, this.failures, this.#requests]) map.clear()
        this.lastErrors.length = 0
        break
      case 'model':
        if (event.reply.calls.some(({ name }) => name !== LOAD_SKILL)) this.lastErrors.length = 0
        break
      case 'call':
        this.attempts.set(event.id, { call: event, failedRequests: new Map() })
        break
      case 'result':
        return this.#addResult(event)
      case 'wx': {
        const attempt = this.attempts.get(event.owner)
        if (!attempt || event.realm !== 'interfaces' || !REQUEST_API_PATTERN.test(event.api)) break
        // A query string can contain an access token.
        const address = String(event.options.url ?? event.options.name ?? '').split(/[?#]/)[0]
        this.#requests.set(event.id, { attempt, target: `wx.${event.api} ${address}`.trim() })
        break
      }
      case 'delivery':
        return this.#addResponse(event)
    }
  }

  #addResult({ call: id, result }: LogEvent<'result'>): void {
    const call = this.attempts.get(id)?.call
    if (!call || (!result.isError && !this.failures.size)) return
    const signature = getCallSignature(call)
    if (!result.isError) return void this.failures.delete(signature)
    this.lastErrors.push(call)
    if (!this.failures.has(signature)) this.failures.set(signature, id)
  }

  #addResponse({ realm, delivery }: LogEvent<'delivery'>): void {
    if (realm !== 'interfaces' || delivery.type !== 'settle') return
    const request = this.#requests.get(delivery.id)
    if (!request) return
    const { attempt, target } = request
    const { statusCode, reason } = delivery.value
    if (!delivery.ok) attempt.failedRequests.set(target, String(reason))
    else if (Number(statusCode) >= 400) attempt.failedRequests.set(target, `HTTP ${statusCode}`)
    else attempt.failedRequests.delete(target)
  }
}
