import { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { JsonObject } from '../../../../protocol/json.ts'
import type { ViewNode } from '../node.ts'

/** The behavior of one built-in on a page. Its state is in the node's attributes, so paints include it. */
export interface BuiltInControl {
  /** Handles these renderer events instead of project code. */
  eventHandlers?: Record<string, (node: ViewNode, detail: JsonObject) => void>
  /** Runs on a tap, after the node's own handlers. */
  onTap?(node: ViewNode): void
  /** Runs on a tap on its label. */
  onActivate?(node: ViewNode): void
  /** Called when the template sets an attribute of a node that has been painted. */
  onAttributeChange?(node: ViewNode, attribute: string): void
  /** Accessors that a `<form>` uses on submit and reset. */
  field?: { getValue(node: ViewNode): unknown; reset(node: ViewNode): void }
}

export type ControlResolver = (node: ViewNode) => BuiltInControl | undefined

/** Return values of event handlers, keyed by the event's `detail`. */
export const handlerResults = new WeakMap<object, unknown>()

/** Triggers a non-bubbling event and returns its handler's return value. */
export function triggerNodeEvent(node: ViewNode, name: string, detail: JsonObject = {}): unknown {
  node.element?.triggerEvent(name, detail, {})
  return handlerResults.get(detail)
}

/** Sets `attribute` as user input does, which also updates its `model:` binding. */
export function setModelAttribute(node: ViewNode, attribute: string, value: unknown): void {
  node.setAttribute(attribute, value)
  node.element?.asNativeNode()?.getModelBindingListeners()[attribute]?.(value)
}

export function observeAttributes(node: ViewNode, listener: (attribute: string) => void): void {
  if (!node.element) return
  glassEasel.MutationObserver.create((event) => {
    if (event.type === 'properties' && event.attributeName) listener(event.attributeName)
  }).observe(node.element, { properties: 'all' })
}

export const getStringAttribute = (node: ViewNode, name: string): string => String(node.attrs.get(name) ?? '')

export const isDisabledNode = (node: ViewNode): boolean => Boolean(node.attrs.get('disabled'))

/** A project's component may have a built-in's tag. */
export const isBuiltInNode = (node: ViewNode, tag = node.tag): boolean =>
  node.tag === tag && !node.element?.asGeneralComponent()

export const findClosestBuiltIn = (node: ViewNode | undefined, tag: string): ViewNode | undefined =>
  !node || isBuiltInNode(node, tag) ? node : findClosestBuiltIn(node.parent, tag)

export const getRootNode = (node: ViewNode): ViewNode => (node.parent ? getRootNode(node.parent) : node)

export function listDescendants(node: ViewNode, found: ViewNode[] = []): ViewNode[] {
  for (const child of node.children) {
    found.push(child)
    listDescendants(child, found)
  }
  return found
}
