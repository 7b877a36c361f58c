/** A token bucket with capacity `burst`, refilled at `perSecond`. */
export class RateLimiter {
  readonly #burst: number
  readonly #perSecond: number
  #tokenCount: number
  #refillTime = performance.now()

  constructor(burst: number, perSecond: number) {
    this.#burst = burst
    this.#perSecond = perSecond
    this.#tokenCount = burst
  }

  /** Consumes one token. Returns false, consuming nothing, if none is available. */
  tryConsume(): boolean {
    const now = performance.now()
    this.#tokenCount = Math.min(
      this.#burst,
      this.#tokenCount + ((now - this.#refillTime) / 1000) * this.#perSecond,
    )
    this.#refillTime = now
    if (this.#tokenCount < 1) return false
    this.#tokenCount--
    return true
  }
}
