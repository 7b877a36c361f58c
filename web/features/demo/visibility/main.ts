import {
  type TextRange,
  unescapeCss,
  type VisibilityReport,
  type VisibilityRequest,
} from '../../../../protocol/features/demo/visibility.ts'
import { SurfaceTree } from '../../../../protocol/view/paint.ts'
import { type ResolvedNode, resolveNodeTree } from '../../../../protocol/view/surface-text.ts'
import { clampCardHeight } from '../../../../protocol/wx/device.ts'
import { adaptCss, type CssContext, type SurfaceKind } from '../../../renderer/css.ts'
import { appendStyle } from '../../../renderer/iframe.ts'
import { createRenderer } from '../../../renderer/index.ts'
import { VisibilityTester } from './tester.ts'

const ANIMATION_SAMPLE_COUNT = 12
const MAX_ANIMATION_STEPS = 20
const EXPANDED_CARD_HEIGHT = 600

const IMAGE_PROPERTIES = [
  'background-image',
  'mask-image',
  'border-image-source',
  'list-style-image',
  'content',
]
const STRING_PROPERTIES = ['content', 'font-family', 'quotes', 'list-style-type', 'font-feature-settings']

/** A selector without these matches the elements that the whole selector can ever match. */
const TRANSIENT_SELECTOR_PART =
  /::[\w-]+(\([^()]*\))?|:(before|after|first-line|first-letter|hover|active|focus(-visible|-within)?)\b/g

let assetUrls: Record<string, string> = {}

/** The fragment identifies the asset in a computed style. */
const getAssetUrl = (name: string) => `${assetUrls[name] ?? 'data:,'}#${name}`

const waitForTask = () => new Promise((resolve) => setTimeout(resolve))

/** The size before transforms. `offsetWidth` and `offsetHeight` are rounded, so an untransformed box gives its own. */
function getLayoutSize(element: HTMLElement): [number, number] {
  const { width, height } = element.getBoundingClientRect()
  const pickSize = (exact: number, rounded: number) => (Math.abs(exact - rounded) < 1 ? exact : rounded)
  return [pickSize(width, element.offsetWidth), pickSize(height, element.offsetHeight)]
}

/** The union of what is visible of one state, over its forms, themes and animation phases. */
class VisibilityUnion {
  readonly assets = new Set<string>()
  readonly strings = new Set<string>()
  readonly selectorMatches = new Map<string, Set<number | undefined>>()
  readonly #visibleElements = new Set<number>()
  readonly #sizes = new Map<number, [number, number] | 'inline'>()
  readonly #masks = new Map<number, Uint8Array>()
  readonly #ids = new WeakMap<Node, number>()

  /** Adds the current layout of `document`, in which `tree` is drawn. */
  addLayout(tree: ResolvedNode, document: Document): void {
    const tester = new VisibilityTester(document)
    this.#addStyles(document.body, tester)
    this.#addNode(tree, document.body.firstChild, tester)
  }

  /** Records the nodes that each of `selectors` matches. An element inside a built-in counts as the built-in. */
  addSelectors(selectors: string[], document: Document, context: CssContext): void {
    for (const selector of selectors) {
      const stable = selector.replace(TRANSIENT_SELECTOR_PART, ':is(*)').replaceAll(':not(:is(*))', '')
      const adapted = adaptCss(`${stable}{`, context).slice(0, -1)
      if (!CSS.supports(`selector(${adapted})`)) continue
      const ids = this.selectorMatches.get(selector) ?? new Set()
      for (const element of document.querySelectorAll(adapted)) {
        let owner: Element | null = element
        while (owner && !this.#ids.has(owner)) owner = owner.parentElement
        ids.add(owner ? this.#ids.get(owner) : undefined)
      }
      this.selectorMatches.set(selector, ids)
    }
  }

  /** Lists what was visible in no layout, and the ids of the nodes that remain without it. */
  listHidden(tree: ResolvedNode) {
    const hiddenElements: VisibilityReport['hiddenElements'] = []
    const hiddenText: VisibilityReport['hiddenText'] = []
    const remainingIds = new Set<number | undefined>([undefined])
    const visit = ({ node, children }: ResolvedNode): void => {
      const size = this.#sizes.get(node.id)
      remainingIds.add(node.id)
      // An inline box keeps its line breaks only if its text is blanked in place.
      const isKept = this.#visibleElements.has(node.id) || size === 'inline' || node === tree.node
      if ('tag' in node && !isKept) return void hiddenElements.push(size ? [node.id, size] : [node.id])
      const mask = this.#masks.get(node.id) ?? new Uint8Array('text' in node ? node.text.length : 0)
      const ranges = Array.from(
        mask.join('').matchAll(/0+/g),
        (run): TextRange => [run.index, run.index + run[0].length],
      )
      if (ranges.length) hiddenText.push([node.id, ranges])
      children.forEach(visit)
    }
    visit(tree)
    return { hiddenElements, hiddenText, remainingIds }
  }

  /** Returns whether anything of the subtree is visible. */
  #addNode(
    { node, children }: ResolvedNode,
    dom: Node | null | undefined,
    tester: VisibilityTester,
  ): boolean {
    if (!dom) return false
    if ('text' in node) return this.#addMask(node.id, tester.getTextMask(dom as Text))
    const element = dom as HTMLElement
    this.#ids.set(element, node.id)
    const { display } = tester.getStyle(element)
    if (display !== 'none' && !this.#sizes.has(node.id)) {
      const isInline = display === 'contents' || (display === 'inline' && children.length > 0)
      this.#sizes.set(node.id, isInline ? 'inline' : getLayoutSize(element))
    }
    const isBoxVisible = tester.isElementVisible(element)
    if (isBoxVisible) this.#addStyles(element, tester)
    const parts = children.map((branch, index) => this.#addNode(branch, element.childNodes[index], tester))
    if (node.tag === 'rich-text') parts.push(this.#addRichText(node.id, element, tester))
    if (isBoxVisible && /^(input|textarea)$/.test(node.tag) && !node.component) {
      const field = element.querySelector('input, textarea') ?? element
      this.#addMask(
        node.id,
        new Uint8Array(String(node.attrs?.value ?? '').length).fill(Number(tester.hasInk(field))),
      )
    }
    // `page-meta` has no box, and styles the whole page.
    const isVisible = isBoxVisible || parts.includes(true) || node.tag === 'page-meta'
    if (isVisible) this.#visibleElements.add(node.id)
    return isVisible
  }

  #addRichText(id: number, element: HTMLElement, tester: VisibilityTester): boolean {
    const mask = new Uint8Array(element.textContent.length)
    const walker = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT)
    for (let offset = 0; walker.nextNode(); offset += (walker.currentNode as Text).length)
      mask.set(tester.getTextMask(walker.currentNode as Text), offset)
    const visibleElements = [...element.querySelectorAll<HTMLElement>('*')].filter((it) =>
      tester.isElementVisible(it),
    )
    for (const inner of visibleElements) {
      this.#addStyles(inner, tester)
      this.#addAssets(inner.getAttribute('src') ?? '')
    }
    return this.#addMask(id, mask) || visibleElements.length > 0
  }

  #addMask(id: number, mask: Uint8Array): boolean {
    const previous = this.#masks.get(id)
    this.#masks.set(id, previous ? mask.map((bit, index) => bit | (previous[index] ?? 0)) : mask)
    return mask.includes(1)
  }

  #addAssets(value: string): void {
    for (const [, name = ''] of value.matchAll(/#(asset-\d+)/g)) this.assets.add(name)
  }

  #addStyles(element: Element, tester: VisibilityTester): void {
    for (const style of [tester.getStyle(element), ...tester.listPseudoStyles(element)]) {
      for (const property of IMAGE_PROPERTIES) this.#addAssets(style.getPropertyValue(property))
      for (const property of STRING_PROPERTIES) {
        if (property === 'content' && !tester.hasInk(element, style)) continue
        const value = style.getPropertyValue(property)
        for (const [, text = ''] of value.matchAll(/"((?:\\.|[^"\\])*)"/g))
          this.strings.add(unescapeCss(text))
        // A computed family name has quotes only where it needs them.
        if (property === 'font-family') for (const family of value.split(', ')) this.strings.add(family)
      }
    }
  }
}

/** Calls `addLayout` at several phases of the running animations of `document`, and after their end. */
async function sampleAnimations(document: Document, addLayout: () => void): Promise<void> {
  for (let step = 0; step < MAX_ANIMATION_STEPS; step++) {
    const animations = document.getAnimations().filter(({ playState }) => playState === 'running')
    if (!animations.length) break
    for (let sample = 0; sample < ANIMATION_SAMPLE_COUNT; sample++) {
      for (const animation of animations) {
        const { delay = 0, duration } = animation.effect?.getComputedTiming() ?? {}
        animation.pause()
        animation.currentTime = delay + (Number(duration) * (sample + 0.5)) / ANIMATION_SAMPLE_COUNT
      }
      addLayout()
    }
    for (const animation of animations)
      if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish()
    await waitForTask()
  }
  addLayout()
}

/** Draws one state of a surface as the player does, and reports what a viewer cannot see of it. */
async function measureVisibility(request: VisibilityRequest): Promise<VisibilityReport> {
  const { paint, kind, width, screenWidth, safeArea, themes, css } = request
  const surfaceTree = new SurfaceTree(paint.surface)
  surfaceTree.apply(paint)
  const tree = resolveNodeTree(surfaceTree)
  const union = new VisibilityUnion()
  const conditions = new Set<string>()
  let { height } = request

  async function addForm(tree: ResolvedNode, form: SurfaceKind): Promise<void> {
    const container = document.body.appendChild(document.createElement('div'))
    container.style.height = `${form === 'expanded-card' ? EXPANDED_CARD_HEIGHT : (height ?? width)}px`
    const context = { kind: form, screenWidth, safeArea, theme: themes[0] ?? 'light', assetUrl: getAssetUrl }
    const renderer = createRenderer(container, { ...context, width, height: width, onEvent() {} })
    renderer.paint(paint)
    const frame = container.querySelector('iframe')?.contentDocument as Document
    // Hit testing must find every element.
    appendStyle(frame, '* { pointer-events: auto !important }')
    frame.body.getBoundingClientRect()
    await Promise.allSettled([frame.fonts.ready, ...Array.from(frame.images, waitForImage)])
    await waitForTask()
    if (height === undefined) {
      height = clampCardHeight({ screenWidth }, Math.ceil(frame.body.getBoundingClientRect().height))
      container.style.height = `${height}px`
    }
    for (const theme of themes) {
      renderer.setTheme(theme)
      await sampleAnimations(frame, () => union.addLayout(tree, frame))
      union.addSelectors(css.selectors, frame, context)
      for (const condition of css.conditions) {
        const [, name, query = ''] =
          /^@(\w+)(.*)\{$/s.exec(adaptCss(`${condition}{`, { ...context, theme })) ?? []
        if (name === 'media' ? frame.defaultView?.matchMedia(query).matches : CSS.supports(query))
          conditions.add(condition)
      }
    }
    const tester = new VisibilityTester(frame)
    const buttons = frame.querySelectorAll<HTMLElement>("wx-collapsible-view > [slot='button']")
    const canExpand = form === 'card' && [...buttons].some((button) => tester.isElementVisible(button))
    renderer.destroy()
    container.remove()
    if (canExpand) await addForm(tree, 'expanded-card')
  }

  if (tree) await addForm(tree, kind)
  const {
    hiddenElements = [],
    hiddenText = [],
    remainingIds = new Set(),
  } = tree ? union.listHidden(tree) : {}
  const { style } = document.createElement('div')
  const isValid = (declaration: string) => {
    style.cssText = adaptCss(declaration, { kind, screenWidth, theme: 'light', assetUrl: String })
    return style.length > 0
  }
  return {
    height: height ?? 0,
    hiddenElements,
    hiddenText,
    assets: [...union.assets],
    strings: [...union.strings],
    css: {
      selectors: css.selectors.filter((it) =>
        union.selectorMatches
          .get(it)
          ?.values()
          .some((id) => remainingIds.has(id)),
      ),
      conditions: [...conditions],
      declarations: css.declarations.filter(isValid),
    },
  }
}

function waitForImage(image: HTMLImageElement): Promise<unknown> | undefined {
  if (!image.getAttribute('src')) return undefined
  // The renderer displays an image on its `load` event, which comes after `complete` is set.
  const isSettled = image.parentElement?.localName.endsWith('-image')
    ? image.parentElement.matches('[loaded], [broken]')
    : image.complete
  if (isSettled) return undefined
  return new Promise((resolve) => {
    for (const name of ['load', 'error']) image.addEventListener(name, resolve)
  })
}

Object.assign(window, {
  measureVisibility,
  setAssetUrls(urls: Record<string, string>) {
    assetUrls = urls
  },
})
