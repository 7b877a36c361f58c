import { hash } from 'node:crypto'
import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { createDiagnostic } from '../../protocol/diagnostics/index.ts'
import { MEGABYTE } from '../../protocol/wx/local-files.ts'
import { isOutsideRoots, isToolConfig, isVisibleInRoot } from './paths.ts'
import { ProjectError } from './project.ts'
import { SourceTable, type SourceText } from './source-table.ts'

/** A whole Mini Program may be 30 MB, and one package 2 MB. */
export const READ_LIMITS = { entries: 50_000, totalBytes: 200 * MEGABYTE, fileBytes: 10 * MEGABYTE }

const SOURCE_FILE = /\.([cm]?js|ts|json|md|markdown|txt|wxml|wxss|wxs|css|scss|sass|less)$/i
export const EXTERNAL_LINK_MESSAGE =
  'links to a hidden file or out of the project. Replace the link with a copy.'
const utf8 = new TextDecoder('utf-8', { fatal: true })

const createUnreadableDiagnostic = (file: string, reason: string) =>
  createDiagnostic('file-unreadable', `${file} ${reason}`, { file })

/** Reads the file at `path`. `file` is its name in diagnostics. */
export function readSourceFile(path: string, file: string): SourceText {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) return createUnreadableDiagnostic(file, 'is not a file.')
    if (stats.size > READ_LIMITS.fileBytes)
      return createUnreadableDiagnostic(
        file,
        `is over ${READ_LIMITS.fileBytes / MEGABYTE} MB, the most that mpsim reads. Split it.`,
      )
    return utf8.decode(readFileSync(path)).replace(/\r\n?/g, '\n')
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    return code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? createUnreadableDiagnostic(
          file,
          'is not UTF-8: it may have been saved as GBK or UTF-16. Save it as UTF-8.',
        )
      : createUnreadableDiagnostic(
          file,
          `cannot be read (${code}). Check that it exists and that you may read it.`,
        )
  }
}

/**
 * Reads a file that the user did not name. Links out of `roots` are rejected, since a message may quote the text.
 */
export const readSourceInRoots = (roots: string[], path: string, file: string): SourceText =>
  isOutsideRoots(roots, path)
    ? createUnreadableDiagnostic(file, EXTERNAL_LINK_MESSAGE)
    : readSourceFile(path, file)

/** A project's text sources, read once. Names match exactly on every system, as they do on a device. */
export class SourceSnapshot extends SourceTable {
  readonly #root: string
  readonly #skipped: string[]
  #entryCount = 0
  #byteCount = 0
  /** Changes with a file's name or text. */
  readonly digests = new Map<string, string>()

  /** `mount` is prefixed to each file's path, for a directory that is not the Mini Program's root. */
  constructor(root: string, skipped: string[] = [], mount = '') {
    super({ sources: new Map(), closedDirectories: new Map() })
    this.#root = root
    this.#skipped = skipped
    this.#visitDirectory(mount, [root])
  }

  /** Each readable file with its text. */
  get entries(): [file: string, text: string][] {
    return [...this.sources].filter((entry): entry is [string, string] => typeof entry[1] === 'string')
  }

  get texts(): string[] {
    return [...this.sources.values()].filter((source) => typeof source === 'string')
  }

  get files(): string[] {
    return [...this.sources.keys()]
  }

  /** The content of a readable `file` as it is on disk, with its BOM and its own line endings. */
  readBytes(file: string): Buffer {
    return readFileSync(join(this.#root, file))
  }

  /** `ancestorPaths` holds the real paths of `directory` and its ancestors, to detect link cycles. */
  #visitDirectory(directory: string, ancestorPaths: string[]) {
    const realPath = ancestorPaths.at(-1) as string
    for (const entry of readdirSync(realPath, { withFileTypes: true }).sort((a, b) =>
      a.name < b.name ? -1 : 1,
    )) {
      const file = directory ? `${directory}/${entry.name}` : entry.name
      if (entry.name.startsWith('.') || entry.name === 'node_modules' || this.#skipped.includes(file))
        continue
      this.#enforceLimits()
      try {
        this.#visitEntry(entry, join(realPath, entry.name), file, ancestorPaths)
      } catch (error) {
        if (error instanceof ProjectError) throw error
        this.#markUnreadable(file, `cannot be read (${(error as NodeJS.ErrnoException).code}).`)
      }
    }
  }

  #visitEntry(entry: Dirent, path: string, file: string, ancestorPaths: string[]) {
    const isLink = entry.isSymbolicLink()
    const realPath = isLink ? realpathSync.native(path) : path
    if (isLink && !isVisibleInRoot(this.#root, realPath)) this.#markUnreadable(file, EXTERNAL_LINK_MESSAGE)
    else if ((isLink ? statSync(realPath) : entry).isDirectory()) {
      if (!ancestorPaths.includes(realPath)) this.#visitDirectory(file, [...ancestorPaths, realPath])
    } else if (SOURCE_FILE.test(file)) this.#addSource(file, readSourceFile(realPath, file))
  }

  #markUnreadable(file: string, reason: string) {
    if (SOURCE_FILE.test(file)) this.#addSource(file, createUnreadableDiagnostic(file, reason))
    else this.closedDirectories.set(file, createUnreadableDiagnostic(file, reason))
  }

  #addSource(file: string, source: SourceText) {
    const text = typeof source === 'string' ? source : source.message
    // No module, template or prompt may include a tool's config. Its digest still detects a change.
    if (!isToolConfig(file)) this.sources.set(file, source)
    this.#byteCount += Buffer.byteLength(text)
    this.digests.set(file, hash('sha256', `${file}\0${text}`))
  }

  #enforceLimits() {
    const { entries, totalBytes } = READ_LIMITS
    if (++this.#entryCount <= entries && this.#byteCount <= totalBytes) return
    const message =
      `${this.#root} holds more than ${entries} files or ${totalBytes / MEGABYTE} MB of source. ` +
      'Move what is not part of the Mini Program out of its root.'
    throw new ProjectError([createDiagnostic('project-too-large', message)])
  }
}
