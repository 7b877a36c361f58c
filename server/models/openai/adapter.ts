import OpenAI from 'openai'
import type { ModelReply, ToolCall } from '../../../protocol/events/reply.ts'
import { createStreamError } from '../failure.ts'
import type { ReplyBuilder } from '../reply-builder.ts'
import { createClientCache, createRequestOptions, type ProtocolAdapter } from '../transport.ts'
import { buildOpenAiBody, type OpenAiEcho } from './request.ts'

/** Ollama uses `reasoning`. Some hosts send the same text in two of these fields. */
const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text'] as const

interface CallDelta {
  index?: number | null
  id?: string | null
  function?: { name?: string | null; arguments?: string | object | null }
  extra_content?: unknown
}

interface WireUsage {
  prompt_tokens?: number
  completion_tokens?: number
  prompt_tokens_details?: { cached_tokens?: number }
  /** DeepSeek */
  prompt_cache_hit_tokens?: number
  /** Kimi */
  cached_tokens?: number
}

type Delta = { tool_calls?: CallDelta[] | null; function_call?: CallDelta['function'] | null } & {
  [Field in 'content' | 'refusal' | (typeof REASONING_FIELDS)[number]]?: unknown
}

/** A chunk as compatible hosts really send it: anything may be missing. */
interface CompletionChunk {
  choices?: { delta?: Delta; finish_reason?: string | null; error?: unknown; usage?: WireUsage }[]
  usage?: WireUsage | null
  system_fingerprint?: string | null
}

async function readOpenAiReply(
  chunks: AsyncIterable<CompletionChunk>,
  builder: ReplyBuilder,
): Promise<ModelReply> {
  const callsByIndex = new Map<number, ToolCall>()
  const extras = new Map<ToolCall, unknown>()
  let reasoningField: string | undefined
  let reasoning = ''

  function addCallDelta({ index, id, function: part, extra_content }: CallDelta) {
    const { name, arguments: json } = part ?? {}
    // Gemini omits the index, or gives every call index 0, so a new id or a second name also starts a call.
    let call = index == null ? builder.calls.at(-1) : callsByIndex.get(index)
    const isNew = id && call?.id ? id !== call.id : name && call?.name && index == null
    if (!call || isNew) {
      // Qwen sends empty deltas.
      if (!id && !name && !json && !extra_content) return
      call = builder.addCall(id ?? '')
      if (index != null) callsByIndex.set(index, call)
    }
    call.id ||= id ?? ''
    call.name ||= name ?? ''
    // Some builds of llama.cpp send the arguments as an object.
    if (json) builder.addArguments(call, typeof json === 'string' ? json : JSON.stringify(json))
    if (extra_content) extras.set(call, extra_content)
  }

  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0]
    // OpenRouter reports an upstream failure inside the choice, where the SDK does not look.
    if (choice?.error) throw createStreamError(choice.error)
    builder.isFromOllama ||= chunk.system_fingerprint === 'fp_ollama'
    const delta = choice?.delta ?? {}
    const field = REASONING_FIELDS.find((name) => delta[name] && typeof delta[name] === 'string')
    if (field) {
      reasoningField ??= field
      reasoning += delta[field]
      builder.addReasoning(delta[field] as string)
    }
    if (typeof delta.content === 'string') builder.addText(delta.content)
    if (delta.refusal && typeof delta.refusal === 'string') builder.addRefusal(delta.refusal)
    for (const call of delta.tool_calls ?? []) addCallDelta(call)
    if (delta.function_call && !delta.tool_calls) addCallDelta({ function: delta.function_call })
    builder.setFinishReason(choice?.finish_reason)
    // Kimi puts the usage inside the choice.
    const usage = chunk.usage ?? choice?.usage
    if (usage)
      builder.usage = {
        input: usage.prompt_tokens ?? 0,
        output: usage.completion_tokens ?? 0,
        cached:
          usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
      }
  }

  const echo: OpenAiEcho = {}
  if (reasoningField) echo.message = { [reasoningField]: reasoning }
  if (extras.size) echo.calls = builder.calls.map((call) => extras.get(call) ?? null)
  return builder.finish(echo.message || echo.calls ? echo : undefined)
}

export const getOpenAiClient = createClientCache((options) => new OpenAI(options))

export const sendModelRequest: ProtocolAdapter = async (request, endpoint, transport, builder) => {
  const client = getOpenAiClient(endpoint)
  const body = buildOpenAiBody(request, endpoint) as unknown as OpenAI.ChatCompletionCreateParamsStreaming
  const chunks: AsyncIterable<CompletionChunk> = await client.chat.completions.create(
    body,
    createRequestOptions(transport),
  )
  return readOpenAiReply(chunks, builder)
}
