import * as z from 'zod'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { deleteConversations } from '../../store/deletion.ts'
import type { Store } from '../../store/store.ts'
import { defineProcedure, type ProcedureContext } from '../procedure.ts'

const scopeSchema = z.object({ allProjects: z.boolean() })

function requireStore({ sessions }: ProcedureContext<never>): Store {
  const { store } = sessions.options
  if (!store) throw new MpsimError('store-unavailable')
  return store
}

function listIds(allProjects: boolean, call: ProcedureContext<never>): string[] {
  const { root } = call.sessions.options.project
  return requireStore(call)
    .listConversations()
    .filter(({ project }) => allProjects || project === root)
    .map(({ id }) => id)
}

export default [
  defineProcedure(
    'chats/list',
    scopeSchema.extend({ limit: z.int().positive() }),
    ({ allProjects, limit }, call) => {
      const store = requireStore(call)
      const { root } = call.sessions.options.project
      return {
        project: root,
        chats: store.listSummaries(allProjects ? undefined : root, limit),
        totalCount: listIds(allProjects, call).length,
        storeBytes: store.getDiskBytes(),
      }
    },
  ),
  defineProcedure('chats/delete', z.object({ conversation: z.string() }), ({ conversation }, call) =>
    deleteConversations(requireStore(call), [conversation]),
  ),
  defineProcedure('chats/delete-all', scopeSchema, ({ allProjects }, call) =>
    deleteConversations(requireStore(call), listIds(allProjects, call)),
  ),
]
