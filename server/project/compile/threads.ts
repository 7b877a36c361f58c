import { WorkerLimitError, WorkerThread } from '../../worker-thread.ts'
import type { SourceSnapshot } from '../snapshot.ts'
import type { PreprocessResult } from './preprocessor.ts'
import type { CompileJobs } from './worker.ts'

const WORKER_OPTIONS = { bundle: 'compiler.js', keepAlive: true, idleTimeoutMs: 60_000 }

/** Compiles large WXML and WXSS. */
export const compilerThread = new WorkerThread<CompileJobs>({
  ...WORKER_OPTIONS,
  timeoutMs: 60_000,
  memoryMb: 1024,
})

/** Separate, so that an endless loop in Sass or Less delays no template. */
const preprocessorThread = new WorkerThread<CompileJobs>({
  ...WORKER_OPTIONS,
  timeoutMs: 10_000,
  memoryMb: 512,
})

/** The reason for a diagnostic if `error` is a `WorkerLimitError`. Any other error is mpsim's, and is thrown again. */
export function describeExceededLimit(error: unknown): string {
  if (error instanceof WorkerLimitError) return `It took over ${error.message}`
  throw error
}

/** Compiles scss, sass or less to CSS. Their loops can be endless, so this is never done on the main thread. */
export function preprocessInWorker(snapshot: SourceSnapshot, file: string): Promise<PreprocessResult> {
  const sources = Object.fromEntries(
    snapshot.entries.filter(([name]) => /\.(s[ac]ss|less|wxss|css)$/.test(name)),
  )
  return preprocessorThread
    .run('preprocess', { file, sources })
    .catch((error) => ({ error: { message: describeExceededLimit(error), file } }))
}
