import type { Node } from 'estree'
import { createDiagnostic } from '../../../../protocol/diagnostics/index.ts'
import { toProjectPath } from '../../../project/paths.ts'
import type { ParsedSkill } from '../parsed-skill.ts'
import {
  findFieldReads,
  getCalleeName,
  getNodeLocation,
  getNodeModule,
  getNodeVariable,
  getParentNode,
  getPropertyKey,
} from '../syntax/tree.ts'
import { resolveConstantString, resolveShapes, resolveValue } from '../syntax/values.ts'

function renamesRegisterApi(node: Node): boolean {
  if (getPropertyKey(node) !== 'registerAPI') return false
  const parent = getParentNode(node)
  return node.type === 'Property'
    ? !node.shorthand
    : parent.type !== 'CallExpression' || parent.callee !== node
}

export function* checkRegistrationsMatchDeclarations({
  project,
  skill,
  program,
  registrations,
  apis,
}: ParsedSkill) {
  const registered = new Set(registrations.map(({ name }) => name))
  const areAllRegistrationsKnown =
    program.isComplete && !registered.has(undefined) && !program.nodes.some(renamesRegisterApi)
  for (const { name, location } of areAllRegistrationsKnown ? apis : [])
    if (!registered.has(name))
      yield createDiagnostic(
        'api-not-registered',
        `index.js never registers ${name}, so each call of it fails. Add skill.registerAPI('${name}', …), or remove it here.`,
        location,
      )

  // A skill may require another skill's index.js, and so appear to register that skill's names.
  const declaredNames = new Set(project.skills.flatMap((each) => each.apis.map(({ name }) => name)))
  const ownNames = new Set(apis.map(({ name }) => name))
  const blocksByName = new Map<string, Node>()
  for (const { name, call } of registrations) {
    if (name === undefined) continue
    if (!(getNodeModule(call) === program.entry ? ownNames : declaredNames).has(name))
      yield createDiagnostic(
        'api-not-declared',
        `${name} is not in the mcp.json of ${skill.name}, so no model can call it. Declare it, or remove this line.`,
        getNodeLocation(call),
      )
    const block = getParentNode(getParentNode(call))
    if (blocksByName.get(name) === block && 'body' in block)
      yield createDiagnostic(
        'api-registered-twice',
        `${name} is registered again, and this handler replaces the earlier one. Register it once.`,
        getNodeLocation(call),
      )
    blocksByName.set(name, block)
  }
}

export function* checkSkillPath({ project, skill, program }: ParsedSkill) {
  for (const call of program.calls.filter((each) => getCalleeName(each) === 'createSkill')) {
    const pathArgument = call.arguments[0] && resolveConstantString({ node: call.arguments[0] })
    if (
      pathArgument &&
      !project.skills.some(({ path }) => path === toProjectPath(pathArgument)) &&
      getNodeModule(call) === program.entry
    )
      yield createDiagnostic(
        'skill-path-mismatch',
        `createSkill('${pathArgument}') does not match app.json, so a device may skip its middleware. Pass '${skill.path}'.`,
        getNodeLocation(call),
      )
  }
}

/** Whether `node` reads a field that is missing from an object literal. */
function isAbsentField(node: Node): boolean {
  const definition = getNodeVariable(node)?.defs[0]
  const isDestructured =
    definition?.type === 'Variable' && getParentNode(getParentNode(definition.name)) === definition.node.id
  const object = node.type === 'MemberExpression' ? node.object : isDestructured && definition.node.init
  const key = getPropertyKey(isDestructured ? getParentNode(definition.name) : node)
  if (!object || !key || key === 'default') return false
  return resolveValue({ node: object }).every((value) =>
    resolveShapes(value).every(({ fields, isOpen }) => !isOpen && !fields.has(key)),
  )
}

export function* checkHandlerIsFunction({ registrations }: ParsedSkill) {
  for (const { name = 'an interface', call } of registrations) {
    const handler = call.arguments[1]
    const values = handler ? resolveValue({ node: handler }) : []
    const isObject = values.length > 0 && values.every(({ node }) => node.type === 'ObjectExpression')
    if (
      isObject ||
      (values.length > 0 && values.every(({ node }) => node.type !== 'Program' && isAbsentField(node)))
    )
      yield createDiagnostic(
        'handler-invalid',
        `The handler of ${name} is ${isObject ? 'an object' : 'undefined'}, so registerAPI throws and the skill does not load. Match the import to what its module exports.`,
        getNodeLocation(call),
      )
  }
}

export function* checkContextQuery({ apis }: ParsedSkill) {
  for (const { name, handler, declaresQuery, entry } of apis) {
    const declaration = entry.at('_meta', 'context', 'query')
    if (declaresQuery && !declaration.at('desc').value)
      yield createDiagnostic(
        'query-undescribed',
        `Say in _meta.context.query.desc what ${name} does with the user's words.`,
        declaration.location,
      )
    if (!handler || handler.node.params.some(({ type }) => type === 'RestElement')) continue
    const [, context] = handler.node.params
    const reads = context && findFieldReads(context, 'pattern')
    const read = reads?.fields.get('query')
    if (read && !declaresQuery)
      yield createDiagnostic(
        'query-undeclared',
        `${name} reads context.query, which the platform passes only when mcp.json declares _meta.context.query. Declare it, with a desc.`,
        getNodeLocation(read),
      )
    const usesArguments = () =>
      getNodeModule(handler.node).nodes.some(
        (node) => node.type === 'Identifier' && node.name === 'arguments',
      )
    if (declaresQuery && !read && !reads?.escapes && !usesArguments())
      yield createDiagnostic(
        'query-unused',
        `${name} asks for the user's words and never reads context.query, its second parameter. Use it, or remove the declaration.`,
        declaration.location,
      )
  }
}
