import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import {
  type DialogRequest,
  type DialogResponse,
  listEditableFields,
  MAX_DIALOG_RESPONSE_LENGTH,
} from '../../../protocol/wx/dialog.ts'
import { WxFailure } from '../../device/failure.ts'
import type { EventLog } from '../log/event-log.ts'

const MAX_OPEN_DIALOGS = 16
/** Stops code that retries until it is confirmed while the preset response is a refusal. */
const MAX_PRESET_RESPONSES = 1000

/** Validates a response against its dialog, and fills omitted values with the dialog's defaults. */
function normalizeResponse(
  question: DialogRequest,
  { choice, text, values = {}, failure }: DialogResponse,
): DialogResponse {
  if (choice !== undefined && !question.choices[choice])
    throw new MpsimError('dialog-choice-invalid', { index: choice })
  if (
    [text, failure, ...Object.values(values)].some((each) => each && each.length > MAX_DIALOG_RESPONSE_LENGTH)
  )
    throw new MpsimError('dialog-response-too-long', { max: MAX_DIALOG_RESPONSE_LENGTH })
  if (failure !== undefined) return { failure: failure.trim() || (question.failures?.[0] ?? 'system error') }

  const submitted = new Map(Object.entries(values))
  const filled = listEditableFields(question).map(({ name, label, type, value }) => {
    const fieldValue = submitted.get(name) ?? value
    if (type === 'switch' && fieldValue !== 'on' && fieldValue !== 'off')
      throw new MpsimError('dialog-switch-invalid', { label, value: fieldValue })
    return [name, fieldValue]
  })
  return {
    choice,
    text: question.input && (text ?? question.input.value),
    ...(filled.length > 0 && choice !== undefined && { values: Object.fromEntries(filled) }),
  }
}

/** A `wx` call that waits for the user. */
interface DialogWaiter {
  prompt: string
  owner: string
  resolve(answer: DialogResponse): void
  reject(failure: WxFailure): void
}

/** Manages the dialogs that the device shows, from request to response. */
export class DialogManager {
  readonly #log: EventLog
  /** Keyed by the signal of each waiter's request. */
  readonly #waiters = new Map<AbortSignal, DialogWaiter>()
  #presetResponseCount = 0
  /** Dialogs that an earlier mpsim process left open, and that have no waiter yet. */
  readonly #inherited: Set<LogEvent<'prompt'>>

  constructor(log: EventLog) {
    this.#log = log
    this.#inherited = new Set(log.transcript.prompts)
  }

  /** Returns the dialog that `owner` had open for `api` when an earlier mpsim process ended. */
  findInheritedDialog(owner: string, api?: string): LogEvent<'prompt'> | undefined {
    return this.#log.transcript.prompts.find(
      (prompt) => this.#inherited.has(prompt) && prompt.owner === owner && prompt.api === api,
    )
  }

  dropInheritedDialogs(predicate: (prompt: LogEvent<'prompt'>) => boolean): void {
    for (const prompt of this.#inherited) if (predicate(prompt)) this.#inherited.delete(prompt)
    this.cancelDialogs(() => false, '')
  }

  /** Logs each open dialog again with the `typed` input as its defaults, so that the next process restores it. */
  saveTypedInput(typed: ReadonlyMap<string, DialogResponse>): void {
    if (!this.#log.transcript.prompts.some(({ id }) => typed.has(id))) return
    for (const { id, owner, api, question } of this.#log.transcript.prompts) {
      const { text, values } = typed.get(id) ?? {}
      const input = question.input && { ...question.input, value: text ?? question.input.value }
      const fields = question.fields?.map((field) => ({
        ...field,
        value: values?.[field.name] ?? field.value,
      }))
      this.#log.append({ type: 'prompt-closed', prompt: id })
      this.#openDialog(owner, { ...question, input, fields }, api)
    }
  }

  /**
   * Rejects with a `WxFailure` if the dialog is cancelled or fails. A `preset` response is applied at
   * once.
   */
  requestDialog(
    owner: string,
    signal: AbortSignal,
    question: DialogRequest,
    preset?: DialogResponse,
    api?: string,
  ): Promise<DialogResponse> {
    signal.throwIfAborted()
    const inherited = this.findInheritedDialog(owner, api)
    if (inherited) this.#inherited.delete(inherited)
    const prompt =
      (inherited ?? this.#findSharedDialog(question))?.id ?? this.#openDialog(owner, question, api)
    return new Promise((resolve, reject) => {
      const waiter = { prompt, owner, resolve, reject }
      this.#waiters.set(signal, waiter)
      signal.addEventListener('abort', () => this.cancelDialogs((each) => each === waiter, 'interrupted'))
      if (preset && ++this.#presetResponseCount <= MAX_PRESET_RESPONSES)
        this.respondToDialog(prompt, preset, true)
    })
  }

  respondToDialog(id: string, submitted: DialogResponse, isPreset = false): void {
    const question = this.#log.transcript.prompts.find((open) => open.id === id)?.question
    if (!question) throw new MpsimError('dialog-not-open', { id })
    const answer = normalizeResponse(question, submitted)
    this.#log.append({ type: 'prompt-closed', prompt: id, answer, ...(isPreset && { standing: true }) })
    if (question.grants && answer.choice !== undefined) this.grantPermission(question.grants)
    for (const { resolve, reject } of this.#removeWaiters(({ prompt }) => prompt === id)) {
      if (answer.failure) reject(new WxFailure(answer.failure))
      else resolve(answer)
    }
  }

  grantPermission(permission: string): void {
    if (!this.#log.transcript.granted.has(permission)) this.#log.append({ type: 'granted', permission })
  }

  /** Rejects the waiters that match `predicate` with `reason`. A dialog closes when it has no waiter left. */
  cancelDialogs(predicate: (waiter: DialogWaiter) => boolean, reason: string): void {
    for (const { reject } of this.#removeWaiters(predicate)) reject(new WxFailure(reason))
    const requested = new Set([...this.#waiters.values()].map(({ prompt }) => prompt))
    for (const { id } of this.#inherited) requested.add(id)
    for (const { id } of this.#log.transcript.prompts) {
      if (!requested.has(id)) this.#log.append({ type: 'prompt-closed', prompt: id })
    }
  }

  /** Whether the request with this signal waits for the user. */
  isAwaitingUser(signal?: AbortSignal): boolean {
    return signal !== undefined && this.#waiters.has(signal)
  }

  #findSharedDialog({ kind, grants, scope }: DialogRequest): LogEvent<'prompt'> | undefined {
    const { prompts } = this.#log.transcript
    const requested = grants ?? scope
    return prompts.find(
      ({ question }) =>
        requested && (question.grants ?? question.scope) === requested && question.kind === kind,
    )
  }

  #openDialog(owner: string, question: DialogRequest, api?: string): string {
    if (this.#log.transcript.prompts.length >= MAX_OPEN_DIALOGS)
      throw new WxFailure(`${MAX_OPEN_DIALOGS} prompts are open already`)
    const id = `prompt-${this.#log.listEvents('prompt').length + 1}`
    this.#log.append({ type: 'prompt', id, owner, api, question })
    return id
  }

  #removeWaiters(predicate: (waiter: DialogWaiter) => boolean): DialogWaiter[] {
    const found = [...this.#waiters].filter(([, waiter]) => predicate(waiter))
    for (const [signal] of found) this.#waiters.delete(signal)
    return found.map(([, waiter]) => waiter)
  }
}
