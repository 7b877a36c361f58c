import { aggregate, find, Query, update } from 'mingo'
import { isObject, type JsonObject, listArrayObjects, mapStrings } from '../../../../protocol/json.ts'
import {
  COLLECTION_NAME_PATTERN,
  COLLECTION_NAME_RULE,
  type DatabaseRequest,
  type DocumentId,
  isDocumentId,
  type StoredDocument,
} from '../../../../protocol/wx/cloud.ts'
import { captureCallStack, describeThrownValue, emitEffect } from '../../bridge.ts'
import { decodeDatabaseJson, encodeDatabaseJson, stringifyDatabaseJson } from '../../wx/cloud/commands.ts'
import { randomBytes } from '../node/crypto.ts'
import {
  type Collection,
  hasCollection,
  listQueryFields,
  openCollection,
  pickDocumentFields,
  reportDocumentReads,
  writeDocuments,
} from './collections.ts'

type Action = (request: DatabaseRequest, collection: Collection, joined: Map<string, Collection>) => object

const QUERY_OPTIONS = { scriptEnabled: false }

const cloneValue = <Value extends object>(value: Value): Value =>
  decodeDatabaseJson(encodeDatabaseJson(value))

/** A filter with one of these can match a document because a field is absent. */
const NEGATION_PATTERN = /"\$(ne|nin|not|nor|exists|expr)"|null/

function findMatchingDocuments(
  { collection: name, filter = {} }: DatabaseRequest,
  collection: Collection,
): StoredDocument[] {
  const query = new Query(filter, QUERY_OPTIONS)
  const candidates = isDocumentId(filter._id)
    ? [collection.get(filter._id) ?? []].flat()
    : [...collection.values()]
  if (NEGATION_PATTERN.test(stringifyDatabaseJson(filter)))
    reportDocumentReads(name, [], [], listQueryFields(filter))
  return candidates.filter((document) => query.test(document))
}

/** Like `findMatchingDocuments`, for an action that uses only the count and the ids. */
function findMatchingIds(request: DatabaseRequest, collection: Collection): DocumentId[] {
  const documents = findMatchingDocuments(request, collection)
  reportDocumentReads(request.collection, documents, listQueryFields(request.filter))
  return documents.map(({ _id }) => _id)
}

function runPipeline(
  { collection, pipeline = [] }: DatabaseRequest,
  documents: (name: string) => StoredDocument[],
) {
  // Some stages mutate their input documents.
  const collectionResolver = (name: string) => cloneValue(documents(name))
  return aggregate(collectionResolver(collection), pipeline, { ...QUERY_OPTIONS, collectionResolver })
}

/** Reports the minimal data that reproduces `list`: its documents, and the pipeline's fields of the others. */
function reportAggregation(request: DatabaseRequest, joined: Map<string, Collection>, list: unknown[]): void {
  const { collection: main, pipeline = [] } = request
  const filter = listJoinedCollections(pipeline).includes(main) ? undefined : pipeline[0]?.$match
  const inputs = new Map([...joined].map(([name, collection]) => [name, [...collection.values()]]))
  if (isObject(filter))
    inputs.set(main, findMatchingDocuments({ ...request, filter }, joined.get(main) as Collection))
  const [output, fields] = [stringifyDatabaseJson({ list }), listQueryFields(pipeline)]
  const outputIds = new Set(output.match(/(?<="_id":)(?:"(?:[^"\\]|\\.)*"|[\d.-]+)/g))
  const isOutput = ({ _id }: StoredDocument) => outputIds.has(JSON.stringify(_id))
  const getReducedDocuments = (name: string) =>
    (inputs.get(name) ?? []).map((it) => (isOutput(it) ? it : pickDocumentFields(it, fields)))
  // A second run must not consume random numbers or read the clock.
  const isRepeatable = !/\$sample|\$rand|\$\$NOW|\$dateFrom/.test(stringifyDatabaseJson({ pipeline }))
  const isSufficient =
    isRepeatable && stringifyDatabaseJson({ list: runPipeline(request, getReducedDocuments) }) === output
  for (const [name, documents] of inputs) {
    reportDocumentReads(name, isSufficient ? documents.filter(isOutput) : documents)
    if (isSufficient) reportDocumentReads(name, documents, fields)
  }
}

function ensureDocumentId({ _id = randomBytes(16).toString('hex'), ...fields }: JsonObject): StoredDocument {
  if (!isDocumentId(_id)) throw new Error('-501007 invalid parameters. _id must be a string or a number')
  return { _id, ...fields }
}

const ACTIONS: Record<DatabaseRequest['action'], Action> = {
  get(request, collection) {
    const { order = [], fields = {}, skip = 0, limit = 1 } = request
    const found = find(findMatchingDocuments(request, collection), {})
    const sorted = order.length ? found.sort(Object.fromEntries(order)) : found
    const leading = sorted.limit(skip + limit).all() as StoredDocument[]
    const page = leading.slice(skip)
    const filterFields = listQueryFields(request.filter)
    reportDocumentReads(request.collection, leading, filterFields, listQueryFields(Object.fromEntries(order)))
    const isProjected = Object.entries(fields).some(([name, included]) => included && name !== '_id')
    const isInclusion = isProjected && Object.values(fields).every((it) => !isObject(it))
    reportDocumentReads(request.collection, page, isInclusion ? listQueryFields(fields) : undefined)
    return { data: find(cloneValue(page), {}, fields as never, QUERY_OPTIONS).all() }
  },
  count: (request, collection) => ({ total: findMatchingIds(request, collection).length }),
  aggregate(request, _, joined) {
    const list = runPipeline(request, (name) => [...(joined.get(name)?.values() ?? [])])
    reportAggregation(request, joined, list)
    return { list }
  },
  add({ collection: name, documents = [] }, collection) {
    const added = documents.map(ensureDocumentId)
    const _ids = added.map(({ _id }) => _id)
    reportDocumentReads(
      name,
      _ids.flatMap((id) => collection.get(id) ?? []),
      [],
    )
    if (new Set(_ids).size < _ids.length || _ids.some((id) => collection.has(id)))
      throw new Error(`E11000 duplicate key error collection: ${name} index: _id_`)
    writeDocuments(name, added)
    return { _ids }
  },
  set({ collection: name, documents: [input = {}] = [] }, collection) {
    const document = ensureDocumentId(input)
    const updated = Number(collection.has(document._id))
    if (updated) reportDocumentReads(name, [document], [])
    writeDocuments(name, [document])
    return { _id: document._id, stats: { updated, created: 1 - updated } }
  },
  update(request, collection) {
    const matches = findMatchingDocuments(request, collection)
    reportDocumentReads(request.collection, matches)
    const changed = matches.flatMap((before) => {
      const after = cloneValue(before)
      update(after, request.update ?? {}, [], request.filter as never, {
        cloneMode: 'deep',
        queryOptions: QUERY_OPTIONS,
      })
      return stringifyDatabaseJson(after) === stringifyDatabaseJson(before) ? [] : [after]
    })
    if (changed.length) writeDocuments(request.collection, changed)
    return { stats: { updated: changed.length } }
  },
  remove(request, collection) {
    const ids = findMatchingIds(request, collection)
    if (ids.length) writeDocuments(request.collection, [], ids)
    return { stats: { removed: ids.length } }
  },
  create({ collection: name }) {
    if (hasCollection(name)) throw new Error('-501001 resource system error. [ResourceExist] Table exist.')
    writeDocuments(name, [])
    return {}
  },
  import({ collection: name, documents = [] }) {
    writeDocuments(name, documents.map(ensureDocumentId))
    return {}
  },
}

function listJoinedCollections(pipeline: unknown): string[] {
  return listArrayObjects(pipeline).flatMap(({ $lookup }) =>
    isObject($lookup) ? [String($lookup.from), ...listJoinedCollections($lookup.pipeline)] : [],
  )
}

/** Sets `_openid` on the documents that a client adds, and substitutes it for `{openid}` in the request. */
export function applyClientIdentity(request: JsonObject, _openid: string): JsonObject {
  const documents = listArrayObjects(request.documents)
  if (documents.some((document) => '_openid' in document))
    throw new Error('-501007 invalid parameters. Invalid Key Name: _openid')
  const substituted = mapStrings(request, (text) => (text === '{openid}' ? _openid : text))
  return {
    ...substituted,
    documents: listArrayObjects(substituted.documents).map((document) => ({ ...document, _openid })),
  }
}

/** Executes an encoded request and returns an encoded response. Each action is synchronous, and so atomic. */
export async function executeDatabaseRequest(encoded: JsonObject): Promise<JsonObject> {
  const stack = captureCallStack()
  const request = decodeDatabaseJson<DatabaseRequest>(encoded)
  const joined = new Map<string, Collection>()
  for (const name of [request.collection, ...listJoinedCollections(request.pipeline)]) {
    if (typeof name !== 'string' || !COLLECTION_NAME_PATTERN.test(name))
      throw new Error(`-501007 invalid parameters. ${COLLECTION_NAME_RULE}`)
    const collection = await openCollection(name)
    joined.set(name, collection)
    if (collection.size || !/^(get|count|aggregate)$/.test(request.action)) continue
    const message = `The collection "${name}" was read, and is empty. To fill it, import an export in the Workbench, or name one under cloud.collections in the config.`
    emitEffect({ type: 'diagnostic', code: 'cloud-collection-empty', message, stack })
  }
  try {
    return encodeDatabaseJson(
      ACTIONS[request.action](request, joined.get(request.collection) as Collection, joined),
    )
  } catch (error) {
    const { message } = describeThrownValue(error)
    throw new Error(/^-\d/.test(message) ? message : `-502001 database request fail. ${message}`)
  }
}
