import { formatCause, quote } from './format.ts'

export const STORE_ERRORS = {
  'data-file-not-json': (p: { file: string; line: number }) =>
    `${p.file}:${p.line} is not valid JSON. Correct the file or delete it.`,
  'data-file-version-unsupported': (p: { file: string }) =>
    `${p.file} was not written by this version of mpsim. Update mpsim or delete the file.`,
  'data-file-field-invalid': (p: { file: string; field: string }) =>
    `"${p.field}" in ${p.file} is not valid. Correct the file or delete it.`,
  'directory-lock-timeout': (p: { directory: string; timeoutMs: number }) =>
    `Another mpsim has locked ${p.directory} for over ${p.timeoutMs} ms.`,
  'conversation-locked-by-command': (p: { conversation: string }) =>
    `Conversation ${p.conversation} is in use by another mpsim chat. Nothing was done. Try again when that has ended.`,
  'conversation-locked-by-turn': (p: { conversation: string }) =>
    `Conversation ${p.conversation} has a turn running in the browser. Nothing was done. Try again when that has ended.`,
  'settings-locked': (p: { file: string }) =>
    `Cannot write ${p.file}: another mpsim holds its lock. Try again.`,
  'stored-conversation-not-found': (p: { id: string }) => `No stored conversation has the id ${quote(p.id)}.`,
  'store-open-failed': (p: { file: string; cause: unknown }) =>
    `Cannot open ${p.file}: ${formatCause(p.cause)} Use another directory with --data-dir.`,
  'store-being-read': () => 'another process is reading it.',
  'store-compact-failed': (p: { file: string; cause: unknown }) =>
    `Cannot compact ${p.file}: ${formatCause(p.cause)} Deleted chats may remain in the file until mpsim next starts.`,
  'store-write-failed': (p: { file: string; cause: unknown }) =>
    `Cannot write to ${p.file}: ${formatCause(p.cause)} No displayed event is lost. Free space on that disk, or end the process that locks the file, and retry.`,
  'store-version-unsupported': (p: { version: number }) =>
    `its format version, ${p.version}, requires a newer mpsim.`,
}
