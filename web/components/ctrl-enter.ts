import type { KeyboardEvent } from 'react'

export const isCtrlEnter = ({ key, ctrlKey, metaKey }: Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey'>) =>
  key === 'Enter' && (ctrlKey || metaKey)

export function submitOnCtrlEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (!isCtrlEnter(event)) return
  event.preventDefault()
  event.currentTarget.requestSubmit()
}
