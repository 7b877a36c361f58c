import type { JsonObject } from '../../../protocol/json.ts'
import { watchDrag } from '../input.ts'
import type { BuiltIn } from './built-in.ts'
import { toPixels } from './built-in.ts'

/** A drag of this many pixels turns the page. */
const SWIPE_THRESHOLD_PX = 30
/**
 * Each `change` delivered to project code is logged, so autoplay has a minimum interval and pauses while the user
 * is idle.
 */
const MIN_AUTOPLAY_INTERVAL_MS = 500
const AUTOPLAY_IDLE_TIMEOUT_MS = 60_000

const SHADOW_HTML = `<style>
  #window { position: relative; height: 100%; min-height: inherit; overflow: hidden; border-radius: inherit }
  slot { display: block; position: absolute }
  #dots { position: absolute; inset: auto 0 10px; display: flex; justify-content: center; gap: 8px; pointer-events: none }
  :host([vertical]) #dots { inset: 0 10px 0 auto; flex-direction: column }
  i { width: 8px; height: 8px; border-radius: 50% }
</style><div id="window"><slot></slot><div id="dots"></div></div>`

const modulo = (value: number, count: number) => ((value % count) + count) % count

export const swiper: BuiltIn = {
  reflectedAttributes: ['vertical'],
  css: `
    wx-swiper { display: block; height: 150px; touch-action: pan-y }
    wx-swiper[vertical] { touch-action: pan-x }
    wx-swiper-item { display: block; position: absolute; width: 100%; height: 100%; overflow: hidden }`,

  create(element, host) {
    const shadowRoot = element.attachShadow({ mode: 'open' })
    shadowRoot.innerHTML = SHADOW_HTML
    const track = shadowRoot.querySelector('slot') as HTMLElement
    const dots = shadowRoot.querySelector('#dots') as HTMLElement
    let attrs: JsonObject = {}
    let applied: JsonObject | undefined
    /** Counts on past the ends of a circular swiper, so that it never rewinds. */
    let position = 0
    let timer: ReturnType<typeof setTimeout> | undefined

    const listItems = () => [...element.children] as HTMLElement[]
    const getVisibleCount = () => Math.max(1, Number(attrs['display-multiple-items']) || 1)
    const isCircular = () => Boolean(attrs.circular) && element.childElementCount > getVisibleCount()
    const getCurrentIndex = () => modulo(position, element.childElementCount || 1)
    const toTranslation = (offset: string) => (attrs.vertical ? `0 ${offset}` : `${offset} 0`)

    function drawSwiper(animated: boolean, dragged = 0): void {
      const all = listItems()
      const [before, after] = ['previous-margin', 'next-margin'].map((name) => toPixels(attrs[name], host))
      const far = `calc(100% - ${before}px - (100% - ${before}px - ${after}px) / ${getVisibleCount()})`
      track.style.inset = attrs.vertical ? `${before}px 0 ${far}` : `0 ${far} 0 ${before}px`
      track.style.transition = animated ? `translate ${Number(attrs.duration ?? 500)}ms` : 'none'
      track.style.translate = toTranslation(`calc(${-100 * position}% + ${dragged}px)`)
      // With no spare item, the one that is not in view goes to the side from which it is needed.
      const behind =
        all.length > getVisibleCount() + 1 || dragged > 0 || (animated && isMovingForward) ? 1 : 0
      const first = position - behind
      for (const [index, item] of all.entries()) {
        item.style.translate = toTranslation(
          `${100 * (isCircular() ? first + modulo(index - first, all.length) : index)}%`,
        )
      }
      dots.replaceChildren(
        ...(attrs['indicator-dots'] ? all.map((_, index) => createDot(index === getCurrentIndex())) : []),
      )
    }

    function createDot(active: boolean): HTMLElement {
      const dotElement = element.ownerDocument.createElement('i')
      const color = active
        ? (attrs['indicator-active-color'] ?? '#000')
        : (attrs['indicator-color'] ?? '#0000004d')
      dotElement.style.backgroundColor = String(color)
      return dotElement
    }

    const clampIndex = (index: number) =>
      isCircular() ? index : Math.max(0, Math.min(index, element.childElementCount - getVisibleCount()))

    let isMovingForward = false
    function goToItem(next: number, source: 'autoplay' | 'touch' | ''): void {
      const previousIndex = getCurrentIndex()
      isMovingForward = clampIndex(next) > position
      position = clampIndex(next)
      drawSwiper(true)
      scheduleAutoplay()
      if (getCurrentIndex() === previousIndex) return
      const detail = { current: getCurrentIndex(), source }
      host.emitPassiveEvent('change', detail)
      setTimeout(() => host.emitPassiveEvent('animationfinish', detail), Number(attrs.duration ?? 500))
    }

    function scheduleAutoplay(): void {
      clearTimeout(timer)
      if (!attrs.autoplay || host.signal.aborted) return
      timer = setTimeout(advanceAutoplay, Math.max(MIN_AUTOPLAY_INTERVAL_MS, Number(attrs.interval) || 5000))
    }

    function advanceAutoplay(): void {
      const hasListener = host.hasListener('change') || host.hasListener('animationfinish')
      const isHidden = document.hidden || !element.checkVisibility()
      if (isHidden || (hasListener && host.getIdleMs() > AUTOPLAY_IDLE_TIMEOUT_MS)) scheduleAutoplay()
      else goToItem(clampIndex(position + 1) === position ? 0 : position + 1, 'autoplay')
    }

    watchDrag(element, (axis) => {
      if (axis !== (attrs.vertical ? 'y' : 'x') || attrs['disable-touch']) return
      clearTimeout(timer)
      return {
        onMove: (distance) => drawSwiper(false, distance),
        onEnd: (distance) =>
          goToItem(position - (Math.abs(distance) < SWIPE_THRESHOLD_PX ? 0 : Math.sign(distance)), 'touch'),
      }
    })

    let drawnItems: HTMLElement[] = []
    host.afterPaint(() => {
      const all = listItems()
      const sameItems =
        all.length === drawnItems.length && all.every((item, index) => item === drawnItems[index])
      if (sameItems && applied === attrs && all.every(({ style }) => style.translate)) return
      const before = applied
      const requestedIndex = Number(attrs.current) || 0
      const moved = attrs.current !== before?.current
      if (!before || drawnItems.length === 0) position = clampIndex(requestedIndex)
      else if (!sameItems) position = clampIndex(modulo(position, drawnItems.length))
      applied = attrs
      drawnItems = all
      if (before && moved && requestedIndex !== getCurrentIndex())
        goToItem(position + requestedIndex - getCurrentIndex(), '')
      else drawSwiper(sameItems && Boolean(before))
      if (attrs.autoplay !== before?.autoplay || attrs.interval !== before?.interval) scheduleAutoplay()
    })
    host.signal.addEventListener('abort', () => clearTimeout(timer))
    return (next) => {
      attrs = next
    }
  },
}
