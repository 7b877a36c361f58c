import { createStreamError } from '../failure.ts'
import type { OpenAiEcho } from '../openai/request.ts'
import type { ProtocolAdapter } from '../transport.ts'
import { buildOllamaBody } from './request.ts'

/** One line of the stream: `ChatResponse` in Ollama's api/types.go. */
interface ChatChunk {
  message?: {
    content?: string
    thinking?: string
    tool_calls?: { id?: string; function: { name: string; arguments?: object | null } }[]
  }
  done?: boolean
  done_reason?: string
  prompt_eval_count?: number
  eval_count?: number
  error?: unknown
}

async function* readChunks({ body }: Response): AsyncGenerator<ChatChunk> {
  let partialLine = ''
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split('\n')
    lines[0] = partialLine + lines[0]
    partialLine = lines.pop() ?? ''
    for (const line of lines) if (line.trim()) yield JSON.parse(line)
  }
  if (partialLine.trim()) yield JSON.parse(partialLine)
}

export const sendModelRequest: ProtocolAdapter = async (request, endpoint, transport, builder) => {
  const url = `${endpoint.baseUrl.replace(/\/v1$/, '')}/api/chat`
  const response = await transport.post(url, JSON.stringify(buildOllamaBody(request, endpoint)))
  for await (const { message, error, ...chunk } of readChunks(response)) {
    if (error) throw createStreamError(typeof error === 'string' ? { message: error } : error)
    builder.addReasoning(message?.thinking ?? '')
    builder.addText(message?.content ?? '')
    for (const { id, function: tool } of message?.tool_calls ?? []) {
      const call = builder.addCall(id ?? '')
      call.name = tool.name
      builder.addArguments(call, JSON.stringify(tool.arguments ?? {}))
    }
    if (!chunk.done) continue
    builder.setFinishReason(chunk.done_reason)
    builder.usage = { input: chunk.prompt_eval_count ?? 0, output: chunk.eval_count ?? 0 }
  }
  const echo: OpenAiEcho | undefined = builder.reasoning
    ? { message: { reasoning: builder.reasoning } }
    : undefined
  return builder.finish(echo)
}
