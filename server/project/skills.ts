import { posix } from 'node:path'
import { createDiagnostic, type Diagnostic, type SourceLocation } from '../../protocol/diagnostics/index.ts'
import { isObject, type JsonObject } from '../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import { findIndependentSubpackage, type ProjectSources, readPagePath } from './app.ts'
import { type JsonField, parseJsonFile, readSchemaField } from './json/file.ts'
import { toProjectPath } from './paths.ts'
import { type AtomicInterface, type CardSpec, type Project, ProjectError, type Skill } from './project.ts'

/** Reads `file`. If its size on disk exceeds `limit` bytes, reports an error and still returns the full text. */
function readLimitedDocument(
  { snapshot }: ProjectSources,
  { file, limit, referenceLocation }: { file: string; limit: number; referenceLocation: SourceLocation },
  diagnostics: Diagnostic[],
): string | undefined {
  const source = snapshot.read(file, referenceLocation)
  if (typeof source !== 'string') return void diagnostics.push(source)
  const bytes = snapshot.readBytes(file)
  if (bytes.length > limit) {
    const fitsNormalized = Buffer.byteLength(source) <= limit
    const advice = fitsNormalized ? 'Save it with LF line endings and no BOM, or shorten it.' : 'Shorten it.'
    const message = `${file} is ${bytes.length} bytes, and the platform accepts ${limit}. ${advice}`
    const line = bytes.toString('utf8', 0, limit).split(/\r\n?|\n/).length
    diagnostics.push(createDiagnostic('file-too-large', message, { file, line }))
  }
  return source
}

function readAgentDocument(sources: ProjectSources, key: string, limit: number, diagnostics: Diagnostic[]) {
  const field = sources.agent.at(key)
  const declaredPath = field.optional('text')
  if (!declaredPath) return undefined
  const file = toProjectPath(declaredPath)
  const text = readLimitedDocument(sources, { file, limit, referenceLocation: field.location }, diagnostics)
  return text === undefined ? undefined : { file, text }
}

export const readInstruction = (sources: ProjectSources, diagnostics: Diagnostic[]): string =>
  readAgentDocument(sources, 'instruction', PLATFORM_LIMITS.instructionBytes, diagnostics)?.text ?? ''

export function readPageMetadata(
  sources: ProjectSources,
  diagnostics: Diagnostic[],
): Project['pageMetadata'] {
  const document = readAgentDocument(sources, 'pageMetadata', PLATFORM_LIMITS.pageMetadataBytes, diagnostics)
  const pages = document && parseJsonFile(document.file, document.text, diagnostics)?.at('pages')
  if (!pages?.required('array')) return []
  return pages.listItems().flatMap((page) => {
    const [path, name, description] = ['path', 'name', 'description'].map((key) =>
      page.at(key).required('text'),
    )
    if (!path || !name || !description) return []
    readPagePath(sources.app, page.at('path'))
    const query = readSchemaField(page.at('query'), 'optional')
    return { path: path.replace(/^\//, ''), name, description, ...(query && { query }) }
  })
}

export function readPageTitle({ snapshot }: ProjectSources, page: string): string | undefined {
  const file = `${page}.json`
  return parseJsonFile(file, snapshot.read(file), [])?.at('navigationBarTitleText').optional('text')
}

const DEFAULT_EXPIRED_TEXT = '服务已过期'

function readMcpJson(
  sources: ProjectSources,
  skill: SkillDeclaration,
  diagnostics: Diagnostic[],
): Pick<Skill, 'apis' | 'cards'> | undefined {
  const file = toProjectPath('mcp.json', skill.path)
  const json = parseJsonFile(file, sources.snapshot.read(file, skill.field.at('path').location), diagnostics)
  const content = json?.required('object')
  if (!json || !content || !json.at('apis').required('array')) return undefined
  checkMcpSize(json, content)

  const cards = new Map<string, CardSpec>()
  const resolveCard = (pathField: JsonField, entry?: JsonField) => {
    const declaredPath = entry ? pathField.required('text') : pathField.optional('text')
    if (!declaredPath) return undefined
    const path = findComponent(sources, skill.path, declaredPath, pathField)
    if (!cards.has(path)) {
      const card = entry ? readCard(sources, path, entry) : { path, dynamic: false }
      cards.set(path, card)
      if (!card.relatedPage)
        pathField.report(
          'related-page-missing',
          `The platform requires a related page for ${declaredPath}. ` +
            `Give it an entry in components, such as { "path": "${declaredPath}", "relatedPage": "/pages/…" }.`,
        )
    }
    return cards.get(path)
  }
  for (const entry of json.at('components').listItems()) resolveCard(entry.at('path'), entry)

  const apis = new Map<string, AtomicInterface>()
  for (const entry of json.at('apis').listItems()) {
    const name = entry.required('object') && entry.at('name').required('text')
    if (!name) continue
    if (apis.has(name))
      entry.at('name').report('api-duplicate', `${name} is declared twice, and the first counts. Remove one.`)
    else apis.set(name, readApi(sources, entry, { name, skill: skill.name }, resolveCard))
  }
  return { apis: [...apis.values()], cards: [...cards.values()] }
}

function readApi(
  { app }: ProjectSources,
  entry: JsonField,
  names: Pick<AtomicInterface, 'name' | 'skill'>,
  resolveCard: (path: JsonField) => CardSpec | undefined,
): AtomicInterface {
  const outputSchema = readSchemaField(entry.at('outputSchema'), 'optional')
  const card = resolveCard(entry.at('_meta', 'ui', 'componentPath'))
  const pagePath = readPagePath(app, entry.at('_meta', 'ui', 'pagePath'))
  return {
    ...names,
    description: entry.at('description').required('text') ?? '',
    inputSchema: readInputSchema(entry.at('inputSchema')),
    ...(outputSchema && { outputSchema }),
    ...(card && { card }),
    ...(pagePath && { pagePath }),
    declaresQuery: Boolean(entry.at('_meta', 'context', 'query').value),
    location: entry.at('name').location,
  }
}

/** Providers reject the whole request if any tool's input schema is not of type object. */
function readInputSchema(field: JsonField): JsonObject {
  const schema = readSchemaField(field, 'required')
  if (schema && (schema.type ?? 'object') === 'object') return schema
  if (schema) field.at('type').report('field-invalid', `${field.label}.type must be "object".`)
  return { type: 'object', properties: {} }
}

function readCard({ app }: ProjectSources, path: string, entry: JsonField): CardSpec {
  const permissions = entry.at('permissions')
  for (const scope of permissions.listKeys()) {
    if (scope === 'scope.dynamic') continue
    const advice = scope === 'scope.network' ? 'It was renamed: write' : 'The only one is'
    permissions
      .at(scope)
      .report('permission-unknown', `${scope} is not a permission. ${advice} scope.dynamic.`)
  }
  const relatedPage = readPagePath(app, entry.at('relatedPage'))
  const expiredText = entry.at('expiredText').optional('text') ?? DEFAULT_EXPIRED_TEXT
  return {
    path,
    dynamic: Boolean(permissions.at('scope.dynamic').value),
    ...(relatedPage && { relatedPage }),
    ...(entry.at('expirable').optional('boolean') && { expiredText }),
  }
}

/** `declaredPath` may be relative to the skill or the root, and may name the files' stem or their directory. */
function findComponent(
  { snapshot }: ProjectSources,
  skillPath: string,
  declaredPath: string,
  field: JsonField,
): string {
  const stem = declaredPath.replace(/\.(wxml|js|ts|json)$/, '')
  const [inSkill, inRoot] = [toProjectPath(`./${stem}`, skillPath), toProjectPath(stem)]
  const candidates = [inSkill, inRoot].flatMap((path) => [
    path,
    `${path}/index`,
    `${path}/${path.split('/').at(-1)}`,
  ])
  const found = candidates.find((path) => snapshot.has(`${path}.wxml`))
  if (found) return found
  const reason = snapshot.explainAbsence(candidates.map((path) => `${path}.wxml`))
  field.report(
    'component-not-found',
    `${declaredPath} names no component: there is no ${inSkill}.wxml.${reason}`,
  )
  return inSkill
}

/** Serializes the part of mcp.json that counts toward the platform's size limit. */
export function serializeCountedMcpJson(content: JsonObject): string {
  const apis = (content.apis as unknown[]).map((api) =>
    isObject(api) ? { ...api, outputSchema: undefined } : api,
  )
  return JSON.stringify({ ...content, apis })
}

/** The platform's guide says bytes, and its validator counts characters. */
function checkMcpSize(json: JsonField, content: JsonObject) {
  const counted = serializeCountedMcpJson(content)
  const bytes = Buffer.byteLength(counted)
  const limit = PLATFORM_LIMITS.mcpJsonLength
  const prefix = `Without outputSchema and layout, ${json.location.file} is`
  if (counted.length > limit)
    json.report(
      'file-too-large',
      `${prefix} ${counted.length} characters, and the platform accepts ${limit}. Shorten it, or split the skill.`,
    )
  else if (bytes > limit)
    json.report(
      'mcp-json-bytes',
      `${prefix} ${bytes} bytes. The platform's validator counts characters and would pass it, ` +
        `but its guide says ${limit} bytes. Shorten it to be safe.`,
    )
}

/** An entry of `agent.skills`. */
export interface SkillDeclaration extends Pick<Skill, 'name' | 'description' | 'path'> {
  field: JsonField
}

/** Matches only a block that starts with a key, since a document may also begin with a horizontal rule. */
export const FRONT_MATTER = /^---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*(\n+|$)/s

export function readSkillDeclarations({ app: { json, built }, agent }: ProjectSources): SkillDeclaration[] {
  const list = agent.at('skills')
  // An inferred agent block is in no file, so each entry is reported at its own skill's mcp.json.
  const isInferred = posix.basename(list.location.file) === 'mcp.json'
  const fields = list
    .listItems()
    .map((field) =>
      isInferred
        ? field.withFile(toProjectPath('mcp.json', toProjectPath(String(field.at('path').value))))
        : field,
    )
  if (fields.length === 0)
    list.report(
      'no-skills',
      'app.json declares no skills, and no directory has an mcp.json. Add "agent": { "skills": [{ "name", "description", "path" }] }, ' +
        'with the path of each directory that contains an mcp.json.',
    )
  fields[PLATFORM_LIMITS.skills]?.report(
    'too-many-skills',
    `app.json declares ${fields.length} skills, and the platform accepts ${PLATFORM_LIMITS.skills}. ` +
      'This one and those after it are not loaded. Merge or remove some.',
  )
  if (fields.length > 0 && built && json.at('lazyCodeLoading').value !== 'requiredComponents')
    json
      .at('lazyCodeLoading')
      .report('skill-packaging', 'Skills need "lazyCodeLoading": "requiredComponents". Add it to app.json.')

  const declarations: SkillDeclaration[] = []
  for (const field of fields.slice(0, PLATFORM_LIMITS.skills)) {
    const declaredPath = field.required('object') && field.at('path').required('text')
    if (!declaredPath) continue
    const path = toProjectPath(declaredPath)
    const name = field.at('name').required('text') ?? posix.basename(path)
    const duplicate = declarations.find((other) => other.name === name || other.path === path)
    if (duplicate)
      field.report(
        'skill-duplicate',
        `${field.label} has the same ${duplicate.name === name ? 'name' : 'path'} as ${duplicate.field.label}, ` +
          'and is not loaded. Give each skill its own.',
      )
    else declarations.push({ name, path, description: field.at('description').required('text') ?? '', field })
  }
  return declarations
}

export function selectSkills(
  declarations: SkillDeclaration[],
  selectedNames: string[] = [],
): SkillDeclaration[] {
  const names = declarations.map(({ name }) => name)
  const unknown = selectedNames.filter((name) => !names.includes(name))
  if (unknown.length > 0) {
    const message = `No skill is named ${unknown.join(' or ')}. The project has: ${names.join(', ') || 'none'}.`
    throw new ProjectError([createDiagnostic('skill-unknown', message, { file: 'app.json' })])
  }
  return declarations.filter(({ name }) => selectedNames.length === 0 || selectedNames.includes(name))
}

/** Returns `undefined` only if the skill's mcp.json cannot be read. */
export function readSkill(
  sources: ProjectSources,
  declaration: SkillDeclaration,
  diagnostics: Diagnostic[],
): Skill | undefined {
  const { field, ...skill } = declaration
  const declared = readMcpJson(sources, declaration, diagnostics)
  if (!declared) return undefined
  if (sources.app.built && findIndependentSubpackage(sources.app, skill.path) === undefined)
    field
      .at('path')
      .report(
        'skill-packaging',
        `${skill.path} is in no independent subpackage, which the platform requires of a skill. ` +
          'Add its directory to subPackages, with "independent": true.',
      )
  const file = toProjectPath('SKILL.md', skill.path)
  const referenceLocation = field.at('path').location
  const text = readLimitedDocument(
    sources,
    { file, limit: PLATFORM_LIMITS.skillMarkdownBytes, referenceLocation },
    diagnostics,
  )
  return { ...skill, instructions: text?.replace(FRONT_MATTER, '') ?? '', ...declared }
}

export function findDuplicateApiNames(skills: Skill[]): Diagnostic[] {
  const apis = skills.flatMap((skill) => skill.apis)
  return [...Map.groupBy(apis, ({ name }) => name).values()].flatMap(([first, ...others]) =>
    others.map(({ name, skill, location }) =>
      createDiagnostic(
        'api-duplicate',
        `The skills ${(first as AtomicInterface).skill} and ${skill} both declare ${name}. mpsim loads both, ` +
          'but on a device one handler replaces the other. Rename one.',
        location,
      ),
    ),
  )
}
