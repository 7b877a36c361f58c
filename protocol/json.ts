/** An ArrayBuffer encoded for JSON, with one character per byte. */
export interface EncodedBytes {
  $bytes: string
}

export const isEncodedBytes = (value: unknown): value is EncodedBytes =>
  isObject(value) && typeof value.$bytes === 'string'

export type JsonObject = Record<string, unknown>

/** Far above the depth of real data, and far below the depth that overflows the stack in recursive code. */
export const MAX_JSON_DEPTH = 200

export function isTooDeep(value: unknown, remainingDepth = MAX_JSON_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false
  return remainingDepth === 0 || Object.values(value).some((child) => isTooDeep(child, remainingDepth - 1))
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/**
 * Lists the objects in `value` that have their own `toString` key, and so throw when coerced to a string or a
 * number. An object under `nameMapKey`, such as `properties` in a JSON Schema, is never coerced and is exempt.
 */
export function listUncoercibleObjects(value: unknown, nameMapKey?: string, isNameMap = false): object[] {
  if (typeof value !== 'object' || value === null) return []
  const nested = Object.entries(value).flatMap(([key, child]) =>
    listUncoercibleObjects(child, nameMapKey, !isNameMap && key === nameMapKey && isObject(child)),
  )
  return !isNameMap && Object.hasOwn(value, 'toString') ? [value, ...nested] : nested
}

export const listArrayItems = (list: unknown): unknown[] => (Array.isArray(list) ? list : [])

/** Returns the objects in `list`, or an empty array if it is not an array. */
export const listArrayObjects = (list: unknown): JsonObject[] =>
  Array.isArray(list) ? list.filter(isObject) : []

/** Returns a copy of `value` with `transform` applied to each string and each key. */
export function mapStrings<Value>(value: Value, transform: (text: string) => string): Value {
  if (typeof value === 'string') return transform(value) as Value
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, transform)) as Value
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [transform(key), mapStrings(child, transform)]),
  ) as Value
}

/** Returns `undefined` if `json` is not a JSON object. */
export function parseJsonObject(json: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(json)
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}
