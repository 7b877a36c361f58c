import { randomUUID } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { removePath, renamePath } from '../../bin/setup/files.js'
import { MpsimError } from '../../protocol/errors/index.ts'
import { isIgnoredFile, type Knowledge, validateKnowledgeFile } from '../project/knowledge.ts'

/** Characters and names that some operating system rejects, or interprets as a path or a device. */
const INVALID_NAME_PATTERN = /[\\/:*?"<>|\p{Cc}]|^(con|prn|aux|nul|com\d|lpt\d)\./iu

/** Compares as Windows and macOS do, ignoring case and Unicode normalization. */
const isSameFileName = (a: string, b: string) => a.normalize().toLowerCase() === b.normalize().toLowerCase()

export function saveUpload({ uploads, files }: Knowledge, name: string, bytes: Uint8Array): void {
  if (!uploads) throw new MpsimError('upload-unavailable')
  if (INVALID_NAME_PATTERN.test(name) || isIgnoredFile(name) || Buffer.byteLength(name) > 255)
    throw new MpsimError('upload-name-invalid', { name })
  const existing = files.find((file) => isSameFileName(file.name, name))
  if (existing && !existing.uploaded) throw new MpsimError('upload-name-conflict', { name: existing.name })
  const validationError = validateKnowledgeFile(
    name,
    bytes.length,
    files.filter((it) => !it.problem && it !== existing).length,
  )
  if (validationError) throw new MpsimError('diagnostic-reported', { diagnostic: validationError })

  mkdirSync(uploads, { recursive: true, mode: 0o700 })
  const temporaryPath = join(uploads, `.${randomUUID()}`)
  writeFileSync(temporaryPath, bytes, { mode: 0o600 })
  renamePath(temporaryPath, existing?.path ?? join(uploads, name))
}

export function removeUpload({ files, cache }: Knowledge, name: string): void {
  const file = files.find((it) => it.uploaded && it.name === name)
  if (!file) throw new MpsimError('upload-not-found', { name })
  removePath(file.path)
  if (cache) removePath(join(cache, name))
}
