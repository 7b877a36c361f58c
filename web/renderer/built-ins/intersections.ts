import type { IntersectionChange, IntersectionObserverConfig } from '../../../protocol/view/layout.ts'
import { ROOT_NODE_ID } from '../../../protocol/view/paint.ts'
import { throttleTask } from '../input.ts'
import { toPlainRect } from '../measurement.ts'
import type { BuiltInHost } from './built-in.ts'

/** Keeps an event well under the socket's limit for one message. */
const MAX_CROSSINGS_PER_EVENT = 1000

/**
 * Runs a surface's intersection observers. Call the returned function with the current observations after each
 * paint.
 */
export function watchIntersections(
  document: Document,
  host: BuiltInHost,
): (observations: IntersectionObserverConfig[]) => void {
  const observers = new Map<number, IntersectionObserver>()
  const crossings: IntersectionChange[] = []
  const flushCrossings = throttleTask(() => {
    while (crossings.length)
      host.emitPassiveEvent('intersection', { crossings: crossings.splice(0, MAX_CROSSINGS_PER_EVENT) })
  })

  function createObserver({
    id,
    targets,
    relativeTo,
    margins,
    thresholds,
    initialRatio,
  }: IntersectionObserverConfig) {
    const nodes = new Map<Element | undefined, number>(targets.map((node) => [host.findElement(node), node]))
    const getThresholdIndex = (ratio: number) =>
      thresholds.filter((each) => ratio > 0 && ratio >= each).length
    const thresholdIndexes = new Map<Element, number>()
    const handleEntries = (entries: IntersectionObserverEntry[]) => {
      for (const { target, intersectionRatio, intersectionRect, boundingClientRect, ...entry } of entries.map(
        toPlainEntry,
      )) {
        const thresholdIndex = getThresholdIndex(
          entry.isIntersecting ? intersectionRatio || Number.MIN_VALUE : 0,
        )
        if (thresholdIndex === (thresholdIndexes.get(target) ?? getThresholdIndex(initialRatio))) continue
        thresholdIndexes.set(target, thresholdIndex)
        const rects = { intersectionRect, boundingClientRect, relativeRect: entry.relativeRect }
        crossings.push({ observer: id, node: nodes.get(target) ?? ROOT_NODE_ID, intersectionRatio, ...rects })
      }
      flushCrossings()
    }
    const observer = new IntersectionObserver(handleEntries, {
      root: (relativeTo !== ROOT_NODE_ID && host.findElement(relativeTo)) || document,
      rootMargin: (['top', 'right', 'bottom', 'left'] as const)
        .map((side) => `${Number(margins[side]) || 0}px`)
        .join(' '),
      threshold: thresholds.filter((each) => each >= 0 && each <= 1),
    })
    for (const element of nodes.keys()) if (element) observer.observe(element)
    return observer
  }

  function syncObservers(observations: IntersectionObserverConfig[]): void {
    for (const [id, observer] of observers) {
      if (observations.some((each) => each.id === id)) continue
      observer.disconnect()
      observers.delete(id)
    }
    for (const each of observations) if (!observers.has(each.id)) observers.set(each.id, createObserver(each))
  }
  host.signal.addEventListener('abort', () => syncObservers([]))
  return syncObservers
}

const toPlainEntry = (entry: IntersectionObserverEntry) => ({
  target: entry.target,
  isIntersecting: entry.isIntersecting,
  intersectionRatio: entry.intersectionRatio,
  intersectionRect: toPlainRect(entry.intersectionRect),
  boundingClientRect: toPlainRect(entry.boundingClientRect),
  relativeRect: toPlainRect(entry.rootBounds ?? new DOMRect()),
})
