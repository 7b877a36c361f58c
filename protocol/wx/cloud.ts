import type * as z from 'zod/mini'
import type { JsonObject } from '../json.ts'
import type { cloudTaskSchema } from '../realm/delivery-schema.ts'
import type { documentChangeSchema } from '../realm/effects.ts'
import { MEGABYTE } from './local-files.ts'

export type DocumentId = string | number

/** A document as stored in the log: each date is `{ $date: ISO }`, as in the cloud console's exports. */
export type StoredDocument = JsonObject & { _id: DocumentId }

/** A change to one collection. It creates the collection if needed. */
export type DocumentChange = z.infer<typeof documentChangeSchema>

/** One database operation as JSON, in MongoDB's terms. */
export interface DatabaseRequest {
  collection: string
  action: 'get' | 'count' | 'aggregate' | 'add' | 'set' | 'update' | 'remove' | 'create' | 'import'
  filter?: JsonObject
  /** Pairs, since an object would move a key such as `0` to the front. */
  order?: [field: string, direction: 1 | -1][]
  fields?: JsonObject
  skip?: number
  limit?: number
  documents?: JsonObject[]
  update?: JsonObject
  pipeline?: JsonObject[]
}

export type CloudTask = z.infer<typeof cloudTaskSchema>
export type CloudCaller = CloudTask['caller']

/** The `api` names of requests for cloud operations that have no `wx` name of their own. */
export const CLOUD_REQUESTS = {
  database: 'cloud.database',
  collection: 'cloud.loadCollection',
  model: 'cloud.extend.AI',
} as const

/** The id of the one simulated environment. */
export const CLOUD_ENV = 'mpsim'

export const CLOUD_LIMITS = {
  functionMs: 60_000,
  /** The maximum number of concurrent functions. It also bounds recursion. */
  running: 200,
  documentBytes: MEGABYTE,
  databaseBytes: 50 * MEGABYTE,
  importBytes: 10 * MEGABYTE,
  modelRequestsPerMinute: 30,
} as const

export const COLLECTION_NAME_PATTERN = /^[A-Za-z\d][\w-]{0,63}$/
export const COLLECTION_NAME_RULE =
  "A collection's name has up to 64 letters, digits, - and _, and starts with a letter or digit."

export const isDocumentId = (id: unknown): id is DocumentId =>
  (typeof id === 'string' && id !== '') || Number.isFinite(id)

/** Returns the config JSON of a mock for the cloud function `name`. */
export const formatCloudFunctionMock = (name: string): string =>
  JSON.stringify({ api: 'cloud.callFunction', args: { name }, result: { result: {} } })
