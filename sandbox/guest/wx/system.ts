import { PROFILES } from '../../../protocol/platform/profiles.ts'
import { CHROME_HEIGHTS } from '../../../protocol/view/chrome.ts'
import { getDeviceNetworkType, isWeakNetwork } from '../../../protocol/wx/device.ts'
import { USER_DATA_PATH } from '../../../protocol/wx/local-files.ts'
import type { OfficialResult } from '../../../protocol/wx/typings.ts'
import { onDeviceChange, realm } from '../realm.ts'
import { createListenerApis, ListenerSet } from './convention.ts'

const networkEvents = { NetworkStatusChange: new ListenerSet(), NetworkWeakChange: new ListenerSet() }

onDeviceChange((previous) => {
  const [previousType, networkType] = [getDeviceNetworkType(previous), getDeviceNetworkType(realm.device)]
  if (networkType === previousType) return
  networkEvents.NetworkStatusChange.emit({ isConnected: networkType !== 'none', networkType })
  const weakNet = isWeakNetwork(networkType)
  if (weakNet !== isWeakNetwork(previousType)) networkEvents.NetworkWeakChange.emit({ weakNet, networkType })
})

export const networkStateApis = createListenerApis(networkEvents)

const { statusBar: STATUS_BAR, homeIndicator: HOME_INDICATOR } = CHROME_HEIGHTS

export const systemApis = {
  env: { USER_DATA_PATH },

  getDeviceInfo() {
    const { brand, model, system, platform } = realm.device
    return {
      brand,
      model,
      system,
      platform,
      benchmarkLevel: -1,
      cpuType: 'arm64',
      memorySize: '4096',
    } satisfies OfficialResult<WechatMiniprogram.DeviceInfo, 'abi' | 'deviceAbi'>
  },

  getAppBaseInfo() {
    const { language, theme } = realm.device
    return {
      SDKVersion: PROFILES[realm.setup.profile].sdkVersion,
      version: '8.0.75',
      language,
      theme,
      enableDebug: false,
      host: { appId: '', env: 'WeChat' },
      fontSizeScaleFactor: 1,
      fontSizeSetting: 17,
    } satisfies OfficialResult<WechatMiniprogram.AppBaseInfo, 'PCKernelVersion' | 'host'> & {
      host: WechatMiniprogram.AppBaseInfoHost & { env: string }
    }
  },

  getWindowInfo() {
    const { screenWidth: width, screenHeight: height, pixelRatio } = realm.device
    const bottom = height - HOME_INDICATOR
    return {
      pixelRatio,
      screenWidth: width,
      screenHeight: height,
      windowWidth: width,
      windowHeight: height,
      screenTop: 0,
      statusBarHeight: STATUS_BAR,
      safeArea: { left: 0, right: width, top: STATUS_BAR, bottom, width, height: bottom - STATUS_BAR },
    } satisfies WechatMiniprogram.WindowInfo
  },

  getAccountInfoSync() {
    const { appId, envVersion } = realm.device
    return { miniProgram: { appId, envVersion, version: '' } } satisfies OfficialResult<
      WechatMiniprogram.AccountInfo,
      'plugin'
    >
  },

  'cloud.init': () => {},
}
