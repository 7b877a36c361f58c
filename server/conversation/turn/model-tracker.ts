import type { ModelWait } from '../../../protocol/events/notification.ts'
import type { Model, ModelListeners, ModelRequest } from '../../models/model.ts'

/** The rejection reason of a model request that `ModelTracker.cancelRequest` cancelled. */
export class ModelSwitchError extends Error {}

interface PendingRequest {
  model: string
  attempt: number
  startTime: number
  controller: AbortController
}

/** Tracks the model request of the running turn, so that it can be displayed, and cancelled for another model. */
export class ModelTracker {
  readonly #getModel: () => Model
  readonly #onChange: () => void
  #request?: PendingRequest

  constructor(getModel: () => Model, onChange: () => void) {
    this.#getModel = getModel
    this.#onChange = onChange
  }

  /** The selected model, with its requests tracked. */
  get model(): Model {
    const model = this.#getModel()
    return { ...model, respond: (request, listeners) => this.#sendRequest(model, request, listeners) }
  }

  get wait(): ModelWait | undefined {
    if (!this.#request) return undefined
    const { model, attempt, startTime } = this.#request
    return { model, attempt, elapsedMs: Math.round(performance.now() - startTime) }
  }

  /** Rejects the pending request, if there is one, with a `ModelSwitchError`. */
  cancelRequest(): void {
    this.#request?.controller.abort(new ModelSwitchError('Another model was selected.'))
  }

  async #sendRequest(
    model: Model,
    request: ModelRequest,
    listeners: ModelListeners,
  ): ReturnType<Model['respond']> {
    const controller = new AbortController()
    const pending = { model: model.id, attempt: 1, startTime: performance.now(), controller }
    this.#request = pending
    this.#onChange()
    try {
      return await model.respond(request, {
        ...listeners,
        signal: AbortSignal.any([listeners.signal, controller.signal]),
        onRetry: (...retry) => {
          pending.attempt++
          listeners.onRetry(...retry)
          this.#onChange()
        },
      })
    } finally {
      this.#request = undefined
      this.#onChange()
    }
  }
}
