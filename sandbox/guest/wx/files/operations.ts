import { type FileEntry, USER_DATA_PATH } from '../../../../protocol/wx/local-files.ts'
import { decodeBase64, encodeBase64, toArrayBuffer, toByteString } from '../bytes.ts'
import * as disk from './disk.ts'
import { FileSystemError } from './errors.ts'

/** Converts between text and byte strings (one character per byte). An isolate has no `TextEncoder`. */
interface Encoding {
  encode(text: string): string
  decode(bytes: string): string
}

const toCharacter = (code: number) => String.fromCharCode(code)

const UTF8_SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g

function decodeSequence(sequence: string): string {
  try {
    return decodeURIComponent(escape(sequence))
  } catch {
    return '\ufffd'
  }
}

const utf8: Encoding = {
  encode: (text) => unescape(encodeURIComponent(text.toWellFormed())),
  decode: (bytes) => bytes.replace(UTF8_SEQUENCE, decodeSequence),
}

const latin1: Encoding = {
  encode: (text) => text.replace(/[\u0100-\uffff]/g, (wide) => toCharacter(wide.charCodeAt(0) & 0xff)),
  decode: (bytes) => bytes,
}

const utf16: Encoding = {
  encode: (text) =>
    text.replace(
      /./gs,
      (unit) => toCharacter(unit.charCodeAt(0) & 0xff) + toCharacter(unit.charCodeAt(0) >> 8),
    ),
  decode: (bytes) =>
    bytes.replace(/..?/gs, (pair) =>
      pair[1] ? toCharacter(pair.charCodeAt(0) | (pair.charCodeAt(1) << 8)) : '',
    ),
}

const ENCODINGS = new Map<string, Encoding>(
  Object.entries({
    utf8,
    latin1,
    binary: latin1,
    ucs2: utf16,
    utf16le: utf16,
    ascii: {
      ...latin1,
      decode: (bytes) => bytes.replace(/[\x80-\xff]/g, (it) => toCharacter(it.charCodeAt(0) & 0x7f)),
    },
    base64: {
      encode: (text) => toByteString(decodeBase64(text)),
      decode: (bytes) => encodeBase64(toArrayBuffer(bytes)),
    },
    hex: {
      encode: (text) =>
        (/^(?:[\da-f]{2})*/i.exec(text)?.[0] ?? '').replace(/../g, (it) =>
          toCharacter(Number.parseInt(it, 16)),
        ),
      decode: (bytes) => bytes.replace(/./gs, (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')),
    },
  } satisfies Record<string, Encoding>),
)

function getEncoding(name: unknown): Encoding {
  const encoding = ENCODINGS.get(String(name).toLowerCase().replace('-', ''))
  if (!encoding) throw new FileSystemError('invalid', `encoding "${name}"`)
  return encoding
}

export function encodeFileData(data: unknown, encoding: unknown): string {
  if (data instanceof ArrayBuffer) return toByteString(data)
  if (typeof data === 'string') return getEncoding(encoding || 'utf8').encode(data)
  throw new FileSystemError('invalid', 'data should be String or ArrayBuffer')
}

export const decodeFileData = (bytes: string, encoding: unknown): string | ArrayBuffer =>
  encoding ? getEncoding(encoding).decode(bytes) : toArrayBuffer(bytes)

const MODES = { directory: 0o40755, file: 0o100644 }

/** The destination of `saveFile` when it is called without a path. */
const SAVED_FILES_DIRECTORY = `${USER_DATA_PATH}/.saved`

const getParentPath = (path: string) => path.slice(0, path.lastIndexOf('/'))
const getBaseName = (path: string) => path.slice(path.lastIndexOf('/') + 1)

function requireEntry(rawPath: unknown): FileEntry & { path: string } {
  const path = disk.normalizeFilePath(rawPath)
  const entry = disk.getFileEntry(path)
  if (!entry) throw new FileSystemError('missing', path)
  return { ...entry, path }
}

function requireDirectory(rawPath: unknown): string {
  const { folder: isDirectory, path } = requireEntry(rawPath)
  if (!isDirectory) throw new FileSystemError('notDirectory', path)
  return path
}

function requireWritablePath(rawPath: unknown): string {
  const path = disk.normalizeFilePath(rawPath)
  if (!disk.isUserPath(path) || path === USER_DATA_PATH) throw new FileSystemError('denied', path)
  return path
}

/** Returns the normalized path if a file can be written there, and throws otherwise. */
function requireFileDestination(rawPath: unknown): string {
  const path = requireWritablePath(rawPath)
  requireDirectory(getParentPath(path))
  if (disk.getFileEntry(path)?.folder) throw new FileSystemError('isDirectory', path)
  return path
}

function requireFileBytes(rawPath: unknown): string {
  const path = disk.normalizeFilePath(rawPath)
  const bytes = disk.readFileBytes(path)
  if (bytes === undefined)
    throw new FileSystemError(disk.getFileEntry(path) ? 'isDirectory' : 'missing', path)
  return bytes
}

function getStats(path: unknown): WechatMiniprogram.Stats {
  const { folder: isDirectory, size, modified } = requireEntry(path)
  return {
    mode: isDirectory ? MODES.directory : MODES.file,
    size,
    lastAccessedTime: modified,
    lastModifiedTime: modified,
    isDirectory: () => isDirectory,
    isFile: () => !isDirectory,
  }
}

export const access = (path: unknown): void => void requireEntry(path)

export function readFile(path: unknown, encoding: unknown, position: unknown, length: unknown) {
  const bytes = requireFileBytes(path)
  const start = Number(position ?? 0)
  const end = start + Number(length ?? bytes.length - start)
  if (!(start >= 0 && start <= bytes.length)) throw new FileSystemError('position', String(path))
  if (!(start <= end && end <= bytes.length)) throw new FileSystemError('length', String(path))
  return decodeFileData(bytes.slice(start, end), encoding)
}

export const writeFile = (path: unknown, data: unknown, encoding: unknown): void =>
  disk.writeFileBytes(requireFileDestination(path), encodeFileData(data, encoding))

export function appendFile(rawPath: unknown, data: unknown, encoding: unknown): void {
  const path = requireFileDestination(rawPath)
  disk.appendFileBytes(path, requireEntry(path), encodeFileData(data, encoding))
}

export const copyFile = (from: unknown, to: unknown): void =>
  disk.writeFileBytes(requireFileDestination(to), requireFileBytes(from))

export function mkdir(rawPath: unknown, recursive: unknown): void {
  const path = requireWritablePath(rawPath)
  if (disk.getFileEntry(path)) throw new FileSystemError('exists', path)
  if (recursive && !disk.getFileEntry(getParentPath(path))) mkdir(getParentPath(path), true)
  requireDirectory(getParentPath(path))
  disk.writeDirectoryEntry(path)
}

export const readdir = (path: unknown): string[] =>
  disk
    .listDirectoryPaths(requireDirectory(path), false)
    .flatMap((each) => (each === SAVED_FILES_DIRECTORY ? [] : getBaseName(each)))

export function stat(rawPath: unknown, recursive: unknown) {
  const { path, folder: isDirectory } = requireEntry(rawPath)
  if (!isDirectory || !recursive) return getStats(path)
  return [path, ...disk.listDirectoryPaths(path, true)].map(
    (each): WechatMiniprogram.FileStats => ({ path: each.slice(path.length) || '/', stats: getStats(each) }),
  )
}

export function unlink(rawPath: unknown): void {
  const { path, folder: isDirectory } = requireEntry(requireWritablePath(rawPath))
  if (isDirectory) throw new FileSystemError('notPermitted', path)
  disk.deleteFileEntry(path)
}

export function rmdir(rawPath: unknown, recursive: unknown): void {
  const path = requireDirectory(requireWritablePath(rawPath))
  const descendants = disk.listDirectoryPaths(path, true)
  if (descendants.length && !recursive) throw new FileSystemError('notEmpty', path)
  for (const each of [...descendants, path]) disk.deleteFileEntry(each)
}

export function rename(from: unknown, to: unknown): void {
  const { path, folder: isDirectory } = requireEntry(requireWritablePath(from))
  if (path === requireWritablePath(to)) return
  const destination = requireFileDestination(to)
  if (destination.startsWith(`${path}/`)) throw new FileSystemError('invalid', destination)
  if (isDirectory && disk.getFileEntry(destination)) throw new FileSystemError('notDirectory', destination)
  const paths = isDirectory ? [path, ...disk.listDirectoryPaths(path, true)] : [path]
  disk.moveFileEntries(paths.map((each) => [each, destination + each.slice(path.length)]))
}

export function saveFile(tempPath: unknown, rawPath: unknown): string {
  const { path } = requireEntry(tempPath)
  if (!rawPath && !disk.getFileEntry(SAVED_FILES_DIRECTORY)) disk.writeDirectoryEntry(SAVED_FILES_DIRECTORY)
  const destination = requireFileDestination(rawPath || `${SAVED_FILES_DIRECTORY}/${getBaseName(path)}`)
  copyFile(path, destination)
  return destination
}

export const getSavedFileList = (): WechatMiniprogram.FileItem[] =>
  disk.listDirectoryPaths(SAVED_FILES_DIRECTORY, false).map((filePath) => {
    const { size, modified } = requireEntry(filePath)
    return { filePath, size, createTime: modified }
  })
