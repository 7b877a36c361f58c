import type { IncomingHttpHeaders } from 'node:http'
import type { ModelFailureCause } from '../../protocol/events/reply.ts'
import { isObject, parseJsonObject } from '../../protocol/json.ts'
import { formatKeyInstructions, type ModelEndpoint } from './endpoint.ts'
import { ModelError } from './model.ts'

const TRANSIENT_STATUSES = [408, 409, 429]

/** An HTTP response that is not an event stream. Its retry headers are interpreted as in both SDKs. */
export class ModelResponseError extends Error {
  readonly status: number
  readonly #headers: IncomingHttpHeaders

  constructor(status: number, headers: IncomingHttpHeaders, body: string) {
    super(body)
    this.status = status
    this.#headers = headers
  }

  get transient(): boolean {
    const shouldRetry = this.#headers['x-should-retry']
    if (shouldRetry === 'true' || shouldRetry === 'false') return shouldRetry === 'true'
    return TRANSIENT_STATUSES.includes(this.status) || this.status >= 500
  }

  get waitMs(): number | undefined {
    const { 'retry-after-ms': ms, 'retry-after': retryAfter } = this.#headers
    const delays = [
      Number(ms || undefined),
      Number(retryAfter || undefined) * 1000,
      Date.parse(retryAfter ?? '') - Date.now(),
      // Gemini sends no header: its body holds a google.rpc.RetryInfo.
      Math.ceil(Number(this.message.match(/"retryDelay\\?"\s*:\s*\\?"([\d.]+)s/)?.[1]) * 1000),
    ]
    const delayMs = delays.find(Number.isFinite)
    return delayMs !== undefined && delayMs >= 0 ? delayMs : undefined
  }
}

/** HTTP status by an error's `code` or `type`. Any other error is treated as transient. */
const STATUS_BY_ERROR_CODE = new Map([
  ['invalid_request_error', 400],
  ['context_length_exceeded', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['insufficient_quota', 429],
  ['rate_limit_error', 429],
  ['data_inspection_failed', 400], // DashScope
  // The Responses API's `ResponseError.code`, except those about images.
  ['rate_limit_exceeded', 429],
  ['invalid_prompt', 400],
  ['data_residency_mismatch', 400],
  ['bio_policy', 400],
  ['misalignment_policy_violation', 400],
])

/** Wraps an error object from a stream that the SDK passes through, in the shape that the SDK throws. */
export const createStreamError = (error: unknown): Error =>
  Object.assign(new Error(String(Object(error).message ?? JSON.stringify(error))), { error })

/** Converts an error inside a stream to the equivalent HTTP error response. */
function toResponseError(thrown: Error): ModelResponseError | undefined {
  // Anthropic's SDK keeps the whole event, and OpenAI's only its `error`.
  const { error: payload } = thrown as { error?: { error?: unknown } }
  const error = payload?.error ?? payload
  const { code, type } = Object(error)
  // llama.cpp and vLLM give the status itself as the code.
  const mappedStatus =
    typeof code === 'string' && code.includes('image')
      ? 400
      : (STATUS_BY_ERROR_CODE.get(code) ?? STATUS_BY_ERROR_CODE.get(type))
  const status = code >= 400 && code < 600 ? Number(code) : mappedStatus
  return status ? new ModelResponseError(status, {}, JSON.stringify({ error })) : undefined
}

export interface ModelFailure {
  kind: ModelError['kind']
  cause?: ModelFailureCause
  /** Describes the failure and, unless it is `transient`, how to fix it. */
  reason: string
  /** A retry may succeed, after `waitMs` if the host specified a delay. */
  transient?: boolean
  waitMs?: number
  /** The same request may succeed without the model's earlier reasoning. */
  staleReasoning?: boolean
  /** The same request may succeed without its images. */
  mayRejectImages?: boolean
  /** The limit resets within a minute, so the backoff must span one. */
  isPerMinuteLimit?: boolean
  /** The host does not serve the request's path. */
  isRouteMissing?: boolean
}

const CONTEXT_OVERFLOW_PATTERNS = [
  /prompt is too long|exceed context limit|request_too_large/i, // Anthropic
  /context_length_exceeded|maximum context length|exceeds the context window/i, // OpenAI, DeepSeek, vLLM
  /range of input length|input length.{0,40}exceed/i, // Qwen, Ollama
  /exceeded model token limit/i, // Kimi
  /prompt exceeds max length|prompt ?超长/i, // GLM
  /input token count.{0,40}exceeds/i, // Gemini
  /exceeds the available context size|context size has been exceeded/i, // llama.cpp
  /prompt is longer than the context length/i, // Ollama
  /输入.{0,12}(过长|超长|超过)/, // Hunyuan
]

/** DashScope reports its per-minute throttle as `insufficient_quota`. Only the link's anchor identifies it. */
const PER_MINUTE_LIMIT = /#(token|rate)-limit|Throttling\.\w*Quota/

/** An empty account is 429 at OpenAI, Kimi and GLM, 400 at DashScope and Anthropic, and 403 at Doubao. */
const NO_CREDIT =
  /insufficient_quota|exceeded_current_quota|insufficient balance|余额不足|Arrearage|AccountOverdue|credit balance is too low/i

/** These resemble a throttle, but no retry succeeds: DashScope's free tier, and Gemini's daily quota. */
const QUOTA_EXHAUSTED = /free allocated quota exceeded|FreeTierOnly|"quotaId\\?"\s*:\s*\\?"\w*PerDay/i

/** The first match gives the cause of a response whose status is ambiguous. */
const CAUSE_PATTERNS: [ModelFailureCause, RegExp][] = [
  ['key', /API_KEY_INVALID|API key not valid|pass a valid API key/i], // Gemini, with status 400
  ['protocol', /\b(use|only supported in) \/?v1\/responses/i],
  [
    'content-filter',
    /data_?inspection_?failed|content_filter|content_policy|bio_policy|policy_violation|SensitiveContent|敏感内容/i,
  ],
  [
    'tools',
    /(not support|that support)\w*.{0,20}\b(tool|function)|(tool|function)[^"]{0,30}(not supported|requires? --)|不支持.{0,8}(工具|函数)/i,
  ],
  [
    'model',
    /model_?not_?(found|open)|InvalidEndpointOrModel|\bmodel\b.{0,100}(not found|not exist)|(not found the|unknown|invalid) model|"model: |模型不存在/i,
  ],
]

const MENTIONS_IMAGES = /image|\bvision|multi-?modal|图片|图像|多模态/i

/** Anthropic binds a thinking block to the prompt, tools and messages before it, and OpenAI a reasoning item to the account. */
const STALE_REASONING =
  /invalid `?signature`? in `?thinking|invalid `?data`? in `?redacted_thinking|encrypted.content|items are not persisted|without its required/i

const BASE_URL_ADVICE =
  'Check the base URL: for OpenAI-style hosts it mostly ends in /v1, for Anthropic-style ones not.'

/** Connection errors that a retry would not fix, by error code. */
const CONNECTION_ERRORS: [RegExp, (detail: string) => string][] = [
  [/^ENOTFOUND$/, () => 'the host was not found. Check the base URL and your connection.'],
  [
    /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/,
    (detail) =>
      `its certificate was refused: ${detail.split(';')[0]}. If a private authority signed it, name that authority's PEM file in NODE_EXTRA_CA_CERTS.`,
  ],
  [
    /^EPROTO$/,
    () => 'no secure connection could be made. If it serves plain HTTP, start the URL with http://.',
  ],
  [
    /^ERR_PROXY_INVALID_CONFIG$/,
    () => 'HTTPS_PROXY or HTTP_PROXY is not a URL such as http://127.0.0.1:7890.',
  ],
]

/** Returns the host's error message, truncated to one line. Redacts `key`, since hosts quote a rejected key. */
function extractErrorDetail(text: string, key?: string): string {
  const body = parseJsonObject(text.trim().replace(/^\[(.*)\]$/s, '$1')) // Gemini wraps its error in a list.
  const message = isObject(body?.error) ? body.error.message : (body?.error ?? body?.message)
  const detail = typeof message === 'string' ? message : text
  const redacted = (key ? detail.replaceAll(key, '[key]') : detail).slice(0, 400)
  return redacted.replace(/[\s\p{Cc}]+/gu, ' ').replace(/^ |[ .。]+$/g, '')
}

function getFailureCause({ status, message }: ModelResponseError): ModelFailureCause {
  const isOutOfCredit = NO_CREDIT.test(message) && !PER_MINUTE_LIMIT.test(message)
  if (status === 402 || isOutOfCredit || QUOTA_EXHAUSTED.test(message)) return 'balance'
  if (status === 429) return 'rate-limit'
  if (status === 401) return 'key'
  const matchedCause = CAUSE_PATTERNS.find(([, pattern]) => pattern.test(message))?.[0]
  if (matchedCause && !isWebPage(message)) return matchedCause
  if (status === 403) return 'key'
  return status < 400 || status === 404 || status === 405 ? 'url' : 'unknown'
}

function getAdvice(cause: ModelFailureCause, status: number, { provider, name }: ModelEndpoint): string {
  if (cause === 'key') return `Check that the key is for this host. ${formatKeyInstructions(provider)}`
  if (cause === 'balance') return "Check the account's balance and quota."
  if (cause === 'protocol') return `This model needs the Responses API: choose openai-responses/${name}.`
  if (cause === 'content-filter') return 'Its content filter rejected the request. Reword the message.'
  if (cause === 'tools') return 'Choose a model that supports tools.'
  if (cause === 'model')
    return "Check the model's name. The model picker lists the provider's current models."
  if (status < 300) return `That is not a streamed reply. ${BASE_URL_ADVICE}`
  if (status < 400) return 'mpsim follows no redirect. Give the final address as the base URL.'
  if (cause === 'url') return `Check the model's name. ${BASE_URL_ADVICE}`
  if (status === 429 || status >= 500) return 'Try again later, or choose another model.'
  return 'Check that this model exists and supports tools, or choose another.'
}

const isWebPage = (body: string) => /^\s*</.test(body)

function classifyResponse(response: ModelResponseError, endpoint: ModelEndpoint): ModelFailure {
  const { status, message, transient, waitMs } = response
  const detail = isWebPage(message) ? 'a web page' : extractErrorDetail(message, endpoint.key)
  const reason = `HTTP ${status}${detail && `: ${detail}`}.`
  if (status === 413 || (status !== 429 && isContextOverflow(message))) return { kind: 'too-long', reason }
  const cause = getFailureCause(response)
  // Hosts word the rejection of an image in many ways, and llama.cpp gives it status 500.
  const mayRejectImages =
    ['unknown', 'url', 'model'].includes(cause) &&
    ([400, 415, 422].includes(status) || (!isWebPage(message) && MENTIONS_IMAGES.test(message)))
  if (transient && (cause === 'unknown' || cause === 'rate-limit')) {
    const isPerMinuteLimit = PER_MINUTE_LIMIT.test(message)
    return { kind: 'unavailable', cause, reason, transient, waitMs, mayRejectImages, isPerMinuteLimit }
  }
  return {
    kind: 'rejected',
    cause,
    reason: `${reason} ${getAdvice(cause, status, endpoint)}`,
    staleReasoning: STALE_REASONING.test(message),
    mayRejectImages,
    isRouteMissing: cause === 'url' && status >= 400,
  }
}

const isContextOverflow = (message: string) =>
  CONTEXT_OVERFLOW_PATTERNS.some((pattern) => pattern.test(message))

const getRootCause = (error: Error): NodeJS.ErrnoException =>
  error.cause instanceof Error ? getRootCause(error.cause) : error

export function classifyModelFailure(error: Error, endpoint: ModelEndpoint): ModelFailure {
  const response = error instanceof ModelResponseError ? error : toResponseError(error)
  if (response) return classifyResponse(response, endpoint)
  if (error instanceof ModelError)
    return {
      kind: error.kind,
      cause: error.cause,
      reason: error.message,
      transient: error.kind === 'unavailable',
    }
  const { code, message } = getRootCause(error)
  if (code === 'ECONNREFUSED' && endpoint.loopback)
    return {
      kind: 'unavailable',
      cause: 'url',
      reason: 'nothing is listening there. Start the server, or check the base URL.',
    }
  // Node quotes a proxy's URL with its password.
  const detail = extractErrorDetail(message.replace(/\/\/\S{1,500}@/g, '//') || String(code), endpoint.key)
  const formatReason = CONNECTION_ERRORS.find(([codes]) => codes.test(code ?? ''))?.[1]
  if (formatReason) return { kind: 'unavailable', cause: 'url', reason: formatReason(detail) }
  const reason = `${detail}.`
  if (isContextOverflow(message)) return { kind: 'too-long', reason }
  const cause = /^(ECONNREFUSED|E(HOST|NET)UNREACH|ETIMEDOUT|EAI_AGAIN)$/.test(code ?? '') ? 'url' : 'unknown'
  return {
    kind: 'unavailable',
    cause,
    reason,
    transient: true,
    mayRejectImages: MENTIONS_IMAGES.test(message),
  }
}
