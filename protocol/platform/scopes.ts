/** The permission scopes, with their labels in the consent dialog. */
export const SCOPES = {
  'scope.userLocation': { zh: '获取你的位置信息', en: 'Use your location' },
  'scope.userFuzzyLocation': { zh: '获取你的模糊位置信息', en: 'Use your approximate location' },
  'scope.userLocationBackground': { zh: '在后台获取你的位置信息', en: 'Use your location in the background' },
  'scope.werun': { zh: '获取你的微信运动步数', en: 'Read your WeRun steps' },
  'scope.writePhotosAlbum': { zh: '保存图片或视频到你的相册', en: 'Save to your photo album' },
  'scope.camera': { zh: '使用你的摄像头', en: 'Use your camera' },
  'scope.record': { zh: '使用你的麦克风', en: 'Use your microphone' },
  'scope.bluetooth': { zh: '使用你的蓝牙', en: 'Use Bluetooth' },
  'scope.addPhoneContact': { zh: '添加到你的通讯录', en: 'Add to your contacts' },
  'scope.addPhoneCalendar': { zh: '添加到你的日历', en: 'Add to your calendar' },
} as const

export type Scope = keyof typeof SCOPES

export const SCOPE_NAMES = Object.keys(SCOPES) as Scope[]
