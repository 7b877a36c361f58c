import { parse } from 'acorn'
import { analyze, type Variable } from 'eslint-scope'
import type { CallExpression, Function as FunctionNode, Node } from 'estree'
import type { SourceLocation } from '../../../../protocol/diagnostics/index.ts'
import type { CompiledScript } from '../../../../protocol/realm/resources.ts'
import type { Project } from '../../../project/project.ts'

const TEST_EXPRESSION_TYPES = ['UnaryExpression', 'LogicalExpression', 'BinaryExpression']

function getTestedName(node: Node): string | undefined {
  const parent = getParentNode(node)
  if (!parent) return undefined
  // As in wx.canIUse('name') and 'name' in wx.
  if (node.type === 'Literal')
    return parent.type === 'CallExpression' || parent.type === 'BinaryExpression'
      ? getStringLiteral(node)
      : undefined
  const isOptional =
    'optional' in parent &&
    parent.optional &&
    ('callee' in parent ? parent.callee : 'object' in parent && parent.object) === node
  const isTested =
    isOptional ||
    TEST_EXPRESSION_TYPES.includes(parent.type) ||
    parent.type === 'ChainExpression' ||
    ('test' in parent && parent.test === node)
  if (!isTested) return undefined
  return node.type === 'Identifier' ? node.name : getPropertyKey(node)
}

const testedNamesByModule = new WeakMap<ParsedModule, Set<string | undefined>>()

/**
 * Whether the file of `node` has a feature test for `name` anywhere, since the test is often in another function.
 */
export function hasFeatureTest(node: Node, name: string): boolean {
  const module = getNodeModule(node)
  const names = testedNamesByModule.get(module) ?? new Set(module.nodes.map(getTestedName))
  testedNamesByModule.set(module, names)
  return names.has(name)
}

/** The fields that code reads from one object. If `escapes` is true, other code may read more. */
interface FieldReads {
  fields: Map<string, Node>
  escapes: boolean
}

/** `start` is an expression that evaluates to the object, or a pattern that it is bound to. */
export function findFieldReads(start: Node, startKind: 'expression' | 'pattern'): FieldReads {
  const reads: FieldReads = { fields: new Map(), escapes: false }
  const visited = new Set<Node>()
  const recordRead = (node: Node) => {
    const key = getPropertyKey(node)
    if (key === undefined) reads.escapes = true
    else if (!reads.fields.has(key)) reads.fields.set(key, node)
  }

  function visitPattern(pattern: Node): void {
    if (visited.has(pattern)) return
    visited.add(pattern)
    if (pattern.type === 'AssignmentPattern') visitPattern(pattern.left)
    else if (pattern.type === 'ObjectPattern') pattern.properties.forEach(recordRead)
    else if (pattern.type !== 'Identifier') reads.escapes = true
    else
      for (const use of getNodeVariable(pattern)?.references ?? [])
        if (use.isRead()) visitUse(use.identifier as Node)
  }

  function visitUse(node: Node): void {
    const parent = getParentNode(node)
    if (parent.type === 'MemberExpression' && parent.object === node) recordRead(parent)
    else if (parent.type === 'VariableDeclarator') visitPattern(parent.id)
    else if (parent.type === 'LogicalExpression' && parent.operator === '&&' && parent.left === node) return
    else if (parent.type === 'LogicalExpression' || parent.type === 'ChainExpression') visitUse(parent)
    else if (parent.type !== 'UnaryExpression' && !('test' in parent && parent.test === node))
      reads.escapes = true
  }

  if (startKind === 'pattern') visitPattern(start)
  else visitUse(start)
  return reads
}

export type TypedNode<Type extends Node['type']> = Extract<Node, { type: Type }>

/** The syntax tree of a compiled script, with parent links. */
export interface ParsedModule {
  file: string
  root: Node
  nodes: Node[]
  /** The variable that each identifier refers to. A global has no entry. */
  variables: Map<Node, Variable>
  /** The module that each `require` call loads. */
  required: Map<Node, ParsedModule>
  locate: Project['mapToSource']
}

const nodeLinks = new WeakMap<Node, { parent: Node; module: ParsedModule }>()

export const getParentNode = (node: Node): Node => nodeLinks.get(node)?.parent as Node

export const getNodeModule = (node: Node): ParsedModule => nodeLinks.get(node)?.module as ParsedModule

export function listChildNodes(node: Node): Node[] {
  const children: Node[] = []
  for (const value of Object.values(node)) {
    if (typeof value?.type === 'string') children.push(value)
    else if (Array.isArray(value)) for (const item of value) if (item?.type) children.push(item)
  }
  return children
}

/** Returns `undefined` if `code` is nested too deeply for the parser. */
export function parseModule(
  { path, code }: CompiledScript,
  locate: Project['mapToSource'],
): ParsedModule | undefined {
  try {
    const options = { ecmaVersion: 'latest', sourceType: 'commonjs', locations: true, ranges: true } as const
    const root = parse(code, options) as unknown as TypedNode<'Program'>
    const module: ParsedModule = {
      file: path,
      root,
      nodes: [root],
      variables: new Map(),
      required: new Map(),
      locate,
    }
    for (const parent of module.nodes)
      for (const child of listChildNodes(parent)) {
        nodeLinks.set(child, { parent, module })
        module.nodes.push(child)
      }
    for (const scope of analyze(root, { ecmaVersion: 2022, nodejsScope: true }).scopes)
      for (const variable of scope.variables) {
        const uses = variable.references.map(({ identifier }) => identifier as Node)
        for (const identifier of [...variable.identifiers, ...uses])
          module.variables.set(identifier, variable)
      }
    return module
  } catch {
    return undefined
  }
}

export function getNodeLocation(node: Node): SourceLocation {
  const { file, locate } = getNodeModule(node)
  const { line = 1, column = 0 } = node.loc?.start ?? {}
  return locate({ file, line, column: column + 1 })
}

export const getNodeVariable = (node: Node): Variable | undefined => getNodeModule(node).variables.get(node)

export const isFunctionNode = (node: Node): node is Node & FunctionNode => node.type.includes('Function')

/** The ancestors of `node`, innermost first, up to and including the enclosing function. */
export function* listAncestorNodes(node: Node): Generator<Node> {
  for (let ancestor = getParentNode(node); ancestor; ancestor = getParentNode(ancestor)) {
    yield ancestor
    if (isFunctionNode(ancestor)) return
  }
}

export function getStringLiteral(node: Node | undefined): string | undefined {
  if (node?.type === 'Literal' && typeof node.value === 'string') return node.value
  if (node?.type === 'TemplateLiteral' && !node.expressions.length) return node.quasis[0]?.value.cooked ?? ''
}

/** The name in `a.name`, `a['name']` or `{ name: … }`. */
export function getPropertyKey(node: Node): string | undefined {
  if (!('computed' in node)) return undefined
  const key = node.type === 'MemberExpression' ? node.property : node.key
  return !node.computed && key.type === 'Identifier' ? key.name : getStringLiteral(key)
}

/** A member path such as `wx.cloud.init`, if its first name is an unshadowed global. */
export function getGlobalPath(node: Node): string | undefined {
  const keys: (string | undefined)[] = []
  let head = node
  for (; head.type === 'MemberExpression'; head = head.object) keys.push(getPropertyKey(head))
  if (head.type !== 'Identifier' || getNodeVariable(head) || keys.includes(undefined)) return undefined
  return [head.name, ...keys.reverse()].join('.')
}

/** The callee's identifier or last property name. */
export const getCalleeName = ({ callee }: CallExpression): string | undefined =>
  callee.type === 'Identifier' ? callee.name : getPropertyKey(callee)

/** The `try` statement in the same function that catches an exception thrown at `node`. */
export const findEnclosingTry = (node: Node): TypedNode<'TryStatement'> | undefined =>
  listAncestorNodes(node)
    .map((block) => [block, getParentNode(block)] as const)
    .flatMap(([block, ancestor]) =>
      ancestor?.type === 'TryStatement' && ancestor.block === block && ancestor.handler ? [ancestor] : [],
    )
    .next().value
