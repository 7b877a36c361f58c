import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { type DatabaseRequest, isDocumentId } from '../../../../protocol/wx/cloud.ts'
import { reportRealmDiagnostic } from '../../bridge.ts'
import {
  createAggregateOperators,
  createRegExpLiteral,
  DatabaseLiteral,
  databaseCommands,
  decodeDatabaseJson,
  encodeDatabaseJson,
  hasPlainPrototype,
  toMongoFilter,
  toMongoUpdate,
} from './commands.ts'
import { createCloudApi, runCloudOperation } from './convention.ts'

/** A realm's transport to the database. Requests and responses are extended JSON. */
export interface DatabaseConnection {
  send(request: JsonObject): Promise<JsonObject>
  pageSize: { defaultLimit: number; maxLimit: number }
  /** Whether reading a document that does not exist fails. */
  throwOnNotFound: boolean
}

type Selection = Omit<DatabaseRequest, 'action'>
type Send = (request: DatabaseRequest) => Promise<JsonObject>

const DEFAULT_AGGREGATE_LIMIT = 20
const AGGREGATE_STAGES =
  `addFields bucket bucketAuto count group limit lookup match project replaceRoot sample skip sort
  sortByCount unwind`.split(/\s+/)

function requireData({ data }: JsonObject): JsonObject {
  if (!isObject(data)) throw new Error('-501007 invalid parameters. data must be an object')
  return data
}

function createPipeline(stages: JsonObject[], run?: (stages: JsonObject[]) => Promise<JsonObject>): object {
  const createStageMethod = (name: string) => (operand: unknown) =>
    createPipeline([...stages, { [`$${name}`]: name === 'match' ? toMongoFilter(operand) : operand }], run)
  const limited = stages.some((it) => '$limit' in it)
    ? stages
    : [...stages, { $limit: DEFAULT_AGGREGATE_LIMIT }]
  return {
    ...Object.fromEntries(AGGREGATE_STAGES.map((name) => [name, createStageMethod(name)])),
    done: () => stages,
    ...(run && { end: createCloudApi('collection.aggregate', () => run(limited)) }),
  }
}

function createDocumentRef(send: Send, throwOnNotFound: boolean, selection: Selection, _id: unknown): object {
  const sendForDocument = (request: Omit<DatabaseRequest, 'collection'>) =>
    send({ ...selection, filter: { _id }, ...request })
  if (!isDocumentId(_id)) throw new Error('collection.doc:fail docId must be a string or a number')
  return {
    field: (fields: JsonObject) => createDocumentRef(send, throwOnNotFound, { ...selection, fields }, _id),
    get: createCloudApi('document.get', async () => {
      const [data = null] = (await sendForDocument({ action: 'get' })).data as JsonObject[]
      if (!data && throwOnNotFound) throw new Error(`document with _id ${_id} does not exist`)
      return { data }
    }),
    set: createCloudApi('document.set', async (options) => {
      if ('_id' in requireData(options)) throw new Error('-501007 invalid parameters. _id cannot be updated')
      return sendForDocument({ action: 'set', documents: [{ _id, ...requireData(options) }] })
    }),
    update: createCloudApi('document.update', (options) =>
      sendForDocument({ action: 'update', update: toMongoUpdate(requireData(options)) }),
    ),
    remove: createCloudApi('document.remove', () => sendForDocument({ action: 'remove' })),
  }
}

function parseWhereCondition(condition: unknown): JsonObject {
  const values = hasPlainPrototype(condition) ? Object.values(condition) : []
  // An all-undefined condition would match every document, and `remove` would delete them all.
  if (!isObject(condition) || (values.length && values.every((value) => value === undefined)))
    throw new Error(
      'collection.where:fail the condition must be an object whose values are not all undefined',
    )
  return toMongoFilter(condition)
}

function createQuery(send: Send, pageSize: DatabaseConnection['pageSize'], selection: Selection): object {
  const deriveQuery = (change: Partial<Selection>) => createQuery(send, pageSize, { ...selection, ...change })
  const { collection, filter, order = [] } = selection
  return {
    where: (condition: unknown) => deriveQuery({ filter: parseWhereCondition(condition) }),
    orderBy: (field: string, direction: string) =>
      deriveQuery({ order: [...order, [field, direction === 'desc' ? -1 : 1]] }),
    field: (fields: JsonObject) => deriveQuery({ fields }),
    skip: (skip: number) => deriveQuery({ skip }),
    limit: (limit: number) => deriveQuery({ limit }),
    get: createCloudApi('collection.get', () =>
      send({
        ...selection,
        action: 'get',
        limit: Math.min(selection.limit || pageSize.defaultLimit, pageSize.maxLimit),
      }),
    ),
    count: createCloudApi('collection.count', () => send({ collection, filter, action: 'count' })),
    update: createCloudApi('collection.update', (options) =>
      send({ collection, filter, action: 'update', update: toMongoUpdate(requireData(options)) }),
    ),
    remove: createCloudApi('collection.remove', () => send({ collection, filter, action: 'remove' })),
    watch: () => throwNotSimulated('watch'),
  }
}

function throwNotSimulated(name: string): never {
  reportRealmDiagnostic(
    'api-not-simulated',
    `mpsim's cloud database has no ${name}, so it threw. The real one has it.`,
  )
  throw new Error(`${name}:fail not simulated by mpsim`)
}

/** Creates the result of `cloud.database()`, for both Mini Programs and cloud functions. */
export function createDatabaseClient(connection: DatabaseConnection) {
  const send: Send = async (request) => decodeDatabaseJson(await connection.send(encodeDatabaseJson(request)))
  return {
    collection: (collection: string) => ({
      ...createQuery(send, connection.pageSize, { collection }),
      doc: (id: unknown) => createDocumentRef(send, connection.throwOnNotFound, { collection }, id),
      add: createCloudApi('collection.add', async (options) => {
        const isBatch = Array.isArray(options.data)
        const documents = [options.data].flat().map((data) => requireData({ data }))
        const { _ids } = await send({ collection, action: 'add', documents })
        return isBatch ? { _ids } : { _id: (_ids as unknown[])[0] }
      }),
      aggregate: () =>
        createPipeline([], (stages) => send({ collection, action: 'aggregate', pipeline: stages })),
    }),
    createCollection: (collection: string) =>
      runCloudOperation('createCollection', () => send({ collection, action: 'create' })),
    command: { ...databaseCommands, aggregate: createAggregateOperators(() => createPipeline([])) },
    // Both are also called with `new`.
    serverDate: function serverDate(options?: { offset?: number }) {
      return new DatabaseLiteral({ $serverDate: options?.offset ?? 0 })
    },
    RegExp: function DatabaseRegExp({ regexp, options }: { regexp: string; options?: string }) {
      return createRegExpLiteral(regexp, options)
    },
    Geo: {
      Point: function Point(longitude: number, latitude: number) {
        return new DatabaseLiteral({ type: 'Point', coordinates: [longitude, latitude] })
      },
    },
    runTransaction: async () => throwNotSimulated('runTransaction'),
    startTransaction: async () => throwNotSimulated('startTransaction'),
  }
}
