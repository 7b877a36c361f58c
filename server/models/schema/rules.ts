import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { isFileKind } from '../../../protocol/wx/local-files.ts'
import type { SchemaQuirks } from '../providers.ts'

/** Mutates one node of a copied schema. Returns a description of the change, or false if there was none. */
type SchemaRule = (node: JsonObject, quirks: SchemaQuirks) => string | false

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']
const FORMATS = 'date-time date time duration email hostname ipv4 ipv6 uri uuid'.split(' ')

const isString = (value: unknown) => typeof value === 'string'
const isNumber = (value: unknown) => typeof value === 'number'
const isCount = (value: unknown) => Number.isInteger(value) && (value as number) >= 0
const isNonEmptyArray = (value: unknown) => Array.isArray(value) && value.length > 0

/** What draft 2020-12 allows as each keyword's value. Anthropic rejects a request for any other. */
const KEYWORD_VALIDATORS: Record<string, (value: unknown) => boolean> = {
  type: (value) => {
    const types = [value].flat()
    return isNonEmptyArray(types) && types.length === TYPES.filter((type) => types.includes(type)).length
  },
  required: (value) => Array.isArray(value) && value.every(isString),
  properties: isObject,
  examples: Array.isArray,
  ...Object.fromEntries([
    ...['description', 'title', 'pattern', 'format'].map((keyword) => [keyword, isString]),
    ...['enum', 'anyOf', 'oneOf', 'allOf'].map((keyword) => [keyword, isNonEmptyArray]),
    ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((keyword) => [keyword, isNumber]),
    ...['minLength', 'maxLength', 'minItems', 'maxItems'].map((keyword) => [keyword, isCount]),
  ]),
}

export function appendDescription(node: JsonObject, detail: string): void {
  node.description =
    node.description && isString(node.description) ? `${node.description} (${detail})` : `(${detail})`
}

/** Moves unsupported `keywords` into the description, where the model can still read them. */
export function moveToDescription(node: JsonObject, keywords: string[]): string | false {
  const present = keywords.filter((keyword) => node[keyword] !== undefined)
  for (const keyword of present) {
    appendDescription(node, `${keyword}: ${JSON.stringify(node[keyword])}`)
    delete node[keyword]
  }
  return present.length > 0 && `moved ${present.join(', ')} into the description`
}

const dropMalformedKeywords: SchemaRule = (node) => {
  const malformed = Object.keys(KEYWORD_VALIDATORS).filter(
    (keyword) => keyword in node && !KEYWORD_VALIDATORS[keyword]?.(node[keyword]),
  )
  for (const keyword of malformed) delete node[keyword]
  return malformed.length > 0 && `dropped malformed ${malformed.join(', ')}`
}

function inferType({
  properties,
  items,
  enum: values,
  const: constant,
  default: fallback,
}: JsonObject): string {
  if (properties) return 'object'
  const sample = (Array.isArray(values) ? values[0] : constant) ?? fallback ?? ''
  return items || Array.isArray(sample) ? 'array' : typeof sample
}

/** Kimi requires `type` everywhere except beside `anyOf`. Gemini rejects an array of types. */
const ensureSingleType: SchemaRule = (node, quirks) => {
  if (!quirks.singleType) return false
  if (node.anyOf || node.oneOf) {
    const { type, anyOf, oneOf } = node
    node.anyOf = ((anyOf ?? oneOf) as unknown[]).map((branch) =>
      isObject(branch) ? { type, ...branch } : branch,
    )
    delete node.type
    delete node.oneOf
    return Boolean(type || oneOf) && 'made it an anyOf with the type in each branch'
  }
  if (isString(node.type)) return false
  if (Array.isArray(node.type)) appendDescription(node, node.type.join(' or '))
  node.type = [node.type].flat().find((type) => type !== 'null') ?? inferType(node)
  return `set type to ${node.type}`
}

/** OpenAI rejects an array without items, and draft 2020-12 has no list of them. */
const ensureArrayItems: SchemaRule = (node) => {
  if (![node.type].flat().includes('array') || isObject(node.items)) return false
  node.items = isNonEmptyArray(node.items) ? { anyOf: node.items } : {}
  return 'gave the array one schema for its items'
}

const describeAttachmentPath: SchemaRule = (node) => {
  if (!isFileKind(node.format)) return false
  appendDescription(
    node,
    `the wxfile:// path of ${node.format === 'image' ? 'an image' : 'a file'} that the user attached; never invent one`,
  )
  delete node.format
  return 'said in the description that it is the path of an attachment'
}

export const SCHEMA_RULES: SchemaRule[] = [
  dropMalformedKeywords,
  ensureSingleType,
  ensureArrayItems,
  describeAttachmentPath,
  // WeChat's own formats, such as page-link, are unknown to every provider.
  (node, { formats = FORMATS }) =>
    !formats.includes(node.format as string) && moveToDescription(node, ['format']),
  (node, { pattern }) =>
    pattern?.test(node.pattern as string) === false && moveToDescription(node, ['pattern']),
  (node, { stringEnums }) =>
    stringEnums === true &&
    Array.isArray(node.enum) &&
    !node.enum.every(isString) &&
    moveToDescription(node, ['enum']),
  (node, { unsupported = [] }) => moveToDescription(node, unsupported),
]
