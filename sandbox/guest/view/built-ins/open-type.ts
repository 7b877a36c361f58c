import type { JsonObject } from '../../../../protocol/json.ts'
import { parseNumberAttribute } from '../../../../protocol/view/controls.ts'
import { emitEffect, invokeSafely, reportRealmDiagnostic } from '../../bridge.ts'
import { createApiResolvers, sendDeviceRequest } from '../../wx/convention.ts'
import type { ViewNode } from '../node.ts'
import { getTemplatePath } from '../painted-tree.ts'
import { type BuiltInControl, getStringAttribute, triggerNodeEvent } from './control.ts'

/** The `wx` API for each combination of `target` and `open-type`. */
const NAVIGATOR_APIS = new Map([
  ['self navigate', 'navigateTo'],
  ['self redirect', 'redirectTo'],
  ['self switchTab', 'switchTab'],
  ['self reLaunch', 'reLaunch'],
  ['self navigateBack', 'navigateBack'],
  ['miniProgram navigate', 'navigateToMiniProgram'],
  ['miniProgram navigateBack', 'navigateBackMiniProgram'],
  ['miniProgram exit', 'exitMiniProgram'],
])

function handleNavigatorTap(node: ViewNode): void {
  const target = getStringAttribute(node, 'target') || 'self'
  const type = getStringAttribute(node, 'open-type') || (node.attrs.get('redirect') ? 'redirect' : 'navigate')
  const api = Reflect.get(globalThis, 'wx')[NAVIGATOR_APIS.get(`${target} ${type}`) ?? '']
  if (!api) {
    reportRealmDiagnostic(
      'open-type-unavailable',
      `A navigator with target="${target}" and open-type="${type}" goes nowhere. Check both names.`,
    )
    return
  }
  const createEventForwarder = (name: string) => (result: JsonObject) => triggerNodeEvent(node, name, result)
  invokeSafely(
    api,
    target === 'self'
      ? { url: getStringAttribute(node, 'url'), delta: parseNumberAttribute(node.attrs.get('delta'), 1) }
      : {
          appId: getStringAttribute(node, 'app-id'),
          path: getStringAttribute(node, 'path'),
          extraData: node.attrs.get('extra-data'),
          success: createEventForwarder('success'),
          fail: createEventForwarder('fail'),
          complete: createEventForwarder('complete'),
        },
  )
}

export const navigatorControl: BuiltInControl = { onTap: handleNavigatorTap }

/** These return fake data, because only WeChat's servers can issue real values. */
const FAKE_DATA_OPEN_TYPES = ['getPhoneNumber', 'getRealtimePhoneNumber', 'getUserInfo']

/** Each is a device request of the same name. The button's event name is its lowercase form. */
const SIMULATED_OPEN_TYPES = [
  ...FAKE_DATA_OPEN_TYPES,
  'chooseAvatar',
  'openSetting',
  'agreePrivacyAuthorization',
]

/** Runs the `open-type` of `button`, which can be a list such as `getPhoneNumber|agreePrivacyAuthorization`. */
export function runOpenTypeAction(button: ViewNode): void {
  const location = { file: getTemplatePath(button.element) }
  // Reversed, because the privacy agreement is listed last and must run first.
  for (const type of getStringAttribute(button, 'open-type').match(/\w+/g)?.reverse() ?? []) {
    if (FAKE_DATA_OPEN_TYPES.includes(type)) {
      const message = `open-type="${type}" returns simulated data, which no server will accept. Test it on a real device.`
      emitEffect({ type: 'diagnostic', code: 'open-type-simulated', message, place: location })
    }
    if (SIMULATED_OPEN_TYPES.includes(type)) {
      const { settle, promise } = createApiResolvers(type, {})
      promise
        .catch((failure) => failure)
        .then((detail) => triggerNodeEvent(button, type.toLowerCase(), detail))
      sendDeviceRequest(type, {}, settle)
    } else {
      const message = `open-type="${type}" needs WeChat itself, so nothing opened. Try it on a phone.`
      emitEffect({ type: 'diagnostic', code: 'open-type-unavailable', message, place: location })
      triggerNodeEvent(button, 'error', { errMsg: `${type}:fail not supported in mpsim` })
    }
  }
}
