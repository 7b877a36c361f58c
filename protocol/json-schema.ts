import { isObject, type JsonObject } from './json.ts'

const MAX_REFERENCE_DEPTH = 32

function resolveJsonPointer(root: JsonObject, pointer: string): unknown {
  const keys = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
  return keys.shift() === '#' ? keys.reduce<unknown>((node, key) => Object(node)[key], root) : undefined
}

/** Resolves a local `$ref`, and a union with a single non-null member. Other unions are unchanged. */
export function unwrapSchema(root: JsonObject, schema: unknown, depth = 0): JsonObject {
  if (!isObject(schema) || depth > MAX_REFERENCE_DEPTH) return {}
  const choices = [schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []]
    .flat()
    .filter((choice) => Object(choice).type !== 'null')
  const inner =
    typeof schema.$ref === 'string'
      ? resolveJsonPointer(root, schema.$ref)
      : choices.length === 1 && choices[0]
  return inner ? { ...unwrapSchema(root, inner, depth + 1), ...schema } : schema
}
