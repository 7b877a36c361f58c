import type { JsonObject } from '../../protocol/json.ts'
import { TAG_PREFIX } from '../../protocol/realm/resources.ts'
import type { PaintElement } from '../../protocol/view/paint.ts'
import type { BuiltIn, BuiltInHost } from './built-ins/built-in.ts'
import { getBuiltIn } from './built-ins/index.ts'
import { adaptCss, type CssContext, type SurfaceKind } from './css.ts'
import { type UserActivityTracker, watchHover } from './input.ts'

/** Catches errors of `draw`. Attributes come from the project, so an invalid one must affect only its element. */
export function renderSafely(draw: () => void): void {
  try {
    draw()
  } catch (error) {
    console.warn('mpsim could not draw an element in full.', error)
  }
}

/** One `step()` of `wx.createAnimation`, as `export()` gives it. */
interface AnimationStep {
  animates: { type: string; args: unknown[] }[]
  option: { transformOrigin: string; transition: { duration: number; delay: number; timingFunction: string } }
}

function getTransformUnit(transform: string, index: number): string {
  if (transform === 'rotate3d') return index === 3 ? 'deg' : ''
  if (/^(rotate|skew)/.test(transform)) return 'deg'
  return transform.startsWith('translate') ? 'px' : ''
}

function toKeyframe({ animates, option: { transformOrigin } }: AnimationStep): Keyframe {
  const keyframe: Keyframe = { transformOrigin }
  for (const { type, args } of animates) {
    const values = args.map((value, index) =>
      typeof value === 'number' ? value + getTransformUnit(type, index) : value,
    )
    if (type !== 'style') keyframe.transform = `${keyframe.transform ?? ''} ${type}(${values})`
    else keyframe[String(args[0]).replace(/-(\w)/g, (_, letter) => letter.toUpperCase())] = String(args[1])
  }
  return keyframe
}

/** Plays the steps of an `animation` attribute in order. Each step's final styles persist. */
async function playAnimation(element: HTMLElement, steps: AnimationStep[], onStep: () => void) {
  for (const step of steps) {
    const { duration, delay, timingFunction: easing } = step.option.transition
    await element.animate([toKeyframe(step)], { duration, delay, easing, fill: 'forwards' }).finished
    onStep()
  }
}

export interface SurfaceContext extends CssContext {
  kind: SurfaceKind
  height?: number
  webPageUrl?(url: string): string
  onEvent(node: number, name: string, detail?: JsonObject, unprompted?: boolean): void
  onExpand?(): void
  waitForSize(sizeReady: Promise<unknown>): void
}

export interface RenderContext {
  surface: SurfaceContext
  userActivity: UserActivityTracker
  afterPaint: Set<() => void>
  findElement(node: number): HTMLElement | undefined
}

function reflectAttribute(element: HTMLElement, name: string, value: unknown): void {
  if (!value) element.removeAttribute(name)
  else element.setAttribute(name, value === true ? '' : String(value))
}

/** One painted element in the DOM. Its tag always has our prefix, so the browser gives it no behaviour. */
export class RenderedElement {
  readonly dom: HTMLElement
  readonly builtIn: BuiltIn
  node: PaintElement
  readonly #context: RenderContext
  readonly #setAttrs?: (attrs: JsonObject) => void
  #pressed = false
  #animation = ''
  #commands?: Map<string, (options: JsonObject) => unknown>
  #disposal?: AbortController

  constructor(document: Document, node: PaintElement, context: RenderContext) {
    this.node = node
    this.#context = context
    this.builtIn = getBuiltIn(node, context.surface.kind)
    this.dom = document.createElement(TAG_PREFIX + node.tag.replace(/[^\w-]/g, '-'))
    this.#setAttrs = this.builtIn.create?.(this.dom, this.#createHost())
    if (this.builtIn.hover) {
      watchHover(
        this.dom,
        this.builtIn.hover,
        () => this.node.attrs ?? {},
        (pressed) => {
          this.#pressed = pressed
          this.#drawClasses()
        },
      )
    }
    this.updateNode(node)
  }

  hasListener(event: string): boolean {
    return this.node.events?.includes(event) ?? false
  }

  updateNode(node: PaintElement): void {
    this.node = node
    renderSafely(() => this.#renderNode(node))
  }

  runCommand(name: string, options: JsonObject): unknown {
    return this.#commands?.get(name)?.(options)
  }

  dispose(): void {
    this.#disposal?.abort()
  }

  #renderNode(node: PaintElement): void {
    const { dom } = this
    const { attrs = {}, style } = node
    this.#drawClasses()
    if (style) dom.style.cssText = adaptCss(style, this.#context.surface)
    else dom.removeAttribute('style')
    for (const name of ['id', 'slot', 'hidden', 'aria-label', ...(this.builtIn.reflectedAttributes ?? [])]) {
      reflectAttribute(dom, name, attrs[name])
    }
    const tappable = this.hasListener('tap')
    reflectAttribute(dom, 'role', (tappable || node.tag === 'button') && 'button')
    reflectAttribute(dom, 'aria-disabled', dom.hasAttribute('disabled') && 'true')
    reflectAttribute(dom, 'tabindex', tappable && !dom.hasAttribute('disabled') && '0')
    this.#setAttrs?.(attrs)
    if (attrs.animation && this.#context.surface.kind === 'page') this.#startAnimation(attrs.animation)
  }

  #createHost(): BuiltInHost {
    const { surface, userActivity, afterPaint, findElement } = this.#context
    const getDisposalSignal = () => {
      this.#disposal ??= new AbortController()
      return this.#disposal.signal
    }
    return {
      surface,
      findElement,
      get signal() {
        return getDisposalSignal()
      },
      webPageUrl: surface.webPageUrl,
      assetUrl: (src) => surface.assetUrl(src),
      adaptCss: (wxss) => adaptCss(wxss, surface),
      waitForSize: (sizeReady) => surface.waitForSize(sizeReady),
      hasListener: (name) => this.hasListener(name),
      getIdleMs: () => userActivity.idleMs,
      emitEvent: (name, detail) => this.#canEmit(name) && surface.onEvent(this.node.id, name, detail),
      emitPassiveEvent: (name, detail) => this.#emitPassiveEvent(name, detail),
      afterPaint(task) {
        afterPaint.add(task)
        getDisposalSignal().addEventListener('abort', () => afterPaint.delete(task))
      },
      registerCommand: (name, run) => {
        this.#commands ??= new Map()
        this.#commands.set(name, run)
      },
    }
  }

  #canEmit(name: string): boolean {
    return this.dom.isConnected && !this.#disposal?.signal.aborted && this.hasListener(name)
  }

  #emitPassiveEvent(name: string, detail: JsonObject): void {
    const { surface, userActivity } = this.#context
    if (this.#canEmit(name)) surface.onEvent(this.node.id, name, detail, !userActivity.isActive)
  }

  #startAnimation(animation: unknown): void {
    const json = JSON.stringify(animation)
    if (json === this.#animation) return
    this.#animation = json
    // The browser refuses a malformed step, and a device ignores one.
    playAnimation(this.dom, Object(animation).actions, () =>
      this.#emitPassiveEvent('transitionend', {}),
    ).catch(() => {})
  }

  #drawClasses(): void {
    const hoverClass = this.node.attrs?.['hover-class']
    reflectAttribute(
      this.dom,
      'class',
      [this.node.class, this.#pressed && hoverClass].filter(Boolean).join(' '),
    )
    reflectAttribute(this.dom, 'pressed', this.#pressed && hoverClass === undefined)
  }
}
