import type { JsonObject } from '../../../protocol/json.ts'
import type { CompiledApp } from '../../../protocol/realm/resources.ts'
import { invokeSafely, loadResource, onUncaught } from '../bridge.ts'
import { requireScript } from '../modules.ts'
import { realm } from '../realm.ts'
import { callHook, createListenerApis, ListenerSet } from '../wx/convention.ts'

let compiledApp: CompiledApp | undefined

export function getAppManifest(): CompiledApp {
  compiledApp ??= loadResource('app', {})
  return compiledApp
}

/** A page of an independent subpackage runs without app.js and app.wxss. */
export const isIndependentPage = (path: string): boolean =>
  getAppManifest().independentRoots.some((root) => path.startsWith(`${root}/`))

/** Returns the index of `path` in the tab bar, or -1. */
export const getTabIndex = (path: string): number =>
  getAppManifest().tabs.findIndex((tab) => tab.pagePath === path)

/** Returns the string `config[name]`, resolving a variable such as `@navBgColor` from theme.json. */
export function resolveThemedSetting(config: JsonObject, name: string): string | undefined {
  const rawValue = config[name]
  if (typeof rawValue !== 'string') return undefined
  const { themes } = getAppManifest()
  if (!themes || !rawValue.startsWith('@')) return rawValue
  const value = themes[realm.device.theme][rawValue.slice(1)]
  return typeof value === 'string' ? value : undefined
}

export interface AppLaunchOptions {
  path: string
  query: Record<string, string>
  scene: number
}

const appEvents = {
  AppShow: new ListenerSet(),
  AppHide: new ListenerSet(),
  Error: new ListenerSet(),
  PageNotFound: new ListenerSet(),
  ThemeChange: new ListenerSet(),
}

let appInstance: JsonObject | undefined
/** Properties that independent subpackages set on `getApp({ allowDefault: true })`. They override the app's. */
const defaultApp: JsonObject = {}
let launchOptions: AppLaunchOptions | undefined
let enterOptions: AppLaunchOptions | undefined
let hasRunAppScript = false

const toPlatformOptions = (options?: AppLaunchOptions) => ({
  ...options,
  query: { ...options?.query },
  referrerInfo: {},
  apiCategory: 'default',
})

/** Calls the app's hook for `event`, then the `wx.on…` listeners. */
export function dispatchAppEvent(event: keyof typeof appEvents, ...args: unknown[]): void {
  callHook(appInstance, `on${event.replace(/^App/, '')}`, ...args)
  appEvents[event].emit(...args)
}

function App(definition: unknown): void {
  if (appInstance) throw new Error('App() can only be called once.')
  const app: JsonObject = { ...Object(definition), ...defaultApp }
  for (const [name, member] of Object.entries(app)) {
    if (typeof member === 'function') app[name] = Object.assign(member.bind(app), member)
  }
  appInstance = app
  callHook(app, 'onLaunch', toPlatformOptions(launchOptions))
  dispatchAppEvent('AppShow', toPlatformOptions(enterOptions))
}

export const getApp = (options?: { allowDefault?: boolean }) =>
  appInstance ?? (options?.allowDefault ? defaultApp : undefined)

export function installApp(): void {
  Object.assign(globalThis, { App })
  let isDispatchingError = false
  onUncaught(({ message, stack }) => {
    if (isDispatchingError) return
    isDispatchingError = true
    dispatchAppEvent('Error', stack ?? message)
    isDispatchingError = false
  })
}

/** Runs app.js once, for the first `path` outside an independent subpackage. Returns whether it ran now. */
export function ensureAppLaunched(path: string): boolean {
  const { script } = getAppManifest()
  if (hasRunAppScript || !script || isIndependentPage(path)) return false
  hasRunAppScript = true
  invokeSafely(() => requireScript(script))
  return true
}

/** Performs a cold start on the first call, and a warm start on later calls. */
export function enterApp(options: AppLaunchOptions): void {
  launchOptions ??= options
  enterOptions = options
  if (!ensureAppLaunched(options.path)) dispatchAppEvent('AppShow', toPlatformOptions(options))
}

export const applicationApis = {
  ...createListenerApis(appEvents),
  getLaunchOptionsSync: () => toPlatformOptions(launchOptions),
  getEnterOptionsSync: () => toPlatformOptions(enterOptions),
}
