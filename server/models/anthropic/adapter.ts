import Anthropic from '@anthropic-ai/sdk'
import type { RawMessageStreamEvent, ThinkingBlock } from '@anthropic-ai/sdk/resources/messages'
import type { ModelReply, ToolCall } from '../../../protocol/events/reply.ts'
import { isObject } from '../../../protocol/json.ts'
import type { ReplyBuilder } from '../reply-builder.ts'
import { createClientCache, createRequestOptions, type ProtocolAdapter } from '../transport.ts'
import { type AnthropicEcho, buildAnthropicBody } from './request.ts'

async function readAnthropicReply(
  events: AsyncIterable<RawMessageStreamEvent>,
  builder: ReplyBuilder,
): Promise<ModelReply> {
  const calls = new Map<number, { call: ToolCall; input: unknown }>()
  const thinkingBlocks = new Map<number, ThinkingBlock>()
  const echo: AnthropicEcho = []
  const tokens = {
    input_tokens: 0,
    output_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
  }

  function updateUsage(usage?: { [Key in keyof typeof tokens]?: number | null }) {
    for (const key of Object.keys(tokens) as (keyof typeof tokens)[])
      tokens[key] = usage?.[key] || tokens[key]
    const cached = tokens.cache_read_input_tokens
    const input = tokens.input_tokens + cached + tokens.cache_creation_input_tokens
    builder.usage = { input, output: tokens.output_tokens, cached: cached || undefined }
  }

  for await (const event of events) {
    if (event.type === 'message_start') updateUsage(event.message.usage)
    if (event.type === 'message_delta') {
      updateUsage(event.usage)
      builder.setFinishReason(event.delta.stop_reason)
      builder.explanation ??= event.delta.stop_details?.explanation ?? undefined
    }
    if (event.type === 'content_block_start') {
      const block = { ...event.content_block }
      if (block.type === 'text') builder.addText(block.text ?? '')
      if (block.type === 'tool_use') {
        const call = builder.addCall(block.id ?? '')
        call.name = block.name ?? ''
        calls.set(event.index, { call, input: block.input })
      }
      if (block.type === 'thinking') {
        block.thinking ??= ''
        builder.addReasoning(block.thinking)
        thinkingBlocks.set(event.index, block)
      }
      if (block.type === 'thinking' || block.type === 'redacted_thinking')
        echo.push({ at: echo.length + builder.calls.length + (builder.text ? 1 : 0), block })
    }
    if (event.type === 'content_block_delta') {
      const { index, delta } = event
      const call = calls.get(index)?.call
      const thinkingBlock = thinkingBlocks.get(index)
      if (delta.type === 'text_delta') builder.addText(delta.text)
      if (delta.type === 'input_json_delta' && call) builder.addArguments(call, delta.partial_json)
      if (delta.type === 'signature_delta' && thinkingBlock) thinkingBlock.signature = delta.signature
      if (delta.type === 'thinking_delta' && thinkingBlock) {
        thinkingBlock.thinking += delta.thinking
        builder.addReasoning(delta.thinking)
      }
    }
  }

  // A compatible host may send the complete input in `content_block_start`.
  for (const { call, input } of calls.values())
    if (!call.arguments && isObject(input) && Object.keys(input).length)
      builder.addArguments(call, JSON.stringify(input))
  return builder.finish(echo.length ? echo : undefined)
}

const getAnthropicClient = createClientCache(
  (options) => new Anthropic({ ...options, openTelemetry: false, streamIdleTimeout: null }),
)

export const sendModelRequest: ProtocolAdapter = async (request, endpoint, transport, builder) => {
  const client = getAnthropicClient(endpoint)
  const body = buildAnthropicBody(request, endpoint) as unknown as Anthropic.MessageCreateParamsStreaming
  return readAnthropicReply(await client.messages.create(body, createRequestOptions(transport)), builder)
}
