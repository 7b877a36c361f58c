import { createDiagnostic } from '../../../../protocol/diagnostics/index.ts'
import { isObject } from '../../../../protocol/json.ts'
import { toProjectPath } from '../../../project/paths.ts'
import type { ParsedInterface, ParsedSkill } from '../parsed-skill.ts'
import { listSchemaFields, type SchemaField } from '../schema-fields.ts'
import { formatNameList, summarizeByFile } from '../summaries.ts'
import { getNodeLocation, isFunctionNode } from '../syntax/tree.ts'
import {
  getObjectShape,
  listReturnValues,
  type ObjectShape,
  resolveConstantString,
  resolvePartialString,
  resolveValue,
} from '../syntax/values.ts'

const TEXT_FIELD = 'x-link-text-field'

function getPageLinkError({ schema, siblings, hiddenBy }: SchemaField): string | undefined {
  const { format, type, [TEXT_FIELD]: text } = schema
  if (format !== 'page-link')
    return /^page[\W_]*link$/i.test(String(format).trim()) || text !== undefined
      ? 'needs exactly "format": "page-link"'
      : undefined
  if (hiddenBy)
    return `is under ${hiddenBy}, which the platform does not follow. Use only typed properties and items`
  if (type !== 'string') return 'must have "type": "string"'
  if (!siblings) return 'must be a property of an object, beside its text'
  if (typeof text !== 'string') return `needs an ${TEXT_FIELD} that names a string beside it`
  const label = Object.hasOwn(siblings, text) && siblings[text]
  if (!isObject(label))
    return `names ${text} as its text, which is no property of the same object. Name one that is`
  if (![label.type ?? 'string'].flat().includes('string'))
    return `names ${text} as its text, which must be a string`
}

export function* checkPageLinks({ apis }: ParsedSkill) {
  for (const field of listSchemaFields(apis, 'outputSchema')) {
    const error = getPageLinkError(field)
    if (error)
      yield createDiagnostic('page-link-invalid', `${field.name} gives no link: it ${error}.`, field.location)
  }
}

export function* checkOutputMatchesSchema({ apis }: ParsedSkill) {
  for (const { name, handler, outputSchema = {}, entry } of apis) {
    const { properties, required, additionalProperties } = outputSchema
    const contents = handler?.contents ?? []
    const missing = (Array.isArray(required) ? required : []).filter((key) =>
      contents.some(({ fields, isOpen }) => !isOpen && !fields.has(key)),
    )
    if (missing.length)
      yield createDiagnostic(
        'output-schema',
        `${name} can succeed without ${formatNameList(missing)}, which its outputSchema requires. Return each, or make it optional.`,
        entry.at('outputSchema', 'required').location,
      )
    if (!isObject(properties) || !Object.keys(properties).length || additionalProperties) continue
    const extra = contents
      .flatMap(({ fields }) => [...fields])
      .filter(([key]) => !Object.hasOwn(properties, key))
    yield* summarizeByFile(
      'output-schema',
      extra.map(([key, { node }]) => ({ name: key, location: getNodeLocation(node) })),
      (list) =>
        `${name} returns ${list}, which its outputSchema does not declare. Declare each, or move it to _meta.`,
    )
  }
}

/** A handoff is an object, or a function that returns one. */
const findHandoffs = ({ handler }: ParsedInterface) =>
  (handler?.results ?? [])
    .flatMap(({ fields }) => fields.get('handoff') ?? [])
    .flatMap((value) => resolveValue(value))
    .flatMap((value) =>
      isFunctionNode(value.node) ? listReturnValues(value).flatMap((each) => resolveValue(each)) : [value],
    )
    .filter(({ node }) => node.type === 'ObjectExpression')
    .map((value) => ({ ...getObjectShape(value), location: getNodeLocation(value.node) }))

const hasHandoff = ({ fields }: ObjectShape) => fields.has('handoff')

export function* checkHandoffs({ apis, program }: ParsedSkill) {
  for (const api of apis) {
    const { name, pagePath, handler, entry } = api
    const lacksHandoff = handler?.isFullyKnown
      ? !handler.results.some(hasHandoff) && !program.names.has('handoff')
      : false
    if (pagePath && lacksHandoff)
      yield createDiagnostic(
        'handoff-missing',
        `${name} declares pagePath and returns no handoff, so nothing leads to the page. Return handoff: { query }.`,
        entry.at('_meta', 'ui', 'pagePath').location,
      )
    for (const { fields, isOpen, location } of findHandoffs(api)) {
      if (!pagePath && !isOpen && !fields.has('path'))
        yield createDiagnostic(
          'handoff-invalid',
          `${name} returns a handoff that names no page. Declare _meta.ui.pagePath, or give it a path.`,
          location,
        )
      const query = fields.get('query')
      if (query && resolveValue(query).some(({ node }) => node.type === 'ObjectExpression'))
        yield createDiagnostic(
          'handoff-query-object',
          `${name} must give its handoff's query as a string, such as 'a=1&b=2'.`,
          location,
        )
    }
  }
}

export async function* checkHandoffQueryIsRead({ project, programs, apis }: ParsedSkill) {
  for (const api of apis)
    for (const { fields, location } of findHandoffs(api)) {
      const [path, query] = [fields.get('path'), fields.get('query')]
      const pageUrl = path ? resolveConstantString(path) : api.pagePath
      if (!pageUrl) continue
      const page = toProjectPath(pageUrl.replace(/\?.*/s, ''))
      if (path && !project.pages.includes(page))
        yield createDiagnostic(
          'page-unknown',
          `${pageUrl} is not a page. Correct the path, or add the page to app.json.`,
          location,
        )
      const keys = Array.from(
        (query ? resolvePartialString(query) : '').matchAll(/(?:^|[?&])(\w+)=/g),
        ([, key = '']) => key,
      )
      if (!keys.length) continue
      const { names, isComplete } = await programs.readProgram(`${page}.js`)
      const templateWords = new Set(project.readText(`${page}.wxml`)?.match(/\w+/g))
      if (isComplete && !keys.some((key) => names.has(key) || templateWords.has(key)))
        yield createDiagnostic(
          'handoff-query-unread',
          `${api.name} hands ${formatNameList(keys)} to ${page}, whose code reads no such name. Use the names that its onLoad expects.`,
          location,
        )
    }
}

export const checkCardsHaveHandoffs = ({ apis }: ParsedSkill) =>
  summarizeByFile(
    'card-without-handoff',
    apis.filter(({ card, pagePath, handler }) => card && !pagePath && !handler?.results.some(hasHandoff)),
    (list) =>
      `Since July 2026 WeChat shows no cards, which leaves only text for ${list}. To lead to a page, declare _meta.ui.pagePath and return a handoff. --profile xiaowei shows the effect.`,
  )
