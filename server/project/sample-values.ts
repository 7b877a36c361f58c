import { isObject, type JsonObject } from '../../protocol/json.ts'

const MAX_SAMPLE_DEPTH = 6
const MAX_SAMPLE_ITEMS = 3
const MAX_SAMPLE_VALUES = 2000

/** The first example that a description quotes, as in 如「拿铁」 or e.g. "latte". */
const EXAMPLE =
  /(?:如|例如|比如|示例|e\.g\.|such as|like)[：:,，\s]*(?:[「『“"'‘]([^」』”"'’]{1,30})|([\p{L}\d][^\s，。、；,;（()）/]{0,15}))/iu

/** Sample strings by field name or format. `tomorrow` is a date such as 2027-01-03. */
const SAMPLE_TEXTS: [RegExp, (tomorrow: string) => string][] = [
  [/phone|mobile|tel/i, () => '13800138000'],
  [/e-?mail/i, () => 'user@example.com'],
  [/date-?time|At$/, (tomorrow) => `${tomorrow}T10:00:00+08:00`],
  [/date|day$/i, (tomorrow) => tomorrow],
  [/time/i, () => '10:00'],
  [/url|uri|link/i, () => 'https://example.com/sample.png'],
  [/city|location|destination/i, () => '北京'],
  [/address/i, () => '北京市朝阳区示例路 1 号'],
]

export interface SampleValueOptions {
  /** Whether properties that are not required get a value too. */
  optional: boolean
  /** Returns an existing value for a field, which takes precedence over a generated one. */
  findKnownValue?(name: string, schema: JsonObject): unknown
}

export const getSchemaType = (schema: JsonObject): unknown =>
  [schema.type].flat().find((type) => type !== 'null') ??
  (schema.properties ? 'object' : schema.items ? 'array' : 'string')

function generateSampleText(name: string, { format = '', description = '' }: JsonObject): string {
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10)
  const defaultText = SAMPLE_TEXTS.find(([pattern]) => pattern.test(`${format} ${name}`))?.[1](tomorrow)
  const [, quoted, unquoted] = EXAMPLE.exec(String(description)) ?? []
  return (/date/i.test(name) && defaultText) || quoted || defaultText || unquoted || '示例'
}

/** Generates a plausible value for a JSON Schema. It may violate a `pattern`, which is never evaluated here. */
export function generateSampleValue(
  root: unknown,
  { optional, findKnownValue }: SampleValueOptions,
): unknown {
  let count = 0

  function generateValue(subschema: unknown, name: string, depth: number): unknown {
    if (!isObject(subschema) || depth > MAX_SAMPLE_DEPTH || ++count > MAX_SAMPLE_VALUES) return undefined
    const [variant] = [subschema.oneOf ?? subschema.anyOf ?? subschema.allOf].flat()
    const schema = { ...(isObject(variant) && variant), ...subschema }
    const declaredValues = [schema.const, schema.default, [schema.enum].flat()[0]]
    const value = [findKnownValue?.(name, schema), ...declaredValues, [schema.examples].flat()[0]].find(
      (it) => it !== undefined,
    )
    if (value !== undefined) return value

    const type = getSchemaType(schema)
    if (type === 'boolean') return true
    if (type === 'number' || type === 'integer') {
      return Math.min(
        Math.max(1, Number(schema.minimum ?? Number(schema.exclusiveMinimum ?? 0) + 1)),
        Number(schema.maximum ?? Infinity),
      )
    }
    if (type === 'array') {
      const length = Math.min(Math.max(Number(schema.minItems) || 1, 1), MAX_SAMPLE_ITEMS)
      return Array.from({ length }, () =>
        generateValue(schema.items ?? {}, name.replace(/s$/, ''), depth + 1),
      )
    }
    if (type !== 'object') return generateSampleText(name, schema)
    const required = [schema.required].flat()
    const fields = Object.entries(isObject(schema.properties) ? schema.properties : {})
    const includedFields = fields.filter(([key]) => optional || required.includes(key))
    return Object.fromEntries(
      includedFields.map(([key, field]) => [key, generateValue(field, key, depth + 1)]),
    )
  }

  return generateValue(root, '', 0)
}
