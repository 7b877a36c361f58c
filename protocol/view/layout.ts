/** The `api` of a `request` effect that carries a `LayoutRequest`. */
export const LAYOUT_API_NAME = 'layout'

/** A request that needs the browser. The root node represents the viewport. */
export type LayoutRequest =
  /** The response is `{ boxes }`, with one box for each of `nodes`. */
  | { type: 'measure'; nodes: number[]; styles: string[] }
  /** Calls the command `name` of the node's built-in. */
  | { type: 'command'; node: number; name: string; options: Record<string, unknown> }

export interface Rect {
  left: number
  top: number
  right: number
  bottom: number
  width: number
  height: number
}

export interface LayoutBox extends Rect {
  scrollLeft: number
  scrollTop: number
  scrollWidth: number
  scrollHeight: number
  styles: Record<string, string>
}

/** A surface's intersection observers are sent as the `observers` attribute of its root. */
export interface IntersectionObserverConfig {
  id: number
  targets: number[]
  relativeTo: number
  margins: Partial<Record<'top' | 'right' | 'bottom' | 'left', number>>
  thresholds: number[]
  initialRatio: number
}

/** The root's `intersection` event carries these as `crossings`. */
export interface IntersectionChange {
  observer: number
  node: number
  intersectionRatio: number
  intersectionRect: Rect
  boundingClientRect: Rect
  relativeRect: Rect
}
