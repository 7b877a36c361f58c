import type { Procedure } from '../procedure.ts'

export interface ConversationSummary {
  id: string
  /** The root directory of its project, which may no longer exist. */
  project: string
  /** The first message. Empty when there is none, or it had only attachments. */
  title: string
  /** The start time of the last turn. */
  updated: number
  turns: number
  /** The model of the last reply. */
  model: string | null
  /** The name of the recorded project, when this was opened from a recording. */
  recordingOf: string | null
  /** The id of the conversation that it was forked from. */
  forkOf: string | null
  /** The size of the data that only this conversation uses: about what deleting it frees. */
  bytes: number
  /** Data that other conversations also use. It is freed with the last of them. */
  sharedBytes: number
}

export interface ChatList {
  /** The root directory of the project that is being served. */
  project: string
  /** Newest first. */
  chats: ConversationSummary[]
  /** Includes the conversations beyond `limit`. */
  totalCount: number
  /** The size of the store on disk, for all projects. */
  storeBytes: number
}

export interface DeletionResult {
  deleted: string[]
  failed: { id: string; message: string }[]
}

export interface ChatProcedures {
  'chats/list': Procedure<{ allProjects: boolean; limit: number }, ChatList>
  /** A tab that shows a deleted conversation reconnects to another. */
  'chats/delete': Procedure<{ conversation: string }, DeletionResult>
  'chats/delete-all': Procedure<{ allProjects: boolean }, DeletionResult>
}
