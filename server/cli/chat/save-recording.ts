import { writeFileSync } from 'node:fs'
import type { Conversation } from '../../conversation/conversation.ts'
import { createPortableRecording } from '../../features/recording/record.ts'
import { escapeTerminalText, formatCountedNoun, truncateLine } from '../format.ts'
import { printError } from '../output.ts'

const MAX_LISTED_MASKS = 12

/** Writes the recording to `file` and lists the masked values, so that the user can check for missed secrets. */
export async function saveChatRecording(
  conversation: Conversation,
  file: string,
  includeUnreadData = false,
): Promise<void> {
  const recording = await createPortableRecording(conversation, { includeUnreadData })
  writeFileSync(file, `${JSON.stringify(recording)}\n`)
  const { masked, omitted } = recording
  const locations = [
    ...new Set(masked.map(({ name, where }) => `${truncateLine(name, 40) || 'text'} (${where})`)),
  ]
  const list = `${locations.slice(0, MAX_LISTED_MASKS).join(', ')}${locations.length > MAX_LISTED_MASKS ? ' and more' : ''}`
  const summary = masked.length
    ? `Masked ${formatCountedNoun(masked.length, 'value')}: ${list}`
    : 'Found nothing to mask'
  printError(escapeTerminalText(`Saved ${file}. ${summary}.`))
  if (!omitted) return
  const counts = [
    formatCountedNoun(omitted.storageKeys, 'storage key'),
    formatCountedNoun(omitted.files, 'file'),
    formatCountedNoun(omitted.documents, 'cloud document'),
  ]
  printError(
    escapeTerminalText(
      `Left out as unread: ${counts.join(', ')}. To include them, add --include-unread-data.`,
    ),
  )
}
