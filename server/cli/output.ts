import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { MpsimError } from '../../protocol/errors/index.ts'

/** `projectFailure`: the project or a call failed. `toolError`: mpsim could not run the command. */
export const EXIT_STATUS = { success: 0, projectFailure: 1, toolError: 2 } as const

/** Checks that `path` is writable before the command runs, since a run can place orders and cost tokens. */
export function prepareOutputFile(path: string): string {
  const file = resolve(path)
  try {
    mkdirSync(dirname(file), { recursive: true })
    if (existsSync(file) && statSync(file).isDirectory()) throw new MpsimError('path-is-directory')
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK)
  } catch (cause) {
    throw new MpsimError('output-file-unwritable', { file, cause })
  }
  return file
}

export const printLine = (text = ''): void => void process.stdout.write(`${text}\n`)

export const printError = (text: string): void => void process.stderr.write(`${text}\n`)

const escapeCharacter = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Escapes control characters and bidirectional overrides, which a terminal would interpret. */
export const escapeControls = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escapeCharacter)

/** JSON itself escapes only the C0 controls. */
export const printJson = (value: unknown): void => printLine(escapeControls(JSON.stringify(value, null, 2)))

/** Writes to a pipe are asynchronous on some systems, and would be lost at exit. */
export async function flushOutput(): Promise<void> {
  const streams = [process.stdout, process.stderr]
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))))
}
