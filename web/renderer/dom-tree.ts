import {
  type PaintElement,
  type PaintNode,
  type PaintText,
  ROOT_NODE_ID,
  SURFACE_LIMITS,
} from '../../protocol/view/paint.ts'
import { getDisplayedText } from '../../protocol/view/surface-text.ts'
import { type RenderContext, RenderedElement } from './rendered-element.ts'

interface RenderedText {
  node: PaintText
  dom: Text
}

type RenderedNode = RenderedElement | RenderedText

function getDepth(element: Element): number {
  let depth = 0
  for (let ancestor = element.parentElement; ancestor; ancestor = ancestor.parentElement) depth++
  // Neither `html` nor `body` is painted.
  return depth - 2
}

/** The DOM of a surface tree. A change costs time proportional to its nodes and their lists of children. */
export class DomTree {
  readonly #document: Document
  readonly #context: RenderContext
  readonly #nodesById = new Map<number, RenderedNode>()
  readonly #byDom = new WeakMap<EventTarget, RenderedElement>()

  constructor(document: Document, context: RenderContext) {
    this.#document = document
    this.#context = context
  }

  get ids(): Iterable<number> {
    return this.#nodesById.keys()
  }

  getElement(id: number): RenderedElement | undefined {
    const rendered = this.#nodesById.get(id)
    return rendered instanceof RenderedElement ? rendered : undefined
  }

  findElementByDom(dom: EventTarget | null): RenderedElement | undefined {
    return dom ? this.#byDom.get(dom) : undefined
  }

  applyChange(nodes: PaintNode[], removed: number[]): void {
    for (const id of removed) this.#removeNode(id)
    const changed = nodes.map((node) => this.#renderNode(node))
    const pendingParents = new Set(changed.filter((each) => each instanceof RenderedElement))
    // Children are removed before any is inserted, so that a node never receives one of its own ancestors.
    for (const parent of pendingParents) this.#removeStaleChildren(parent)
    const root = this.#nodesById.get(ROOT_NODE_ID)?.dom
    if (root && !root.isConnected) this.#document.body.append(root)
    for (let previousSize = -1; previousSize !== pendingParents.size; ) {
      previousSize = pendingParents.size
      for (const parent of pendingParents) {
        if (parent.dom.isConnected) this.#insertChildren(parent, getDepth(parent.dom), pendingParents)
      }
    }
    for (const rendered of changed) if (!(rendered instanceof RenderedElement)) this.#updateText(rendered)
  }

  #removeNode(id: number): void {
    this.getElement(id)?.dispose()
    this.#nodesById.get(id)?.dom.remove()
    this.#nodesById.delete(id)
  }

  #renderNode(node: PaintNode): RenderedNode {
    const old = this.#nodesById.get(node.id)
    const rendered = 'text' in node ? this.#renderText(node, old) : this.#renderElement(node, old)
    if (old && old.dom !== rendered.dom) {
      old.dom.replaceWith(rendered.dom)
      this.#removeNode(node.id)
    }
    this.#nodesById.set(node.id, rendered)
    return rendered
  }

  #renderText(node: PaintText, old?: RenderedNode): RenderedText {
    return {
      node,
      dom: old && !(old instanceof RenderedElement) ? old.dom : this.#document.createTextNode(''),
    }
  }

  #renderElement(node: PaintElement, old?: RenderedNode): RenderedElement {
    if (
      old instanceof RenderedElement &&
      old.node.tag === node.tag &&
      old.node.component === node.component
    ) {
      if (old.node !== node) old.updateNode(node)
      return old
    }
    const rendered = new RenderedElement(this.#document, node, this.#context)
    this.#byDom.set(rendered.dom, rendered)
    return rendered
  }

  #updateText({ node, dom }: RenderedText): void {
    const text = getDisplayedText(node.text, this.findElementByDom(dom.parentNode)?.node)
    if (dom.data !== text) dom.data = text
  }

  #listChildren({ node }: RenderedElement): RenderedNode[] {
    return [...new Set(node.children)].flatMap((id) => this.#nodesById.get(id) ?? [])
  }

  #removeStaleChildren(parent: RenderedElement): void {
    if (parent.builtIn.isLeaf || !parent.dom.firstChild) return
    const expected = new Set<Node>(this.#listChildren(parent).map(({ dom }) => dom))
    for (const child of [...parent.dom.childNodes]) if (!expected.has(child)) child.remove()
  }

  /**
   * Moves only misplaced nodes, which preserves focus and scroll positions. Project code can send any tree, so
   * missing, circular and too deeply nested nodes are skipped.
   */
  #insertChildren(parent: RenderedElement, depth: number, pendingParents: Set<RenderedElement>): void {
    if (!pendingParents.delete(parent) || parent.builtIn.isLeaf || depth >= SURFACE_LIMITS.depth) return
    let next = parent.dom.firstChild
    for (const child of this.#listChildren(parent)) {
      if (child.dom === next) next = next.nextSibling
      else if (child.dom.isConnected && child.dom.parentNode !== parent.dom) continue
      else parent.dom.insertBefore(child.dom, next)
      if (child instanceof RenderedElement) this.#insertChildren(child, depth + 1, pendingParents)
      else this.#updateText(child)
    }
  }
}
