import { unescape as percentDecode } from 'node:querystring'
import { createDiagnostic, type Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import { isObject } from '../../../../protocol/json.ts'
import type { JsonField } from '../../../project/json/file.ts'
import { findIntendedName } from '../../../project/misspelling.ts'
import { toProjectPath } from '../../../project/paths.ts'
import type { Project } from '../../../project/project.ts'
import { readProjectJson } from '../parsed-skill.ts'

const SCHEMA_TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']

const isString = (value: unknown) => typeof value === 'string'
const isSchema = (value: unknown) => isObject(value) || typeof value === 'boolean'
const isNonEmptyArray = (value: unknown) => Array.isArray(value) && value.length > 0

/** `value` is compiled and never matched, so a slow pattern costs nothing here. */
function isPattern(value: unknown): boolean {
  try {
    return isString(value) && Boolean(new RegExp(value))
  } catch {
    return false
  }
}

interface KeywordRule {
  expected: string
  isValid(value: unknown): boolean
  /** The subschemas that the keyword's `field` holds. */
  listSubschemas?(field: JsonField): JsonField[]
}

const listValues = (field: JsonField) => field.listKeys().map((key) => field.at(key))

/** The constraints common to drafts 7 and 2020-12. ajv's meta-schemas take longer to compile than a whole check. */
const RULES_BY_KEYWORDS: Record<string, KeywordRule> = {
  type: {
    expected: `one of ${SCHEMA_TYPES.join(', ')}, or an array of them`,
    isValid: (value) =>
      isNonEmptyArray([value].flat()) &&
      [value].flat().every((type) => isString(type) && SCHEMA_TYPES.includes(type)),
  },
  'title description format $ref': { expected: 'a string', isValid: isString },
  'minimum maximum exclusiveMinimum exclusiveMaximum': { expected: 'a number', isValid: Number.isFinite },
  multipleOf: { expected: 'a number over 0', isValid: (value) => typeof value === 'number' && value > 0 },
  'minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains': {
    expected: 'an integer of 0 or more',
    isValid: (value) => Number.isInteger(value) && Number(value) >= 0,
  },
  'uniqueItems nullable': { expected: 'true or false', isValid: (value) => typeof value === 'boolean' },
  pattern: { expected: 'a valid regular expression', isValid: isPattern },
  enum: { expected: 'an array with at least one value', isValid: isNonEmptyArray },
  required: {
    expected: 'an array of property names, beside "properties"',
    isValid: (value) => Array.isArray(value) && value.every(isString),
  },
  'properties $defs definitions dependentSchemas': {
    expected: 'an object of schemas',
    isValid: isObject,
    listSubschemas: listValues,
  },
  patternProperties: {
    expected: 'an object whose keys are valid regular expressions',
    isValid: (value) => isObject(value) && Object.keys(value).every(isPattern),
    listSubschemas: listValues,
  },
  dependencies: {
    expected: 'an object',
    isValid: isObject,
    listSubschemas: (field) => listValues(field).filter(({ value }) => !Array.isArray(value)),
  },
  'allOf anyOf oneOf prefixItems': {
    expected: 'an array with at least one schema',
    isValid: isNonEmptyArray,
    listSubschemas: (field) => field.listItems(),
  },
  items: {
    expected: 'a schema, such as { "type": "string" }',
    isValid: (value) => isSchema(value) || Array.isArray(value),
    listSubschemas: (field) => (Array.isArray(field.value) ? field.listItems() : [field]),
  },
  'additionalProperties additionalItems unevaluatedProperties unevaluatedItems propertyNames contains not if then else':
    { expected: 'a schema, true or false', isValid: isSchema, listSubschemas: (field) => [field] },
}

const KEYWORD_RULES = new Map(
  Object.entries(RULES_BY_KEYWORDS).flatMap(([keywords, rule]) =>
    keywords.split(' ').map((keyword) => [keyword, rule] as const),
  ),
)

function createSchemaError(field: JsonField, expected: string, advice = ''): Diagnostic {
  const actual = String(JSON.stringify(field.value)).slice(0, 60)
  return createDiagnostic(
    'schema-invalid',
    `${field.label} is ${actual}. It must be ${expected}.${advice}`,
    field.location,
  )
}

/** Whether `reference` is a JSON pointer to nothing in `root`. Other kinds of reference are not resolved. */
function isDanglingPointer(reference: string, root: JsonField): boolean {
  if (!reference.startsWith('#/')) return false
  const keys = reference.split('/').slice(1)
  const target = keys.reduce<unknown>(
    (value, key) => Object(value)[percentDecode(key).replaceAll('~1', '/').replaceAll('~0', '~')],
    root.value,
  )
  return !isSchema(target)
}

function* validateSchema(schema: JsonField, root: JsonField): Generator<Diagnostic> {
  if (typeof schema.value === 'boolean') return
  if (!isObject(schema.value))
    return yield createSchemaError(schema, 'a schema, such as { "type": "string" }')
  for (const keyword of schema.listKeys()) {
    const rule = KEYWORD_RULES.get(keyword)
    const field = schema.at(keyword)
    const { value } = field
    if (rule && !rule.isValid(value)) {
      const intended = keyword === 'type' && isString(value) && findIntendedName(value, SCHEMA_TYPES)
      yield createSchemaError(field, rule.expected, intended ? ` Write "${intended}".` : '')
    } else if (keyword === '$ref' && isDanglingPointer(String(value), root))
      yield createSchemaError(field, `a pointer to a schema inside ${root.label}`)
    else for (const subschema of rule?.listSubschemas?.(field) ?? []) yield* validateSchema(subschema, root)
  }
}

/** Validates every `inputSchema` and `outputSchema`, and each `query` of the page metadata. */
export function* validateSchemas(project: Project) {
  const apis = project.skills.flatMap(
    ({ path }) => readProjectJson(project, toProjectPath('mcp.json', path))?.at('apis').listItems() ?? [],
  )
  const metadataPath = readProjectJson(project, 'app.json')?.at('agent', 'pageMetadata').optional('text')
  const pages = metadataPath
    ? readProjectJson(project, toProjectPath(metadataPath))?.at('pages').listItems()
    : undefined
  const roots = [
    ...apis.flatMap((api) => [api.at('inputSchema'), api.at('outputSchema')]),
    ...(pages ?? []).map((page) => page.at('query')),
  ]
  // Loading the project reports a root that is not an object.
  for (const root of roots) if (isObject(root.value)) yield* validateSchema(root, root)
}
