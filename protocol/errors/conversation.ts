import { type LocalizedText, localize } from '../i18n.ts'
import { formatCause, quote } from './format.ts'

export const CONVERSATION_ERRORS = {
  'dialog-choice-invalid': (p: { index: number }) => `The dialog has no choice at index ${p.index}.`,
  'dialog-response-too-long': (p: { max: number }) =>
    `The dialog response exceeds the maximum of ${p.max} characters.`,
  'dialog-switch-invalid': (p: { label: LocalizedText; value: string }) =>
    `Invalid value ${quote(p.value)} for the switch "${localize(p.label, 'en')}": expected on or off.`,
  'dialog-not-open': (p: { id: string }) => `Cannot respond to dialog ${p.id}: it is not open.`,
  'call-not-paused': (p: { id: string }) => `Cannot resume call ${p.id}: it is not paused.`,
  'json-too-deep': (p: { max: number }) => `JSON nesting exceeds the maximum depth of ${p.max}.`,
  'storage-value-invalid': (p: { key: string; cause: unknown }) =>
    `Nothing was stored. The value of "${p.key}" is not valid JSON: ${formatCause(p.cause)}`,
  'storage-key-exists': (p: { key: string }) => `Nothing was stored. The key "${p.key}" already exists.`,
  'storage-value-changed': (p: { key: string }) =>
    `Nothing was stored. The value of "${p.key}" has changed since it was read.`,
  'storage-quota-exceeded': (p: { key: string; errMsg: string }) =>
    `Nothing was stored. The value of "${p.key}" exceeds a storage quota: ${p.errMsg}.`,
  'entry-point-not-found': (p: { entryPoint: object }) =>
    `This conversation has no entry point ${quote(p.entryPoint)}.`,
  'project-code-missing': (p: { name: string }) =>
    `This is a recording of ${p.name}, whose code is not loaded. Open it in that project to continue.`,
  'turn-not-running': () => 'Cannot continue the turn: no turn is running.',
  'api-not-declared': (p: { name: string }) => `No mcp.json declares the atomic interface "${p.name}".`,
  'login-code-invalid': () =>
    'Invalid login code: expected the 32 characters that wx.login returns in DevTools.',
  'environment-not-found': (p: { name: string; names: string[] }) =>
    `The config has no environment "${p.name}". ${p.names.length ? `Expected one of ${p.names.join(', ')}.` : 'Add it under "environments" in mpsim.config.json.'}`,
  'conversation-unavailable': (p: { id: string }) =>
    `Conversation ${p.id} does not exist in this project, or another mpsim has it open.`,
  'conversation-in-use': (p: { id: string }) =>
    `Cannot delete conversation ${p.id}: it is open in a tab. Switch that tab to another chat first.`,
  'socket-message-not-json': () => 'The message is not JSON.',
  'procedure-not-found': (p: { name: string }) => `There is no procedure "${p.name}".`,
  'procedure-input-invalid': (p: { issues: string }) => p.issues,
}
