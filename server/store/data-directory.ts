import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import envPaths from 'env-paths'
import { type ParseError, parse } from 'jsonc-parser'
import type { z } from 'zod'
import { removePath, renamePath } from '../../bin/setup/files.js'
import { MpsimError } from '../../protocol/errors/index.ts'

export const getDataDirectory = (directory?: string): string =>
  resolve(directory || process.env.MPSIM_DATA_DIR || envPaths('mpsim', { suffix: '' }).data)

export function createPrivateDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true })
  // The mode of a non-empty directory, such as a home directory, must not be changed.
  if (readdirSync(directory).length === 0) chmodSync(directory, 0o700)
}

/** Writes atomically, with mode 0600: a crash leaves either the old file or the new one. */
export function writePrivateFile(file: string, value: unknown): void {
  const temporaryFile = `${file}.${process.pid}.tmp`
  try {
    writeFileSync(temporaryFile, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true })
    renamePath(temporaryFile, file)
  } finally {
    removePath(temporaryFile)
  }
}

/** These files hold secrets, so an error never quotes them. */
export function readPrivateFile<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  if (!existsSync(file)) return undefined
  const errors: ParseError[] = []
  const text = new TextDecoder().decode(readFileSync(file))
  const { data, error } = schema.safeParse(parse(text, errors, { allowTrailingComma: true }))
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split('\n').length
    throw new MpsimError('data-file-not-json', { file, line })
  }
  if (!error) return data
  const field = String(error.issues[0]?.path[0] ?? 'version')
  throw new MpsimError(field === 'version' ? 'data-file-version-unsupported' : 'data-file-field-invalid', {
    file,
    field,
  })
}
