import type { JsonObject } from '../../../protocol/json.ts'
import type { ModelTarget } from '../endpoint.ts'
import { type AssistantTurn, toWireTurns, type UserTurn } from '../history.ts'
import type { WireRequest } from '../model.ts'
import { type AdaptedTool, adaptTools, aliasArguments } from '../schema/tools.ts'

/** Thinking blocks, which must be sent back unchanged at their original index `at`. Stored with the reply. */
export type AnthropicEcho = { at: number; block: JsonObject }[]

interface WireMessage {
  role: 'user' | 'assistant'
  content: JsonObject[]
}

const VALID_CALL_ID = /^[\w-]+$/
const MAX_TOKENS = 8192

const toTextBlocks = (text: string): JsonObject[] => (text ? [{ type: 'text', text }] : [])

const toImageBlock = ({ mediaType, base64 }: UserTurn['images'][number]): JsonObject => ({
  type: 'image',
  source: { type: 'base64', media_type: mediaType, data: base64 },
})

function toAssistantMessages(
  { text, calls, echo }: AssistantTurn,
  tools: Map<string, AdaptedTool>,
): WireMessage[] {
  const content = toTextBlocks(text)
  for (const { id, name, arguments: args } of calls)
    content.push({ type: 'tool_use', id, name, input: aliasArguments(args, tools.get(name)) })
  for (const { at, block } of (echo ?? []) as AnthropicEcho) content.splice(at, 0, block)
  const results = calls.map(({ id, result, isError }) => ({
    type: 'tool_result',
    tool_use_id: id,
    content: result,
    is_error: isError || undefined,
  }))
  const reply: WireMessage = { role: 'assistant', content }
  return results.length ? [reply, { role: 'user', content: results }] : [reply]
}

/** The exact body of a messages request. */
export function buildAnthropicBody(request: WireRequest, { id, name, quirks }: ModelTarget): JsonObject {
  const adapted = adaptTools(request.tools, quirks)
  const tools = [...adapted.values()].map(
    ({ name, description, schema }): JsonObject => ({ name, description, input_schema: schema }),
  )
  const system = toTextBlocks(request.system)
  const messages = toWireTurns(request.messages, id, VALID_CALL_ID, request.images).flatMap(
    (turn): WireMessage[] =>
      turn.role === 'user'
        ? [{ role: 'user', content: [...turn.images.map(toImageBlock), ...toTextBlocks(turn.text)] }]
        : toAssistantMessages(turn, adapted),
  )
  // Four breakpoints are allowed. The third is where the previous step wrote the cache, so that this one reads it.
  for (const blocks of [tools, system, messages.at(-3)?.content, messages.at(-1)?.content]) {
    const last = blocks?.at(-1)
    if (last) last.cache_control = { type: 'ephemeral' }
  }
  return {
    model: name,
    stream: true,
    max_tokens: MAX_TOKENS,
    ...quirks.body,
    tools: tools.length ? tools : undefined,
    system: system.length ? system : undefined,
    messages,
  }
}
