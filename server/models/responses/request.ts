import type { JsonObject } from '../../../protocol/json.ts'
import type { ModelTarget } from '../endpoint.ts'
import { type AssistantTurn, toWireTurns, type UserTurn } from '../history.ts'
import { toDataUrl } from '../images.ts'
import type { WireRequest } from '../model.ts'
import { getPromptCacheKey, toFunctionTools } from '../openai/request.ts'

export interface ResponsesEcho {
  /** The output items in order. A `function_call` holds only its type and item id: the turn has the rest. */
  items?: JsonObject[]
}

const VALID_CALL_ID = /^[\w-]{1,64}$/
/** These have no reasoning, and reject a request that asks for it in `include`. */
const NON_REASONING_MODEL = /^(ft:)?(gpt-[34]|chatgpt)/

function toUserItem({ text, images }: UserTurn): JsonObject {
  const imageParts = images.map((image) => ({
    type: 'input_image',
    image_url: toDataUrl(image),
    detail: 'auto',
  }))
  return { role: 'user', content: [...imageParts, { type: 'input_text', text }] }
}

function toAssistantItems({ text, calls, echo }: AssistantTurn): JsonObject[] {
  const { items = [] } = (echo ?? {}) as ResponsesEcho
  const needsTextItem = text && !items.some(({ type }) => type === 'message')
  const textItems = needsTextItem ? [{ role: 'assistant', content: text }] : []
  const callItems = calls.map(({ id, name, arguments: args }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: JSON.stringify(args),
  }))
  const orderedItems = items.flatMap((item): JsonObject[] =>
    item.type === 'function_call' ? callItems.splice(0, 1).map((call) => ({ ...item, ...call })) : [item],
  )
  const results = calls.map(({ id, result }) => ({
    type: 'function_call_output',
    call_id: id,
    output: result,
  }))
  return [...textItems, ...orderedItems, ...callItems, ...results]
}

/** The exact body of a Responses API request. It is stateless: the provider stores nothing. */
export function buildResponsesBody(
  { system, tools, messages, images }: WireRequest,
  target: ModelTarget,
): JsonObject {
  // This API defaults to strict mode, which makes the model fill in every optional argument.
  const functions = toFunctionTools(tools, target).map((tool) => ({
    type: 'function',
    ...tool.function,
    strict: false,
  }))
  return {
    model: target.name,
    stream: true,
    store: false,
    include: NON_REASONING_MODEL.test(target.name) ? undefined : ['reasoning.encrypted_content'],
    prompt_cache_key: getPromptCacheKey(system, target),
    instructions: system || undefined,
    tools: functions.length ? functions : undefined,
    input: toWireTurns(messages, target.id, VALID_CALL_ID, images).flatMap((turn) =>
      turn.role === 'user' ? toUserItem(turn) : toAssistantItems(turn),
    ),
  }
}
