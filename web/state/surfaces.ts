import type { LayoutRequest } from '../../protocol/view/layout.ts'
import { isPageUnloadPaint, type Paint, SurfaceTree } from '../../protocol/view/paint.ts'
import type { Renderer } from '../renderer/index.ts'
import { callProcedure } from './procedures.ts'

/** The server's timeout for a measurement has expired by then. */
const MOUNT_TIMEOUT_MS = 1000

/** An expanded card has two renderers. The newest one responds to layout requests. */
const renderers = new Map<string, Renderer[]>()
const pendingRequests = new Set<() => void>()

export function registerRenderer(surface: string, renderer: Renderer): () => void {
  renderers.set(surface, [...(renderers.get(surface) ?? []), renderer])
  for (const tryRespond of pendingRequests) tryRespond()
  return () => {
    const others = renderers.get(surface)?.filter((other) => other !== renderer) ?? []
    if (others.length) renderers.set(surface, others)
    else renderers.delete(surface)
  }
}

/**
 * A page requests layout in `onReady`, before its iframe is mounted, so `request` waits for the renderer of
 * `surface`.
 */
export function respondToLayoutRequest(id: number, surface: string, request: LayoutRequest): void {
  const tryRespond = () => {
    const renderer = renderers.get(surface)?.at(-1)
    if (!renderer) return
    pendingRequests.delete(tryRespond)
    renderer
      .handleLayoutRequest(request)
      .then((value) => void callProcedure('tab/resolve-layout', { id, value }))
  }
  pendingRequests.add(tryRespond)
  setTimeout(
    () => pendingRequests.delete(tryRespond) && callProcedure('tab/resolve-layout', { id }),
    MOUNT_TIMEOUT_MS,
  )
  tryRespond()
}

type PaintListener = (paint: Paint) => void

const surfaceTrees = new Map<string, SurfaceTree>()
const listeners = new Map<string, Set<PaintListener>>()

export const hasSurfaceTree = (surface: string): boolean => surfaceTrees.has(surface)

/** Paints bypass React. They are also stored, since a surface's renderer may be created later or replaced. */
export function applySurfacePaint(paint: Paint): void {
  // Listeners are not notified, so that the page stays visible during its exit transition.
  if (isPageUnloadPaint(paint)) return void surfaceTrees.delete(paint.surface)
  const surfaceTree = surfaceTrees.get(paint.surface) ?? new SurfaceTree(paint.surface)
  surfaceTrees.set(paint.surface, surfaceTree)
  surfaceTree.apply(paint)
  for (const listener of listeners.get(paint.surface) ?? []) listener(paint)
}

export function replaceSurfaceTrees(paints: Paint[]): void {
  surfaceTrees.clear()
  for (const paint of paints) applySurfacePaint(paint)
}

/** Calls `listener` with the current tree of `surface`, then with each paint. Returns an unsubscribe function. */
export function watchSurface(surface: string, listener: PaintListener): () => void {
  const surfaceTree = surfaceTrees.get(surface)
  if (surfaceTree) listener(surfaceTree.toPaint())
  const surfaceListeners = listeners.get(surface) ?? new Set()
  listeners.set(surface, surfaceListeners.add(listener))
  return () => {
    surfaceListeners.delete(listener)
    if (surfaceListeners.size === 0) listeners.delete(surface)
  }
}
