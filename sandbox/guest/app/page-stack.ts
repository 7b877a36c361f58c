import { ENTRY_SCENES } from '../../../protocol/platform/entry-points.ts'
import type { DeliveryPayload } from '../../../protocol/realm/realm.ts'
import type { Screen } from '../../../protocol/view/screen.ts'
import type { PageUrl } from '../../../protocol/wx/page-url.ts'
import { foreground } from '../view/surface-registry.ts'
import { ListenerSet } from '../wx/convention.ts'
import {
  dispatchAppEvent,
  ensureAppLaunched,
  enterApp,
  getAppManifest,
  getTabIndex,
  resolveThemedSetting,
} from './application.ts'
import { PageInstance, parsePageQuery } from './page.ts'

export const handoffListeners = new ListenerSet()

/** The open pages. It does not validate routes: `routing.ts` does. */
class PageStack {
  readonly pages: PageInstance[] = []
  /** The form and path with which the user entered the app. Undefined while the chat is visible. */
  visit?: { form: Screen['form']; path: string }
  /** Tab pages stay loaded while another tab is active. */
  readonly #inactiveTabs = new Map<string, PageInstance>()

  get top(): PageInstance | undefined {
    return this.pages.at(-1)
  }

  open({ entry, page: url, payload, above = [] }: Extract<DeliveryPayload, { type: 'open' }>): void {
    this.close()
    const { scene, form } = ENTRY_SCENES[entry]
    this.visit = { form, path: url.path }
    enterApp({ path: url.path, query: parsePageQuery(url.query), scene })
    this.push(url, ({ surface }) => {
      if (entry === 'handoff') handoffListeners.emit({ pageId: surface.pageId, ...url, payload })
    })
    for (const page of above) this.push(page)
  }

  close(): void {
    if (!this.visit) return
    this.top?.hide()
    dispatchAppEvent('AppHide')
    this.#unloadAll()
    this.visit = undefined
  }

  push(url: PageUrl, beforeLoad?: (page: PageInstance) => void): void {
    this.top?.hide()
    ensureAppLaunched(url.path)
    const page = new PageInstance(url, this.visit?.form ?? 'full')
    this.#pushToForeground(page)
    beforeLoad?.(page)
    page.load()
  }

  redirect(url: PageUrl): void {
    this.#truncateStack(this.pages.length - 1)
    this.push(url)
  }

  relaunch(url: PageUrl): void {
    this.#unloadAll()
    this.push(url)
  }

  navigateBack(delta: number): void {
    this.#truncateStack(Math.max(this.pages.length - delta, 1))
    this.top?.show()
  }

  switchTab(path: string): void {
    const [first] = this.pages
    this.#truncateStack(first && getTabIndex(first.url.path) >= 0 ? 1 : 0)
    const previousPage = this.top
    if (previousPage && previousPage.url.path !== path) {
      previousPage.hide()
      this.pages.pop()
      this.#inactiveTabs.set(previousPage.url.path, previousPage)
    }
    const inactiveTab = this.#inactiveTabs.get(path)
    this.#inactiveTabs.delete(path)
    if (inactiveTab) this.#pushToForeground(inactiveTab)
    if (this.top) this.top.show()
    else this.push({ path, query: '' })
  }

  tapTab(index: number): void {
    const tab = getAppManifest().tabs[index]
    if (!tab || this.visit?.form !== 'full') return
    this.switchTab(tab.pagePath)
    this.top?.callPageHook('onTabItemTap', {
      index,
      pagePath: tab.pagePath,
      text: resolveThemedSetting(tab, 'text'),
    })
  }

  #pushToForeground(page: PageInstance): void {
    this.pages.push(page)
    foreground.surface = page.surface
  }

  #truncateStack(length: number): void {
    while (this.top && this.pages.length > length) {
      this.top.unload()
      this.pages.pop()
      foreground.surface = this.pages.at(-1)?.surface
    }
  }

  #unloadAll(): void {
    this.#truncateStack(0)
    for (const page of this.#inactiveTabs.values()) page.unload()
    this.#inactiveTabs.clear()
  }
}

export const pageStack = new PageStack()
