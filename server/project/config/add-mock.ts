import { existsSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { editPreservingBom, readEditableFile } from '../editable-file.ts'
import { parseJsonFile } from '../json/file.ts'
import { replaceFiles, runFileWrite } from '../write.ts'
import { validateConfig } from './schema.ts'

/** Inserts `text` as the first item of `parent`, with the file's formatting. Existing bytes are unchanged. */
function prependJsonItem(json: string, parent: Node, text: string, indentUnit: string): string {
  const newline = json.match(/\r\n?|\n/)?.[0] ?? '\n'
  const line = json.slice(json.lastIndexOf('\n', parent.offset) + 1)
  const lineStart = newline + line.match(/^[ \t]*/)?.[0]
  // A comment after the opening bracket applies to the whole array, so it stays there.
  const [opening = ''] = json.slice(parent.offset).match(/^.([ \t]*\/\/.*)?/) ?? []
  const offset = parent.offset + opening.length
  const rest = json.slice(offset)
  const comma = parent.children?.length ? ',' : ''
  const separator = /^[ \t]*[\r\n]/.test(rest) ? '' : lineStart + (comma && indentUnit)
  return (
    json.slice(0, offset) + `\n${text}`.replaceAll('\n', lineStart + indentUnit) + comma + separator + rest
  )
}

function insertMock(json: string, mock: unknown): string {
  const indentUnit = json.match(/^[ \t]+(?=")/m)?.[0] ?? '  '
  const root = parseTree(json) as Node
  const list = findNodeAtLocation(root, ['mocks'])
  if (list) return prependJsonItem(json, list, JSON.stringify(mock, null, indentUnit), indentUnit)
  return prependJsonItem(json, root, `"mocks": ${JSON.stringify([mock], null, indentUnit)}`, indentUnit)
}

function readConfigText(name: string, json: string, wrap = (value: unknown) => value) {
  const diagnostics: Diagnostic[] = []
  const parsed = parseJsonFile(name, json.replace(/^\ufeff/, ''), diagnostics)
  if (!parsed) throw new MpsimError('diagnostic-reported', { diagnostic: diagnostics[0] })
  const { data, error } = validateConfig(wrap(parsed.value))
  if (error) throw new MpsimError('config-invalid', { name, cause: error.issues[0] })
  return { value: parsed.value, mocks: data.mocks ?? [] }
}

/** Inserts the mock first, since the first matching mock is used. Creates the file at `path` if it is missing. */
export function addMock(path: string, mockJson: string): void {
  const { value: mock } = readConfigText('The mock', mockJson, (value) => ({ mocks: [value] }))
  const name = basename(path)
  if (!existsSync(path))
    return runFileWrite(name, () => writeFileSync(path, insertMock('{}\n', mock), { flag: 'wx' }))
  const file = readEditableFile(dirname(path), name, 'json')
  if (!file) throw new MpsimError('config-not-editable', { name })
  const before = readConfigText(name, file.raw).mocks
  const raw = editPreservingBom(file.raw, (json) => insertMock(json, mock))
  const after = readConfigText(name, raw).mocks
  if (after.length !== before.length + 1) throw new MpsimError('json-key-duplicate', { name, key: 'mocks' })
  if (JSON.stringify(after[0]) !== JSON.stringify(before[0])) replaceFiles([{ file, raw }])
}
