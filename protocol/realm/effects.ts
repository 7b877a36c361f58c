import * as z from 'zod/mini'
import { DIAGNOSTICS, type DiagnosticCode } from '../diagnostics/index.ts'
import type { Paint } from '../view/paint.ts'
import { screenSchema } from '../view/screen.ts'

const text = z.string()
const TRUNCATED_HALF_LENGTH = 8000
/** Unbounded text from project code. The middle is removed, since a stack's frames are at the end. */
const truncatedText = text.check(
  z.overwrite((it) =>
    it.length > 2 * TRUNCATED_HALF_LENGTH + 1
      ? `${it.slice(0, TRUNCATED_HALF_LENGTH)}…${it.slice(-TRUNCATED_HALF_LENGTH)}`
      : it,
  ),
)
const id = z.int()
const object = z.record(text, z.unknown())
const code = z.enum(Object.keys(DIAGNOSTICS) as DiagnosticCode[])

/** A location in project code. `stack` is V8's raw stack, which the server maps to source. */
const originFields = {
  stack: z.optional(truncatedText),
  place: z.optional(z.object({ file: z.optional(text), line: z.optional(id) })),
}

const cardFilterSchema = z.object({
  componentPaths: z.optional(z.array(text)),
  skillPath: z.optional(text),
  match: z.optional(z.enum(['all', 'latest'])),
})

/** An action that project code requests of the conversation. The realm has applied the tap and throttle rules. */
const actionSchema = z.discriminatedUnion('name', [
  z.object({
    name: z.literal('follow-up'),
    /** Absent when a page sends it. */
    card: z.optional(text),
    text,
    call: z.optional(z.object({ name: text, arguments: object })),
    /** Sent to the model and not displayed: the `context` option of `openAgent` and related APIs. */
    context: z.optional(text),
  }),
  /** Repeats the call of the card that opened the half-screen page, and remounts that card. */
  z.object({ name: z.literal('reapply'), arguments: z.optional(object) }),
  z.object({
    name: z.literal('model-context'),
    card: text,
    content: z.array(z.object({ type: z.literal('text'), text })),
  }),
  /** With `before`, expires only cards older than that card. */
  z.object({ name: z.literal('expire'), filter: cardFilterSchema, before: z.optional(text) }),
  z.object({ name: z.literal('related-page'), card: text, path: z.optional(text), query: z.optional(text) }),
  z.object({ name: z.literal('detail-page'), card: text, url: text, preload: z.optional(z.boolean()) }),
  z.object({
    name: z.literal('toast'),
    title: text,
    icon: text,
    image: z.optional(text),
    duration: z.number(),
    mask: z.optional(z.boolean()),
  }),
])

export const paintSchema: z.ZodMiniType<Paint> = z.object({
  surface: text,
  whole: z.optional(z.boolean()),
  nodes: z.array(
    z.union([
      z.object({
        id,
        tag: text,
        component: z.optional(text),
        children: z.array(id),
        class: z.optional(text),
        style: z.optional(text),
        attrs: z.optional(object),
        events: z.optional(z.array(text)),
      }),
      z.object({ id, text }),
    ]),
  ),
  removed: z.optional(z.array(id)),
  styles: z.optional(z.array(text)),
})

export const middlewareTraceSchema = z.object({
  /** The outermost is 0. */
  layer: id,
  /** Absent when the layer is entered. `ms` is by the realm's clock, and includes the inner layers. */
  end: z.optional(z.object({ how: z.enum(['returned', 'threw']), calledNext: z.boolean(), ms: z.number() })),
})

const documentId = z.union([text, z.number()])

export const documentChangeSchema = z.object({
  collection: text,
  put: z.array(z.looseObject({ _id: documentId })),
  removed: z.array(documentId),
})

const effectSchema = z.discriminatedUnion('type', [
  /** A call's outcome. Each field is JSON text, so that the server can measure it before parsing it. */
  z.object({ type: z.literal('returned'), call: text, fields: z.record(text, text) }),
  /** A call that returned no result. `text` is sent to the model; `message` adds detail for the developer. */
  z.object({
    type: z.literal('threw'),
    call: text,
    code,
    text: truncatedText,
    message: z.optional(truncatedText),
    ...originFields,
  }),
  z.object({
    type: z.literal('console'),
    level: z.enum(['debug', 'log', 'info', 'warn', 'error']),
    text: truncatedText,
    ...originFields,
  }),
  z.object({ type: z.literal('middleware'), call: text, trace: middlewareTraceSchema, ...originFields }),
  z.object({ type: z.literal('diagnostic'), code, message: truncatedText, ...originFields }),
  /** An uncaught error that fails no call, card or page. */
  z.object({ type: z.literal('uncaught'), message: truncatedText, ...originFields }),
  /** The realm's first read of a missing storage key. */
  z.object({ type: z.literal('missing-key'), key: text, ...originFields }),
  /** The keys of storage and user files, or the cloud documents, that the delivery read. */
  z.object({
    type: z.literal('read'),
    keys: z.optional(z.array(text)),
    listsKeys: z.optional(z.boolean()),
    documents: z.optional(
      z.object({
        collection: text,
        ids: z.array(documentId),
        fields: z.optional(z.array(text)),
        sharedFields: z.optional(z.array(text)),
      }),
    ),
  }),
  /** A template binds `event` to a method that its component lacks. */
  z.object({ type: z.literal('missing-handler'), component: text, event: text, method: text }),
  z.object({ type: z.literal('timer'), id, delay: z.number(), repeats: z.optional(z.boolean()) }),
  /** An asynchronous `wx` call, which the device handles. */
  z.object({ type: z.literal('request'), id, api: text, options: object, ...originFields }),
  /** Cancels a timer or a request. */
  z.object({ type: z.literal('cancel'), id }),
  z.object({ type: z.literal('act'), act: actionSchema }),
  z.object({ type: z.literal('paint'), paint: paintSchema }),
  /** A handoff function's return value as JSON text. `json` is absent if it returned nothing. */
  z.object({ type: z.literal('handoff'), call: text, json: z.optional(text) }),
  /** Without `screen`, the Mini Program is closed and the chat is visible. */
  z.object({ type: z.literal('screen'), screen: z.optional(screenSchema) }),
  z.object({ type: z.literal('page-failed'), surface: text, message: truncatedText, ...originFields }),
  z.object({ type: z.literal('served'), id, value: object }),
  z.object({ type: z.literal('not-served'), id, message: truncatedText, ...originFields }),
  z.object({ type: z.literal('documents'), ...documentChangeSchema.shape }),
  /** A card failed to render. */
  z.object({ type: z.literal('card-failed'), card: text, message: truncatedText, ...originFields }),
])

/** The effects of one delivery. They are untrusted input, since project code shares the realm. */
export const effectsSchema = z.array(effectSchema)

export type Effect = z.infer<typeof effectSchema>
export type EffectByType<Type extends Effect['type']> = Extract<Effect, { type: Type }>
export type EffectOrigin = Pick<EffectByType<'uncaught'>, 'stack' | 'place'>
export type MiddlewareTrace = z.infer<typeof middlewareTraceSchema>
export type RealmAction = z.infer<typeof actionSchema>
export type CardFilter = z.infer<typeof cardFilterSchema>
export type ConsoleLevel = EffectByType<'console'>['level']
