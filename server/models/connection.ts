import type { Tool } from '../../protocol/events/reply.ts'
import type {
  ConnectionFailure,
  ConnectionTestResult,
  ModelListResult,
} from '../../protocol/features/models/procedures.ts'
import { type JsonObject, listArrayObjects } from '../../protocol/json.ts'
import { type ModelOptions, resolveEndpoint, splitModelId } from './endpoint.ts'
import { classifyModelFailure } from './failure.ts'
import { ModelError } from './model.ts'
import { createRemoteModel } from './remote.ts'
import { openTransport } from './transport.ts'

const LIST_TIMEOUT_MS = 15_000
const MAX_MODEL_COUNT = 1000
const NON_CHAT_MODEL =
  /embed|rerank|moderation|whisper|transcribe|realtime|dall-e|gpt-image|imagen|seedream|seedance|\b(tts|asr|sora|veo)\b/i

const TEST_TOOL: Tool = {
  name: 'get_test_code',
  description: 'Returns the code of the connection test.',
  inputSchema: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
}
const TEST_MESSAGE = `Call ${TEST_TOOL.name} with the name "mpsim". Do not answer in text.`

/** `lifecycle` is Anthropic's field, `shutdown_date` OpenAI's, and `status` Doubao's. */
const isRetired = ({ lifecycle, shutdown_date: shutdownDate, status }: JsonObject) =>
  lifecycle === 'retired' || status === 'Shutdown' || Date.parse(String(shutdownDate)) <= Date.now()

function toConnectionFailure(error: unknown): ConnectionFailure {
  if (!(error instanceof ModelError)) throw error
  return { cause: error.cause, detail: error.message }
}

async function fetchModelNames(options: ModelOptions, signal: AbortSignal): Promise<string[]> {
  const endpoint = resolveEndpoint(options)
  const path = endpoint.protocol === 'anthropic' ? `/v1/models?limit=${MAX_MODEL_COUNT}` : '/models'
  const url = endpoint.baseUrl + path
  const transport = openTransport(endpoint, signal, LIST_TIMEOUT_MS)
  try {
    const { data } = await transport.getJson(url)
    // Ollama gives null when no model is installed.
    if (!Array.isArray(data) && data !== null)
      throw new ModelError('rejected', 'the response has no "data" list.', 'url')
    const names = listArrayObjects(data)
      // Gemini lists a model as "models/NAME".
      .flatMap((model) =>
        typeof model.id === 'string' && !isRetired(model) ? model.id.replace(/^models\//, '') : [],
      )
      .filter((name) => !NON_CHAT_MODEL.test(name))
    return [...new Set(names)].slice(0, MAX_MODEL_COUNT).sort()
  } catch (error) {
    signal.throwIfAborted()
    const { kind, reason, cause } = classifyModelFailure(transport.failure ?? (error as Error), endpoint)
    throw new ModelError(kind, `${url}: ${reason}`, cause)
  } finally {
    transport.close()
  }
}

/** Lists the chat models that the provider of `options.model` serves. The model's name is not sent. */
export const listProviderModels = (options: ModelOptions, signal: AbortSignal): Promise<ModelListResult> =>
  fetchModelNames(options, signal).then(
    (models) => ({ models }),
    (error) => ({ failure: toConnectionFailure(error) }),
  )

/** Sends one request, with nothing of the project in it, that the model must answer with a tool call. */
export async function testConnection(
  options: ModelOptions,
  signal: AbortSignal,
): Promise<ConnectionTestResult> {
  try {
    const { calls, text } = await createRemoteModel(resolveEndpoint(options), { maxRetries: 0 }).respond(
      { system: '', skills: [], tools: [TEST_TOOL], messages: [{ role: 'user', text: TEST_MESSAGE }] },
      { signal, onText() {}, onRetry() {} },
    )
    if (calls.some(({ name }) => name === TEST_TOOL.name)) return {}
    const detail = `${options.model} did not call ${TEST_TOOL.name}. It replied: ${JSON.stringify(text.slice(0, 200))}`
    return { failure: { cause: 'tools', detail } }
  } catch (error) {
    const failure = toConnectionFailure(error)
    if (failure.cause !== 'url') return { failure }
    // A bare 404 can mean either. If the list loads, the URL is right.
    const { models } = await listProviderModels(options, signal)
    const isModelUnlisted = models && !models.includes(splitModelId(options.model).name)
    return { failure: isModelUnlisted ? { ...failure, cause: 'model' } : failure }
  }
}
