import { quote } from './format.ts'

/**
 * The only errors that a guest of `--share` may see. Their parameters are limits and the guest's own input, never
 * a path, project code or a nested error.
 */
export const GUEST_ERRORS = {
  'message-empty': () => 'The message is empty: expected text or an attachment.',
  'message-too-long': (p: { length: number; max: number }) =>
    `Message length ${p.length} exceeds the maximum of ${p.max} characters.`,
  'message-queue-full': (p: { max: number }) =>
    `Cannot queue the message: the maximum of ${p.max} turns are pending. Wait for a reply.`,
  'too-many-attachments': (p: { count: number; max: number }) =>
    `Attachment count ${p.count} exceeds the maximum of ${p.max} per message.`,
  'attachment-not-found': (p: { path: string }) => `This conversation has no file ${quote(p.path)}.`,
  'owner-only': () => 'Only the owner of this mpsim can do that.',
  'guest-file-too-large': (p: { maxMb: number }) =>
    `A guest's upload requires a Content-Length of at most ${p.maxMb} MB.`,
  'guest-file-limit': (p: { max: number }) => `A guest can upload at most ${p.max} files.`,
  'guest-byte-limit': (p: { maxMb: number }) => `A guest can send at most ${p.maxMb} MB in total.`,
  'guest-rate-limit': (p: { max: number }) =>
    `A guest can send at most ${p.max} messages per minute. Wait, then retry.`,
  'guest-event-limit': (p: { max: number }) =>
    `This conversation exceeds the maximum of ${p.max} events. Start a new chat.`,
  'guest-request-failed': () => 'The request failed. Try again, or start a new chat.',
}
