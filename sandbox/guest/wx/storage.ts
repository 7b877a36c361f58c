import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import { captureCallStack, describeThrownValue, emitEffect, parse, realmHost, stringify } from '../bridge.ts'
import { onBeforeDrain } from '../realm.ts'
import { createLocalApi } from './convention.ts'

// A recording keeps only the inherited data that a conversation read, so each delivery reports what that was.

const readKeys = new Set<string>()
const writtenKeys = new Set<string>()
let listsKeys = false

onBeforeDrain(() => {
  if (readKeys.size || listsKeys)
    emitEffect({ type: 'read', keys: [...readKeys], ...(listsKeys && { listsKeys }) })
  readKeys.clear()
  writtenKeys.clear()
  listsKeys = false
})

/** Reads a key of storage or of a user file. */
export function readTrackedKey(key: string): string | undefined {
  const json = realmHost.read(key)
  if (json !== undefined && !writtenKeys.has(key)) readKeys.add(key)
  return json
}

/** Returns the error message if the write exceeds a quota. */
export function writeTrackedKey(key: string, json: string | null): string | undefined {
  // Writing the current value logs nothing, and does the same in a replay only if the key has that value.
  if (!writtenKeys.has(key) && realmHost.read(key) === json) readKeys.add(key)
  const quotaError = realmHost.write(key, json)
  if (!quotaError) writtenKeys.add(key)
  return quotaError
}

function reportKeyListing(): void {
  listsKeys = true
}

function toStorageKey(key: unknown): string {
  if (typeof key === 'string' || typeof key === 'number') return String(key)
  throw new TypeError(`parameter error: key should be String instead of ${typeof key}`)
}

/** Code that generates its keys could otherwise report an unbounded number, which nothing else writes. */
const MAX_REPORTED_MISSING_KEYS = 200
const reportedMissingKeys = new Set<string>()

function reportMissingKey(key: string): void {
  if (reportedMissingKeys.has(key) || reportedMissingKeys.size >= MAX_REPORTED_MISSING_KEYS) return
  reportedMissingKeys.add(key)
  emitEffect({ type: 'missing-key', key, stack: captureCallStack() })
}

function getItem(key: unknown, onMissing: () => unknown): unknown {
  const json = readTrackedKey(toStorageKey(key))
  if (json === undefined) reportMissingKey(toStorageKey(key))
  return json === undefined ? onMissing() : parse(json)
}

function setItem(key: unknown, data: unknown): void {
  const quotaError = writeTrackedKey(toStorageKey(key), stringify(data) ?? '""')
  if (quotaError) throw new RangeError(quotaError)
}

function removeItem(key: unknown): void {
  writeTrackedKey(toStorageKey(key), null)
}

function getStorageInfo(): WechatMiniprogram.GetStorageInfoSyncOption {
  reportKeyListing()
  const { keys, bytes }: { keys: string[]; bytes: number } = parse(realmHost.usage())
  return { keys, currentSize: Math.ceil(bytes / 1024), limitSize: PLATFORM_LIMITS.storageBytes / 1024 }
}

function clearStorage(): void {
  getStorageInfo().keys.forEach(removeItem)
}

const getItems = (keys: unknown) => (keys as unknown[]).map((key) => getItem(key, () => ''))

function setItems(pairs: unknown): void {
  for (const { key, value } of pairs as { key: unknown; value: unknown }[]) setItem(key, value)
}

function throwNotFound(): never {
  throw new Error('data not found')
}

function createSyncApi(api: string, run: (first: unknown, second: unknown) => unknown) {
  return (first: unknown, second: unknown) => {
    try {
      return run(first, second)
    } catch (error) {
      throw new Error(`${api}:fail ${describeThrownValue(error).message}`)
    }
  }
}

export const storageApis = {
  getStorageSync: createSyncApi('getStorageSync', (key) => getItem(key, () => '')),
  setStorageSync: createSyncApi('setStorageSync', setItem),
  removeStorageSync: createSyncApi('removeStorageSync', removeItem),
  clearStorageSync: clearStorage,
  getStorageInfoSync: getStorageInfo,
  batchGetStorageSync: createSyncApi('batchGetStorageSync', getItems),
  batchSetStorageSync: createSyncApi('batchSetStorageSync', setItems),
  getStorage: createLocalApi('getStorage', ({ key }) => ({ data: getItem(key, throwNotFound) })),
  setStorage: createLocalApi('setStorage', ({ key, data }) => setItem(key, data)),
  removeStorage: createLocalApi('removeStorage', ({ key }) => removeItem(key)),
  clearStorage: createLocalApi('clearStorage', clearStorage),
  getStorageInfo: createLocalApi('getStorageInfo', getStorageInfo),
  batchGetStorage: createLocalApi('batchGetStorage', ({ keyList }) => ({ dataList: getItems(keyList) })),
  batchSetStorage: createLocalApi('batchSetStorage', ({ kvList }) => setItems(kvList)),
}
