import { hash } from 'node:crypto'
import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { isObject, isTooDeep } from '../../../protocol/json.ts'
import {
  CLOUD_LIMITS,
  type DocumentChange,
  type DocumentId,
  isDocumentId,
  type StoredDocument,
} from '../../../protocol/wx/cloud.ts'
import { parseJsonFile } from '../json/file.ts'
import type { ProjectLocation } from '../location.ts'
import { isPrivateFile, isVisibleInRoot, toProjectPath } from '../paths.ts'
import { readSourceFile } from '../snapshot.ts'

function toNumber(digits: unknown): number {
  const number = Number(digits)
  if (!Number.isFinite(number)) throw new MpsimError('document-number-invalid', { value: digits })
  return number
}

/** Decoders for the wrapper keys of MongoDB's extended JSON. Each receives the wrapped value. */
const EXTENDED_JSON_DECODERS: Record<string, (value: unknown) => unknown> = {
  $oid: String,
  $numberInt: toNumber,
  $numberDouble: toNumber,
  $numberDecimal: toNumber,
  // An unsafe integer stays a string, since a number would lose precision.
  $numberLong: (digits) => (Number.isSafeInteger(toNumber(digits)) ? Number(digits) : String(digits)),
  $date(time) {
    const $date = time === null ? null : new Date(time as string).toJSON()
    if (!$date) throw new MpsimError('document-date-invalid', { value: time })
    return { $date }
  },
}

function decodeExtendedJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decodeExtendedJson)
  if (!isObject(value)) return value
  const entries = Object.entries(value).map(([key, child]) => [key, decodeExtendedJson(child)] as const)
  const [[key, child] = [''], second] = entries
  return !second && Object.hasOwn(EXTENDED_JSON_DECODERS, key)
    ? EXTENDED_JSON_DECODERS[key]?.(child)
    : Object.fromEntries(entries)
}

function toDocument(value: unknown, defaultId: DocumentId): StoredDocument {
  if (!isObject(value)) throw new MpsimError('document-not-object')
  if (isTooDeep(value, 100) || JSON.stringify(value).length > CLOUD_LIMITS.documentBytes)
    throw new MpsimError('document-too-large')
  const { _id = defaultId, ...fields } = decodeExtendedJson(value) as Partial<StoredDocument>
  if (!isDocumentId(_id)) throw new MpsimError('document-id-invalid')
  return { _id, ...fields }
}

type DocumentSource = [unit: 'line' | 'document', number: number, read: () => unknown]

/** Part of the hash that generates a document's `_id`, so it must not change. */
const ID_SEED_PREFIXES = { line: 'Line', document: 'Document' }

function toDocuments(items: DocumentSource[], salt: string, defaultId?: DocumentId): StoredDocument[] {
  const ids = new Set<unknown>()
  return items.map(([unit, number, read]) => {
    try {
      const document = toDocument(
        read(),
        defaultId ?? hash('md5', `${salt}${ID_SEED_PREFIXES[unit]} ${number}`),
      )
      if (ids.has(document._id)) throw new MpsimError('document-id-duplicate', { id: document._id })
      ids.add(document._id)
      return document
    } catch (error) {
      throw new MpsimError('document-invalid', { unit, number, cause: error })
    }
  })
}

const toDocumentSources = (values: unknown[]) =>
  values.map((value, index): DocumentSource => ['document', index + 1, () => value])

/** Throws with the line number of a syntax error, unless `text` is a single line of a larger file. */
function parseExportJson(text: string, isSingleLine: boolean): unknown {
  const diagnostics: Diagnostic[] = []
  const json = parseJsonFile('', text, diagnostics)
  if (json) return json.value
  const cause = new MpsimError('document-json-invalid', { diagnostic: diagnostics[0] })
  throw isSingleLine
    ? cause
    : new MpsimError('document-invalid', { unit: 'line', number: diagnostics[0]?.line, cause })
}

/**
 * Parses `source` as JSON lines, as the cloud console exports them, or as a JSON array or object. A document with
 * no `_id` gets `defaultId`, or else a hash of `salt`. Throws with the location of the first error.
 */
export function parseCloudDocuments(source: string, salt: string, defaultId?: DocumentId): StoredDocument[] {
  const text = source.replace(/^\uFEFF/, '')
  const lines = [...text.split(/\r\n?|\n/).entries()].filter(([, line]) => !/^\s*(\/\/|$)/.test(line))
  const isJsonLines = lines.length === 0 || /^\s*\{.*\}/s.test(lines[0]?.[1] ?? '')
  const items = isJsonLines
    ? lines.map(([index, line]): DocumentSource => ['line', index + 1, () => parseExportJson(line, true)])
    : toDocumentSources([parseExportJson(text, false)].flat())
  return toDocuments(items, salt, defaultId)
}

function readExport({ directory, root }: ProjectLocation, file: string): string {
  const path = join(root, file)
  const realPath = existsSync(path) && realpathSync.native(path)
  if (!realPath || !isVisibleInRoot(directory, realPath) || isPrivateFile(realPath))
    throw new MpsimError('export-file-not-found', { file })
  const source = readSourceFile(path, file)
  if (typeof source !== 'string') throw new MpsimError('diagnostic-reported', { diagnostic: source })
  return source
}

/** Reads the config's `cloud.collections`. A collection with any error is skipped entirely. */
export function readCloudCollections(
  location: ProjectLocation,
  configured: Record<string, string | unknown[]>,
  diagnostics: Diagnostic[],
): DocumentChange[] {
  return Object.entries(configured).flatMap(([collection, source]) => {
    const file = typeof source === 'string' ? toProjectPath(source) : undefined
    try {
      const put = Array.isArray(source)
        ? toDocuments(toDocumentSources(source), collection)
        : parseCloudDocuments(readExport(location, file as string), collection)
      return [{ collection, put, removed: [] }]
    } catch (error) {
      const message = `The collection "${collection}" starts empty. ${(error as Error).message}`
      diagnostics.push(createDiagnostic('cloud-export-invalid', message, { file }))
      return []
    }
  })
}
