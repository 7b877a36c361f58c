import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import {
  DOCUMENTS_PER_PAGE,
  type WriteConflict,
  type WriteResult,
} from '../../../protocol/features/workbench/cloud-procedures.ts'
import {
  CLOUD_LIMITS,
  COLLECTION_NAME_PATTERN,
  COLLECTION_NAME_RULE,
  type DocumentId,
  type StoredDocument,
} from '../../../protocol/wx/cloud.ts'
import { WxFailure } from '../../device/failure.ts'
import { parseCloudDocuments } from '../../project/cloud/exports.ts'
import { defineProcedure, type ProcedureContext } from '../procedure.ts'

const conversationInputSchema = z.object({ conversation: z.string() })
const collectionInputSchema = conversationInputSchema.extend({
  collection: z.string().regex(COLLECTION_NAME_PATTERN, COLLECTION_NAME_RULE),
})

const documentIdSchema = z.union([z.string(), z.number()])
const documentsInputSchema = collectionInputSchema.extend({
  text: z.string().max(CLOUD_LIMITS.importBytes, 'An import may have 10 MB.'),
})

const getCloud = (id: string, { sessions }: ProcedureContext<never>) => sessions.get(id).conversation.cloud

/** Returns the cloud of conversation `id`, which must have project code, and the developer's caller identity. */
function openCloudAccess(id: string, call: ProcedureContext<never>) {
  const cloud = getCloud(id, call)
  return { cloud, caller: cloud.createDeveloperRequester(call.signal) }
}

/** Writes `documents`, unless `findConflict` finds one in the collection as it is at the moment of the write. */
async function writeDocuments(
  { conversation, collection }: { conversation: string; collection: string },
  documents: StoredDocument[],
  call: ProcedureContext<never>,
  findConflict: (stored?: ReadonlyMap<DocumentId, StoredDocument>) => WriteConflict | undefined,
): Promise<WriteResult> {
  const { cloud, caller } = openCloudAccess(conversation, call)
  let conflict: WriteConflict | undefined
  await cloud.importDocuments(collection, documents, caller, (stored) => {
    conflict = findConflict(stored)
    return !conflict
  })
  return conflict ? { count: 0, conflict } : { count: documents.length }
}

export const cloudProcedures = [
  defineProcedure('workbench/list-collections', conversationInputSchema, ({ conversation }, call) =>
    [...getCloud(conversation, call).collections]
      .map(([name, { size }]) => ({ name, count: size }))
      .sort((a, b) => a.name.localeCompare(b.name)),
  ),
  defineProcedure(
    'workbench/list-documents',
    collectionInputSchema.extend({ skip: z.int().nonnegative() }),
    (input, call) => {
      const documents = getCloud(input.conversation, call).collections.get(input.collection)
      return [...(documents?.values() ?? [])].slice(input.skip, input.skip + DOCUMENTS_PER_PAGE)
    },
  ),
  defineProcedure(
    'workbench/import-documents',
    documentsInputSchema.extend({ overwrite: z.boolean().optional() }),
    (input, call) => {
      const documents = parseCloudDocuments(input.text, randomUUID())
      return writeDocuments(input, documents, call, (stored) => {
        const ids = documents.map(({ _id }) => _id).filter((id) => stored?.has(id))
        return ids.length > 0 && !input.overwrite ? { type: 'duplicate-id', ids } : undefined
      })
    },
  ),
  defineProcedure(
    'workbench/replace-document',
    documentsInputSchema.extend({ original: z.looseObject({ _id: documentIdSchema }) }),
    (input, call) => {
      const { original } = input
      const documents = parseCloudDocuments(input.text, '', original._id)
      return writeDocuments(input, documents, call, (stored) => {
        if (documents.length !== 1) return { type: 'not-one-document' }
        if (documents[0]?._id !== original._id) return { type: 'id-changed' }
        const isCurrent = JSON.stringify(stored?.get(original._id)) === JSON.stringify(original)
        return isCurrent ? undefined : { type: 'stale' }
      })
    },
  ),
  defineProcedure(
    'workbench/remove-document',
    collectionInputSchema.extend({ id: documentIdSchema }),
    async ({ conversation, collection, id }, call) => {
      const { cloud, caller } = openCloudAccess(conversation, call)
      await cloud.queryDatabase({ collection, action: 'remove', filter: { _id: id } }, caller)
      return undefined
    },
  ),
  defineProcedure('workbench/list-functions', conversationInputSchema, ({ conversation }, call) => {
    const { entries, searched } = call.sessions.get(conversation).conversation.project.cloud
    return { functions: [...entries].map(([name, entry]) => ({ name, entry })), searched }
  }),
  defineProcedure(
    'workbench/run-function',
    conversationInputSchema.extend({ name: z.string(), event: z.record(z.string(), z.unknown()) }),
    async ({ conversation, name, event }, call) => {
      const { cloud, caller } = openCloudAccess(conversation, call)
      const { events } = call.sessions.get(conversation).conversation
      const [firstSeq, startTime] = [events.length, performance.now()]
      const outcome = await cloud.callFunction(name, event, caller).then(
        ({ result }) => ({ ok: true, result }),
        (error) => ({
          ok: false,
          result: (error instanceof WxFailure && error.advice?.message) || error.message,
        }),
      )
      const callEvents = events.slice(firstSeq).filter((it) => 'owner' in it && it.owner === caller.owner)
      return {
        ...outcome,
        ms: Math.round(performance.now() - startTime),
        console: callEvents.filter((it) => it.type === 'console'),
        diagnostics: callEvents.flatMap((it) => (it.type === 'diagnostic' ? it.diagnostic : [])),
      }
    },
  ),
]
