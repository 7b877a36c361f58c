import { setTimeout as sleep } from 'node:timers/promises'
import type { ReloadFailure } from '../../../protocol/wire.ts'
import type { OpenSession } from '../../features/sessions.ts'
import { KnowledgeBase } from '../../knowledge/knowledge-base.ts'
import { getRelativePath } from '../../project/paths.ts'
import { type Project, ProjectError } from '../../project/project.ts'
import { addCodeFrame, findReloadFailure } from '../../project/reload-failure.ts'
import { describeProject } from './client-view.ts'

interface ReloadTarget {
  options: { project: Project; reload?(): Promise<Project>; onReloadFailure?(failure: ReloadFailure): void }
  all: OpenSession[]
}

const REDRAW_TIMEOUT_MS = 100

/** The project's hash covers neither a config outside the root nor knowledge files. */
const isSameProject = (a: Project, b: Project) =>
  a.hash === b.hash && JSON.stringify([a.config, a.knowledge]) === JSON.stringify([b.config, b.knowledge])

/** Updates open conversations to the newest runnable version of the project. */
export class ProjectReloader {
  failure?: ReloadFailure
  /** Lists the guests' sessions, which are reloaded too. */
  listGuestSessions = (): OpenSession[] => []
  readonly #target: ReloadTarget

  constructor(target: ReloadTarget) {
    this.#target = target
  }

  /**
   * Loads the project again, and keeps the previous version on failure. `paths` lists changed files, such as
   * images.
   */
  async reload(paths: string[] = []): Promise<void> {
    const { options } = this.#target
    const previous = options.project
    let failure: ReloadFailure | undefined
    try {
      const reloaded = (await options.reload?.()) ?? previous
      failure = await findReloadFailure(previous, reloaded)
      if (!failure && !isSameProject(previous, reloaded)) await this.#applyProject(reloaded)
    } catch (error) {
      if (!(error instanceof ProjectError) || !error.diagnostics[0]) throw error
      failure = addCodeFrame(
        previous.root,
        error.diagnostics.findLast(({ severity }) => severity === 'error') ?? error.diagnostics[0],
      )
    }
    this.#reportFailure(failure)
    await this.#refreshAssets(paths.map((path) => getRelativePath(previous.root, path)))
  }

  get #allSessions(): OpenSession[] {
    return [...this.#target.all, ...this.listGuestSessions()]
  }

  async #applyProject(project: Project): Promise<void> {
    KnowledgeBase.of(project.knowledge)
    this.#target.options.project = project
    const listRunnableSessions = () =>
      this.#allSessions.filter(({ conversation }) => !conversation.project.absent)
    const redraws = listRunnableSessions().map(({ conversation }) => conversation.setProject(project))
    // The `project` message can be large, so cards are redrawn first, unless they are queued behind a turn.
    await Promise.race([Promise.allSettled(redraws), sleep(REDRAW_TIMEOUT_MS)])
    const projectInfo = describeProject(this.#target.options.project)
    for (const session of listRunnableSessions()) session.broadcast({ type: 'project', project: projectInfo })
  }

  #reportFailure(failure: ReloadFailure | undefined): void {
    if (JSON.stringify(failure) === JSON.stringify(this.failure)) return
    this.failure = failure
    if (failure) this.#target.options.onReloadFailure?.(failure)
    for (const session of this.#target.all) session.broadcast({ type: 'reload-failure', failure })
  }

  async #refreshAssets(files: string[]): Promise<void> {
    const { options } = this.#target
    for (const file of files.filter((it) => !options.project.digests.has(it))) {
      const asset = await options.project.readAsset(file)
      for (const session of this.#allSessions) {
        try {
          if (asset && session.conversation.assets.replaceAsset(file, asset))
            session.broadcast({ type: 'assets' })
        } catch (error) {
          session.broadcast({ type: 'error', message: (error as Error).message })
        }
      }
    }
  }
}
