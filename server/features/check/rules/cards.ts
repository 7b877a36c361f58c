import type { Node } from 'estree'
import { createDiagnostic, type Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import { applyCardRestrictions } from '../../../../protocol/view/card-restrictions.ts'
import type { PaintElement } from '../../../../protocol/view/paint.ts'
import type { ParsedComponent, ParsedSkill } from '../parsed-skill.ts'
import { formatNameList, summarizeByFile } from '../summaries.ts'
import {
  findFieldReads,
  getCalleeName,
  getGlobalPath,
  getNodeLocation,
  getNodeModule,
  getParentNode,
  getPropertyKey,
} from '../syntax/tree.ts'
import { type ObjectShape, resolveShapes, resolveValue } from '../syntax/values.ts'

const STRUCTURAL_TAGS = ['block', 'template', 'slot', 'import', 'include', 'wxs']
const LISTENER_ATTRIBUTE = /^(?:capture-|mut-)?(?:bind|catch):?(.+)$/

const isCardRoot = ({ path, card }: ParsedComponent) => path === card.path

/** Applies the runtime's card restrictions to static markup. Attributes with bindings are skipped. */
export function checkCardMarkup({ components }: ParsedSkill) {
  const diagnosticsByKey = new Map<string, Diagnostic>()
  for (const { templates, tags } of components)
    for (const { tag, attributes, location } of templates.flatMap(({ elements }) => elements)) {
      if (STRUCTURAL_TAGS.includes(tag) || tags.includes(tag)) continue
      const staticAttributes = Object.entries(attributes).filter(
        ([, value]) => !/\{\{(?!\s*true\s*\}\})/.test(value),
      )
      const attrs = Object.fromEntries(
        staticAttributes.map(([name, value]) => [name, value || name !== 'src']),
      )
      const events = Object.keys(attributes).flatMap((name) => name.match(LISTENER_ATTRIBUTE)?.[1] ?? [])
      applyCardRestrictions({ tag, attrs, events } as PaintElement, (code, message, kind = message) => {
        const key = `${location.file} ${kind}`
        if (!diagnosticsByKey.has(key)) diagnosticsByKey.set(key, createDiagnostic(code, message, location))
      })
    }
  return diagnosticsByKey.values()
}

/** The objects that the component's script passes to `Component`. */
const findComponentDefinitions = ({ program }: ParsedComponent): ObjectShape[] =>
  program.calls
    .filter((call) => getGlobalPath(call.callee) === 'Component' && getNodeModule(call) === program.entry)
    .flatMap(({ arguments: [node] }) => (node ? resolveShapes({ node }) : []))

const getFieldShapes = (shapes: ObjectShape[], key: string): ObjectShape[] =>
  shapes.flatMap(({ fields }) => fields.get(key) ?? []).flatMap(resolveShapes)

export function* checkVirtualHost({ components }: ParsedSkill) {
  for (const { fields } of getFieldShapes(
    components.filter(isCardRoot).flatMap(findComponentDefinitions),
    'options',
  )) {
    const option = fields.get('virtualHost')
    if (option && resolveValue(option).every(({ node }) => node.type === 'Literal' && node.value))
      yield createDiagnostic(
        'card-virtual-host',
        'A card cannot be a virtual host. Remove virtualHost.',
        getNodeLocation(option.node),
      )
  }
}

export function* checkBindingsHaveData({ components }: ParsedSkill) {
  for (const component of components) {
    const { program, templates } = component
    const definitions = findComponentDefinitions(component)
    // The framework calls methods that no code references.
    const calls = new Set([
      ...program.calls,
      ...(program.entry?.nodes.filter((node) => node.type === 'CallExpression') ?? []),
    ])
    const updates = [...calls]
      .filter((call) => getCalleeName(call) === 'setData')
      .flatMap(({ arguments: [node] }) => (node ? resolveShapes({ node }) : []))
    const sources = [
      ...getFieldShapes(definitions, 'data'),
      ...getFieldShapes(definitions, 'properties'),
      ...updates,
    ]
    const hasInheritedData = definitions.some(({ fields, isOpen }) => isOpen || fields.has('behaviors'))
    if (
      !program.isComplete ||
      !definitions.length ||
      hasInheritedData ||
      sources.some(({ isOpen }) => isOpen)
    )
      continue
    const definedNames = new Set([
      ...['item', 'index', 'undefined'],
      ...sources.flatMap(({ fields }) => [...fields.keys()].map((path) => path.split(/[.[]/)[0])),
      ...templates
        .flatMap(({ elements }) => elements)
        .flatMap(({ attributes }) =>
          ['wx:for-item', 'wx:for-index', 'module'].map((name) => attributes[name]),
        ),
    ])
    const unsetBindings = templates[0]?.bindings.filter(({ name }) => !definedNames.has(name)) ?? []
    yield* summarizeByFile(
      'binding-without-data',
      unsetBindings,
      (list) =>
        `Nothing sets ${list}, so the binding stays empty. Add each to data or setData, or correct its name.`,
    )
  }
}

function findStructuredContentReads(node: Node) {
  if (getPropertyKey(node) !== 'structuredContent') return []
  if (node.type === 'MemberExpression') return [...findFieldReads(node, 'expression').fields]
  return node.type === 'Property' && getParentNode(node).type === 'ObjectPattern'
    ? [...findFieldReads(node.value, 'pattern').fields]
    : []
}

export function* checkReadFieldsAreReturned({ components, apis, program: { names } }: ParsedSkill) {
  for (const { card, program } of components.filter(isCardRoot)) {
    const boundApis = apis.filter((api) => api.card === card)
    const contents = boundApis.flatMap(({ handler }) => handler?.contents ?? [])
    if (
      !boundApis.length ||
      !boundApis.every(({ handler }) => handler?.isFullyKnown) ||
      contents.some(({ isOpen }) => isOpen)
    )
      continue
    const unreturned = program.nodes
      .filter((node) => getNodeModule(node) === program.entry)
      .flatMap(findStructuredContentReads)
      .filter(([key]) => !(key in Object.prototype) && !contents.some(({ fields }) => fields.has(key)))
      // Middleware may add to a result.
      .filter(([key]) => !(names.has('use') && names.has(key)))
    yield* summarizeByFile(
      'card-field-unreturned',
      unreturned.map(([name, node]) => ({ name, location: getNodeLocation(node) })),
      (list) =>
        `The card reads ${list} from structuredContent, which is in no result of ${formatNameList(boundApis.map(({ name }) => name))}. Return it, or correct the name.`,
    )
  }
}
