import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
} from '../../../protocol/diagnostics/index.ts'
import { createErrorResult } from '../../../protocol/events/result.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import { debuggerState } from '../../../sandbox/host/debugging.ts'
import { validateInSandbox } from '../../../sandbox/host/sandbox.ts'
import type { CallCompletion, SchemaOwner } from '../../agent/agent-context.ts'
import { parseApiResult } from '../../agent/result.ts'
import type { AtomicInterface, Skill } from '../../project/project.ts'
import type { RuntimeContext } from './context.ts'
import { diagnoseError } from './diagnostics.ts'

const STATE_LOST_MESSAGE = 'The module state of all skills was lost; storage is preserved.'

interface PendingCall {
  api: AtomicInterface
  /** Whether its delivery has been made. */
  started: boolean
  finish(completion: CallCompletion): void
}

const createFailedCompletion = (text: string, ...diagnostics: Diagnostic[]): CallCompletion => ({
  result: createErrorResult(text),
  failed: true,
  diagnostics,
})

export type StopCause = 'user' | 'server'

export const createNotRunResult = (cause: StopCause) =>
  createFailedCompletion(`Not run: the ${cause} stopped the turn.`)

export const NOT_RUN_COMPLETION = createNotRunResult('user')

/** Runs a conversation's atomic interface calls, from delivery to result. */
export class InterfaceCallRunner {
  readonly #context: RuntimeContext
  readonly #pendingCalls = new Map<string, PendingCall>()

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  /** Returns the validation errors of `value` against the interface's schema `schemaKey`. */
  async validateSchema(
    api: SchemaOwner,
    call: string,
    schemaKey: 'inputSchema' | 'outputSchema',
    value: unknown,
    signal?: AbortSignal,
  ): Promise<string[]> {
    const { log } = this.#context
    const schema = api[schemaKey] ?? {}
    if (!Object.keys(schema).length) return []
    const { errors, schemaError } = await validateInSandbox(log.device, schema, value, signal)
    if (schemaError) {
      log.addDiagnostic(
        call,
        createDiagnostic(
          'schema-unusable',
          `The ${schemaKey} of ${api.name} was not applied: ${schemaError}.`,
          api.location,
        ),
      )
    }
    return errors
  }

  async runCall(
    api: AtomicInterface,
    call: string,
    args: JsonObject,
    query: string,
  ): Promise<CallCompletion> {
    return this.checkOutput(api, call, await this.#deliverCall(api, call, args, query))
  }

  async checkOutput(api: SchemaOwner, call: string, completion: CallCompletion): Promise<CallCompletion> {
    const { isError, structuredContent } = completion.result
    const findings = isError
      ? []
      : await this.validateSchema(api, call, 'outputSchema', structuredContent ?? {})
    if (!findings.length) return completion
    const message = `The structuredContent of ${api.name} does not match its outputSchema: ${findings.join('; ')}.`
    return {
      ...completion,
      diagnostics: [
        ...(completion.diagnostics ?? []),
        createDiagnostic('output-schema', message, api.location),
      ],
    }
  }

  onReturned({ call, fields }: EffectByType<'returned'>): void {
    const pendingCall = this.#pendingCalls.get(call)
    pendingCall?.finish(parseApiResult(pendingCall.api, fields))
  }

  onThrew({ call, code, text, message, ...origin }: EffectByType<'threw'>): void {
    const pendingCall = this.#pendingCalls.get(call)
    const errorDiagnostic = diagnoseError(
      this.#context.project,
      'interfaces',
      code,
      message ? `${text}. ${message}` : text,
      origin,
    )
    pendingCall?.finish(
      createFailedCompletion(text, {
        ...(!errorDiagnostic.file && pendingCall.api.location),
        ...errorDiagnostic,
      }),
    )
  }

  /** With no timer or request pending, a call can never finish. A real device still waits for the timeout. */
  reportStalledCalls(): void {
    const { log, operations, timeoutMs } = this.#context
    const pendingCalls = [...this.#pendingCalls]
    if (pendingCalls.some(([, { started }]) => !started) || operations.hasOperations('interfaces')) return
    for (const [call, { api }] of pendingCalls) {
      const message =
        `${api.name} waits for a promise that nothing is left to settle, and will time out after ` +
        `${timeoutMs / 1000} s. Resolve or reject it on every path.`
      log.addDiagnostic(call, createDiagnostic('api-stalled', message, api.location))
    }
  }

  /** Resets the realm, and fails the calls that had started in it. `faultingCall` is the call that caused it. */
  abortCalls(code: DiagnosticCode, cause: string, faultingCall?: string): void {
    this.#context.realms.resetRealm('interfaces', cause)
    for (const [call, { api, started, finish }] of this.#pendingCalls) {
      if (!started && call !== faultingCall) continue
      const isAtFault = faultingCall === undefined || call === faultingCall
      const text = isAtFault
        ? `Tool "${api.name}" failed: ${cause}`
        : `Tool "${api.name}" was cut off by other code: ${cause}`
      finish(
        createFailedCompletion(text, createDiagnostic(code, `${text}. ${STATE_LOST_MESSAGE}`, api.location)),
      )
    }
  }

  hasCall(call: string): boolean {
    return this.#pendingCalls.has(call)
  }

  get busy(): boolean {
    return this.#pendingCalls.size > 0
  }

  /** Code that has started could still place an order, so its realm is reset too. */
  stopCalls(cause: StopCause = 'user'): void {
    if ([...this.#pendingCalls.values()].some(({ started }) => started)) {
      this.abortCalls('state-lost', `the ${cause} stopped it, and whether it took effect is unknown`)
    }
    for (const { finish } of this.#pendingCalls.values()) finish(createNotRunResult(cause))
  }

  #deliverCall(api: AtomicInterface, call: string, args: JsonObject, query: string): Promise<CallCompletion> {
    const { project, realms, operations, dialogs, network, timeoutMs, unref } = this.#context
    const { path } = project.skills.find(({ name }) => name === api.skill) as Skill

    return new Promise((resolve, reject) => {
      const finalizeCall = (settle: () => void) => {
        cancelTimer?.()
        this.#pendingCalls.delete(call)
        settle()
      }
      const pendingCall: PendingCall = {
        api,
        started: false,
        finish: (completion) => finalizeCall(() => resolve(completion)),
      }
      const onTimeout = () => {
        const text = `Tool "${api.name}" execution timed out after ${timeoutMs}ms`
        operations.cancelWhere(({ owner, signal }) => owner === call && !dialogs.isAwaitingUser(signal))
        dialogs.cancelDialogs(({ owner }) => owner === call, 'timeout')
        pendingCall.finish(
          createFailedCompletion(
            text,
            createDiagnostic('api-timeout', `${text}, middleware included.`, api.location),
          ),
        )
      }
      const cancelTimer = debuggerState.current
        ? undefined
        : network.timers.startTimer(onTimeout, timeoutMs, !unref)
      this.#pendingCalls.set(call, pendingCall)

      const getPayload = () => {
        if (!this.#pendingCalls.has(call)) return
        pendingCall.started = true
        // An earlier mpsim process delivered the call, and the rebuilt realm continues it.
        if (realms.hasOwner('interfaces', call)) return
        const context = api.declaresQuery ? { query } : undefined
        return { type: 'call', skill: path, name: api.name, arguments: args, context } as const
      }
      realms.deliver('interfaces', call, getPayload).catch((error) => finalizeCall(() => reject(error)))
    })
  }
}
