/** A rectangle in viewport coordinates. */
export interface ViewportBox {
  left: number
  top: number
  right: number
  bottom: number
}

const MIN_OPACITY = 0.02
const MIN_FONT_SIZE_PX = 2
/** A box of 1 px is the usual way to show text to screen readers only. */
const MIN_TEXT_EXTENT_PX = 1.5

const AXES = [
  { start: 'left', end: 'right', overflow: 'overflowX', offset: 'scrollLeft', size: 'scrollWidth' },
  { start: 'top', end: 'bottom', overflow: 'overflowY', offset: 'scrollTop', size: 'scrollHeight' },
] as const

const toBox = ({ left, top, right, bottom }: ViewportBox): ViewportBox => ({ left, top, right, bottom })

const intersectBoxes = (a: ViewportBox, b: ViewportBox): ViewportBox => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
})

const containsBox = (outer: ViewportBox, inner: ViewportBox) =>
  AXES.every(({ start, end }) => outer[start] <= inner[start] + 0.5 && outer[end] >= inner[end] - 0.5)

const getExtent = ({ left, top, right, bottom }: ViewportBox) => Math.min(right - left, bottom - top)

/** The alpha of a computed `color`, which is `rgba(r, g, b, a)` or has the form `f(x y z / a)`. */
const getAlpha = (color: string) => Number(/(?:^rgba\(.*,|\/)\s*([\d.e-]+)\)$/.exec(color)?.[1] ?? 1)

const getOwnOpacity = ({ opacity, filter }: CSSStyleDeclaration) =>
  Number(opacity) * Number(/opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1)

/** The bounding box of what `clip` and `clip-path` leave of an element with this `style` and `box`. */
function getClipBox(style: CSSStyleDeclaration, box: ViewportBox): ViewportBox | undefined {
  const [width, height] = [box.right - box.left, box.bottom - box.top]
  const toPixels = (text: string, size: number) =>
    Number.parseFloat(text) * (text.endsWith('%') ? size / 100 : 1)
  const offsetBox = (left: number, top: number, right: number, bottom: number) => ({
    left: box.left + (left || 0),
    top: box.top + (top || 0),
    right: box.left + (Number.isNaN(right) ? width : right),
    bottom: box.top + (Number.isNaN(bottom) ? height : bottom),
  })
  const clip = /^(absolute|fixed)$/.test(style.position) ? style.getPropertyValue('clip') : ''
  const [, shape, list = ''] =
    /^(\w+)\(([^()]*)\)/.exec(clip.startsWith('rect') ? clip : style.clipPath) ?? []
  const values = list
    .replace(/ (round|at) .*|^[a-z]+,/, '')
    .trim()
    .split(/[\s,]+/)
  const [top = '', right = top, bottom = top, left = right] = values
  const [x1, y1] = [toPixels(left, width), toPixels(top, height)]
  const [x2, y2] = [toPixels(right, width), toPixels(bottom, height)]
  if (shape === 'rect') return offsetBox(x1, y1, x2, y2)
  if (shape === 'inset') return offsetBox(x1, y1, width - x2, height - y2)
  if (shape === 'circle' || shape === 'ellipse') return y1 === 0 || x2 === 0 ? offsetBox(0, 0, 0, 0) : box
  if (shape !== 'polygon') return undefined
  const xs = values.filter((_, index) => index % 2 === 0).map((text) => toPixels(text, width))
  const ys = values.filter((_, index) => index % 2 === 1).map((text) => toPixels(text, height))
  return offsetBox(Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys))
}

/** Whether an ancestor with `style` clips and scrolls a descendant that has this `position`. */
function isContainingBlock(style: CSSStyleDeclaration, position: string): boolean {
  if (position !== 'absolute' && position !== 'fixed') return true
  const { transform, translate, scale, rotate, filter, perspective } = style
  if ([transform, translate, scale, rotate, filter, perspective].some((value) => value !== 'none'))
    return true
  return position === 'absolute' && style.position !== 'static'
}

/** Tests what a viewer can see of `document` in its current layout, allowing for scrolling and swiping. */
export class VisibilityTester {
  readonly #document: Document
  readonly #window: Window
  readonly #styles = new Map<Element, CSSStyleDeclaration>()
  readonly #opacities = new Map<Element, number>()

  constructor(document: Document) {
    this.#document = document
    this.#window = document.defaultView as Window
  }

  getStyle(element: Element): CSSStyleDeclaration {
    const style = this.#styles.get(element) ?? this.#window.getComputedStyle(element)
    this.#styles.set(element, style)
    return style
  }

  isElementVisible(element: HTMLElement): boolean {
    const style = this.getStyle(element)
    if (!element.checkVisibility({ visibilityProperty: true })) return false
    if (this.#getOpacity(element) < MIN_OPACITY) return false
    const box = toBox(element.getBoundingClientRect())
    if (getExtent(box) === 0) {
      const isScaledToZero = element.offsetWidth > 0 && element.offsetHeight > 0
      if (isScaledToZero || style.overflow !== 'visible') return false
      // Its pseudo-elements and its shadow may be drawn outside it.
      Object.assign(box, {
        left: box.left - 1,
        top: box.top - 1,
        right: box.right + 1,
        bottom: box.bottom + 1,
      })
    }
    return getExtent(this.#clipBox(box, element, false)) > 0
  }

  /** The computed styles of the visible pseudo-elements of a visible `element`. */
  listPseudoStyles(element: Element): CSSStyleDeclaration[] {
    const isOffScreen = ({ position, left, top, textIndent }: CSSStyleDeclaration) =>
      [textIndent, ...(position === 'static' ? [] : [left, top])].some(
        (offset) => Number.parseFloat(offset) < -this.#window.innerWidth,
      ) || Number.parseFloat(left) > 2 * this.#window.innerWidth
    return ['::before', '::after']
      .map((pseudo) => this.#window.getComputedStyle(element, pseudo))
      .filter(
        (style) =>
          style.content !== 'none' &&
          style.display !== 'none' &&
          style.visibility === 'visible' &&
          getOwnOpacity(style) >= MIN_OPACITY &&
          !(style.overflow !== 'visible' && [style.width, style.height].includes('0px')) &&
          !isOffScreen(style),
      )
  }

  /** Whether glyphs with `style`, inside `element`, leave any ink. */
  hasInk(element: Element, style = this.getStyle(element)): boolean {
    if (style.visibility !== 'visible' || Number.parseFloat(style.fontSize) < MIN_FONT_SIZE_PX) return false
    const opacity = this.#getOpacity(element)
    if (getAlpha(style.webkitTextFillColor) * opacity >= MIN_OPACITY) return true
    if (opacity < MIN_OPACITY) return false
    if (style.textShadow !== 'none' || Number.parseFloat(style.webkitTextStrokeWidth) > 0) return true
    // Gradient text is transparent, over a background that is clipped to it.
    for (let ancestor: Element | null = element; ancestor; ancestor = ancestor.parentElement)
      if (this.getStyle(ancestor).backgroundClip.includes('text')) return true
    return false
  }

  /** For each UTF-16 unit of `text`, 1 if it is visible. */
  getTextMask(text: Text): Uint8Array {
    const mask = new Uint8Array(text.length)
    const parent = text.parentElement as Element
    if (!this.hasInk(parent)) return mask
    const range = this.#document.createRange()
    // Only a range that is partly visible is divided, so unclipped text costs one measurement.
    const markRange = (start: number, end: number): void => {
      range.setStart(text, start)
      range.setEnd(text, end)
      const boxes = [...range.getClientRects()].filter((box) => getExtent(box) > 0)
      const clipped = boxes.map((box) => this.#clipBox(toBox(box), parent, true))
      const visibleBoxes = boxes.filter(
        (box, index) =>
          getExtent(clipped[index] as ViewportBox) >=
          Math.min(MIN_TEXT_EXTENT_PX, Math.max(getExtent(box) - 0.01, 0.5)),
      )
      if (!visibleBoxes.length) return
      const isWhole =
        visibleBoxes.length === boxes.length &&
        boxes.every(({ width, height }, index) => {
          const { left, top, right, bottom } = clipped[index] as ViewportBox
          return right - left >= width - 0.5 && bottom - top >= Math.min(height / 2, height - 0.5)
        })
      let middle = Math.floor((start + end) / 2)
      if (/[\udc00-\udfff]/.test(text.data.charAt(middle))) middle++
      if (!isWhole && middle > start && middle < end) {
        markRange(start, middle)
        markRange(middle, end)
      } else if (!visibleBoxes.every((box) => this.#isConcealed(box, parent))) mask.fill(1, start, end)
    }
    markRange(0, text.length)
    return mask
  }

  /** The product of the opacities of `element` and its ancestors, or 0 if one of them is not rendered. */
  #getOpacity(element: Element | null): number {
    if (!element) return 1
    let opacity = this.#opacities.get(element)
    if (opacity === undefined) {
      const style = this.getStyle(element)
      const isBackFacing =
        style.backfaceVisibility === 'hidden' &&
        [element, element.parentElement ?? element]
          .map((each) => new DOMMatrix(this.getStyle(each).transform).m33)
          .reduce((a, b) => a * b) < 0
      const isSkipped = isBackFacing || style.contentVisibility === 'hidden'
      const own = style.display === 'contents' ? 1 : getOwnOpacity(style)
      opacity = isSkipped ? 0 : own * this.#getOpacity(element.parentElement)
      this.#opacities.set(element, opacity)
    }
    return opacity
  }

  /**
   * The part of `box` that remains after every clip around it. Where a container scrolls, `box` is first moved
   * into its view. With `isContent`, the box is inside `element`; otherwise it is the element's own.
   */
  #clipBox(box: ViewportBox, element: Element, isContent: boolean): ViewportBox {
    const root = this.#document.documentElement
    let result = box
    let position = 'static'
    for (
      let ancestor: Element | null = element;
      ancestor && ancestor !== root;
      ancestor = ancestor.parentElement
    ) {
      const style = this.getStyle(ancestor)
      if (style.display === 'contents') continue
      const isContainer = isContainingBlock(style, position)
      const clipsOverflow = style.overflow !== 'visible' && style.display !== 'inline'
      if (isContainer && clipsOverflow && (ancestor !== element || isContent))
        result = this.#clipToContainer(result, ancestor, ancestor.getBoundingClientRect())
      if (style.clipPath !== 'none' || style.getPropertyValue('clip') !== 'auto')
        result = intersectBoxes(result, getClipBox(style, ancestor.getBoundingClientRect()) ?? result)
      if (isContainer) position = style.position
      if (ancestor.matches(':popover-open')) break
      if (ancestor.parentElement?.localName === 'wx-swiper') {
        const [from, to] = [ancestor.getBoundingClientRect(), ancestor.parentElement.getBoundingClientRect()]
        const [x, y] = [to.left - from.left, to.top - from.top]
        result = {
          left: result.left + x,
          right: result.right + x,
          top: result.top + y,
          bottom: result.bottom + y,
        }
      }
    }
    const viewport = { left: 0, top: 0, right: this.#window.innerWidth, bottom: this.#window.innerHeight }
    return position === 'fixed'
      ? intersectBoxes(result, viewport)
      : this.#clipToContainer(result, root, viewport)
  }

  #clipToContainer(box: ViewportBox, container: Element, view: ViewportBox): ViewportBox {
    const result = toBox(box)
    const style = this.getStyle(container)
    for (const { start, end, overflow, offset, size } of AXES) {
      if (style[overflow] === 'visible') continue
      const scrolls = /auto|scroll/.test(style[overflow]) && view[end] - view[start] >= MIN_TEXT_EXTENT_PX
      const isReversed = style.flexDirection.endsWith('reverse') || style.direction === 'rtl'
      const reverseOffset = isReversed ? container[size] - (view[end] - view[start]) : 0
      const origin = view[start] - container[offset] - reverseOffset
      result[start] = Math.max(result[start], scrolls ? origin : view[start])
      result[end] = Math.min(result[end], scrolls ? origin + reverseOffset + container[size] : view[end])
      if (!scrolls) continue
      // Scrolling can bring it to the start of the view, which is the part that outer clips are likeliest to keep.
      const length = result[end] - result[start]
      const isInView = result[start] >= view[start] && result[end] <= view[end]
      if (!isInView && length > 0)
        Object.assign(result, { [start]: view[start], [end]: view[start] + length })
    }
    return result
  }

  /** Whether the text of `parent` at `box` has the color of its background, or lies under an opaque element. */
  #isConcealed(box: ViewportBox, parent: Element): boolean {
    const style = this.getStyle(parent)
    const stack = this.#document.elementsFromPoint((box.left + box.right) / 2, (box.top + box.bottom) / 2)
    const index = stack.indexOf(parent)
    if (index < 0) return false
    // A font's box includes space above and below its glyphs, and may be taller than its line.
    const inset = (box.bottom - box.top) / 6
    const glyphBox = { ...toBox(box), top: box.top + inset, bottom: box.bottom - inset }
    const isOpaqueOver = (element: Element) =>
      getAlpha(this.getStyle(element).backgroundColor) * this.#getOpacity(element) === 1 &&
      this.getStyle(element).clipPath === 'none' &&
      containsBox(element.getBoundingClientRect(), glyphBox)
    // Scrolling moves a cover away, unless the two move together.
    const covers = stack
      .slice(0, index)
      .filter((element) => !element.contains(parent) && isOpaqueOver(element))
    if (covers.some((cover) => this.#findScrollParent(cover) === this.#findScrollParent(parent))) return true
    if (style.textShadow !== 'none' || Number.parseFloat(style.webkitTextStrokeWidth) > 0) return false
    for (const element of stack.slice(index)) {
      const { backgroundColor, backgroundImage } = this.getStyle(element)
      const isGraphic =
        backgroundImage !== 'none' || /^(img|canvas|video|svg|wx-map)$/.test(element.localName)
      if (isGraphic || this.listPseudoStyles(element).length) return false
      if (getAlpha(backgroundColor) > 0)
        return isOpaqueOver(element) && backgroundColor === style.webkitTextFillColor
    }
    return false
  }

  /** The nearest element around `element` that scrolls or swipes its content, or is fixed or sticky. */
  #findScrollParent(element: Element): Element | undefined {
    for (let ancestor: Element | null = element; ancestor; ancestor = ancestor.parentElement) {
      const { position, overflow } = this.getStyle(ancestor)
      if (
        /fixed|sticky/.test(position) ||
        /auto|scroll/.test(overflow) ||
        ancestor.localName === 'wx-swiper-item'
      )
        return ancestor
    }
  }
}
