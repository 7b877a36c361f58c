import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { RealmKind } from '../../../protocol/realm/realm.ts'
import { expandPath } from '../../project/home-path.ts'
import type { Project } from '../../project/project.ts'
import type { EventLog } from '../log/event-log.ts'
import type { RuntimeContext } from './context.ts'
import type { Runtime } from './runtime.ts'

/**
 * Returns a placeholder for a conversation that was recorded on another project than `project`: it has the
 * recording's name and icon, and no code. A project is the same if its code or its directory is, or if it has the
 * same name and every skill that the conversation called.
 */
export function createPlaceholderProject(log: EventLog, project: Project): Project | undefined {
  const recorded = log.start.recording?.project
  if (!recorded || expandPath(recorded.root) === project.root) return
  if (log.listEvents('project').some(({ codeHash }) => codeHash === project.codeHash)) return
  const skills = new Set(project.skills.map(({ name }) => name))
  const hasSkills = log.listEvents('call').every(({ skill }) => !skill || skills.has(skill))
  if (recorded.name === project.name && hasSkills) return
  const { name, icon, root } = recorded
  const emptyFields = {
    skills: [],
    pages: [],
    pageMetadata: [],
    starters: [],
    diagnostics: [],
    instruction: '',
  }
  return { ...project, ...emptyFields, name, icon, root, absent: true }
}

/** Throws for a placeholder project, which has no code to run. */
export function requireProject({ absent, name }: Project): void {
  if (absent) throw new MpsimError('project-code-missing', { name })
}

const STATE_LOST_MESSAGE = "The project's code has changed, so module state was lost. Storage is preserved."

/**
 * Switches a conversation to this version of `project`. A realm whose code has changed is reset. The others are
 * rebuilt by replay, and keep their state.
 */
export function adoptProject(context: RuntimeContext, project: Project): void {
  const { log, realms } = context
  if (context.project.absent) return
  const placeholder = createPlaceholderProject(log, project)
  if (placeholder) {
    context.project = placeholder
    return void realms.close()
  }
  const { hash, codeHash, viewHash, name } = project
  const last = log.listEvents('project').at(-1)
  context.project = project
  realms.setProject(project)
  if (hash === last?.hash) return
  log.append({ type: 'project', hash, codeHash, viewHash, name })

  const hasChanged = (realm: RealmKind) =>
    realm === 'interfaces' ? codeHash !== last?.codeHash : viewHash !== last?.viewHash
  for (const realm of realms.started.filter(hasChanged)) {
    if (realm === 'interfaces')
      log.addDiagnostic(undefined, createDiagnostic('state-lost', STATE_LOST_MESSAGE))
    realms.resetRealm(realm, 'the project has changed')
  }
}

/** Like `adoptProject`, and also repaints the visible cards and pages immediately. */
export async function reloadProject(
  { context, cards, miniProgram }: Runtime,
  project: Project,
): Promise<void> {
  const { realms } = context
  const runningRealms = realms.running
  await realms.waitUntilIdle()
  await miniProgram.reopenPagesAfter(() => adoptProject(context, project))
  // Rebuilding a realm repaints it with the new stylesheets.
  for (const realm of realms.started) {
    if (realm !== 'interfaces' && runningRealms.includes(realm))
      await realms.deliver(realm, '', () => undefined)
  }
  await cards.redrawEditedCards()
}
