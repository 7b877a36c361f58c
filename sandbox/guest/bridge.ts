import type { Diagnostic, DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import type { Effect, EffectOrigin } from '../../protocol/realm/effects.ts'
import { HANDSHAKE_GLOBAL, type RealmGuest, type RealmHost } from '../../protocol/realm/realm.ts'
import type { Resource, ResourceKind, Resources } from '../../protocol/realm/resources.ts'
import { appendSourceUrl } from '../../protocol/realm/resources.ts'

/** Captured before project code can replace them. */
export const { parse, stringify } = JSON
// biome-ignore lint/security/noGlobalEval: running project code is what a realm is for
const globalEval = eval

export const handshake: { host: RealmHost; guest?: RealmGuest } = Reflect.get(globalThis, HANDSHAKE_GLOBAL)
Reflect.deleteProperty(globalThis, HANDSHAKE_GLOBAL)
export const { host: realmHost } = handshake

let effects: Effect[] = []

export function emitEffect(effect: Effect): void {
  effects[effects.length] = effect
}

export function drainEffects(): string {
  const drained = effects
  effects = []
  return stringify(drained)
}

export const captureCallStack = (): string | undefined => new Error().stack

/** Reports a diagnostic at the line of project code that is running. */
export function reportRealmDiagnostic(code: DiagnosticCode, message: string): void {
  emitEffect({ type: 'diagnostic', code, message, stack: captureCallStack() })
}

class ResourceError extends Error {
  readonly diagnostic: Diagnostic

  constructor(diagnostic: Diagnostic) {
    super(diagnostic.message)
    this.diagnostic = diagnostic
  }
}

export function loadResource<Kind extends ResourceKind>(
  kind: Kind,
  query: Resources[Kind]['query'],
): Resources[Kind]['value'] {
  const { value, diagnostics }: Resource<Kind> = parse(realmHost.load(kind, stringify(query)))
  if (!value) throw new ResourceError(diagnostics[0] as Diagnostic)
  for (const { code, message, file, line } of diagnostics) {
    emitEffect({ type: 'diagnostic', code, message, place: { file, line } })
  }
  return value
}

/** Project code can throw anything: an Error, a string, a `fail` callback's `{ errMsg }`. */
export function describeThrownValue(
  error: unknown,
): EffectOrigin & { message: string; code?: DiagnosticCode } {
  try {
    if (error instanceof ResourceError) {
      const { code, message, file, line } = error.diagnostic
      return { code, message, stack: error.stack, place: line ? { file, line } : undefined }
    }
    const { message, errMsg, stack } = Object(error)
    const text =
      message || errMsg || (error instanceof Error || typeof error !== 'object' ? error : stringify(error))
    return { message: String(text), stack: typeof stack === 'string' ? stack : undefined }
  } catch {
    return { message: 'a value that cannot be described' }
  }
}

let uncaughtListener: ((error: EffectOrigin & { message: string }) => void) | undefined

export function onUncaught(listener: typeof uncaughtListener): void {
  uncaughtListener = listener
}

export function reportUncaught(error: unknown): void {
  const described = describeThrownValue(error)
  emitEffect({ type: 'uncaught', ...described })
  uncaughtListener?.(described)
}

/** Invokes `callback` if it is a function. An exception is reported as uncaught and does not propagate. */
export function invokeSafely(callback: unknown, ...args: unknown[]): unknown {
  try {
    if (typeof callback === 'function') return callback(...args)
  } catch (error) {
    reportUncaught(error)
  }
}

/** Evaluates the expression `code` in the global scope. Its stack frames carry `filename`. */
export function evaluateGlobally(code: string, filename: string, map?: string): unknown {
  return globalEval(appendSourceUrl(code, filename, map))
}
