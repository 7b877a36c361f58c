import type { Variable } from 'eslint-scope'
import type { Node } from 'estree'
import {
  getCalleeName,
  getGlobalPath,
  getNodeModule,
  getNodeVariable,
  getParentNode,
  getPropertyKey,
  getStringLiteral,
  isFunctionNode,
  listAncestorNodes,
  type ParsedModule,
  type TypedNode,
} from './tree.ts'

/** An expression, with the context in which it was resolved. */
export interface StaticValue {
  node: Node
  /** The arguments of the enclosing functions, by parameter. */
  bindings?: Map<Node, StaticValue>
  /** The variables that it was assigned to, through which fields may have been added. */
  aliases?: { variable: Variable; bindings: StaticValue['bindings'] }[]
}

/** An object's known fields. If `isOpen` is true, it may have others. */
export interface ObjectShape {
  fields: Map<string, StaticValue>
  isOpen: boolean
}

/** The steps remaining for one resolution. Recursive code exhausts the budget and stays unresolved. */
type StepBudget = { remaining: number }

const createStepBudget = (): StepBudget => ({ remaining: 400 })

const returnsByModule = new WeakMap<ParsedModule, Map<Node | undefined, TypedNode<'ReturnStatement'>[]>>()

const exportsByModule = new WeakMap<ParsedModule, StaticValue>()

/** The expressions that a function returns. */
export function listReturnValues({ node, bindings }: StaticValue): StaticValue[] {
  if (!isFunctionNode(node)) return []
  if (node.body.type !== 'BlockStatement') return [{ node: node.body, bindings }]
  const module = getNodeModule(node)
  const byFunction =
    returnsByModule.get(module) ??
    Map.groupBy(
      module.nodes.filter((each) => each.type === 'ReturnStatement'),
      (each) => listAncestorNodes(each).find(isFunctionNode),
    )
  returnsByModule.set(module, byFunction)
  return (byFunction.get(node) ?? []).flatMap(({ argument }): StaticValue[] =>
    argument ? [{ node: argument, bindings }] : [],
  )
}

/** The possible values of `value`, after following variables, members, branches, `require` and calls. */
export function resolveValue(value: StaticValue, budget = createStepBudget()): StaticValue[] {
  const next = budget.remaining-- > 0 ? resolveOneStep(value, budget) : undefined
  if (!next?.length) return [value]
  return next.flatMap((each) =>
    resolveValue({ ...each, aliases: [...(value.aliases ?? []), ...(each.aliases ?? [])] }, budget),
  )
}

function resolveOneStep({ node, bindings }: StaticValue, budget: StepBudget): StaticValue[] | undefined {
  const toValues = (...nodes: Node[]) => nodes.map((each): StaticValue => ({ node: each, bindings }))
  switch (node.type) {
    case 'AwaitExpression':
      return toValues(node.argument)
    case 'ChainExpression':
      return toValues(node.expression)
    case 'SequenceExpression':
      return toValues(...node.expressions.slice(-1))
    case 'ConditionalExpression':
      return toValues(node.consequent, node.alternate)
    case 'MemberExpression':
      return resolveField({ node: node.object, bindings }, getPropertyKey(node), budget)
    case 'Identifier':
      return resolveIdentifier({ node, bindings }, budget)
    case 'CallExpression':
      return resolveCall(node, bindings, budget)
  }
}

function resolveField(
  object: StaticValue,
  key: string | undefined,
  budget: StepBudget,
): StaticValue[] | undefined {
  const found = resolveValue(object, budget).map((each) => {
    const field = key === undefined ? undefined : getObjectShape(each, budget).fields.get(key)
    // Compiled ES modules read a CommonJS function as `default`.
    return field ?? (key === 'default' && isFunctionNode(each.node) ? each : undefined)
  })
  return found.every((each) => each !== undefined) ? found : undefined
}

function resolveIdentifier({ node, bindings }: StaticValue, budget: StepBudget): StaticValue[] | undefined {
  const variable = getNodeVariable(node)
  const [definition, second] = variable?.defs ?? []
  if (!variable || !definition || second) return undefined
  if (
    variable.references.some(
      (use) =>
        use.isWrite() && !use.init && getParentNode(use.identifier as Node).type !== 'AssignmentPattern',
    )
  )
    return undefined
  const addAlias = (value: StaticValue): StaticValue => ({
    ...value,
    aliases: [...(value.aliases ?? []), { variable, bindings }],
  })
  const argument = bindings?.get(definition.name)
  if (argument) return [addAlias(argument)]
  if (definition.type === 'FunctionName') return [{ node: definition.node, bindings }]
  if (definition.type !== 'Variable' || !definition.node.init) return undefined
  const { id, init } = definition.node
  if (id === definition.name) return [addAlias({ node: init, bindings })]
  const property = getParentNode(definition.name)
  return getParentNode(property) === id
    ? resolveField({ node: init, bindings }, getPropertyKey(property), budget)?.map(addAlias)
    : undefined
}

function resolveCall(
  call: TypedNode<'CallExpression'>,
  bindings: StaticValue['bindings'],
  budget: StepBudget,
): StaticValue[] | undefined {
  const required = getNodeModule(call).required.get(call)
  if (required) {
    const exported = exportsByModule.get(required) ?? getModuleExports(required)
    exportsByModule.set(required, exported)
    return [exported]
  }
  const [first] = call.arguments
  if (first && (getCalleeName(call) === '__toESM' || getGlobalPath(call.callee) === 'Promise.resolve'))
    return [{ node: first, bindings }]
  const callees = resolveValue({ node: call.callee, bindings }, budget)
  if (!callees.every(({ node }) => isFunctionNode(node))) return undefined
  return callees.flatMap((callee) => {
    const bound = new Map(callee.bindings)
    for (const [index, parameter] of (callee.node as TypedNode<'FunctionExpression'>).params.entries()) {
      const node = call.arguments[index]
      const name = parameter.type === 'AssignmentPattern' ? parameter.left : parameter
      if (node) bound.set(name, { node, bindings })
      else bound.delete(name)
    }
    return listReturnValues({ node: callee.node, bindings: bound })
  })
}

const listTopLevelExpressions = ({ body }: TypedNode<'Program'>) =>
  body.flatMap((statement) => (statement.type === 'ExpressionStatement' ? statement.expression : []))

/** The value assigned to `module.exports`, or else the root node, which represents the named exports. */
function getModuleExports({ root, nodes }: ParsedModule): StaticValue {
  const uses = nodes.filter(
    (node) => node.type === 'MemberExpression' && getGlobalPath(node) === 'module.exports',
  )
  const use = uses.length === 1 && uses[0] ? getParentNode(uses[0]) : undefined
  if (use?.type !== 'AssignmentExpression') return { node: root }
  const isCompiled = use.right.type === 'CallExpression' && getCalleeName(use.right) === '__toCommonJS'
  return { node: isCompiled ? root : use.right }
}

function getNamedExportsShape(root: TypedNode<'Program'>, budget: StepBudget): ObjectShape {
  const fields = new Map<string, StaticValue>()
  for (const statement of listTopLevelExpressions(root)) {
    if (statement.type === 'AssignmentExpression') {
      const [, name] = getGlobalPath(statement.left)?.match(/^(?:module\.)?exports\.(\w+)$/) ?? []
      if (name) fields.set(name, { node: statement.right })
    } else if (
      statement.type === 'CallExpression' &&
      getCalleeName(statement) === '__export' &&
      statement.arguments[1]
    )
      for (const [name, getter] of getObjectShape({ node: statement.arguments[1] }, budget).fields)
        fields.set(name, listReturnValues(getter)[0] ?? getter)
  }
  return { fields, isOpen: true }
}

/** The shape of a resolved value. It is open unless the value is an object literal. */
export function getObjectShape(
  { node, bindings, aliases = [] }: StaticValue,
  budget = createStepBudget(),
): ObjectShape {
  if (node.type === 'Program') return getNamedExportsShape(node, budget)
  const shape: ObjectShape = { fields: new Map(), isOpen: node.type !== 'ObjectExpression' }
  const addField = (key: string | undefined, value: StaticValue) => {
    if (key === undefined) shape.isOpen = true
    else shape.fields.set(key, value)
  }
  for (const property of node.type === 'ObjectExpression' ? node.properties : []) {
    if (property.type === 'Property') addField(getPropertyKey(property), { node: property.value, bindings })
    else
      for (const spread of resolveValue({ node: property.argument, bindings }, budget)) {
        const { fields, isOpen } = getObjectShape(spread, budget)
        shape.isOpen ||= isOpen
        for (const [key, value] of fields) addField(key, value)
      }
  }
  for (const alias of aliases)
    for (const { identifier } of alias.variable.references) {
      const use = getParentNode(identifier as Node)
      const useParent = getParentNode(use)
      if (useParent?.type === 'AssignmentExpression' && useParent.left === use)
        addField(getPropertyKey(use), { node: useParent.right, bindings: alias.bindings })
      if (
        use.type === 'CallExpression' &&
        use.arguments[0] === identifier &&
        getCalleeName(use) !== 'setData'
      )
        shape.isOpen = true
    }
  return shape
}

export const resolveShapes = (value: StaticValue): ObjectShape[] =>
  resolveValue(value).map((each) => getObjectShape(each))

/** Returns the string if `value` resolves to exactly one string literal. */
export function resolveConstantString(value: StaticValue): string | undefined {
  const [first, second] = resolveValue(value)
  return second ? undefined : getStringLiteral(first?.node)
}

/** The placeholder for a part of a string that is not known statically. */
export const UNKNOWN_TEXT = '\0'

/** The string that `value` evaluates to, with `UNKNOWN_TEXT` for each dynamic part. */
export function resolvePartialString(value: StaticValue, budget = createStepBudget()): string {
  const [{ node, bindings } = value, second] = resolveValue(value, budget)
  if (second || budget.remaining <= 0) return UNKNOWN_TEXT
  if (node.type === 'TemplateLiteral') return node.quasis.map((part) => part.value.cooked).join(UNKNOWN_TEXT)
  if (node.type !== 'BinaryExpression' || node.operator !== '+') return getStringLiteral(node) ?? UNKNOWN_TEXT
  return (
    resolvePartialString({ node: node.left, bindings }, budget) +
    resolvePartialString({ node: node.right, bindings }, budget)
  )
}
