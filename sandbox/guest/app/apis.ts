import type { JsonObject } from '../../../protocol/json.ts'
import { listAvailableApis } from '../../../protocol/platform/apis.ts'
import { isPageTag } from '../../../protocol/view/built-ins.ts'
import { invokeSafely } from '../bridge.ts'
import { layoutApis, mediaApis } from '../layout/index.ts'
import { realm } from '../realm.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import { decodeBase64, encodeBase64 } from '../wx/bytes.ts'
import { createLocalApi } from '../wx/convention.ts'
import { agentApis, halfScreenApis } from './agent.ts'
import { applicationApis } from './application.ts'
import { routingApis } from './routing.ts'
import { barApis, windowApis } from './screen.ts'

const TRANSFORMS = `matrix matrix3d rotate rotate3d rotateX rotateY rotateZ scale scale3d scaleX scaleY scaleZ
  skew skewX skewY translate translate3d translateX translateY translateZ`.split(/\s+/)

const LENGTH_PROPERTIES = ['width', 'height', 'top', 'left', 'bottom', 'right']

const DEFAULT_ANIMATION_OPTIONS = {
  duration: 400,
  timingFunction: 'linear',
  delay: 0,
  transformOrigin: '50% 50% 0',
}

/** `export()` returns the platform's format, in which each step includes the values of earlier steps. */
function createAnimation(defaults?: JsonObject) {
  const currentAnimations = new Map<string, { type: string; args: unknown[] }>()
  let actions: JsonObject[] = []

  const setAnimation = (key: string, type: string, args: unknown[]) => {
    currentAnimations.set(key, { type, args })
    return animation
  }
  const setStyle = (name: string, value: unknown) => setAnimation(name, 'style', [name, value])

  const animation: JsonObject = {
    opacity: (value: unknown) => setStyle('opacity', value),
    backgroundColor: (value: unknown) => setStyle('background-color', value),
    step(options?: JsonObject) {
      const { transformOrigin, duration, timingFunction, delay } = {
        ...DEFAULT_ANIMATION_OPTIONS,
        ...defaults,
        ...options,
      }
      const option = { transformOrigin, transition: { duration, timingFunction, delay } }
      actions.push({ animates: [...currentAnimations.values()], option })
      return animation
    },
    export() {
      const exported = { actions }
      actions = []
      return exported
    },
  }
  for (const type of TRANSFORMS) animation[type] = (...args: unknown[]) => setAnimation(type, type, args)
  for (const name of LENGTH_PROPERTIES)
    animation[name] = (value: unknown) => setStyle(name, typeof value === 'number' ? `${value}px` : value)
  return animation
}

/** These APIs have no effect in the simulator, and always succeed. */
const NOOP_ASYNC_APIS = `hideKeyboard showShareMenu hideShareMenu updateShareMenu setBackgroundTextStyle
  setBackgroundColor
  setKeepScreenOn setVisualEffectOnCapture setEnableDebug setInnerAudioOption preloadAssets
  preloadWebview preloadSkylineView enableAlertBeforeUnload disableAlertBeforeUnload`.split(/\s+/)

const NOOP_SYNC_APIS = ['reportEvent', 'reportAnalytics', 'reportMonitor', 'reportPerformance']

const noop = () => {}

const createNoopMethods = (names: string[]) => Object.fromEntries(names.map((name) => [name, noop]))

let clipboard = ''

/** Checks only the first segment of a `schema` such as `button.open-type.share`. */
function canIUse(schema: unknown): boolean {
  const [name = ''] = String(schema).split('.')
  return isPageTag(name) || listAvailableApis('page', realm.setup.profile).includes(name)
}

const basicApis: JsonObject = {
  ...Object.fromEntries(NOOP_ASYNC_APIS.map((name) => [name, createLocalApi(name, noop)])),
  ...createNoopMethods(NOOP_SYNC_APIS),
  arrayBufferToBase64: encodeBase64,
  base64ToArrayBuffer: decodeBase64,
  canIUse,
  createAnimation,
  nextTick: (callback: unknown) => scheduleMicrotask(() => invokeSafely(callback)),
  setClipboardData: createLocalApi('setClipboardData', ({ data }) => {
    clipboard = String(data)
  }),
  getClipboardData: createLocalApi('getClipboardData', () => ({ data: clipboard })),
  getUpdateManager: () => ({
    ...createNoopMethods(['onUpdateReady', 'onUpdateFailed', 'applyUpdate']),
    onCheckForUpdate: (callback: unknown) =>
      scheduleMicrotask(() => invokeSafely(callback, { hasUpdate: false })),
  }),
  getLogManager: () => createNoopMethods(['debug', 'log', 'info', 'warn']),
  getRealtimeLogManager: () => ({
    ...createNoopMethods(['debug', 'info', 'warn', 'error', 'in', 'setFilterMsg', 'addFilterMsg']),
    getCurrentState: () =>
      ({ size: 0, maxSize: 5120, logCount: 0, maxLogCount: 200 }) satisfies WechatMiniprogram.CurrentState,
  }),
  getExtConfigSync: () => ({}),
  getExtConfig: createLocalApi('getExtConfig', () => ({ extConfig: {} })),
  getSkylineInfoSync: () => ({ isSupported: false, version: '' }),
}

/** The members of `wx` that only the app realm implements. */
export const APP_REALM_APIS = {
  ...applicationApis,
  ...routingApis,
  ...barApis,
  ...windowApis,
  ...basicApis,
  ...layoutApis,
  ...agentApis,
  ...halfScreenApis,
  ...mediaApis,
}
