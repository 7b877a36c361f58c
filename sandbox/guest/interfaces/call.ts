import type { DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import { DEFERRED_HANDOFF } from '../../../protocol/events/result.ts'
import { isObject } from '../../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import type { EffectOrigin, MiddlewareTrace } from '../../../protocol/realm/effects.ts'
import type { Delivery } from '../../../protocol/realm/realm.ts'
import { describeThrownValue, emitEffect, parse, stringify } from '../bridge.ts'
import { peekClock } from '../determinism.ts'
import {
  type InterfaceHandler,
  loadRegisteredSkill,
  type Middleware,
  type RegisteredSkill,
} from './registry.ts'

/** Handoff functions by call id, retained from the call's return until the end of the turn. */
const resolvers = new Map<string, (data: unknown) => unknown>()

function deferHandoff(call: string, resolver: (data: unknown) => unknown): void {
  resolvers.set(call, resolver)
}

export async function resolveHandoff({ owner: call, result }: Extract<Delivery, { type: 'handoff' }>) {
  const resolver = resolvers.get(call)
  resolvers.delete(call)
  try {
    emitEffect({ type: 'handoff', call, json: stringify(await resolver?.({ result })) })
  } catch (error) {
    const { message, stack } = describeThrownValue(error)
    emitEffect({
      type: 'diagnostic',
      code: 'handoff-invalid',
      message: `The handoff function threw: ${message}`,
      stack,
    })
    emitEffect({ type: 'handoff', call })
  }
}

type Call = Extract<Delivery, { type: 'call' }>

const RESULT_FIELDS = ['isError', 'content', 'structuredContent', '_meta', 'apiCalls', 'handoff']

/** A call that failed without a result. `message` matches the base library's text, where that is known. */
class InterfaceCallError extends Error {
  readonly code: DiagnosticCode
  readonly details: EffectOrigin & { message?: string }

  constructor(code: DiagnosticCode, text: string, details: InterfaceCallError['details'] = {}) {
    super(text)
    this.code = code
    this.details = details
  }
}

function toCallError(error: unknown, code: DiagnosticCode, prefix: string): InterfaceCallError {
  if (error instanceof InterfaceCallError) return error
  const { code: cause, message, ...origin } = describeThrownValue(error)
  return new InterfaceCallError(cause ?? code, `${prefix}: ${message}`, origin)
}

function loadCalledSkill({ skill }: Call): RegisteredSkill {
  try {
    return loadRegisteredSkill(skill)
  } catch (error) {
    throw toCallError(error, 'skill-load-failed', 'Skill code loading failed')
  }
}

/** Runs `middleware` in onion order around `handler`. A value that middleware returns replaces the result. */
async function runMiddlewareChain(
  call: Call,
  middleware: Middleware[],
  handler: InterfaceHandler,
): Promise<unknown> {
  const context = { name: call.name, skillPath: call.skill, arguments: parse(stringify(call.arguments)) }
  let reachedHandler = false
  let result: unknown

  async function runLayer(depth: number): Promise<void> {
    const layer = middleware[depth]
    if (!layer) {
      reachedHandler = true
      result = await (call.context
        ? handler(call.arguments, Object.freeze(call.context))
        : handler(call.arguments))
      return
    }
    const { run, stack } = layer
    const emitTrace = (end?: MiddlewareTrace['end']) =>
      emitEffect({ type: 'middleware', call: call.owner, trace: { layer: depth, end }, stack })
    const startTime = peekClock()
    let calledNext = false
    let how: 'returned' | 'threw' = 'threw'
    emitTrace()
    try {
      const returned = await run(context, () => {
        if (calledNext) throw new Error('next() called multiple times')
        calledNext = true
        return runLayer(depth + 1)
      })
      how = 'returned'
      if (returned !== undefined) result = returned
    } finally {
      emitTrace({ how, calledNext, ms: (peekClock() - startTime) | 0 })
    }
  }

  await runLayer(0)
  if (result !== undefined || reachedHandler) return result
  throw new InterfaceCallError('middleware-no-next', 'Middleware did not call next()', {
    message: 'Await next() in every middleware, or return a result from it.',
  })
}

function serializeResult(call: string, result: unknown): Record<string, string> {
  if (result === undefined || result === null) {
    throw new InterfaceCallError('result-invalid', 'Tool execution error: missing result', {
      message: 'Return { content: [{ type: "text", text }] }, and make sure that middleware awaits next().',
    })
  }
  const createInvalidResultError = (detail: string) =>
    new InterfaceCallError('result-invalid', `Atomic API return value invalid: ${detail}`)
  if (!isObject(result)) throw createInvalidResultError('the result must be an object')

  const fields: Record<string, string> = {}
  for (const field of RESULT_FIELDS) {
    try {
      // A string over the limit in characters is also over it in bytes, so it is truncated in the realm.
      const json = stringify(result[field])?.slice(0, 10 * PLATFORM_LIMITS.resultFieldBytes)
      if (json !== undefined) fields[field] = json
    } catch (error) {
      throw createInvalidResultError(
        `${field} cannot be written as JSON: ${describeThrownValue(error).message.split('\n')[0]}`,
      )
    }
  }
  if (typeof result.handoff !== 'function') return fields
  deferHandoff(call, result.handoff.bind(result))
  return { ...fields, handoff: stringify(DEFERRED_HANDOFF) }
}

export async function runInterfaceCall(call: Call): Promise<void> {
  try {
    const { handlers, middleware } = loadCalledSkill(call)
    const handler = handlers.get(call.name)
    if (!handler) {
      throw new InterfaceCallError('api-not-registered', `Tool "${call.name}" is not registered`, {
        message: `Call registerAPI('${call.name}', handler) in the index.js of ${call.skill}.`,
      })
    }
    const result = await runMiddlewareChain(call, [...middleware], handler)
    emitEffect({ type: 'returned', call: call.owner, fields: serializeResult(call.owner, result) })
  } catch (error) {
    const { code, message: text, details } = toCallError(error, 'api-threw', 'Tool execution error')
    emitEffect({ type: 'threw', call: call.owner, code, text, ...details })
  }
}
