import type { StopReason } from '@anthropic-ai/sdk/resources/messages'
import type { ChatCompletion } from 'openai/resources/chat/completions'
import type { Response } from 'openai/resources/responses/responses'
import type { ModelReply, TokenUsage, ToolCall } from '../../protocol/events/reply.ts'
import { isTooDeep } from '../../protocol/json.ts'
import { LOAD_SKILL, ModelError, type ModelRequest } from './model.ts'

type FinishStatus = 'complete' | 'output-limit' | 'context-limit' | 'filtered' | 'aborted'

type SdkFinishReason =
  StopReason | ChatCompletion.Choice['finish_reason'] | NonNullable<Response.IncompleteDetails['reason']>

/** None indicates whether there are calls: Gemini ends a tool turn with "stop". */
const SDK_FINISH_STATUSES: Record<SdkFinishReason, FinishStatus> = {
  stop: 'complete',
  tool_calls: 'complete',
  function_call: 'complete',
  end_turn: 'complete',
  stop_sequence: 'complete',
  tool_use: 'complete',
  length: 'output-limit',
  max_tokens: 'output-limit',
  max_output_tokens: 'output-limit',
  max_messages: 'output-limit',
  model_context_window_exceeded: 'context-limit',
  content_filter: 'filtered',
  refusal: 'filtered',
  pause_turn: 'aborted',
  schema_enforcement_failed: 'aborted',
  steered: 'aborted',
  reasoning_deadline_exceeded: 'aborted',
}

/** Any other reason is `aborted`, such as GLM's `network_error` or DeepSeek's `insufficient_system_resource`. */
const FINISH_STATUSES = new Map<string, FinishStatus>([
  ...Object.entries(SDK_FINISH_STATUSES),
  ['eos', 'complete'], // Together
  ['eos_token', 'complete'], // Text Generation Inference
  ['model_length', 'context-limit'], // Mistral
  ['sensitive', 'filtered'], // GLM, Hunyuan
  ['safety', 'filtered'], // Gemini
  ['recitation', 'filtered'], // Gemini
  ['prohibited_content', 'filtered'], // Gemini
])

const toExcerpt = (text: string) => text.replace(/[\s\p{Cc}]+/gu, ' ').slice(0, 400)

/** Returns undefined only if `finishReason` is known to mean a complete reply. */
export function getFinishError(finishReason: string, explanation?: string): ModelError | undefined {
  // Gemini appends a detail, as in "content_filter: PROHIBITED_CONTENT".
  switch (FINISH_STATUSES.get(finishReason.toLowerCase().replace(/:.*/s, '')) ?? 'aborted') {
    case 'complete':
      return undefined
    case 'output-limit': {
      const message =
        'it reached its output limit before the reply was complete. Try again, or choose another model.'
      return new ModelError('rejected', message, 'output-limit')
    }
    case 'context-limit':
      return new ModelError('too-long', 'the reply ran past its context.')
    case 'filtered': {
      const detail = toExcerpt(explanation || finishReason)
      const message = `a refusal or its content filter stopped the reply (${detail}). Reword the message.`
      return new ModelError('rejected', message, 'content-filter')
    }
    case 'aborted':
      return new ModelError('unavailable', `the reply ended with finish reason "${toExcerpt(finishReason)}".`)
  }
}

/**
 * True if `json` is a proper prefix of a JSON text, so that the parser fails only at the end of the input.
 * Some hosts report `tool_calls` for a call that reached the output limit.
 */
export function isTruncatedJson(json: string): boolean {
  const text = json.trim()
  if (!text.startsWith('{')) return false
  try {
    JSON.parse(text)
    return false
  } catch (error) {
    const { message } = error as SyntaxError
    return (
      message.startsWith('Unexpected end') || Number(message.match(/at position (\d+)/)?.[1]) >= text.length
    )
  }
}

/**
 * Throws a `ModelError` if `reply` is truncated, or is empty although the user's message has no answer yet.
 * An empty reply to a result is valid: models end a turn that way when a card is the answer.
 */
export function assertCompleteReply(reply: ModelReply, { messages, allowsEmptyReply }: ModelRequest): void {
  if (reply.truncated) throw getFinishError('length')
  if (reply.text.trim() || reply.calls.length || allowsEmptyReply) return
  const lastMessage = messages.findLast(({ role }) => role !== 'context')
  const hasResult =
    lastMessage?.role === 'direct-call' ||
    (lastMessage?.role === 'assistant' && lastMessage.outcomes.some(({ tool }) => tool !== LOAD_SKILL))
  if (!hasResult) throw new ModelError('unavailable', 'the reply has no text and no tool call.')
}

const MAX_REPLY_CHARACTERS = 1_000_000
/** The echo repeats the reasoning, with signatures that are longer than the signed text. */
const MAX_ECHO_CHARACTERS = 4 * MAX_REPLY_CHARACTERS
/** A step runs far fewer calls, but each rejected call is still logged and displayed. */
const MAX_CALLS = 256
const THINK_OPEN_TAG = '<think>'
const THINK_CLOSE_TAG = '</think>'

const createMalformedReplyError = () =>
  new ModelError('unavailable', 'its reply does not follow the protocol.')

/** Accumulates a streaming reply, on any protocol. */
export class ReplyBuilder {
  readonly calls: ToolCall[] = []
  text = ''
  reasoning = ''
  usage?: TokenUsage
  isFromOllama = false
  /** The host's explanation of a refusal. */
  explanation?: string
  #finishReason?: string
  #characterCount = 0
  /** Qwen and DeepSeek models on plain hosts open their text with their reasoning, in `<think>` tags. */
  #phase: 'start' | 'thinking' | 'text' = 'start'
  /** Text that may be the prefix of a tag. */
  #bufferedText = ''
  readonly #onText: (delta: string) => void

  constructor(onText: (delta: string) => void) {
    this.#onText = onText
  }

  addText(delta: string): void {
    let rest = this.#bufferedText + this.#countCharacters(delta)
    this.#bufferedText = ''
    if (this.#phase === 'start') {
      rest = rest.trimStart()
      if (THINK_OPEN_TAG.startsWith(rest)) {
        this.#bufferedText = rest
        return
      }
      this.#phase = rest.startsWith(THINK_OPEN_TAG) ? 'thinking' : 'text'
      if (this.#phase === 'thinking') rest = rest.slice(THINK_OPEN_TAG.length)
    }
    if (this.#phase === 'thinking') {
      const end = rest.indexOf(THINK_CLOSE_TAG)
      this.reasoning += rest.slice(0, end < 0 ? -THINK_CLOSE_TAG.length : end)
      if (end < 0) {
        this.#bufferedText = rest.slice(-THINK_CLOSE_TAG.length)
        return
      }
      this.#phase = 'text'
      rest = rest.slice(end + THINK_CLOSE_TAG.length)
    }
    this.#emitText(this.text ? rest : rest.trimStart())
  }

  addReasoning(delta: string): void {
    this.reasoning += this.#countCharacters(delta)
  }

  addRefusal(delta: string): void {
    this.explanation = (this.explanation ?? '') + this.#countCharacters(delta)
    this.setFinishReason('refusal')
  }

  /** A failure is final: some gateways append a `stop` chunk to every stream. */
  setFinishReason(reason: string | null | undefined): void {
    if (reason && !(this.#finishReason && getFinishError(this.#finishReason)))
      this.#finishReason = this.#countCharacters(reason)
  }

  addCall(id: string): ToolCall {
    if (this.calls.length >= MAX_CALLS) throw createReplyTooLargeError()
    const call = { id, name: '', arguments: '' }
    this.calls.push(call)
    return call
  }

  addArguments(call: ToolCall, delta: string): void {
    call.arguments += this.#countCharacters(delta)
  }

  /** Throws a `ModelError` unless the reply is complete. */
  finish(echo: unknown): ModelReply {
    if (!this.#finishReason) throw new ModelError('unavailable', 'the reply was cut off.')
    const finishError = getFinishError(this.#finishReason, this.explanation)
    if (finishError) throw finishError
    if (this.calls.some((call) => !call.name || isTruncatedJson(call.arguments)))
      throw new ModelError(
        'unavailable',
        'a tool call was cut off before its name and arguments were complete.',
      )
    if (this.#phase === 'thinking' && !this.calls.length)
      throw new ModelError('unavailable', `the reply was cut off before ${THINK_CLOSE_TAG}.`)
    if (this.#phase === 'thinking') this.reasoning += this.#bufferedText
    else this.#emitText(this.#bufferedText)
    // The echo is sent with every later request, so an invalid one would fail them all.
    if (isTooDeep(echo)) throw createMalformedReplyError()
    if (JSON.stringify(echo ?? '').length > MAX_ECHO_CHARACTERS) throw createReplyTooLargeError()
    const usage = this.usage && { ...this.usage, cached: this.usage.cached ?? undefined }
    return {
      text: this.text,
      calls: this.calls.map(({ id, name, arguments: json }) => ({
        id: this.#countCharacters(id),
        // GLM's XML markup can leak into the name.
        name: this.#countCharacters(name).replace(/<.*/s, '').trim(),
        // Anthropic streams nothing for a call without arguments.
        arguments: json.trim() || '{}',
      })),
      reasoning: this.reasoning.trim() || undefined,
      echo,
      usage:
        usage && [usage.input, usage.output, usage.cached ?? 0].every(Number.isFinite) ? usage : undefined,
    }
  }

  #emitText(text: string): void {
    this.text += text
    if (text) this.#onText(text)
  }

  #countCharacters(delta: string): string {
    if (typeof delta !== 'string') throw createMalformedReplyError()
    this.#characterCount += delta.length
    if (this.#characterCount > MAX_REPLY_CHARACTERS) throw createReplyTooLargeError()
    return delta
  }
}

export const createReplyTooLargeError = () =>
  new ModelError(
    'rejected',
    'the reply grew past the size that mpsim reads. Ask again, or use another model.',
  )
