import type { Conversation } from '../../conversation/conversation.ts'

/**
 * Opens the Mini Program so that it writes the storage keys that `owner`, a call or card, missed, and then restarts
 * the skills. Waits until all keys exist or the user closes the Mini Program. Returns the keys that are still
 * missing.
 */
export async function populateMissingKeys(
  conversation: Conversation,
  owner: string,
  signal: AbortSignal,
): Promise<string[]> {
  const keys = conversation.events.flatMap((it) =>
    it.type === 'missing-key' && it.owner === owner ? it.key : [],
  )
  const listMissingKeys = () => keys.filter((key) => !(key in conversation.storage))
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilInteractive()

  let unsubscribe = () => {}
  await new Promise<void>((resolve) => {
    const resolveIfDone = () =>
      (signal.aborted || !conversation.transcript.screen || !listMissingKeys().length) && resolve()
    unsubscribe = conversation.subscribe(({ type }) => type === 'events' && resolveIfDone())
    signal.addEventListener('abort', resolveIfDone)
    resolveIfDone()
  })
  unsubscribe()
  signal.throwIfAborted()

  await conversation.waitUntilInteractive()
  await conversation.input.performNavigation({ action: 'close' })
  await conversation.developer.resetRuntime()
  return listMissingKeys()
}
