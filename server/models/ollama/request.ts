import type { ModelProtocol, ModelReply } from '../../../protocol/events/reply.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { ModelEndpoint, ModelTarget } from '../endpoint.ts'
import { toWireTurns, type WireTurn } from '../history.ts'
import { ModelError, type WireRequest } from '../model.ts'
import { type OpenAiEcho, toFunctionTools } from '../openai/request.ts'

const BYTES_PER_TOKEN = 3
const TOKENS_PER_IMAGE = 4096
/** Reserved for the reply, and the step by which the context grows: each change makes Ollama reload the model. */
const CONTEXT_STEP_TOKENS = 8192
/** No truncated prompt is shorter. A smaller count is a gateway's placeholder. */
const MIN_TRUNCATED_TOKENS = 1000
/** The prompt lengths to which Ollama truncates with its default contexts of 2,048 and 4,096 tokens. */
const DEFAULT_TRUNCATED_LENGTHS = [2047, 2048, 2050, 2051, 4095, 4096]

/** Ollama also serves the other protocols, on its default port 11434. */
export const isOllamaEndpoint = ({ provider, baseUrl }: ModelEndpoint): boolean =>
  provider.protocol === 'ollama' || new URL(baseUrl).port === '11434'

/** The `num_ctx` for a prompt of `promptBytes` UTF-8 bytes and `imageCount` images, and its reply. */
function getContextLength(promptBytes: number, imageCount: number): number {
  const promptTokens = promptBytes / BYTES_PER_TOKEN + imageCount * TOKENS_PER_IMAGE
  return (Math.ceil(promptTokens / CONTEXT_STEP_TOKENS) + 1) * CONTEXT_STEP_TOKENS
}

/** A lower bound: one token for each word, three digits or two Han characters, and none for punctuation. */
function countMinTokens({ system, tools, messages }: WireRequest, { id }: ModelTarget): number {
  const turnTexts = toWireTurns(messages, id, /./).flatMap((turn) => [
    turn.text,
    ...(turn.role === 'assistant' ? turn.calls.map(({ result }) => result) : []),
  ])
  const text = [system, ...tools.map(({ description }) => description), ...turnTexts].join(' ')
  return text.match(/[a-z]+|\d{1,3}|\p{Script=Han}{1,2}/giu)?.length ?? 0
}

/** Throws if `usage` shows that Ollama truncated the prompt. Old versions ignore `truncate: false`, and /v1 lacks it. */
export function assertPromptNotTruncated(
  request: WireRequest,
  target: ModelTarget,
  { usage }: ModelReply,
  protocol: ModelProtocol,
): void {
  if (!usage || usage.input < MIN_TRUNCATED_TOKENS) return
  const isAtDefaultLimit = protocol !== 'ollama' && DEFAULT_TRUNCATED_LENGTHS.includes(usage.input)
  if (!isAtDefaultLimit && usage.input >= countMinTokens(request, target)) return
  const advice =
    protocol === 'ollama'
      ? 'Update Ollama, or choose a model with a longer context.'
      : `Choose ollama/${target.name} at Ollama's own URL, where mpsim sets the context length, or raise OLLAMA_CONTEXT_LENGTH.`
  throw new ModelError(
    'rejected',
    `Ollama truncated the prompt to ${usage.input} tokens to fit its context. ${advice}`,
  )
}

const VALID_CALL_ID = /^[!-~]+$/

function toMessages(turn: WireTurn): JsonObject[] {
  const { role, text: content } = turn
  if (role === 'user')
    return [
      { role, content, images: turn.images.length ? turn.images.map(({ base64 }) => base64) : undefined },
    ]
  const { calls, echo } = turn
  const toolCalls = calls.map(({ id, name, arguments: args }) => ({
    id,
    function: { name, arguments: args },
  }))
  const thinking = (echo as OpenAiEcho | undefined)?.message?.reasoning
  return [
    { role, content, thinking, tool_calls: calls.length ? toolCalls : undefined },
    ...calls.map(({ id, name, result }) => ({
      role: 'tool',
      tool_name: name,
      tool_call_id: id,
      content: result,
    })),
  ]
}

/** The exact body of an `/api/chat` request. Unlike /v1, it can set the context length and forbid truncation. */
export function buildOllamaBody(
  { system, tools, messages, images }: WireRequest,
  target: ModelTarget,
): JsonObject {
  const functions = toFunctionTools(tools, target)
  const wireMessages = [
    ...(system ? [{ role: 'system', content: system }] : []),
    ...toWireTurns(messages, target.id, VALID_CALL_ID, images).flatMap(toMessages),
  ]
  const promptJson = JSON.stringify([
    functions,
    wireMessages.map((message) => ({ ...message, images: undefined })),
  ])
  return {
    model: target.name,
    stream: true,
    truncate: false,
    shift: false,
    options: { num_ctx: getContextLength(Buffer.byteLength(promptJson), images?.size ?? 0) },
    tools: functions.length ? functions : undefined,
    messages: wireMessages,
  }
}
