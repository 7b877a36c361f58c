import {
  type ExternalFile,
  FILE_CHUNK_BYTES,
  FILE_LIMITS,
  type FileEntry,
  getFileChunkKey,
  getFileEntryKey,
  isLocalPath,
  readUserFile,
  USER_DATA_PATH,
} from '../../../../protocol/wx/local-files.ts'
import { parse, realmHost, reportRealmDiagnostic, stringify } from '../../bridge.ts'
import { readTrackedKey, writeTrackedKey } from '../storage.ts'
import { FileSystemError } from './errors.ts'

// Paths here come from `normalizeFilePath`, and `bytes` are strings with one character per byte.

const MAX_PATH_LENGTH = 1024

export const isUserPath = (path: string): boolean => `${path}/`.startsWith(`${USER_DATA_PATH}/`)

/** Resolves dots and repeated slashes. A project's path then starts with a slash. */
export function normalizeFilePath(rawPath: unknown): string {
  if (typeof rawPath !== 'string' || !rawPath)
    throw new FileSystemError('invalid', 'the path should be String')
  const root = isLocalPath(rawPath) ? rawPath.split('/', 3).join('/') : ''
  const names: string[] = []
  for (const name of rawPath.slice(root.length).split('/')) {
    if (name.length > FILE_LIMITS.nameLength || rawPath.length > MAX_PATH_LENGTH)
      throw new FileSystemError('longName', rawPath.slice(0, FILE_LIMITS.nameLength))
    if (name === '..' && !names.pop()) throw new FileSystemError('denied', rawPath)
    if (!['', '.', '..'].includes(name)) names.push(name)
  }
  return [root, ...names].join('/') || '/'
}

function loadExternalFile(path: string): ExternalFile {
  const file: ExternalFile = parse(realmHost.load('file', stringify({ path })))
  if (file.isExcluded)
    reportRealmDiagnostic(
      'file-not-packaged',
      `${path} is not in the uploaded package, so a phone cannot read it. Use a file type that is uploaded, ` +
        'such as json, outside node_modules, cloudfunctionRoot and packOptions.ignore.',
    )
  return file
}

export function getFileEntry(path: string): FileEntry | undefined {
  if (path === USER_DATA_PATH) return { folder: true, size: 0, modified: 0 }
  if (isUserPath(path)) return parse(readTrackedKey(getFileEntryKey(path)) ?? 'null') ?? undefined
  const { bytes, names } = loadExternalFile(path)
  if (names || bytes !== undefined) return { folder: Boolean(names), size: bytes?.length ?? 0, modified: 0 }
}

export const readFileBytes = (path: string): string | undefined =>
  isUserPath(path) ? readUserFile(path, readTrackedKey) : loadExternalFile(path).bytes

/** Lists the paths in `directory`, at any depth if `recursive`. A directory precedes its contents. */
export function listDirectoryPaths(directory: string, recursive: boolean): string[] {
  if (!isUserPath(directory)) {
    const paths = (loadExternalFile(directory).names ?? []).map((name) =>
      normalizeFilePath(`${directory}/${name}`),
    )
    return recursive ? paths.flatMap((path) => [path, ...listDirectoryPaths(path, true)]) : paths
  }
  const prefix = getFileEntryKey(`${directory}/`)
  const { files }: { files: string[] } = parse(realmHost.usage())
  const names = files.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length))
  const paths = names
    .filter((name) => !name.includes(recursive ? '//' : '/'))
    .map((name) => `${directory}/${name}`)
    .sort()
  // A listing counts as a read of the entries, but not of their contents.
  for (const path of paths) readTrackedKey(getFileEntryKey(path))
  return paths
}

/** Applies `writes` atomically: if one exceeds the quota, all are rolled back. */
function commitWrites(path: string, writes: [key: string, json: string | null][]): void {
  const undo: typeof writes = []
  for (const [key, json] of writes) {
    undo.push([key, realmHost.read(key) ?? null])
    if (!writeTrackedKey(key, json)) continue
    for (const [undone, old] of undo.reverse()) realmHost.write(undone, old)
    throw new FileSystemError('quota', path)
  }
}

const serializeEntry = (directory: boolean, size: number) =>
  stringify({ folder: directory, size, modified: Math.floor(Date.now() / 1000) } satisfies FileEntry)

/** Creates writes for the chunks from `firstChunkIndex` on, and deletes old chunks past the new end. */
function createChunkWrites(path: string, bytes: string, firstChunkIndex = 0) {
  const length = Math.ceil(
    Math.max(
      bytes.length / FILE_CHUNK_BYTES,
      (getFileEntry(path)?.size ?? 0) / FILE_CHUNK_BYTES - firstChunkIndex,
    ),
  )
  return Array.from({ length }, (_, index): [string, string | null] => {
    const chunk = bytes.slice(index * FILE_CHUNK_BYTES, (index + 1) * FILE_CHUNK_BYTES)
    return [getFileChunkKey(path, firstChunkIndex + index), chunk ? stringify(chunk) : null]
  })
}

export function writeFileBytes(path: string, bytes: string, firstChunkIndex = 0): void {
  const size = firstChunkIndex * FILE_CHUNK_BYTES + bytes.length
  if (size > FILE_LIMITS.fileBytes) throw new FileSystemError('quota', path)
  commitWrites(path, [
    ...createChunkWrites(path, bytes, firstChunkIndex),
    [getFileEntryKey(path), serializeEntry(false, size)],
  ])
}

export function appendFileBytes(path: string, { size }: FileEntry, bytes: string): void {
  const lastChunkIndex = Math.floor(size / FILE_CHUNK_BYTES)
  writeFileBytes(
    path,
    parse(readTrackedKey(getFileChunkKey(path, lastChunkIndex)) ?? '""') + bytes,
    lastChunkIndex,
  )
}

export const writeDirectoryEntry = (path: string): void =>
  commitWrites(path, [[getFileEntryKey(path), serializeEntry(true, 0)]])

export const deleteFileEntry = (path: string): void =>
  commitWrites(path, [...createChunkWrites(path, ''), [getFileEntryKey(path), null]])

/** Deletes each chunk before writing its copy, so that a move needs no additional quota. */
export function moveFileEntries(paths: [from: string, to: string][]): void {
  const writes = paths.flatMap(([from, to]) => {
    const keys = createChunkWrites(from, '').map(([key], index) => [key, getFileChunkKey(to, index)] as const)
    const moves = [...keys, [getFileEntryKey(from), getFileEntryKey(to)] as const]
    const moved = moves.flatMap(([old, key]): [string, string | null][] => [
      [old, null],
      [key, readTrackedKey(old) ?? null],
    ])
    return [...createChunkWrites(to, ''), ...moved]
  })
  commitWrites(String(paths[0]?.[1]), writes)
}
