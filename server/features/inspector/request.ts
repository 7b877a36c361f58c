import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { PASTED_MODEL_ID } from '../../../protocol/features/fork/procedures.ts'
import type { ModelStepRequest, ReadableMessage } from '../../../protocol/features/inspector/procedures.ts'
import { ModelHistory } from '../../agent/history.ts'
import { buildAnthropicBody } from '../../models/anthropic/request.ts'
import { splitModelId } from '../../models/endpoint.ts'
import { toWireTurns } from '../../models/history.ts'
import type { ModelRequest } from '../../models/model.ts'
import { buildOllamaBody } from '../../models/ollama/request.ts'
import { buildOpenAiBody } from '../../models/openai/request.ts'
import { buildResponsesBody } from '../../models/responses/request.ts'
import { type AdaptedTool, adaptTools, aliasArguments } from '../../models/schema/tools.ts'

const BODY_BUILDERS = {
  anthropic: buildAnthropicBody,
  ollama: buildOllamaBody,
  openai: buildOpenAiBody,
  responses: buildResponsesBody,
}

const ANY_ID_PATTERN = /./

function toReadableMessages(
  request: ModelRequest,
  model: string,
  tools?: Map<string, AdaptedTool>,
): ReadableMessage[] {
  const messages = toWireTurns(request.messages, model, ANY_ID_PATTERN).flatMap((turn): ReadableMessage[] => {
    const { role, text } = turn
    const calls = role === 'assistant' ? turn.calls : []
    return [
      ...(text ? [{ role, text }] : []),
      ...calls.map(({ name, arguments: args }) => ({
        role,
        tool: name,
        text: JSON.stringify(aliasArguments(args, tools?.get(name))),
      })),
      ...calls.map(({ name, result }) => ({ role: 'tool' as const, tool: name, text: result })),
    ]
  })
  return [{ role: 'system', text: request.system }, ...messages]
}

function rebuildModelRequest(
  events: readonly LogEvent[],
  step: LogEvent<'model' | 'model-failed'>,
): ModelRequest {
  const { seq, model, from, missed = 0 } = step
  const history = new ModelHistory()
  for (const event of events.slice(0, seq)) history.addEvent(event)
  if (!history.lastOffer || (step.type === 'model' && step.edited) || model === PASTED_MODEL_ID)
    throw new MpsimError('model-request-missing', { seq })
  const messages = history.getMessages(from)
  return { ...history.lastOffer.offer, messages: messages.slice(0, messages.length - missed) }
}

/**
 * Rebuilds the request of the model step at `seq` from `events` alone, with the functions that built the original.
 */
export function rebuildStepRequest(events: readonly LogEvent[], seq: number): ModelStepRequest {
  const step = events[seq]
  if (step?.type !== 'model' && step?.type !== 'model-failed')
    throw new MpsimError('event-not-model-step', { seq })
  const input = rebuildModelRequest(events, step)
  const { provider, name } = splitModelId(step.model)
  const adapted = provider && adaptTools(input.tools, provider.quirks)
  const messages = toReadableMessages(input, step.model, adapted)
  const tools = input.tools.map(({ name, description, inputSchema }) => {
    const { schema = inputSchema, changes = [] } = adapted?.get(name) ?? {}
    return { name, description, inputSchema, schema, changes }
  })
  if (!provider) return { body: input, messages, tools }
  // Logs of 0.1.0 name no protocol, and it reached Ollama through Chat Completions.
  const { protocol = provider.protocol === 'ollama' ? 'openai' : provider.protocol } = step
  const images = new Map(step.imagePaths?.map((path) => [path, `(base64 of ${path})`]))
  const target = { id: step.model, name, quirks: { ...provider.quirks, cacheKey: step.cacheKey } }
  return { protocol, body: BODY_BUILDERS[protocol]({ ...input, images }, target), messages, tools }
}
