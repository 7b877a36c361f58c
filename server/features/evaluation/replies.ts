import { hash } from 'node:crypto'
import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod/mini'
import { removePath } from '../../../bin/setup/files.js'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { ModelReply } from '../../../protocol/events/reply.ts'
import { type Model, ModelError, type ModelRequest } from '../../models/model.ts'
import { assertCompleteReply } from '../../models/reply-builder.ts'
import { replaceFiles } from '../../project/write.ts'
import { readRunOutputFile } from './run-output-file.ts'

/** A writer holds the lock for one read and one write, so an older lock was left by a killed process. */
const STALE_LOCK_MS = 30_000
const LOCK_RETRY_MS = 20

const modelReplySchema = z.looseObject({
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
})

const fileSchema = z.object({
  format: z.literal('mpsim-replies'),
  version: z.literal([1, 2]),
  /** The frozen clock of the run, in ms. Generated IDs and dates, and so the model requests, depend on it. */
  time: z.number(),
  /** By model, and then by request. */
  replies: z.record(z.string(), z.record(z.string(), modelReplySchema)),
  /** In version 2, oldest first: each shard's own clock, the names of its cases and the keys of its replies. */
  shards: z.optional(
    z.array(z.object({ time: z.number(), cases: z.array(z.string()), keys: z.array(z.string()) })),
  ),
})

type RepliesFile = z.infer<typeof fileSchema>

const promptPrefixHashes = new WeakMap<object, string>()
const hashJson = (value: unknown) => hash('sha256', JSON.stringify(value))

function getRequestKey(attempt: string, { system, tools, messages }: ModelRequest): string {
  const prefixHash = promptPrefixHashes.get(tools) ?? hashJson([system, tools])
  promptPrefixHashes.set(tools, prefixHash)
  // A reply's fields may be deserialized in another order, so only its text and outcomes are hashed.
  const history = messages.map((it) => (it.role === 'assistant' ? [it.reply.text, it.outcomes] : it))
  return hashJson([attempt, prefixHash, history]).slice(0, 32)
}

/** Serializes updates of `path` between concurrent shards, which are separate processes. */
async function withFileLock(path: string, update: () => void): Promise<void> {
  const lockPath = `${path}.lock`
  const releaseLock = () => removePath(lockPath)
  // With `recursive`, it returns a path only to the process that created the directory.
  while (!mkdirSync(lockPath, { recursive: true })) {
    const lock = statSync(lockPath, { throwIfNoEntry: false })
    if (lock && Math.abs(Date.now() - lock.mtimeMs) > STALE_LOCK_MS) releaseLock()
    else await sleep(LOCK_RETRY_MS)
  }
  try {
    update()
  } finally {
    releaseLock()
  }
}

/** Adds the replies of `shard` to `previous`, replacing the shards whose cases are all in `cases`. */
function addShard(previous: RepliesFile | undefined, shard: RepliesFile, cases: string[]): RepliesFile {
  const caseNames = new Set(cases)
  const { kept = [], replaced = [] } = Object.groupBy(previous?.shards ?? [], (it) =>
    it.cases.every((name) => caseNames.has(name)) ? 'replaced' : 'kept',
  )
  const staleKeys = new Set(replaced.flatMap(({ keys }) => keys))
  const replies = Object.keys({ ...previous?.replies, ...shard.replies }).flatMap((id) => {
    const current = Object.entries(previous?.replies[id] ?? {}).filter(([key]) => !staleKeys.has(key))
    return current.length || shard.replies[id]
      ? [[id, { ...Object.fromEntries(current), ...shard.replies[id] }]]
      : []
  })
  const keys = [...new Set(Object.values(shard.replies).flatMap(Object.keys))].toSorted()
  return {
    ...(previous ?? shard),
    version: 2,
    replies: Object.fromEntries(replies),
    shards: [...kept, { time: shard.time, cases, keys }],
  }
}

/** The model replies to each request of a run, so that it can be repeated without a model. */
export class RecordedReplies {
  readonly #file: RepliesFile
  readonly #isRecording: boolean
  readonly #timesByCase: Map<string, number>

  static createEmpty(): RecordedReplies {
    return new RecordedReplies({ format: 'mpsim-replies', version: 1, time: Date.now(), replies: {} }, true)
  }

  static readFile(path: string): RecordedReplies {
    try {
      return new RecordedReplies(readRunOutputFile(path, fileSchema), false)
    } catch (error) {
      throw new MpsimError('replies-unreadable', { path, cause: error })
    }
  }

  /** Returns undefined if the file is missing or empty. Throws if it is not a replies file. */
  static readIfPresent(path: string): RecordedReplies | undefined {
    return statSync(path, { throwIfNoEntry: false })?.size ? RecordedReplies.readFile(path) : undefined
  }

  private constructor(file: RepliesFile, isRecording: boolean) {
    this.#file = file
    this.#isRecording = isRecording
    this.#timesByCase = new Map(file.shards?.flatMap(({ cases, time }) => cases.map((name) => [name, time])))
  }

  getTime(caseName: string): number {
    return this.#timesByCase.get(caseName) ?? this.#file.time
  }

  /**
   * Creates a model that needs no API key for each of `requestedIds`, or for every recorded model if that is
   * empty.
   */
  createReplayModels(requestedIds: readonly string[] = []): Model[] {
    const recorded = Object.keys(this.#file.replies)
    const missingId = requestedIds.find((id) => !recorded.includes(id))
    if (missingId || !recorded.length) {
      throw new MpsimError('replies-model-missing', { model: missingId })
    }
    return recorded
      .filter((id) => !requestedIds.length || requestedIds.includes(id))
      .map((id) => ({ id, respond: () => Promise.reject(createMissingReplyError(id)) }))
  }

  /** Wraps `model` to record or replay. `attempt` distinguishes repeats of one request, whose replies may differ. */
  wrapModel(model: Model, attempt: string): Model {
    const { id } = model
    const { replies } = this.#file
    replies[id] ??= {}
    const byKey = replies[id]
    const respond: Model['respond'] = async (request, listeners) => {
      const key = getRequestKey(attempt, request)
      const reply: ModelReply | undefined = this.#isRecording
        ? await model.respond(request, listeners)
        : byKey[key]
      if (!reply) throw createMissingReplyError(id)
      // 0.1.0 also recorded a provider's truncated and empty replies.
      if (!this.#isRecording && id.includes('/')) assertCompleteReply(reply, request)
      byKey[key] = { ...reply }
      return reply
    }
    return { id, respond }
  }

  /** Replaces the file at `path`. With `shardCases`, the names of the cases that ran, it keeps the other cases' replies. */
  async saveFile(path: string, shardCases?: string[]): Promise<void> {
    const realPath = existsSync(path) ? realpathSync(path) : path
    const writeReplies = (replies: RecordedReplies) =>
      replaceFiles([{ file: { name: path, realPath }, raw: `${JSON.stringify(replies, null, 1)}\n` }])
    if (!shardCases) return writeReplies(this)
    await withFileLock(realPath, () => {
      const previous = RecordedReplies.readIfPresent(path)?.toJSON()
      writeReplies(new RecordedReplies(addShard(previous, this.#file, shardCases), false))
    })
  }

  /** Sorts the keys, so that recording again produces a minimal diff. */
  toJSON(): RepliesFile {
    const sorted = Object.entries(this.#file.replies).map(([id, byKey]) => [
      id,
      Object.fromEntries(Object.entries(byKey).toSorted(([a], [b]) => (a < b ? -1 : 1))),
    ])
    return { ...this.#file, replies: Object.fromEntries(sorted) }
  }
}

const createMissingReplyError = (id: string) =>
  new ModelError(
    'unavailable',
    `No reply of ${id} was recorded for this request: a case, a description or a result has changed. ` +
      'Record the replies again with --record-replies.',
  )
