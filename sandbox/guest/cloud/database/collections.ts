import { isObject, isTooDeep } from '../../../../protocol/json.ts'
import {
  CLOUD_LIMITS,
  CLOUD_REQUESTS,
  type DocumentId,
  type StoredDocument,
} from '../../../../protocol/wx/cloud.ts'
import { emitEffect, parse } from '../../bridge.ts'
import { realm } from '../../realm.ts'
import { decodeDatabaseJson, stringifyDatabaseJson } from '../../wx/cloud/commands.ts'
import { sendCloudRequest } from '../../wx/cloud/convention.ts'

/** By collection and list of fields: the ids that this realm has reported. */
const reportedIds = new Map<string, Set<DocumentId>>()

/** Every key and every `$path` in a query, each by its first segment. It is a superset of the fields that the query uses. */
export function listQueryFields(query: unknown): string[] {
  const getRoot = (path: string) => path.split('.', 1)
  if (typeof query === 'string') return query.startsWith('$') ? getRoot(query.slice(1)) : []
  if (Array.isArray(query)) return query.flatMap(listQueryFields)
  if (!isObject(query)) return []
  return Object.entries(query).flatMap(([key, value]) => [
    ...getRoot(key),
    ...(/Field$/.test(key) && typeof value === 'string' ? getRoot(value) : listQueryFields(value)),
  ])
}

/**
 * Reports that a query read `fields` of `documents`, or without `fields` all of them. `sharedFields` are those
 * whose absence from any other document of a recording would change the query's result.
 */
export function reportDocumentReads(
  collection: string,
  documents: StoredDocument[],
  fields?: string[],
  sharedFields?: string[],
): void {
  const key = JSON.stringify([collection, fields, sharedFields])
  const previousIds = reportedIds.get(key)
  const ids = documents.map(({ _id }) => _id).filter((id) => !previousIds?.has(id))
  if (!ids.length && (previousIds || !sharedFields?.length)) return
  const updated = previousIds ?? new Set()
  for (const id of ids) updated.add(id)
  reportedIds.set(key, updated)
  emitEffect({ type: 'read', documents: { collection, ids, fields, sharedFields } })
}

export const pickDocumentFields = (document: StoredDocument, fields: string[]): StoredDocument => ({
  ...Object.fromEntries(Object.entries(document).filter(([name]) => fields.includes(name))),
  _id: document._id,
})

/** Documents contain `Date` instances, and are replaced instead of mutated. */
export type Collection = Map<DocumentId, StoredDocument>

/** All writes happen in this realm, so a collection loaded from the log never becomes stale. */
const collections = new Map<string, Collection>()
const existingNames = new Set<string>()
/** Keyed by owner and name, because a timeout cancels the requests of its call. */
const pendingLoads = new Map<string, Promise<Collection>>()
let bytesWritten = 0

async function loadCollection(name: string): Promise<Collection> {
  const { documents } = decodeDatabaseJson<{ documents?: StoredDocument[] }>(
    await sendCloudRequest(CLOUD_REQUESTS.collection, { name }),
  )
  if (documents) existingNames.add(name)
  const collection = collections.get(name) ?? new Map(documents?.map((document) => [document._id, document]))
  collections.set(name, collection)
  return collection
}

export async function openCollection(name: string): Promise<Collection> {
  const cached = collections.get(name)
  if (cached) return cached
  const key = `${realm.owner} ${name}`
  const loaded = pendingLoads.get(key) ?? loadCollection(name).finally(() => pendingLoads.delete(key))
  pendingLoads.set(key, loaded)
  return loaded
}

export const hasCollection = (name: string): boolean => existingNames.has(name)

function serializeDocument(document: StoredDocument): string {
  const json = stringifyDatabaseJson(document)
  if (json.length > CLOUD_LIMITS.documentBytes || isTooDeep(document, 100))
    throw new Error('-502001 database request fail. A document may have 1 MB and 100 levels')
  return json
}

/** Atomically applies `put` and `removed` to the open collection `name`, and logs the change. */
export function writeDocuments(name: string, put: StoredDocument[], removed: DocumentId[] = []): void {
  const collection = collections.get(name) as Collection
  const texts = put.map(serializeDocument)
  const replaced = [...put.map(({ _id }) => _id), ...removed].flatMap((id) => collection.get(id) ?? [])
  const sumLengths = (list: string[]) => list.reduce((sum, { length }) => sum + length, 0)
  const total = bytesWritten + sumLengths(texts) - sumLengths(replaced.map(stringifyDatabaseJson))
  if (total > CLOUD_LIMITS.databaseBytes)
    throw new Error('-502001 database request fail. The database is full')

  bytesWritten = total
  existingNames.add(name)
  for (const document of put) collection.set(document._id, document)
  for (const id of removed) collection.delete(id)
  emitEffect({ type: 'documents', collection: name, put: texts.map((json) => parse(json)), removed })
}
