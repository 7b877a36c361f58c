import type { LoggedRequest } from '../../events/traffic.ts'
import type { HostDecisions } from '../../wire.ts'
import type { Mock } from '../../wx/mock.ts'
import type { Procedure } from '../procedure.ts'

/** An HTTP request, or a `wx` call that implies one. */
export interface NetworkLogRow {
  seq: number
  /** For a `wx` call, `method` is `wx` and `url` is the API name. */
  method: string
  url: string
  sent?: LoggedRequest['sent']
  route: LoggedRequest['route'] | 'simulated'
  owner?: string
  /** The name of the interface or card that `owner` identifies. */
  ownerName?: string
  simulatedCode?: boolean
  /** Absent while the request is pending. */
  ms?: number
  status?: number
  error?: string
}

export interface HttpMessageDetails {
  headers: Record<string, string>
  /** Parsed, if it is JSON. */
  body?: unknown
  bytes?: number
}

export interface MockDraft {
  mock: Mock
  /** Whether `mock` contains an observed response. Otherwise the developer must write one. */
  complete: boolean
}

export interface EnvironmentList {
  /** The URL rewrites of each environment, by its name. */
  all: Record<string, Record<string, string>>
  chosen?: string
}

interface ConversationInput {
  conversation: string
}

export interface BackendProcedures {
  /** Streams the whole network log, and then each changed row, until it is aborted. */
  'backends/watch-log': Procedure<ConversationInput, undefined, NetworkLogRow[]>
  'backends/get-exchange': Procedure<
    ConversationInput & { seq: number },
    { request: HttpMessageDetails; response?: HttpMessageDetails }
  >
  /** Drafts a mock with secrets masked. Without `seq`, it uses the last request that had a simulated login code. */
  'backends/draft-mock': Procedure<ConversationInput & { seq?: number }, MockDraft>
  /** Prepends the mock in `json` to the config's mocks. Returns the config's file name. */
  'backends/add-mock': Procedure<{ json: string }, string>
  'backends/list-environments': Procedure<Record<string, never>, EnvironmentList>
  'backends/select-environment': Procedure<{ environment?: string }, void>
  'backends/list-hosts': Procedure<Record<string, never>, HostDecisions>
  'backends/update-host': Procedure<{ host: string; action: 'allow' | 'revoke' }, void>
  'backends/set-login-code': Procedure<{ code: string }, void>
  /** Merges `text`, copied from DevTools, into storage and restarts the skills. Returns the imported keys. */
  'backends/import-storage': Procedure<ConversationInput & { text: string }, string[]>
  /**
   * Opens the Mini Program, and restarts the skills once it has written the keys or is closed. Returns the keys
   * that are still missing.
   */
  'backends/populate-storage': Procedure<ConversationInput & { owner: string }, string[]>
}
