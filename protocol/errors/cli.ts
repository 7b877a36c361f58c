import { PRESET_RESPONSE_FORMS } from '../wx/dialog.ts'
import { formatCause, quote } from './format.ts'

const LISTEN_ERROR_REASONS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Choose another with --port, or --port 0 for any free one',
  EACCES: 'this user may not use the port. Choose another with --port',
  EADDRNOTAVAIL: "the address is not one of this machine's. Check --host",
  ENOTFOUND: 'the name does not resolve. Check --host',
}

const QUOTING_HINT = ' Put quotes around a path or text with spaces.'
const ARGS_HINT = `Expected a JSON object, such as --args '{"keyword":"latte"}'.`

const QUOTE_ESCAPING_HINT = String.raw`
If your shell removed the double quotes, escape them: "{\"keyword\":\"latte\"}" in cmd.exe, '{\"keyword\":\"latte\"}' in Windows PowerShell 5.`

/** Errors of the front ends: the command line, the HTTP server and the library. */
export const CLI_ERRORS = {
  'args-not-json': (p: { cause: unknown; hasQuotes: boolean }) =>
    `--args is not JSON: ${formatCause(p.cause)} ${ARGS_HINT}${p.hasQuotes ? '' : QUOTE_ESCAPING_HINT}`,
  'args-not-object': () => `--args is not an object. ${ARGS_HINT}`,
  'option-into-misplaced': () => 'It must directly follow a --type.',
  'conversation-project-mismatch': (p: { name: string; root: string }) =>
    `Conversation ${p.name} belongs to ${p.root}. Specify that project, or a new name.`,
  'conversation-profile-mismatch': (p: { id: string; profile: string }) =>
    `Conversation ${p.id} has profile ${p.profile}. Omit --profile, or specify a new name.`,
  'conversation-model-required': (p: { id: string; model: string }) =>
    `Conversation ${p.id} last used the model ${p.model}. Specify --model: that one, or offline.`,
  'deletion-unconfirmed': (p: { chatCount: number }) =>
    `--all would permanently delete ${p.chatCount} ${p.chatCount === 1 ? 'chat' : 'chats'}. Add --yes to confirm.`,
  'deletion-cancelled': () => 'Nothing was deleted.',
  'chat-not-listed': (p: { id: string }) =>
    `No listed chat has the id "${p.id}". Nothing was deleted. See \`mpsim chats list\`.`,
  'chats-list-usage': () =>
    '`chats list` accepts neither ids nor --all. To list one project, use --project DIR.',
  'chats-delete-usage': () => '`chats delete` requires either the ids of chats or --all.',
  'inspect-listen-failed': (p: { port: number; systemCode: string }) =>
    `Cannot listen for DevTools on port ${p.port} (${p.systemCode}). Specify another port for --inspect, or 0 for any.`,
  'option-fraction-invalid': () => 'Expected a fraction above 0 and at most 1, such as 0.8 or 80%.',
  'option-shard-invalid': () => 'Expected I/N with I from 1 to N, such as 2/4.',
  'option-required': (p: { option: string; required: string }) => `${p.option} requires ${p.required}.`,
  'options-conflict': (p: { first: string; second: string }) =>
    `Specify ${p.first} or ${p.second}, not both.`,
  'allow-with-live-network': () =>
    '--network live allows every request. To allow only the --allow hosts, omit it.',
  'output-file-exists': (p: { file: string }) =>
    `${p.file} exists. Specify a file with -o, which may be this one.`,
  'output-file-is-input': (p: { file: string }) =>
    `${p.file} is the recording itself. Specify another file with -o.`,
  'host-not-allowed': (p: { host: string; allowed: readonly string[] }) =>
    `Cannot revoke ${p.host}: the allowed hosts are ${p.allowed.join(', ') || 'none'}.`,
  'skill-name-reserved': () => 'Windows reserves it as a device name.',
  'skill-name-invalid': () => 'Expected at most 40 letters, digits, - or _, starting with a letter.',
  'init-failed': (p: { cause: unknown }) => `Nothing was written. ${formatCause(p.cause)}`,
  'model-duplicate': (p: { id: string }) =>
    `--model ${p.id} is specified twice. Results are keyed by model name.`,
  'command-unknown': (p: { name?: string; commands: string[]; hasExcessArguments: boolean }) =>
    `"${p.name}" is not a command. The commands are ${p.commands.join(', ')}.${p.hasExcessArguments ? QUOTING_HINT : ''}`,
  'argument-count-invalid': (p: { cause: unknown; usage: string; hasExcessArguments: boolean }) =>
    `${formatCause(p.cause)}${p.hasExcessArguments ? QUOTING_HINT : ''}\nUsage: ${p.usage}. Add --help for more.`,
  'option-integer-invalid': (p: { min: number; max: number }) =>
    `Expected an integer from ${p.min} to ${p.max}.`,
  'option-empty': () => 'It must not be empty.',
  'conversation-name-invalid': () =>
    'Expected at most 60 letters, digits, dots, dashes and underscores, starting with a letter or digit.',
  'option-answer-invalid': () =>
    `Expected API=RESPONSE, where RESPONSE is ${PRESET_RESPONSE_FORMS}, as in requestPayment=confirm.`,
  'option-allow-invalid': () => 'Expected a host, optionally after a method, such as "GET api.example.com".',
  'path-is-directory': () => 'it is a directory.',
  'output-file-unwritable': (p: { file: string; cause: unknown }) =>
    `Cannot write ${p.file}: ${formatCause(p.cause)} Choose another file.`,
  'recorded-project-not-found': (p: { name: string; root: string }) =>
    `The recording is of ${quote(p.name)}, which is neither in the working directory nor at ${p.root}. Specify its directory with --project.`,
  'recorded-model-unavailable': (p: { model: string; cause: unknown }) =>
    `The step was recorded with ${p.model}, which cannot be used here. ${formatCause(p.cause)} Or specify another with --model.`,
  'conversation-not-found': (p: { id: string }) =>
    `This project has no conversation ${p.id}. Specify the id and the --data-dir that mpsim chat printed.`,
  'browser-path-invalid': (p: { path: string }) =>
    `MPSIM_BROWSER is ${p.path}, which does not exist. Set it to the full path of Chrome or Chromium.`,
  'browser-not-found': () =>
    'No Chrome, Chromium or Edge was found. Install one (https://www.google.com/chrome, or `apt install chromium`), or set MPSIM_BROWSER to its full path.',
  'path-not-file': () => 'it is not a file.',
  'file-not-found': () => 'there is no such file.',
  'attachment-failed': (p: { file: string; cause: unknown }) =>
    `Cannot attach ${p.file}: ${formatCause(p.cause)}`,
  'listen-failed': (p: { host: string; port: number; systemCode: string; cause: unknown }) =>
    `Cannot listen on ${p.host}:${p.port}: ${formatCause(LISTEN_ERROR_REASONS[p.systemCode] ?? p.cause)}`,
  'model-function-reply-invalid': (p: { reply: unknown }) =>
    `it returned ${quote(p.reply)}. Return a string, or { text, calls }.`,
  'library-options-invalid': (p: { method: string; cause: string }) =>
    `Invalid options for ${p.method}().\n${p.cause}`,
  'open-target-missing': () => 'There is nothing to open. To open the home page, pass no argument.',
  'simulation-closed': () => 'This simulation is closed. Start another.',
  'open-target-has-no-page': (p: { target: unknown }) => `${quote(p.target)} leads to no page.`,
}
