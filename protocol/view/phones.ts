import type { Device } from '../wx/device.ts'

export type PhonePreset = Pick<
  Device,
  'platform' | 'brand' | 'model' | 'system' | 'screenWidth' | 'screenHeight' | 'pixelRatio'
>

const IPHONE = { platform: 'ios', brand: 'iPhone', system: 'iOS 18.0' } as const
const ANDROID = { platform: 'android', system: 'Android 15' } as const

/** The presets in the UI, narrowest first. */
export const PHONE_PRESETS: readonly PhonePreset[] = [
  { ...ANDROID, brand: 'samsung', model: 'Galaxy S24', screenWidth: 360, screenHeight: 780, pixelRatio: 3 },
  { ...IPHONE, model: 'iPhone SE', screenWidth: 375, screenHeight: 667, pixelRatio: 2 },
  { ...IPHONE, model: 'iPhone 13 mini', screenWidth: 375, screenHeight: 812, pixelRatio: 3 },
  { ...IPHONE, model: 'iPhone 15', screenWidth: 393, screenHeight: 852, pixelRatio: 3 },
  { ...ANDROID, brand: 'google', model: 'Pixel 8', screenWidth: 412, screenHeight: 915, pixelRatio: 2.625 },
  { ...IPHONE, model: 'iPhone 15 Pro Max', screenWidth: 430, screenHeight: 932, pixelRatio: 3 },
]

/** Returns the preset that matches `device`, or `undefined` if the config has customized it. */
export const findPhonePreset = (device: Device): PhonePreset | undefined =>
  PHONE_PRESETS.find((phone) =>
    Object.entries(phone).every(([key, value]) => device[key as keyof PhonePreset] === value),
  )
