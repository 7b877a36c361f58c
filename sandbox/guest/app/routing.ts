import type { JsonObject } from '../../../protocol/json.ts'
import { MAX_PAGE_STACK_DEPTH } from '../../../protocol/platform/pages.ts'
import { type PageUrl, parsePageUrl } from '../../../protocol/wx/page-url.ts'
import { invokeSafely } from '../bridge.ts'
import { CardApiError } from '../cards/call-validation.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import { dispatchAppEvent, getAppManifest, getTabIndex } from './application.ts'
import { parsePageQuery } from './page.ts'
import { createPageApis } from './page-api.ts'
import { pageStack } from './page-stack.ts'

/** Connects a page to its opener. Events emitted without a listener are buffered for the first listener. */
function createEventChannel(events: unknown = {}) {
  let listeners: { name: string; callback: unknown; once: boolean }[] = []
  const bufferedEvents = new Map<string, unknown[][]>()

  function emit(name: string, ...args: unknown[]): void {
    const matchingListeners = listeners.filter((each) => each.name === name)
    listeners = listeners.filter((each) => !(each.once && each.name === name))
    for (const { callback } of matchingListeners) invokeSafely(callback, ...args)
    if (matchingListeners.length > 0) return
    if (!bufferedEvents.has(name)) bufferedEvents.set(name, [])
    bufferedEvents.get(name)?.push(args)
  }

  const createSubscribeMethod = (once: boolean) => (name: string, callback: unknown) => {
    listeners.push({ name, callback, once })
    const buffered = bufferedEvents.get(name) ?? []
    bufferedEvents.delete(name)
    for (const args of buffered) emit(name, ...args)
  }

  function off(name: string, callback?: unknown): void {
    listeners = listeners.filter((each) => each.name !== name || (callback && each.callback !== callback))
  }

  const channel = { emit, on: createSubscribeMethod(false), once: createSubscribeMethod(true), off }
  for (const [name, callback] of Object.entries(Object(events))) channel.on(name, callback)
  return channel
}

/** The number of accepted `navigateTo` calls whose pages have not opened yet. */
let pendingNavigationCount = 0
let isDispatchingNotFound = false

function requireVisit() {
  if (pageStack.visit) return pageStack.visit
  throw new CardApiError('the Mini Program is in the background', 'Route only while one of its pages shows.')
}

/** As on a device, the calling code runs to completion before `applyRoute` changes the page stack. */
function scheduleRoute(applyRoute: () => void): void {
  const visit = requireVisit()
  scheduleMicrotask(() => pageStack.visit === visit && applyRoute())
}

function parseRouteTarget({ url }: JsonObject): PageUrl {
  if (typeof url !== 'string' || !url) {
    throw new CardApiError(
      'parameter error: parameter.url should be String',
      "Pass the page's path as { url }.",
    )
  }
  const visit = requireVisit()
  const target = parsePageUrl(url, pageStack.top?.url.path ?? visit.path)
  if (target && getAppManifest().pages.includes(target.path)) return target
  // The platform does not call a handler again if it redirects to another missing page.
  if (target && !isDispatchingNotFound) {
    isDispatchingNotFound = true
    dispatchAppEvent('PageNotFound', {
      path: target.path,
      query: parsePageQuery(target.query),
      isEntryPage: false,
    })
    isDispatchingNotFound = false
  }
  throw new CardApiError(
    `page "${target?.path ?? url}" is not found`,
    'Correct the path, or add the page to app.json. Without a leading slash, it counts from the current page.',
  )
}

function parseNonTabTarget(api: string, options: JsonObject): PageUrl {
  const target = parseRouteTarget(options)
  if (getTabIndex(target.path) < 0) return target
  throw new CardApiError(`can not ${api} a tabbar page`, `Open ${target.path} with wx.switchTab.`)
}

export const routingApis = createPageApis({
  navigateTo(options) {
    const target = parseNonTabTarget('navigateTo', options)
    if (pageStack.pages.length + pendingNavigationCount >= MAX_PAGE_STACK_DEPTH) {
      throw new CardApiError(
        'webview count limit exceed',
        `At most ${MAX_PAGE_STACK_DEPTH} pages are open. Use wx.redirectTo.`,
      )
    }
    const eventChannel = createEventChannel(options.events)
    pendingNavigationCount++
    scheduleMicrotask(() => pendingNavigationCount--)
    scheduleRoute(() =>
      pageStack.push(target, (page) => Object.assign(page, { openerChannel: eventChannel })),
    )
    return { eventChannel }
  },
  redirectTo(options) {
    const target = parseNonTabTarget('redirectTo', options)
    scheduleRoute(() => pageStack.redirect(target))
  },
  reLaunch(options) {
    const target = parseRouteTarget(options)
    scheduleRoute(() => pageStack.relaunch(target))
  },
  switchTab(options) {
    const { path } = parseRouteTarget(options)
    if (getTabIndex(path) < 0) {
      throw new CardApiError('can not switch to no-tabBar page', `Open ${path} with wx.navigateTo.`)
    }
    scheduleRoute(() => pageStack.switchTab(path))
  },
  navigateBack({ delta }) {
    if (pageStack.pages.length + pendingNavigationCount < 2) {
      throw new CardApiError(
        'cannot navigate back at first page.',
        'A page that is opened from the chat has none beneath it. Check getCurrentPages().length.',
      )
    }
    scheduleRoute(() => pageStack.navigateBack(Math.max(Math.trunc(Number(delta)) || 1, 1)))
  },
  exitMiniProgram: () => scheduleRoute(() => pageStack.close()),
})
