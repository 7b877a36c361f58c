import type { LogEvent } from '../../../protocol/events/events.ts'
import type { TimedPaint } from '../../../protocol/view/paint.ts'
import type { Asset, Store } from '../../store/store.ts'

/** The complete history of a conversation: enough to display it and to continue it. */
export interface ConversationSnapshot {
  events: readonly LogEvent[]
  paints: readonly TimedPaint[]
  /** Images, fonts and device files, keyed by URL or path. */
  assets: ReadonlyMap<string, Asset>
}

/** The persistence of one conversation. */
export interface ConversationArchive {
  append(events: readonly LogEvent[]): void
  /** Atomically stores `snapshot` as the start of a new conversation. */
  saveSnapshot(snapshot: ConversationSnapshot): void
  /** Undefined for an in-memory archive. */
  appendPaints?(paints: readonly TimedPaint[]): void
  getAsset(src: string): Asset | undefined
  getAssets(): ReadonlyMap<string, Asset>
  saveAsset(src: string, asset: Asset): void
}

export function createArchive(id: string, project: string, store?: Store): ConversationArchive {
  if (store) {
    return {
      append: (events) => store.append(id, project, events),
      saveSnapshot: (snapshot) =>
        store.runTransaction(() => {
          store.append(id, project, snapshot.events)
          store.appendPaints(id, snapshot.paints)
          for (const [src, asset] of snapshot.assets) store.saveAsset(id, src, asset)
        }, true),
      appendPaints: (paints) => store.appendPaints(id, paints),
      getAsset: (src) => store.readAsset(id, src),
      getAssets: () => store.readAssets(id),
      saveAsset: (src, asset) => store.saveAsset(id, src, asset),
    }
  }
  const assets = new Map<string, Asset>()
  return {
    append() {},
    saveSnapshot(snapshot) {
      for (const [src, asset] of snapshot.assets) assets.set(src, asset)
    },
    getAsset: (src) => assets.get(src),
    getAssets: () => assets,
    saveAsset: (src, asset) => void assets.set(src, asset),
  }
}

/** Returns `snapshot` as it was before the event at `seq`. */
export const truncateSnapshot = (snapshot: ConversationSnapshot, seq: number): ConversationSnapshot => ({
  ...snapshot,
  events: snapshot.events.slice(0, seq),
  paints: snapshot.paints.filter((paint) => paint.seq < seq),
})
