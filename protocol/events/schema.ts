// The definition of every event type. Import this file with `import type`, except to validate a recording.
import * as z from 'zod/mini'
import type { DiagnosticCode } from '../diagnostics/index.ts'
import type { RecordingSource } from '../features/recording/recording.ts'
import { isTooDeep } from '../json.ts'
import { PROFILE_NAMES } from '../platform/profiles.ts'
import {
  deliverySchema,
  resolvedDeviceSchema as device,
  entryKindSchema,
  realmKindSchema as realm,
} from '../realm/delivery-schema.ts'
import { documentChangeSchema, effectsSchema, middlewareTraceSchema } from '../realm/effects.ts'
import { screenSchema } from '../view/screen.ts'
import { MODEL_PROTOCOLS } from './reply.ts'
import { CARD_POLICIES } from './result.ts'
import {
  apiCallSchema,
  apiResultSchema,
  cardChoiceSchema,
  createStringRecordSchema,
  dialogRequestSchema,
  dialogResponseSchema,
  fileKindSchema,
  flag,
  integer,
  jsonObject,
  localFileSchema,
  modelReplySchema,
  pageLinkSchema,
  promptPrefixSchema,
  text,
} from './value-schemas.ts'

const optional = z.optional
const number = z.number()
const edited = optional(z.literal(true))
const sourceLocationFields = { file: optional(text), line: optional(integer) }

const callId = z.string()
const finishedCallId = z.string()
const cardId = z.string()

/** In a recording, a field with one of these schemas must reference an earlier event. The value names that event. */
export const REFERENCE_SCHEMAS = new Map<unknown, string>([
  [callId, 'call'],
  [finishedCallId, 'result of'],
  [cardId, 'card'],
])

function isJson(json: string): boolean {
  try {
    return !isTooDeep(JSON.parse(json), 1000)
  } catch {
    return false
  }
}

const jsonText = text.check(z.refine(isJson, 'expected JSON text'))

/** Accepts any string: a later release may add codes, and a code is only displayed. */
const diagnosticCode = text as z.ZodMiniType<string> as z.ZodMiniType<DiagnosticCode>

/** Together with the preceding events, these are enough to rebuild a model step's request. */
const modelRequestFields = {
  model: text,
  ms: number,
  /** The `seq` of the first event in the request, when older events exceeded the context window. */
  from: optional(integer),
  /** The number of messages that arrived during the request, and so were not included in it. */
  missed: optional(integer),
  cacheKey: flag,
  /** Absent for a model that makes no HTTP request, and in logs of 0.1.0. */
  protocol: optional(z.enum(MODEL_PROTOCOLS)),
  /** The attached images whose bytes were in the request. */
  imagePaths: optional(z.array(text)),
}

/** `body` is absent when it is empty, too long or not text. */
const httpContentFields = { headers: z.record(text, text), bytes: integer, body: optional(text) }

export const EVENT_SCHEMAS = {
  start: z.object({
    /** Present if the conversation was opened from a recording. It is replaced on opening, and not validated. */
    recording: optional(z.custom<RecordingSource>()),
    seed: number,
    profile: z.enum(PROFILE_NAMES),
    device,
    storage: createStringRecordSchema(jsonText),
    cards: optional(z.enum(CARD_POLICIES)),
    /** The initial network mode and environment. */
    reach: optional(z.object({ live: z.boolean(), environment: optional(text) })),
  }),
  /** The version of the project that runs after this event. */
  project: z.object({ hash: text, codeHash: text, viewHash: optional(text), name: text }),
  device: z.object({ device }),
  /** With `fork`, the conversation diverges from its source here. Otherwise it starts with a pasted transcript. */
  origin: z.object({ fork: optional(z.object({ of: text, turn: integer })) }),
  /** A file was added to the device. Its bytes are stored outside the log, keyed by hash. */
  file: z.object({ file: localFileSchema }),

  /** Begins a turn. With `card` or `fromPage`, project code sent it on the user's behalf. */
  user: z.object({
    text,
    attachments: optional(z.array(localFileSchema)),
    card: optional(text),
    fromPage: optional(z.literal(true)),
    call: optional(apiCallSchema),
    edited,
  }),
  /** The system prompt and tools of the following model steps. Logged when they change. */
  offer: z.object({ hash: text, offer: promptPrefixSchema }),
  /** One model step. */
  model: z.object({ ...modelRequestFields, reply: modelReplySchema, edited }),
  /** A model step that got no reply. If shorter requests were also tried, this describes the first. */
  'model-failed': z.object({ ...modelRequestFields, message: text }),
  call: z.object({
    /** `call-1`, `call-2` and so on. */
    id: text,
    /** The initiator: a model, a card's or a page's `api/call`, a result's `apiCalls`, or the developer. */
    by: z.enum(['model', 'card', 'page', 'chain', 'developer']),
    /** The tool name that is sent to the model. */
    tool: text,
    /** Absent for a built-in or unknown tool. */
    skill: optional(text),
    ...apiCallSchema.shape,
  }),
  /** The call is paused before it runs, until the developer resumes it. */
  paused: z.object({ call: callId }),
  /** `arguments` is present if the developer edited them, and replaces the original arguments. */
  resumed: z.object({ call: callId, arguments: optional(jsonObject) }),
  result: z.object({
    call: callId,
    result: apiResultSchema,
    /** The original result. Present when the result was edited. */
    real: optional(z.object({ result: apiResultSchema, failed: flag })),
    /** mpsim generated this result: the interface threw, timed out or never ran. */
    failed: flag,
    links: optional(z.array(pageLinkSchema)),
    /** The call did not run because an attachment of this kind is missing. */
    wants: optional(fileKindSchema),
    ms: number,
  }),
  /** `text` is the text streamed before the turn was interrupted. */
  'turn-end': z.object({
    outcome: z.enum(['done', 'stopped', 'step-limit', 'model-error', 'interrupted']),
    message: optional(text),
    text: optional(text),
  }),

  /**
   * The model step that selects and trims a turn's cards. It does not count as a decision, and later requests
   * omit it.
   */
  'card-choice': z.object({
    model: text,
    question: text,
    reply: modelReplySchema,
    ms: number,
    choices: z.array(cardChoiceSchema),
  }),
  /** The `mount` delivery that follows holds the data that the card received. */
  card: z.object({
    /** `card-1`, `card-2` and so on. It is also the id of the card's surface. */
    id: text,
    call: finishedCallId,
    skill: text,
    component: text,
    realm,
    relatedPage: optional(text),
    /** Present when the card can expire. */
    expiredText: optional(text),
  }),
  /** The first layout, which fixes the card's height. */
  'card-measured': z.object({ card: cardId, contentHeight: number }),
  'card-expired': z.object({ card: cardId, text }),
  'card-failed': z.object({ card: cardId, message: text, ...sourceLocationFields }),
  'related-page': z.object({ card: cardId, url: text }),
  /**
   * The card is remounted at the same position: with a newer call, or with `edited` code, which is then measured
   * again.
   */
  'card-redrawn': z.object({ card: cardId, call: finishedCallId, edited: flag }),
  'model-context': z.object({ card: optional(text), text }),

  /** An entry card: a call's handoff, or a page that the model chose. */
  entry: z.object({
    /** `entry-1`, `entry-2` and so on. */
    id: text,
    kind: z.enum(['handoff', 'account']),
    call: finishedCallId,
    url: text,
    title: text,
    payload: optional(z.unknown()),
  }),
  /** The user opened the Mini Program. `card` is the card that opened a half-screen page. */
  entered: z.object({ entry: entryKindSchema, url: text, card: optional(text) }),
  screen: z.object({ screen: optional(screenSchema) }),
  'page-failed': z.object({ surface: text, message: text, ...sourceLocationFields }),
  /** A `duration` of 0 hides the current toast. */
  toast: z.object({ title: text, icon: text, image: optional(text), duration: number, mask: flag }),
  /** A dialog was opened. Its `id` is `prompt-1`, `prompt-2` and so on. */
  prompt: z.object({ id: text, owner: text, api: optional(text), question: dialogRequestSchema }),
  /** Without `answer`, the dialog was cancelled by its owner. `standing` marks a preset response. */
  'prompt-closed': z.object({
    prompt: text,
    answer: optional(dialogResponseSchema),
    standing: optional(z.literal(true)),
  }),
  /** The user granted `permission` for the rest of the conversation. */
  granted: z.object({ permission: text }),

  /**
   * A replay compares `outward`, the delivery's requests to the conversation, and `timers`, the timers that it
   * set and cancelled. Only a log of mpsim 0.1.0 lacks `timers`. `trace` has its `read` and `missing-handler`
   * effects.
   */
  delivery: z.object({
    realm,
    delivery: deliverySchema,
    outward: optional(effectsSchema),
    timers: optional(effectsSchema),
    trace: optional(effectsSchema),
  }),
  /** The realm's module state was discarded. Its next delivery restarts it. */
  'realm-reset': z.object({ realm, reason: text }),
  /** Realms that start after this event have a new session id. */
  reclaimed: z.object({}),
  /** `unfinished` writes come from a delivery that is not in the log. `edited` writes come from the developer. */
  storage: z.object({ writes: z.array(z.tuple([text, z.nullable(jsonText)])), unfinished: flag, edited }),
  /** A change to the cloud database. Changes before the first delivery are its initial data. */
  documents: documentChangeSchema,
  /** `cloudPath` in cloud storage now holds the local file `path`. Without `path`, it was deleted. */
  'cloud-file': z.object({ cloudPath: text, path: optional(text) }),
  /** An asynchronous `wx` call. The `settle` delivery with the same `id` holds its response. */
  wx: z.object({ realm, owner: text, id: integer, api: text, options: jsonObject, mocked: flag }),
  /** Used only by the network log. The realm receives its response in a `settle` delivery. */
  request: z.object({
    /** Absent for a request made by the UI, such as for an image. */
    owner: optional(text),
    method: text,
    /** The URL before any environment rewrite. */
    url: text,
    route: z.enum(['live', 'mocked', 'refused']),
    /** Present when an environment applied. `headers` lists the names of the headers that it added. */
    sent: optional(z.object({ environment: text, url: text, headers: z.array(text) })),
    simulatedCode: flag,
    ...httpContentFields,
  }),
  /** `request` is the `seq` of the request event. A failed request has `error` and no `status`. */
  response: z.object({
    request: integer,
    status: optional(integer),
    error: optional(text),
    ...httpContentFields,
  }),
  /** A skill read a missing storage key that the rest of the Mini Program writes. */
  'missing-key': z.object({ owner: text, key: text }),
  console: z.object({
    owner: text,
    level: z.enum(['debug', 'log', 'info', 'warn', 'error']),
    text,
    ...sourceLocationFields,
  }),
  /** A middleware layer was entered, or has ended. The location is that of its registration. */
  middleware: z.object({ owner: text, ...middlewareTraceSchema.shape, ...sourceLocationFields }),
  /** `step` is the `seq` of the model step that the diagnostic refers to. */
  diagnostic: z.object({
    owner: optional(text),
    step: optional(integer),
    diagnostic: z.object({
      code: diagnosticCode,
      severity: z.enum(['error', 'warning', 'info']),
      message: text,
      ...sourceLocationFields,
    }),
  }),
}
