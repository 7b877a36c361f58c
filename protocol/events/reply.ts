import type * as z from 'zod/mini'
import type { modelReplySchema, promptPrefixSchema } from './value-schemas.ts'

/** The wire formats. `openai` is Chat Completions, `responses` is OpenAI's Responses API, `ollama` is `/api/chat`. */
export const MODEL_PROTOCOLS = ['openai', 'responses', 'anthropic', 'ollama'] as const

export type ModelProtocol = (typeof MODEL_PROTOCOLS)[number]

/** The category of a failed model request. The UI has a translation for each. */
export type ModelFailureCause =
  | 'key'
  | 'url'
  | 'model'
  | 'balance'
  | 'tools'
  | 'protocol'
  | 'rate-limit'
  | 'content-filter'
  | 'output-limit'
  | 'unknown'

export type PromptPrefix = z.infer<typeof promptPrefixSchema>
export type PromptSkill = PromptPrefix['skills'][number]
export type Tool = PromptPrefix['tools'][number]

export type ModelReply = z.infer<typeof modelReplySchema>
export type ToolCall = ModelReply['calls'][number]
export type TokenUsage = NonNullable<ModelReply['usage']>
