import { readFileSync, statSync } from 'node:fs'
import * as z from 'zod/mini'
import { toDotPath } from 'zod/v4/core'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { EventType, LogEvent } from '../../../protocol/events/events.ts'
import { EVENT_SCHEMAS, REFERENCE_SCHEMAS } from '../../../protocol/events/schema.ts'
import { timeSchema } from '../../../protocol/events/value-schemas.ts'
import {
  assertRecordingSize,
  decodeRecording,
  RECORDING_VERSION,
  type Recording,
} from '../../../protocol/features/recording/recording.ts'
import { isObject, isTooDeep, listUncoercibleObjects, MAX_JSON_DEPTH } from '../../../protocol/json.ts'
import { paintSchema } from '../../../protocol/realm/effects.ts'
import { validateShape } from '../../project/json/shape.ts'
import { assertNoExternalLink } from '../../project/paths.ts'

type BrokenReference = [location: string, cause: MpsimError]

/** Lists the names that an earlier event must define, each with the field of `event` that references it. */
function listDependencies(event: LogEvent): [field: string, name: string][] {
  if (event.type === 'delivery') {
    const { type, owner } = event.delivery
    if (type === 'start') return []
    const owned = { call: `call ${owner}`, mount: `card ${owner}` }[type as string]
    return [
      ['realm', `realm ${event.realm}`],
      ...(owned ? [['delivery.owner', owned] as [string, string]] : []),
    ]
  }
  if (event.type === 'card-choice') return event.choices.map(({ call }) => ['choices', `result of ${call}`])
  return Object.entries(EVENT_SCHEMAS[event.type].shape)
    .filter(([, schema]) => REFERENCE_SCHEMAS.has(schema))
    .map(([field, schema]) => [field, `${REFERENCE_SCHEMAS.get(schema)} ${Reflect.get(event, field)}`])
}

function getDefinedName(event: LogEvent): string | undefined {
  if (event.type === 'call' || event.type === 'card') return `${event.type} ${event.id}`
  if (event.type === 'result') return `result of ${event.call}`
  if (event.type === 'delivery' && event.delivery.type === 'start') return `realm ${event.realm}`
}

/**
 * Returns the first location at which schema-valid events or paints are out of order, or reference an undefined
 * name.
 */
export function findBrokenReference({ events, paints }: Recording): BrokenReference | undefined {
  const definedNames = new Set<string>()
  const counts = { call: 0, card: 0, entry: 0, prompt: 0 }
  for (const [index, event] of events.entries()) {
    const location = `events[${index}]`
    if (event.seq !== index)
      return [`${location}.seq`, new MpsimError('event-seq-invalid', { expected: index })]
    if ((event.type === 'start') !== (index === 0)) return [location, new MpsimError('start-event-misplaced')]
    // IDs come from a counter, so a gap would make a new ID collide with an existing one.
    if (event.type === 'call' || event.type === 'card' || event.type === 'entry' || event.type === 'prompt') {
      const id = `${event.type}-${++counts[event.type]}`
      if (event.id !== id) return [`${location}.id`, new MpsimError('value-unexpected', { expected: id })]
    }
    const [field, dependency] = listDependencies(event).find(([, it]) => !definedNames.has(it)) ?? []
    if (dependency)
      return [
        `${location}.${field}`,
        new MpsimError('event-reference-undefined', { reference: dependency.slice(0, 80) }),
      ]
    definedNames.add(getDefinedName(event) ?? '')
  }
  const invalidIndex = paints.findIndex(
    ({ seq }, paintIndex) => seq < (paints[paintIndex - 1]?.seq ?? 0) || seq >= events.length,
  )
  if (invalidIndex >= 0) return [`paints[${invalidIndex}].seq`, new MpsimError('paint-seq-invalid')]
}

/** The depth limit of project data, plus the nesting of the log's own structure. */
const MAX_RECORDING_DEPTH = MAX_JSON_DEPTH + 20

/** Each parsed array or object takes about 50 bytes, so a file of the maximum size could exhaust the heap. */
const MAX_BRACKET_COUNT = 10_000_000

const text = z.string()
const list = z.array(z.unknown())
const types = z.enum(Object.keys(EVENT_SCHEMAS) as EventType[], 'expected a type of event that mpsim knows')

const topLevelSchema = z.object({
  project: z.object({ name: text, icon: z.optional(text), root: text }),
  events: list.check(z.minLength(1, 'expected a "start" event')),
  paints: list,
  assets: list,
  masked: list,
})

/** A realm never paints a `toString` key, since the object could not be converted to a string or number. */
const attribute = z
  .unknown()
  .check(
    z.refine((value) => !listUncoercibleObjects(value).length, 'an attribute cannot have the key "toString"'),
  )

/** Unknown fields are kept, and any node that has `text` is read as a text. */
const node = z.object({ text: z.optional(text), attrs: z.optional(z.record(text, attribute)) })

/** Arrays are validated one item at a time, so that validation stops at the first error. */
const ITEM_SCHEMAS = {
  events: [z.object({ type: types, seq: z.int(), time: timeSchema })],
  paints: [paintSchema, z.object({ seq: z.int(), nodes: z.array(node) })],
  assets: [
    z.object({ src: text, type: text, base64: text.check(z.regex(/^[\w+/=-]*$/, 'expected base64')) }),
  ],
  masked: [
    z.object({
      placeholder: text,
      where: text,
      name: text,
      literal: z.optional(z.object({ file: text, anchor: text, index: z.int() })),
    }),
  ],
}

function hasTooManyBrackets(json: string): boolean {
  let count = 0
  for (const bracket of '[{')
    for (let offset = json.indexOf(bracket); offset >= 0; offset = json.indexOf(bracket, offset + 1))
      if (++count > MAX_BRACKET_COUNT) return true
  return false
}

function parseJson(json: string, name: string): unknown {
  assertRecordingSize(name, Buffer.byteLength(json))
  if (hasTooManyBrackets(json))
    throw new MpsimError('recording-too-complex', { name, max: MAX_BRACKET_COUNT })
  try {
    return JSON.parse(json.replace(/^\uFEFF/, ''))
  } catch (cause) {
    throw new MpsimError('recording-not-json', { name, cause })
  }
}

/** `name` identifies the file in error messages. Unknown fields are preserved and not validated. */
export function parseRecording(json: string, name: string): Recording {
  const createDamageError = (location: string, cause: unknown) =>
    new MpsimError('recording-damaged', { name, location, cause })
  function assertShape(schema: z.ZodMiniType, value: unknown, ...location: PropertyKey[]): void {
    const [issue] = validateShape(schema, value).error?.issues ?? []
    if (issue) throw createDamageError(toDotPath([...location, ...issue.path]), issue)
  }

  const value = parseJson(json, name)
  if (!isObject(value) || value.format !== 'mpsim-recording')
    throw new MpsimError('recording-format-invalid', { name })
  const { version } = value
  if (typeof version === 'number' && version > RECORDING_VERSION) {
    throw new MpsimError('recording-version-unsupported', { name, version, supported: RECORDING_VERSION })
  }
  if (version !== RECORDING_VERSION)
    throw createDamageError('version', new MpsimError('value-unexpected', { expected: RECORDING_VERSION }))
  const tooDeepKey = Object.keys(value).find((key) => isTooDeep(value[key], MAX_RECORDING_DEPTH))
  if (tooDeepKey !== undefined)
    throw createDamageError(tooDeepKey, new MpsimError('json-too-deep', { max: MAX_RECORDING_DEPTH }))

  assertShape(topLevelSchema, value)
  const recording = value as unknown as Recording
  for (const [key, schemas] of Object.entries(ITEM_SCHEMAS))
    for (const [index, item] of (value[key] as unknown[]).entries())
      for (const schema of schemas) assertShape(schema, item, key, index)
  for (const [index, event] of recording.events.entries())
    assertShape(EVENT_SCHEMAS[event.type], event, 'events', index)
  const broken = findBrokenReference(recording)
  if (broken) throw createDamageError(...broken)
  return recording
}

export function readRecording(file: string): Recording {
  assertNoExternalLink(file)
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats?.isFile()) throw new MpsimError('recording-not-found', { file })
  assertRecordingSize(file, stats.size)
  return parseRecording(decodeRecording(readFileSync(file), file), file)
}
