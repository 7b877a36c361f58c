import type { Diagnostic } from '../diagnostics/index.ts'
import { formatCause, quote } from './format.ts'

export const FEATURE_ERRORS = {
  'recording-not-utf8': (p: { name: string }) =>
    `${p.name} is not UTF-8: it may have been saved as GBK or UTF-16. Save it as UTF-8.`,
  'recording-too-large': (p: { name: string; maxMb: number }) =>
    `${p.name} is too large: the maximum size of a recording is ${p.maxMb} MB.`,
  'recording-too-complex': (p: { name: string; max: number }) =>
    `${p.name} is too large: it exceeds the maximum of ${p.max} arrays and objects.`,
  'recording-not-json': (p: { name: string; cause: unknown }) =>
    `${p.name} is damaged, or is not a recording: it is not JSON. ${formatCause(p.cause).replace(/\s+/g, ' ')}`,
  'recording-damaged': (p: { name: string; location: string; cause: unknown }) =>
    `${p.name} is damaged at ${p.location}: ${formatCause(p.cause).replace(/^Invalid \w+: /, '')} Save the recording again.`,
  'value-unexpected': (p: { expected: unknown }) => `expected ${quote(p.expected)}.`,
  'event-seq-invalid': (p: { expected: number }) =>
    `expected ${p.expected}, so an event is missing or out of order.`,
  'start-event-misplaced': () => 'expected "start" as the first event, and at no other index.',
  'event-reference-undefined': (p: { reference: string }) => `no earlier event defines ${p.reference}.`,
  'paint-seq-invalid': () => 'it is out of order, or references no event.',
  'recording-format-invalid': (p: { name: string }) =>
    `${p.name} is not a recording: its "format" is not "mpsim-recording".`,
  'recording-version-unsupported': (p: { name: string; version: number; supported: number }) =>
    `${p.name} has version ${p.version}, which requires a newer mpsim. This one reads version ${p.supported}: update it.`,
  'recording-not-found': (p: { file: string }) => `There is no file ${p.file}. Specify a recording.`,
  'login-request-not-found': () => 'No request has contained a simulated login code yet.',
  'event-not-request': (p: { seq: number }) => `Event ${p.seq} is not a request.`,
  'pasted-storage-not-json': (p: { diagnostic: Diagnostic }) =>
    `${p.diagnostic.message} Paste the complete output of the snippet.`,
  'pasted-storage-not-object': () =>
    'The pasted storage is not a JSON object of keys and values. Paste the complete output of the snippet.',
  'pasted-storage-empty': () => 'The pasted storage is empty. Log in under DevTools first.',
  'pasted-storage-key-missing': () =>
    'The pasted storage is one value without its key: expected { "KEY": … }.',
  'store-unavailable': () => 'This server has no data directory, so it stores no conversations.',
  'check-limit-exceeded': (p: { cause: unknown }) =>
    `Checking the project took over ${formatCause(p.cause)} Run mpsim check in a terminal.`,
  'demo-empty': () => 'Cannot export: the conversation has no visible content. Send a message first.',
  'demo-too-large': (p: { frameCount: number }) =>
    `The conversation is too long to export: its ${p.frameCount} frames exceed 1 MB, excluding images. Export a shorter one.`,
  'demo-browser-unavailable': (p: { cause: unknown }) =>
    `Exporting requires a browser, to detect hidden content in cards and pages. ${formatCause(p.cause)} With --no-browser, hidden content stays in the file.`,
  'redaction-failed-in-asset': (p: { term: string; type: string; byteCount: number }) =>
    `Nothing was exported: ${quote(p.term)} is in an embedded file of type ${p.type} and ${p.byteCount} bytes, where it cannot be redacted. Remove it from the project, and record again.`,
  'redaction-failed-in-field': (p: { term: string; key: string; frameIndex?: number }) =>
    `Nothing was exported: ${quote(p.term)} is in the "${p.key}" of ${p.frameIndex === undefined ? 'the project' : `frame ${p.frameIndex}`}, where it cannot be redacted. Remove it from the project, and record again.`,
  'redaction-term-too-long': (p: { max: number }) =>
    `A text to redact exceeds the maximum of ${p.max} characters. Split it into several.`,
  'case-draft-empty': () =>
    'Cannot create a case: the conversation has no user action. Send a message first.',
  'case-turn-not-message': (p: { index: number }) =>
    `Cannot correct the turn at index ${p.index}: it is not a user message.`,
  'fork-point-invalid': (p: { seq: number }) =>
    `Cannot fork at event ${p.seq}: expected a user message or a later event of its turn.`,
  'fork-step-empty': () => 'The edited model step is empty: expected text or a call.',
  'fork-call-running': (p: { seq: number }) =>
    `Cannot fork at event ${p.seq}: another call of its model step is still running. Wait for it, or stop the turn.`,
  'fork-result-not-found': (p: { seq: number }) => `Cannot edit event ${p.seq}: it has no call result.`,
  'fork-edit-mismatch': (p: { seq: number; editType: string }) =>
    `Cannot edit event ${p.seq}: expected a ${p.editType === 'user' ? 'user message' : 'model step'}.`,
  'transcript-json-invalid': (p: { cause: unknown }) =>
    `The transcript is not valid JSON: ${formatCause(p.cause)}`,
  'transcript-messages-missing': () => 'The transcript JSON has neither "messages" nor "turns".',
  'transcript-too-long': (p: { length: number; max: number }) =>
    `Transcript length ${p.length} exceeds the maximum of ${p.max} characters.`,
  'transcript-too-many-items': (p: { count: number; max: number }) =>
    `The transcript has ${p.count} messages and calls, which exceeds the maximum of ${p.max}.`,
  'transcript-empty': () => 'No message was found in the transcript. Start each with "User:" or "AI:".',
  'model-request-missing': (p: { seq: number }) =>
    `Event ${p.seq} has no model request: no model generated it.`,
  'event-not-model-step': (p: { seq: number }) => `Event ${p.seq} is not a model step.`,
  'timeline-row-not-found': (p: { seq: number }) => `Event ${p.seq} has no row in the timeline.`,
  'sample-no-model-step': () => 'The conversation has no model step to sample.',
  'sample-step-out-of-range': (p: { number?: number; max: number }) =>
    `There is no model step ${p.number}: expected 1 to ${p.max}.`,
  'card-not-declared': (p: { path: string }) => `No mcp.json declares the card ${p.path}.`,
  'diagnostic-reported': (p: { diagnostic?: Pick<Diagnostic, 'message'> }) =>
    p.diagnostic?.message ?? 'The input is invalid.',
}
