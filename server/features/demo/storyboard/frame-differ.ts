import type { PublicEvent } from '../../../../protocol/events/visibility.ts'
import { isPageUnloadPaint, type Paint, SurfaceTree } from '../../../../protocol/view/paint.ts'
import type { Redaction } from './redaction.ts'
import { removeUnusedCss, Stylesheet } from './stylesheet.ts'
import { collectVisibleNodes } from './visible-nodes.ts'

interface SurfaceSnapshot {
  styles: string[]
  sheet: Stylesheet
  /** Each node's JSON, by id. */
  nodes: Map<number, string>
}

/** Reduces the paints between two frames to their visible difference. */
export class FrameDiffer {
  readonly #redaction: Redaction
  readonly #surfaceTrees = new Map<string, SurfaceTree>()
  readonly #changed = new Set<SurfaceTree>()
  /** A page unloads just before the event that removes it from the screen. */
  readonly #unloaded = new Set<string>()
  readonly #snapshots = new Map<string, SurfaceSnapshot>()
  readonly #cards = new Set<string>()
  readonly #classes = new Set<string>()
  readonly #emittedPaints: Paint[] = []
  #topPage?: string

  constructor(redaction: Redaction) {
    this.#redaction = redaction
  }

  applyPaint(paint: Paint): void {
    if (isPageUnloadPaint(paint)) return void this.#unloaded.add(paint.surface)
    const surfaceTree = this.#surfaceTrees.get(paint.surface) ?? new SurfaceTree(paint.surface)
    this.#surfaceTrees.set(paint.surface, surfaceTree)
    surfaceTree.apply(paint)
    this.#changed.add(surfaceTree)
  }

  /** Returns the paints of the frame that has `events`. A covered page's changes are deferred until it is on top. */
  takeFramePaints(events: PublicEvent[]): Paint[] {
    for (const event of events) {
      if (event.type === 'card') this.#cards.add(event.id)
      if (event.type === 'card-failed') this.#cards.delete(event.card)
      if (event.type === 'card-redrawn') this.#cards.add(event.card)
      if (event.type === 'screen') this.#topPage = event.screen?.pages.at(-1)?.surface
    }
    for (const surface of this.#unloaded) {
      const surfaceTree = this.#surfaceTrees.get(surface)
      if (!surfaceTree || surface === this.#topPage) continue
      surfaceTree.nodes.clear()
      this.#changed.add(surfaceTree)
      this.#unloaded.delete(surface)
    }
    const paints = [...this.#changed].flatMap((surfaceTree) => {
      const { surface, nodes } = surfaceTree
      if (nodes.size && surface !== this.#topPage && !this.#cards.has(surface)) return []
      this.#changed.delete(surfaceTree)
      if (nodes.size) return this.#diffSurface(surfaceTree) ?? []
      return this.#snapshots.delete(surface) ? { surface, whole: true, nodes: [] } : []
    })
    this.#emittedPaints.push(...paints)
    return paints
  }

  /** Call this after the last frame, when the used CSS rules are known. */
  trimStyles(): void {
    const trimmed = new Map<string, string>()
    const trimCss = (css: string) => {
      if (!trimmed.has(css)) trimmed.set(css, removeUnusedCss(css, this.#classes))
      return trimmed.get(css) as string
    }
    for (const paint of this.#emittedPaints) paint.styles &&= paint.styles.map(trimCss).filter(Boolean)
  }

  #diffSurface(surfaceTree: SurfaceTree): Paint | undefined {
    const { surface, styles } = surfaceTree
    const last = this.#snapshots.get(surface)
    const previous =
      last?.styles.length === styles.length && styles.every((css, index) => css === last.styles[index])
        ? last
        : undefined
    const sheet = previous?.sheet ?? new Stylesheet(styles)
    const { nodes, classes } = collectVisibleNodes(surfaceTree, sheet, this.#redaction)
    const currentNodes = new Map(nodes.map((node) => [node.id, JSON.stringify(node)]))
    for (const name of classes) this.#classes.add(name)
    this.#snapshots.set(surface, { styles, sheet, nodes: currentNodes })
    if (!previous) return { surface, whole: true, nodes, styles }
    const changed = nodes.filter(({ id }) => previous.nodes.get(id) !== currentNodes.get(id))
    const removed = [...previous.nodes.keys()].filter((id) => !currentNodes.has(id))
    return changed.length || removed.length ? { surface, nodes: changed, removed } : undefined
  }
}
