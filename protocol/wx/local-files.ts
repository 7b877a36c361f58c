import type * as z from 'zod/mini'
import type { fileKindSchema, localFileSchema } from '../events/value-schemas.ts'
import type { Storage } from './device.ts'

export type LocalFile = z.infer<typeof localFileSchema>
export type FileKind = z.infer<typeof fileKindSchema>

export const isFileKind = (format: unknown): format is FileKind => format === 'image' || format === 'file'

export const getFileKind = ({ type }: Pick<LocalFile, 'type'>): FileKind =>
  type.startsWith('image/') ? 'image' : 'file'

/** An image also matches the kind `file`. */
export const matchesFileKind = (file: LocalFile, kind: FileKind): boolean =>
  kind === 'file' || getFileKind(file) === kind

export const isLocalPath = (path: string): boolean => path.startsWith('wxfile://')

export const MEGABYTE = 1024 * 1024

export const FILE_LIMITS = {
  fileBytes: 25 * MEGABYTE,
  nameLength: 255,
  perMessage: 9,
  perConversation: 1000,
  conversationBytes: 500 * MEGABYTE,
} as const

/** The endpoint accepts a POST of one file's bytes, and responds with a `LocalFile`. */
export const getUploadUrl = (conversation: string, name: string): string =>
  `/upload/${encodeURIComponent(conversation)}?name=${encodeURIComponent(name.toWellFormed())}`

/**
 * The files under `wx.env.USER_DATA_PATH` are stored as storage keys, with a separate quota. Replay, forks,
 * recordings and new chats therefore handle files and storage identically.
 */
export const USER_DATA_PATH = 'wxfile://usr'

export const USER_FILE_LIMITS = { totalBytes: 200 * MEGABYTE, keys: 20_000 } as const

export const QUOTA_EXCEEDED = 'the maximum size of the file storage limit is exceeded'

/** A file is stored in chunks, so that an append logs only its last chunks. */
export const FILE_CHUNK_BYTES = 16 * 1024

export const FILE_KEY_PREFIX = 'mpsim:file:'

export const getFileEntryKey = (path: string): string => FILE_KEY_PREFIX + path

/**
 * A chunk is a JSON string with one character per byte. The key cannot collide, since no path here contains `//`.
 */
export const getFileChunkKey = (path: string, index: number): string => `${getFileEntryKey(path)}//${index}`

export interface FileEntry {
  folder: boolean
  size: number
  /** In seconds. */
  modified: number
}

/** A project file or a temporary file, as sent to a realm. If it does not exist, `bytes` and `names` are absent. */
export interface ExternalFile {
  /** One character per byte. */
  bytes?: string
  /** The entry names of a directory. */
  names?: string[]
  /** The file is in the project directory, but not in the uploaded package. */
  isExcluded?: boolean
}

/** Returns a user file's content, with one character per byte. */
export function readUserFile(path: string, readStorage: (key: string) => Storage[string] | undefined) {
  const entry: FileEntry | null = JSON.parse(readStorage(getFileEntryKey(path)) ?? 'null')
  if (!entry || entry.folder) return undefined
  let bytes = ''
  for (let index = 0; index * FILE_CHUNK_BYTES < entry.size; index++) {
    const chunk = readStorage(getFileChunkKey(path, index))
    if (chunk === undefined) break
    bytes += JSON.parse(chunk)
  }
  return bytes
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`
  const [unit, size] = bytes < MEGABYTE ? ['KB', 1024] : ['MB', MEGABYTE]
  return `${Number((bytes / size).toFixed(1))} ${unit}`
}
