import * as z from 'zod/mini'
import { SCOPE_NAMES } from '../platform/scopes.ts'
import { isClockSetting, NETWORK_TYPES } from './device.ts'

export const nonEmptyString = z.string().check(z.minLength(1))
export const createRangeChecks = (min: number, max: number) => [z.gte(min), z.lte(max)]

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }))
  } catch {
    return false
  }
}

const boundedString = z.string().check(z.maxLength(2000))

/** With the field names of `wx.chooseAddress`. */
const addressSchema = z.strictObject({
  userName: boundedString,
  telNumber: boundedString,
  provinceName: boundedString,
  cityName: boundedString,
  countyName: boundedString,
  detailInfo: boundedString,
  postalCode: boundedString,
})

/** The logged-in WeChat user. */
export const userSchema = z.strictObject({
  nickname: boundedString,
  /** A URL or a project file path. Empty if the user has no avatar. */
  avatar: boundedString,
  phone: boundedString,
  openid: nonEmptyString,
  address: addressSchema,
})

/** An absent setting has a default: see `getDeviceUser`, `getDeviceLocation` and `getDeviceNetworkType`. */
export const deviceSettingsSchema = z.partial(
  z.object({
    user: z.partial(z.strictObject({ ...userSchema.shape, address: z.partial(addressSchema) })),
    location: z.strictObject({
      latitude: z.number().check(...createRangeChecks(-90, 90)),
      longitude: z.number().check(...createRangeChecks(-180, 180)),
      name: z.optional(boundedString),
      address: z.optional(boundedString),
    }),
    networkType: z.enum(NETWORK_TYPES),
    /** An offset such as `+3d`, or the date at which the clock starts. */
    clock: z
      .string()
      .check(
        z.refine(
          isClockSetting,
          'expected an offset such as +3d or -2h30m, or a date such as 2027-02-14 09:00',
        ),
      ),
    /** A scope that is set here opens no consent dialog. */
    permissions: z.partialRecord(z.enum(SCOPE_NAMES), z.boolean()),
  }),
)

/** The `device` of the config. */
export const deviceSchema = z.partial(
  z.object({
    appId: nonEmptyString,
    envVersion: z.enum(['develop', 'trial', 'release']),
    platform: z.enum(['ios', 'android']),
    brand: nonEmptyString,
    model: nonEmptyString,
    system: nonEmptyString,
    screenWidth: z.int().check(...createRangeChecks(240, 1440)),
    screenHeight: z.int().check(...createRangeChecks(320, 3200)),
    pixelRatio: z.number().check(...createRangeChecks(1, 5)),
    theme: z.enum(['light', 'dark']),
    language: z
      .string()
      .check(z.regex(/^[a-z]{2,3}(_[A-Z]{2})?$/, 'expected a language such as zh_CN or en')),
    timeZone: z.string().check(z.refine(isTimeZone, 'expected a time zone such as Asia/Shanghai')),
    ...deviceSettingsSchema.shape,
  }),
)
