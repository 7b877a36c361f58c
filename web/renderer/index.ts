import { defineTranslations, localize } from '../../protocol/i18n.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { LayoutRequest } from '../../protocol/view/layout.ts'
import { type Paint, SurfaceTree } from '../../protocol/view/paint.ts'
import type { Device } from '../../protocol/wx/device.ts'
import { installRepeatGuard } from '../components/repeat-guard.ts'
import type { Insets, SurfaceKind } from './css.ts'
import { DocumentRenderer } from './document-renderer.ts'
import { appendIframe } from './iframe.ts'
import { FirstMeasurement } from './measurement.ts'

export { enableSpareIframe } from './iframe.ts'

export interface RendererOptions {
  /** A card, unless given. The other kinds scroll inside their container, which must have a height. */
  kind?: SurfaceKind
  /** The most that a card's frame shows. A `collapsible-view` hides what would not fit. */
  height?: number
  safeArea?: Insets
  /** The surface's width, which `vw` follows. */
  width: number
  /** The phone's width, which `rpx` follows. */
  screenWidth: number
  theme: Device['theme']
  /** Where to load an image or font that the project names. It must be on this page's origin. */
  assetUrl(src: string): string
  /** Where a web-view's frame loads a page from. Without it, a web-view is a placeholder. */
  webPageUrl?(url: string): string
  /** An `unprompted` event is caused by layout or time, not by user input. */
  onEvent(node: number, name: string, detail?: JsonObject, unprompted?: boolean): void
  /** Called once, at the first layout that has a height. */
  onMeasure?(contentHeight: number): void
  /** Called when the button of a `collapsible-view` is tapped. */
  onExpand?(): void
}

export interface Renderer {
  paint(paint: Paint): void
  setTheme(theme: Device['theme']): void
  /** A failure resolves with `{ reason }`. */
  handleLayoutRequest(request: LayoutRequest): Promise<JsonObject>
  destroy(): void
}

const TITLES = defineTranslations({
  page: { en: 'Mini Program page', zh: '小程序页面' },
  card: { en: 'Mini Program card', zh: '小程序卡片' },
})

const NO_CHANGE: Paint = { surface: '', nodes: [] }

/** Draws one surface in an iframe that fills the container. No script runs inside the iframe. */
export function createRenderer(container: HTMLElement, options: RendererOptions): Renderer {
  const surfaceTree = new SurfaceTree('')
  const measurement = new FirstMeasurement(options.onMeasure, () => documentRenderer?.runAfterPaintTasks())
  const { kind = 'card' } = options
  const context = {
    ...options,
    kind,
    waitForSize: (sizeReady: Promise<unknown>) => measurement.waitForSize(sizeReady),
  }
  const iframe = appendIframe(container)
  let documentRenderer: DocumentRenderer | undefined

  function renderChange(change?: Paint): void {
    const document = iframe.contentDocument
    if (!document) return
    iframe.title = localize(
      TITLES[kind === 'page' ? 'page' : 'card'],
      container.ownerDocument.documentElement.lang,
    )
    const isNew = documentRenderer?.document !== document
    if (!documentRenderer || isNew) {
      documentRenderer?.destroy()
      documentRenderer = new DocumentRenderer(document, context)
      installRepeatGuard(document, { allowsRapidClicks: true })
      measurement.observeContent(document.body)
      // Keys do not leave an iframe, and the sheet around this one closes on Escape.
      document.addEventListener('keydown', (event) => {
        if (event.key === 'Escape' && !event.defaultPrevented)
          iframe.dispatchEvent(new KeyboardEvent('keydown', event))
      })
    }
    documentRenderer.renderPaint(surfaceTree, isNew ? undefined : change)
    measurement.tryMeasure()
  }

  function setTheme(theme: Device['theme']): void {
    context.theme = theme
    // An iframe is transparent only while its element and its document have the same scheme.
    iframe.style.colorScheme = theme
    renderChange(NO_CHANGE)
  }

  iframe.style.cssText = `display: block; border: 0; width: ${options.width}px; max-width: 100%; height: 100%`
  setTheme(options.theme)
  // An iframe gets a new document whenever it joins the page or moves in it. Preparing one fires `load` too.
  iframe.addEventListener('load', () => queueMicrotask(() => renderChange(NO_CHANGE)))

  return {
    paint(paint) {
      surfaceTree.apply(paint)
      renderChange(paint)
    },
    setTheme,
    handleLayoutRequest: async (request) =>
      (await documentRenderer
        ?.handleLayoutRequest(request)
        .catch(({ message }) => ({ reason: String(message) }))) ?? {},
    destroy() {
      measurement.stop()
      documentRenderer?.destroy()
      iframe.remove()
    },
  }
}
