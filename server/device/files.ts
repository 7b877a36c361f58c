import { hash as digest } from 'node:crypto'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { Storage } from '../../protocol/wx/device.ts'
import {
  FILE_LIMITS,
  type LocalFile,
  MEGABYTE,
  readUserFile,
  USER_DATA_PATH,
} from '../../protocol/wx/local-files.ts'
import type { OfficialResult } from '../../protocol/wx/typings.ts'
import { WxFailure } from './failure.ts'
import type { DeviceContext } from './handlers.ts'

/** From image-size's names to media subtypes. SVG can hold script, so it counts as a plain file. */
const RASTER_SUBTYPES: Record<string, string> = {
  png: 'png',
  jpg: 'jpeg',
  gif: 'gif',
  webp: 'webp',
  bmp: 'bmp',
  avif: 'avif',
  heic: 'heic',
}

/** `getImageInfo` reports any other type as `unknown`. */
const NAMED_TYPES = ['jpeg', 'png', 'gif'] as const

/** In the order of EXIF's values, from 1. */
const ORIENTATIONS = [
  'up',
  'up-mirrored',
  'down',
  'down-mirrored',
  'left-mirrored',
  'right',
  'right-mirrored',
  'left',
] as const

/** Returns the size, type and orientation of `bytes`, if they are a raster image. */
export async function readImageMetadata(bytes: Uint8Array) {
  const { imageSize } = await import('image-size')
  try {
    const { width, height, type = '', orientation = 1 } = imageSize(bytes)
    const format = RASTER_SUBTYPES[type]
    if (format) return { width, height, type: format, orientation: ORIENTATIONS[orientation - 1] ?? 'up' }
  } catch {
    return undefined
  }
}

async function downloadImage(
  url: string,
  { network, signal }: DeviceContext,
): Promise<Uint8Array | undefined> {
  const { status, body } = await network.fetch({ url, signal })
  return status === 200 ? body : undefined
}

/** As on a phone, a network image is downloaded, and `path` is then its local copy. */
export async function getImageInfo({ src }: JsonObject, context: DeviceContext): Promise<JsonObject> {
  if (typeof src !== 'string' || !src) throw new WxFailure('parameter error: parameter.src should be String')
  const { files, project } = context
  const remote = /^https?:/i.test(src)
  const bytes = remote
    ? await downloadImage(src, context)
    : (files.read(src) ?? (await project.readAsset(src)))?.bytes
  if (!bytes) throw new WxFailure(remote ? 'download image fail' : 'file not found')
  const image = await readImageMetadata(bytes)
  if (!image) throw new WxFailure('invalid image')
  const path = remote ? (await files.add(`download.${image.type}`, bytes)).path : src
  const type = NAMED_TYPES.find((named) => named === image.type) ?? 'unknown'
  return {
    ...image,
    type,
    path,
  } satisfies OfficialResult<WechatMiniprogram.GetImageInfoSuccessCallbackResult>
}

/** Stores the metadata and bytes of a conversation's files. */
export interface FileStore {
  listFiles(): readonly LocalFile[]
  readBytes(file: LocalFile): Uint8Array | undefined
  /** The device storage, which holds the files under `USER_DATA_PATH`. */
  getStorage(): Storage
  saveFile(file: LocalFile, bytes: Uint8Array): void
}

export function checkFileSize(name: string, size: number): void {
  if (size > FILE_LIMITS.fileBytes)
    throw new WxFailure(`${JSON.stringify(name)} is over ${FILE_LIMITS.fileBytes / MEGABYTE} MB.`)
}

/** Detects an image's type from `bytes`, ignoring `name`. Any other file's type comes from its extension. */
async function detectFileType(name: string, bytes: Uint8Array): Promise<{ type: string; extension: string }> {
  const image = await readImageMetadata(bytes)
  if (image) return { type: `image/${image.type}`, extension: `.${image.type.replace('jpeg', 'jpg')}` }
  const extension = /\.[a-z\d]{1,10}$/.exec(name.toLowerCase())?.[0] ?? ''
  const type = (await import('mime')).default.getType(extension)
  return { type: type && !type.startsWith('image/') ? type : 'application/octet-stream', extension }
}

/** The files on one conversation's device. */
export class DeviceFileManager {
  readonly #store: FileStore

  constructor(store: FileStore) {
    this.#store = store
  }

  find(path: string): LocalFile | undefined {
    return this.#store.listFiles().find((file) => file.path === path)
  }

  readTemporaryFile(path: string): { type: string; bytes: Uint8Array } | undefined {
    const file = this.find(path)
    const bytes = file && this.#store.readBytes(file)
    return bytes && { type: file.type, bytes }
  }

  /** A temporary file, or one that project code wrote. */
  read(path: string): ReturnType<DeviceFileManager['readTemporaryFile']> {
    if (!path.startsWith(`${USER_DATA_PATH}/`)) return this.readTemporaryFile(path)
    const storage = this.#store.getStorage()
    const bytes = readUserFile(path.replace(/(?<!:)\/+/g, '/'), (key) => storage[key])
    return bytes === undefined
      ? undefined
      : { type: 'application/octet-stream', bytes: Buffer.from(bytes, 'latin1') }
  }

  /** Returns undefined unless the file is an image, since no other file is served to a browser. */
  async readImageFile(path: string): Promise<ReturnType<DeviceFileManager['read']>> {
    const bytes = this.read(path)?.bytes
    const image = bytes && (await readImageMetadata(bytes))
    return image && { type: `image/${image.type}`, bytes }
  }

  /** The same name and bytes always get the same path. Past a limit, it rejects with a `WxFailure`. */
  async add(name: string, bytes: Uint8Array): Promise<LocalFile> {
    const { nameLength, perConversation, conversationBytes } = FILE_LIMITS
    if (!name || name.length > nameLength)
      throw new WxFailure(`A file's name must have 1 to ${nameLength} characters.`)
    checkFileSize(name, bytes.length)
    const { type, extension } = await detectFileType(name, bytes)
    const hash = digest('sha256', bytes)
    const path = `wxfile://tmp/${digest('sha256', hash + name).slice(0, 16)}${extension}`
    const existing = this.find(path)
    if (existing) return existing

    const all = this.#store.listFiles()
    const total = all.reduce((sum, { size }) => sum + size, bytes.length)
    if (all.length >= perConversation || total > conversationBytes) {
      const limits = `${perConversation} files and ${conversationBytes / MEGABYTE} MB`
      throw new WxFailure(`A conversation can hold ${limits}. Start a new chat.`)
    }
    const file = { path, name, type, size: bytes.length, hash }
    this.#store.saveFile(file, bytes)
    return file
  }

  /** Copies a file from another conversation, under the same path. */
  copyFrom(other: DeviceFileManager, path: string): boolean {
    const [file, bytes] = [other.find(path), other.read(path)?.bytes]
    if (file && bytes && !this.find(path)) this.#store.saveFile(file, bytes)
    return Boolean(bytes)
  }

  /** Resolves `paths` to the attachments of one message. */
  resolveAttachments(paths: readonly string[]): LocalFile[] {
    if (paths.length > FILE_LIMITS.perMessage)
      throw new MpsimError('too-many-attachments', { count: paths.length, max: FILE_LIMITS.perMessage })
    return [...new Set(paths)].map((path) => {
      const file = this.find(path)
      if (!file) throw new MpsimError('attachment-not-found', { path })
      return file
    })
  }
}
