import type {
  Response,
  ResponseCreateParamsStreaming,
  ResponseOutputItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses'
import type { ModelReply } from '../../../protocol/events/reply.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { createStreamError } from '../failure.ts'
import { getOpenAiClient } from '../openai/adapter.ts'
import type { ReplyBuilder } from '../reply-builder.ts'
import { createRequestOptions, type ProtocolAdapter } from '../transport.ts'
import { buildResponsesBody, type ResponsesEcho } from './request.ts'

/** With `store: false` the provider cannot resolve a reasoning item that holds only an id. */
const isSelfContained = (item: ResponseOutputItem) =>
  item.type !== 'reasoning' || Boolean(item.encrypted_content || item.content?.length)

/** Messages are kept for their `phase`. An item's id is valid only together with the reasoning before it. */
function createEcho(output: ResponseOutputItem[]): ResponsesEcho {
  const keepsIds = output.every(isSelfContained)
  const items = output.filter(isSelfContained).flatMap((item): JsonObject[] => {
    const id = keepsIds ? item.id : undefined
    if (item.type === 'function_call') return [{ type: item.type, id }]
    if (item.type !== 'reasoning' && item.type !== 'message') return []
    return [{ ...item, id, ...(item.type === 'reasoning' && { status: undefined }) }]
  })
  return { items }
}

function addOutputItem(item: ResponseOutputItem, builder: ReplyBuilder, hasTextDeltas: boolean): void {
  if ('status' in item && item.status === 'incomplete') builder.setFinishReason('incomplete')
  if (item.type === 'function_call') {
    const call = builder.addCall(item.call_id ?? '')
    call.name = item.name
    builder.addArguments(call, item.arguments)
  } else if (item.type === 'reasoning') {
    for (const { text } of (item.content?.length ? item.content : item.summary) ?? [])
      builder.addReasoning(`${text}\n`)
  } else if (item.type === 'message') {
    for (const part of item.content) {
      if (part.type === 'refusal') builder.addRefusal(part.refusal)
      else if (!hasTextDeltas) builder.addText(part.text)
    }
  }
}

async function readResponse(
  events: AsyncIterable<ResponseStreamEvent>,
  builder: ReplyBuilder,
): Promise<ModelReply> {
  const doneItems: ResponseOutputItem[] = []
  let addedItemCount = 0
  let textIndex: number | undefined
  let hasTextDeltas = false
  let response: Response | undefined
  for await (const event of events) {
    switch (event.type) {
      case 'response.output_text.delta':
        // Commentary and the final answer are separate messages.
        if (hasTextDeltas && event.output_index !== textIndex) builder.addText('\n\n')
        textIndex = event.output_index
        hasTextDeltas = true
        builder.addText(event.delta)
        break
      case 'response.output_item.added':
        addedItemCount++
        break
      case 'response.output_item.done':
        doneItems.push(event.item)
        break
      case 'response.completed':
        response = event.response
        break
      case 'response.incomplete':
        response = { ...event.response, status: 'incomplete' }
        break
      case 'response.failed':
        throw createStreamError(event.response.error ?? { message: 'the response has status "failed"' })
      case 'error':
        throw createStreamError(event)
    }
  }
  if (!response) return builder.finish(undefined)
  if (response.error) throw createStreamError(response.error)

  const { status = 'completed', incomplete_details: details, usage } = response
  // Some gateways leave `output` empty in the last event, and others send no item events.
  const output = (response.output?.length ?? 0) > doneItems.length ? response.output : doneItems
  builder.setFinishReason(status === 'completed' ? 'stop' : (details?.reason ?? status))
  if (output.length < addedItemCount) builder.setFinishReason('incomplete')
  for (const item of output) addOutputItem(item, builder, hasTextDeltas)
  if (usage) {
    const cached = usage.input_tokens_details?.cached_tokens
    builder.usage = { input: usage.input_tokens, output: usage.output_tokens, cached }
  }
  return builder.finish(output.length ? createEcho(output) : undefined)
}

export const sendModelRequest: ProtocolAdapter = async (request, endpoint, transport, builder) => {
  const body = buildResponsesBody(request, endpoint) as unknown as ResponseCreateParamsStreaming
  return readResponse(
    await getOpenAiClient(endpoint).responses.create(body, createRequestOptions(transport)),
    builder,
  )
}
