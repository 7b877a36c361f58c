import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { parseMaxLength, roundToSliderStep } from '../../../../protocol/view/controls.ts'
import type { ViewNode } from '../node.ts'
import {
  type BuiltInControl,
  findClosestBuiltIn,
  getStringAttribute,
  isBuiltInNode,
  isDisabledNode,
  listDescendants,
  setModelAttribute,
  triggerNodeEvent,
} from './control.ts'

const getFieldValue = (node: ViewNode) => getStringAttribute(node, 'value')

function handleInput(node: ViewNode, { value: rawValue, cursor, edit }: JsonObject): void {
  // Acknowledges the renderer's edit number that the painted value corresponds to.
  if (typeof edit === 'number') node.setAttribute('edit', edit)
  if (isDisabledNode(node)) return
  const value = String(rawValue ?? '').slice(0, parseMaxLength(node.attrs.get('maxlength')))
  setModelAttribute(node, 'value', value)
  const handlerResult = triggerNodeEvent(node, 'input', {
    value,
    cursor: typeof cursor === 'number' ? cursor : value.length,
  })
  const replacement = isObject(handlerResult) ? handlerResult.value : handlerResult
  if (node.tag === 'input' && typeof replacement === 'string') setModelAttribute(node, 'value', replacement)
}

/** `<input>` and `<textarea>`. */
export const textFieldControl: BuiltInControl = {
  eventHandlers: {
    input: handleInput,
    // `height` is 0 because a desktop has no on-screen keyboard.
    focus: (node) => triggerNodeEvent(node, 'focus', { value: getFieldValue(node), height: 0 }),
    blur(node, { cursor }) {
      // Cleared so that the page can request focus again.
      for (const name of ['focus', 'auto-focus']) node.removeAttribute(name)
      triggerNodeEvent(node, 'blur', {
        value: getFieldValue(node),
        cursor: cursor ?? getFieldValue(node).length,
      })
    },
    confirm: (node) => triggerNodeEvent(node, 'confirm', { value: getFieldValue(node) }),
  },
  onActivate: (node) => node.setAttribute('focus', true),
  field: { getValue: getFieldValue, reset: (node) => setModelAttribute(node, 'value', '') },
}

const isChecked = (node: ViewNode) => Boolean(node.attrs.get('checked'))

const findGroup = (node: ViewNode) => findClosestBuiltIn(node, `${node.tag}-group`)

const listCheckedNodes = (group: ViewNode, tag: string): ViewNode[] =>
  listDescendants(group).filter(
    (node) => isBuiltInNode(node, tag) && isChecked(node) && findGroup(node) === group,
  )

const listCheckedValues = (group: ViewNode, tag: string) =>
  listCheckedNodes(group, tag).map((node) => getStringAttribute(node, 'value'))

const createGroupReset = (tag: string) => (group: ViewNode) => {
  for (const node of listCheckedNodes(group, tag)) setModelAttribute(node, 'checked', false)
}

const createTapControl = (action: (node: ViewNode) => void): BuiltInControl => ({
  onTap: action,
  onActivate: action,
})

export const checkboxGroupControl: BuiltInControl = {
  field: { getValue: (group) => listCheckedValues(group, 'checkbox'), reset: createGroupReset('checkbox') },
}

export const checkboxControl = createTapControl((node) => {
  setModelAttribute(node, 'checked', !isChecked(node))
  const group = findGroup(node)
  if (group) triggerNodeEvent(group, 'change', { value: listCheckedValues(group, 'checkbox') })
})

export const radioGroupControl: BuiltInControl = {
  field: {
    getValue: (group) => listCheckedValues(group, 'radio')[0] ?? '',
    reset: createGroupReset('radio'),
  },
}

function uncheckOthers(node: ViewNode): void {
  const group = findGroup(node)
  for (const other of group ? listCheckedNodes(group, 'radio') : []) {
    if (other !== node) other.setAttribute('checked', false)
  }
}

export const radioControl: BuiltInControl = {
  ...createTapControl((node) => {
    if (isChecked(node)) return
    const group = findGroup(node)
    if (group) createGroupReset('radio')(group)
    setModelAttribute(node, 'checked', true)
    if (group) triggerNodeEvent(group, 'change', { value: getStringAttribute(node, 'value') })
  }),
  onAttributeChange(node, attribute) {
    if (attribute === 'checked' && isChecked(node)) uncheckOthers(node)
  },
}

export const toggleSwitchControl: BuiltInControl = {
  ...createTapControl((node) => {
    const value = !isChecked(node)
    setModelAttribute(node, 'checked', value)
    triggerNodeEvent(node, 'change', { value })
  }),
  field: { getValue: isChecked, reset: (node) => setModelAttribute(node, 'checked', false) },
}

const snapSliderValue = (node: ViewNode, value: unknown) =>
  roundToSliderStep(Object.fromEntries(node.attrs), value)

const createSliderHandler = (name: string) => (node: ViewNode, detail: JsonObject) => {
  if (isDisabledNode(node)) return
  const value = snapSliderValue(node, detail.value)
  setModelAttribute(node, 'value', value)
  triggerNodeEvent(node, name, { value })
}

export const sliderControl: BuiltInControl = {
  eventHandlers: { change: createSliderHandler('change'), changing: createSliderHandler('changing') },
  field: {
    getValue: (node) => snapSliderValue(node, node.attrs.get('value')),
    reset: (node) => setModelAttribute(node, 'value', snapSliderValue(node, Number.MIN_SAFE_INTEGER)),
  },
}
