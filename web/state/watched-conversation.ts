import { useSyncExternalStore } from 'react'
import { chatStore } from './chat.ts'

function watchVisibility(listener: () => void) {
  document.addEventListener('visibilitychange', listener)
  return () => document.removeEventListener('visibilitychange', listener)
}

/**
 * Returns the conversation id while this tab is online and visible, for use in streaming requests. A browser allows
 * six connections to a host, so the open requests of hidden tabs would block other requests.
 */
export function useWatchedConversation(): string | undefined {
  const conversation = chatStore.use('conversation')
  const online = chatStore.use('connection') === 'online'
  const hidden = useSyncExternalStore(watchVisibility, () => document.hidden)
  return online && !hidden ? conversation : undefined
}
