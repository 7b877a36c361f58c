import { once } from 'node:events'
import { basename } from 'node:path'
import * as z from 'zod'
import { getEnvironmentError, parseLoginCode } from '../../device/environments.ts'
import { addMock } from '../../project/config/add-mock.ts'
import { defineProcedure } from '../procedure.ts'
import { draftMock } from './draft-mock.ts'
import { populateMissingKeys } from './missing-keys.ts'
import { NetworkLog } from './network-log.ts'
import { readPastedStorage } from './pasted-storage.ts'

const textSchema = z.string()
const conversationInputSchema = z.object({ conversation: textSchema })

export default [
  defineProcedure(
    'backends/watch-log',
    conversationInputSchema,
    async (input, { sessions, signal, report }) => {
      const { conversation } = sessions.get(input.conversation)
      const networkLog = new NetworkLog(conversation.events)
      report([...networkLog.entries.values()].map(({ line }) => line))
      const unsubscribe = conversation.subscribe((notification) => {
        const changed =
          notification.type === 'events' ? notification.events.flatMap((it) => networkLog.add(it) ?? []) : []
        if (changed.length) report(changed)
      })
      if (!signal.aborted) await once(signal, 'abort')
      return void unsubscribe()
    },
  ),
  defineProcedure(
    'backends/get-exchange',
    conversationInputSchema.extend({ seq: z.int() }),
    ({ conversation, seq }, { sessions }) => {
      const { request, response } = new NetworkLog(sessions.get(conversation).conversation.events).get(seq)
      return { request, response }
    },
  ),
  defineProcedure(
    'backends/draft-mock',
    conversationInputSchema.extend({ seq: z.int().optional() }),
    ({ conversation, seq }, { sessions }) => draftMock(sessions.get(conversation).conversation.events, seq),
  ),
  defineProcedure('backends/add-mock', z.object({ json: textSchema }), async ({ json }, { sessions }) => {
    const { configFile } = sessions.options.project
    addMock(configFile, json)
    await sessions.reload()
    return basename(configFile)
  }),
  defineProcedure('backends/list-environments', z.object({}), (_, { sessions: { options } }) => {
    const all = Object.entries(options.project.config.environments).map(([name, it]) => [name, it.rewrite])
    return { all: Object.fromEntries(all), chosen: options.backend.environment }
  }),
  defineProcedure(
    'backends/select-environment',
    z.object({ environment: textSchema.optional() }),
    ({ environment }, { sessions }) => {
      const { project, backend } = sessions.options
      const environmentError =
        environment !== undefined && getEnvironmentError(project.config.environments, environment)
      if (environmentError) throw environmentError
      backend.environment = environment
    },
  ),
  defineProcedure('backends/list-hosts', z.object({}), (_, { sessions }) =>
    sessions.options.consent.listDecisions(),
  ),
  defineProcedure(
    'backends/update-host',
    z.object({ host: textSchema.max(300), action: z.enum(['allow', 'revoke']) }),
    ({ host, action }, { sessions: { options } }) =>
      action === 'allow' ? options.consent.decideHost(host, true) : options.consent.revokeHost(host),
  ),
  defineProcedure('backends/set-login-code', z.object({ code: textSchema }), ({ code }, { sessions }) => {
    sessions.options.backend.loginCode = parseLoginCode(code)
  }),
  defineProcedure(
    'backends/import-storage',
    conversationInputSchema.extend({ text: textSchema }),
    async (input, { sessions }) => {
      const { conversation } = sessions.get(input.conversation)
      const writes = readPastedStorage(input.text)
      await conversation.developer.editStorage(writes)
      await conversation.developer.resetRuntime()
      return writes.map(([key]) => key)
    },
  ),
  defineProcedure(
    'backends/populate-storage',
    conversationInputSchema.extend({ owner: textSchema }),
    ({ conversation, owner }, { sessions, signal }) =>
      populateMissingKeys(sessions.get(conversation).conversation, owner, signal),
  ),
]
