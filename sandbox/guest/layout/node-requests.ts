import type { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { JsonObject } from '../../../protocol/json.ts'
import { LAYOUT_API_NAME, type LayoutRequest } from '../../../protocol/view/layout.ts'
import { ViewNode } from '../view/node.ts'
import type { ViewSurface } from '../view/surface.ts'
import { findSurface, unwrapComponent } from '../view/surface-registry.ts'
import { sendDeviceRequest } from '../wx/convention.ts'

/** The component in whose template selectors are matched. */
export interface SelectorScope {
  surface: ViewSurface
  component: glassEasel.GeneralComponent
}

export function getSelectorScope(instance?: unknown): SelectorScope | undefined {
  const explicitComponent = unwrapComponent(instance)
  const surface = findSurface(explicitComponent)
  const component = explicitComponent ?? surface?.component
  return surface && component && { surface, component }
}

export function selectNodes(scope: SelectorScope | undefined, selector: unknown, all = false): ViewNode[] {
  const root = scope?.component.getShadowRoot()
  if (!root) return []
  const elements = all ? root.querySelectorAll(String(selector)) : [root.querySelector(String(selector))]
  return elements.flatMap((element) => {
    const node: unknown = element?.getBackendElement()
    return node instanceof ViewNode ? node : []
  })
}

/** The browser applies this delivery's paint before the request. Without a browser, the response is empty. */
export function requestLayout(
  surface: ViewSurface,
  question: LayoutRequest,
  onResponse: (response: JsonObject) => void,
) {
  sendDeviceRequest(LAYOUT_API_NAME, { surface: surface.id, question }, (_ok, response = {}) =>
    onResponse(response),
  )
}

/** Sends the command `name` to the built-in of `node`. A response with a `reason` is a failure. */
export function sendNodeCommand(
  surface: ViewSurface,
  node: number,
  name: string,
  options: JsonObject = {},
  onResponse: (response: JsonObject) => void = () => {},
): void {
  requestLayout(surface, { type: 'command', node, name, options }, onResponse)
}
