import { deepStrictEqual } from 'node:assert'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import {
  COLLECTION_STYLE_FLOW,
  CORE_SCHEMA,
  dump,
  EVENT_ID,
  getScalarValue,
  load,
  parseEvents,
} from 'js-yaml'
import { applyEdits, type Edit, format, modify, parse } from 'jsonc-parser'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { type FileReplacement, replaceFiles } from '../../../project/write.ts'
import { toItemList } from '../cases/expectations.ts'
import { isDataFile, isJsonFile, parseCases, parseYaml, readDataFile } from '../cases/file.ts'
import type { RawCaseFile } from '../cases/schema.ts'
import { getAttachmentPath } from './user-actions.ts'

/** Nesting depth of an expected call's `args` in a case file. Values at this depth or deeper use YAML flow style. */
const INLINE_DEPTH = 8

type CaseAddition = Required<Pick<RawCaseFile, 'cases' | 'fixtures'>>

export const toYaml = (value: unknown, depth = 0): string =>
  dump(value, { lineWidth: -1, noRefs: true, flowLevel: INLINE_DEPTH - depth, flowBracketPadding: true })

interface TopLevelEntry {
  key: string
  keyOffset: number
  /** For a sequence or mapping value: its start offset, and whether it uses flow style. */
  valueOffset?: number
  isFlow?: boolean
}

function listTopLevelEntries(text: string): TopLevelEntry[] {
  const entries: TopLevelEntry[] = []
  let [depth, nodeCount] = [0, 0]
  for (const event of parseEvents(text, {})) {
    const entry = entries.at(-1)
    const isCollection = event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE
    // The document and its map are the first two levels.
    if (depth === 2 && event.type !== EVENT_ID.POP && nodeCount++ % 2 === 0) {
      if (event.type === EVENT_ID.SCALAR)
        entries.push({ key: getScalarValue(text, event), keyOffset: event.valueStart })
    } else if (depth === 2 && isCollection && entry) {
      Object.assign(entry, { valueOffset: event.start, isFlow: event.style === COLLECTION_STYLE_FLOW })
    }
    if (isCollection || event.type === EVENT_ID.DOCUMENT) depth++
    if (event.type === EVENT_ID.POP) depth--
  }
  return entries
}

const findLineStart = (text: string, offset: number) => text.lastIndexOf('\n', offset) + 1

/**
 * Appends `addition` to the collection under the top-level `key`, changing no other line. `text` must end in a
 * newline.
 */
function extendYaml(text: string, key: string, addition: object, eol: string): string {
  const entries = listTopLevelEntries(text)
  const index = entries.findIndex((entry) => entry.key === key)
  const { valueOffset, isFlow } = entries[index] ?? {}
  const formatLines = (yaml: string, indent = '') => yaml.replace(/^(?=.)/gm, indent).replaceAll('\n', eol)
  if (valueOffset === undefined) return text + eol + formatLines(toYaml({ [key]: addition }))
  const insertText = (offset: number, added: string) => text.slice(0, offset) + added + text.slice(offset)
  if (isFlow) return insertText(valueOffset + 1, `${JSON.stringify(addition).slice(1, -1)}, `)

  const next = entries[index + 1]
  const block = text.slice(0, next && findLineStart(text, next.keyOffset)).split(/(?<=\n)/)
  // Trailing blank lines and unindented comments belong to the next entry.
  const lastIndex = block.findLastIndex((line) => line.trim() && !line.startsWith('#'))
  const indent = /^ */.exec(text.slice(findLineStart(text, valueOffset)))?.[0]
  return insertText(block.slice(0, lastIndex + 1).join('').length, formatLines(toYaml(addition, 1), indent))
}

function appendYaml(text: string, { cases, fixtures }: CaseAddition, eol: string): string {
  const extended = extendYaml(text.endsWith('\n') ? text : text + eol, 'cases', cases, eol)
  return Object.keys(fixtures).length ? extendYaml(extended, 'fixtures', fixtures, eol) : extended
}

function appendJson(text: string, { cases, fixtures }: CaseAddition, eol: string): string {
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  '
  const changes = [
    ...cases.map((value) => ({ path: ['cases', -1], value })),
    ...Object.entries(fixtures).map(([name, value]) => ({ path: ['fixtures', name], value })),
  ]
  // The formatting option of `modify` would also reformat the line before the inserted text.
  const formatEdit = (edit: Edit): Edit => {
    const [, comma, added = ''] = /^(,?)(.*)$/s.exec(edit.content) ?? []
    const formatted = applyEdits(
      added,
      format(added, undefined, { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol }),
    )
    const margin = indent.repeat(added.startsWith('"fixtures": ') ? 1 : 2)
    return { ...edit, content: comma + `${eol}${formatted}`.replaceAll(eol, eol + margin) }
  }
  return changes.reduce(
    (json, { path, value }) => applyEdits(json, modify(json, path, value, {}).map(formatEdit)),
    text,
  )
}

/**
 * Copies the file-level defaults into each new case, and renames the fixtures whose names `existing` already uses.
 */
function createAddition(
  existing: RawCaseFile,
  { cases, fixtures = {}, $schema: _, version: __, ...defaults }: RawCaseFile,
): CaseAddition {
  const usedNames = new Set(Object.keys(existing.fixtures ?? {}))
  const names = new Map<unknown, string>()
  for (const name of Object.keys(fixtures)) {
    let uniqueName = name
    for (let count = 2; usedNames.has(uniqueName); count++) uniqueName = `${name} ${count}`
    usedNames.add(uniqueName)
    names.set(name, uniqueName)
  }
  return {
    cases: cases
      .map((testCase) => ({ ...defaults, ...testCase }))
      .map((testCase) =>
        names.has(testCase.fixture) ? { ...testCase, fixture: names.get(testCase.fixture) } : testCase,
      ),
    fixtures: Object.fromEntries(Object.entries(fixtures).map(([name, it]) => [names.get(name), it])),
  }
}

/** Returns `text` with the cases of `incoming` added. Preserves comments, layout, BOM and line endings. */
export function appendCases(
  file: string,
  text: string,
  existing: RawCaseFile,
  incoming: RawCaseFile,
): string {
  const body = text.replace(/^\ufeff/, '')
  const addition = createAddition(existing, incoming)
  const [append, read] = isJsonFile(file)
    ? [appendJson, parse]
    : [appendYaml, (yaml: string) => load(yaml, { schema: CORE_SCHEMA })]
  // A flow-style sequence receives the new cases at the front, so the order of cases is ignored.
  const normalizeCases = ({ cases, fixtures = {}, ...rest }: RawCaseFile) =>
    JSON.parse(JSON.stringify([rest, fixtures, cases.map((testCase) => JSON.stringify(testCase)).toSorted()]))
  const expected = {
    ...existing,
    cases: [...existing.cases, ...addition.cases],
    fixtures: { ...existing.fixtures, ...addition.fixtures },
  }
  try {
    const extended = append(body, addition, body.includes('\r\n') ? '\r\n' : '\n')
    deepStrictEqual(normalizeCases(read(extended)), normalizeCases(expected))
    return text.slice(0, text.length - body.length) + extended
  } catch (cause) {
    throw new MpsimError('case-file-layout-unsupported', { file, cause })
  }
}

function validateCaseFile(value: unknown, file: string, pendingAttachments?: string[]): RawCaseFile {
  parseCases(value, file, pendingAttachments)
  return value as RawCaseFile
}

function buildFileText(file: string, yaml: string, incoming: RawCaseFile): string {
  const target = readTargetCaseFile(file)
  if (target) return appendCases(file, target.text, target.old, incoming)
  return isJsonFile(file) ? `${JSON.stringify(incoming, null, 2)}\n` : yaml
}

const createReplacement = (name: string, raw: FileReplacement['raw']): FileReplacement => ({
  file: { name, realPath: existsSync(name) ? realpathSync(name) : name },
  raw,
})

/** Returns the text and cases of `file`, or undefined if it is missing or blank. Throws if it is not a case file. */
export function readTargetCaseFile(file: string): { text: string; old: RawCaseFile } | undefined {
  if (!isDataFile(file)) throw new MpsimError('case-file-name-invalid', { file })
  const text = existsSync(file) ? readFileSync(file, 'utf8') : ''
  return text.trim() ? { text, old: validateCaseFile(readDataFile(file), file) } : undefined
}

/** Lists the conversation's files, each with its path relative to a case file's directory. */
export const listAttachments = ({ snapshot }: Conversation): { path: string; bytes: Uint8Array }[] =>
  snapshot.events.flatMap((event) => {
    const bytes = event.type === 'file' && snapshot.assets.get(event.file.path)?.bytes
    return bytes ? { path: getAttachmentPath(event.file), bytes } : []
  })

/**
 * Appends the cases in `yaml` to `file`, and writes the attachments that they reference. `validatePath` throws to
 * reject an attachment's path.
 */
export function saveCases(
  file: string,
  yaml: string,
  conversation: Conversation,
  validatePath = (path: string) => path,
): void {
  const files = listAttachments(conversation)
  const incoming = validateCaseFile(
    parseYaml(yaml, 'The case'),
    join(dirname(file), '(the new case)'),
    files.map(({ path }) => path),
  )
  const text = buildFileText(file, yaml, incoming)
  const referencedPaths = new Set(
    incoming.cases.flatMap(({ turns }) => turns.flatMap(({ attach }) => toItemList(attach))),
  )
  const attachments = files
    .filter(({ path }) => referencedPaths.has(path))
    .map(({ path, bytes }) => createReplacement(validatePath(join(dirname(file), path)), bytes))
  replaceFiles([...attachments, createReplacement(file, text)])
}
