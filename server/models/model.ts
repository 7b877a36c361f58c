import type {
  ModelFailureCause,
  ModelProtocol,
  ModelReply,
  PromptPrefix,
} from '../../protocol/events/reply.ts'
import type { PageLink } from '../../protocol/events/result.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { LocalFile } from '../../protocol/wx/local-files.ts'

/** The part of a result that a model may see, which excludes `_meta`. */
export interface ToolResult {
  tool: string
  arguments: JsonObject
  isError: boolean
  text: string
  structuredContent?: JsonObject
  /** A reply links to one as Markdown: `[text](path)`. */
  links?: PageLink[]
}

export type ModelMessage =
  | { role: 'user'; text: string; attachments?: LocalFile[] }
  /** A user-side message from the platform: the date, or a card's `updateModelContext`. */
  | { role: 'context'; source: 'date' | 'card'; text: string }
  /** `outcomes[n]` is the result of `reply.calls[n]`. `model` is the id of the model that replied. */
  | { role: 'assistant'; model: string; reply: ModelReply; outcomes: ToolResult[] }
  /** A call that no model made. It has no reasoning to send back, so it is sent as user-side text. */
  | { role: 'direct-call'; outcome: ToolResult }

export interface ModelRequest extends PromptPrefix {
  messages: ModelMessage[]
  /** Returns an attachment's bytes. Without it, images are described by their paths only. */
  readAttachment?(file: LocalFile): Uint8Array | undefined
  /** The prompt permits a reply with no text and no call. */
  allowsEmptyReply?: boolean
}

/** The input of a protocol's body builder. */
export interface WireRequest extends ModelRequest {
  /** Base64 data of the attached images to send, by path. */
  images?: ReadonlyMap<string, string>
}

export interface AttemptInfo {
  protocol: ModelProtocol
  imagePaths: string[]
}

export interface ModelListeners {
  signal: AbortSignal
  onText(delta: string): void
  /** The attempt failed, its text must be discarded, and a retry starts after `ms`. */
  onRetry(reason: string, ms: number): void
  /** Called before each HTTP request. */
  onAttempt?(attempt: AttemptInfo): void
}

export interface Model {
  /** `offline` or `PROVIDER/MODEL`. */
  id: string
  /** Its requests carry `prompt_cache_key`. That depends on the host, which the id does not name. */
  cacheKey?: boolean
  /** Rejects with a `ModelError`, or with the signal's reason. */
  respond(request: ModelRequest, listeners: ModelListeners): Promise<ModelReply>
}

/** The built-in tool, `load_skill({ name })`, that is offered when not every skill fits the prompt. */
export const LOAD_SKILL = 'load_skill'

export class ModelError extends Error {
  /** `too-long`: the request does not fit the model's context, and a shorter one may. */
  readonly kind: 'too-long' | 'unavailable' | 'rejected'
  override readonly cause: ModelFailureCause

  constructor(kind: ModelError['kind'], message: string, cause: ModelFailureCause = 'unknown') {
    super(message)
    this.kind = kind
    this.cause = cause
  }
}
