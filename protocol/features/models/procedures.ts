import type { ModelFailureCause } from '../../events/reply.ts'
import type { Procedure } from '../procedure.ts'

/** The picker's fields, which need not be saved. Without `key`, the server uses the one stored for `baseUrl`. */
export interface ConnectionInput {
  provider: string
  baseUrl: string
  key?: string
}

export interface ConnectionFailure {
  cause: ModelFailureCause
  /** In English, with the provider's own message. */
  detail: string
}

export interface ConnectionTestResult {
  failure?: ConnectionFailure
}

export interface ModelListResult extends ConnectionTestResult {
  models?: string[]
}

export interface ModelProcedures {
  /** Requests the provider's `/models`. */
  'models/list': Procedure<ConnectionInput, ModelListResult>
  /** Sends one short request to the model `name`. */
  'models/test': Procedure<ConnectionInput & { name: string }, ConnectionTestResult>
}
