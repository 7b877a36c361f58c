// The entry of the worker thread in thread.ts. A `Project` cannot be cloned, so each job loads its own.
import type { LogEvent } from '../../../protocol/events/events.ts'
import { loadProject } from '../../project/load.ts'
import type { Project } from '../../project/project.ts'
import { serveJobs } from '../../worker-thread.ts'
import { listCaveats } from '../demo/caveats.ts'
import { checkProject } from './index.ts'

type LoadArguments = Required<Project>['loadArguments']

const JOBS = {
  check: async (loadArguments: LoadArguments) => checkProject(await loadProject(...loadArguments)),
  caveats: async ([loadArguments, events]: [LoadArguments, readonly LogEvent[]]) =>
    listCaveats(events, await loadProject(...loadArguments)),
}

export type CheckJobs = typeof JOBS

serveJobs(JOBS)
