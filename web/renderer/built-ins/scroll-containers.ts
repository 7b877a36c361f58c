import type { JsonObject } from '../../../protocol/json.ts'
import { type Axis, throttleTask, watchDrag } from '../input.ts'
import { type BuiltIn, type BuiltInHost, toPixels } from './built-in.ts'
import { watchIntersections } from './intersections.ts'

/** How far down from the top a pull must go to refresh. */
const PULL_THRESHOLD_PX = 60

const AXES = {
  x: {
    offsetKey: 'scrollLeft',
    size: 'scrollWidth',
    viewportKey: 'clientWidth',
    upper: 'left',
    lower: 'right',
  },
  y: {
    offsetKey: 'scrollTop',
    size: 'scrollHeight',
    viewportKey: 'clientHeight',
    upper: 'top',
    lower: 'bottom',
  },
} as const

/** Three dots above the content, while it is pulled down or refreshing. */
const createRefresherCss = (selector: string): string => `
  ${selector}::before {
    content: '•••'; display: block; flex: none; height: var(--pull, 50px); overflow: hidden; overflow-anchor: none;
    color: #999; font: 20px/var(--pull, 50px) sans-serif; letter-spacing: 4px; text-align: center;
  }`

interface ScrollOptions {
  getAttrs(): JsonObject
  getAxes(): Axis[]
  onRefresh(): void
}

function createScrollListener(
  scroller: HTMLElement,
  host: BuiltInHost,
  { getAttrs, getAxes }: ScrollOptions,
): () => void {
  const last = { x: 0, y: 0 }
  /** The content size when each edge was last reached. An edge fires again after it was left or the size changed. */
  const reachedEdges = new Map<string, number>([
    ['top', 0],
    ['left', 0],
  ])
  return throttleTask(() => {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight } = scroller
    const delta = { x: last.x - scrollLeft, y: last.y - scrollTop }
    Object.assign(last, { x: scrollLeft, y: scrollTop })
    const deltas = { deltaX: delta.x, deltaY: delta.y }
    host.emitPassiveEvent('scroll', { scrollLeft, scrollTop, scrollWidth, scrollHeight, ...deltas })
    for (const axis of getAxes()) {
      const { offsetKey, size, viewportKey, ...directions } = AXES[axis]
      const edgeDistances = {
        upper: scroller[offsetKey],
        lower: scroller[size] - scroller[viewportKey] - scroller[offsetKey],
      }
      for (const end of ['upper', 'lower'] as const) {
        const direction = directions[end]
        const edgeOffset = end === 'upper' ? 0 : scroller[size]
        const approaching = end === 'upper' ? delta[axis] > 0 : delta[axis] < 0
        if (edgeDistances[end] > toPixels(getAttrs()[`${end}-threshold`], host, 50) + 1)
          reachedEdges.delete(direction)
        else if (approaching && reachedEdges.get(direction) !== edgeOffset) {
          reachedEdges.set(direction, edgeOffset)
          host.emitPassiveEvent(`scrollto${end}`, { direction })
        }
      }
    }
  })
}

/** What a page and a `scroll-view` share: events, dragging, pulling to refresh and the `scrollTo` command. */
function watchScrolling(scroller: HTMLElement, host: BuiltInHost, scrolling: ScrollOptions) {
  const { ownerDocument } = scroller
  const isPage = scroller === ownerDocument.documentElement
  const source = isPage ? ownerDocument : scroller
  source.addEventListener('scroll', createScrollListener(scroller, host, scrolling), { signal: host.signal })

  watchDrag(scroller, (axis, pointerType) => {
    if (pointerType !== 'mouse' || !scrolling.getAxes().includes(axis)) return
    const { offsetKey, size, viewportKey } = AXES[axis]
    const start = scroller[offsetKey]
    const canRefresh = axis === 'y' && Boolean(scrolling.getAttrs()['refresher-enabled'])
    if (!canRefresh && scroller[size] <= scroller[viewportKey]) return
    return {
      onMove(distance) {
        scroller[offsetKey] = start - distance
        if (!canRefresh) return
        scroller.toggleAttribute('pulled', distance > start)
        if (distance > start) scroller.style.setProperty('--pull', `${(distance - start) / 2}px`)
      },
      onEnd(distance) {
        scroller.removeAttribute('pulled')
        scroller.style.removeProperty('--pull')
        if (canRefresh && distance - start >= PULL_THRESHOLD_PX) scrolling.onRefresh()
      },
    }
  })

  /** With `to`, the position counts from that element. */
  function scrollTo(position: { top?: number; left?: number }, animated: unknown, to?: Element | null): void {
    const target = { ...position }
    for (const axis of to ? scrolling.getAxes() : []) {
      const { offsetKey, upper } = AXES[axis]
      const origin = isPage ? 0 : scroller.getBoundingClientRect()[upper]
      target[upper] =
        (target[upper] ?? 0) + scroller[offsetKey] + (to?.getBoundingClientRect()[upper] ?? 0) - origin
    }
    scroller.scrollTo({ ...target, behavior: animated ? 'smooth' : 'instant' })
  }

  const toOptionalPixels = (value: unknown) => (value === undefined ? undefined : toPixels(value, host))
  host.registerCommand('scrollTo', ({ top, left, animated, to }) =>
    scrollTo(
      { top: toOptionalPixels(top), left: toOptionalPixels(left) },
      animated,
      host.findElement(Number(to)),
    ),
  )
  return scrollTo
}

export const scrollView: BuiltIn = {
  reflectedAttributes: ['scroll-x', 'scroll-y', 'type', 'refresher-triggered'],
  css: `
    wx-scroll-view { display: block; width: 100%; overflow: hidden; scrollbar-width: none }
    wx-scroll-view:is([scroll-x], [scroll-y]) { overflow: hidden !important }
    wx-scroll-view[scroll-x] { overflow-x: auto !important }
    wx-scroll-view[scroll-y] { overflow-y: auto !important }
    wx-scroll-view:is([scroll-y], [type]) > * { flex-shrink: 0 }
    ${createRefresherCss('wx-scroll-view:is([pulled], [refresher-triggered])')}`,

  create(element, host) {
    let attrs: JsonObject = {}
    let applied: JsonObject = {}
    const scrollTo = watchScrolling(element, host, {
      getAttrs: () => attrs,
      getAxes: () => (['x', 'y'] as const).filter((axis) => attrs[`scroll-${axis}`]),
      onRefresh: () => host.emitEvent('refresherrefresh', {}),
    })
    const scrollIntoView = (id: unknown, animated?: unknown) => {
      const target = element.querySelector(`#${CSS.escape(String(id))}`)
      if (target) scrollTo({}, animated, target)
    }
    host.registerCommand('scrollIntoView', ({ id }) => scrollIntoView(id))

    // The children that a position refers to often come in the same paint.
    host.afterPaint(() => {
      if (applied === attrs) return
      const changed = (name: string) => attrs[name] !== applied[name] && attrs[name] !== undefined
      const animated = attrs['scroll-with-animation'] && Object.keys(applied).length > 0
      if (changed('scroll-left')) scrollTo({ left: toPixels(attrs['scroll-left'], host) }, animated)
      if (changed('scroll-top')) scrollTo({ top: toPixels(attrs['scroll-top'], host) }, animated)
      if (changed('scroll-into-view') && attrs['scroll-into-view']) {
        scrollIntoView(attrs['scroll-into-view'], animated)
      }
      applied = attrs
    })
    return (next) => {
      attrs = next
    }
  },
}

/** A surface's root speaks for its viewport. */
export const root: BuiltIn = {
  css: `
    wx-root { display: flow-root }
    wx-root > wx-card { display: contents }
    html[disable-scroll] { overflow: hidden !important }
    ${createRefresherCss('html:is([pulled], [refreshing])')}`,

  create({ ownerDocument: document }, host) {
    const viewport = document.documentElement
    let attrs: JsonObject = {}
    watchScrolling(viewport, host, {
      getAttrs: () => attrs,
      getAxes: () => (host.surface.kind === 'card' || attrs['disable-scroll'] ? [] : ['y']),
      onRefresh: () => attrs.refreshing || host.emitEvent('refresh', {}),
    })
    const observe = watchIntersections(document, host)
    host.afterPaint(() => observe(Array.isArray(attrs.observers) ? attrs.observers : []))
    host.registerCommand('loadFont', ({ font }) => document.fonts.load(String(font)))
    return (next) => {
      attrs = next
      for (const name of ['disable-scroll', 'refreshing'])
        viewport.toggleAttribute(name, Boolean(attrs[name]))
    }
  },
}
