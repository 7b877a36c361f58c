import type { SourceLocation } from '../diagnostics/index.ts'

export const quote = (value: unknown): string => JSON.stringify(value)

/** Returns the message of a nested error as a sentence, with exactly one final period. */
export const formatCause = (cause: unknown): string =>
  `${String(Object(cause).message ?? cause).replace(/\.$/, '')}.`

/** Returns a sentence with a leading space, or an empty string if there is no `nearestName`. */
export const formatSuggestion = (nearestName?: string): string =>
  nearestName === undefined ? '' : ` The nearest valid one is ${quote(nearestName)}.`

export const formatLocationSuffix = ({ file, line }: SourceLocation): string =>
  file ? ` (${file}${line ? `:${line}` : ''})` : ''
