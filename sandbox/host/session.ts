import type { Delivery, RealmKind } from '../../protocol/realm/realm.ts'
import { TaskQueue } from '../../protocol/task-queue.ts'
import { REALM_BUNDLES, RealmIsolate, type RealmServices } from './isolate.ts'
import type { RawDeliveryResult } from './messages.ts'
import { DeviceStorage } from './storage.ts'

const spareIsolates = new Map<string, RealmIsolate>()

export function prewarmIsolate(kind: RealmKind): void {
  const bundle = REALM_BUNDLES[kind]
  if (!spareIsolates.has(bundle)) spareIsolates.set(bundle, new RealmIsolate(bundle))
}

function takeIsolate(kind: RealmKind): RealmIsolate {
  const bundle = REALM_BUNDLES[kind]
  const isolate = spareIsolates.get(bundle) ?? new RealmIsolate(bundle)
  spareIsolates.delete(bundle)
  return isolate
}

/** One conversation's realms and storage. Its tasks run one at a time, in order of arrival. */
export class SandboxSession implements RealmServices {
  storage = new DeviceStorage({})
  readonly load: RealmServices['load']
  readonly queue = new TaskQueue()
  readonly #realms = new Map<RealmKind, RealmIsolate>()
  #isClosed = false

  constructor(load: RealmServices['load']) {
    this.load = load
  }

  async deliver(kind: RealmKind, delivery: Delivery, sliceMs: number): Promise<RawDeliveryResult> {
    if (delivery.type === 'start' && !this.#isClosed) {
      this.dropRealm(kind)
      this.#realms.set(kind, Object.assign(takeIsolate(kind), { services: this }))
    }
    const result = (await this.#realms.get(kind)?.deliver(delivery, sliceMs)) ?? {
      rejections: [],
      fatalError: 'dropped',
    }
    if (result.fatalError) this.dropRealm(kind)
    return { ...result, writes: this.storage.takeWrites() }
  }

  /** Takes effect immediately, even on running code. */
  dropRealm(kind: RealmKind): void {
    this.#realms.get(kind)?.dispose()
    this.#realms.delete(kind)
  }

  close(): void {
    this.#isClosed = true
    for (const kind of [...this.#realms.keys()]) this.dropRealm(kind)
  }
}
