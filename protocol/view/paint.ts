import type { JsonObject } from '../json.ts'
import { isPageSurface } from '../platform/entry-points.ts'

export interface PaintText {
  id: number
  text: string
}

export interface PaintElement {
  id: number
  /** The WXML tag, without a prefix. */
  tag: string
  /** The component's path, on a component's host element. */
  component?: string
  children: number[]
  /** Space-separated, each name with its style scope's prefix. */
  class?: string
  style?: string
  attrs?: JsonObject
  /** The events that project code listens to on this node. */
  events?: string[]
}

export type PaintNode = PaintText | PaintElement

/** The id of every surface's root element. */
export const ROOT_NODE_ID = 0

/** The maximum node count and depth of a surface's tree. */
export const SURFACE_LIMITS = { cardNodes: 20_000, pageNodes: 60_000, depth: 200 } as const

/**
 * A change to one surface: a card or a page. A node replaces the node of the same id, so this one type serves as an
 * update, a full snapshot and a stored checkpoint.
 */
export interface Paint {
  surface: string
  /** Discard all earlier nodes and styles. */
  whole?: boolean
  nodes: PaintNode[]
  removed?: number[]
  /** Stylesheets to append. */
  styles?: string[]
}

export const isPageUnloadPaint = ({ surface, whole, nodes }: Paint): boolean =>
  isPageSurface(surface) && whole === true && nodes.length === 0

/** `seq` is that of the last event before the paint. */
export type TimedPaint = Paint & { seq: number }

/** The state of a surface after the paints applied so far. The server and the browser each keep one. */
export class SurfaceTree {
  readonly surface: string
  readonly nodes = new Map<number, PaintNode>()
  styles: string[] = []

  constructor(surface: string) {
    this.surface = surface
  }

  apply({ whole, nodes, removed = [], styles = [] }: Paint): void {
    if (whole) this.nodes.clear()
    this.styles = whole ? styles : [...this.styles, ...styles]
    for (const id of removed) this.nodes.delete(id)
    for (const node of nodes) this.nodes.set(node.id, node)
  }

  toPaint(): Paint {
    return { surface: this.surface, whole: true, nodes: [...this.nodes.values()], styles: this.styles }
  }
}
