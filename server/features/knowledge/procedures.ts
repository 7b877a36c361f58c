import { setTimeout } from 'node:timers/promises'
import * as z from 'zod'
import { KnowledgeBase } from '../../knowledge/knowledge-base.ts'
import { removeUpload, saveUpload } from '../../knowledge/uploads.ts'
import { defineProcedure } from '../procedure.ts'

const POLL_INTERVAL_MS = 100
const MAX_SEARCH_HITS = 10

export default [
  defineProcedure('knowledge/watch', z.object({}), async (_, { sessions, signal, report }) => {
    for (let lastJson = ''; !signal.aborted; await setTimeout(POLL_INTERVAL_MS)) {
      const { knowledge } = sessions.options.project
      const view = { folder: knowledge.folder, files: KnowledgeBase.of(knowledge).files }
      if (JSON.stringify(view) !== lastJson) report(view)
      lastJson = JSON.stringify(view)
    }
    return undefined
  }),

  defineProcedure(
    'knowledge/upload',
    z.object({ name: z.string(), base64: z.string() }),
    async ({ name, base64 }, { sessions }) => {
      saveUpload(sessions.options.project.knowledge, name, Buffer.from(base64, 'base64'))
      return void (await sessions.reload())
    },
  ),

  defineProcedure('knowledge/remove', z.object({ name: z.string() }), async ({ name }, { sessions }) => {
    removeUpload(sessions.options.project.knowledge, name)
    return void (await sessions.reload())
  }),

  defineProcedure('knowledge/search', z.object({ query: z.string() }), ({ query }, { sessions, signal }) =>
    KnowledgeBase.of(sessions.options.project.knowledge).search(query, MAX_SEARCH_HITS, signal),
  ),
]
