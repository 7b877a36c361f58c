import type { JsonObject } from '../../../protocol/json.ts'
import type { SurfaceKind } from '../css.ts'

export interface BuiltInHost {
  surface: { kind: SurfaceKind; height?: number; onExpand?(): void }
  /** Aborted when the element is removed. */
  signal: AbortSignal
  assetUrl(src: string): string
  webPageUrl?(url: string): string
  adaptCss(wxss: string): string
  /** Sends an event to the realm, if project code listens to it on this node. */
  emitEvent(name: string, detail: JsonObject): void
  /**
   * Like `emitEvent`, for events caused by layout or time. It resumes an idle conversation only after recent user
   * input.
   */
  emitPassiveEvent(name: string, detail: JsonObject): void
  hasListener(name: string): boolean
  /** Milliseconds since the last user input on this surface. */
  getIdleMs(): number
  /** Runs `task` after each paint, once all nodes are inserted. */
  afterPaint(task: () => void): void
  /** Registers a command that project code can call on this element. */
  registerCommand(name: string, run: (options: JsonObject) => unknown): void
  /** The element of a painted node. */
  findElement(node: number): HTMLElement | undefined
  /** Delays the surface's first measurement until `sizeReady` settles. */
  waitForSize(sizeReady: Promise<unknown>): void
}

/** How one WXML tag is drawn. */
export interface BuiltIn {
  css: string
  /** The attributes that are copied to the DOM, for stylesheets to select. No others reach it. */
  reflectedAttributes?: string[]
  /** Whether it draws its own content in place of its children. */
  isLeaf?: boolean
  /** How long `hover-class` waits after a press and stays after a release, in milliseconds. */
  hover?: { start: number; stay: number }
  /** Sets up a new element. What it returns is called with the attributes at each change. */
  create?(element: HTMLElement, host: BuiltInHost): (attrs: JsonObject) => void
}

export const resolveImageUrl = (src: string, host: BuiltInHost): string =>
  /^data:/i.test(src) ? src : host.assetUrl(src)

/** Converts a length, which may be in rpx, to pixels. */
export function toPixels(value: unknown, host: BuiltInHost, fallback = 0): number {
  const parsed = Number.parseFloat(host.adaptCss(String(value)))
  return Number.isNaN(parsed) ? fallback : parsed
}
