import type { JsonObject } from '../../../protocol/json.ts'
import { getCapsuleRect, getPageViewport } from '../../../protocol/view/chrome.ts'
import type { PageView, Screen, TabBar } from '../../../protocol/view/screen.ts'
import { appendQuery } from '../../../protocol/wx/page-url.ts'
import { emitEffect, stringify } from '../bridge.ts'
import { CardApiError } from '../cards/call-validation.ts'
import { onDeviceChange, realm } from '../realm.ts'
import { createListenerApis, createLocalApi, ListenerSet } from '../wx/convention.ts'
import { systemApis } from '../wx/system.ts'
import { dispatchAppEvent, getAppManifest, getTabIndex, resolveThemedSetting } from './application.ts'
import type { PageInstance } from './page.ts'
import { createPageApis } from './page-api.ts'
import { pageStack } from './page-stack.ts'

/** Runtime overrides of app.json's `tabBar`. */
const tabBarChanges = { hidden: false, style: {} as JsonObject, tabs: [] as JsonObject[] }

const getPageBars = ({ form, config, url }: PageInstance) => ({
  form,
  navigationBar: config.navigationStyle !== 'custom',
  tabBar:
    form === 'full' &&
    getTabIndex(url.path) >= 0 &&
    getAppManifest().tabBar.custom !== true &&
    !tabBarChanges.hidden,
})

const pickStringFields = (options: JsonObject) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => typeof value === 'string'))

function overridePageConfig(settings: JsonObject): void {
  Object.assign(pageStack.top?.overrides ?? {}, settings)
}

function requireTabPage(): void {
  if (getTabIndex(pageStack.top?.url.path ?? pageStack.visit?.path ?? '') >= 0) return
  throw new CardApiError('not TabBar page', 'Call it while a page of the tab bar shows.')
}

function updateTab(index: unknown, change: JsonObject): void {
  requireTabPage()
  const tabIndex = Number(index)
  if (!getAppManifest().tabs[tabIndex])
    throw new CardApiError('tabbar item not found', 'Count the index from 0.')
  tabBarChanges.tabs[tabIndex] = { ...tabBarChanges.tabs[tabIndex], ...change }
}

function setTabBarHidden(hidden: boolean): void {
  requireTabPage()
  tabBarChanges.hidden = hidden
}

export const barApis = createPageApis({
  setNavigationBarTitle({ title }) {
    if (typeof title !== 'string') {
      throw new CardApiError(
        'parameter error: parameter.title should be String',
        'Pass the text as { title }.',
      )
    }
    overridePageConfig({ navigationBarTitleText: title })
  },
  setNavigationBarColor({ frontColor, backgroundColor }) {
    const navigationBarTextStyle = { '#ffffff': 'white', '#000000': 'black' }[
      String(frontColor).toLowerCase()
    ]
    if (!navigationBarTextStyle) {
      throw new CardApiError(`invalid frontColor "${frontColor}"`, 'It can only be #ffffff or #000000.')
    }
    overridePageConfig(
      pickStringFields({ navigationBarTextStyle, navigationBarBackgroundColor: backgroundColor }),
    )
  },
  showNavigationBarLoading: () => overridePageConfig({ navigationBarLoading: true }),
  hideNavigationBarLoading: () => overridePageConfig({ navigationBarLoading: false }),
  hideHomeButton: () => overridePageConfig({ homeButtonHidden: true }),
  showTabBar: () => setTabBarHidden(false),
  hideTabBar: () => setTabBarHidden(true),
  setTabBarStyle(options) {
    requireTabPage()
    Object.assign(tabBarChanges.style, pickStringFields(options))
  },
  setTabBarItem: ({ index, ...item }) => updateTab(index, pickStringFields(item)),
  setTabBarBadge: ({ index, text }) => updateTab(index, { badge: `${text}`.length > 4 ? '…' : `${text}` }),
  removeTabBarBadge: ({ index }) => updateTab(index, { badge: undefined }),
  showTabBarRedDot: ({ index }) => updateTab(index, { badge: '' }),
  hideTabBarRedDot: ({ index }) => updateTab(index, { badge: undefined }),
})

const resizeListeners = new ListenerSet()

/** Falls back to app.json, because app.js can query the window before a page exists. */
function getCurrentBars() {
  if (pageStack.top) return getPageBars(pageStack.top)
  const { form = 'full', path = '' } = pageStack.visit ?? {}
  const { window, tabBar } = getAppManifest()
  return {
    form,
    navigationBar: window.navigationStyle !== 'custom',
    tabBar: form === 'full' && getTabIndex(path) >= 0 && tabBar.custom !== true,
  }
}

function getWindowInfo() {
  const { height, top } = getPageViewport(realm.device, getCurrentBars())
  return { ...systemApis.getWindowInfo(), windowHeight: height, screenTop: top }
}

const getSystemSetting = () => ({
  bluetoothEnabled: false,
  locationEnabled: true,
  wifiEnabled: true,
  deviceOrientation: 'portrait',
})

/** System permissions of WeChat itself, all granted. `getSetting` has those of the Mini Program. */
const SYSTEM_PERMISSIONS = `album bluetooth camera location microphone phoneCalendar
  notification notificationAlert notificationBadge notificationSound`.split(/\s+/)

const createAuthorizations = (granted: unknown) => ({
  ...Object.fromEntries(SYSTEM_PERMISSIONS.map((name) => [`${name}Authorized`, granted])),
  locationReducedAccuracy: false,
})

const getSystemInfoSync = () => ({
  ...systemApis.getDeviceInfo(),
  ...systemApis.getAppBaseInfo(),
  ...getWindowInfo(),
  ...getSystemSetting(),
  ...createAuthorizations(true),
})

export const windowApis = {
  ...createListenerApis({ WindowResize: resizeListeners }),
  getWindowInfo,
  getSystemSetting,
  getAppAuthorizeSetting: () => createAuthorizations('authorized'),
  getSystemInfoSync,
  getSystemInfo: createLocalApi('getSystemInfo', getSystemInfoSync),
  getSystemInfoAsync: createLocalApi('getSystemInfoAsync', getSystemInfoSync),
  getMenuButtonBoundingClientRect: () => getCapsuleRect(realm.device),
}

export function watchDevice(): void {
  onDeviceChange((previous) => {
    const { theme, screenWidth, screenHeight } = realm.device
    if (theme !== previous.theme && getAppManifest().themes) dispatchAppEvent('ThemeChange', { theme })
    if (screenWidth === previous.screenWidth && screenHeight === previous.screenHeight) return
    const { windowWidth, windowHeight } = getWindowInfo()
    const resized = { size: { windowWidth, windowHeight, screenWidth, screenHeight } }
    pageStack.top?.triggerLifetime('resize', 'onResize', resized)
    resizeListeners.emit(resized)
  })
}

const PAGE_BACKGROUNDS = { light: '#ffffff', dark: '#191919' }

function createPageView(page: PageInstance, depth: number): PageView {
  const { config, url, form } = page
  const needsHomeButton =
    form === 'full' && depth === 0 && url.path !== getAppManifest().home && getTabIndex(url.path) < 0
  const alwaysLight = !getAppManifest().themes
  const navigationBar = {
    background: resolveThemedSetting(config, 'navigationBarBackgroundColor') ?? '#000000',
    loading: config.navigationBarLoading === true,
    ...(needsHomeButton && config.homeButtonHidden !== true && { home: true }),
  }
  return {
    surface: page.surface.id,
    url: appendQuery(url.path, url.query),
    title: resolveThemedSetting(config, 'navigationBarTitleText') ?? '',
    // `backgroundColor` is behind the page, and is visible only during pull-down.
    background:
      resolveThemedSetting(config, 'backgroundColorContent') ??
      PAGE_BACKGROUNDS[alwaysLight ? 'light' : realm.device.theme],
    alwaysLight,
    ...(getPageBars(page).navigationBar && { navigationBar }),
    textStyle: resolveThemedSetting(config, 'navigationBarTextStyle') === 'black' ? 'black' : 'white',
  }
}

/** An icon path is relative to the project root, with or without a leading slash. */
const resolveTabIcon = (tab: JsonObject, name: string) =>
  resolveThemedSetting(tab, name)?.replace(/^(?![a-z]+:)(\.?\/)?(?=.)/, '/')

function createTabBar({ url }: PageInstance): TabBar {
  const style = { ...getAppManifest().tabBar, ...tabBarChanges.style }
  return {
    color: resolveThemedSetting(style, 'color') ?? '#7a7e83',
    selectedColor: resolveThemedSetting(style, 'selectedColor') ?? '#07c160',
    background: resolveThemedSetting(style, 'backgroundColor') ?? '#ffffff',
    selected: getTabIndex(url.path),
    tabs: getAppManifest().tabs.map((declared, index) => {
      const tab = { ...declared, ...tabBarChanges.tabs[index] }
      return {
        text: resolveThemedSetting(tab, 'text') ?? '',
        icon: resolveTabIcon(tab, 'iconPath'),
        selectedIcon: resolveTabIcon(tab, 'selectedIconPath'),
        badge: resolveThemedSetting(tab, 'badge'),
      }
    }),
  }
}

let publishedJson: string | undefined

/** Emits the screen if it differs from the last one emitted. */
export function publishScreen(): void {
  const { top, pages } = pageStack
  const screen: Screen | undefined = top && {
    form: top.form,
    pages: pages.map(createPageView),
    ...(getPageBars(top).tabBar && { tabBar: createTabBar(top) }),
  }
  const json = stringify(screen)
  if (json !== publishedJson) emitEffect({ type: 'screen', screen })
  publishedJson = json
}
