const TICK_MS = 250

export interface Deadline {
  /** Assign to it to extend or shorten the deadline. */
  remainingMs: number
  cancel(): void
}

/**
 * Calls `onExpire` after `timeoutMs`, rounded up to 250 ms. It counts timer ticks and reads no clock, so a blocked
 * event loop or a system sleep counts as one tick. A tick is skipped while `isPaused` returns true. It never keeps
 * Node alive.
 */
export function startDeadline(timeoutMs: number, onExpire: () => void, isPaused = () => false): Deadline {
  const timer = setInterval(() => {
    if (isPaused()) return
    deadline.remainingMs -= TICK_MS
    if (deadline.remainingMs > 0) return
    deadline.cancel()
    onExpire()
  }, TICK_MS).unref()
  const deadline: Deadline = { remainingMs: timeoutMs, cancel: () => clearInterval(timer) }
  return deadline
}

export class DeadlineError extends Error {}

/** Settles as `promise` does, or rejects with a `DeadlineError` that names `operation` after `timeoutMs`. */
export function awaitWithDeadline<Value>(
  promise: Promise<Value>,
  timeoutMs: number,
  operation: string,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const message = `${operation} did not finish within ${timeoutMs / 1000} s.`
    const deadline = startDeadline(timeoutMs, () => reject(new DeadlineError(message)))
    promise.then(resolve, reject).finally(deadline.cancel)
  })
}
