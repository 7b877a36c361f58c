import type { JsonObject } from '../../protocol/json.ts'
import type { LayoutRequest } from '../../protocol/view/layout.ts'
import { ROOT_NODE_ID, type SurfaceTree } from '../../protocol/view/paint.ts'
import { adaptCss } from './css.ts'
import { DomTree } from './dom-tree.ts'
import { appendStyle, prepareDocument } from './iframe.ts'
import { UserActivityTracker, watchTouches } from './input.ts'
import { measureElement } from './measurement.ts'
import type { SurfaceContext } from './rendered-element.ts'
import { renderSafely } from './rendered-element.ts'

/** Renders a surface tree into one document, and converts clicks and keys to taps. */
export class DocumentRenderer {
  readonly document: Document
  readonly #context: SurfaceContext
  readonly #tree: DomTree
  readonly #afterPaint = new Set<() => void>()
  readonly #sheets: { css: string; element: HTMLStyleElement }[] = []

  constructor(document: Document, context: SurfaceContext) {
    this.document = document
    this.#context = context
    prepareDocument(document)
    document.documentElement.setAttribute('kind', context.kind)
    this.#tree = new DomTree(document, {
      surface: context,
      userActivity: new UserActivityTracker(document),
      afterPaint: this.#afterPaint,
      findElement: (node) => this.#tree.getElement(node)?.dom,
    })
    if (context.kind === 'page') watchTouches(document, (...touch) => this.#sendEvent(...touch))
    document.addEventListener('click', (event) => this.#sendTap(event, { x: event.pageX, y: event.pageY }))
    document.addEventListener('keydown', (event) => {
      if (!this.#tree.findElementByDom(event.target)?.hasListener('tap')) return
      if (event.repeat || (event.key !== 'Enter' && event.key !== ' ')) return
      event.preventDefault()
      this.#sendTap(event, { x: 0, y: 0 })
    })
  }

  /** Renders `change`, which `surfaceTree` already includes. By default, renders the whole tree. */
  renderPaint(surfaceTree: SurfaceTree, change = surfaceTree.toPaint()): void {
    this.#drawStyles(surfaceTree.styles)
    const candidateIds = change.whole ? [...this.#tree.ids] : (change.removed ?? [])
    const removed = candidateIds.filter((id) => !surfaceTree.nodes.has(id))
    this.#tree.applyChange(change.nodes, removed)
    this.runAfterPaintTasks()
  }

  /** Updates the built-ins that depend on their children. */
  runAfterPaintTasks(): void {
    for (const task of this.#afterPaint) renderSafely(task)
  }

  async handleLayoutRequest(request: LayoutRequest): Promise<JsonObject> {
    if (request.type === 'command') {
      await this.#tree.getElement(request.node)?.runCommand(request.name, request.options)
      return {}
    }
    const boxes = request.nodes.map((node) => {
      const element = node === ROOT_NODE_ID ? this.document.documentElement : this.#tree.getElement(node)?.dom
      return element ? measureElement(element, request.styles) : null
    })
    return { boxes }
  }

  destroy(): void {
    for (const id of this.#tree.ids) this.#tree.getElement(id)?.dispose()
  }

  #drawStyles(styles: string[]): void {
    const { theme } = this.#context
    const { style } = this.document.documentElement
    const stale = this.#sheets.findIndex(
      ({ css }, index) => style.colorScheme !== theme || css !== styles[index],
    )
    style.colorScheme = theme
    if (stale >= 0) for (const { element } of this.#sheets.splice(stale)) element.remove()
    for (const css of styles.slice(this.#sheets.length)) {
      this.#sheets.push({ css, element: appendStyle(this.document, adaptCss(css, this.#context)) })
    }
  }

  #sendTap(event: Event, detail: { x: number; y: number }): void {
    this.#sendEvent(event.composedPath(), 'tap', detail)
  }

  /** Sends a bubbling event from the innermost node of a path, if any node on the path listens. */
  #sendEvent(targets: EventTarget[], name: string, detail: JsonObject): boolean {
    const path = targets.flatMap((target) => this.#tree.findElementByDom(target) ?? [])
    const [target] = path
    if (!target || !path.some((drawn) => drawn.hasListener(name))) return false
    this.#context.onEvent(target.node.id, name, detail)
    return true
  }
}
