import { formatErrorMessage } from '../../protocol/errors/index.ts'
import type { DeletionResult } from '../../protocol/features/chats/procedures.ts'
import { claimConversation, HANDOVER_TIMEOUT_MS, removeUnusedLeases } from './leases.ts'
import type { Store } from './store.ts'

/** Each claimed conversation holds two file descriptors. */
const BATCH_SIZE = 50

/**
 * Deletes the conversations in `ids`, and their data and lock files from the disk. A server that has one open
 * releases it first. One whose turn does not end within `timeoutMs` is kept, and is listed in `failed`.
 */
export async function deleteConversations(
  store: Store,
  ids: readonly string[],
  timeoutMs = HANDOVER_TIMEOUT_MS,
): Promise<DeletionResult> {
  const result: DeletionResult = { deleted: [], failed: [] }
  // A tab that loses its conversation reconnects to the newest, so that is deleted last.
  const requestedIds = new Set(ids)
  const storedIds = store
    .listConversations()
    .map(({ id }) => id)
    .filter((id) => requestedIds.has(id))
    .reverse()
  for (const id of requestedIds.difference(new Set(storedIds)))
    result.failed.push({ id, message: formatErrorMessage('stored-conversation-not-found', { id }) })

  for (let start = 0; start < storedIds.length; start += BATCH_SIZE) {
    const releaseById = new Map<string, () => void>()
    const claims = storedIds.slice(start, start + BATCH_SIZE).map((id) =>
      claimConversation(store.directory, id, timeoutMs).then(
        (release) => releaseById.set(id, release),
        ({ message }) => result.failed.push({ id, message }),
      ),
    )
    await Promise.all(claims)
    try {
      store.deleteRows([...releaseById.keys()])
      result.deleted.push(...releaseById.keys())
    } finally {
      for (const release of releaseById.values()) release()
    }
  }
  if (result.deleted.length > 0) {
    store.compact()
    removeUnusedLeases(store.directory)
  }
  return result
}
