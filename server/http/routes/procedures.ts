import { PassThrough } from 'node:stream'
import type { FastifyReply, FastifyRequest } from 'fastify'
import type { ProcedureResponseLine } from '../../../protocol/features/procedure.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import {
  dispatchProcedure,
  type ProcedureDefinition,
  type ProcedureServices,
} from '../../features/procedure.ts'
import { SOCKET_LIMITS } from '../sessions/channel.ts'

/** Sized for a recording, the largest request body. */
export const MAX_PROCEDURE_BODY_BYTES = 256 * MEGABYTE

/** Each group is loaded on first use, so that the chat starts without it. */
const PROCEDURE_LOADERS: Record<string, () => Promise<{ default: ProcedureDefinition[] }>> = {
  chats: () => import('../../features/chats/procedures.ts'),
  backends: () => import('../../features/backends/procedures.ts'),
  demo: () => import('../../features/demo/procedures.ts'),
  evaluation: () => import('../../features/evaluation/procedures.ts'),
  fork: () => import('../../features/fork/procedures.ts'),
  inspector: () => import('../../features/inspector/procedures.ts'),
  knowledge: () => import('../../features/knowledge/procedures.ts'),
  models: () => import('../../features/models/procedures.ts'),
  project: () => import('../../features/project/procedures.ts'),
  recording: () => import('../../features/recording/procedures.ts'),
  sampling: () => import('../../features/sampling/procedures.ts'),
  workbench: () => import('../../features/workbench/procedures.ts'),
}

type ProcedureRequest = FastifyRequest<{ Params: { group: string; action: string } }>

export const createProcedureRoute =
  (services: ProcedureServices) => async (request: ProcedureRequest, reply: FastifyReply) => {
    const { group, action } = request.params
    const feature = Object.hasOwn(PROCEDURE_LOADERS, group) && (await PROCEDURE_LOADERS[group]?.())
    if (!feature) return reply.callNotFound()

    const lines = new PassThrough()
    const disconnectController = new AbortController()
    reply.raw.on('close', () => disconnectController.abort())
    const writeLine = (line: ProcedureResponseLine) => lines.write(`${JSON.stringify(line)}\n`)
    const report = (progress: unknown) => {
      // Some procedures stream progress until the tab disconnects, so a tab that stops reading is disconnected.
      if (lines.writableLength > SOCKET_LIMITS.unreadBytes) reply.raw.destroy()
      else writeLine({ progress })
    }
    const context = { ...services, signal: disconnectController.signal, report }
    Promise.try(() => dispatchProcedure(feature.default, `${group}/${action}`, request.body, context))
      .then((output) => writeLine({ output }))
      .catch((error) => writeLine({ error: String(Object(error).message ?? error) }))
      .finally(() => lines.end())
    return reply.type('application/x-ndjson').send(lines)
  }
