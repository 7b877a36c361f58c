import type * as z from 'zod/mini'
import type { resolvedDeviceSchema } from '../realm/delivery-schema.ts'
import type { deviceSettingsSchema, userSchema } from './device-schema.ts'

const CLOCK_OFFSET_PATTERN = /^([+-])(?=\d)(?:(\d{1,5})d)? ?(?:(\d{1,5})h)? ?(?:(\d{1,5})m)?$/
const CLOCK_DATE_PATTERN = /^([12]\d{3}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(Z|[+-]\d\d:\d\d)?)?$/
const MINUTE_MS = 60_000

/** Returns the offset in ms of `timeZone` from UTC at `time`. */
function getTimeZoneOffset(time: number, timeZone: string): number {
  const name = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(time)
  const [, zone = 'Z'] = /GMT([+-]\d\d:\d\d)/.exec(name) ?? []
  return -Date.parse(`1970-01-01T00:00${zone}`)
}

/**
 * Returns the offset in ms of the device clock for the `clock` value `setting`, applied at `now`. NaN if `setting`
 * is invalid.
 */
export function parseClockOffset(setting: string, now: number, timeZone: string): number {
  if (!setting) return 0
  const [, sign, days = 0, hours = 0, minutes = 0] = CLOCK_OFFSET_PATTERN.exec(setting) ?? []
  if (sign) return Number(`${sign}1`) * ((+days * 24 + +hours) * 60 + +minutes) * MINUTE_MS

  const [, day = '', time = '00:00', seconds = '', zone] = CLOCK_DATE_PATTERN.exec(setting) ?? []
  const localDateTime = `${day}T${time}${seconds}`
  const asUtc = Date.parse(`${localDateTime}Z`)
  // `Date` parses 30 February as a day in March.
  if (!day || !new Date(asUtc).toJSON()?.startsWith(day)) return Number.NaN
  if (zone) return Date.parse(localDateTime + zone) - now
  return asUtc - getTimeZoneOffset(asUtc - getTimeZoneOffset(asUtc, timeZone), timeZone) - now
}

export const isClockSetting = (setting: string): boolean => !Number.isNaN(parseClockOffset(setting, 0, 'UTC'))

/** Returns the device with `clockOffsetMs` computed from its `clock` setting at `now`. */
export function setClock({ clockOffsetMs: _, ...device }: Device, now: number): Device {
  const clockOffsetMs = parseClockOffset(device.clock ?? '', now, device.timeZone)
  return clockOffsetMs ? { ...device, clockOffsetMs } : device
}

/** Converts the log time `time` to the device's clock. */
export const toDeviceTime = ({ clockOffsetMs = 0 }: Device, time: number): number => time + clockOffsetMs

export type Device = z.infer<typeof resolvedDeviceSchema>
export type DeviceSettings = z.infer<typeof deviceSettingsSchema>
export type GeoLocation = NonNullable<DeviceSettings['location']>
export type User = z.infer<typeof userSchema>

export const NETWORK_TYPES = ['wifi', '5g', '4g', '3g', '2g', 'unknown', 'none'] as const

export type NetworkType = (typeof NETWORK_TYPES)[number]

export const DEFAULT_DEVICE: Device = {
  appId: 'touristappid',
  envVersion: 'develop',
  platform: 'ios',
  brand: 'iPhone',
  model: 'iPhone 13 mini',
  system: 'iOS 18.0',
  screenWidth: 375,
  screenHeight: 812,
  pixelRatio: 3,
  theme: 'light',
  language: 'zh_CN',
  timeZone: 'Asia/Shanghai',
}

const DEFAULT_USER: User = {
  nickname: '微信用户',
  avatar: '',
  phone: '13800138000',
  openid: 'ompsim0000000000000000000001',
  address: {
    userName: '测试用户',
    telNumber: '13800138000',
    provinceName: '广东省',
    cityName: '广州市',
    countyName: '海珠区',
    detailInfo: '新港中路397号',
    postalCode: '510000',
  },
}

const DEFAULT_LOCATION: GeoLocation = {
  latitude: 23.099994,
  longitude: 113.32452,
  name: 'T.I.T 创意园',
  address: '广东省广州市海珠区新港中路397号',
}

/** Returns the settings that are defined. They persist from one chat to the next. */
export function getDeviceSettings({
  user,
  location,
  networkType,
  permissions,
  clock,
}: Device): DeviceSettings {
  const settings = Object.entries({ user, location, networkType, permissions, clock })
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined))
}

export const getDeviceUser = ({ user }: DeviceSettings): User => ({
  ...DEFAULT_USER,
  ...user,
  address: { ...DEFAULT_USER.address, ...user?.address },
})

export const getDeviceLocation = ({ location }: DeviceSettings): GeoLocation => location ?? DEFAULT_LOCATION

export const getDeviceNetworkType = ({ networkType }: DeviceSettings): NetworkType => networkType ?? 'wifi'

export const isWeakNetwork = (networkType: NetworkType): boolean =>
  networkType === '2g' || networkType === 'none'

const CARD_MARGIN = 16

/** A card's width is the screen width minus its margins. Its aspect ratio is between 4:1 and 1:1. */
export function getCardDimensions({ screenWidth }: Pick<Device, 'screenWidth'>) {
  const width = screenWidth - 2 * CARD_MARGIN
  return { width, minHeight: width / 4, maxHeight: width }
}

export function clampCardHeight(device: Pick<Device, 'screenWidth'>, contentHeight: number): number {
  const { minHeight, maxHeight } = getCardDimensions(device)
  return Math.min(Math.max(contentHeight, minHeight), maxHeight)
}

/** The device's storage. Values are JSON text, so that every read is a copy. */
export type Storage = Record<string, string>

/** A null value removes the key. */
export type StorageWrite = [key: string, json: string | null]
