import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { isObject, type JsonObject, listArrayObjects } from '../../../protocol/json.ts'
import { APP_OWNER } from '../../../protocol/platform/entry-points.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import type { RealmKind } from '../../../protocol/realm/realm.ts'
import {
  CLOUD_LIMITS,
  CLOUD_REQUESTS,
  type CloudCaller,
  type CloudTask,
  type DocumentChange,
  type DocumentId,
  formatCloudFunctionMock,
  type StoredDocument,
} from '../../../protocol/wx/cloud.ts'
import { getDeviceUser } from '../../../protocol/wx/device.ts'
import { WxFailure } from '../../device/failure.ts'
import type { Model, ModelMessage } from '../../models/model.ts'
import type { CloudFunctions } from '../../project/project.ts'
import type { RuntimeContext } from '../runtime/context.ts'
import { getSourceLocation } from '../runtime/diagnostics.ts'
import { requireProject } from '../runtime/project-versions.ts'
import { CloudStorage, type Collections, computeCollections } from './cloud-data.ts'

const MAX_LISTED_FUNCTIONS = 30
const MAX_QUOTED_LENGTH = 200

function createMissingFunctionError(name: string, { entries, searched }: CloudFunctions): WxFailure {
  const names = [...entries.keys()]
  const found =
    names.slice(0, MAX_LISTED_FUNCTIONS).join(', ') + (names.length > MAX_LISTED_FUNCTIONS ? ', …' : '')
  return new WxFailure('-501000 FunctionName parameter could not be found.', {
    code: 'cloud-function-missing',
    message:
      `There is no cloud function "${name}". mpsim looked for ${name}/index.js in ${searched}, and found ${found || 'no functions'}. ` +
      `Correct the name, or put this under mocks in the config: ${formatCloudFunctionMock(name)}`,
  })
}

/**
 * Describes a `result` that reports a failure. Callers often replace it with their own message, and the failure
 * then looks like a bug in mpsim.
 */
function describeFailureResult(name: string, event: JsonObject, result: unknown): string | undefined {
  if (!isObject(result)) return undefined
  const { ok, success, code } = result
  if (ok !== false && success !== false && !(typeof code === 'number' && (code < 0 || code >= 400)))
    return undefined
  const sent = Object.keys(event).join(', ') || 'no fields'
  return `The cloud function ${name} ran, and returned ${JSON.stringify(result).slice(0, MAX_QUOTED_LENGTH)}. Its caller sent: ${sent}.`
}

const OFFLINE_REPLY =
  'This is mpsim’s offline model, which is no LLM and writes no text. Select a model to get an answer here.'

/** `content` is a string, or an array of parts of which only the text is used. */
const getMessageText = ({ content }: JsonObject): string =>
  typeof content === 'string'
    ? content
    : listArrayObjects(content)
        .flatMap(({ text }) => (typeof text === 'string' ? text : []))
        .join('\n')

function toMessage(message: JsonObject): ModelMessage {
  const text = getMessageText(message)
  if (message.role !== 'assistant') return { role: 'user', text }
  return { role: 'assistant', model: '', reply: { text, calls: [] }, outcomes: [] }
}

/** Handles the cloud's `generateText` and `streamText` with the selected model. */
async function generateText(model: Model, options: JsonObject, signal: AbortSignal): Promise<JsonObject> {
  const inputMessages = listArrayObjects(options.messages)
  const system = inputMessages
    .filter(({ role }) => role === 'system')
    .map(getMessageText)
    .join('\n\n')
  const messages = inputMessages.filter(({ role }) => role !== 'system').map(toMessage)
  if (!messages.length) throw new WxFailure('messages must be a list with a message from the user')
  const { text, usage } =
    model.id === 'offline'
      ? { text: OFFLINE_REPLY, usage: undefined }
      : await model.respond(
          { system, tools: [], skills: [], messages },
          { signal, onText() {}, onRetry() {} },
        )
  const { input = 0, output = 0 } = usage ?? {}
  return { text, usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output } }
}

type CloudHandler = (
  cloud: Cloud,
  options: JsonObject,
  requester: CloudRequester,
  context: RuntimeContext,
) => JsonObject | Promise<JsonObject>

/** Creates a handler that always succeeds, for calls that commonly precede the code under test. */
const createStubHandler =
  (name: string, result: JsonObject = {}): CloudHandler =>
  (_cloud, _options, { owner }, { log }) => {
    const message = `cloud.openapi.${name} succeeded without reaching WeChat. For another answer, mock that API in the config.`
    log.addDiagnostic(owner, createDiagnostic('cloud-call-assumed', message))
    return { errCode: 0, ...result }
  }

/** The host-side handler of each cloud request that mpsim simulates. */
const CLOUD_HANDLERS: Record<string, CloudHandler> = {
  'cloud.callFunction': (cloud, { name, data }, requester) =>
    cloud.callFunction(String(name), isObject(data) ? data : {}, requester),
  'cloud.uploadFile': ({ storage }, options) => storage.uploadFile(options),
  'cloud.downloadFile': ({ storage }, options) => storage.downloadFile(options),
  'cloud.getTempFileURL': ({ storage }, options) => storage.getTemporaryUrls(options),
  'cloud.deleteFile': ({ storage }, options) => storage.deleteFiles(options),
  [CLOUD_REQUESTS.database]: (cloud, request, requester) => cloud.queryDatabase(request, requester),
  [CLOUD_REQUESTS.collection](cloud, { name }) {
    const documents = cloud.collections.get(String(name))
    return documents ? { documents: [...documents.values()] } : {}
  },
  [CLOUD_REQUESTS.model]: (cloud, options, { signal }) => cloud.generateText(options, signal),
  'cloud.openapi.security.msgSecCheck': createStubHandler('security.msgSecCheck', {
    result: { suggest: 'pass', label: 100 },
  }),
  'cloud.openapi.security.imgSecCheck': createStubHandler('security.imgSecCheck'),
  'cloud.openapi.subscribeMessage.send': createStubHandler('subscribeMessage.send'),
}

const MINUTE_MS = 60_000

/** The origin of a request. Without `realm`, it comes from the developer. */
export interface CloudRequester {
  realm?: RealmKind
  owner: string
  signal: AbortSignal
}

interface CloudJob {
  task: CloudTask
  owner: string
  resolve(value: JsonObject): void
  reject(failure: WxFailure): void
}

/** One conversation's cloud. Its functions and its database's queries run in a realm; its data is in the log. */
export class Cloud {
  readonly #context: RuntimeContext
  readonly storage: CloudStorage
  /** Keyed by the ID of their `serve` deliveries. */
  readonly #jobs = new Map<number, CloudJob>()
  #modelRequestTimes: number[] = []

  constructor(context: RuntimeContext) {
    this.#context = context
    this.storage = new CloudStorage(context)
  }

  get collections(): Collections {
    return computeCollections(this.#context.log.listEvents('documents'))
  }

  /** Seeds a new conversation's cloud data from `previous`, or else from the config. */
  seedData(previous?: Cloud): void {
    const { log, files, project } = this.#context
    const changes: DocumentChange[] = previous
      ? [...previous.collections].map(([collection, all]) => ({
          collection,
          put: [...all.values()],
          removed: [],
        }))
      : (project.config.collections ?? [])
    log.append(...changes.map((change) => ({ type: 'documents' as const, ...change })))
    for (const [cloudPath, path] of previous?.storage.all ?? []) {
      if (previous && files.copyFrom(previous.#context.files, path))
        log.append({ type: 'cloud-file', cloudPath, path })
    }
  }

  /** Starts a request by the developer, which counts as a user action. Throws if the project has no code. */
  createDeveloperRequester(signal: AbortSignal): CloudRequester {
    requireProject(this.#context.project)
    this.#context.operations.recordUserAction()
    return { owner: APP_OWNER, signal }
  }

  /** Returns undefined if `api` is not a cloud request. */
  handleRequest(
    api: string,
    options: JsonObject,
    requester: CloudRequester,
  ): JsonObject | Promise<JsonObject> | undefined {
    return Object.hasOwn(CLOUD_HANDLERS, api)
      ? CLOUD_HANDLERS[api]?.(this, options, requester, this.#context)
      : undefined
  }

  async callFunction(name: string, event: JsonObject, requester: CloudRequester): Promise<JsonObject> {
    const { project, log } = this.#context
    const entry = project.cloud.entries.get(name)
    if (!entry) throw createMissingFunctionError(name, project.cloud)
    const response = await this.#runTask(
      { kind: 'function', name, entry, event, caller: this.#createCaller(requester) },
      requester,
    )
    const failureMessage = requester.realm && describeFailureResult(name, event, response.result)
    if (failureMessage)
      log.addDiagnostic(
        requester.owner,
        createDiagnostic('cloud-function-declined', failureMessage, { file: entry }),
      )
    return response
  }

  queryDatabase(request: JsonObject, requester: CloudRequester): Promise<JsonObject> {
    return this.#runTask({ kind: 'database', request, caller: this.#createCaller(requester) }, requester)
  }

  /**
   * Writes `documents` over those with the same `_id`, unless `canWrite` refuses the collection as it is at that
   * moment. A refused import is not logged.
   */
  async importDocuments(
    collection: string,
    documents: StoredDocument[],
    requester: CloudRequester,
    canWrite: (stored?: ReadonlyMap<DocumentId, StoredDocument>) => boolean,
  ): Promise<void> {
    // This matches nothing, and makes the realm load the collection. The import then needs only one delivery.
    await this.queryDatabase({ collection, action: 'remove', filter: { _id: { $in: [] } } }, requester)
    const request = { collection, action: 'import', documents }
    const task = { kind: 'database', request, caller: this.#createCaller(requester) } as const
    await this.#runTask(task, requester, () => canWrite(this.collections.get(collection)))
  }

  /** Project code uses the user's model quota here, so requests are rate-limited. */
  async generateText(options: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    if (this.#context.getModel().id !== 'offline') await this.#context.network.authorizeModel(signal)
    const maxRequests = CLOUD_LIMITS.modelRequestsPerMinute
    this.#modelRequestTimes = this.#modelRequestTimes.filter((time) => time > Date.now() - MINUTE_MS)
    if (this.#modelRequestTimes.length >= maxRequests)
      throw new WxFailure(`mpsim allows ${maxRequests} requests to the model a minute`)
    this.#modelRequestTimes.push(Date.now())
    return generateText(this.#context.getModel(), options, signal)
  }

  onEffect(effect: EffectByType<'served' | 'not-served' | 'documents'>): void {
    if (effect.type === 'documents') return void this.#context.log.append(effect)
    const job = this.#jobs.get(effect.id)
    if (effect.type === 'served') job?.resolve(effect.value)
    else if (job) this.#failJob(job, effect.message, getSourceLocation(this.#context.project, effect))
  }

  /** Fails every running job with `cause`, after the realm was reset. */
  abortJobs(cause: string): void {
    for (const job of this.#jobs.values()) this.#failJob(job, cause)
  }

  #createCaller({ realm }: CloudRequester): CloudCaller {
    const source = !realm ? 'wx_devtools' : realm === 'cloud' ? 'wx_client,scf' : 'wx_client'
    const { device } = this.#context.log
    return { openId: getDeviceUser(device).openid, appId: device.appId, source }
  }

  #failJob({ task, owner, reject }: CloudJob, cause: string, location = {}): void {
    if (task.kind === 'database') return reject(new WxFailure(cause))
    const message = `The cloud function ${task.name} failed: ${cause}`
    this.#context.log.addDiagnostic(
      owner,
      createDiagnostic('cloud-function-failed', message, { file: task.entry, ...location }),
    )
    reject(new WxFailure(`-504002 functions execute fail. ${cause}`))
  }

  /** As in the real cloud, a function that has started continues after its caller aborts. */
  async #runTask(
    task: CloudTask,
    { owner, signal }: CloudRequester,
    canStart = () => true,
  ): Promise<JsonObject> {
    const { log, realms, network } = this.#context
    const { running, functionMs } = CLOUD_LIMITS
    if (task.kind === 'function' && this.#jobs.size >= running)
      throw new WxFailure(`-501004 exceed concurrent request limit. mpsim runs ${running} functions at once`)

    let id = -1
    let cancelTimer: (() => void) | undefined
    return new Promise<JsonObject>((resolve, reject) => {
      const job = { task, owner, resolve, reject }
      const getPayload = () => {
        if (signal.aborted) return undefined
        if (!canStart()) return void resolve({})
        id = log.events.length
        this.#jobs.set(id, job)
        cancelTimer = network.timers.startTimer(
          () => this.#failJob(job, `it did not end within ${functionMs / 1000} s`),
          functionMs,
          false,
        )
        return { type: 'serve', id, task } as const
      }
      signal.addEventListener('abort', () => reject(new WxFailure('abort')))
      realms
        .deliver('cloud', owner, getPayload)
        .then(() => id < 0 && reject(new WxFailure('the cloud could not start')), reject)
    }).finally(() => {
      cancelTimer?.()
      this.#jobs.delete(id)
    })
  }
}
