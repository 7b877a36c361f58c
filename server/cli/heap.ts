import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

const ATTEMPTS_BETWEEN_COLLECTIONS = 600
const MODULE_LOAD_DELAY_MS = 5000

/**
 * Returns a callback that forces garbage collection periodically; call it as attempts end. A run retains about 1 KB
 * per attempt, but V8 lets a busy heap grow by 200 MB before collecting. Short runs set no V8 flag, since that
 * invalidates the code caches.
 */
export function createPeriodicCollector(): (attemptCount: number) => void {
  let attemptsSinceCollection = 0
  let collectGarbage: (() => void) | undefined
  return (attemptCount) => {
    attemptsSinceCollection += attemptCount
    if (attemptsSinceCollection < ATTEMPTS_BETWEEN_COLLECTIONS) return
    attemptsSinceCollection = 0
    if (!collectGarbage) setFlagsFromString('--expose-gc --semi-space-growth-factor=1')
    collectGarbage ??= runInNewContext('gc') as () => void
    collectGarbage()
  }
}

/**
 * For the server, whose live heap is about 25 MB. Delayed until the chat's modules have loaded from their code
 * caches.
 */
export function limitHeapGrowth(): void {
  setTimeout(
    setFlagsFromString,
    MODULE_LOAD_DELAY_MS,
    '--heap-growing-percent=30 --semi-space-growth-factor=1',
  ).unref()
}
