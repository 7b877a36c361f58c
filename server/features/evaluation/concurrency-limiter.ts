import { TaskQueue } from '../../../protocol/task-queue.ts'

/** After a rate limit, requests already in flight fail too. They must not reduce the concurrency again. */
const REDUCTION_COOLDOWN_MS = 1000

/** Limits concurrent tasks. A rate limit halves the limit, and completed tasks gradually restore it. */
export class ConcurrencyLimiter {
  readonly #maxConcurrency: number
  readonly #queue: TaskQueue
  #lastReductionTime = Number.NEGATIVE_INFINITY

  constructor(maxConcurrency: number) {
    this.#maxConcurrency = maxConcurrency
    this.#queue = new TaskQueue(maxConcurrency)
  }

  reduceConcurrency(): void {
    if (performance.now() - this.#lastReductionTime < REDUCTION_COOLDOWN_MS) return
    this.#lastReductionTime = performance.now()
    this.#queue.concurrency = Math.max(1, this.#queue.concurrency / 2)
  }

  /** Reads `items` lazily, so memory use does not grow with their number. */
  async runTasks<Item>(items: Iterable<Item>, runTask: (item: Item) => Promise<void>): Promise<void> {
    const queue = this.#queue
    const failures: unknown[] = []
    for (const item of items) {
      await new Promise<void>((onStart) =>
        queue.add(async () => {
          onStart()
          if (!failures.length) await runTask(item).catch((error) => failures.push(error))
          queue.concurrency = Math.min(this.#maxConcurrency, queue.concurrency + 1 / (4 * queue.concurrency))
        }),
      )
      if (failures.length) break
    }
    await queue.waitUntilIdle()
    if (failures.length) throw failures[0]
  }
}

/** The `reason` of a retry notification contains the HTTP status. */
export const isRateLimit = (reason: string): boolean => /\b429\b/.test(reason)
