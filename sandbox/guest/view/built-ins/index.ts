import type { JsonObject } from '../../../../protocol/json.ts'
import { realm } from '../../realm.ts'
import { mapControl } from '../media/map-context.ts'
import { webViewControl } from '../media/web-view.ts'
import type { ViewNode } from '../node.ts'
import {
  type BuiltInControl,
  type ControlResolver,
  isBuiltInNode,
  isDisabledNode,
  observeAttributes,
} from './control.ts'
import { forwardLabelTap, runFormAction } from './form.ts'
import {
  checkboxControl,
  checkboxGroupControl,
  radioControl,
  radioGroupControl,
  sliderControl,
  textFieldControl,
  toggleSwitchControl,
} from './inputs.ts'
import { navigatorControl, runOpenTypeAction } from './open-type.ts'
import { PICKER_PART_CONTROLS, pickerControl } from './picker.ts'

function handleButtonTap(button: ViewNode): void {
  runOpenTypeAction(button)
  runFormAction(button, getControl)
}

const CONTROLS = new Map<string | undefined, BuiltInControl>([
  ['input', textFieldControl],
  ['textarea', textFieldControl],
  ['checkbox', checkboxControl],
  ['checkbox-group', checkboxGroupControl],
  ['radio', radioControl],
  ['radio-group', radioGroupControl],
  ['switch', toggleSwitchControl],
  ['slider', sliderControl],
  ['label', { onTap: (node) => forwardLabelTap(node, getControl) }],
  ['button', { onTap: handleButtonTap, onActivate: handleButtonTap }],
  ['map', mapControl],
  ['web-view', webViewControl],
  ['navigator', navigatorControl],
  ['picker', pickerControl],
  ...PICKER_PART_CONTROLS,
])

/** Only the app realm has controls. */
const getControl: ControlResolver = (node) =>
  realm.setup.kind === 'app' && isBuiltInNode(node) ? CONTROLS.get(node.tag) : undefined

const attachedNodes = new WeakSet<ViewNode>()
/** The `detail` objects of taps that a control has handled, which an enclosing label must not forward. */
const handledTaps = new WeakSet<object>()

/**
 * Attaches a node's control before its first paint. Taps use a listener, so a descendant's `catch:tap` stops them.
 */
export function attachControl(node: ViewNode): void {
  const control = getControl(node)
  if (!control || attachedNodes.has(node)) return
  attachedNodes.add(node)
  const { eventHandlers = {}, onTap, onActivate, onAttributeChange } = control
  for (const name of Object.keys(eventHandlers)) node.events.add(name)
  if (onAttributeChange) observeAttributes(node, (attribute) => onAttributeChange(node, attribute))
  if (!onTap && !onActivate) return
  const hadTapListener = node.events.has('tap')
  node.element?.addListener('tap', ({ detail }) => {
    if (node.tag === 'label' && handledTaps.has(detail as object)) return
    handledTaps.add(detail as object)
    if (!isDisabledNode(node)) onTap?.(node)
  })
  // A text field has no tap action, so the renderer need not send taps.
  if (!onTap && !hadTapListener) node.events.delete('tap')
}

/** Passes an event to the control of `node`. Returns whether the control handled it. */
export function dispatchControlEvent(node: ViewNode | undefined, name: string, detail: JsonObject): boolean {
  const eventHandlers = node && getControl(node)?.eventHandlers
  if (!eventHandlers || !Object.hasOwn(eventHandlers, name)) return false
  eventHandlers[name]?.(node, detail)
  return true
}
