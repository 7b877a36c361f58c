import {
  createDiagnostic,
  type Diagnostic,
  type SourceLocation,
} from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { isAppOwner } from '../../../protocol/events/transcript.ts'
import {
  APP_OWNER,
  type EntryKind,
  type EntryPoint,
  isPageSurface,
  type NavigationAction,
} from '../../../protocol/platform/entry-points.ts'
import type { ViewEvent } from '../../../protocol/realm/realm.ts'
import type { Screen } from '../../../protocol/view/screen.ts'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { type PageUrl, parsePageUrl } from '../../../protocol/wx/page-url.ts'
import { clearSurface, type RuntimeContext } from './context.ts'

/** Returns the page for `url`. If there is none, logs a diagnostic for `owner`. */
export function findPage(
  { project, log }: RuntimeContext,
  url: string,
  owner?: string,
  location?: SourceLocation,
): PageUrl | undefined {
  const page = parsePageUrl(url)
  if (page && project.pages.includes(page.path)) return page
  if (page && !project.pages.length) {
    const message = 'No page can open, since the project has no app.json. Run its build first.'
    return void log.addDiagnostic(owner, createDiagnostic('page-not-built', message, location))
  }
  const reason = page
    ? 'is not a page. Correct the path, or add the page to app.json'
    : 'is outside the Mini Program'
  log.addDiagnostic(
    owner,
    createDiagnostic('no-such-page', `Nothing opens, since ${JSON.stringify(url)} ${reason}.`, location),
  )
}

interface EntryTarget {
  entry: EntryKind
  url: string
  /** The card or call that named the page. */
  owner?: string
  payload?: unknown
}

/** Opens the Mini Program through its entry points, and forwards the user's actions to its pages. */
export class MiniProgramController {
  readonly #context: RuntimeContext
  #reopening = false

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  openEntryPoint(entryPoint: EntryPoint): Promise<void> {
    return this.#openPage(this.#resolveEntryPoint(entryPoint))
  }

  openHalfScreenPage(card: string, url: string): Promise<void> {
    return this.#openPage({ entry: 'detail', url, owner: card })
  }

  /** Compiles the page in advance, which is the simulator's equivalent of downloading it. */
  preloadPage(card: string, url: string): void {
    const page = findPage(this.#context, url, card)
    if (page) this.#context.project.loadResource('component', { path: page.path, inPage: true })
  }

  async performNavigation(move: NavigationAction): Promise<void> {
    const { realms, log, project } = this.#context
    if (project.absent) return this.onReset()
    return realms.deliver('app', APP_OWNER, () => log.transcript.screen && { type: 'move', move })
  }

  /** Open pages receive theme and size changes immediately. Other realms receive them with their next delivery. */
  async onDevice(): Promise<void> {
    const { realms, log } = this.#context
    if (log.transcript.screen) await realms.deliver('app', APP_OWNER, () => ({ type: 'device' }))
  }

  async dispatchEvent(surface: string, event: ViewEvent): Promise<void> {
    const { realms, surfaces } = this.#context
    const getPayload = () => (surfaces.all.has(surface) ? ({ type: 'event', ...event } as const) : undefined)
    if (getPayload()) await realms.deliver('app', surface, getPayload)
  }

  onScreen(screen: Screen | undefined): void {
    const { log, dialogs } = this.#context
    if (!screen) dialogs.cancelDialogs(({ owner }) => isAppOwner(owner), 'the Mini Program was closed')
    if (JSON.stringify(screen) !== JSON.stringify(log.transcript.screen))
      log.append({ type: 'screen', screen })
  }

  failPage(surface: string, failure: Diagnostic): void {
    const { message, file, line } = failure
    this.#context.log.addDiagnostic(surface, failure)
    this.#context.log.append({ type: 'page-failed', surface, message, file, line })
  }

  /** The app realm was reset, so the chat is shown again and the next entry is a cold start. */
  onReset(): void {
    if (!this.#reopening) this.onScreen(undefined)
    for (const surface of [...this.#context.surfaces.all.keys()].filter(isPageSurface))
      clearSurface(this.#context, surface)
  }

  /** If `change` resets the realm, reopens the pages that were open, through the same entry point. */
  async reopenPagesAfter(change: () => void): Promise<void> {
    const { log, realms } = this.#context
    const { screen } = log.transcript
    const entered = log.listEvents('entered').at(-1)
    this.#reopening = Boolean(screen)
    try {
      change()
    } finally {
      this.#reopening = false
    }
    if (!screen || !entered || realms.started.includes('app')) return
    const isDeclaredPage = (page?: PageUrl): page is PageUrl =>
      this.#context.project.pages.includes(page?.path ?? '')
    const [page, ...above] = screen.pages.map(({ url }) => parsePageUrl(url)).filter(isDeclaredPage)
    if (!page) return this.onScreen(undefined)
    const { entry, url } = entered
    const { payload } = log.listEvents('entry').findLast((it) => it.url === url) ?? {}
    await realms.deliver('app', APP_OWNER, () => ({ type: 'open', entry, page, payload, above }))
  }

  #resolveEntryPoint(entryPoint: EntryPoint): EntryTarget {
    const { project, log } = this.#context
    if (entryPoint.kind === 'home') return { entry: 'home', url: entryPoint.path ?? project.homePage }
    if (entryPoint.kind === 'agreement') return { entry: 'agreement', url: entryPoint.path }
    if (entryPoint.kind === 'link' && log.transcript.links.has(entryPoint.path))
      return { entry: 'link', url: entryPoint.path }

    const url = entryPoint.kind === 'related' && log.transcript.getCard(entryPoint.card)?.relatedPage
    if (url) return { entry: 'related', url, owner: entryPoint.card }
    const entry =
      entryPoint.kind === 'entry' && log.listEvents('entry').find(({ id }) => id === entryPoint.entry)
    if (entry) return { entry: entry.kind, url: entry.url, owner: entry.call, payload: entry.payload }
    throw new MpsimError('entry-point-not-found', { entryPoint })
  }

  async #openPage({ entry, url, owner, payload }: EntryTarget): Promise<void> {
    const { log, realms } = this.#context
    const page = findPage(this.#context, url, owner)
    if (!page) return
    await realms.deliver('app', APP_OWNER, () => {
      log.append({ type: 'entered', entry, url, card: entry === 'detail' ? owner : undefined })
      return { type: 'open', entry, page, payload }
    })
    this.#checkQueryDecoded(page)
  }

  /** The specification leaves decoding to the page, and an undecoded query looks like a bug in mpsim. */
  #checkQueryDecoded({ path, query }: PageUrl): void {
    const { log, surfaces } = this.#context
    const encoded = query.split(/[&=]/).filter((part) => /%[\da-f]{2}/i.test(part))
    const tree = surfaces.all.get(log.transcript.screen?.pages.at(-1)?.surface ?? '')
    const shown = tree && encoded.find((part) => getSurfaceText(tree).includes(part))
    if (!shown) return
    const message = `The page shows ${shown}, since onLoad gets its query still encoded. Call decodeURIComponent on it.`
    log.addDiagnostic(APP_OWNER, createDiagnostic('query-not-decoded', message, { file: `${path}.js` }))
  }
}
