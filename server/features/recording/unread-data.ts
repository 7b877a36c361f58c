import type { LogEvent } from '../../../protocol/events/events.ts'
import type { OmittedDataCounts, Recording } from '../../../protocol/features/recording/recording.ts'
import { isObject, type JsonObject, listArrayObjects } from '../../../protocol/json.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import { CLOUD_REQUESTS, type DocumentId, type StoredDocument } from '../../../protocol/wx/cloud.ts'
import type { Device, StorageWrite } from '../../../protocol/wx/device.ts'
import { FILE_KEY_PREFIX } from '../../../protocol/wx/local-files.ts'
import { isProjectFile } from './images.ts'
import { listEncodings } from './placeholders.ts'
import { MIN_TOKEN_LENGTH, MultiStringMatcher } from './string-replacement.ts'

// A conversation starts with data that it did not produce: that of the last chat or of the config. The developer
// can add more in the workbench. A recording keeps only the part that project code read or the screen showed.

const STUB = 'OMITTED'
const DISPLAY_EVENT_TYPES = new Set(['wx', 'screen', 'toast', 'prompt', 'user'])

const listReads = (event: LogEvent): EffectByType<'read'>[] =>
  event.type === 'delivery' ? (event.trace ?? []).filter((it) => it.type === 'read') : []

/** Strips the chunk index from the key of a user file. */
const getEntryKey = (key: string) => (key.startsWith(FILE_KEY_PREFIX) ? key.replace(/\/\/\d+$/, '') : key)

function listSuppliedWrites(event: LogEvent): StorageWrite[] {
  if (event.type === 'start') return Object.entries(event.storage)
  return event.type === 'storage' && event.edited ? event.writes : []
}

/** Returns a predicate for whether one of `texts` occurs in the JSON of `value`. */
function createReferenceTest(texts: string[], value: unknown): (text: string) => boolean {
  if (!texts.length) return () => false
  // A browser decodes the entities of a URL's query before requesting it, so the query is ignored.
  const toJson = (text: string) => JSON.stringify(text.replace(/[?&].*/s, '')).slice(1, -1)
  const referenced = new MultiStringMatcher(texts.map(toJson)).findAll(JSON.stringify(value))
  return (text) => referenced.has(toJson(text))
}

function omitUnreadStorage({ events, paints }: Recording, omitted: OmittedDataCounts): LogEvent[] {
  /** By key: the `seq` of the event that supplied its current value, and that value. */
  const supplied = new Map<string, { seq: number; json: string }>()
  /** By `SEQ KEY`: the value that the recording keeps. */
  const retainedValues = new Map<string, string>()
  function retainValue(key: string, toValue: (json: string) => string, overrides = false) {
    const source = supplied.get(key)
    if (source && (overrides || !retainedValues.has(`${source.seq} ${key}`)))
      retainedValues.set(`${source.seq} ${key}`, toValue(source.json))
  }
  // `getStorageInfo` reports the total size, so a stub has the size of its value.
  const toSizedStub = (json: string) =>
    json.length < 2
      ? '0'
      : JSON.stringify(STUB.padEnd(Buffer.byteLength(json) - 2).slice(0, Buffer.byteLength(json) - 2))
  let isListingCurrent = false
  for (const event of events) {
    for (const [key, json] of listSuppliedWrites(event)) {
      if (json === null) supplied.delete(key)
      else supplied.set(key, { seq: event.seq, json })
      isListingCurrent = false
    }
    for (const { keys = [], listsKeys } of listReads(event)) {
      for (const key of keys) retainValue(key, (json) => json, true)
      if (!listsKeys || isListingCurrent) continue
      for (const key of supplied.keys()) if (!key.startsWith(FILE_KEY_PREFIX)) retainValue(key, toSizedStub)
      isListingCurrent = true
    }
    if (event.type !== 'storage' || event.edited) continue
    for (const [key, json] of event.writes) {
      // Removing an absent key logs no write, so a removed key must exist in a replay.
      if (json === null) retainValue(key, () => JSON.stringify(STUB))
      supplied.delete(key)
    }
  }

  const toPath = (key: string) => getEntryKey(key).slice(FILE_KEY_PREFIX.length)
  const fileKeys = events
    .flatMap(listSuppliedWrites)
    .flatMap(([key]) => (key.startsWith(FILE_KEY_PREFIX) ? key : []))
  const isShown = createReferenceTest(fileKeys.map(toPath), [
    paints,
    events.filter(({ type }) => DISPLAY_EVENT_TYPES.has(type)),
  ])
  const omittedKeys = new Set<string>()
  const filterWrites = (event: LogEvent) =>
    listSuppliedWrites(event).flatMap(([key, json]): StorageWrite[] => {
      const isNeeded = json === null || (key.startsWith(FILE_KEY_PREFIX) && isShown(toPath(key)))
      const value = isNeeded ? json : retainedValues.get(`${event.seq} ${key}`)
      if (value !== json) omittedKeys.add(getEntryKey(key))
      if (value !== undefined) return [[key, value]]
      // The developer's write replaced an earlier value, which must not come back.
      return event.type === 'storage' && retainedKeys.has(key) ? [[key, JSON.stringify(STUB)]] : []
    })
  const retainedKeys = new Set([...retainedValues.keys()].map((it) => it.slice(it.indexOf(' ') + 1)))
  const filtered = events.map((event): LogEvent => {
    if (event.type === 'start')
      return { ...event, storage: Object.fromEntries(filterWrites(event) as string[][]) }
    return event.type === 'storage' && event.edited ? { ...event, writes: filterWrites(event) } : event
  })
  for (const key of omittedKeys) omitted[key.startsWith(FILE_KEY_PREFIX) ? 'files' : 'storageKeys']++
  return filtered
}

/** Which fields of which documents of one collection were read. `true` stands for all fields. */
interface CollectionReads {
  documents: Map<DocumentId, Set<string> | true>
  /** Fields that every kept document needs, since their absence would change a query's result. */
  sharedFields: Set<string>
}

function collectDocumentReads(events: readonly LogEvent[]): Map<string, CollectionReads> {
  const collections = new Map<string, CollectionReads>()
  for (const { documents: read } of events.flatMap(listReads)) {
    if (!read) continue
    const reads = collections.get(read.collection) ?? { documents: new Map(), sharedFields: new Set() }
    collections.set(read.collection, reads)
    for (const field of read.sharedFields ?? []) reads.sharedFields.add(field)
    for (const id of read.ids) {
      const known = reads.documents.get(id) ?? []
      reads.documents.set(id, known === true || !read.fields ? true : new Set([...known, ...read.fields]))
    }
  }
  return collections
}

function getImport(event: LogEvent): JsonObject | undefined {
  const task = event.type === 'delivery' && event.delivery.type === 'serve' ? event.delivery.task : undefined
  return task?.kind === 'database' && task.request.action === 'import' ? task.request : undefined
}

const getDocumentKey = (collection: unknown, id: unknown) => JSON.stringify([collection, id])

/** Maps each document to the `seq` of the last import that replaced it before it was first read. */
function findReplacingImports(events: readonly LogEvent[]): Map<string, number> {
  const imports = new Map<string, number>()
  const readKeys = new Set<string>()
  for (const event of events) {
    for (const { documents } of listReads(event))
      for (const id of documents?.ids ?? []) readKeys.add(getDocumentKey(documents?.collection, id))
    const request = getImport(event)
    for (const { _id } of listArrayObjects(request?.documents)) {
      const key = getDocumentKey(request?.collection, _id)
      if (!readKeys.has(key)) imports.set(key, event.seq)
    }
  }
  return imports
}

function omitUnreadDocuments(events: readonly LogEvent[], omitted: OmittedDataCounts): LogEvent[] {
  const collections = collectDocumentReads(events)
  const replacingImports = findReplacingImports(events)
  /** `seq` is when `documents` were current. */
  function filterDocuments(collection: unknown, documents: unknown, seq: number): StoredDocument[] {
    const reads = collections.get(String(collection))
    return listArrayObjects(documents).flatMap((document) => {
      const _id = document._id as DocumentId
      const fields = reads?.documents.get(_id)
      if (!reads || !fields) return []
      // A replaced version still decides the document's position in its collection.
      if (seq < (replacingImports.get(getDocumentKey(collection, _id)) ?? 0)) return [{ _id }]
      const isRead = ([name]: [string, unknown]) =>
        fields === true || name === '_id' || fields.has(name) || reads.sharedFields.has(name)
      return [{ ...Object.fromEntries(Object.entries(document).filter(isRead)), _id }]
    })
  }
  const listIds = (collection: unknown, documents: unknown) =>
    getDocumentKey(
      collection,
      listArrayObjects(documents).map(({ _id }) => _id),
    )
  /** The collections that the cloud realm has requested, by request ID. */
  const loading = new Map<number, unknown>()
  /** By their `listIds`: the `seq` of the imports that are not written yet. One may wait for its collection to load. */
  const pendingImports = new Map<string, number>()
  let hasDelivery = false
  return events.map((event): LogEvent => {
    if (event.type === 'wx' && event.api === CLOUD_REQUESTS.collection)
      loading.set(event.id, event.options.name)
    if (event.type === 'documents') {
      const ids = listIds(event.collection, event.put)
      const seq = hasDelivery ? pendingImports.get(ids) : event.seq
      if (seq === undefined) return event
      pendingImports.delete(ids)
      const put = filterDocuments(event.collection, event.put, seq)
      omitted.documents += event.put.length - put.length
      return { ...event, put }
    }
    if (event.type !== 'delivery') return event
    hasDelivery = true
    const { delivery } = event
    if (delivery.type === 'settle' && event.realm === 'cloud' && loading.has(delivery.id)) {
      const seq = Math.min(event.seq, ...pendingImports.values()) - 1
      const documents = filterDocuments(loading.get(delivery.id), delivery.value.documents, seq)
      loading.delete(delivery.id)
      return delivery.value.documents ? { ...event, delivery: { ...delivery, value: { documents } } } : event
    }
    const request = getImport(event)
    if (!request || delivery.type !== 'serve' || delivery.task.kind !== 'database') return event
    pendingImports.set(listIds(request.collection, request.documents), event.seq)
    const documents = filterDocuments(request.collection, request.documents, event.seq)
    return {
      ...event,
      delivery: { ...delivery, task: { ...delivery.task, request: { ...request, documents } } },
    }
  })
}

/** Blanks the events of unreferenced temporary and cloud files. Removing them would change every later `seq`. */
function omitUnusedFiles(
  recording: Recording,
  omitted: OmittedDataCounts,
): Pick<Recording, 'events' | 'assets'> {
  const { events, paints, assets, project } = recording
  const cloudFiles = events.filter((it) => it.type === 'cloud-file')
  const isReferenced = createReferenceTest(
    [
      ...assets.map(({ src }) => src),
      ...cloudFiles.flatMap(({ cloudPath }) => [cloudPath, encodeURI(cloudPath.toWellFormed())]),
    ],
    [project.icon, paints, events.filter(({ type }) => type !== 'file' && type !== 'cloud-file')],
  )
  const isUsedCloudFile = ({ cloudPath }: LogEvent<'cloud-file'>) =>
    isReferenced(cloudPath) || isReferenced(encodeURI(cloudPath.toWellFormed()))
  const cloudBacked = new Set(cloudFiles.filter(isUsedCloudFile).map(({ path }) => path))
  const isUsed = (src: string) => isProjectFile(src) || isReferenced(src) || cloudBacked.has(src)
  return {
    assets: assets.filter(({ src }) => isUsed(src)),
    events: events.map((event) => {
      if (event.type === 'cloud-file' && !isUsedCloudFile(event))
        return { ...event, cloudPath: '', path: undefined }
      if (event.type !== 'file' || !event.file.path || isUsed(event.file.path)) return event
      omitted.files++
      return { ...event, file: { path: '', name: '', type: '', size: 0, hash: '' } }
    }),
  }
}

/** Project code gets the user and the location only from `wx` results, which are in the log. */
function omitDeviceOwner(event: LogEvent): LogEvent {
  const strip = ({ user: _, location: __, ...device }: Device): Device => device
  if (event.type === 'start' || event.type === 'device') return { ...event, device: strip(event.device) }
  if (event.type !== 'delivery' || !isObject(event.delivery.device)) return event
  return { ...event, delivery: { ...event.delivery, device: strip(event.delivery.device) } }
}

/** Every delivery of `recording` must have its `trace`, if it read anything. */
export function omitUnreadData(recording: Recording): Recording {
  const omitted: OmittedDataCounts = { storageKeys: 0, files: 0, documents: 0 }
  const events = omitUnreadDocuments(omitUnreadStorage(recording, omitted), omitted).map(omitDeviceOwner)
  const files = omitUnusedFiles({ ...recording, events }, omitted)
  const hasOmitted = Object.values(omitted).some(Boolean)
  const placeholders = new MultiStringMatcher(
    recording.masked.flatMap(({ placeholder }) => listEncodings(placeholder)),
  )
  const used = hasOmitted ? placeholders.findAll(JSON.stringify([files.events, recording.paints])) : undefined
  const isUsed = (text: string) => !used || text.length < MIN_TOKEN_LENGTH || used.has(text)
  const masked = recording.masked.filter(({ placeholder }) => listEncodings(placeholder).some(isUsed))
  return { ...recording, ...files, masked, ...(hasOmitted && { omitted }) }
}
