/**
 * Starts tasks in order of arrival, at most `concurrency` at a time. A failure rejects only that task's
 * promise, and is never an unhandled rejection.
 *
 * The order of logged events depends on two guarantees that neither p-queue nor p-limit gives together: `add` never
 * starts a task synchronously, and the code that awaits a task resumes before the next task starts.
 */
export class TaskQueue {
  /** A new value takes effect when a task is next added or ends. */
  concurrency: number
  readonly #startCallbacks: (() => void)[] = []
  /** One promise for each running or queued task. They never reject, and retain no result. */
  readonly #completions = new Set<Promise<void>>()

  constructor(concurrency = 1) {
    this.concurrency = concurrency
  }

  add<Value>(task: () => Value | PromiseLike<Value>): Promise<Value> {
    const result = new Promise<void>((start) => this.#startCallbacks.push(start)).then(task)
    const finishTask = () => {
      this.#completions.delete(completion)
      this.#startTasks()
    }
    const completion = result.then(finishTask, finishTask)
    this.#completions.add(completion)
    this.#startTasks()
    return result
  }

  /** Resolves when the tasks that are running or queued now have ended. */
  waitForCurrentTasks(): Promise<unknown> {
    return Promise.all(this.#completions)
  }

  /** Resolves when no task is running or queued. */
  async waitUntilIdle(): Promise<void> {
    do await this.waitForCurrentTasks()
    while (this.#completions.size)
  }

  #startTasks(): void {
    const queued = this.#startCallbacks
    while (queued.length && this.#completions.size - queued.length + 1 <= this.concurrency) queued.shift()?.()
  }
}
