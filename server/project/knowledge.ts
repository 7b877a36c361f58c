import { hash } from 'node:crypto'
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { extname, join, resolve } from 'node:path'
import { createDiagnostic, type Diagnostic, type DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import { KNOWLEDGE_FORMATS, KNOWLEDGE_LIMITS, type KnowledgeFormat } from '../../protocol/knowledge.ts'
import { isOutsideRoots } from './paths.ts'

/** File metadata only. `server/knowledge/` reads the content. */
export interface KnowledgeFile {
  name: string
  path: string
  uploaded: boolean
  bytes: number
  modified: number
  /** The reason that the file is excluded. */
  problem?: Diagnostic
}

export interface Knowledge {
  folder?: string
  /** The directories for this project's uploads and extracted text, in the user's data directory. */
  uploads?: string
  cache?: string
  files: KnowledgeFile[]
}

export interface KnowledgeOptions {
  /** Overrides the config's knowledge directory. It may be outside the project. */
  knowledge?: string
  /** Without it there are no uploads, and no text is cached. */
  dataDir?: string
}

const MAX_LISTED_FILES = 100
/** Hidden files, Windows metadata files and Office lock files. */
export const isIgnoredFile = (name: string): boolean => /^(\.|~\$|thumbs\.db$|desktop\.ini$)/i.test(name)

export const getKnowledgeFormat = (name: string): KnowledgeFormat | undefined =>
  KNOWLEDGE_FORMATS.find((format) => extname(name).toLowerCase() === `.${format}`)

export const hasKnowledge = ({ files }: Knowledge): boolean => files.some(({ problem }) => !problem)

/** `reason` is the rest of a sentence that starts with the file's name. */
export const createKnowledgeDiagnostic = (name: string, code: DiagnosticCode, reason: string): Diagnostic =>
  createDiagnostic(code, `The knowledge file ${name} ${reason}`)

/** Validates a file's format, size and count. `acceptedCount` is the number of files accepted before it. */
export function validateKnowledgeFile(
  name: string,
  bytes: number,
  acceptedCount: number,
): Diagnostic | undefined {
  const format = getKnowledgeFormat(name)
  const { files, fileBytes } = KNOWLEDGE_LIMITS
  if (!format)
    return createKnowledgeDiagnostic(
      name,
      'knowledge-format',
      'is not PDF, DOC, DOCX, PPTX, TXT, MD or XLSX. Convert or remove it.',
    )
  if (format === 'ppt')
    return createKnowledgeDiagnostic(
      name,
      'knowledge-format',
      'is in the old PPT format, which WeChat reads and mpsim does not. Save it as PPTX or PDF.',
    )
  if (bytes > fileBytes)
    return createKnowledgeDiagnostic(
      name,
      'knowledge-too-large',
      "is over the platform's limit of 10 MB. Split it.",
    )
  if (acceptedCount >= files)
    return createKnowledgeDiagnostic(
      name,
      'knowledge-too-many',
      `is past the platform's limit of ${files} files. Merge or remove some.`,
    )
}

/** `roots` are the project's directories. A config or link cannot refer outside them, or to a hidden directory. */
export function listKnowledge(
  roots: [root: string, ...others: string[]],
  configured: string | undefined,
  { knowledge: explicitPath, dataDir }: KnowledgeOptions,
  diagnostics: Diagnostic[],
): Knowledge {
  const isAllowed = (path: string) => Boolean(explicitPath) || !isOutsideRoots(roots, path)
  const requestedPath = explicitPath ?? configured
  const directory = roots
    .map((root) => resolve(root, (requestedPath ?? 'knowledge').replaceAll('\\', '/')))
    .find((path) => existsSync(path) && statSync(path).isDirectory() && isAllowed(path))
  if (requestedPath && !directory) {
    const message = explicitPath
      ? `The knowledge directory ${explicitPath} does not exist. Check the path.`
      : `The config's knowledge, ${requestedPath}, is not a directory inside the project. For any other, use --knowledge.`
    diagnostics.push(createDiagnostic('knowledge-folder', message))
  }

  const dataDirectory = dataDir && join(dataDir, 'knowledge', hash('sha256', roots[0]).slice(0, 16))
  const uploads = dataDirectory && join(dataDirectory, 'uploads')
  const files = [
    ...listKnowledgeFiles(directory, false, isAllowed),
    ...listKnowledgeFiles(uploads, true, () => true),
  ]
  let acceptedCount = 0
  for (const file of files) {
    file.problem ??= validateKnowledgeFile(file.name, file.bytes, acceptedCount)
    if (file.problem) diagnostics.push(file.problem)
    else acceptedCount++
  }
  return {
    folder: directory && realpathSync.native(directory),
    uploads,
    cache: dataDirectory && join(dataDirectory, 'text'),
    files,
  }
}

function listKnowledgeFiles(
  directory: string | undefined,
  uploaded: boolean,
  isAllowed: (path: string) => boolean,
) {
  if (!directory || !existsSync(directory)) return []
  const names = readdirSync(directory).filter((name) => !isIgnoredFile(name))
  // Supported formats come first, so that other files cannot fill `MAX_LISTED_FILES`.
  names.sort((a, b) => Number(!getKnowledgeFormat(a)) - Number(!getKnowledgeFormat(b)) || (a < b ? -1 : 1))
  return names.slice(0, MAX_LISTED_FILES).map((name): KnowledgeFile => {
    const file = { name, path: join(directory, name), uploaded, bytes: 0, modified: 0 }
    const rejectFile = (code: DiagnosticCode, reason: string) => ({
      ...file,
      problem: createKnowledgeDiagnostic(name, code, reason),
    })
    if (!existsSync(file.path))
      return rejectFile('knowledge-damaged', 'is a broken link. Replace it with a copy.')
    if (!isAllowed(file.path))
      return rejectFile(
        'knowledge-folder',
        'links to a hidden file or out of the project. Replace it with a copy.',
      )
    const stats = statSync(file.path)
    if (!stats.isFile())
      return rejectFile(
        'knowledge-format',
        'is not a file, and subdirectories are not searched. Move its files up.',
      )
    return { ...file, bytes: stats.size, modified: stats.mtimeMs }
  })
}
