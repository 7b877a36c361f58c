import { isObject, type JsonObject } from '../../protocol/json.ts'
import { unwrapSchema } from '../../protocol/json-schema.ts'
import { type FileKind, isFileKind, type LocalFile, matchesFileKind } from '../../protocol/wx/local-files.ts'

/** A location in a call's arguments that holds a file path, or requires one and has none. */
export interface FileSlot {
  keys: (string | number)[]
  kind: FileKind
  value: unknown
}

/** A recursive schema can require infinitely many files. */
const MAX_SCHEMA_DEPTH = 32
const MAX_ABSENT_VISITS = 1000
const MAX_REPORTED_ERRORS = 10

const isBlank = (value: unknown) => value === undefined || value === null || value === ''

export function findFileSlots(inputSchema: JsonObject, args: JsonObject): FileSlot[] {
  const slots: FileSlot[] = []
  // Every item of a long list has the same schema, which may be a wide union.
  const unwrapped = new Map<unknown, JsonObject>()
  let absentVisits = 0

  function visitSchema(rawSchema: unknown, value: unknown, keys: FileSlot['keys'], required: boolean): void {
    if (keys.length > MAX_SCHEMA_DEPTH) return
    if (isBlank(value) && (!required || ++absentVisits > MAX_ABSENT_VISITS)) return
    const schema = unwrapped.get(rawSchema) ?? unwrapSchema(inputSchema, rawSchema)
    unwrapped.set(rawSchema, schema)
    const { format, properties } = schema
    if (schema.type === 'array' || schema.items) {
      // Projects put the format on the array as well as on its items.
      const item = isFileKind(format) ? { format } : schema.items
      const items = Array.isArray(value) ? value : []
      for (const [index, entry] of items.entries()) visitSchema(item, entry, [...keys, index], true)
      const isEmpty = isBlank(value) || (Array.isArray(value) && !items.length && schema.minItems !== 0)
      if (required && isEmpty) visitSchema(item, undefined, [...keys, 0], true)
    } else if (isFileKind(format)) slots.push({ keys, kind: format, value })
    else if (isObject(properties) && (isObject(value) || isBlank(value))) {
      const requiredKeys = [schema.required].flat()
      for (const [key, child] of Object.entries(properties)) {
        const childValue = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined
        visitSchema(child, childValue, [...keys, key], requiredKeys.includes(key))
      }
    }
  }

  visitSchema(inputSchema, args, [], true)
  return slots
}

/**
 * Returns the errors of the file arguments that name no attachment, and the file kind that the first one expects.
 */
export function checkFileArguments(
  inputSchema: JsonObject,
  args: JsonObject,
  findFile: (path: string) => LocalFile | undefined,
): { wants: FileKind; findings: string[] } | undefined {
  const errors = findFileSlots(inputSchema, args).flatMap(({ keys, kind, value }) => {
    const file = typeof value === 'string' ? findFile(value) : undefined
    if (file && matchesFileKind(file, kind)) return []
    const reason = isBlank(value)
      ? 'is missing'
      : `is ${JSON.stringify(value).slice(0, 200)}, which is ${file ? 'not an image' : 'not an attachment'}`
    return { kind, finding: `${keys.join('.')} ${reason}` }
  })
  const findings = errors.slice(0, MAX_REPORTED_ERRORS).map(({ finding }) => finding)
  return errors[0] && { wants: errors[0].kind, findings }
}
