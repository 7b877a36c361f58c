import type { ConsoleLevel } from '../../protocol/realm/effects.ts'
import { captureCallStack, emitEffect, reportRealmDiagnostic } from './bridge.ts'

const MAX_LINES_PER_OWNER = 300
const MAX_LINE_LENGTH = 8000
const MAX_DEPTH = 5
const MAX_ENTRIES = 100

const LEVELS: Record<string, ConsoleLevel> = {
  debug: 'debug',
  log: 'log',
  info: 'info',
  warn: 'warn',
  error: 'error',
  trace: 'log',
  dir: 'log',
  table: 'log',
  group: 'log',
  groupCollapsed: 'log',
}

/** Formats `values` like the DevTools console. Stops traversing at `MAX_LINE_LENGTH`. */
function formatValues(values: unknown[]): string {
  let remainingLength = MAX_LINE_LENGTH

  function formatValue(value: unknown, parents: unknown[]): string {
    if (remainingLength <= 0) return '…'
    if (typeof value === 'function') return `[Function ${value.name}]`
    if (typeof value !== 'object' || value === null) {
      const text = String(value).slice(0, MAX_LINE_LENGTH)
      remainingLength -= text.length + 1
      return typeof value === 'string' && parents.length ? JSON.stringify(text) : text
    }
    if (value instanceof Error) return parents.length ? String(value) : (value.stack ?? String(value))
    if (value instanceof Date) return value.toJSON() ?? 'Invalid Date'
    if (value instanceof RegExp) return String(value)
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`
    if (parents.includes(value)) return '[Circular]'
    if (parents.length >= MAX_DEPTH) return '…'

    remainingLength -= 2
    const path = [...parents, value]
    const isList = Array.isArray(value) || value instanceof Set || value instanceof Map
    const entries: unknown[] = isList ? [...value] : Object.keys(value)
    const formatted = entries
      .slice(0, MAX_ENTRIES)
      .map((entry) =>
        isList ? formatValue(entry, path) : `${entry}: ${formatValue(Reflect.get(value, `${entry}`), path)}`,
      )
    if (entries.length > MAX_ENTRIES) formatted.push(`… ${entries.length - MAX_ENTRIES} more`)
    return isList ? `[${formatted.join(', ')}]` : `{${formatted.join(', ')}}`
  }

  const [first, ...rest] = values
  const substitutePlaceholder = (specifier: string) =>
    rest.length ? formatValue(rest.shift(), []).slice(0, specifier === '%c' ? 0 : undefined) : specifier
  try {
    const head = typeof first === 'string' ? first.replace(/%[sdifoOc]/g, substitutePlaceholder) : first
    const line = values.length ? [head, ...rest].map((value) => formatValue(value, [])).join(' ') : ''
    return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line
  } catch {
    return '[a value that cannot be shown]'
  }
}

export function createConsole(getOwner: () => string): Record<string, (...values: unknown[]) => void> {
  const counts = new Map<string, number>()

  function writeLine(level: ConsoleLevel, values: unknown[]): void {
    const count = (counts.get(getOwner()) ?? 0) + 1
    counts.set(getOwner(), count)
    if (count <= MAX_LINES_PER_OWNER)
      emitEffect({ type: 'console', level, text: formatValues(values), stack: captureCallStack() })
    if (count === MAX_LINES_PER_OWNER + 1) {
      reportRealmDiagnostic(
        'console-capped',
        `Only the first ${MAX_LINES_PER_OWNER} console lines of a call or card are logged.`,
      )
    }
  }

  const noopMethods = ['groupEnd', 'time', 'timeEnd', 'timeLog', 'count', 'countReset', 'clear']
  return {
    ...Object.fromEntries(noopMethods.map((name) => [name, () => {}])),
    ...Object.fromEntries(
      Object.entries(LEVELS).map(([name, level]) => [
        name,
        (...values: unknown[]) => writeLine(level, values),
      ]),
    ),
    assert(condition, ...values) {
      if (!condition) writeLine('error', ['Assertion failed:', ...values])
    },
  }
}
