import { HALF_SCREEN_BLOCKLIST } from './pages.ts'
import { PROFILE_NAMES, PROFILES, type ProfileName } from './profiles.ts'

export const API_CONTEXT_LABELS = {
  interface: 'atomic interfaces',
  card: 'static cards',
  'dynamic-card': 'cards with scope.dynamic',
  page: 'pages',
} as const

export type ApiContext = keyof typeof API_CONTEXT_LABELS

export interface ApiGroup {
  group: string
  /** Members of `wx`. A dot separates a namespace from its member. */
  names: string[]
  contexts: ApiContext[]
  /** Removed from atomic interfaces in July 2026: see `Profile.panelsInInterfaces`. */
  panel?: boolean
  /** The platform lists it only for pages. In `contexts` it works, with a warning. */
  unlisted?: boolean
}

const SKILL_CONTEXTS: ApiContext[] = ['interface', 'card', 'dynamic-card']
const NETWORK_CONTEXTS: ApiContext[] = ['interface', 'dynamic-card']
const INTERFACE_CONTEXTS: ApiContext[] = ['interface']
const CARD_CONTEXTS: ApiContext[] = ['card', 'dynamic-card']
const PAGE_CONTEXTS: ApiContext[] = ['page']

/** Expands `on/offFoo` to `onFoo` and `offFoo`. */
function expandApiName(name: string): string[] {
  const [first = '', second] = name.split('/')
  return second ? [first + second.replace(/^[a-z]+/, ''), second] : [name]
}

/** `names` is parsed lazily, since every realm loads the table and reads only its own groups. */
function defineGroup(group: string, contexts: ApiContext[], nameList: string, panel?: 'panel'): ApiGroup {
  let names: string[] | undefined
  return {
    group,
    contexts,
    panel: Boolean(panel),
    get names() {
      names ??= nameList.trim().split(/\s+/).flatMap(expandApiName)
      return names
    },
  }
}

/** The `wx` members of each context. Elsewhere a member is `undefined`, as on a device. Pages have all members. */
export const API_GROUPS: ApiGroup[] = [
  defineGroup('Basic', SKILL_CONTEXTS, 'env getDeviceInfo getAppBaseInfo getWindowInfo getAccountInfoSync'),
  defineGroup(
    'Storage',
    SKILL_CONTEXTS,
    `get/setStorage get/setStorageSync batchGetStorage batchGetStorageSync batchSetStorage batchSetStorageSync
    getStorageInfo getStorageInfoSync remove/clearStorage remove/clearStorageSync`,
  ),
  defineGroup('Download', SKILL_CONTEXTS, 'downloadFile'),
  defineGroup('Login and HTTP', NETWORK_CONTEXTS, 'login checkSession request'),
  defineGroup(
    'Cloud',
    INTERFACE_CONTEXTS,
    `cloud.init cloud.callFunction cloud.callHTTPFunction cloud.callContainer cloud.database cloud.uploadFile
    cloud.downloadFile cloud.deleteFile cloud.getTempFileURL cloud.extend.AI.createModel`,
  ),
  defineGroup('Upload', INTERFACE_CONTEXTS, 'uploadFile'),
  defineGroup(
    'Network state',
    INTERFACE_CONTEXTS,
    'getNetworkType getLocalIPAddress on/offNetworkStatusChange on/offNetworkWeakChange',
  ),
  defineGroup('Position', INTERFACE_CONTEXTS, 'getLocation getFuzzyLocation'),
  defineGroup(
    'Identity',
    INTERFACE_CONTEXTS,
    'getPhoneNumber getRealtimePhoneNumber getUserCryptoManager getWeRunData',
  ),
  defineGroup(
    'Consent',
    INTERFACE_CONTEXTS,
    'authorize getSetting requestSubscribeMessage requestAgentPrivacyAuthorization',
  ),
  defineGroup(
    'Face',
    INTERFACE_CONTEXTS,
    `startFacialRecognitionVerify startFacialRecognitionVerifyAndUploadVideo checkIsSupportFacialRecognition
    requestFacialVerify`,
  ),
  { ...defineGroup('Files', INTERFACE_CONTEXTS, 'getFileSystemManager'), unlisted: true },
  defineGroup('Image', INTERFACE_CONTEXTS, 'getImageInfo'),
  defineGroup(
    'WebSocket',
    INTERFACE_CONTEXTS,
    'connect/closeSocket sendSocketMessage onSocketOpen onSocketMessage onSocketError onSocketClose',
  ),
  defineGroup('TCP and UDP', INTERFACE_CONTEXTS, 'createTCPSocket createUDPSocket'),
  defineGroup(
    'mDNS',
    INTERFACE_CONTEXTS,
    `start/stopLocalServiceDiscovery on/offLocalServiceFound on/offLocalServiceLost
    on/offLocalServiceResolveFail on/offLocalServiceDiscoveryStop`,
  ),
  defineGroup(
    'Wi-Fi',
    INTERFACE_CONTEXTS,
    `start/stopWifi connectWifi get/setWifiList getConnectedWifi on/offWifiConnected
    on/offWifiConnectedWithPartialInfo on/offGetWifiList`,
  ),
  defineGroup(
    'Bluetooth',
    INTERFACE_CONTEXTS,
    `open/closeBluetoothAdapter getBluetoothAdapterState start/stopBluetoothDevicesDiscovery getBluetoothDevices
    getConnectedBluetoothDevices makeBluetoothPair isBluetoothDevicePaired on/offBluetoothDeviceFound
    on/offBluetoothAdapterStateChange create/closeBLEConnection getBLEDeviceServices getBLEDeviceCharacteristics
    getBLEDeviceRSSI read/writeBLECharacteristicValue notifyBLECharacteristicValueChange get/setBLEMTU
    on/offBLEMTUChange on/offBLEConnectionStateChange on/offBLECharacteristicValueChange
    createBLEPeripheralServer on/offBLEPeripheralConnectionStateChanged`,
  ),
  defineGroup(
    'Sensors',
    INTERFACE_CONTEXTS,
    `start/stopAccelerometer start/stopCompass start/stopGyroscope start/stopDeviceMotionListening
    on/offAccelerometerChange on/offCompassChange on/offGyroscopeChange on/offDeviceMotionChange`,
  ),
  defineGroup(
    'Payment',
    CARD_CONTEXTS,
    `requestPayment requestVirtualPayment verifyPaymentPassword requestJointPayment openPublicServicePayment
    openBusinessView`,
    'panel',
  ),
  defineGroup(
    'Pickers',
    CARD_CONTEXTS,
    `chooseLocation chooseAddress chooseInvoice chooseInvoiceTitle chooseMedia chooseMessageFile scanCode
    saveImageToPhotosAlbum`,
    'panel',
  ),
  defineGroup(
    'Native panels',
    CARD_CONTEXTS,
    'openLocation makePhoneCall openDocument openSetting shareAppMessage openPrivacyContract',
    'panel',
  ),
  defineGroup('Privacy', SKILL_CONTEXTS, 'getPrivacySetting'),
  defineGroup('Feedback', CARD_CONTEXTS, 'show/hideToast previewMedia vibrateShort vibrateLong'),
  defineGroup('Routing, leaving and ads', PAGE_CONTEXTS, HALF_SCREEN_BLOCKLIST.apis.join(' ')),
  defineGroup(
    'The chat',
    PAGE_CONTEXTS,
    `on/offAgentHandoff on/offAgentOpen openAgent navigateBackAgent checkIsSupportAgent
    getDetailPageCloseButtonBoundingClientRect`,
  ),
  defineGroup(
    'The app',
    PAGE_CONTEXTS,
    `getLaunchOptionsSync getEnterOptionsSync on/offAppShow on/offAppHide on/offError on/offPageNotFound
    on/offUnhandledRejection on/offThemeChange on/offLazyLoadError on/offMemoryWarning on/offAppRoute
    on/offAppRouteDone on/offBeforeAppRoute on/offAudioInterruptionBegin on/offAudioInterruptionEnd
    getUpdateManager updateWeChatApp getLogManager getRealtimeLogManager setEnableDebug getExtConfig
    getExtConfigSync reportEvent reportAnalytics reportMonitor reportPerformance getPerformance preloadAssets
    preloadWebview preloadSkylineView canIUse nextTick arrayBufferToBase64 base64ToArrayBuffer getRandomValues
    createWorker get/setBackgroundFetchToken getBackgroundFetchData onBackgroundFetchData`,
  ),
  defineGroup(
    'System',
    PAGE_CONTEXTS,
    `getSystemInfo getSystemInfoSync getSystemInfoAsync getSystemSetting getAppAuthorizeSetting
    openAppAuthorizeSetting getSkylineInfo getSkylineInfoSync getMenuButtonBoundingClientRect on/offWindowResize
    get/setClipboardData get/setScreenBrightness setKeepScreenOn setVisualEffectOnCapture on/offUserCaptureScreen
    getBatteryInfo hideKeyboard on/offKeyboardHeightChange getSelectedTextRange addPhoneContact addPhoneCalendar
    chooseContact start/stopLocationUpdate startLocationUpdateBackground on/offLocationChange choosePoi
    checkIsSupportSoterAuthentication startSoterAuthentication`,
  ),
  defineGroup(
    'Bars',
    PAGE_CONTEXTS,
    `setNavigationBarTitle setNavigationBarColor show/hideNavigationBarLoading hideHomeButton setBackgroundColor
    setBackgroundTextStyle show/hideTabBar setTabBarStyle setTabBarItem set/removeTabBarBadge show/hideTabBarRedDot`,
  ),
  defineGroup(
    'The view',
    PAGE_CONTEXTS,
    `showModal show/hideLoading showActionSheet previewImage enable/disableAlertBeforeUnload pageScrollTo
    start/stopPullDownRefresh createSelectorQuery createIntersectionObserver createAnimation loadFontFace
    createCanvasContext createOffscreenCanvas canvasToTempFilePath canvasGetImageData canvasPutImageData
    createMapContext createVideoContext createCameraContext createLivePlayerContext createLivePusherContext`,
  ),
  defineGroup(
    'Media and files',
    PAGE_CONTEXTS,
    `chooseImage chooseVideo compressImage compressVideo cropImage editImage getVideoInfo saveVideoToPhotosAlbum
    createInnerAudioContext createWebAudioContext setInnerAudioOption getBackgroundAudioManager getRecorderManager
    saveFileToDisk createAudioContext createMediaRecorder start/stopRecord
    play/stopVoice addFileToFavorites`,
  ),
  defineGroup(
    'Sharing and the user',
    PAGE_CONTEXTS,
    `show/hideShareMenu updateShareMenu getShareInfo showShareImageMenu shareFileMessage shareVideoMessage
    on/offCopyUrl getGroupEnterInfo getUserInfo getUserProfile requirePrivacyAuthorize onNeedPrivacyAuthorization
    checkIsAddedToMyMiniProgram requestSubscribeDeviceMessage requestOrderPayment requestCommonPayment requestMerchantTransfer addCard
    openCard`,
  ),
]

/** The contexts that have `setTimeout` and the other timer globals. */
export const TIMER_CONTEXTS = [...NETWORK_CONTEXTS, ...PAGE_CONTEXTS]

const isGroupAvailable = (group: ApiGroup, context: ApiContext, profile: ProfileName): boolean =>
  context === 'page' ||
  group.contexts.includes(context) ||
  (context === 'interface' && Boolean(group.panel) && PROFILES[profile].panelsInInterfaces)

export const listAvailableApis = (context: ApiContext, profile: ProfileName): string[] =>
  API_GROUPS.filter((group) => isGroupAvailable(group, context, profile)).flatMap((group) => group.names)

/**
 * Returns the contexts that have the `wx` member or namespace `name`, and a profile under which `context` has it.
 */
export function getApiAvailability(name: string, context: ApiContext) {
  const group = API_GROUPS.find(({ names }) => names.some((known) => `${known}.`.startsWith(`${name}.`)))
  return {
    contexts: group?.contexts ?? [],
    profile: group && PROFILE_NAMES.find((profile) => isGroupAvailable(group, context, profile)),
  }
}
