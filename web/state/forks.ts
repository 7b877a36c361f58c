import type { PauseCondition } from '../../protocol/wire.ts'
import { chatStore } from './chat.ts'
import { STORAGE_PREFIX } from './preferences.ts'
import { callProcedure } from './procedures.ts'
import { createStore } from './store.ts'
import { viewStore } from './view.ts'

const PAUSE_KEY = `${STORAGE_PREFIX}pauseAt`

interface ForkState {
  /** The seq of the event whose editor is open. */
  editing?: number
  /** Stored in sessionStorage, so it persists across a reload, a new chat and a server restart. */
  pauseAt: PauseCondition
  /** The transcript in the paste box, kept while other tabs of the panel are open. */
  pasted: string
}

export const forkStore = createStore<ForkState>({
  pauseAt: JSON.parse(sessionStorage.getItem(PAUSE_KEY) ?? 'false'),
  pasted: '',
})

export const sendPauseSetting = (): void =>
  void callProcedure('tab/set-pause-condition', { condition: forkStore.get().pauseAt })

export function setPauseAt(pauseAt: PauseCondition): void {
  sessionStorage.setItem(PAUSE_KEY, JSON.stringify(pauseAt))
  forkStore.set({ pauseAt })
  sendPauseSetting()
}

export function switchConversation(conversation: string): void {
  viewStore.set({ toolsSheetOpen: false })
  forkStore.set({ editing: undefined })
  callProcedure('tab/open-conversation', { conversation })
}

export function openForkEditor(seq: number): void {
  viewStore.set({ toolsSheetOpen: false })
  forkStore.set({ editing: seq })
}

export function retryFromEvent(seq: number): Promise<void> {
  return callProcedure('fork/start', {
    conversation: chatStore.get().conversation,
    seq,
    edit: { type: 'retry' },
  }).then(switchConversation, ({ message }) => {
    viewStore.set({ toolsSheetOpen: false })
    chatStore.set({ errorMessage: message })
  })
}
