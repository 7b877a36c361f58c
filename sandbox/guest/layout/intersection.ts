import type { JsonObject } from '../../../protocol/json.ts'
import type { IntersectionChange, IntersectionObserverConfig } from '../../../protocol/view/layout.ts'
import { ROOT_NODE_ID } from '../../../protocol/view/paint.ts'
import { invokeSafely } from '../bridge.ts'
import type { ViewNode } from '../view/node.ts'
import { toEventTarget } from '../view/node.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import type { ViewSurface } from '../view/surface.ts'
import { getSelectorScope, requestLayout, selectNodes } from './node-requests.ts'

interface ObserverRegistration {
  observation: IntersectionObserverConfig
  targets: Map<number, ViewNode>
  callback: unknown
}

const registrationsBySurface = new WeakMap<ViewSurface, Map<number, ObserverRegistration>>()
let lastId = 0

/** Observers are part of the paint, so that they work in any browser tab that renders the surface. */
function updateRegistrations(
  surface: ViewSurface,
  edit: (registrations: Map<number, ObserverRegistration>) => void,
): void {
  const registrations = registrationsBySurface.get(surface) ?? new Map<number, ObserverRegistration>()
  registrationsBySurface.set(surface, registrations)
  edit(registrations)
  const observations = [...registrations.values()].map(({ observation }) => observation)
  surface.root.setAttribute('observers', observations)
  surface.root.setRuntimeHandler('intersection', ({ crossings }) => {
    for (const { observer, node, ...geometry } of crossings as IntersectionChange[]) {
      const registration = registrations.get(observer)
      const target = registration?.targets.get(node)
      if (target)
        invokeSafely(registration?.callback, { ...toEventTarget(target), ...geometry, time: Date.now() })
    }
  })
}

export function createIntersectionObserver(instance?: unknown, options?: JsonObject) {
  const { thresholds, initialRatio, observeAll } = options ?? {}
  const scope = getSelectorScope(instance)
  const id = ++lastId
  let reference: { selector?: unknown; margins?: unknown } = {}
  let connected = false

  function startObserving(surface: ViewSurface, selector: unknown, callback: unknown): void {
    const nodes = selectNodes(scope, selector, Boolean(observeAll))
    const targets = new Map(nodes.map((node) => [node.id, node]))
    const observation: IntersectionObserverConfig = {
      id,
      targets: [...targets.keys()],
      relativeTo:
        (reference.selector ? selectNodes(scope, reference.selector)[0]?.id : ROOT_NODE_ID) ?? ROOT_NODE_ID,
      margins: Object(reference.margins),
      thresholds: Array.isArray(thresholds) ? thresholds.map(Number) : [0],
      initialRatio: Number(initialRatio) || 0,
    }
    updateRegistrations(surface, (registrations) => registrations.set(id, { observation, targets, callback }))
    // Without a browser, this request reports the diagnostic that explains why `callback` never runs.
    requestLayout(surface, { type: 'measure', nodes: [], styles: [] }, () => {})
  }

  const observer = {
    relativeTo(selector: unknown, margins?: unknown): object {
      reference = { selector, margins }
      return observer
    },
    relativeToViewport: (margins?: unknown): object => observer.relativeTo(undefined, margins),
    observe(selector: unknown, callback: unknown): object {
      connected = true
      scheduleMicrotask(() => connected && scope && startObserving(scope.surface, selector, callback))
      return observer
    },
    disconnect(): void {
      connected = false
      if (scope) updateRegistrations(scope.surface, (registrations) => registrations.delete(id))
    },
  }
  return observer
}
