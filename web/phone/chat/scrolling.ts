import { useCallback, useDeferredValue, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'

/** Reports whether an element is within two screens of the visible part of its `data-scroller`. */
function observeNearScreen(element: Element, onChange: (isNear: boolean, scroller: Element) => void) {
  const root = element.closest('[data-scroller]') as Element
  const observer = new IntersectionObserver(
    (entries) => onChange(entries.at(-1)?.isIntersecting === true, root),
    {
      root,
      rootMargin: '200% 0px',
    },
  )
  observer.observe(element)
  return () => observer.disconnect()
}

export function useNearScreen(initialValue: boolean) {
  const ref = useRef<HTMLElement>(null)
  const [isNear, setNear] = useState(initialValue)
  useEffect(() => observeNearScreen(ref.current as HTMLElement, setNear), [])
  return [ref, isNear] as const
}

const BOTTOM_TOLERANCE_PX = 8

/** Keeps `scroller` at the end of its growing content, until the user scrolls up. */
export function useAutoScroll() {
  const scroller = useRef<HTMLDivElement>(null)
  const autoScrolls = useRef(true)
  const lastTop = useRef(0)
  const [isScrolledUp, setScrolledUp] = useState(false)

  const scrollToEnd = useCallback(() => {
    autoScrolls.current = true
    const container = scroller.current as HTMLDivElement
    container.scrollTo({ top: container.scrollHeight })
    // Removing older items lowers `scrollTop`, which must not count as the user scrolling up.
    lastTop.current = container.scrollTop
  }, [])

  useLayoutEffect(() => {
    const container = scroller.current as HTMLDivElement
    // Growing content also moves the end out of view, so only a decrease of `scrollTop` disables auto-scroll.
    const updateScrollState = () => {
      if (container.scrollHeight - container.clientHeight - container.scrollTop <= BOTTOM_TOLERANCE_PX)
        autoScrolls.current = true
      else if (container.scrollTop < lastTop.current) autoScrolls.current = false
      lastTop.current = container.scrollTop
      setScrolledUp(!autoScrolls.current)
    }
    const observer = new ResizeObserver(() => {
      if (autoScrolls.current) scrollToEnd()
      updateScrollState()
    })
    observer.observe(container)
    observer.observe(container.firstElementChild as Element)
    container.addEventListener('scroll', updateScrollState)
    return () => {
      observer.disconnect()
      container.removeEventListener('scroll', updateScrollState)
    }
  }, [scrollToEnd])

  return { scroller, isScrolledUp, scrollToEnd }
}

/** About one screen of items, which are rendered first. */
export const INITIAL_ITEM_COUNT = 12
/** A typical chat fits entirely in the DOM, where the browser's find can search it. */
const RETAINED_ITEM_COUNT = 160
const ITEM_BATCH_SIZE = 40

/**
 * Returns `startIndex`, the first item to render, so that rendering cost does not grow with `itemCount`. Older
 * items are rendered when `sentinelRef` nears the viewport or `requiredIndex` needs them, and removed when
 * `turnCount` changes.
 */
export function useThreadWindow(itemCount: number, turnCount: number, requiredIndex: number) {
  const sentinelRef = useRef<HTMLDivElement>(null)
  const retainedIndex = Math.max(0, itemCount - RETAINED_ITEM_COUNT)
  const [range, setRange] = useState({ startIndex: retainedIndex, turnCount })
  if (range.turnCount !== turnCount) setRange({ startIndex: retainedIndex, turnCount })
  else if (requiredIndex >= 0 && requiredIndex < range.startIndex)
    setRange({ startIndex: requiredIndex, turnCount })
  const isFirstRender = useDeferredValue(false, true)
  const startIndex = isFirstRender
    ? Math.max(0, itemCount - INITIAL_ITEM_COUNT)
    : Math.min(range.startIndex, retainedIndex)

  useEffect(() => {
    if (isFirstRender || startIndex === 0) return
    return observeNearScreen(sentinelRef.current as HTMLElement, (near, scroller) => {
      if (!near) return
      // Safari does not preserve the scroll position when content is inserted above the viewport.
      const bottomOffset = scroller.scrollHeight - scroller.scrollTop
      flushSync(() => setRange({ startIndex: Math.max(0, startIndex - ITEM_BATCH_SIZE), turnCount }))
      scroller.scrollTop = scroller.scrollHeight - bottomOffset
    })
  }, [isFirstRender, startIndex, turnCount])

  return { startIndex, sentinelRef }
}
