/**
 * Matches responses to requests by id, for any channel to a process, a worker, an isolate or a browser. Each
 * callback is called once, and synchronously, so that a response keeps its order among the channel's other messages.
 */
export class PendingRequests<Response> {
  readonly #callbacks = new Map<number, (response: Response) => void>()
  #lastId = 0
  #closure?: { response: Response }

  get size(): number {
    return this.#callbacks.size
  }

  get isClosed(): boolean {
    return this.#closure !== undefined
  }

  /** Returns the id to send with the request. Without `onResponse`, the response is ignored. */
  add(onResponse?: (response: Response) => void): number {
    const id = ++this.#lastId
    if (onResponse) this.#callbacks.set(id, onResponse)
    if (this.#closure) this.resolve(id, this.#closure.response)
    return id
  }

  /** Does nothing if `id` is unknown or already has a response. */
  resolve(id: number, response: Response): void {
    const onResponse = this.#callbacks.get(id)
    this.#callbacks.delete(id)
    onResponse?.(response)
  }

  /** For the exit of the other end: every pending and later request receives `response`. */
  close(response: Response): void {
    this.#closure ??= { response }
    for (const id of this.#callbacks.keys()) this.resolve(id, response)
  }
}
