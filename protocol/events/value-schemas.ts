// The schemas of the values inside events. Import this file with `import type`, except to validate a recording.
import * as z from 'zod/mini'
import { MAX_JSON_DEPTH } from '../json.ts'
import { SCOPE_NAMES } from '../platform/scopes.ts'

const optional = z.optional
export const text = z.string()
export const integer = z.int()
export const flag = optional(z.boolean())
export const jsonObject = z.record(text, z.unknown())

/** Within the range of a `Date`. */
export const timeSchema = z.number().check(z.gte(-8e15), z.lte(8e15))

/** zod skips a key named `__proto__`, and a recording is used as parsed, so that key is validated separately. */
export function createStringRecordSchema(valueSchema: z.ZodMiniString<string>) {
  const isProtoValid = (record: unknown) =>
    !Object.hasOwn(Object(record), '__proto__') ||
    valueSchema.safeParse(Reflect.get(Object(record), '__proto__')).success
  return z.pipe(
    z.any().check(z.refine(isProtoValid, 'the value under "__proto__" is not valid')),
    z.record(text, valueSchema),
  )
}

/** The two values of `format` with which an `inputSchema` requires an attachment. */
export const fileKindSchema = z.enum(['image', 'file'])

/** A file on the simulated device. */
export const localFileSchema = z.object({
  /** `wxfile://tmp/…` */
  path: text,
  /** The user's file name. It is only displayed, and never used in a path. */
  name: text,
  /** A media type. It starts with `image/` only if the bytes are a raster image. */
  type: text,
  size: integer,
  /** SHA-256 of the bytes, in hex. */
  hash: text,
})

export const apiCallSchema = z.object({ name: text, arguments: jsonObject })

/** An atomic interface's return value, validated against the platform's rules. */
export const apiResultSchema = z.object({
  isError: z.boolean(),
  content: z.array(z.object({ type: z.literal('text'), text })),
  structuredContent: optional(jsonObject),
  _meta: optional(jsonObject),
  apiCalls: optional(z.array(apiCallSchema)),
  /** Not yet validated. Validation, and the call of a handoff function, happen at the end of the turn. */
  handoff: optional(z.unknown()),
})

/** A page path that a result returned in a `page-link` field, with its description. */
export const pageLinkSchema = z.object({ path: text, text })

/** The model's decision on one call's card or handoff. */
export const cardChoiceSchema = z.object({
  call: text,
  shown: z.boolean(),
  /** For an array in `structuredContent`: its key path, and the indexes of its remaining items in output order. */
  trims: z.array(
    z.object({ path: z.array(text).check(z.maxLength(MAX_JSON_DEPTH)), kept: z.array(integer) }),
  ),
})

const toolSchema = z.object({
  /** Valid for every provider, and unique within one `PromptPrefix`. */
  name: text,
  description: text,
  /** As declared in the project. Each provider adapts it. */
  inputSchema: jsonObject,
  /** The skill's name. Absent for a built-in tool. */
  skill: optional(text),
  /** Whether a successful result is shown as a card. */
  card: flag,
  /** The page's name, when the tool shows an account card for a page of page-meta.json. */
  page: optional(text),
})

/** The part of a request that is constant across model steps, so that providers can cache it. */
export const promptPrefixSchema = z.object({
  system: text,
  tools: z.array(toolSchema),
  /**
   * The skills in `system` as structured data, for a model that does not parse prose. `instructions` is SKILL.md,
   * and is absent until the skill is loaded.
   */
  skills: z.array(z.object({ name: text, description: text, instructions: optional(text) })),
})

/** A model's response in one model step. */
export const modelReplySchema = z.object({
  text,
  /** `id` is the provider's own, and may be empty or repeat across steps. `arguments` may not be valid JSON. */
  calls: z.array(z.object({ id: text, name: text, arguments: text })),
  reasoning: optional(text),
  /** Data that the provider requires unchanged in later requests to the same model: signatures, thinking blocks. */
  echo: optional(z.unknown()),
  /** `input` includes cached tokens. */
  usage: optional(z.object({ input: z.number(), output: z.number(), cached: optional(z.number()) })),
  /** The reply requests an attachment of this kind. Only the `offline` model sets it. */
  wants: optional(fileKindSchema),
  /** The model reached its output limit. Only in logs and reply files of 0.1.0: such a step now fails. */
  truncated: flag,
})

/** A string from the project, or the device's own text in both languages. */
const localizedText = z.union([text, z.object({ zh: text, en: text })])

/** `color` is hexadecimal. */
const dialogChoiceSchema = z.object({ label: localizedText, color: optional(text) })

/** A form field of a sheet. */
const dialogFieldSchema = z.object({
  name: text,
  label: localizedText,
  /** For a switch, `on` or `off`. For files, one path per line. */
  value: text,
  /** Text by default. `fixed` is read-only. */
  type: optional(z.enum(['fixed', 'switch', 'files'])),
  /** For files: `accept` as on an HTML input, and `most`, the maximum file count. */
  accept: optional(text),
  most: optional(z.number()),
})

export const dialogMediaItemSchema = z.object({ type: z.enum(['image', 'video']), src: text })

/** The content of a dialog. */
export const dialogRequestSchema = z.object({
  /** A `consent` is shown inline in the chat. The other kinds are overlays. */
  kind: z.enum(['modal', 'action-sheet', 'consent', 'preview', 'sheet']),
  title: localizedText,
  content: optional(localizedText),
  choices: z.array(dialogChoiceSchema),
  /** The button that responds without a `choice`. */
  cancel: optional(dialogChoiceSchema),
  input: optional(z.object({ value: text, placeholder: text })),
  /** Each opens as a half-screen page, while the dialog stays open. */
  agreements: optional(z.array(z.object({ name: text, path: text }))),
  gallery: optional(z.object({ media: z.array(dialogMediaItemSchema), current: integer })),
  /**
   * The permission that a choice grants for the rest of the conversation. Concurrent requests for it share one
   * dialog.
   */
  grants: optional(text),
  /** The API that opened a sheet. */
  api: optional(text),
  fields: optional(z.array(dialogFieldSchema)),
  /** The failure reasons that a sheet offers. The first is the default. */
  failures: optional(z.array(text)),
  /** The requested permission. Concurrent requests share one dialog, and a script without a response grants it. */
  scope: optional(z.enum(SCOPE_NAMES)),
  /** The API's own sheet follows this dialog, and the API's preset response applies to that sheet. */
  prelude: optional(z.literal(true)),
})

export const dialogResponseSchema = z.object({
  /** An index into `choices`. Absent if the user cancelled. */
  choice: optional(integer),
  text: optional(text),
  /** By field name. An omitted field keeps its value. */
  values: optional(createStringRecordSchema(text)),
  /** Fails the call with this reason, or with the default reason if it is empty. */
  failure: optional(text),
})
