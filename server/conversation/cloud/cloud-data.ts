import { posix } from 'node:path'
import { unescape as percentDecode } from 'node:querystring'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import {
  CLOUD_ENV,
  type DocumentChange,
  type DocumentId,
  type StoredDocument,
} from '../../../protocol/wx/cloud.ts'
import { WxFailure } from '../../device/failure.ts'
import type { RuntimeContext } from '../runtime/context.ts'

export type Collections = Map<string, Map<DocumentId, StoredDocument>>

/** Returns the database state after `changes`. */
export function computeCollections(changes: readonly DocumentChange[]): Collections {
  const collections: Collections = new Map()
  for (const { collection, put, removed } of changes) {
    const documents = collections.get(collection) ?? new Map()
    collections.set(collection, documents)
    for (const document of put) documents.set(document._id, document)
    for (const id of removed) documents.delete(id)
  }
  return collections
}

/** Maps each cloud storage path to the local path of the conversation's file that holds its bytes. */
function computeCloudFiles(events: readonly LogEvent<'cloud-file'>[]): Map<string, string> {
  const files = new Map<string, string>()
  for (const { cloudPath, path } of events) {
    if (path) files.set(cloudPath, path)
    else files.delete(cloudPath)
  }
  return files
}

/** No name under `.invalid` resolves, so a request for a temporary URL reaches no host. */
const TEMPORARY_ORIGIN = 'https://cloud.mpsim.invalid/'
const FILE_NOT_FOUND = { status: -503003, errMsg: 'storage file not exists' }

/** Ignores a file ID's environment, so that IDs in imported documents resolve to uploads with the same path. */
function parseCloudPath(src: string): string | undefined {
  if (src.startsWith(TEMPORARY_ORIGIN))
    return percentDecode(src.slice(TEMPORARY_ORIGIN.length).replace(/\?.*/s, ''))
  return /^cloud:\/\/[^/]*\/(.+)/s.exec(src)?.[1]
}

function readFileIds({ fileList }: JsonObject): string[] {
  if (!Array.isArray(fileList) || fileList.length > 50)
    throw new WxFailure('-501007 invalid parameters. fileList must be a list of at most 50 files')
  return fileList.map((item) => String(item?.fileID ?? item))
}

/** Cloud storage, implemented as aliases of the conversation's files. */
export class CloudStorage {
  readonly #context: RuntimeContext

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  get all(): Map<string, string> {
    return computeCloudFiles(this.#context.log.listEvents('cloud-file'))
  }

  /** Returns the device path for a file ID or temporary URL. */
  getLocalPath(src: string): string | undefined {
    return this.all.get(parseCloudPath(src) ?? '')
  }

  /** A Mini Program passes `filePath`, and a cloud function passes `base64`. */
  async uploadFile({ cloudPath: requestedPath, filePath, base64 }: JsonObject): Promise<JsonObject> {
    const { files, log } = this.#context
    const cloudPath = typeof requestedPath === 'string' ? requestedPath.replace(/^\/+/, '') : ''
    if (!cloudPath) throw new WxFailure('-501007 invalid parameters. cloudPath must be a string')
    const bytes =
      typeof base64 === 'string' ? Buffer.from(base64, 'base64') : files.read(String(filePath))?.bytes
    if (!bytes) throw new WxFailure(`no such file or directory ${filePath}`)
    const { path } = await files.add(posix.basename(cloudPath), bytes)
    log.append({ type: 'cloud-file', cloudPath, path })
    return { fileID: `cloud://${CLOUD_ENV}.local/${cloudPath}`, statusCode: 204 }
  }

  downloadFile({ fileID, encoding }: JsonObject): JsonObject {
    const tempFilePath = this.getLocalPath(String(fileID))
    const file = tempFilePath && this.#context.files.read(tempFilePath)
    if (!file) throw new WxFailure(`${FILE_NOT_FOUND.status} ${FILE_NOT_FOUND.errMsg}`)
    const content = encoding ? { base64: Buffer.from(file.bytes).toString('base64') } : { tempFilePath }
    return { ...content, statusCode: 200 }
  }

  getTemporaryUrls(options: JsonObject): JsonObject {
    const fileList = readFileIds(options).map((fileID) => {
      if (!this.getLocalPath(fileID)) return { fileID, tempFileURL: '', ...FILE_NOT_FOUND }
      const path = parseCloudPath(fileID)?.toWellFormed().split('/').map(encodeURIComponent).join('/')
      return { fileID, tempFileURL: TEMPORARY_ORIGIN + path, maxAge: 86_400, status: 0, errMsg: 'ok' }
    })
    return { fileList }
  }

  deleteFiles(options: JsonObject): JsonObject {
    const fileList = readFileIds(options).map((fileID) => {
      if (!this.getLocalPath(fileID)) return { fileID, ...FILE_NOT_FOUND }
      this.#context.log.append({ type: 'cloud-file', cloudPath: parseCloudPath(fileID) as string })
      return { fileID, status: 0, errMsg: 'ok' }
    })
    return { fileList }
  }
}
