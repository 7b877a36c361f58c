import { hash } from 'node:crypto'
import type { Tool } from '../../../protocol/events/reply.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { ModelTarget } from '../endpoint.ts'
import { type AssistantTurn, toWireTurns, type UserTurn } from '../history.ts'
import { toDataUrl } from '../images.ts'
import type { WireRequest } from '../model.ts'
import { adaptTools } from '../schema/tools.ts'

export interface OpenAiEcho {
  /** The reasoning, under the field in which it came. */
  message?: Record<string, string>
  /** Gemini's `extra_content`, with its thought signature, for each call. */
  calls?: unknown[]
}

/** Kimi reads its own ids, such as `functions.name:0`, so any that was given is kept. */
const VALID_CALL_ID = /^[!-~]+$/

function toAssistantMessages({ text, calls, echo }: AssistantTurn, { quirks }: ModelTarget): JsonObject[] {
  const { message, calls: extras } = (echo ?? {}) as OpenAiEcho
  const toolCalls = calls.map(({ id, name, arguments: args }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
    extra_content: extras?.[index] ?? undefined,
  }))
  return [
    {
      role: 'assistant',
      content: text || null,
      reasoning_content: quirks.alwaysReasoning ? '' : undefined,
      ...message,
      tool_calls: calls.length ? toolCalls : undefined,
    },
    ...calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result })),
  ]
}

/** Without images `content` is a string, since text-only hosts reject a list of parts. */
function toUserMessage({ text, images }: UserTurn): JsonObject {
  const imageParts = images.map((image) => ({ type: 'image_url', image_url: { url: toDataUrl(image) } }))
  return { role: 'user', content: images.length ? [...imageParts, { type: 'text', text }] : text }
}

export const toFunctionTools = (tools: Tool[], { quirks }: ModelTarget) =>
  [...adaptTools(tools, quirks).values()].map(({ name, description, schema }) => ({
    type: 'function',
    function: { name, description, parameters: schema },
  }))

export const getPromptCacheKey = (system: string, { quirks }: ModelTarget): string | undefined =>
  quirks.cacheKey ? hash('sha256', system, 'base64url') : undefined

/** The exact body of a chat-completions request. */
export function buildOpenAiBody(
  { system, tools, messages, images }: WireRequest,
  target: ModelTarget,
): JsonObject {
  const { id, name, quirks } = target
  const functions = toFunctionTools(tools, target)
  return {
    model: name,
    stream: true,
    stream_options: { include_usage: true },
    prompt_cache_key: getPromptCacheKey(system, target),
    ...quirks.body,
    tools: functions.length ? functions : undefined,
    messages: [
      // Qwen rejects the `developer` role.
      ...(system ? [{ role: 'system', content: system }] : []),
      ...toWireTurns(messages, id, VALID_CALL_ID, images).flatMap((turn) =>
        turn.role === 'user' ? toUserMessage(turn) : toAssistantMessages(turn, target),
      ),
    ],
  }
}
