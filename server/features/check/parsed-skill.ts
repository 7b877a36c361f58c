import { setImmediate } from 'node:timers/promises'
import type { Function as FunctionNode, Node } from 'estree'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { PROFILES } from '../../../protocol/platform/profiles.ts'
import { type JsonField, parseJsonFile } from '../../project/json/file.ts'
import { resolveFromFile, toProjectPath } from '../../project/paths.ts'
import type { AtomicInterface, CardSpec, Project, Skill } from '../../project/project.ts'
import type { Program, ProgramReader } from './syntax/program.ts'
import { getCalleeName, isFunctionNode, type TypedNode } from './syntax/tree.ts'
import {
  listReturnValues,
  type ObjectShape,
  resolveConstantString,
  resolveShapes,
  resolveValue,
} from './syntax/values.ts'
import { type ParsedTemplate, parseTemplate } from './syntax/wxml.ts'

interface ApiRegistration {
  call: TypedNode<'CallExpression'>
  /** Undefined when the name is not a constant string. */
  name?: string
}

interface ParsedHandler {
  node: Node & FunctionNode
  /** The possible return values, excluding those whose `isError` may be true. */
  results: ObjectShape[]
  /** The `structuredContent` of each of `results`. */
  contents: ObjectShape[]
  /** Whether every result is an object literal, so that a field missing from all of them is never returned. */
  isFullyKnown: boolean
}

const findRegistrations = ({ calls }: Program): ApiRegistration[] =>
  calls
    .filter((call) => getCalleeName(call) === 'registerAPI')
    .map((call) => ({ call, name: call.arguments[0] && resolveConstantString({ node: call.arguments[0] }) }))

/** Returns `undefined` if `isError` cannot be determined statically. */
function isErrorResult({ fields }: ObjectShape): boolean | undefined {
  const isErrorField = fields.get('isError')
  const [first, second] = isErrorField ? resolveValue(isErrorField) : []
  if (!first) return false
  return first.node.type === 'Literal' && !second ? Boolean(first.node.value) : undefined
}

function parseHandler(registration: ApiRegistration | undefined): ParsedHandler | undefined {
  const argument = registration?.call.arguments[1]
  const [handler, second] = argument ? resolveValue({ node: argument }) : []
  if (!handler || second || !isFunctionNode(handler.node)) return undefined
  const allResults = listReturnValues(handler).flatMap(resolveShapes)
  const results = allResults.filter((result) => isErrorResult(result) === false)
  return {
    node: handler.node,
    results,
    contents: results.flatMap(({ fields }) => fields.get('structuredContent') ?? []).flatMap(resolveShapes),
    isFullyKnown:
      results.length > 0 &&
      allResults.every(
        (result) => isErrorResult(result) || (isErrorResult(result) === false && !result.isOpen),
      ),
  }
}

/** A card, or a component that a card uses. */
export interface ParsedComponent {
  path: string
  card: CardSpec
  program: Program
  /** The component's template, followed by those that it imports or includes. */
  templates: ParsedTemplate[]
  /** The tags that name other components. */
  tags: string[]
}

export interface ParsedInterface extends AtomicInterface {
  /** Its entry in mcp.json. */
  entry: JsonField
  /** Undefined when the handler cannot be resolved statically. */
  handler?: ParsedHandler
}

/** One skill, parsed once for all rules. */
export interface ParsedSkill {
  project: Project
  programs: ProgramReader
  skill: Skill
  mcp: JsonField
  program: Program
  registrations: ApiRegistration[]
  apis: ParsedInterface[]
  components: ParsedComponent[]
  /** From loading its modules and compiling its components. */
  diagnostics: Diagnostic[]
}

export type CheckRule<Input = ParsedSkill> = (
  input: Input,
) => Iterable<Diagnostic> | AsyncIterable<Diagnostic>

/** Discards parse errors, which `loadProject` has already reported. */
export function readProjectJson(project: Project, file: string): JsonField | undefined {
  const text = project.readText(file)
  return text === undefined ? undefined : parseJsonFile(file, text, [])
}

function readTemplates(project: Project, path: string): ParsedTemplate[] {
  const files = new Set([`${path}.wxml`])
  return Array.from(files, (file) => {
    const template = parseTemplate(file, project.readText(file) ?? '')
    for (const { tag, attributes } of template.elements)
      if ((tag === 'import' || tag === 'include') && attributes.src)
        files.add(resolveFromFile(file, attributes.src.replace(/(\.wxml)?$/, '.wxml')))
    return template
  })
}

async function parseCardComponents(
  project: Project,
  programs: ProgramReader,
  card: CardSpec,
  diagnostics: Diagnostic[],
) {
  const components: ParsedComponent[] = []
  const paths = new Set(project.readText(`${card.path}.wxml`) === undefined ? [] : [card.path])
  for (const path of paths) {
    await setImmediate()
    const { value, diagnostics: compileDiagnostics } = await project.loadResource('component', { path })
    diagnostics.push(...compileDiagnostics)
    if (!value) continue
    for (const used of Object.values(value.config.usingComponents ?? {}))
      if (!used.includes('miniprogram_npm/')) paths.add(toProjectPath(used))
    const script = await project.loadResource('script', { from: '', specifier: value.script })
    const program = await programs.readProgram(value.script)
    diagnostics.push(...script.diagnostics, ...program.diagnostics)
    const config = readProjectJson(project, `${path}.json`)
    const tags = ['usingComponents', 'componentGenerics'].flatMap((key) => [
      ...new Set([...(config?.at(key).listKeys() ?? []), ...Object.keys(Object(value.config[key]))]),
    ])
    components.push({ path, card, program, templates: readTemplates(project, path), tags })
  }
  return components
}

export async function parseSkill(
  project: Project,
  programs: ProgramReader,
  skill: Skill,
): Promise<ParsedSkill | undefined> {
  const mcp = readProjectJson(project, toProjectPath('mcp.json', skill.path))
  if (!mcp) return undefined
  const program = await programs.readProgram(
    toProjectPath('index.js', skill.path),
    skill.apis.map(({ name }) => name),
  )
  const registrations = findRegistrations(program)
  const entries = Map.groupBy(mcp.at('apis').listItems(), (entry) => entry.at('name').value)
  const apis = skill.apis.map((api) => ({
    ...api,
    entry: entries.get(api.name)?.[0] ?? mcp,
    handler: parseHandler(registrations.findLast(({ name }) => name === api.name)),
  }))
  const diagnostics = [...program.diagnostics]
  const components: ParsedComponent[] = []
  for (const card of PROFILES[project.config.profile].cards ? skill.cards : [])
    components.push(...(await parseCardComponents(project, programs, card, diagnostics)))
  return { project, programs, skill, mcp, program, registrations, apis, components, diagnostics }
}
