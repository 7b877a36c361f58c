import type { Diagnostic } from '../diagnostics/index.ts'
import { formatCause, quote } from './format.ts'

const WRITE_ERROR_ADVICE: Record<string, string> = {
  EROFS:
    'It is on a read-only mount, such as a container’s. Make the change from outside, or mount it writable',
  ENOSPC: 'The disk is full',
  EBUSY: 'Another program has it open. Close it there',
  EPERM: 'Check that you have write permission, and that no other program has it open',
}

export const PROJECT_ERRORS = {
  'upload-unavailable': () => 'Cannot save an upload: mpsim is running with no data directory.',
  'upload-name-invalid': (p: { name: string }) =>
    `${quote(p.name)} is not a valid knowledge file name. Rename the file.`,
  'upload-name-conflict': (p: { name: string }) =>
    `The knowledge directory already contains ${p.name}. Replace it there, or rename this file.`,
  'upload-not-found': (p: { name: string }) =>
    `${p.name} is not an upload. To remove a file of the knowledge directory, delete it there.`,
  'document-number-invalid': (p: { value: unknown }) => `${quote(p.value)} is not a valid number.`,
  'document-date-invalid': (p: { value: unknown }) => `${quote(p.value)} is not a valid date.`,
  'document-not-object': () => 'a document must be an object.',
  'document-too-large': () => 'the document exceeds the maximum of 1 MB or 100 levels of nesting.',
  'document-id-invalid': () => '_id must be a string or a number.',
  'document-id-duplicate': (p: { id: string | number }) => `an earlier document has the _id ${p.id}.`,
  'document-invalid': (p: { unit: 'line' | 'document'; number?: number; cause: unknown }) =>
    `${p.unit === 'line' ? 'Line' : 'Document'} ${p.number}: ${formatCause(p.cause)}`,
  'document-json-invalid': (p: { diagnostic?: Diagnostic }) => `the text${p.diagnostic?.message}`,
  'export-file-not-found': (p: { file: string }) =>
    `${p.file} is not a file of the project. Specify a path relative to the directory of app.json.`,
  'config-invalid': (p: { name: string; cause: unknown }) =>
    `${p.name} is invalid: ${formatCause(p.cause)} Nothing was written.`,
  'config-not-editable': (p: { name: string }) =>
    `${p.name} is hidden, unreadable or a symlink that leaves its directory. Copy the mock instead.`,
  'json-key-duplicate': (p: { name: string; key: string }) =>
    `${p.name} has the key "${p.key}" twice. Remove one.`,
  'prompt-text-not-found': (p: { id: string }) =>
    `The project has no editable prompt text ${p.id}. Discard that edit.`,
  'description-required': (p: { name?: string }) =>
    `The platform requires a description of ${p.name}. It must not be empty.`,
  'prompt-text-too-long': (p: { characters: number; lines: number }) =>
    `The edit exceeds the maximum of ${p.characters} characters or ${p.lines} lines. Shorten it.`,
  'description-key-duplicate': (p: { name: string }) =>
    `${p.name} has a duplicate key on the path to this description. Remove one.`,
  'file-changed': (p: { name: string }) =>
    `${p.name} has changed since this edit began, so nothing was written. Reload the files.`,
  'path-is-symlink': (p: { path: string; target: string }) =>
    `${p.path} is a symlink to ${p.target}. To use that file, specify it directly.`,
  'path-case-mismatch': (p: { expected: string; actual: string }) =>
    `${p.expected} does not exist: the file on disk is named ${p.actual}.`,
  'init-nested-apps': (p: { directory: string; apps: string[] }) =>
    `${p.directory} contains Mini Programs in subdirectories. Specify the directory to add to: ${p.apps.join(', ')}.`,
  'init-app-json-missing': (p: { directory: string }) =>
    `${p.directory} has a project.config.json but no app.json. Specify its source directory.`,
  'init-path-not-directory': (p: { path: string }) => `${p.path} is a file: expected a directory.`,
  'init-path-outside-project': (p: { path: string }) =>
    `${p.path} is a symlink out of the project. Specify the directory that it resolves to.`,
  'init-files-exist': (p: { directory: string; names: string[] }) =>
    `${p.directory} already has ${p.names.join(', ')}. Choose another --name or directory.`,
  'init-key-duplicate': (p: { key: unknown }) =>
    `app.json has "${p.key}", or a key in it, twice. Remove one.`,
  'init-app-json-not-editable': (p: { path: string }) =>
    `${p.path} is unreadable, or a symlink that leaves its directory.`,
  'init-subpackage-not-independent': (p: { path: string; field: string }) =>
    `${p.path} would be in app.json's ${p.field}. A skill requires it to be "independent": true.`,
  'init-page-in-subpackage': (p: { page: string; field: string }) =>
    `${p.page} would be in app.json's ${p.field}. Choose another --name.`,
  'init-skill-duplicate': (p: { field: string }) =>
    `app.json's ${p.field} already has this name or path. Choose another --name.`,
  'init-too-many-skills': (p: { count: number }) =>
    `app.json declares ${p.count} skills, and the platform accepts no more. Remove one.`,
  'file-write-failed': (p: { name: string; systemCode: string; cause: unknown }) =>
    `${p.name} cannot be written (${p.systemCode}). ${WRITE_ERROR_ADVICE[p.systemCode] ?? 'Check that you have write permission'}.`,
  'api-not-found': (p: {
    name: string
    suggestions: string[]
    names: string[]
    nameCount: number
    diagnostics: Diagnostic[]
  }) => {
    const names = p.names.join(', ') + (p.nameCount > p.names.length ? ', …' : '')
    const advice = p.suggestions.length
      ? `Nearest: ${p.suggestions.join(', ')}`
      : `It has: ${names || 'none'}`
    return `The project has no atomic interface "${p.name}". ${advice}.`
  },
  'compiler-process-failed': (p: { file?: string; cause: unknown }) =>
    `mpsim's esbuild process failed twice while compiling ${p.file} (${Object(p.cause).message}). Try again.`,
}
