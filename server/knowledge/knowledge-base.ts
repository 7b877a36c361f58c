import { once } from 'node:events'
import { join } from 'node:path'
import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import type { KnowledgeStatus, SearchHit } from '../../protocol/knowledge.ts'
import {
  createKnowledgeDiagnostic,
  getKnowledgeFormat,
  type Knowledge,
  type KnowledgeFile,
} from '../project/knowledge.ts'
import { type JobOptions, WorkerLimitError, WorkerThread } from '../worker-thread.ts'
import type { ReadableFormat } from './readers/index.ts'
import { createFileTooLargeError, UnreadableFileError } from './readers/reader.ts'
import type { Shard } from './shard.ts'
import type { KnowledgeJobs } from './worker.ts'

/** Indexes or searches off the main thread. It never keeps Node alive. */
export class KnowledgeThread extends WorkerThread<KnowledgeJobs> {
  constructor({ memoryMb = 1024, seconds = 120 } = {}) {
    super({ bundle: 'knowledge.js', memoryMb, timeoutMs: seconds * 1000, keepAlive: false })
  }

  /** Rejects with an `UnreadableFileError` if the file caused the failure. */
  override run<Job extends keyof KnowledgeJobs>(
    job: Job,
    input: Parameters<KnowledgeJobs[Job]>[0],
    options?: JobOptions,
  ) {
    return super.run(job, input, options).catch((error) => {
      if (error instanceof WorkerLimitError)
        throw createFileTooLargeError(`takes more than ${error.message} to read`)
      throw error.code?.startsWith?.('knowledge-')
        ? new UnreadableFileError(error.code, error.message)
        : error
    })
  }
}

/** Indexes one file at a time, so that indexing uses at most one core. */
const indexThread = new KnowledgeThread()
const searchThread = new KnowledgeThread()

/** One version of one file, and its indexing state. */
class IndexedFile {
  readonly file: KnowledgeFile
  readonly done?: Promise<void>
  shard?: Shard
  problem?: Diagnostic
  #progress?: number

  constructor(file: KnowledgeFile, cache?: string) {
    this.file = file
    this.problem = file.problem
    if (!file.problem) this.done = this.#buildIndex(cache)
  }

  get status(): KnowledgeStatus {
    const { file, shard, problem } = this
    const pendingState = this.#progress === undefined ? 'waiting' : 'reading'
    const state = shard ? 'ready' : problem ? 'failed' : pendingState
    const { name, bytes, uploaded } = file
    const progress = shard ? 1 : (this.#progress ?? 0)
    return { name, bytes, uploaded, state, progress, passages: shard?.lengths.length ?? 0, problem }
  }

  async #buildIndex(cache?: string): Promise<void> {
    const { name, path } = this.file
    const job = {
      path,
      format: getKnowledgeFormat(name) as ReadableFormat,
      cache: cache && join(cache, name),
    }
    const indexed = indexThread.run('index', job, {
      onProgress: (progress) => {
        this.#progress = progress
      },
    })
    indexThread.release()
    try {
      const { shard, blankPages = [] } = await indexed
      this.shard = shard
      if (!blankPages.length) return
      const pages = blankPages.slice(0, 10).join(', ') + (blankPages.length > 10 ? '…' : '')
      this.problem = createKnowledgeDiagnostic(
        name,
        'knowledge-no-text',
        `has no text on page ${pages}. A scan needs OCR first.`,
      )
    } catch (error) {
      this.problem =
        error instanceof UnreadableFileError
          ? createKnowledgeDiagnostic(name, error.code, error.message)
          : createKnowledgeDiagnostic(name, 'knowledge-damaged', `cannot be read (${Object(error).message}).`)
    }
  }
}

/** Versions of a project share unchanged files. An entry is garbage-collected with the last version that uses it. */
const indexedFiles = new Map<string, WeakRef<IndexedFile>>()
const bases = new WeakMap<Knowledge, KnowledgeBase>()

function getIndexedFile(file: KnowledgeFile, cache?: string): IndexedFile {
  const existing = indexedFiles.get(file.path)?.deref()
  if (existing && JSON.stringify(existing.file) === JSON.stringify(file)) return existing
  const indexedFile = new IndexedFile(file, cache)
  indexedFiles.set(file.path, new WeakRef(indexedFile))
  return indexedFile
}

/** The search index of a project's knowledge files. Creating it starts indexing. */
export class KnowledgeBase {
  readonly #indexedFiles: IndexedFile[]

  static of(knowledge: Knowledge): KnowledgeBase {
    const base = bases.get(knowledge) ?? new KnowledgeBase(knowledge)
    bases.set(knowledge, base)
    return base
  }

  private constructor({ files, cache }: Knowledge) {
    this.#indexedFiles = files.map((file) => getIndexedFile(file, cache))
  }

  get files(): KnowledgeStatus[] {
    return this.#indexedFiles.map(({ status }) => status)
  }

  /** Waits until every file is indexed, so that the result does not depend on timing. */
  async search(query: string, maxHits: number, signal: AbortSignal): Promise<SearchHit[]> {
    signal.throwIfAborted()
    const ended = new AbortController()
    const stopped = once(signal, 'abort', { signal: ended.signal }).then(() => Promise.reject(signal.reason))
    const keepAlive = setInterval(() => {}, 60_000)
    try {
      return await Promise.race([this.#searchShards(query, maxHits), stopped])
    } finally {
      clearInterval(keepAlive)
      ended.abort()
    }
  }

  async #searchShards(query: string, maxHits: number): Promise<SearchHit[]> {
    await Promise.all(this.#indexedFiles.map(({ done }) => done))
    const files = this.#indexedFiles.flatMap(({ file, shard }) => (shard ? { name: file.name, shard } : []))
    return searchThread.run('rank', { files, query, maxHits })
  }
}
