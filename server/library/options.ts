import { addAbortListener } from 'node:events'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import * as z from 'zod/mini'
import en from 'zod/v4/locales/en.js'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { ModelReply } from '../../protocol/events/reply.ts'
import { isObject } from '../../protocol/json.ts'
import { PROFILE_NAMES } from '../../protocol/platform/profiles.ts'
import { MAX_REPEAT_COUNT } from '../features/evaluation/cases/schema.ts'
import { createModel } from '../models/index.ts'
import { type Model, ModelError, type ModelMessage, type ToolResult } from '../models/model.ts'
import { mockSchema, presetResponsesSchema } from '../project/config/schema.ts'
import type * as Api from './api.d.ts'

const toToolMessage = ({ links: _, ...result }: ToolResult): Api.Message => ({ role: 'tool', ...result })

function toApiMessages(message: ModelMessage): Api.Message[] {
  if (message.role === 'direct-call') return [toToolMessage(message.outcome)]
  if (message.role !== 'assistant') return [{ role: message.role, text: message.text }]
  return [{ role: 'assistant', text: message.reply.text }, ...message.outcomes.map(toToolMessage)]
}

function toModelReply(reply: Api.ModelReply): ModelReply {
  if (typeof reply === 'string') return { text: reply, calls: [] }
  if (!isObject(reply) || !(reply.text ?? reply.calls)) {
    throw new MpsimError('model-function-reply-invalid', { reply })
  }
  const { text = '', calls = [] } = reply
  return {
    text,
    calls: calls.map((it) => ({ id: '', name: it.name, arguments: JSON.stringify(it.arguments ?? {}) })),
  }
}

const createFunctionModel = (modelFunction: Api.ModelFunction): Model => ({
  id: 'function',
  async respond({ system, tools, messages }, { signal }) {
    const { promise, resolve, reject } = Promise.withResolvers<ModelReply>()
    using _ = addAbortListener(signal, () => reject(signal.reason))
    Promise.try(modelFunction, structuredClone({ system, tools, messages: messages.flatMap(toApiMessages) }))
      .then(toModelReply)
      .then(resolve, (error) =>
        reject(new ModelError('rejected', `The model function failed: ${error?.message ?? error}`)),
      )
    return await promise
  },
})

export function resolveModelOption(choice: Api.Surroundings['model'] = 'offline'): Model {
  if (typeof choice === 'function') return createFunctionModel(choice)
  return createModel(typeof choice === 'string' ? { model: choice } : choice)
}

/** The maximum delay of a Node timer. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

export const resolvePathOption = (path: string | URL): string =>
  typeof path === 'string' ? resolve(path) : fileURLToPath(path)

const textSchema = z.string().check(z.minLength(1))
const createIntegerSchema = (max: number) => z.int().check(z.gte(1), z.lte(max))

const modelSchema = z.union([
  textSchema,
  z.strictObject({ model: textSchema, baseUrl: z.optional(textSchema), key: z.optional(textSchema) }),
  z.instanceof(Function),
])

const networkSchema = z.union([
  z.enum(['off', 'live']),
  z.array(z.strictObject({ host: textSchema, method: z.optional(textSchema.check(z.uppercase())) })),
])

const timeSchema = z
  .union([z.date(), z.string(), z.number()])
  .check(z.refine((it) => !Number.isNaN(new Date(it).getTime()), 'expected a date'))

const OPTION_SCHEMAS = {
  loadProject: {
    config: z.union([textSchema, z.instanceof(URL)]),
    knowledge: z.union([textSchema, z.instanceof(URL)]),
    profile: z.enum(PROFILE_NAMES),
    skills: z.array(textSchema),
  },
  start: {
    model: modelSchema,
    network: networkSchema,
    storage: z.record(z.string(), z.unknown()),
    mocks: z.array(mockSchema),
    answers: presetResponsesSchema,
    seed: z.int(),
    time: timeSchema,
    timeoutMs: createIntegerSchema(MAX_TIMEOUT_MS),
  },
  recording: { includeUnreadData: z.boolean() },
  evaluate: {
    model: modelSchema,
    network: networkSchema,
    userModel: modelSchema,
    repeat: createIntegerSchema(MAX_REPEAT_COUNT),
    concurrency: createIntegerSchema(256),
  },
}

/** Validates `options` at run time, since a JavaScript caller has no compiler to catch a misspelt key. */
export function validateOptions(method: keyof typeof OPTION_SCHEMAS, options: unknown): void {
  const { error } = z
    .partial(z.strictObject(OPTION_SCHEMAS[method]))
    .safeParse(options, { error: en().localeError })
  if (error) throw new MpsimError('library-options-invalid', { method, cause: z.prettifyError(error) })
}
