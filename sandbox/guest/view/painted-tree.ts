import { type JsonObject, listArrayObjects, listUncoercibleObjects } from '../../../protocol/json.ts'
import {
  type PaintElement,
  type PaintNode,
  ROOT_NODE_ID,
  SURFACE_LIMITS,
} from '../../../protocol/view/paint.ts'
import { createNodeLimitError } from './backend.ts'
import { getScopePrefix, type ViewNode } from './node.ts'

/** Returns the template that declares `element`. The root and the mounted component have none. */
export function getTemplatePath(element: ViewNode['element']): string | undefined {
  const owner = element?.ownerShadowRoot?.getHostNode().is
  return owner ? `${owner}.wxml` : undefined
}

const ABSOLUTE_URL_PATTERN = /^\s*(\/|[a-z][\w+.-]*:|$)/i

/** Resolves a relative `url` against the template of `element`, which only the realm knows. */
export const resolveTemplateUrl = (element: ViewNode['element'], url: string): string =>
  ABSOLUTE_URL_PATTERN.test(url) ? url : `/${getTemplatePath(element)?.replace(/[^/]*$/, '')}${url}`

const CLASS_ATTRIBUTES = ['hover-class', 'placeholder-class']

function toJsonValue(value: unknown): unknown {
  if (typeof value === 'bigint' || typeof value === 'symbol') return String(value)
  if (typeof value !== 'object') return typeof value === 'function' ? undefined : value
  try {
    const json = JSON.stringify(value)
    const copy: unknown = JSON.parse(json)
    if (json.includes('"toString"'))
      for (const object of listUncoercibleObjects(copy)) Reflect.deleteProperty(object, 'toString')
    return copy
  } catch {
    return String(value)
  }
}

function serializeAttributes({ tag, attrs, element, scopes, parent }: ViewNode): JsonObject {
  const painted = Object.fromEntries([...attrs].map(([name, value]) => [name, toJsonValue(value)]))
  if (element?.id) painted.id = element.id
  if (parent?.tag === 'collapsible-view' && element?.slot) painted.slot = element.slot
  if (tag === 'rich-text') painted['class-prefixes'] = scopes.map(getScopePrefix).join(' ')
  for (const name of ['src', 'poster']) {
    const url = painted[name]
    if (typeof url === 'string') painted[name] = resolveTemplateUrl(element, url)
  }
  for (const marker of listArrayObjects(painted.markers))
    marker.iconPath &&= resolveTemplateUrl(element, `${marker.iconPath}`)
  for (const attribute of CLASS_ATTRIBUTES.filter((each) => attrs.has(each))) {
    const names = String(painted[attribute] ?? '').match(/\S+/g) ?? []
    painted[attribute] = names
      .flatMap((name) => (name === 'none' ? [] : scopes.map((scope) => getScopePrefix(scope) + name)))
      .join(' ')
  }
  return painted
}

export function toPaintElement(node: ViewNode, tag: string): PaintElement {
  const component = node.element?.asGeneralComponent()
  const classes = [...node.classes]
  if (component?.is) classes.push(`${getScopePrefix(component.getComponentOptions().styleScope)}-host`)
  const attrs = serializeAttributes(node)
  return {
    id: node.id,
    tag,
    children: node.children.map((child) => child.id),
    ...(component?.is && { component: component.is }),
    ...(classes.length > 0 && { class: classes.join(' ') }),
    ...(node.style && { style: node.style }),
    ...(Object.keys(attrs).length > 0 && { attrs }),
    ...(node.events.size > 0 && { events: [...node.events] }),
  }
}

interface PaintedEntry {
  getNode: ViewNode
  json: string
  parent?: ViewNode
  children: ViewNode[]
}

/** Returns the depth of `node` below the root, or -1 if it is detached. */
function getNodeDepth(node: ViewNode): number {
  let depth = 0
  let top = node
  for (; top.parent; top = top.parent) depth++
  return top.id === ROOT_NODE_ID ? depth : -1
}

/** The tree as last painted. The cost of an update is proportional to the number of changes. */
export class PaintedTree {
  readonly #entries = new Map<number, PaintedEntry>()
  readonly #toPaintNode: (node: ViewNode) => PaintNode
  readonly #maxNodes: number

  constructor(toPaintNode: (node: ViewNode) => PaintNode, maxNodes: number) {
    this.#toPaintNode = toPaintNode
    this.#maxNodes = maxNodes
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0
  }

  getNode(id: number): ViewNode | undefined {
    return this.#entries.get(id)?.getNode
  }

  /** Returns the nodes that changed or were removed, given the `dirtyNodes` since the last call. */
  applyEdits(dirtyNodes: Iterable<ViewNode>): { nodes: PaintNode[]; removed: number[] } {
    const entries = this.#entries
    const nodes: PaintNode[] = []
    const removed: number[] = []
    const visited = new Set<ViewNode>()

    const removeDetached = (node: ViewNode) => {
      const entry = entries.get(node.id)
      if (!entry || getNodeDepth(node) >= 0) return
      entries.delete(node.id)
      removed.push(node.id)
      entry.children.forEach(removeDetached)
    }

    const visitNode = (node: ViewNode, depth: number) => {
      if (visited.has(node)) return
      visited.add(node)
      if (depth > SURFACE_LIMITS.depth) {
        throw new RangeError(`The view is nested more than ${SURFACE_LIMITS.depth} levels deep. Flatten it.`)
      }
      const previous = entries.get(node.id)
      const painted = this.#toPaintNode(node)
      const json = JSON.stringify(painted)
      if (json !== previous?.json) nodes.push(painted)
      entries.set(node.id, { getNode: node, json, parent: node.parent, children: [...node.children] })
      for (const child of previous?.children ?? []) if (child.parent !== node) removeDetached(child)
      for (const child of node.children)
        if (entries.get(child.id)?.parent !== node) visitNode(child, depth + 1)
    }

    for (const node of dirtyNodes) {
      // A new node is reached through its parent.
      const depth = node.id === ROOT_NODE_ID || entries.has(node.id) ? getNodeDepth(node) : -1
      if (depth >= 0) visitNode(node, depth)
    }
    if (entries.size > this.#maxNodes) throw createNodeLimitError(this.#maxNodes)
    return { nodes, removed }
  }
}
