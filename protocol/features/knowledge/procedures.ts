import type { KnowledgeStatus, SearchHit } from '../../knowledge.ts'
import type { Procedure } from '../procedure.ts'

export interface KnowledgeView {
  folder?: string
  files: KnowledgeStatus[]
}

export interface KnowledgeProcedures {
  /** Streams the file list, initially and on each change, until it is aborted. */
  'knowledge/watch': Procedure<Record<string, never>, undefined, KnowledgeView>
  /** Replaces an upload of the same name. */
  'knowledge/upload': Procedure<{ name: string; base64: string }>
  /** Only an upload can be removed. */
  'knowledge/remove': Procedure<{ name: string }>
  /** Waits for the files that are being read. */
  'knowledge/search': Procedure<{ query: string }, SearchHit[]>
}
