import type { JsonObject } from '../../../../protocol/json.ts'
import { CLOUD_REQUESTS } from '../../../../protocol/wx/cloud.ts'
import { invokeSafely, stringify } from '../../bridge.ts'
import { sendCloudRequest } from './convention.ts'

const TEXT_DELTA_PATTERN = /.{1,16}/gsu

export async function* toAsyncStream<Item>(items: Item[]): AsyncGenerator<Item> {
  yield* items
}

/** The response is logged as a whole, and split into stream chunks afterwards. */
export async function requestCompletion({ model, messages }: JsonObject) {
  const response = await sendCloudRequest(CLOUD_REQUESTS.model, { model, messages })
  const text = String(response.text ?? '')
  const { usage } = response
  const message = { role: 'assistant', content: text }
  const envelope = { id: 'mpsim', created: Math.floor(Date.now() / 1000), model }
  const pieces: string[] = text.match(TEXT_DELTA_PATTERN) ?? []
  const chunks = pieces.map((content, index) => ({
    ...envelope,
    object: 'chat.completion.chunk',
    choices: [
      {
        index: 0,
        delta: { role: 'assistant', content },
        finish_reason: index === pieces.length - 1 ? 'stop' : null,
      },
    ],
  }))
  const choices = [{ index: 0, message, finish_reason: 'stop' }]
  return {
    text,
    usage,
    message,
    pieces,
    chunks,
    response: { ...envelope, object: 'chat.completion', choices, usage },
  }
}

/** `wx.cloud.extend.AI.createModel`. The selected model responds, regardless of the provider and model named. */
export const createCloudAiModel = () => ({
  generateText: async (data: unknown) => (await requestCompletion(Object(data))).response,
  async streamText({ data, onText, onEvent, onFinish }: JsonObject) {
    const { text, pieces, chunks } = await requestCompletion(Object(data))
    const events = [...chunks.map((chunk) => stringify(chunk)), '[DONE]'].map((json) => ({ data: json }))
    for (const event of events) invokeSafely(onEvent, event)
    for (const piece of pieces) invokeSafely(onText, piece)
    invokeSafely(onFinish, text)
    return { textStream: toAsyncStream(pieces), eventStream: toAsyncStream(events) }
  },
})
