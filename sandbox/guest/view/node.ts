import { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { JsonObject } from '../../../protocol/json.ts'

// Without this, glass-easel does not call `setId` when an id changes.
glassEasel.globalOptions.writeIdToDOM = true

/** A node of the composed tree, with the methods through which glass-easel edits it. */
export class ViewNode implements glassEasel.composedBackend.Element {
  readonly id: number
  /** Absent on text nodes and fragments. */
  readonly tag?: string
  text?: string
  element?: glassEasel.Element
  parent?: ViewNode
  children: ViewNode[] = []
  style = ''
  /** The style scopes in which a class named by an attribute applies. */
  scopes: number[] = []
  readonly classes = new Set<string>()
  readonly attrs = new Map<string, unknown>()
  readonly events = new Set<string>()
  /** The runtime's own handlers, which replace those of the template. */
  handlers?: Map<string, (detail: JsonObject) => void>
  readonly #dirtyNodes: Set<ViewNode>
  #childrenChanged = false

  constructor(id: number, tag: string | undefined, dirtyNodes: Set<ViewNode>) {
    this.id = id
    this.tag = tag
    this.#dirtyNodes = dirtyNodes
  }

  associateValue(element: glassEasel.Element): void {
    this.element = element
  }

  appendChild(child: ViewNode): void {
    this.#spliceChildren(undefined, 0, [child])
  }

  removeChild(child: ViewNode): void {
    this.#spliceChildren(child, 1, [])
  }

  insertBefore(child: ViewNode, before: ViewNode): void {
    this.#spliceChildren(before, 0, [child])
  }

  replaceChild(child: ViewNode, old: ViewNode): void {
    this.#spliceChildren(old, 1, [child])
  }

  spliceBefore(before: ViewNode, deleteCount: number, fragment: ViewNode): void {
    this.#spliceChildren(before, deleteCount, fragment.#detachChildren())
  }

  spliceAppend(fragment: ViewNode): void {
    this.#spliceChildren(undefined, 0, fragment.#detachChildren())
  }

  spliceRemove(first: ViewNode, deleteCount: number): void {
    this.#spliceChildren(first, deleteCount, [])
  }

  setStyleScope(scope: number, extraScope?: number): void {
    this.scopes = extraScope === undefined ? [scope] : [extraScope, scope]
  }

  setStyle(style: string): void {
    this.style = style
    this.#markDirty()
  }

  addClass(name: string, scope?: number): void {
    this.classes.add(getScopePrefix(scope) + name)
    this.#markDirty()
  }

  removeClass(name: string, scope?: number): void {
    this.classes.delete(getScopePrefix(scope) + name)
    this.#markDirty()
  }

  clearClasses(): void {
    this.classes.clear()
    this.#markDirty()
  }

  setAttribute(name: string, value: unknown): void {
    this.attrs.set(name, value)
    this.#markDirty()
  }

  removeAttribute(name: string): void {
    this.attrs.delete(name)
    this.#markDirty()
  }

  setText(text: string): void {
    this.text = text
    this.#markDirty()
  }

  setListenerStats(type: string): void {
    this.events.add(type)
    this.#markDirty()
  }

  setRuntimeHandler(type: string, handler: (detail: JsonObject) => void): void {
    this.handlers ??= new Map()
    this.handlers.set(type, handler)
    this.setListenerStats(type)
  }

  /** The id that glass-easel passes has a random prefix that no stylesheet matches, so `element.id` is painted. */
  setId(): void {
    this.#markDirty()
  }

  setModelBindingStat(): void {}

  release(): void {}

  /**
   * glass-easel 0.12.1 splices the content of adjacent slots in source order, and later removes by index. Its
   * composed tree is correct, so `children` is rebuilt from that tree.
   */
  reconcileChildren(): void {
    // An element that has been detached has no backend element any more.
    if (!this.#childrenChanged || !this.element?.$$) return
    const composed: ViewNode[] = []
    this.element.forEachNonVirtualComposedChild((child) => void composed.push(child.$$ as ViewNode))
    const { children } = this
    if (composed.length !== children.length || composed.some((child, index) => child !== children[index])) {
      this.#detachChildren()
      this.#spliceChildren(undefined, 0, composed)
    }
    this.#childrenChanged = false
  }

  #markDirty(): void {
    this.#dirtyNodes.add(this)
  }

  #detachChildren(): ViewNode[] {
    for (const child of this.children) child.parent = undefined
    return this.children.splice(0)
  }

  /** Replaces `count` children, starting at `first`. As in the DOM, `incoming` nodes leave their old parents. */
  #spliceChildren(first: ViewNode | undefined, count: number, incoming: ViewNode[]): void {
    for (const node of incoming) node.parent?.removeChild(node)
    const index = first ? this.children.indexOf(first) : -1
    const start = index < 0 ? this.children.length : index
    for (const node of this.children.splice(start, count, ...incoming)) node.parent = undefined
    for (const node of incoming) node.parent = this
    this.#childrenChanged = true
    this.#markDirty()
  }
}

/** Returns the class name prefix of `scope`, used both on nodes and in stylesheets. */
export const getScopePrefix = (scope?: number | null): string => `s${scope ?? 0}--`

/** Returns the fields that identify a node to project code in events and query results. */
export const toEventTarget = ({ element }: Pick<ViewNode, 'element'>) => ({
  id: element?.id ?? '',
  dataset: { ...element?.dataset },
})
