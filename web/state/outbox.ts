import type { ChatEvent } from '../../protocol/events/visibility.ts'
import { FILE_LIMITS } from '../../protocol/wx/local-files.ts'
import type { Translations } from '../i18n/translations.ts'
import { chatStore } from './chat.ts'
import { STORAGE_PREFIX } from './preferences.ts'
import { callProcedure } from './procedures.ts'
import { isSwitchingConversation } from './socket.ts'
import { createStore } from './store.ts'
import { uploadFileToDevice } from './upload.ts'

/**
 * Adds the `selectedFiles` that are within `FILE_LIMITS` to the composer, and sets an error message for the others.
 */
export function attachFiles(selectedFiles: Iterable<File>, translations: Translations): void {
  const candidates = [...selectedFiles]
  const oversized = candidates.filter(({ size }) => size > FILE_LIMITS.fileBytes)
  const files = [...outboxStore.get().files, ...candidates.filter((file) => !oversized.includes(file))]
  const errors = oversized.map(({ name }) => translations.fileTooLarge(name))
  if (files.length > FILE_LIMITS.perMessage) errors.push(translations.tooManyFiles)
  // Restored messages can leave more than `perMessage` files in the composer, and those must not be lost.
  outboxStore.set({ files: files.slice(0, Math.max(FILE_LIMITS.perMessage, outboxStore.get().files.length)) })
  chatStore.set({ errorMessage: errors.join(' ') || undefined })
}

export function removeAttachment(index: number): void {
  outboxStore.set({ files: outboxStore.get().files.filter((_file, fileIndex) => fileIndex !== index) })
}

const STORAGE_KEY = `${STORAGE_PREFIX}draft`

interface QueuedMessage {
  text: string
  files: readonly File[]
  /** Sent while the tab was switching conversations, so it belongs to the new one. */
  isForNextConversation: boolean
}

/** The draft and the queued messages. A message is removed only once the log contains it. */
export const outboxStore = createStore({
  draft: sessionStorage.getItem(STORAGE_KEY) ?? '',
  files: [] as readonly File[],
  /** Sent one at a time, each when the turn before it has ended. */
  queue: [] as readonly QueuedMessage[],
})

let inFlight: AbortController | undefined
/** Whether the in-flight message has been posted, so that the log may contain it. */
let isPosted = false
/** The last event that this tab has received. */
let lastSeenEvent = { conversation: '', seq: -1 }

function getUnsentText(queue = outboxStore.get().queue): string {
  const { draft } = outboxStore.get()
  return [...queue.map(({ text }) => text), draft].filter(Boolean).join('\n')
}

outboxStore.subscribe(() => sessionStorage.setItem(STORAGE_KEY, getUnsentText()))

async function postQueuedMessage({ text, files }: QueuedMessage, signal: AbortSignal): Promise<void> {
  const { conversation } = chatStore.get()
  try {
    const attachments = await Promise.all(files.map((file) => uploadFileToDevice(conversation, file, signal)))
    if (signal.aborted) return
    callProcedure('tab/send-message', { text, attachments })
    isPosted = true
  } catch (error) {
    if (signal.aborted) return
    restoreToComposer()
    chatStore.set({ errorMessage: (error as Error).message })
  }
}

export function flushOutbox(): void {
  const [next] = outboxStore.get().queue
  const { busy, connection } = chatStore.get()
  if (!next || inFlight || busy || connection !== 'online' || isSwitchingConversation()) return
  inFlight = new AbortController()
  isPosted = false
  void postQueuedMessage(next, inFlight.signal)
}

export function enqueueMessage(text: string, files: readonly File[] = []): void {
  chatStore.set({ errorMessage: undefined })
  const message = { text, files, isForNextConversation: isSwitchingConversation() }
  outboxStore.set({ queue: [...outboxStore.get().queue, message] })
  flushOutbox()
}

function dequeueIfLogged(events: ChatEvent[]): void {
  const [sent, ...queue] = outboxStore.get().queue
  const { conversation } = chatStore.get()
  const isNew = ({ seq }: ChatEvent) => conversation === lastSeenEvent.conversation && seq > lastSeenEvent.seq
  if (
    inFlight &&
    events.some((event) => event.type === 'user' && event.text === sent?.text && isNew(event))
  ) {
    inFlight = undefined
    outboxStore.set({ queue })
  }
  lastSeenEvent = { conversation, seq: events.at(-1)?.seq ?? lastSeenEvent.seq }
}

export function acknowledgeEvents(events: ChatEvent[]): void {
  dequeueIfLogged(events)
  flushOutbox()
}

/**
 * A posted message may have arrived, and restoring it could send it twice, so it stays queued until
 * `reconcileOutbox`.
 */
export function suspendOutbox(): void {
  if (!inFlight || !isPosted) restoreToComposer()
}

/**
 * Restores the messages that `events`, the full log from `hello`, does not contain. None is resent automatically
 * after a delay.
 */
export function reconcileOutbox(events: ChatEvent[]): void {
  dequeueIfLogged(events)
  restoreToComposer(({ isForNextConversation }) => isForNextConversation && isSwitchingConversation())
}

/** Moves the queued messages back to the composer, except those for which `staysQueued` is true. */
export function restoreToComposer(staysQueued: (message: QueuedMessage) => boolean = () => false): void {
  const { queue, files } = outboxStore.get()
  const restored = queue.filter((message) => !staysQueued(message))
  inFlight?.abort()
  inFlight = undefined
  outboxStore.set({
    draft: getUnsentText(restored),
    files: [...restored.flatMap((message) => message.files), ...files],
    queue: queue.filter(staysQueued).map((message) => ({ ...message, isForNextConversation: false })),
  })
}
