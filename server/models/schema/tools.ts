import type { Tool, ToolCall } from '../../../protocol/events/reply.ts'
import { isObject, type JsonObject, parseJsonObject } from '../../../protocol/json.ts'
import { memoize } from '../memoize.ts'
import type { ProviderQuirks, SchemaQuirks } from '../providers.ts'
import { appendDescription, moveToDescription, SCHEMA_RULES } from './rules.ts'

export interface AdaptedSchema {
  schema: JsonObject
  /** `path` is a JSON pointer into the adapted schema. */
  changes: { path: string; change: string }[]
  /** Maps the project's property keys to the aliases that are sent. */
  aliases: Map<string, string>
}

const MAX_DEPTH = 32
/** References can multiply a small schema, so inlining stops after this many characters. */
const MAX_INLINED_CHARACTERS = 200_000

const COMBINATORS = ['allOf', 'anyOf', 'oneOf']
const SUBSCHEMA_KEYWORDS = [
  'items',
  'additionalProperties',
  'contains',
  'propertyNames',
  'not',
  'if',
  'then',
  'else',
]
const SCHEMA_LIST_KEYWORDS = [...COMBINATORS, 'prefixItems']
const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas']
const DROPPED_KEYWORDS = ['$schema', '$id', '$comment', '$defs', 'definitions']

const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const toObject = (value: unknown): JsonObject => (isObject(value) ? value : {})

function resolveReference(root: JsonObject, reference: unknown): JsonObject {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return {}
  const keys = reference.split('/').slice(1)
  return toObject(
    keys.reduce<unknown>(
      (node, key) => (node as JsonObject | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')],
      root,
    ),
  )
}

/** Adapts `original` to a provider's `quirks`. Arguments are still validated against `original`. */
export function adaptSchema(original: JsonObject, quirks: SchemaQuirks = {}): AdaptedSchema {
  const changes: AdaptedSchema['changes'] = []
  const aliases = new Map<string, string>()
  const source = JSON.stringify(original)
  let inlinedLength = 0
  let aliasCount = 0

  function recordChange(path: string, change: string | false) {
    if (change) changes.push({ path, change })
  }

  function getAlias(key: string): string {
    if (quirks.propertyKey?.test(key) !== false) return key
    while (!aliases.has(key)) {
      const name = `field_${++aliasCount}`
      if (!source.includes(`"${name}"`)) aliases.set(key, name)
    }
    return aliases.get(key) ?? key
  }

  /** Kimi restricts `$ref` and Ollama discards it, so none is sent. `activeReferences` are those being inlined. */
  function inlineReference(
    schema: unknown,
    path: string,
    activeReferences: unknown[],
  ): [JsonObject, unknown[]] {
    const { $ref, ...node } = toObject(schema)
    for (const keyword of DROPPED_KEYWORDS) delete node[keyword]
    if ($ref === undefined) return [node, activeReferences]
    const target = resolveReference(original, $ref)
    if (
      activeReferences.includes($ref) ||
      activeReferences.length > MAX_DEPTH ||
      inlinedLength > MAX_INLINED_CHARACTERS
    ) {
      recordChange(path, `left out the recursive or oversized ${$ref}`)
      return [{ ...(target.type ? { type: target.type } : {}), ...node }, activeReferences]
    }
    inlinedLength += JSON.stringify(target).length
    recordChange(path, `inlined ${$ref}`)
    return inlineReference({ ...target, ...node }, path, [...activeReferences, $ref])
  }

  /** Anthropic and OpenAI require a plain object at the root, so its branches' properties are merged. */
  function flattenRoot(schema: unknown, parentReferences: unknown[], depth: number): JsonObject {
    const [node, activeReferences] = inlineReference(schema, '', parentReferences)
    for (const keyword of COMBINATORS.filter((name) => name in node)) {
      const branches =
        depth < MAX_DEPTH
          ? toArray(node[keyword]).map((subschema) => flattenRoot(subschema, activeReferences, depth + 1))
          : []
      const requiredKeys = branches.map(({ required }) =>
        toArray(required).filter((key) => typeof key === 'string'),
      )
      node.properties = mergeProperties([...branches, node])
      if (keyword === 'allOf') node.required = [...toArray(node.required), ...requiredKeys.flat()]
      else if (requiredKeys.every((keys) => keys.length))
        appendDescription(node, `needs one of: ${requiredKeys.map((keys) => keys.join(' and ')).join('; ')}`)
      delete node[keyword]
      recordChange('', `merged the branches of ${keyword}`)
    }
    return node
  }

  function adaptNode(schema: unknown, path: string, parentReferences: unknown[], depth: number): JsonObject {
    if (depth > MAX_DEPTH) recordChange(path, `left out what is nested over ${MAX_DEPTH} deep`)
    const [node, activeReferences] = inlineReference(depth > MAX_DEPTH ? {} : schema, path, parentReferences)
    for (const rule of SCHEMA_RULES) recordChange(path, rule(node, quirks))
    if (Array.isArray(node.required)) node.required = [...new Set(node.required)].map(getAlias)

    const adaptChild = (value: unknown, subpath: string) =>
      adaptNode(value, `${path}/${subpath}`, activeReferences, depth + 1)
    function adaptEntry(keyword: string, key: string, value: unknown) {
      const name = keyword === 'properties' ? getAlias(key) : key
      const adapted = adaptChild(value, `${keyword}/${name}`)
      if (name !== key) {
        appendDescription(adapted, `named ${key}`)
        recordChange(`${path}/${keyword}/${name}`, `renamed from ${key}`)
      }
      return [name, adapted]
    }
    for (const [keyword, value] of Object.entries(node)) {
      if (SUBSCHEMA_KEYWORDS.includes(keyword) && typeof value !== 'boolean')
        node[keyword] = adaptChild(value, keyword)
      if (SCHEMA_LIST_KEYWORDS.includes(keyword))
        node[keyword] = toArray(value).map((subschema, index) => adaptChild(subschema, `${keyword}/${index}`))
      if (SCHEMA_MAP_KEYWORDS.includes(keyword))
        node[keyword] = Object.fromEntries(
          Object.entries(toObject(value)).map((pair) => adaptEntry(keyword, ...pair)),
        )
    }
    return node
  }

  const root = flattenRoot(original, [], 0)
  recordChange('', moveToDescription(root, ['enum', 'const', 'not']))
  if (root.type !== 'object') recordChange('', 'made the root an object')
  const schema = adaptNode({ ...root, type: 'object', properties: toObject(root.properties) }, '', ['#'], 0)
  return { schema, changes, aliases }
}

/** A key that several branches define differently becomes an `anyOf` of its definitions. */
function mergeProperties(branches: JsonObject[]): JsonObject {
  const schemasByKey = new Map<string, Map<string, unknown>>()
  for (const [key, variant] of branches.flatMap(({ properties }) => Object.entries(toObject(properties))))
    schemasByKey.set(key, (schemasByKey.get(key) ?? new Map()).set(JSON.stringify(variant), variant))
  return Object.fromEntries(
    [...schemasByKey].map(([key, distinct]) => {
      const variants = [...distinct.values()]
      return [key, variants.length > 1 ? { anyOf: variants } : variants[0]]
    }),
  )
}

export type AdaptedTool = Tool & AdaptedSchema

const getToolAdapter = memoize(({ schema }: ProviderQuirks) => {
  const adaptTool = memoize(
    (tool: Tool): AdaptedTool => ({ ...tool, ...adaptSchema(tool.inputSchema, schema) }),
  )
  return memoize((tools: Tool[]) => new Map(tools.map((tool) => [tool.name, adaptTool(tool)])))
})

/** Returns the adapted tools by name, in order. Memoized per tool. */
export const adaptTools = (tools: Tool[], quirks: ProviderQuirks): Map<string, AdaptedTool> =>
  getToolAdapter(quirks)(tools)

function renameKeys(value: unknown, names: Map<string, string>): unknown {
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, names))
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [names.get(key) ?? key, renameKeys(child, names)]),
  )
}

/** Renames the keys of `args` to the aliases that the model sees. */
export const aliasArguments = (args: JsonObject, tool?: AdaptedTool): unknown =>
  tool?.aliases.size ? renameKeys(args, tool.aliases) : args

/** Renames aliased keys in the arguments of `call` back to the project's keys. */
export function restoreCall(call: ToolCall, tool?: AdaptedTool): ToolCall {
  const args = tool?.aliases.size && parseJsonObject(call.arguments)
  if (!tool || !args) return call
  const originals = new Map([...tool.aliases].map(([key, alias]) => [alias, key]))
  return { ...call, arguments: JSON.stringify(renameKeys(args, originals)) }
}
