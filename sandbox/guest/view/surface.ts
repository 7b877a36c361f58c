import { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { DiagnosticCode, SourceLocation } from '../../../protocol/diagnostics/index.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { TOUCH_EVENTS } from '../../../protocol/view/controls.ts'
import { type PaintElement, type PaintNode, SURFACE_LIMITS } from '../../../protocol/view/paint.ts'
import { emitEffect, reportUncaught } from '../bridge.ts'
import { readMonotonicClock } from '../determinism.ts'
import { SurfaceBackend } from './backend.ts'
import { attachControl, dispatchControlEvent } from './built-ins/index.ts'
import { getComponentStylesheets, loadComponentDefinition, ROOT_COMPONENT } from './components.ts'
import type { ViewNode } from './node.ts'
import { getTemplatePath, PaintedTree, toPaintElement } from './painted-tree.ts'
import { sharedStyles, surfacesByBackend, surfacesById } from './surface-registry.ts'

/** Touch events bubble and carry coordinates. Other built-in events do neither. */
function getEventOptions(name: string, detail: JsonObject): glassEasel.EventOptions {
  if (!TOUCH_EVENTS.includes(name)) return {}
  const { x: pageX = 0, y: pageY = 0, clientX = pageX, clientY = pageY } = detail
  const changedTouches = [{ identifier: 0, pageX, pageY, clientX, clientY }]
  const touches = name === 'touchend' || name === 'touchcancel' ? [] : changedTouches
  return { bubbles: true, composed: true, capturePhase: true, extraFields: { touches, changedTouches } }
}

const MAX_WARNINGS = 50

/** The behavior that differs between cards and pages. */
export interface SurfaceRules {
  /** The tag of the mounted component's own element. */
  tag: string
  /** Removes from `element` what this kind of surface does not support. `location` is its template. */
  restrictElement(element: PaintElement, location: SourceLocation): PaintElement
  /** Whether the surface still renders after a component throws during creation. */
  survivesErrors?: boolean
  /** Runs between the component's `created` and `attached`. */
  prepareComponent?(component: glassEasel.GeneralComponent): void
  /** Overrides the default, which is the stylesheets of the components. */
  getStylesheets?(definition: glassEasel.GeneralComponentDefinition): string[]
  /** Called once, with the error that prevents rendering. */
  onFailure(error: unknown): void
}

let pageCount = 0

/** One mounted component tree, painted as it changes. */
export class ViewSurface {
  readonly id: string
  readonly pageId = `pageId:${++pageCount}`
  readonly creationTime = readMonotonicClock()
  readonly #rules: SurfaceRules
  readonly #backend: SurfaceBackend
  readonly #paintedTree: PaintedTree
  readonly #warningKinds = new Set<string>()
  #root?: glassEasel.GeneralComponent
  #state: 'mounting' | 'attaching' | 'live' | 'failed' = 'mounting'
  /** Stylesheets that have not been painted yet. */
  readonly #pendingStyles = [...sharedStyles]
  /** The mounted component. */
  component?: glassEasel.GeneralComponent

  constructor(id: string, rules: SurfaceRules) {
    this.id = id
    this.#rules = rules
    const maxNodes = rules.tag === 'card' ? SURFACE_LIMITS.cardNodes : SURFACE_LIMITS.pageNodes
    this.#backend = new SurfaceBackend(maxNodes)
    this.#paintedTree = new PaintedTree((node) => this.#toPaintNode(node), maxNodes)
    surfacesById.set(id, this)
    surfacesByBackend.set(this.#backend, this)
  }

  get failed(): boolean {
    return this.#state === 'failed'
  }

  get isPainted(): boolean {
    return !this.#paintedTree.isEmpty
  }

  /** The node that represents the viewport. */
  get root(): ViewNode {
    return this.#backend.getRootNode()
  }

  addStyle(css: string): void {
    this.#pendingStyles.push(css)
  }

  /** Creates and attaches a component. An error in `created` or `initializeData` fails the surface. */
  mount(path: string, initializeData: (component: glassEasel.GeneralComponent) => void): void {
    try {
      const definition = loadComponentDefinition(path)
      this.#root = glassEasel.Component.createWithContext('root', ROOT_COMPONENT, this.#backend).general()
      const shadowRoot = this.#root.getShadowRoot() as glassEasel.ShadowRoot
      const component = shadowRoot.createComponentByDef(this.#rules.tag, definition)
      this.component = component
      shadowRoot.appendChild(component)
      this.#rules.prepareComponent?.(component)
      this.#pendingStyles.push(...(this.#rules.getStylesheets ?? getComponentStylesheets)(definition))
      if (this.failed) return
      this.#state = 'attaching'
      glassEasel.Element.pretendAttached(this.#root)
      this.#state = 'mounting'
      initializeData(component)
      if (!this.failed) this.#state = 'live'
    } catch (error) {
      this.fail(error)
    }
  }

  dispatchEvent(id: number, name: string, detail: JsonObject = {}): void {
    const node = this.#paintedTree.getNode(id)
    const target = node?.element ? node : node?.parent
    const isTap = name === 'tap'
    if (this.failed || (isTap && isInsideDisabledButton(target))) return
    const handler = node?.handlers?.get(name)
    if (handler) return handler(detail)
    if (dispatchControlEvent(node?.tag ? node : target, name, detail)) return
    target?.element?.triggerEvent(name, detail, getEventOptions(name, detail))
  }

  /** Sends the nodes that differ from the last paint. */
  flush(): void {
    if (this.failed || !(this.#backend.isDirty || this.#pendingStyles.length)) return
    try {
      this.#paint()
    } catch (error) {
      this.fail(error)
    }
  }

  close(): void {
    if (this.#root) glassEasel.Element.pretendDetached(this.#root)
    surfacesById.delete(this.id)
  }

  /** Reports an error that project code did not catch. */
  reportError(error: unknown): void {
    if (this.#state === 'mounting' && !this.#rules.survivesErrors) this.fail(error)
    else if (!this.failed) reportUncaught(error)
  }

  fail(error: unknown): void {
    if (this.failed) return
    this.#state = 'failed'
    this.#rules.onFailure(error)
  }

  /** Reports each `kind` once per surface, however often it renders. */
  warn(code: DiagnosticCode, message: string, location?: SourceLocation, kind = message): void {
    if (this.#warningKinds.has(kind) || this.#warningKinds.size >= MAX_WARNINGS) return
    this.#warningKinds.add(kind)
    emitEffect({ type: 'diagnostic', code, message, place: location })
  }

  #paint(): void {
    const whole = this.#paintedTree.isEmpty
    const { nodes, removed } = this.#paintedTree.applyEdits(this.#backend.drainDirtyNodes())
    if (nodes.length === 0 && (whole || this.#pendingStyles.length === 0)) return
    const styles = this.#pendingStyles.splice(0)
    const extent = whole ? { whole, styles } : { removed, ...(styles.length > 0 && { styles }) }
    emitEffect({ type: 'paint', paint: { surface: this.id, nodes, ...extent } })
  }

  #toPaintNode(node: ViewNode): PaintNode {
    if (node.tag === undefined) return { id: node.id, text: node.text ?? '' }
    attachControl(node)
    const element = toPaintElement(node, node.tag)
    const file = getTemplatePath(node.element)
    return file ? this.#rules.restrictElement(element, { file }) : element
  }
}

function isInsideDisabledButton(node?: ViewNode): boolean {
  if (!node) return false
  return (node.tag === 'button' && Boolean(node.attrs.get('disabled'))) || isInsideDisabledButton(node.parent)
}
