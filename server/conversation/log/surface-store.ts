import { type Paint, SurfaceTree, type TimedPaint } from '../../../protocol/view/paint.ts'

const CHECKPOINT_DELAY_MS = 500

/**
 * The current tree of each surface, and the paint history. Paints can be derived from the log only by running
 * project code. Storing them allows any point to be displayed without it.
 */
export class SurfaceStore {
  readonly all = new Map<string, SurfaceTree>()
  readonly history: TimedPaint[] = []
  #save?: (paints: TimedPaint[]) => void
  #savedCount: number
  #timer?: NodeJS.Timeout

  constructor(storedPaints: readonly TimedPaint[] = [], save?: (paints: TimedPaint[]) => void) {
    for (const paint of storedPaints) this.addPaint(paint)
    this.#savedCount = storedPaints.length
    this.#save = save
  }

  addPaint(paint: TimedPaint): void {
    const tree = this.all.get(paint.surface) ?? new SurfaceTree(paint.surface)
    tree.apply(paint)
    if (tree.nodes.size) this.all.set(paint.surface, tree)
    else this.all.delete(paint.surface)
    this.history.push(paint)
    if (this.#save) this.#timer ??= setTimeout(() => this.saveCheckpoint(), CHECKPOINT_DELAY_MS).unref()
  }

  /** Saves the existing paints, and disables later checkpoints. */
  seal(): void {
    this.saveCheckpoint()
    this.#save = undefined
  }

  saveCheckpoint(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    try {
      if (this.#savedCount < this.history.length) this.#save?.(this.history.slice(this.#savedCount))
      this.#savedCount = this.history.length
    } catch {
      // The next checkpoint retries, and the paints can be regenerated from the log.
    }
  }
}

/** Returns the tree of each surface after `paints`. */
export const buildSurfaceTrees = (paints: readonly Paint[]): Map<string, SurfaceTree> =>
  new SurfaceStore(paints.map((paint) => ({ ...paint, seq: 0 }))).all
