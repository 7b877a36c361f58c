import type { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { JsonObject } from '../../../../protocol/json.ts'
import { toEventTarget, type ViewNode } from '../node.ts'
import { unwrapComponent } from '../surface-registry.ts'
import {
  type ControlResolver,
  findClosestBuiltIn,
  getRootNode,
  getStringAttribute,
  isDisabledNode,
  listDescendants,
  triggerNodeEvent,
} from './control.ts'

/** Activates the control whose id is `for` in the label's template, or else the first descendant control. */
export function forwardLabelTap(label: ViewNode, getControl: ControlResolver): void {
  const id = getStringAttribute(label, 'for')
  const isNamed = ({ element }: ViewNode) =>
    element?.id === id && element.ownerShadowRoot === label.element?.ownerShadowRoot
  const candidates = id ? listDescendants(getRootNode(label)).filter(isNamed) : listDescendants(label)
  const target = candidates.find((node) => getControl(node)?.onActivate)
  if (target && !isDisabledNode(target)) getControl(target)?.onActivate?.(target)
}

/** The components that have each behavior. */
const fieldComponents = new WeakSet<object>()
const groupComponents = new WeakSet<object>()
const buttonComponents = new WeakSet<object>()

const createMembershipLifetimes = (members: WeakSet<object>) => ({
  created(this: unknown) {
    const component = unwrapComponent(this)
    if (component) members.add(component)
  },
})

/** The definitions of the platform's behaviors for forms, by name. */
export const FORM_BEHAVIORS: Record<string, JsonObject> = {
  'wx://form-field': {
    properties: { name: String, value: null },
    lifetimes: createMembershipLifetimes(fieldComponents),
  },
  'wx://form-field-group': { lifetimes: createMembershipLifetimes(groupComponents) },
  'wx://form-field-button': { lifetimes: createMembershipLifetimes(buttonComponents) },
}

/** A form includes the content of a component only if that component is in `transparentHosts`. */
function isVisibleToForm(
  form: ViewNode,
  element: glassEasel.Element | undefined,
  transparentHosts: WeakSet<object>,
): boolean {
  const tree = element?.ownerShadowRoot
  if (!tree) return false
  if (tree === form.element?.ownerShadowRoot) return true
  return (
    transparentHosts.has(tree.getHostNode()) && isVisibleToForm(form, tree.getHostNode(), transparentHosts)
  )
}

function getFormEntry(
  node: ViewNode,
  getControl: ControlResolver,
): [name: string, value: unknown] | undefined {
  const component = node.element?.asGeneralComponent()
  if (component && fieldComponents.has(component)) return [String(component.data.name), component.data.value]
  const field = getControl(node)?.field
  return field && [getStringAttribute(node, 'name'), field.getValue(node)]
}

/** Submits or resets the enclosing form, according to the `form-type` of `button`. */
export function runFormAction(button: ViewNode, getControl: ControlResolver): void {
  const form = findClosestBuiltIn(button, 'form')
  if (!form || !button.element || !isVisibleToForm(form, button.element, buttonComponents)) return
  const members = listDescendants(form).filter((node) => isVisibleToForm(form, node.element, groupComponents))
  const target = toEventTarget(button)
  const type = getStringAttribute(button, 'form-type') || getStringAttribute(button, 'formType')
  if (type === 'submit') {
    const entries = members.map((node) => getFormEntry(node, getControl) ?? ['']).filter(([name]) => name)
    triggerNodeEvent(form, 'submit', { value: Object.fromEntries(entries), target })
  } else if (type === 'reset') {
    for (const node of members) getControl(node)?.field?.reset(node)
    triggerNodeEvent(form, 'reset', { target })
  }
}
