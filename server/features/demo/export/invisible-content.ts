import { readFile } from 'node:fs/promises'
import type { Page } from 'playwright-core'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { PublicEvent } from '../../../../protocol/events/visibility.ts'
import type { Storyboard, StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'
import type {
  TextRange,
  VisibilityReport,
  VisibilityRequest,
} from '../../../../protocol/features/demo/visibility.ts'
import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { isPageSurface } from '../../../../protocol/platform/entry-points.ts'
import { getPageViewport } from '../../../../protocol/view/chrome.ts'
import { splitClassNames } from '../../../../protocol/view/display-rules.ts'
import {
  type Paint,
  type PaintElement,
  type PaintNode,
  ROOT_NODE_ID,
  SurfaceTree,
} from '../../../../protocol/view/paint.ts'
import { clampCardHeight, getCardDimensions } from '../../../../protocol/wx/device.ts'
import { launchBrowser } from '../../../browser.ts'
import { getDistPath } from '../../../install.ts'
import { Stylesheet } from '../storyboard/stylesheet.ts'
import { type DemoAsset, toDataUrl } from './assets.ts'
import { CssPruner, createBlank } from './css.ts'

/** Blanks the `ranges` of `text`, whose first character has the given `offset`. */
function blankRanges(text: string, ranges: TextRange[], offset = 0): string {
  let result = ''
  let index = 0
  for (const [start, end] of ranges) {
    const hidden = text.slice(Math.max(start - offset, 0), Math.max(end - offset, 0))
    if (!hidden.trim()) continue
    result += text.slice(index, Math.max(start - offset, 0)) + createBlank(hidden)
    index = end - offset
  }
  return result + text.slice(index)
}

function pruneRichText(nodes: unknown, ranges: TextRange[], visibleAssets: string[]): unknown {
  let offset = 0
  const pruneNodes = (list: unknown): JsonObject[] =>
    (Array.isArray(list) ? list : []).filter(isObject).map((node) => {
      if (node.type !== 'text') {
        const { alt: _alt, src, ...attrs } = Object(node.attrs)
        return {
          ...node,
          attrs: visibleAssets.includes(src) ? { ...attrs, src } : attrs,
          children: pruneNodes(node.children),
        }
      }
      const text = String(node.text).replaceAll('&amp;', '&')
      offset += text.length
      return { ...node, text: blankRanges(text, ranges, offset - text.length).replaceAll('&', '&amp;') }
    })
  return pruneNodes(nodes)
}

/** An empty element that occupies the `size` of `node`, so that the layout around it is unchanged. */
function createEmptyElement(node: PaintElement, size?: [number, number]): PaintElement {
  const { id, tag, component, attrs = {} } = node
  if (!size) return { id, tag, children: [], attrs: { hidden: true } }
  const fixedSize = `visibility:hidden;box-sizing:border-box;flex:none;width:${size[0]}px;height:${size[1]}px`
  const style = `${node.style ?? ''};${fixedSize.replace(/;|$/g, '!important;')}`
  return {
    id,
    tag,
    component,
    children: [],
    class: node.class,
    style,
    attrs: { id: attrs.id, slot: attrs.slot },
  }
}

function listVisibleNodes(surfaceTree: SurfaceTree, report: VisibilityReport): PaintNode[] {
  const hiddenElements = new Map(report.hiddenElements.map(([id, size]) => [id, size]))
  const hiddenText = new Map(report.hiddenText)
  const nodes: PaintNode[] = []
  const ids = new Set([ROOT_NODE_ID])
  for (const id of ids) {
    const node = surfaceTree.nodes.get(id)
    const ranges = hiddenText.get(id) ?? []
    if (!node) continue
    if ('text' in node) nodes.push({ id, text: blankRanges(node.text, ranges) })
    else if (hiddenElements.has(id)) nodes.push(createEmptyElement(node, hiddenElements.get(id)))
    else {
      const { 'aria-label': _label, ...attrs } = node.attrs ?? {}
      if (attrs.nodes) attrs.nodes = pruneRichText(attrs.nodes, ranges, report.assets)
      else if (ranges.length) attrs.value = ''
      nodes.push({ ...node, attrs: Object.keys(attrs).length ? attrs : undefined })
      for (const child of node.children) ids.add(child)
    }
  }
  return nodes
}

/** Applies a storyboard's paints in order, and replaces each with one that has only the visible nodes. */
class PaintFilter {
  readonly css = new CssPruner()
  readonly #page: Page
  readonly #device: Storyboard['device']
  readonly #surfaceTrees = new Map<string, SurfaceTree>()
  /** By surface: the JSON of each node that the filtered paints have sent, by its id. */
  readonly #sentNodes = new Map<string, Map<number, string>>()
  readonly #cardHeights = new Map<string, number>()
  readonly #pageViewports = new Map<
    string,
    Pick<VisibilityRequest, 'width' | 'height' | 'safeArea' | 'themes'>
  >()

  constructor(page: Page, device: Storyboard['device']) {
    this.#page = page
    this.#device = device
  }

  async filterFrame(frame: StoryboardFrame): Promise<StoryboardFrame> {
    const resized = frame.events.flatMap((event) => this.#applyEvent(event) ?? [])
    // A new viewport changes what is visible, with or without a paint.
    const repaints = [...new Set(resized)]
      .filter(
        (id) => this.#surfaceTrees.get(id)?.nodes.size && !frame.paints.some(({ surface }) => surface === id),
      )
      .map((surface) => ({ surface, nodes: [] }))
    const paints: Paint[] = []
    for (const paint of [...frame.paints, ...repaints]) paints.push(await this.#filterPaint(paint))
    return {
      ...frame,
      paints: paints.filter(({ whole, nodes, removed }) => whole || nodes.length || removed?.length),
    }
  }

  /** Returns the surface whose viewport `event` changes. */
  #applyEvent(event: PublicEvent): string | undefined {
    if (event.type === 'card-redrawn' && event.edited) this.#cardHeights.delete(event.card)
    if (event.type === 'card-measured') {
      this.#cardHeights.set(event.card, clampCardHeight(this.#device, event.contentHeight))
      return event.card
    }
    const screen = event.type === 'screen' ? event.screen : undefined
    const top = screen?.pages.at(-1)
    if (!screen || !top) return undefined
    const bars = {
      form: screen.form,
      navigationBar: Boolean(top.navigationBar),
      tabBar: Boolean(screen.tabBar),
    }
    const { width, height, safeArea } = getPageViewport(this.#device, bars)
    const previousHeight = this.#pageViewports.get(top.surface)?.height
    this.#pageViewports.set(top.surface, {
      width,
      height,
      safeArea,
      themes: top.alwaysLight ? ['light'] : ['light', 'dark'],
    })
    return previousHeight === height ? undefined : top.surface
  }

  async #filterPaint(paint: Paint): Promise<Paint> {
    const { surface } = paint
    const surfaceTree = this.#surfaceTrees.get(surface) ?? new SurfaceTree(surface)
    this.#surfaceTrees.set(surface, surfaceTree)
    surfaceTree.apply(paint)
    if (!surfaceTree.nodes.size) return paint
    const state = surfaceTree.toPaint()
    const request: VisibilityRequest = {
      paint: state,
      kind: isPageSurface(surface) ? 'page' : 'card',
      screenWidth: this.#device.screenWidth,
      width: getCardDimensions(this.#device).width,
      height: this.#cardHeights.get(surface),
      themes: ['light', 'dark'],
      ...this.#pageViewports.get(surface),
      css: this.css.listFeatures(state),
    }
    const report: VisibilityReport = await this.#page.evaluate(
      `measureVisibility(${JSON.stringify(request)})`,
    )
    if (request.kind === 'card') this.#cardHeights.set(surface, report.height)
    this.css.addUsage(request.css, report)
    const nodes = listVisibleNodes(surfaceTree, report)
    const previous = this.#sentNodes.get(surface)
    const current = new Map(nodes.map((node) => [node.id, JSON.stringify(node)]))
    this.#sentNodes.set(surface, current)
    if (paint.whole || !previous) return { ...paint, nodes }
    return {
      surface,
      nodes: nodes.filter(({ id }) => previous.get(id) !== current.get(id)),
      removed: [...previous.keys()].filter((id) => !current.has(id)),
    }
  }
}

/** Removes the classes that no remaining selector names. */
function removeUnusedClasses(paints: Paint[][]): Paint[][] {
  const sheet = new Stylesheet([...new Set(paints.flat().flatMap(({ styles }) => styles ?? []))])
  const pruneNode = (node: PaintNode): PaintNode => {
    if ('text' in node) return node
    const names = splitClassNames(node.class).filter((name) => sheet.selectsClass(name))
    return { ...node, class: names.join(' ') || undefined }
  }
  return paints.map((list) => list.map((paint) => ({ ...paint, nodes: paint.nodes.map(pruneNode) })))
}

/** Lays out each state of each card and page in a browser, and removes what no viewer of the player can see. */
export async function removeInvisibleContent({
  storyboard,
  assets,
}: {
  storyboard: Storyboard
  assets: Map<string, DemoAsset>
}): Promise<Storyboard> {
  if (storyboard.frames.every(({ paints }) => !paints.length)) return storyboard
  const browser = await launchBrowser().catch((cause) => {
    throw new MpsimError('demo-browser-unavailable', { cause })
  })
  try {
    const { screenWidth: width, screenHeight: height } = storyboard.device
    const page = await browser.newPage({ viewport: { width: width + 100, height }, offline: true })
    await page.route('**/*', (route) => route.abort())
    await page.evaluate(await readFile(getDistPath('visibility.js'), 'utf8'))
    const urls = Array.from(assets, ([name, asset]) => [
      name,
      asset.type.startsWith('video') ? undefined : toDataUrl(asset),
    ])
    await page.evaluate(`setAssetUrls(${JSON.stringify(Object.fromEntries(urls))})`)
    const filter = new PaintFilter(page, storyboard.device)
    const frames: StoryboardFrame[] = []
    for (const frame of storyboard.frames) frames.push(await filter.filterFrame(frame))
    const paints = removeUnusedClasses(filter.css.prunePaints(frames.map((frame) => frame.paints)))
    return {
      ...storyboard,
      frames: frames.map((frame, index) => ({ ...frame, paints: paints[index] ?? [] })),
    }
  } finally {
    await browser.close()
  }
}
