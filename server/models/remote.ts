import { setTimeout as sleep } from 'node:timers/promises'
import type { ModelProtocol, ModelReply } from '../../protocol/events/reply.ts'
import type { ModelEndpoint } from './endpoint.ts'
import { classifyModelFailure, type ModelFailure } from './failure.ts'
import { selectImages } from './images.ts'
import {
  type Model,
  ModelError,
  type ModelListeners,
  type ModelMessage,
  type ModelRequest,
  type WireRequest,
} from './model.ts'
import { assertPromptNotTruncated, isOllamaEndpoint } from './ollama/request.ts'
import { assertCompleteReply, ReplyBuilder } from './reply-builder.ts'
import { adaptTools, restoreCall } from './schema/tools.ts'
import { openTransport } from './transport.ts'

const ADAPTER_LOADERS = {
  anthropic: () => import('./anthropic/adapter.ts'),
  ollama: () => import('./ollama/adapter.ts'),
  openai: () => import('./openai/adapter.ts'),
  responses: () => import('./responses/adapter.ts'),
}

const MAX_RETRIES = 4
const MAX_WAIT_MS = 60_000
/** With the default backoff the four waits total more than a minute, and each is under `MAX_WAIT_MS`. */
const PER_MINUTE_BACKOFF_FACTOR = 12

interface RetryOptions {
  maxRetries?: number
  /** The delay before the first retry. It doubles with each retry. */
  backoffMs?: number
  idleMs?: number
}

function getAdvice({ kind, transient, waitMs = 0 }: ModelFailure, retryCount: number): string {
  if (kind === 'too-long')
    return ' Start a new chat, load fewer skills with --skill, or give the model more context.'
  if (waitMs > MAX_WAIT_MS) return ` It asks for a wait of ${Math.ceil(waitMs / 1000)} s. Try again then.`
  return transient && retryCount
    ? ` It failed ${retryCount + 1} times. Try again later, or choose another model.`
    : ''
}

const hasEcho = (message: ModelMessage) => message.role === 'assistant' && Boolean(message.reply.echo)

const removeEcho = (message: ModelMessage): ModelMessage =>
  message.role === 'assistant' ? { ...message, reply: { ...message.reply, echo: undefined } } : message

/**
 * Creates a model that is served over HTTP. Only a complete reply is returned, so a retry never runs an interface
 * twice.
 */
export function createRemoteModel(endpoint: ModelEndpoint, options: RetryOptions = {}): Model {
  // A local model on a CPU sends nothing while it processes a long prompt.
  const {
    maxRetries = MAX_RETRIES,
    backoffMs = 500,
    idleMs = endpoint.loopback ? 280_000 : 120_000,
  } = options
  /** Images that were in a rejected request which then succeeded without them. They are not sent again. */
  const rejectedImagePaths = new Set<string>()

  async function sendAttempt(request: WireRequest, protocol: ModelProtocol, listeners: ModelListeners) {
    const { signal, onText } = listeners
    const { sendModelRequest } = await ADAPTER_LOADERS[protocol]()
    signal.throwIfAborted()
    listeners.onAttempt?.({ protocol, imagePaths: [...(request.images?.keys() ?? [])] })
    const transport = openTransport(endpoint, signal, idleMs)
    try {
      const builder = new ReplyBuilder(onText)
      const reply = await sendModelRequest(request, endpoint, transport, builder)
      signal.throwIfAborted()
      if (builder.isFromOllama || isOllamaEndpoint(endpoint))
        assertPromptNotTruncated(request, endpoint, reply, protocol)
      assertCompleteReply(reply, request)
      const tools = adaptTools(request.tools, endpoint.quirks)
      return { ...reply, calls: reply.calls.map((call) => restoreCall(call, tools.get(call.name))) }
    } catch (error) {
      throw transport.failure ?? error
    } finally {
      transport.close()
    }
  }

  async function respond(original: ModelRequest, listeners: ModelListeners): Promise<ModelReply> {
    const { signal, onRetry } = listeners
    let { protocol } = endpoint
    let request: WireRequest = {
      ...original,
      images: await selectImages(original, protocol, rejectedImagePaths),
    }
    let droppedImagePaths: string[] = []
    for (let retryCount = 0; ; ) {
      let hasStreamedText = false
      const onText = (delta: string) => {
        hasStreamedText = true
        listeners.onText(delta)
      }
      try {
        const reply = await sendAttempt(request, protocol, { ...listeners, onText })
        for (const path of droppedImagePaths) rejectedImagePaths.add(path)
        return reply
      } catch (error) {
        signal.throwIfAborted()
        const failure = classifyModelFailure(error as Error, endpoint)
        const { kind, cause, reason } = failure
        if (failure.isRouteMissing && protocol === 'ollama') {
          // A gateway in front of Ollama may forward only /v1.
          protocol = 'openai'
        } else if (failure.staleReasoning && request.messages.some(hasEcho)) {
          request = { ...request, messages: request.messages.map(removeEcho) }
        } else if (request.images?.size && (failure.mayRejectImages || kind === 'too-long')) {
          if (failure.mayRejectImages) droppedImagePaths = [...request.images.keys()]
          request = { ...request, images: undefined }
        } else {
          const firstWaitMs = backoffMs * (failure.isPerMinuteLimit ? PER_MINUTE_BACKOFF_FACTOR : 1)
          // Jitter keeps parallel conversations from retrying simultaneously.
          const delayMs =
            failure.waitMs ?? Math.round(firstWaitMs * 2 ** retryCount * (1 - Math.random() / 4))
          if (!failure.transient || retryCount === maxRetries || delayMs > MAX_WAIT_MS) {
            const message = `${endpoint.id} at ${endpoint.baseUrl}: ${reason}${getAdvice(failure, retryCount)}`
            throw new ModelError(kind, message, cause)
          }
          retryCount++
          onRetry(reason, delayMs)
          await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted())
          continue
        }
        // The changed request is sent at once. Listeners must discard the failed attempt's text.
        if (hasStreamedText) onRetry(reason, 0)
      }
    }
  }

  return { id: endpoint.id, respond }
}
