import { isObject, type JsonObject } from '../../../protocol/json.ts'
import type { JsonField } from '../../project/json/file.ts'
import type { ParsedInterface } from './parsed-skill.ts'

export interface SchemaField {
  /** Such as `search.items.id`. */
  name: string
  key: string
  schema: JsonObject
  /** The `properties` of the parent object. Undefined for an array's items. */
  siblings?: JsonObject
  /** The construct that hides the field from the platform, which traverses only typed objects and arrays. */
  hiddenBy?: string
  location: JsonField['location']
}

const SUBSCHEMA_KEYWORDS = ['oneOf', 'anyOf', 'allOf', '$defs', 'definitions']

/** Every subschema, at any depth, of the `schemaKey` schema of each of `apis`. */
export function listSchemaFields(
  apis: ParsedInterface[],
  schemaKey: 'inputSchema' | 'outputSchema',
): SchemaField[] {
  const fields: SchemaField[] = []
  function visitSchema(
    field: JsonField,
    schema: unknown,
    context: Pick<SchemaField, 'name' | 'key' | 'siblings' | 'hiddenBy'>,
  ): void {
    if (!isObject(schema)) return
    if (context.key) fields.push({ ...context, schema, location: field.location })
    const { name, key, hiddenBy } = context
    const getHidingReason = (type: string) =>
      hiddenBy ?? (schema.type === type ? undefined : `a schema without "type": "${type}"`)
    const siblings = isObject(schema.properties) ? schema.properties : {}
    for (const [child, value] of Object.entries(siblings))
      visitSchema(field.at('properties', child), value, {
        name: `${name}.${child}`,
        key: child,
        siblings,
        hiddenBy: getHidingReason('object'),
      })
    visitSchema(field.at('items'), schema.items, { name, key, hiddenBy: getHidingReason('array') })
    for (const keyword of SUBSCHEMA_KEYWORDS)
      for (const [segment, value] of Object.entries(Object(schema[keyword])))
        visitSchema(field.at(keyword, Array.isArray(schema[keyword]) ? Number(segment) : segment), value, {
          name,
          key,
          hiddenBy: keyword,
        })
  }
  for (const api of apis) visitSchema(api.entry.at(schemaKey), api[schemaKey], { name: api.name, key: '' })
  return fields
}
