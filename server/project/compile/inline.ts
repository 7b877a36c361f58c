import type { SourceTable } from '../source-table.ts'

export type SourceReader = Pick<SourceTable, 'read'>

/** This much compiles in less time than a worker thread takes to start, which is about 100 ms. */
export const MAX_INLINE_CHARACTERS = 64_000

/** Thrown through a compiler, which must not catch it. */
export class InlineLimitError extends Error {}

/**
 * Runs `compile` on the calling thread. Returns `undefined` as soon as the files that it reads, with `initialCount`,
 * exceed `MAX_INLINE_CHARACTERS`: the caller then compiles in a worker thread.
 */
export function tryCompileInline<Result>(
  sources: SourceReader,
  compile: (sources: SourceReader) => Result,
  initialCount = 0,
): Result | undefined {
  let characterCount = initialCount
  const read: SourceReader['read'] = (...args) => {
    const source = sources.read(...args)
    if (typeof source === 'string') characterCount += source.length
    if (characterCount > MAX_INLINE_CHARACTERS) throw new InlineLimitError()
    return source
  }
  try {
    return characterCount > MAX_INLINE_CHARACTERS ? undefined : compile({ read })
  } catch (error) {
    if (error instanceof InlineLimitError) return undefined
    throw error
  }
}
