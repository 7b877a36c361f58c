/** Node fires a timer with a longer delay at once. */
const MAX_DELAY_MS = 2 ** 31 - 1

interface Timer {
  callback(): void
  remainingMs: number
  keepsAlive: boolean
  startedAt?: number
  handle?: NodeJS.Timeout
}

/** Timeouts that count no time while a `pauseDuring` is in progress. */
export class PausableTimers {
  readonly #timers = new Set<Timer>()
  #pauseCount = 0

  get isPaused(): boolean {
    return this.#pauseCount > 0
  }

  /** Returns the function that cancels the timer. With `keepsAlive`, it keeps the process running. */
  startTimer(callback: () => void, delayMs: number, keepsAlive = true): () => void {
    const timer: Timer = { callback, remainingMs: Math.min(delayMs, MAX_DELAY_MS), keepsAlive }
    this.#timers.add(timer)
    if (!this.isPaused) this.#scheduleTimer(timer)
    return () => {
      clearTimeout(timer.handle)
      this.#timers.delete(timer)
    }
  }

  async pauseDuring<Value>(operation: Promise<Value>): Promise<Value> {
    if (this.#pauseCount++ === 0) {
      for (const timer of this.#timers) {
        clearTimeout(timer.handle)
        timer.remainingMs -= performance.now() - (timer.startedAt ?? 0)
      }
    }
    try {
      return await operation
    } finally {
      if (--this.#pauseCount === 0) for (const timer of this.#timers) this.#scheduleTimer(timer)
    }
  }

  #scheduleTimer(timer: Timer): void {
    timer.startedAt = performance.now()
    timer.handle = setTimeout(
      () => {
        this.#timers.delete(timer)
        timer.callback()
      },
      Math.max(0, timer.remainingMs),
    )
    if (!timer.keepsAlive) timer.handle.unref()
  }
}
