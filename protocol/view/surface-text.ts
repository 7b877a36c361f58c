import { isObject, type JsonObject } from '../json.ts'
import type { ViewEvent } from '../realm/realm.ts'
import { roundToSliderStep } from './controls.ts'
import { createHiddenTest, splitClassNames } from './display-rules.ts'
import { listMapMarkers } from './map.ts'
import { type PaintElement, type PaintNode, ROOT_NODE_ID, SURFACE_LIMITS, type SurfaceTree } from './paint.ts'
import { stripRichTextMarkup } from './rich-text.ts'

/** Text that a built-in renders itself. `event` is what a tap on it dispatches, if that is not `tap`. */
export interface Caption {
  text: string
  event?: { name: string; detail: JsonObject }
}

function listCanvasCaptions({ drawing }: JsonObject): Caption[] {
  const commands: unknown[] = isObject(drawing) && Array.isArray(drawing.commands) ? drawing.commands : []
  return commands.flatMap((command) =>
    Array.isArray(command) && command[0] === 'fillText' ? { text: `${command[1]}` } : [],
  )
}

const listMapCaptions = (attrs: JsonObject): Caption[] =>
  listMapMarkers(attrs).flatMap(({ id, title, label, callout }) => {
    const texts = { markertap: title, labeltap: Object(label).content, callouttap: Object(callout).content }
    return Object.entries(texts)
      .filter(([, text], index, all) => text && all.findIndex(([, other]) => other === text) === index)
      .map(([name, text]) => ({ text: String(text), event: { name, detail: { markerId: id } } }))
  })

const CAPTION_READERS = new Map<string, (attrs: JsonObject) => Caption[]>([
  ['canvas', listCanvasCaptions],
  ['map', listMapCaptions],
  ['web-view', ({ src }) => (src ? [{ text: `<web-view> ${src}` }] : [])],
])

export const listCaptions = ({ tag, component, attrs = {} }: PaintElement): Caption[] =>
  (!component && CAPTION_READERS.get(tag)?.(attrs)) || []

/** A node whose child ids are resolved to nodes. */
export interface ResolvedNode {
  node: PaintNode
  /** The displayed text of a text node. Empty for an element. */
  text: string
  children: ResolvedNode[]
  /** The element has the `hidden` attribute or `display: none`, which also hides its descendants. */
  isHidden?: boolean
}

const SPACES = new Map([
  ['nbsp', '\u00a0'],
  ['ensp', '\u2002'],
  ['emsp', '\u2003'],
])
const ENTITIES = new Map([...SPACES, ...Object.entries({ lt: '<', gt: '>', amp: '&', apos: "'", quot: '"' })])

const decodeEntities = (text: string): string =>
  text.replace(/&(\w+);/g, (entity, name) => ENTITIES.get(name) ?? entity)

/** Applies the `space` and `decode` attributes of a `<text>`. */
export function getDisplayedText(text: string, parent?: PaintElement): string {
  if (parent?.tag !== 'text') return text
  const spaced = text.replaceAll(' ', SPACES.get(String(parent.attrs?.space)) ?? ' ')
  if (!parent.attrs?.decode) return spaced
  return decodeEntities(spaced)
}

/** Project code can send any tree, so missing, repeated and too deeply nested nodes are omitted. */
export function resolveNodeTree(surfaceTree: SurfaceTree): ResolvedNode | undefined {
  const seen = new Set<number>()
  const isHidden = createHiddenTest(surfaceTree.styles)
  /** The classes of the current node's ancestors, as a stack. */
  const ancestorClasses: string[] = []
  const resolveNode = (id: number, depth: number, parent?: PaintElement): ResolvedNode[] => {
    const node = surfaceTree.nodes.get(id)
    if (!node || seen.has(id) || depth > SURFACE_LIMITS.depth) return []
    seen.add(id)
    if ('text' in node) return [{ node, text: getDisplayedText(node.text, parent), children: [] }]
    const inheritedCount = ancestorClasses.length
    for (const name of splitClassNames(node.class)) ancestorClasses.push(name)
    const children = node.children.flatMap((child) => resolveNode(child, depth + 1, node))
    ancestorClasses.length = inheritedCount
    return [{ node, text: '', children, isHidden: isHidden(node, ancestorClasses) }]
  }
  return resolveNode(ROOT_NODE_ID, 0)[0]
}

export const isTextField = ({ tag, component }: PaintElement): boolean =>
  !component && (tag === 'input' || tag === 'textarea')

export const isPasswordField = (node: PaintElement): boolean =>
  isTextField(node) && Boolean(node.attrs?.password || node.attrs?.type === 'password')

/** The displayed text of an input or textarea: its value, masked for a password, or else its placeholder. */
export function getFieldText(node: PaintElement): string {
  const { attrs = {} } = node
  const value = String(attrs.value ?? '')
  if (!value) return String(attrs.placeholder ?? '')
  return isPasswordField(node) ? '•'.repeat([...value].length) : value
}

/** Formats the state of a slider, checkbox, radio or switch, which has no text of its own. */
function formatControlState({ tag, component, attrs = {} }: PaintElement): string {
  if (component) return ''
  if (tag === 'slider') return `[${roundToSliderStep(attrs, attrs.value)}]\n`
  return ['checkbox', 'radio', 'switch'].includes(tag) ? `[${attrs.checked ? 'x' : ' '}]\n` : ''
}

interface TextCandidate extends Caption {
  element: number
  tappable: boolean
}

/** Returns the visible text under `resolved`. Calls `onCandidate` for each element, innermost first. */
function collectText(
  resolved: ResolvedNode,
  onCandidate?: (candidate: TextCandidate) => void,
  hasTapAncestor = false,
): string {
  const { node } = resolved
  if ('text' in node) return resolved.text
  if (resolved.isHidden) return ''
  const tappable = hasTapAncestor || Boolean(node.events?.includes('tap'))
  const parts = resolved.children.map((child) => {
    const text = collectText(child, onCandidate, tappable)
    return 'text' in child.node && node.tag !== 'text' ? text.replace(/\s+/g, ' ') : text
  })
  if (node.tag === 'rich-text') parts.push(decodeEntities(stripRichTextMarkup(node.attrs?.nodes)))
  for (const caption of listCaptions(node)) {
    const hasListener = caption.event ? Boolean(node.events?.includes(caption.event.name)) : tappable
    onCandidate?.({ ...caption, element: node.id, tappable: hasListener })
    parts.push(`\n${caption.text}\n`)
  }
  const text = isTextField(node) ? getFieldText(node) : parts.join('')
  onCandidate?.({ element: node.id, text, tappable })
  // A control's state is excluded from the text by which a label is matched.
  return node.tag === 'text' ? text : `\n${onCandidate ? '' : formatControlState(node)}${text}\n`
}

export const getNodeText = (resolved: ResolvedNode): string => collectText(resolved)

/** Returns the visible text, one line per block. Of the styles, only `display: none` applies. */
export function getSurfaceText(surfaceTree: SurfaceTree): string {
  const tree = resolveNodeTree(surfaceTree)
  const lines = tree ? collectText(tree).split('\n') : []
  return lines
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean)
    .join('\n')
}

export const removeWhitespace = (text: string): string => text.replace(/\s+/g, '')

/**
 * Returns a tap on the element that shows `text`. An exact match ranks above a partial one, then one under a tap
 * listener.
 */
export function findTapEvent(surfaceTree: SurfaceTree, text: string): ViewEvent | undefined {
  const tree = resolveNodeTree(surfaceTree)
  const query = removeWhitespace(text)
  if (!tree || !query) return undefined
  let best: { tap?: ViewEvent; rank: number } = { rank: 0 }
  collectText(tree, (candidate) => {
    const displayed = removeWhitespace(candidate.text)
    if (!displayed.includes(query)) return
    const rank = (displayed === query ? 3 : 1) + Number(candidate.tappable)
    if (rank > best.rank) best = { tap: { node: candidate.element, name: 'tap', ...candidate.event }, rank }
  })
  return best.tap
}

interface TextField {
  node: PaintElement
  /** The text of the field's `<label>`, or else the text that precedes it. */
  caption: string
}

/** Lists the visible, enabled text fields in document order. */
function listTextFields(tree: ResolvedNode): TextField[] {
  const fields: TextField[] = []
  const captions = new Map<unknown, string>()
  let precedingText = ''
  const visitNode = (resolved: ResolvedNode, label?: string) => {
    const { node, text } = resolved
    if ('text' in node) {
      if (/[\p{L}\p{N}]/u.test(text)) precedingText = text
    } else if (isTextField(node)) {
      if (!resolved.isHidden && !node.attrs?.disabled) fields.push({ node, caption: label || precedingText })
      precedingText = ''
    } else if (!resolved.isHidden) {
      const innerLabel = node.tag === 'label' ? getNodeText(resolved) : label
      if (node.tag === 'label' && node.attrs?.for) captions.set(node.attrs.for, innerLabel ?? '')
      for (const child of resolved.children) visitNode(child, innerLabel)
    }
  }
  visitNode(tree)
  return fields.map(({ node, caption }) => ({ node, caption: captions.get(node.attrs?.id) ?? caption }))
}

const normalizeLabel = (text: unknown) =>
  String(text ?? '')
    .replace(/\s+/g, '')
    .toLowerCase()

/**
 * Finds the input or textarea whose placeholder, caption, name, id or text matches `label`, preferring an exact
 * match to a partial one. Without `label`, finds the field with `focus`, else the first empty field, else the
 * first.
 */
export function findTextField(surfaceTree: SurfaceTree, label?: string): number | undefined {
  const tree = resolveNodeTree(surfaceTree)
  const fields = tree ? listTextFields(tree) : []
  const query = normalizeLabel(label)
  const listFieldLabels = ({ node, caption }: TextField) => {
    const { placeholder, name, id, 'aria-label': ariaLabel } = node.attrs ?? {}
    return [placeholder, caption, ariaLabel, name, id, getFieldText(node)].map(normalizeLabel)
  }
  const found = query
    ? (fields.find((field) => listFieldLabels(field).includes(query)) ??
      fields.find((field) => listFieldLabels(field).some((name) => name.includes(query))))
    : (fields.find(({ node }) => node.attrs?.focus) ??
      fields.find(({ node }) => !node.attrs?.value) ??
      fields[0])
  return found?.node.id
}

/** Returns the events for replacing the text of `node` and blurring it, or none if `node` is not a text field. */
export function createTypingEvents(surfaceTree: SurfaceTree, node: number, text: string): ViewEvent[] {
  const field = surfaceTree.nodes.get(node)
  if (!field || 'text' in field || !isTextField(field)) return []
  return [
    { node, name: 'focus' },
    { node, name: 'input', detail: { value: text } },
    { node, name: 'blur' },
  ]
}
