import type { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { HALF_SCREEN_BLOCKLIST } from '../../../protocol/platform/pages.ts'
import type { ViewEvent } from '../../../protocol/realm/realm.ts'
import { STYLE_SCOPE_PLACEHOLDER, TAG_PREFIX } from '../../../protocol/realm/resources.ts'
import { isPageTag } from '../../../protocol/view/built-ins.ts'
import { isTapEventName } from '../../../protocol/view/map.ts'
import type { PaintElement } from '../../../protocol/view/paint.ts'
import type { Screen } from '../../../protocol/view/screen.ts'
import type { PageUrl } from '../../../protocol/wx/page-url.ts'
import { describeThrownValue, emitEffect, invokeSafely } from '../bridge.ts'
import { GestureGuard } from '../cards/call-validation.ts'
import { realm } from '../realm.ts'
import {
  getComponentConfig,
  getComponentStylesheets,
  getStyleIsolation,
  loadComponentDefinition,
  SHARED_SCOPE,
} from '../view/components.ts'
import { flushWebViewMessages } from '../view/media/web-view.ts'
import { getScopePrefix } from '../view/node.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import { ViewSurface } from '../view/surface.ts'
import { findSurface } from '../view/surface-registry.ts'
import { callHook } from '../wx/convention.ts'
import { getAppManifest, getTabIndex, isIndependentPage } from './application.ts'

type Definition = glassEasel.GeneralComponentDefinition

/** Skyline's default styles, keyed by the option that disables each. */
const SKYLINE_DEFAULTS = {
  defaultDisplayBlock: 'display: flex; flex-direction: column',
  defaultContentBox: 'box-sizing: border-box',
}

function getSkylineStylesheets(path: string, config: JsonObject): string[] {
  const { renderers, skyline } = getAppManifest()
  if ((config.renderer ?? renderers.findLast(({ root }) => path.startsWith(root))?.renderer) !== 'skyline')
    return []
  const options = { ...skyline, ...Object(config.rendererOptions).skyline }
  return Object.entries(SKYLINE_DEFAULTS).flatMap(([option, css]) =>
    options[option] ? [] : `${TAG_PREFIX}view { ${css} }`,
  )
}

function getAppStylesheets(page: Definition): string[] {
  const { css } = getAppManifest()
  if (!css || isIndependentPage(page.is) || getStyleIsolation(page.is)?.startsWith('page-')) return []
  const scopes = new Set([SHARED_SCOPE, page.getComponentOptions().styleScope])
  return [...scopes].map((scope) => css.replaceAll(STYLE_SCOPE_PLACEHOLDER, getScopePrefix(scope)))
}

const getPageStylesheets = (page: Definition, config: JsonObject, tabBar?: Definition): string[] => [
  ...getSkylineStylesheets(page.is, config),
  ...getAppStylesheets(page),
  ...getComponentStylesheets(page),
  ...(tabBar ? getComponentStylesheets(tabBar) : []),
]

function checkPageTag(
  { tag, component }: PaintElement,
  form: Screen['form'],
  warn: (code: DiagnosticCode, message: string) => void,
): void {
  if (component) return
  if (form === 'half-screen' && HALF_SCREEN_BLOCKLIST.tags.includes(tag)) {
    warn(
      'half-screen-blocked',
      `<${tag}> does not work in a half-screen page. Hide it when the scene is 1433 or 1434.`,
    )
  } else if (!isPageTag(tag)) {
    warn(
      'page-placeholder',
      `<${tag}> is neither a built-in that mpsim draws nor a component that loaded, so it is a placeholder.`,
    )
  }
}

/** Maps each page method to the root event that triggers it. */
const METHODS = { onPageScroll: 'scroll', onReachBottom: 'scrolltolower', onPullDownRefresh: 'refresh' }

/** Binds a mounted page's scroll methods. No scroll events are sent for a method that the page lacks. */
function watchPageScroll(surface: ViewSurface, config: JsonObject): void {
  const { root, component } = surface
  root.setAttribute('lower-threshold', config.onReachBottomDistance ?? 50)
  root.setAttribute('refresher-enabled', config.enablePullDownRefresh === true)
  root.setAttribute('disable-scroll', config.disableScroll === true)
  const page: JsonObject = Object(component?.getMethodCaller())
  for (const [method, event] of Object.entries(METHODS)) {
    const refreshes = event === 'refresh'
    if (!refreshes && typeof page[method] !== 'function') continue
    root.setRuntimeHandler(event, ({ scrollTop }) => {
      if (refreshes) root.setAttribute('refreshing', true)
      const handler = page[method]
      if (typeof handler === 'function') handler.call(page, event === 'scroll' ? { scrollTop } : undefined)
    })
  }
}

const CUSTOM_TAB_BAR = 'custom-tab-bar/index'

const pagesBySurface = new WeakMap<object, PageInstance>()
let pageCount = 0

/** Does not percent-decode values: the platform leaves decoding to the page. */
export const parsePageQuery = (query: string): Record<string, string> =>
  Object.fromEntries(
    query.split('&').flatMap((pair) => {
      const [name, ...value] = pair.split('=')
      return name ? [[name, value.join('=')]] : []
    }),
  )

/** One instance of a page: a surface with the platform's page hooks. */
export class PageInstance {
  readonly url: PageUrl
  readonly form: Screen['form']
  readonly surface: ViewSurface
  readonly gestures = new GestureGuard()
  /** Config values set by APIs such as `wx.setNavigationBarTitle`. */
  readonly overrides: JsonObject = {}
  /** The `this` of the page's code. Undefined if the page's script failed. */
  instance?: object
  tabBar?: glassEasel.GeneralComponent
  openerChannel: object = {}
  #isVisible = false

  constructor(url: PageUrl, form: Screen['form']) {
    this.url = url
    this.form = form
    const id = `page-${realm.setup.life}-${++pageCount}`
    this.surface = new ViewSurface(id, {
      tag: 'page',
      survivesErrors: true,
      prepareComponent: (component) => this.#prepareComponent(component),
      getStylesheets: (definition) =>
        getPageStylesheets(definition, this.config, this.tabBar?.getComponentDefinition()),
      restrictElement: (element, location) => {
        checkPageTag(element, form, (code, message) => this.surface.warn(code, message, location))
        return element
      },
      onFailure: (error) => emitEffect({ type: 'page-failed', surface: id, ...describeThrownValue(error) }),
    })
    pagesBySurface.set(this.surface, this)
  }

  /** app.json's `window`, overridden by the page's JSON and then by `overrides`. */
  get config(): JsonObject {
    return { ...getAppManifest().window, ...getComponentConfig(this.url.path), ...this.overrides }
  }

  load(): void {
    this.surface.mount(this.url.path, () => watchPageScroll(this.surface, this.config))
    // Queued first, so that it precedes any navigation that `onLoad` requests.
    scheduleMicrotask(() => this.callPageHook('onReady'))
    this.callPageHook('onLoad', parsePageQuery(this.url.query))
    this.show()
    scheduleMicrotask(() => this.triggerLifetime('routeDone', 'onRouteDone'))
  }

  show(): void {
    if (!this.#isVisible) this.triggerLifetime('show', 'onShow')
    this.#isVisible = true
  }

  hide(): void {
    if (this.#isVisible) this.triggerLifetime('hide', 'onHide')
    this.#isVisible = false
  }

  unload(): void {
    flushWebViewMessages(this.surface)
    this.callPageHook('onUnload')
    this.surface.close()
    this.instance = undefined
    emitEffect({ type: 'paint', paint: { surface: this.surface.id, whole: true, nodes: [] } })
  }

  dispatchEvent({ node, name, detail, scripted }: ViewEvent): void {
    const runHandlers = () => this.surface.dispatchEvent(node, name, detail)
    if (isTapEventName(name) || (name === 'bridge' && detail?.tapped))
      this.gestures.handleTap(runHandlers, scripted)
    else runHandlers()
  }

  callPageHook(hook: string, ...args: unknown[]): void {
    callHook(this.instance, hook, ...args)
  }

  /** Triggers `lifetime` in the components' `pageLifetimes`, then calls the page's `hook`. */
  triggerLifetime(lifetime: string, hook: string, ...args: unknown[]): void {
    if (!this.instance) return
    for (const component of [this.surface.component, this.tabBar])
      component?.triggerPageLifetime(lifetime, args)
    this.callPageHook(hook, ...args)
  }

  #prepareComponent(component: glassEasel.GeneralComponent): void {
    const { path, query } = this.url
    const options = parsePageQuery(query)
    this.instance = Object.assign(component.getMethodCaller(), { route: path, __route__: path, options })
    for (const name of component.getRootBehavior().listProperties()) {
      if (Object.hasOwn(options, name)) component.replaceDataOnPath([name], options[name])
    }
    component.applyDataUpdates()

    const root = component.ownerShadowRoot
    if (!root || this.form !== 'full' || getAppManifest().tabBar.custom !== true || getTabIndex(path) < 0)
      return
    invokeSafely(() => {
      this.tabBar = root.createComponentByDef('custom-tab-bar', loadComponentDefinition(CUSTOM_TAB_BAR))
      root.appendChild(this.tabBar)
    })
  }
}

const getOwnerPage = (component: unknown) => pagesBySurface.get(findSurface(component) ?? {})

/** Still invokes the callback (the last argument), because project code waits for it. */
function skipAnimation(...args: unknown[]): void {
  const message = 'mpsim does not run keyframe animations from this.animate, so nothing moves.'
  findSurface()?.warn('api-not-simulated', message)
  scheduleMicrotask(() => invokeSafely(args.at(-1)))
}

/** Methods added to pages and their components, beyond those of glass-easel. */
export const pageMethods = {
  animate: skipAnimation,
  clearAnimation: skipAnimation,
  getOpenerEventChannel(this: unknown) {
    return getOwnerPage(this)?.openerChannel
  },
  /** The Skyline signature takes `callback`. */
  getTabBar(this: unknown, callback?: unknown) {
    const tabBar = getOwnerPage(this)?.tabBar?.getMethodCaller()
    if (tabBar) invokeSafely(callback, tabBar)
    return tabBar
  },
}
