import { useState } from 'react'
import { chatStore } from '../../state/chat.ts'
import { STORAGE_PREFIX } from '../../state/preferences.ts'

/** Text state persisted in localStorage for each project. `name` must not change while the caller is mounted. */
export function usePersistedText(name: string): [string | undefined, (text: string) => void] {
  const key = `${STORAGE_PREFIX}workbench.${chatStore.use('project')?.name}.${name}`
  const [text, setText] = useState(() => localStorage.getItem(key) ?? undefined)
  function saveText(next: string) {
    setText(next)
    try {
      localStorage.setItem(key, next)
    } catch {
      // The storage quota is exceeded. Remove the old value, so that stale text is not restored.
      localStorage.removeItem(key)
    }
  }
  return [text, saveText]
}
