import { parentPort, Worker } from 'node:worker_threads'
import { PendingRequests } from '../protocol/pending-requests.ts'
import { TaskQueue } from '../protocol/task-queue.ts'
import { MEGABYTE } from '../protocol/wx/local-files.ts'
import { startDeadline } from '../sandbox/host/deadline.ts'
import { getDistPath } from './install.ts'

/** By name. A job's input and output must survive a structured clone. `progress` runs from 0 to 1. */
type JobTable = Record<string, (input: never, reportProgress: (progress: number) => void) => unknown>

type JobResult = { output: unknown } | { error: unknown }

type JobMessage = { id: number } & (
  | { progress: number }
  | { output: unknown }
  | { error: { name: string; message: string; code?: string } }
)

interface WorkerConnection {
  worker: Worker
  requests: PendingRequests<JobResult>
  /** The listener of the running job. */
  onProgress?: JobOptions['onProgress']
}

export interface WorkerOptions {
  /** The bundle in dist/ that calls `serveJobs`. */
  bundle: string
  timeoutMs: number
  memoryMb: number
  /** Whether a running job keeps Node alive. An idle worker never does. */
  keepAlive: boolean
  /** After this time with no job, the worker is terminated to free its memory. */
  idleTimeoutMs?: number
}

export interface JobOptions {
  onProgress?(progress: number): void
  /** Aborting it rejects the job, and terminates the worker. */
  signal?: AbortSignal
}

const MEMORY_CHECK_INTERVAL_MS = 100
const MIN_PROGRESS_STEP = 0.02

/** A job exceeded `timeoutMs` or `memoryMb`. The message is that limit, such as "10 s" or "512 MB of memory". */
export class WorkerLimitError extends Error {}

const createMemoryError = (memoryMb: number) => new WorkerLimitError(`${memoryMb} MB of memory`)

/** Runs jobs one at a time in a worker thread, which starts on demand and is replaced after any failure. */
export class WorkerThread<Jobs extends JobTable> {
  readonly #options: WorkerOptions
  #connection?: WorkerConnection
  readonly #queue = new TaskQueue()
  #idleTimer?: NodeJS.Timeout

  constructor(options: WorkerOptions) {
    this.#options = options
  }

  /** Rejects with a `WorkerLimitError`, or with the `name`, `message` and `code` of what the job threw. */
  run<Job extends keyof Jobs>(job: Job, input: Parameters<Jobs[Job]>[0], options: JobOptions = {}) {
    const output = this.#queue.add(() => this.#runJob({ job, input }, options))
    output.then(
      () => this.#startIdleTimer(),
      () => this.#terminate(),
    )
    return output as Promise<Awaited<ReturnType<Jobs[Job]>>>
  }

  /** Terminates the worker after the queued jobs. The next job starts another. */
  release(): void {
    this.#queue.add(() => this.#terminate())
  }

  #terminate(): void {
    void this.#connection?.worker.terminate()
    this.#connection = undefined
  }

  #startIdleTimer(): void {
    const { idleTimeoutMs } = this.#options
    if (idleTimeoutMs) this.#idleTimer = setTimeout(() => this.#terminate(), idleTimeoutMs).unref()
  }

  #startWorker(): WorkerConnection {
    const { bundle, memoryMb } = this.#options
    const resourceLimits = { maxOldGenerationSizeMb: memoryMb }
    const worker = new Worker(getDistPath(bundle), { execArgv: [], env: {}, resourceLimits })
    const requests = new PendingRequests<JobResult>()
    const connection: WorkerConnection = { worker, requests }
    worker.on('message', (message: JobMessage) => {
      if ('progress' in message) connection.onProgress?.(message.progress)
      else if ('output' in message) requests.resolve(message.id, message)
      else requests.resolve(message.id, { error: Object.assign(new Error(), message.error) })
    })
    worker.on('error', (error: NodeJS.ErrnoException) =>
      requests.close({
        error: error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? createMemoryError(memoryMb) : error,
      }),
    )
    worker.on('exit', (code) =>
      requests.close({ error: new Error(`The worker thread exited with code ${code}.`) }),
    )
    return connection
  }

  async #runJob(request: object, { onProgress, signal }: JobOptions): Promise<unknown> {
    signal?.throwIfAborted()
    const { timeoutMs, memoryMb, keepAlive } = this.#options
    clearTimeout(this.#idleTimer)
    if (!this.#connection || this.#connection.requests.isClosed) this.#connection = this.#startWorker()
    const connection = Object.assign(this.#connection, { onProgress })
    const { worker, requests } = connection
    onProgress?.(0)
    const result = await new Promise<JobResult>((resolve) => {
      const id = requests.add((result) => {
        deadline.cancel()
        clearInterval(memoryTimer)
        signal?.removeEventListener('abort', onAbort)
        connection.onProgress = undefined
        worker.unref()
        resolve(result)
      })
      const failJob = (error: unknown) => requests.resolve(id, { error })
      const onAbort = () => failJob(signal?.reason)
      signal?.addEventListener('abort', onAbort)
      const deadline = startDeadline(timeoutMs, () => failJob(new WorkerLimitError(`${timeoutMs / 1000} s`)))
      const memoryTimer = setInterval(async () => {
        // Buffers are outside `resourceLimits`, and a PDF's streams unpack into them. Node 20 cannot measure them.
        const heap = await worker.getHeapStatistics?.().catch(() => undefined)
        if (heap && heap.external_memory > memoryMb * MEGABYTE) failJob(createMemoryError(memoryMb))
      }, MEMORY_CHECK_INTERVAL_MS).unref()
      if (keepAlive) worker.ref()
      else worker.unref()
      worker.postMessage({ id, ...request })
    })
    if ('error' in result) throw result.error
    return result.output
  }
}

/** The worker's side of `WorkerThread`. */
export function serveJobs(jobs: JobTable): void {
  const postMessage = (message: JobMessage) => parentPort?.postMessage(message)
  parentPort?.on('message', async ({ id, job, input }: { id: number; job: string; input: never }) => {
    let reportedProgress = 0
    function reportProgress(progress: number) {
      if (progress < reportedProgress + MIN_PROGRESS_STEP) return
      reportedProgress = progress
      postMessage({ id, progress })
    }
    try {
      postMessage({ id, output: await jobs[job]?.(input, reportProgress) })
    } catch (error) {
      const { name = 'Error', message = String(error), code } = Object(error)
      postMessage({ id, error: { name, message, code } })
    }
  })
}
