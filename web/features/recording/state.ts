import type { ReplayResult } from '../../../protocol/features/recording/difference.ts'
import {
  assertRecordingSize,
  decodeRecording,
  type MaskedSecret,
  type OmittedDataCounts,
} from '../../../protocol/features/recording/recording.ts'
import { startBrowserDownload } from '../../components/download.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'
import { showTab } from '../../state/view.ts'

export interface RecordingPreview {
  file: File
  masked: MaskedSecret[]
  conversation: string
  includeUnreadData: boolean
  omitted?: OmittedDataCounts
}

/** The result of the last action, which the tab shows above its list. */
type RecordingActionResult =
  | { type: 'working' }
  | { type: 'error'; message: string }
  | ({ type: 'preview' } & RecordingPreview)
  | { type: 'verdict'; replay: ReplayResult }

export const recordingStore = createStore<{ result?: RecordingActionResult }>({})

export const dismissRecordingResult = () => recordingStore.set({ result: undefined })

let currentConversation = chatStore.get().conversation
chatStore.subscribe(() => {
  if (currentConversation === chatStore.get().conversation) return
  currentConversation = chatStore.get().conversation
  dismissRecordingResult()
})

async function runRecordingAction(action: () => Promise<RecordingActionResult | undefined>): Promise<void> {
  const pendingResult: RecordingActionResult = { type: 'working' }
  recordingStore.set({ result: pendingResult })
  const result = await action().catch(({ message }): RecordingActionResult => ({ type: 'error', message }))
  if (recordingStore.get().result === pendingResult) recordingStore.set({ result })
}

export const openStoredConversation = (conversation: string) =>
  callProcedure('tab/open-conversation', { conversation })

export const previewRecording = (conversation: string, includeUnreadData = false) =>
  runRecordingAction(async () => {
    const { json, masked, omitted } = await callProcedure('recording/save', {
      conversation,
      includeUnreadData,
    })
    const file = new File([json], `mpsim-${conversation.slice(0, 8)}.json`, { type: 'application/json' })
    return { type: 'preview', file, masked, omitted, conversation, includeUnreadData }
  })

export function downloadRecording(file: File): void {
  startBrowserDownload(file.name, file)
  dismissRecordingResult()
}

export const requestReplay = (conversation: string) =>
  runRecordingAction(async () => ({
    type: 'verdict',
    replay: await callProcedure('recording/replay', { conversation }),
  }))

export const openRecordingUpload = (file: File) =>
  runRecordingAction(async () => {
    assertRecordingSize(file.name, file.size)
    const json = decodeRecording(new Uint8Array(await file.arrayBuffer()), file.name)
    const { conversation } = await callProcedure('recording/open', { name: file.name, json })
    openStoredConversation(conversation)
    return undefined
  })

/** Opens `file` if it declares the recording format, and returns whether it does. Other files are attachments. */
export async function openIfRecording(file: File): Promise<boolean> {
  // Removing NULs also detects a recording saved as UTF-16, which is then rejected with an encoding error.
  const head = (await file.slice(0, 4096).text()).replaceAll('\0', '')
  if (!/"format"\s*:\s*"mpsim-recording"/.test(head)) return false
  showTab('recordings')
  void openRecordingUpload(file)
  return true
}
