import * as z from 'zod'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { Project } from '../../project/project.ts'
import { checkWithoutBlocking } from '../check/thread.ts'
import { defineProcedure } from '../procedure.ts'

const diagnosticsCache = new WeakMap<Project, Diagnostic[]>()

export default [
  defineProcedure('project/check', z.object({}), async (_, { sessions, signal }) => {
    const { project } = sessions.options
    const diagnostics = diagnosticsCache.get(project) ?? (await checkWithoutBlocking(project, signal))
    if (!diagnostics.some(({ code }) => code === 'compile-failed')) diagnosticsCache.set(project, diagnostics)
    return diagnostics
  }),
  defineProcedure('project/reload', z.object({}), async (_, { sessions }) => void (await sessions.reload())),
]
