import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { isFileKind } from '../../../protocol/wx/local-files.ts'
import { findQuotations, splitIdentifier } from './terms.ts'

/** Tried in order on a string's name, then on its label. */
const STRING_KINDS = [
  ['keyword', /\b(keywords?|query|q|search|kw)\b/, /关键[词字]|搜索词/],
  ['phone', /\b(phone|mobile|tel)\b/, /手机号|电话/],
  ['email', /\be?mail\b/, /邮箱/],
  ['url', /\b(url|link)\b/, /URL|链接/],
  ['date', /\b(date|day|deadline|due|check in|check out)\b/, /日期/],
  ['time', /\b(time|at)$/, /时间/],
  ['origin', /\b(origin|from|departure|pickup|start)\b/, /出发|起点/],
  ['destination', /\b(destination|dest|to|arrival|dropoff|end)\b/, /目的地|终点|到达/],
  ['address', /\baddress\b/, /地址/],
  ['place', /\b(city|location|place|region|area)\b/, /城市|地点|地区/],
  [
    'person',
    /\b(contact|patient|receiver|recipient|guest|passenger|customer) name\b/,
    /姓名|联系人|收[货件]人|(recipient|person|customer)'s name/i,
  ],
  ['note', /\b(notes?|remarks?|comment|memo|reason)\b/, /备注/],
  ['prompt', /\b(prompt|question|description|instruction)\b/, /问题|原话/],
] as const

export type FieldKind =
  | (typeof STRING_KINDS)[number][0]
  | 'id'
  | 'file'
  | 'choice'
  | 'number'
  | 'boolean'
  | 'object'
  | 'array'
  | 'text'

export interface EnumChoice {
  value: unknown
  /** The value, and what the description calls it. */
  labels: string[]
}

/** One property of an input schema, with the metadata used to extract its value from a message. */
export interface SchemaField {
  name: string
  kind: FieldKind
  required: boolean
  description: string
  /** The description's first clause, used when asking the user for the value. */
  label: string
  examples: string[]
  choices: EnumChoice[]
  /** An object's properties, or an array's one item. */
  children: SchemaField[]
  schema: JsonObject
}

const MAX_DEPTH = 5

export function parseSchemaFields(schema: JsonObject, depth = 0): SchemaField[] {
  if (!isObject(schema.properties) || depth > MAX_DEPTH) return []
  const required = Array.isArray(schema.required) ? schema.required : []
  const fields = Object.entries(schema.properties).map(([name, propertySchema]) =>
    parseField(name, propertySchema, required.includes(name), depth),
  )
  if (!fields.some(({ kind }) => kind === 'file')) return fields
  // Next to a file field, `query` is an instruction and not a search keyword, as in the specification's
  // EditPhoto.
  return fields.map((field) =>
    field.name === 'query' && field.kind === 'keyword' ? { ...field, kind: 'prompt' } : field,
  )
}

function parseField(
  name: string,
  propertySchema: unknown,
  required: boolean,
  depth: number,
  inherited = '',
): SchemaField {
  const schema = isObject(propertySchema) ? propertySchema : {}
  const description = typeof schema.description === 'string' ? schema.description : inherited
  const label =
    description
      .replace(
        /^(?:(?:可选|选填|必填|optional|required)[，,。.:：\s]*)?(?:(?:来自)?用户[^，。]{0,6}的)?/i,
        '',
      )
      .split(/[，。：；（(,:;\n]|\.(?:\s|$)/)[0]
      ?.trim() || splitIdentifier(name)
  const values: unknown[] = Array.isArray(schema.enum) ? schema.enum : []
  const kind = values.length
    ? 'choice'
    : isFileKind(schema.format) && schema.type !== 'array'
      ? 'file'
      : inferFieldKind(name, label, [schema.type].flat())
  return {
    name,
    kind,
    required,
    description,
    label,
    schema,
    examples: findQuotations(description),
    choices: values.map((value) => ({ value, labels: findChoiceLabels(String(value), description) })),
    children:
      kind === 'array' && depth <= MAX_DEPTH
        ? [parseField(name.replace(/s$/, ''), schema.items, true, depth + 1, description)]
        : parseSchemaFields(schema, depth + 1),
  }
}

function inferFieldKind(name: string, label: string, types: unknown[]): FieldKind {
  const words = splitIdentifier(name)
  const structuralType = (['object', 'array', 'boolean'] as const).find((type) => types.includes(type))
  if (structuralType) return structuralType
  if (/\b(id|uuid|sn|no|slug)$/.test(words) || /唯一标识/.test(label)) return 'id'
  if (types.includes('number') || types.includes('integer')) return 'number'
  return (
    (STRING_KINDS.find(([, byName]) => byName.test(words)) ??
      STRING_KINDS.find(([, , byLabel]) => byLabel.test(label)))?.[0] ?? 'text'
  )
}

/** Reads `'ice'（冰）`, `ice=冰`, `ice 冰`, `冰（ice）` and `「冰的」→ ice`. */
function findChoiceLabels(value: string, description: string): string[] {
  const labels = [value, splitIdentifier(value)]
  const segments = value ? description.split(value) : []
  for (let index = 1; index < segments.length; index++) {
    const before = segments[index - 1]?.slice(-30) ?? ''
    const after = segments[index] ?? ''
    if (/\w$/.test(before) || /^\w/.test(after)) continue
    const label =
      /[「『“"]([^「『“"]+)[」』”"]\s*(?:→|->|=>)\s*['"`]?$/.exec(before) ??
      /([一-鿿]+)\s*[（(=]['"`]?$/.exec(before) ??
      /^['"`]?\s*[（(]([^）)，,]+)/.exec(after) ??
      /^['"`]?\s*(?:[=:：-]|表示|为)?\s*([一-鿿/]+)/.exec(after)
    labels.push(...(label?.[1]?.split(/[/、]/) ?? []).map((text) => text.trim().replace(/(?<=.)[类的]$/, '')))
  }
  return [...new Set(labels)].filter((label) => label && !/^(默认|或|时$)/.test(label))
}

/** The schema's default, or the choice that the description says to use when the user names none. */
export function getDefaultValue({ schema, description, choices, kind }: SchemaField): unknown {
  if (schema.default !== undefined) return schema.default
  const defaultClause = /(?:默认|未指定|未提及|default)[^。；;]{0,24}/i.exec(description)?.[0] ?? ''
  if (kind === 'number') return /\d/.test(defaultClause) ? Number(/\d+/.exec(defaultClause)) : undefined
  return choices.find(({ value }) => defaultClause.split(/[^\w-]+/).includes(String(value)))?.value
}

export const flattenFields = (fields: SchemaField[]): SchemaField[] =>
  fields.flatMap((field) => [field, ...flattenFields(field.children)])
