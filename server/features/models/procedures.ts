import * as z from 'zod'
import { listProviderModels, testConnection } from '../../models/connection.ts'
import { defineProcedure } from '../procedure.ts'

const connectionSchema = z.object({
  provider: z.string().max(100),
  baseUrl: z.string().trim().min(1).max(2048),
  key: z.string().trim().max(4096).optional(),
})

export default [
  defineProcedure('models/list', connectionSchema, ({ provider, ...fields }, { models, signal }) =>
    listProviderModels(models.resolveConnection({ ...fields, model: `${provider}/*` }), signal),
  ),

  defineProcedure(
    'models/test',
    connectionSchema.extend({ name: z.string().trim().max(500) }),
    ({ provider, name, ...fields }, { models, signal }) =>
      testConnection(models.resolveConnection({ ...fields, model: `${provider}/${name}` }), signal),
  ),
]
