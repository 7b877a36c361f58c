import { glassEasel } from 'glass-easel-miniprogram-adapter'
import { ROOT_NODE_ID } from '../../../protocol/view/paint.ts'
import { realm } from '../realm.ts'
import { ViewNode } from './node.ts'
import { scheduleMicrotask } from './scheduler.ts'

export const createNodeLimitError = (maxNodes: number) =>
  new RangeError(`The view has more than ${maxNodes} nodes. Show fewer items at a time.`)

/** The backend that glass-easel renders one surface to. Its first element is the root. */
export class SurfaceBackend implements glassEasel.composedBackend.Context {
  readonly mode = glassEasel.BackendMode.Composed
  readonly #maxNodes: number
  readonly #dirtyNodes = new Set<ViewNode>()
  readonly #root = this.#createNode(ROOT_NODE_ID, 'root')
  #lastId = ROOT_NODE_ID - 1
  #lastPaintedId = ROOT_NODE_ID

  constructor(maxNodes: number) {
    this.#maxNodes = maxNodes
  }

  get isDirty(): boolean {
    return this.#dirtyNodes.size > 0
  }

  /** Returns the nodes edited since the last call, and clears the set. */
  drainDirtyNodes(): ViewNode[] {
    // The root also contains nodes that glass-easel does not manage, such as a picker sheet.
    for (const node of this.#dirtyNodes) if (node !== this.#root) node.reconcileChildren()
    const dirtyNodes = [...this.#dirtyNodes]
    this.#dirtyNodes.clear()
    this.#lastPaintedId = this.#lastId
    return dirtyNodes
  }

  getRootNode(): ViewNode {
    return this.#root
  }

  /** A component's logical name is the same for all; its styling name is the tag as written. */
  createElement(_logicalName: string, stylingName: string): ViewNode {
    const id = this.#allocateId()
    return id === ROOT_NODE_ID ? this.#root : this.#createNode(id, stylingName)
  }

  createTextNode(text: string): ViewNode {
    const node = this.#createNode(this.#allocateId())
    node.text = text
    return node
  }

  createFragment(): ViewNode {
    return this.#createNode(-1)
  }

  render(done: (error: Error | null) => void): void {
    scheduleMicrotask(() => done(null))
  }

  getWindowWidth = () => realm.device.screenWidth
  getWindowHeight = () => realm.device.screenHeight
  getDevicePixelRatio = () => realm.device.pixelRatio
  getTheme = () => realm.device.theme

  // The surface sends stylesheets and dispatches events itself.
  registerStyleSheetContent(): void {}
  appendStyleSheetPath = () => 0
  disableStyleSheet(): void {}
  onEvent(): void {}
  destroy(): void {}

  #createNode(id: number, tag?: string): ViewNode {
    return new ViewNode(id, tag, this.#dirtyNodes)
  }

  /** Throws on an oversized list before it exhausts the memory that all cards share. */
  #allocateId(): number {
    if (this.#lastId - this.#lastPaintedId > 2 * this.#maxNodes) throw createNodeLimitError(this.#maxNodes)
    return ++this.#lastId
  }
}
