import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type IsolatedVm from 'isolated-vm'
import { REALM_MEMORY_MB } from './messages.ts'

const [isolatedVmPath = '', bundleDirectory = '', mode] = process.argv.slice(2)
export const ivm: typeof IsolatedVm = createRequire(isolatedVmPath)(isolatedVmPath)
export const isInspected = mode === 'inspected'

/** An isolate with a larger heap is not reused, which limits what one realm's garbage costs the next. */
const MAX_RETAINED_BYTES = 12 * 2 ** 20
const MAX_IDLE_ISOLATES = 8
const IDLE_TIMEOUT_MS = 2000

/** An isolate with a compiled sandbox guest bundle. It hosts one realm at a time, each in a new context. */
export interface PooledIsolate {
  bundle: string
  isolate: IsolatedVm.Isolate
  script: Promise<IsolatedVm.Script>
  onRejection?(error: unknown): void
  idleTimer?: NodeJS.Timeout
}

const bundles = new Map<string, { code: string; cachedData?: IsolatedVm.ExternalCopy<ArrayBuffer> }>()
const idleIsolates = new Set<PooledIsolate>()

async function compileBundle(isolate: IsolatedVm.Isolate, name: string): Promise<IsolatedVm.Script> {
  const bundle = bundles.get(name) ?? { code: readFileSync(join(bundleDirectory, name), 'utf8') }
  bundles.set(name, bundle)
  const { code, cachedData } = bundle
  const script = await isolate.compileScript(code, {
    filename: name,
    cachedData,
    produceCachedData: !cachedData,
  })
  bundle.cachedData ??= (script as IsolatedVm.CachedDataResult).cachedData
  return script
}

function createPooledIsolate(bundle: string): PooledIsolate {
  const isolate = new ivm.Isolate({
    memoryLimit: REALM_MEMORY_MB,
    inspector: isInspected,
    // The isolate's thread is unrecoverable. The server starts another process.
    onCatastrophicError: () => process.kill(process.pid, 'SIGKILL'),
    onUnhandledRejection: (error) => pooledIsolate.onRejection?.(error),
  })
  const pooledIsolate: PooledIsolate = { bundle, isolate, script: compileBundle(isolate, bundle) }
  return pooledIsolate
}

export function acquireIsolate(bundle: string): PooledIsolate {
  const pooledIsolate =
    [...idleIsolates].findLast((it) => it.bundle === bundle) ?? createPooledIsolate(bundle)
  idleIsolates.delete(pooledIsolate)
  clearTimeout(pooledIsolate.idleTimer)
  return pooledIsolate
}

/** The realm of `pooledIsolate` must have ended between two deliveries. */
export function releaseIsolate(pooledIsolate: PooledIsolate): void {
  const { isolate } = pooledIsolate
  const discardIsolate = () => {
    idleIsolates.delete(pooledIsolate)
    if (!isolate.isDisposed) isolate.dispose()
  }
  pooledIsolate.onRejection = undefined
  if (isolate.isDisposed || idleIsolates.size >= MAX_IDLE_ISOLATES) return discardIsolate()
  const { used_heap_size, externally_allocated_size } = isolate.getHeapStatisticsSync()
  if (used_heap_size + externally_allocated_size > MAX_RETAINED_BYTES) return discardIsolate()
  idleIsolates.add(pooledIsolate)
  pooledIsolate.idleTimer = setTimeout(discardIsolate, IDLE_TIMEOUT_MS)
}
