import { isDeepStrictEqual } from 'node:util'
import { isObject, type JsonObject, listArrayItems, listArrayObjects } from '../../../../protocol/json.ts'
import { suggestNearestName } from './file.ts'

export interface ArgumentError {
  kind: 'name' | 'value'
  /** From `args` down to the argument. */
  path: (string | number)[]
  message: string
}

const MAX_SCHEMA_DEPTH = 100

const BOUNDS: Record<string, (value: unknown, limit: number) => boolean> = {
  minimum: (value, limit) => typeof value === 'number' && value < limit,
  maximum: (value, limit) => typeof value === 'number' && value > limit,
  exclusiveMinimum: (value, limit) => typeof value === 'number' && value <= limit,
  exclusiveMaximum: (value, limit) => typeof value === 'number' && value >= limit,
  minLength: (value, limit) => typeof value === 'string' && [...value].length < limit,
  maxLength: (value, limit) => typeof value === 'string' && [...value].length > limit,
  minItems: (value, limit) => Array.isArray(value) && value.length < limit,
  maxItems: (value, limit) => Array.isArray(value) && value.length > limit,
}

function listTypes(value: unknown): string[] {
  if (Array.isArray(value)) return ['array']
  return Number.isInteger(value) ? ['number', 'integer'] : [typeof value]
}

/** Checks the keywords of `schema` that apply to `value` itself, and not to its children. */
function checkKeywords(schema: JsonObject, value: unknown): string | undefined {
  const json = JSON.stringify(value)
  const types = [schema.type ?? []].flat()
  if (types.length && !listTypes(value).some((type) => types.includes(type))) {
    const advice = typeof value === 'string' ? ' A number or a boolean has no quotes.' : ''
    return `${json} is of type ${listTypes(value)[0]}, and the schema declares ${types.join(' or ')}.${advice}`
  }
  const allowed = 'const' in schema ? [schema.const] : listArrayItems(schema.enum)
  // An expected object is partial, so it need not equal an allowed one.
  if (allowed.length && typeof value !== 'object' && !allowed.some((it) => isDeepStrictEqual(it, value)))
    return `${json} is not in the schema's enum.${suggestNearestName(String(value), allowed.map(String))}`
  const violated = Object.keys(BOUNDS).find((keyword) => {
    const limit = schema[keyword]
    return typeof limit === 'number' && BOUNDS[keyword]?.(value, limit)
  })
  return violated && `${json} violates the schema's ${violated} of ${schema[violated]}.`
}

/**
 * Checks partial arguments against an `inputSchema`. It reports only what no valid call can contain, so `required`
 * is ignored. So is `pattern`, since a project's regular expression must not run in the server.
 */
export class ArgumentChecker {
  readonly #root: JsonObject

  constructor(inputSchema: JsonObject) {
    this.#root = inputSchema
  }

  /** With `isEmptyClosed`, a root schema that declares no property accepts no argument. */
  *findErrors(args: JsonObject, isEmptyClosed: boolean): Generator<ArgumentError> {
    yield* this.#checkProperties([this.#root], args, [], isEmptyClosed)
  }

  #resolveReference({ $ref }: JsonObject): JsonObject[] {
    if (typeof $ref !== 'string' || !/^#(\/|$)/.test($ref)) return []
    const keys = $ref.split('/').slice(1)
    const target = keys.reduce<unknown>(
      (node, key) => Object(node)[key.replaceAll('~1', '/').replaceAll('~0', '~')],
      this.#root,
    )
    return listArrayObjects([target])
  }

  /** `schemas`, and every schema that they combine or reference. */
  #listSubschemas(schemas: JsonObject[]): JsonObject[] {
    const found = new Set(schemas)
    for (const schema of found) {
      const { allOf, anyOf, oneOf } = schema
      const children = listArrayObjects([allOf, anyOf, oneOf, schema.then, schema.else].flat())
      for (const child of [...children, ...this.#resolveReference(schema)]) found.add(child)
    }
    return [...found]
  }

  /** Returns the error of the first alternative if `value` matches none. */
  #checkAlternatives(
    alternatives: JsonObject[],
    value: unknown,
    cache = new Map<JsonObject, string | undefined>(),
    depth = 0,
  ): string | undefined {
    const errors = alternatives.map((schema) => {
      if (cache.has(schema) || depth > MAX_SCHEMA_DEPTH) return cache.get(schema)
      // A cyclic reference finds this entry, and accepts.
      cache.set(schema, undefined)
      const required = [...listArrayObjects(schema.allOf), ...this.#resolveReference(schema)].map((it) => [
        it,
      ])
      const error =
        checkKeywords(schema, value) ??
        [...required, listArrayObjects(schema.anyOf), listArrayObjects(schema.oneOf)]
          .map((group) => this.#checkAlternatives(group, value, cache, depth + 1))
          .find(Boolean)
      cache.set(schema, error)
      return error
    })
    return errors.includes(undefined) ? undefined : errors[0]
  }

  *#checkValue(schemas: JsonObject[], value: unknown, path: ArgumentError['path']): Generator<ArgumentError> {
    // null also matches an absent argument.
    if (value === null || !schemas.length) return
    const message = this.#checkAlternatives(schemas, value)
    if (message) yield { kind: 'value', path, message }
    else if (isObject(value)) yield* this.#checkProperties(schemas, value, path, false)
    else if (Array.isArray(value)) {
      const subschemas = this.#listSubschemas(schemas)
      for (const [index, item] of value.entries()) {
        const itemSchemas = subschemas.map(
          ({ prefixItems, items }) =>
            listArrayItems(prefixItems)[index] ?? (Array.isArray(items) ? items[index] : items),
        )
        yield* this.#checkValue(listArrayObjects(itemSchemas), item, [...path, index])
      }
    }
  }

  *#checkProperties(
    schemas: JsonObject[],
    value: JsonObject,
    parentPath: ArgumentError['path'],
    isEmptyClosed: boolean,
  ): Generator<ArgumentError> {
    const subschemas = this.#listSubschemas(schemas)
    const declarations = listArrayObjects(subschemas.map(({ properties }) => properties))
    const names = new Set(declarations.flatMap(Object.keys))
    const additional = subschemas.map(({ additionalProperties }) => additionalProperties)
    const hasPatterns = subschemas.some(({ patternProperties }) => patternProperties)
    const isClosed =
      !hasPatterns &&
      !additional.some(Boolean) &&
      (names.size > 0 || isEmptyClosed || additional.includes(false))
    for (const [name, child] of Object.entries(value)) {
      const path = [...parentPath, name]
      if (names.has(name))
        yield* this.#checkValue(listArrayObjects(declarations.map((it) => it[name])), child, path)
      else if (isClosed) {
        const advice = suggestNearestName(name, names) || ' It declares none.'
        yield { kind: 'name', path, message: `The schema declares no argument "${name}".${advice}` }
      } else if (!hasPatterns) yield* this.#checkValue(listArrayObjects(additional), child, path)
    }
  }
}
