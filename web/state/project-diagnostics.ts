import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import { chatStore } from './chat.ts'
import { callProcedure } from './procedures.ts'
import { createStore } from './store.ts'

/** Lets the chat, or an edited card, render before the check starts. */
const CHECK_DELAY_MS = 400

const SEVERITY_ORDER = ['error', 'warning', 'info']

/** The diagnostics of `mpsim check`, most severe first. The previous ones stay while a check runs. */
export const projectCheckStore = createStore<{ checked?: Diagnostic[]; checking?: boolean }>({})

/** Checks each version of the project that the server announces. */
export function watchProjectDiagnostics(): void {
  let controller = new AbortController()
  let checkedProject = chatStore.get().project
  chatStore.subscribe(() => {
    const { project } = chatStore.get()
    if (project === checkedProject) return
    checkedProject = project
    controller.abort()
    controller = new AbortController()
    const { signal } = controller
    if (!project || project.absent) return projectCheckStore.set({ checked: undefined, checking: false })
    projectCheckStore.set({ checking: true })
    setTimeout(async () => {
      const diagnostics = await callProcedure('project/check', {}, { signal }).catch(() => undefined)
      if (!signal.aborted)
        projectCheckStore.set({
          checking: false,
          checked: diagnostics?.sort(
            (a, b) => SEVERITY_ORDER.indexOf(a.severity) - SEVERITY_ORDER.indexOf(b.severity),
          ),
        })
    }, CHECK_DELAY_MS)
  })
}

/** Falls back to the project's load diagnostics until the check completes. */
export function useProjectDiagnostics(): Diagnostic[] {
  const loaded = chatStore.use('project')?.diagnostics
  return projectCheckStore.use('checked') ?? loaded ?? []
}
