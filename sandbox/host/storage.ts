import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import type { Storage, StorageWrite } from '../../protocol/wx/device.ts'
import { FILE_KEY_PREFIX, QUOTA_EXCEEDED, USER_FILE_LIMITS } from '../../protocol/wx/local-files.ts'

const getQuotaArea = (key: string) => (key.startsWith(FILE_KEY_PREFIX) ? 'files' : 'storage')

const getEntryBytes = (key: string, json: string | null | undefined): number =>
  typeof json === 'string' ? Buffer.byteLength(key) + Buffer.byteLength(json) : 0

/** One conversation's storage and user files, with the platform's quotas. It buffers writes until `takeWrites`. */
export class DeviceStorage {
  readonly #values = new Map<string, string>()
  readonly #pendingWrites = new Map<string, string | null>()
  readonly #bytes = { storage: 0, files: 0 }
  readonly #keys = { storage: new Set<string>(), files: new Set<string>() }

  constructor(storage: Storage) {
    this.apply(Object.entries(storage))
  }

  /** Applies `writes` that are already in the log. */
  apply(writes: StorageWrite[]): void {
    for (const [key, json] of writes) {
      const area = getQuotaArea(key)
      this.#keys[area][json === null ? 'delete' : 'add'](key)
      this.#bytes[area] += getEntryBytes(key, json) - getEntryBytes(key, this.#values.get(key))
      if (json === null) this.#values.delete(key)
      else this.#values.set(key, json)
    }
  }

  read(key: string): string | undefined {
    return this.#values.get(key)
  }

  /** Returns an error message if the write exceeds a quota. */
  write(key: string, json: string | null): string | undefined {
    const size = getEntryBytes(key, json)
    const previousJson = this.#values.get(key) ?? null
    if (json === previousJson) return
    if (size > PLATFORM_LIMITS.storageKeyBytes) return 'exceed storage item max length'
    const area = getQuotaArea(key)
    const total = json ? this.#bytes[area] + size - getEntryBytes(key, previousJson) : 0
    if (area === 'storage' && total > PLATFORM_LIMITS.storageBytes) return 'exceed storage max size 10Mb'
    const isAtKeyLimit = previousJson === null && this.#keys.files.size >= USER_FILE_LIMITS.keys
    if (area === 'files' && (isAtKeyLimit || total > USER_FILE_LIMITS.totalBytes)) return QUOTA_EXCEEDED
    this.apply([[key, json]])
    this.#pendingWrites.set(key, json)
  }

  usage(): string {
    const { storage, files } = this.#keys
    return JSON.stringify({ keys: [...storage], bytes: this.#bytes.storage, files: [...files] })
  }

  takeWrites(): StorageWrite[] {
    const writes = [...this.#pendingWrites]
    this.#pendingWrites.clear()
    return writes
  }
}
