import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { Caveat } from '../../../protocol/features/demo/caveats.ts'
import type { Project } from '../../project/project.ts'
import { WorkerLimitError, WorkerThread } from '../../worker-thread.ts'
import { listCaveats } from '../demo/caveats.ts'
import type { CheckJobs } from './worker.ts'

/** The check yields between files and between rules. Within these sizes no step blocks for much over 200 ms. */
const MAX_INLINE_FILE_CHARACTERS = 200_000
const MAX_INLINE_TOTAL_CHARACTERS = 2_000_000

/** The arguments with which a worker loads `project`, or `undefined` if it is small enough for the main thread. */
function getWorkerArguments(project: Project): Project['loadArguments'] {
  const templates = [...project.digests.keys()].filter((file) => file.endsWith('.wxml'))
  const lengths = [...project.listScripts(), ...templates].map((file) => project.readText(file)?.length ?? 0)
  const isLarge =
    lengths.some((length) => length > MAX_INLINE_FILE_CHARACTERS) ||
    lengths.reduce((sum, length) => sum + length, 0) > MAX_INLINE_TOTAL_CHARACTERS
  return isLarge ? project.loadArguments : undefined
}

async function runInWorker<Job extends keyof CheckJobs>(
  job: Job,
  input: Parameters<CheckJobs[Job]>[0],
  signal: AbortSignal,
) {
  const thread = new WorkerThread<CheckJobs>({
    bundle: 'checker.js',
    timeoutMs: 120_000,
    memoryMb: 2048,
    keepAlive: false,
  })
  try {
    return await thread.run(job, input, { signal })
  } catch (error) {
    if (!(error instanceof WorkerLimitError)) throw error
    throw new MpsimError('check-limit-exceeded', { cause: error })
  } finally {
    thread.release()
  }
}

/** `checkProject` for a server: a large project is read again from disk, and checked in a worker thread. */
export async function checkWithoutBlocking(project: Project, signal: AbortSignal): Promise<Diagnostic[]> {
  const loadArguments = getWorkerArguments(project)
  if (loadArguments) return runInWorker('check', loadArguments, signal)
  return (await import('./index.ts')).checkProject(project, signal)
}

/** Lists the caveats of `events` for a server, in a worker thread if `project` is large. */
export async function listCaveatsWithoutBlocking(
  events: readonly LogEvent[],
  project: Project,
  signal: AbortSignal,
): Promise<Caveat[]> {
  const loadArguments = project.absent ? undefined : getWorkerArguments(project)
  return loadArguments
    ? runInWorker('caveats', [loadArguments, events], signal)
    : listCaveats(events, project)
}
