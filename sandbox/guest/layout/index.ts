import { component } from 'glass-easel-miniprogram-adapter'
import type { JsonObject } from '../../../protocol/json.ts'
import { ROOT_NODE_ID } from '../../../protocol/view/paint.ts'
import { listDescendants } from '../view/built-ins/control.ts'
import { createCanvasContext } from '../view/media/canvas.ts'
import { createMapContext } from '../view/media/map-context.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import { sharedStyles, surfacesById } from '../view/surface-registry.ts'
import { createAsyncApi, createLocalApi } from '../wx/convention.ts'
import { createIntersectionObserver } from './intersection.ts'
import { getSelectorScope, type SelectorScope, selectNodes, sendNodeCommand } from './node-requests.ts'
import { createSelectorQuery, createVideoContext } from './selector-query.ts'

/** A selector cannot match `canvas-id`. */
const listScopeNodes = (scope?: SelectorScope) =>
  scope
    ? listDescendants(scope.surface.root).filter(
        ({ element }) => element?.ownerShadowRoot?.getHostNode() === scope.component,
      )
    : []

export const mediaApis = {
  createCanvasContext(id: unknown, instance?: unknown) {
    const scope = getSelectorScope(instance)
    return createCanvasContext(() => listScopeNodes(scope).find((node) => node.attrs.get('canvas-id') === id))
  },
  createMapContext(id: unknown, instance?: unknown) {
    const scope = getSelectorScope(instance)
    return createMapContext(() => selectNodes(scope, `#${id}`)[0], scope?.surface)
  },
}

/** Replaces the adapter's methods, which need a backend with layout, and timers, which cards lack. */
export function installLayoutQueries(): void {
  Object.assign(component.ComponentCaller.prototype, {
    createSelectorQuery() {
      return createSelectorQuery(this)
    },
    createIntersectionObserver(options?: JsonObject) {
      return createIntersectionObserver(this, options)
    },
  })
}

const pageScrollTo = createAsyncApi(
  'pageScrollTo',
  ({ scrollTop, selector, offsetTop, duration }, settle) => {
    const scope = getSelectorScope()
    if (!scope) throw new Error('no page is open')
    const to = scrollTop === undefined ? selectNodes(scope, selector)[0]?.id : undefined
    if (scrollTop === undefined && to === undefined)
      throw new Error('give a scrollTop, or a selector that matches')
    const options = { top: scrollTop ?? offsetTop ?? 0, to, animated: duration !== 0 }
    sendNodeCommand(scope.surface, ROOT_NODE_ID, 'scrollTo', options, () => settle(true))
  },
)

const loadFontFace = createAsyncApi('loadFontFace', ({ family, source, desc, global }, settle) => {
  if (!family || !source) throw new Error('family and source are required')
  const { style = 'normal', weight = 'normal' } = Object(desc)
  const src = /^\s*url\(/.test(String(source)) ? source : `url(${JSON.stringify(source)})`
  const name = JSON.stringify(String(family).replace(/^["']|["']$/g, ''))
  const css = `@font-face{font-family:${name};src:${src};font-style:${style};font-weight:${weight}}`
  const surface = getSelectorScope()?.surface
  if (global) sharedStyles.add(css)
  for (const each of surfacesById.values()) if (global || each === surface) each.addStyle(css)
  const handleResponse = ({ reason }: JsonObject) =>
    settle(!reason, { reason, status: reason ? 'error' : 'loaded' })
  if (surface)
    sendNodeCommand(
      surface,
      ROOT_NODE_ID,
      'loadFont',
      { font: `${style} ${weight} 1em ${name}` },
      handleResponse,
    )
  else scheduleMicrotask(() => handleResponse({}))
})

export const layoutApis = {
  createSelectorQuery: () => createSelectorQuery(),
  createIntersectionObserver,
  createVideoContext(id: unknown, instance?: unknown) {
    const scope = getSelectorScope(instance)
    return createVideoContext(() => selectNodes(scope, `#${id}`)[0], scope?.surface)
  },
  pageScrollTo,
  loadFontFace,
  startPullDownRefresh: createLocalApi('startPullDownRefresh', () => {
    const surface = getSelectorScope()?.surface
    scheduleMicrotask(() => surface?.root.handlers?.get('refresh')?.({}))
  }),
  stopPullDownRefresh: createLocalApi('stopPullDownRefresh', () =>
    getSelectorScope()?.surface.root.removeAttribute('refreshing'),
  ),
}
