import { type DefaultTreeAdapterTypes as Html, parseFragment } from 'parse5'
import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { BUILT_INS } from '../../../../protocol/view/built-ins.ts'
import { findDisplay, splitClassNames } from '../../../../protocol/view/display-rules.ts'
import {
  type PaintElement,
  type PaintNode,
  SURFACE_LIMITS,
  type SurfaceTree,
} from '../../../../protocol/view/paint.ts'
import {
  RICH_TEXT_ATTRIBUTES,
  RICH_TEXT_TAGS,
  serializeRichText,
} from '../../../../protocol/view/rich-text.ts'
import {
  getFieldText,
  isTextField,
  type ResolvedNode,
  resolveNodeTree,
} from '../../../../protocol/view/surface-text.ts'
import type { Redaction } from './redaction.ts'
import type { Stylesheet } from './stylesheet.ts'

const splitNames = (list: string) => list.split(/\s+/)

const VISUAL_ATTRIBUTES_BY_TAG = new Map(
  [...BUILT_INS].map(([tag, { visualAttributes }]) => [
    tag,
    visualAttributes ? splitNames(visualAttributes) : [],
  ]),
)
const GLOBAL_ATTRIBUTES = splitNames('id slot aria-label animation')

/** The visual keys of objects nested in an attribute: a map's markers and shapes, a drawing, an animation. */
const NESTED_VISUAL_KEYS = new Set(
  splitNames(`latitude longitude iconPath width height rotate alpha zIndex anchor x y title label callout content display
    color bgColor fontSize padding borderRadius borderWidth borderColor textAlign anchorX anchorY points radius
    fillColor strokeColor strokeWidth dottedLine commands kind args stops src repeat actions animates type option
    transformOrigin transition duration delay timingFunction`),
)

function pickNestedVisualKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pickNestedVisualKeys)
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) =>
      NESTED_VISUAL_KEYS.has(key) ? [[key, pickNestedVisualKeys(child)]] : [],
    ),
  )
}

export function pickVisualAttributes(node: PaintElement): JsonObject {
  const { tag, component, attrs = {} } = node
  const allowed = [...GLOBAL_ATTRIBUTES, ...((!component && VISUAL_ATTRIBUTES_BY_TAG.get(tag)) || [])]
  const drawn = Object.fromEntries(
    allowed.flatMap((name) => (name in attrs ? [[name, pickNestedVisualKeys(attrs[name])]] : [])),
  )
  if (isTextField(node) && String(attrs.value ?? ''))
    return { ...drawn, value: getFieldText(node), placeholder: '' }
  // A web page's content is not recorded. Its placeholder shows the host name.
  if (tag === 'web-view') return { src: URL.parse(String(attrs.src))?.hostname }
  return drawn
}

/** The attributes, at any depth, whose values are human-readable text. */
const TEXT_ATTRIBUTES = new Set(['aria-label', 'alt', 'placeholder', 'title', 'content'])

export const isStyleKey = (key: string): boolean => /(^|-)style$/.test(key)

/** Returns the nodes of `surfaceTree` with only their visual fields, redacted, and the classes that they use. */
export function collectVisibleNodes(surfaceTree: SurfaceTree, sheet: Stylesheet, redaction: Redaction) {
  const nodes: PaintNode[] = []
  const classes = new Set<string>()
  /** In document order. */
  const segments: { text: string }[] = []
  const afterRedaction: (() => void)[] = []

  function addSegment(text: string, write: (redacted: string) => void): void {
    const segment = { text }
    segments.push(segment)
    afterRedaction.push(() => write(segment.text))
  }

  function filterStyledClasses(list: unknown, prefixes = ['']): string | undefined {
    const listPrefixedNames = (name: string) => prefixes.map((prefix) => prefix + name)
    const styledNames = splitClassNames(String(list ?? '')).filter((name) =>
      listPrefixedNames(name).some((it) => sheet.selectsClass(it)),
    )
    for (const name of styledNames.flatMap(listPrefixedNames)) classes.add(name)
    return styledNames.join(' ') || undefined
  }

  function redactValue(value: unknown, key = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => redactValue(item))
    if (TEXT_ATTRIBUTES.has(key) && value) return redaction.redactText(String(value))
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([childKey, it]) => [childKey, redactValue(it, childKey)]),
      )
    if (key.endsWith('-class')) return filterStyledClasses(value)
    return isStyleKey(key) && value ? String(value) : value
  }

  function convertRichTextNode(source: Html.ChildNode, prefixes: string[], depth: number): JsonObject[] {
    if ('value' in source) {
      const node = { type: 'text', text: '' }
      addSegment(source.value, (text) => Object.assign(node, { text: text.replaceAll('&', '&amp;') }))
      return [node]
    }
    if (!('tagName' in source) || !RICH_TEXT_TAGS.has(source.tagName) || depth > SURFACE_LIMITS.depth)
      return []
    const sourceAttributes = Object.fromEntries(source.attrs.map(({ name, value }) => [name, value]))
    if (findDisplay(sourceAttributes.style)?.isNone) return []
    const isAllowedAttribute = ([name]: [string, string]) =>
      RICH_TEXT_ATTRIBUTES.has(name) || name === 'style' || (name === 'src' && source.tagName === 'img')
    const attrs = redactValue(
      Object.fromEntries(Object.entries(sourceAttributes).filter(isAllowedAttribute)),
    ) as JsonObject
    const names = filterStyledClasses(sourceAttributes.class, prefixes)
    const children = source.childNodes.flatMap((child) => convertRichTextNode(child, prefixes, depth + 1))
    return [{ name: source.tagName, attrs: names ? { ...attrs, class: names } : attrs, children }]
  }

  function getVisibleAttributes(node: PaintElement): JsonObject | undefined {
    const attrs = redactValue(pickVisualAttributes(node)) as JsonObject
    if (!attrs.id || !sheet.selectsId(attrs.id)) delete attrs.id
    if (typeof attrs.value === 'string') addSegment(attrs.value, (value) => Object.assign(attrs, { value }))
    const { commands } = Object(attrs.drawing)
    for (const command of Array.isArray(commands) ? commands : [])
      if (Array.isArray(command) && /Text$/.test(command[0]))
        addSegment(String(command[1]), (text) => command.splice(1, 1, text))
    if (node.tag === 'rich-text') {
      const prefixes = String(attrs['class-prefixes'] ?? '').split(' ')
      attrs.nodes = parseFragment(serializeRichText(node.attrs?.nodes)).childNodes.flatMap((it) =>
        convertRichTextNode(it, prefixes, 0),
      )
    }
    return Object.keys(attrs).length ? attrs : undefined
  }

  function visitNode({ node, text, children, isHidden }: ResolvedNode): void {
    if ('text' in node) return addSegment(text, (redacted) => nodes.push({ id: node.id, text: redacted }))
    const { id, tag, component, style } = node
    // An empty element remains, since structural selectors count siblings.
    if (isHidden) return void nodes.push({ id, tag, children: [], attrs: { hidden: true } })
    const visibleChildren = !component && BUILT_INS.get(tag)?.leaf ? [] : children
    nodes.push({
      id,
      tag,
      component: component && 'component',
      children: visibleChildren.map((child) => child.node.id),
      class: filterStyledClasses(node.class),
      style,
      attrs: getVisibleAttributes(node),
    })
    for (const child of visibleChildren) visitNode(child)
  }

  const tree = resolveNodeTree(surfaceTree)
  if (tree) visitNode(tree)
  redaction.redactSegments(segments)
  for (const write of afterRedaction) write()
  return { nodes, classes }
}
