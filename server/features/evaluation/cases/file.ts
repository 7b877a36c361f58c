import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import {
  COLLECTION_STYLE,
  CORE_SCHEMA,
  EVENT_ID,
  getScalarValue,
  load,
  mergeTag,
  parseEvents,
  SCALAR_STYLE,
} from 'js-yaml'
import { visit } from 'jsonc-parser'
import type { core } from 'zod/mini'
import type { Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import type { Lookalike } from '../../../../protocol/errors/evaluation.ts'
import { formatSuggestion } from '../../../../protocol/errors/format.ts'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import { isObject } from '../../../../protocol/json.ts'
import { parseJsonFile } from '../../../project/json/file.ts'
import { validateShape } from '../../../project/json/shape.ts'
import { createLineFinder } from '../../../project/lines.ts'
import { getEditDistance } from '../../../project/misspelling.ts'
import { readSourceFile } from '../../../project/snapshot.ts'
import { toItemList } from './expectations.ts'
import { CASE_FILE_VERSION, type Case, caseFileSchema, listValidKeys } from './schema.ts'

export function findNearestName(name: string, candidates: Iterable<string>): string | undefined {
  const [nearest] = Array.from(candidates, (candidate) => ({
    candidate,
    distance: getEditDistance(name, candidate),
  })).toSorted((a, b) => a.distance - b.distance)
  return nearest?.candidate
}

export const suggestNearestName = (name: string, candidates: Iterable<string>): string =>
  formatSuggestion(findNearestName(name, candidates))

const LOOKALIKE_SYNTAX =
  /(?<=^[ -]{0,200}(?:[a-z]{1,20}:?)?)[\u00a0\u3000：]|(?<=["'\]}] ?)，|，(?= ?[a-z]+: )/im
const SEPARATOR = /[，、；]/
const FULL_WIDTH_QUOTES = /^(“.*”|‘.*’|＂.*＂|［.*］|【.*[,，、].*】)$/s

/** Keys whose values are lists of names or texts. */
const LIST_KEYS = new Set('chooses calls never reply card page has lacks allowErrors tags'.split(' '))
/** Keys whose values are arbitrary project data. */
const DATA_KEYS = new Set('args query payload fixture fixtures entities checklist'.split(' '))

/** Explains a parse error: the parser reports an indentation error some lines after a lookalike. */
function findLookalike(source: string): Lookalike | undefined {
  const found = LOOKALIKE_SYNTAX.exec(source)
  return found ? { line: createLineFinder(source)(found.index), character: found[0] } : undefined
}

interface Collection {
  isMapping: boolean
  isFlow: boolean
  isData: boolean
  /** Of a mapping, its current key. Of a sequence, the key whose value it is. */
  key: string
  nodeCount: number
}

function checkPlainScalar(
  text: string,
  { isMapping, isFlow, isData, key }: Collection,
): MpsimError | undefined {
  if (isData || !LIST_KEYS.has(key)) return undefined
  const [separator] = (!isMapping && isFlow && SEPARATOR.exec(text)) || []
  if (separator) {
    return new MpsimError('case-separator-full-width', { separator, key, text })
  }
  if (key === 'lacks' && FULL_WIDTH_QUOTES.test(text))
    return new MpsimError('case-quotes-full-width', { text })
}

interface SourceError {
  line: number
  cause: MpsimError
}

/** Finds valid YAML in which full-width punctuation was probably meant as syntax. */
export function findFullWidthPunctuation(source: string): SourceError | undefined {
  const stack: Collection[] = []
  for (const event of parseEvents(source, {})) {
    if (event.type === EVENT_ID.DOCUMENT) continue
    if (event.type === EVENT_ID.POP) {
      stack.pop()
      continue
    }
    const parent = stack.at(-1)
    const isKey = parent?.isMapping && parent.nodeCount++ % 2 === 0
    if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
      const { key = '', isData = false } = parent ?? {}
      stack.push({
        isMapping: event.type === EVENT_ID.MAPPING,
        isFlow: event.style === COLLECTION_STYLE.FLOW,
        isData: isData || DATA_KEYS.has(key),
        key,
        nodeCount: 0,
      })
    } else if (parent && event.type === EVENT_ID.SCALAR) {
      const text = getScalarValue(source, event)
      if (isKey) parent.key = text
      const error = !isKey && event.style === SCALAR_STYLE.PLAIN && checkPlainScalar(text, parent)
      if (error) return { line: createLineFinder(source)(event.valueStart), cause: error }
    }
  }
}

/** JSON keeps only the last of two equal keys, so the expectation under the first would be lost. */
export function findDuplicateJsonKey(source: string): SourceError | undefined {
  const stack: Set<string>[] = []
  let error: SourceError | undefined
  visit(source, {
    onObjectBegin: () => void stack.push(new Set()),
    onObjectEnd: () => void stack.pop(),
    onObjectProperty(key, _offset, _length, lineIndex) {
      if (stack.at(-1)?.has(key))
        error ??= { line: lineIndex + 1, cause: new MpsimError('case-key-duplicate', { key }) }
      stack.at(-1)?.add(key)
    },
  })
  return error
}

/** YAML aliases can expand a small file to a very large value. */
const MAX_VALUE_COUNT = 5_000_000
const MAX_CHARACTER_COUNT = 100_000_000
const MAX_MERGED_KEYS = 500_000
const MAX_DEPTH = 100

function checkSize(root: unknown): void {
  let count = 0
  let characters = 0
  const visitValue = (value: unknown, depth: number) => {
    if (++count > MAX_VALUE_COUNT || depth > MAX_DEPTH) {
      throw new MpsimError('case-file-too-complex', { maxValues: MAX_VALUE_COUNT, maxDepth: MAX_DEPTH })
    }
    if (typeof value === 'string') characters += value.length
    if (characters > MAX_CHARACTER_COUNT)
      throw new MpsimError('case-file-aliases-too-large', { max: MAX_CHARACTER_COUNT })
    if (typeof value !== 'object' || !value) return
    if (!Array.isArray(value)) for (const key of Object.keys(value)) characters += key.length
    for (const child of Object.values(value)) visitValue(child, depth + 1)
  }
  visitValue(root, 0)
}

export const isJsonFile = (file: string): boolean => /\.jsonc?$/i.test(file)
export const isDataFile = (file: string): boolean => isJsonFile(file) || /\.ya?ml$/i.test(file)

/** Parses a YAML or JSON file. */
export function readDataFile(file: string): unknown {
  const source = readSourceFile(file, file)
  if (typeof source !== 'string') throw new MpsimError('diagnostic-reported', { diagnostic: source })
  if (isJsonFile(file)) {
    const diagnostics: Diagnostic[] = []
    const json = parseJsonFile(file, source, diagnostics)
    if (json) return checkSource(json.value, file, () => findDuplicateJsonKey(source))
    throw new MpsimError('case-file-not-json', {
      diagnostic: diagnostics[0],
      lookalike: findLookalike(source),
    })
  }
  return parseYaml(source, file)
}

/** A directory of cases also holds other data files, whose source is not checked. */
function checkSource(value: unknown, file: string, findError: () => SourceError | undefined): unknown {
  const error = isObject(value) && 'cases' in value && !('format' in value) && findError()
  if (error) throw new MpsimError('case-file-source-invalid', { file, ...error })
  return value
}

export function parseYaml(source: string, file: string): unknown {
  let value: unknown
  try {
    value = load(source, { schema: CORE_SCHEMA.withTags(mergeTag), maxTotalMergeKeys: MAX_MERGED_KEYS })
    checkSize(value)
  } catch (error) {
    throw new MpsimError('case-file-not-yaml', { file, cause: error, lookalike: findLookalike(source) })
  }
  return checkSource(value, file, () => findFullWidthPunctuation(source))
}

export const formatKeyPath = (path: PropertyKey[]): string =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '')

/** Formats a zod issue. For a union, it reports the alternative that matched the value most closely. */
export function describeIssue(issue: core.$ZodIssue, parentPath: PropertyKey[] = []): string {
  const path = [...parentPath, ...issue.path]
  if (issue.code === 'invalid_union') {
    const getMatchScore = (it: core.$ZodIssue) => 2 * it.path.length + Number(it.code !== 'invalid_type')
    const [closest] = issue.errors.flat().toSorted((a, b) => getMatchScore(b) - getMatchScore(a))
    if (closest) return describeIssue(closest, path)
  }
  const advice = /expected string, received (number|boolean)/.test(issue.message) ? '. Put it in quotes' : ''
  const nearest =
    issue.code === 'unrecognized_keys' ? suggestNearestName(issue.keys[0] ?? '', listValidKeys(path)) : ''
  return `${formatKeyPath(path) || 'the file'}: ${issue.message}${advice}.${nearest}`
}

/** `pendingAttachments` are relative paths that do not exist yet, and will be written with `file`. */
export function parseCases(value: unknown, file: string, pendingAttachments: readonly string[] = []): Case[] {
  if (isObject(value) && typeof value.version === 'number' && value.version > CASE_FILE_VERSION) {
    throw new MpsimError('case-file-version-unsupported', { file, version: value.version })
  }
  const { data, error } = validateShape(caseFileSchema, value)
  if (!data)
    throw new MpsimError('case-file-invalid', {
      file,
      cause: describeIssue(error.issues[0] as core.$ZodIssue),
    })

  const { fixtures = {} } = data
  return data.cases.map(({ name, turns, ...overrides }, index) => {
    const { fixture = {}, repeat, threshold = 1 } = { ...data, ...overrides }
    if (typeof fixture === 'string' && !Object.hasOwn(fixtures, fixture)) {
      throw new MpsimError('case-fixture-not-found', {
        file,
        index,
        fixture,
        nearestName: findNearestName(fixture, Object.keys(fixtures)),
      })
    }
    const missingAttachment = turns
      .flatMap(({ attach }) => toItemList(attach))
      .find((path) => !pendingAttachments.includes(path) && !existsSync(resolve(dirname(file), path)))
    if (missingAttachment)
      throw new MpsimError('case-attachment-not-found', { file, index, path: missingAttachment })
    return {
      name: name ?? turns[0]?.user ?? `case ${index + 1}`,
      fixture: typeof fixture === 'string' ? (fixtures[fixture] ?? {}) : fixture,
      repeat,
      threshold,
      turns,
      directory: dirname(file),
    }
  })
}
