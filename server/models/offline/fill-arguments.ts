import { isObject, type JsonObject } from '../../../protocol/json.ts'
import {
  type FileKind,
  isFileKind,
  type LocalFile,
  matchesFileKind,
} from '../../../protocol/wx/local-files.ts'
import type { CatalogInterface } from './catalog.ts'
import type { ChatState, Goal } from './chat-state.ts'
import { type FieldKind, flattenFields, getDefaultValue, type SchemaField } from './fields.ts'
import type { ValueMatch } from './numbers.ts'
import {
  getItemAndAncestors,
  getItemName,
  type IdCandidate,
  type ResultItem,
  resolveId,
} from './references.ts'
import { findChoices, findValue, MAX_SCAN_LENGTH, toWholeMatch, type Utterance } from './value-finders.ts'

/** The kind of attachment that a field accepts. An image URL field often expects one without declaring `format`. */
function getFieldFileKind({
  kind,
  schema,
  name,
  label,
  children: [itemField],
}: SchemaField): FileKind | undefined {
  if (isFileKind(schema.format)) return schema.format
  if (kind === 'array') return itemField && getFieldFileKind(itemField)
  return kind === 'url' && /image|photo|picture|图片|照片/i.test(`${name} ${label}`) ? 'image' : undefined
}

/** The kind of file that the user must upload before these fields can be filled. */
export const getRequiredFileKind = (fields: SchemaField[]): FileKind | undefined =>
  fields.map(getFieldFileKind).find(Boolean)

export const acceptsAttachments = ({ fields }: CatalogInterface, history: ChatState): boolean =>
  flattenFields(fields).some(
    (field) => findAttachments({ ...field, required: false }, history, new Set()).length,
  )

/** Returns this message's matching attachments. A required field falls back to the latest message that has some. */
function findAttachments(
  field: SchemaField,
  { attachments }: ChatState,
  usedPaths: Set<string>,
): LocalFile[] {
  const kind = getFieldFileKind(field)
  if (!kind) return []
  const groups = attachments.slice(0, field.required ? undefined : 1)
  const latest = groups.find((files) => files.some((file) => matchesFileKind(file, kind))) ?? []
  return latest.filter((file) => matchesFileKind(file, kind) && !usedPaths.has(file.path))
}

export interface FilledArguments {
  arguments: JsonObject
  missing: SchemaField[]
  /** The fields whose values came from the message itself. */
  provided: SchemaField[]
  /** For each ID that is missing, what the user could choose from. */
  options: Map<SchemaField, IdCandidate[]>
}

interface FillState extends Utterance, Omit<FilledArguments, 'arguments'> {
  /** The objects that the chosen IDs belong to. */
  selectedItems: ResultItem[]
  /** The paths of the attachments that are already assigned to a field. */
  usedPaths: Set<string>
}

/** Kinds with more reliable patterns consume their text from the message first. */
const FIELD_KIND_PRIORITY: FieldKind[] = [
  'file',
  'url',
  'email',
  'phone',
  'note',
  'date',
  'time',
  'address',
  'origin',
  'destination',
  'choice',
  'object',
  'id',
  'array',
  'number',
  'place',
  'boolean',
  'person',
  'keyword',
  'text',
  'prompt',
]

/** Fills the arguments of `api` from `text`, earlier results and the arguments of `goal`. */
export function fillArguments(
  api: CatalogInterface,
  text: string,
  history: ChatState,
  goal?: Goal,
): FilledArguments {
  const state: FillState = {
    api,
    history,
    text,
    remainingText: text.slice(0, MAX_SCAN_LENGTH),
    requestedField: goal?.asked,
    usedPaths: new Set(JSON.stringify(goal?.arguments ?? {}).match(/wxfile:[^"]+/g)),
    selectedItems: [],
    missing: [],
    provided: [],
    options: new Map(),
  }
  const values = fillObject(api.fields, state, goal?.arguments ?? {})
  return { arguments: values, missing: state.missing, provided: state.provided, options: state.options }
}

function fillObject(fields: SchemaField[], state: FillState, known: JsonObject, nested = false): JsonObject {
  const values = { ...known }
  for (const field of fields.toSorted(
    (a, b) => FIELD_KIND_PRIORITY.indexOf(a.kind) - FIELD_KIND_PRIORITY.indexOf(b.kind),
  )) {
    const previous = values[field.name]
    // A choice is extracted again: a reply may change it, and its text must not become part of an item's name.
    if (previous !== undefined && field.kind !== 'object' && field.kind !== 'choice') continue
    const value =
      field.kind === 'object'
        ? fillNestedObject(field, state, isObject(previous) ? previous : {})
        : extractFieldValue(field, state, values)
    if (value !== undefined) values[field.name] = value
  }
  for (const field of fields) {
    const value =
      values[field.name] ??
      getInheritedValue(field, state) ??
      (field.required || nested ? getDefaultValue(field) : undefined)
    if (value !== undefined) values[field.name] = value
    else if (field.required) state.missing.push(field)
  }
  return Object.fromEntries(
    fields.filter(({ name }) => Object.hasOwn(values, name)).map(({ name }) => [name, values[name]]),
  )
}

function fillNestedObject(field: SchemaField, state: FillState, known: JsonObject): JsonObject | undefined {
  const nestedState: FillState = { ...state, missing: [], provided: [] }
  const values = fillObject(field.children, nestedState, known, true)
  if (!field.required && (!nestedState.provided.length || nestedState.missing.length)) return undefined
  state.remainingText = nestedState.remainingText
  state.missing.push(...nestedState.missing)
  state.provided.push(...nestedState.provided)
  return values
}

const FREE_TEXT_KINDS: FieldKind[] = [
  'origin',
  'destination',
  'address',
  'place',
  'person',
  'note',
  'keyword',
  'text',
  'prompt',
]

function extractFieldValue(field: SchemaField, state: FillState, values: JsonObject): unknown {
  if (getFieldFileKind(field) && (field.kind !== 'url' || !findValue(field, state)))
    return extractFilePaths(field, state)
  const wasRequested = state.requestedField === field.name
  const found =
    field.kind === 'id'
      ? findId(field, state, values)
      : field.kind === 'array'
        ? findArray(field, state)
        : findValue(field, state)
  const response =
    wasRequested && FREE_TEXT_KINDS.includes(field.kind)
      ? toWholeMatch(
          state.remainingText
            .split(REMOVED_TEXT_MARKER)
            .map((part) => part.replace(/^[\s,，]+|[\s,，。.]+$/g, ''))
            .find(Boolean),
        )
      : undefined
  const { value, words } =
    (['text', 'keyword'].includes(field.kind) ? (response ?? found) : (found ?? response)) ?? {}
  if (words) {
    state.remainingText = state.remainingText.replace(words, REMOVED_TEXT_MARKER)
    state.provided.push(field)
  }
  return value
}

function extractFilePaths(
  field: SchemaField,
  { history, usedPaths, provided }: FillState,
): string | string[] | undefined {
  const files = findAttachments(field, history, usedPaths).slice(
    0,
    field.kind === 'array' ? Number(field.schema.maxItems ?? Infinity) : 1,
  )
  const paths = files.map(({ path }) => path)
  for (const path of paths) usedPaths.add(path)
  if (files.some((file) => history.attachments[0]?.includes(file))) provided.push(field)
  return field.kind === 'array' && paths.length ? paths : paths[0]
}

/** Replaces consumed text, so that the adjacent words do not merge. */
const REMOVED_TEXT_MARKER = '，'

/** A typed ID is distinguishable from a phone number or product name only by a label, or when it was requested. */
const LABELED_ID =
  /(?:\bid|id(?=\s*[=:：])|编号|单号|(?:订单|\border|\bticket)(?=\W*[\w-]{5}))\s*[=:：是为#]?\s*([\w-]*\d[\w-]*)/i
const BARE_ID = /^\s*(?=[\w-]*\d)([\w-]{4,})\s*$/

function findId(field: SchemaField, state: FillState, values: JsonObject): ValueMatch | undefined {
  const {
    chosen,
    words = '',
    options,
  } = resolveId(field, state.api, state.remainingText, values, state.history)
  const literalId = (state.requestedField === field.name ? BARE_ID : LABELED_ID).exec(
    state.remainingText,
  )?.[1]
  const castId = (value: unknown) =>
    /number|integer/.test(String(field.schema.type))
      ? Number(value)
      : field.schema.type === 'string'
        ? String(value)
        : value
  if (literalId && !words && field.required && !Number.isNaN(castId(literalId)))
    return { value: castId(literalId), words: literalId }
  state.options.set(field, options)
  const [best] = chosen
  if (!best || !(field.required || words || state.selectedItems.length)) return undefined
  state.selectedItems.unshift(best.item)
  return { value: castId(best.value), words }
}

function findArray(field: SchemaField, state: FillState): ValueMatch | undefined {
  const [entry] = field.children
  if (!entry) return undefined
  if (entry.kind === 'choice') {
    const found = findChoices(state.remainingText, entry.choices)
    return found[0] && { value: found.map(({ value }) => value), words: found[0].words }
  }
  const entries: unknown[] = []
  const before = state.remainingText
  for (const part of before.split(/[、，,和]|还有|\band\b/).slice(0, 12)) {
    const nestedState: FillState = {
      ...state,
      remainingText: part.trim(),
      missing: [],
      provided: [],
      selectedItems: [],
    }
    const value = fillObject(
      [{ ...entry, required: field.required || entry.kind === 'object' }],
      nestedState,
      {},
    )[entry.name]
    // Leaving out an item that was asked for by quantity would place the wrong order.
    if (
      nestedState.missing.length &&
      nestedState.provided.some(({ kind }) => kind === 'number') &&
      /[份杯个瓶件]|cup/.test(part)
    )
      return undefined
    if (value === undefined || nestedState.missing.length || !nestedState.provided.length) continue
    entries.push(value)
    state.remainingText = state.remainingText.replace(part, REMOVED_TEXT_MARKER)
  }
  if (entries.length) state.provided.push(field)
  return entries.length ? { value: entries, words: '' } : undefined
}

/** Returns a value that the message omits, from the selected item or the previous call. */
function getInheritedValue(field: SchemaField, { selectedItems, api, history }: FillState): unknown {
  if (['id', 'file', 'keyword', 'prompt'].includes(field.kind)) return undefined
  const matchesField = (value: unknown) =>
    typeof value === String(field.schema.type).replace('integer', 'number') &&
    field.kind !== 'object' &&
    (field.kind !== 'choice' || field.choices.some((choice) => choice.value === value))
  if (/^(quantity|qty|count)$/.test(field.name) && field.required) return 1
  const canInherit =
    field.required || (api.actions && !['choice', 'boolean', 'note', 'person', 'phone'].includes(field.kind))
  for (const { properties } of canInherit && field.kind !== 'person'
    ? selectedItems.flatMap((anchor) => getItemAndAncestors(anchor))
    : []) {
    const value =
      properties[field.name] ??
      (field.name.replace(/Name$/, 'Id') in properties ? getItemName(properties) : undefined)
    if (matchesField(value)) return value
  }
  if (
    !field.required ||
    !['origin', 'destination', 'place', 'date', 'address', 'phone', 'person'].includes(field.kind)
  )
    return undefined
  const last = history.recentResults.find((source) => typeof source !== 'string')
  if (
    !last ||
    !api.siblings.some(({ tool }) => tool.name === last.tool && (tool !== api.tool || !api.actions))
  )
    return undefined
  return [last.arguments[field.name], last.structuredContent?.[field.name]].find(matchesField)
}
