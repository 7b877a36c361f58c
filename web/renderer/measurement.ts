import type { LayoutBox, Rect } from '../../protocol/view/layout.ts'

export const toPlainRect = ({ left, top, right, bottom, width, height }: Rect): Rect => ({
  left,
  top,
  right,
  bottom,
  width,
  height,
})

/** The document's own element stands for the viewport. */
export function measureElement(element: Element, styles: string[]): LayoutBox {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = element
  const isViewport = element === element.ownerDocument.documentElement
  const rect = isViewport ? new DOMRect(0, 0, clientWidth, clientHeight) : element.getBoundingClientRect()
  const getComputedValue = (name: string) => String(Reflect.get(getComputedStyle(element), name) ?? '')
  const values = Object.fromEntries(styles.map((name) => [name, getComputedValue(name)]))
  return { ...toPlainRect(rect), scrollLeft, scrollTop, scrollWidth, scrollHeight, styles: values }
}

/** Maximum time that a loading image may delay a card's measurement. */
const IMAGE_TIMEOUT_MS = 1500

/** Reports a surface's first real height, once. A card keeps that height, so a 0 must never be reported. */
export class FirstMeasurement {
  #onMeasure?: (height: number) => void
  #content?: HTMLElement
  #pendingSizeCount = 0
  readonly #beforeMeasure: () => void
  /** Catches a layout that comes later than the paint, as in a container that was hidden. */
  readonly #observer = new ResizeObserver(() => this.tryMeasure())

  /** `beforeMeasure` runs just before the height is read. */
  constructor(onMeasure: ((height: number) => void) | undefined, beforeMeasure: () => void) {
    this.#beforeMeasure = beforeMeasure
    this.#onMeasure = onMeasure
  }

  observeContent(content: HTMLElement): void {
    this.#content = content
    if (this.#onMeasure) this.#observer.observe(content)
  }

  async waitForSize(sizeReady: Promise<unknown>): Promise<void> {
    this.#pendingSizeCount++
    await Promise.race([sizeReady, new Promise((resolve) => setTimeout(resolve, IMAGE_TIMEOUT_MS))])
    this.#pendingSizeCount--
    this.tryMeasure()
  }

  tryMeasure(): void {
    const onMeasure = this.#onMeasure
    if (!onMeasure || !this.#content || this.#pendingSizeCount > 0) return
    this.#beforeMeasure()
    const { width, height } = this.#content.getBoundingClientRect()
    if (!width || !height) return
    this.stop()
    onMeasure(Math.ceil(height))
  }

  stop(): void {
    this.#onMeasure = undefined
    this.#observer.disconnect()
  }
}
