import type { PublicPage, PublicScreen } from '../../protocol/events/visibility.ts'
import type { EntryPoint, NavigationAction } from '../../protocol/platform/entry-points.ts'
import { callProcedure } from './procedures.ts'
import { createStore } from './store.ts'
import { hasSurfaceTree } from './surfaces.ts'
import { viewStore } from './view.ts'

/** Longer than a page's exit transition. */
const UNMOUNT_DELAY_MS = 400

/** The last state of a page on the stack. */
export interface MountedPage {
  page: PublicPage
  depth: number
  form: PublicScreen['form']
  /** The tab bar at the time that the page was last on top. */
  tabBar?: PublicScreen['tabBar']
}

interface PageState {
  /** Undefined while the chat is visible. */
  screen?: PublicScreen
  /** The stack, hidden tab pages and exiting pages. Oldest first, because moving an iframe in the DOM reloads it. */
  mounted: readonly MountedPage[]
}

export const pageStore = createStore<PageState>({ mounted: [] })

let unmountTimer: ReturnType<typeof setTimeout> | undefined

/** Unmounts the unloaded pages after `UNMOUNT_DELAY_MS`. */
export function schedulePageUnmount(): void {
  clearTimeout(unmountTimer)
  unmountTimer = setTimeout(() => {
    const { screen, mounted } = pageStore.get()
    const stacked = new Set(screen?.pages.map(({ surface }) => surface))
    pageStore.set({
      mounted: mounted.filter(({ page }) => stacked.has(page.surface) || hasSurfaceTree(page.surface)),
    })
  }, UNMOUNT_DELAY_MS)
}

export function showScreen(screen: PublicScreen | undefined, previousPages = pageStore.get().mounted): void {
  const mounted = new Map(previousPages.map((mountedPage) => [mountedPage.page.surface, mountedPage]))
  screen?.pages.forEach((page, depth) => {
    const { tabBar } = depth === screen.pages.length - 1 ? screen : (mounted.get(page.surface) ?? {})
    mounted.set(page.surface, { page, depth, form: screen.form, tabBar })
  })
  pageStore.set({ screen, mounted: [...mounted.values()] })
  schedulePageUnmount()
}

export function enterMiniProgram(entryPoint: EntryPoint): void {
  viewStore.set({ toolsSheetOpen: false })
  callProcedure('tab/enter-mini-program', { entryPoint })
}

export const sendNavigationAction = (navigation: NavigationAction): void =>
  void callProcedure('tab/navigate', { navigation })
