import { createDiagnostic, type DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import {
  type ApiCall,
  type ApiResult,
  createErrorResult,
  type PageLink,
  type TextContent,
} from '../../protocol/events/result.ts'
import { isObject, isTooDeep, MAX_JSON_DEPTH } from '../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import type { CallCompletion, SchemaOwner } from './agent-context.ts'

/** Matches a scheme or `//host`, neither of which is a page of this Mini Program. */
const EXTERNAL_URL_PATTERN = /^([a-z][a-z\d+.-]*:|\/\/)/i

/**
 * Returns the `page-link` fields of a result, and the errors of the invalid ones. As on the platform, only
 * `properties` and `items` are followed, and `oneOf`, `anyOf` and `$ref` are not.
 */
export function extractResultLinks(outputSchema: unknown, structuredContent: unknown) {
  const links = new Map<string, PageLink>()
  const problems = new Set<string>()

  function visitSchema(schema: unknown, value: unknown): void {
    if (!isObject(schema)) return
    if (schema.type === 'array' && Array.isArray(value))
      for (const item of value) visitSchema(schema.items, item)
    if (schema.type !== 'object' || !isObject(schema.properties) || !isObject(value)) return

    for (const [key, field] of Object.entries(schema.properties)) {
      const path = value[key]
      visitSchema(field, path)
      if (!isObject(field) || field.format !== 'page-link' || typeof path !== 'string' || !path.trim())
        continue
      const text = value[String(field['x-link-text-field'])]
      if (field.type !== 'string') problems.add(`"${key}" must have "type": "string"`)
      else if (typeof text !== 'string' || !text) {
        problems.add(`"${key}" needs an x-link-text-field that names a returned string beside it`)
      } else if (EXTERNAL_URL_PATTERN.test(path))
        problems.add(`"${key}" must hold a page's path, and not a URL`)
      else if (!links.has(path) && links.size < PLATFORM_LIMITS.linksPerResult)
        links.set(path, { path, text })
    }
  }

  visitSchema(outputSchema, structuredContent)
  return { links: [...links.values()], problems: [...problems] }
}

const isTextBlock = (block: unknown): block is TextContent =>
  isObject(block) && block.type === 'text' && typeof block.text === 'string'

const isApiCall = (call: unknown): call is ApiCall =>
  isObject(call) && typeof call.name === 'string' && isObject(call.arguments ?? {})

/** Parses an interface's return value and validates it against the platform's rules. `fields` holds JSON texts. */
export function parseApiResult(api: SchemaOwner, fields: Record<string, string>): CallCompletion {
  function rejectResult(code: DiagnosticCode, detail: string, advice = ''): CallCompletion {
    const text = `Atomic API return value invalid: ${detail}`
    const diagnostics = [createDiagnostic(code, `${api.name}: ${text}. ${advice}`.trim(), api.location)]
    return { result: createErrorResult(text), failed: true, diagnostics }
  }

  const values: Record<string, unknown> = {}
  for (const [field, json] of Object.entries(fields)) {
    if (Buffer.byteLength(json) > PLATFORM_LIMITS.resultFieldBytes) {
      const detail = `${field} exceeds 200 KB (${PLATFORM_LIMITS.resultFieldBytes} bytes of JSON)`
      return rejectResult('result-too-large', detail, 'Return less, or a page at a time.')
    }
    values[field] = JSON.parse(json) ?? undefined
    if (isTooDeep(values[field]))
      return rejectResult('result-invalid', `${field} is nested over ${MAX_JSON_DEPTH} deep`)
  }

  const { isError, content, structuredContent, _meta, handoff, apiCalls = [] } = values
  if (!Array.isArray(content)) {
    return rejectResult(
      'result-invalid',
      'content must be an array',
      'Return content: [{ type: "text", text }].',
    )
  }
  if (structuredContent !== undefined && !isObject(structuredContent)) {
    return rejectResult('result-invalid', 'structuredContent must be an object', 'Wrap a list as { items }.')
  }
  if (_meta !== undefined && !isObject(_meta))
    return rejectResult('result-invalid', '_meta must be an object')
  if (!Array.isArray(apiCalls) || !apiCalls.every(isApiCall)) {
    return rejectResult('result-invalid', 'apiCalls must be an array of { name, arguments }')
  }

  const result: ApiResult = {
    isError: Boolean(isError),
    content: content.filter(isTextBlock).map(({ type, text }) => ({ type, text })),
    ...(structuredContent && { structuredContent }),
    ...(_meta && { _meta }),
    ...(handoff !== undefined && { handoff }),
    ...(apiCalls.length && {
      apiCalls: apiCalls.map(({ name, arguments: args }) => ({ name, arguments: args ?? {} })),
    }),
  }
  const { links, problems } = extractResultLinks(
    api.outputSchema,
    result.isError ? undefined : structuredContent,
  )
  const diagnostics = problems.map((problem) =>
    createDiagnostic('page-link-invalid', `In the outputSchema of ${api.name}, ${problem}.`, api.location),
  )
  if (result.content.length < content.length) {
    const message = `${api.name} returned content that is not { type: "text", text: string }, which was left out.`
    diagnostics.push(createDiagnostic('result-shape', message, api.location))
  }
  return { result, ...(links.length && { links }), diagnostics }
}

/** Validates a hand-written result with the same rules. */
export function parseEditedResult(api: SchemaOwner, fields: object): CallCompletion {
  const definedFields = Object.entries(fields).filter(([, value]) => value !== undefined)
  return parseApiResult(
    api,
    Object.fromEntries(definedFields.map(([field, value]) => [field, JSON.stringify(value)])),
  )
}
