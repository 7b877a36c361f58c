import { getDeviceUser } from '../../../protocol/wx/device.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'
import { requireScope } from './permissions.ts'
import { createSheetField, formatFieldValue, requireParameters, requireSheetConfirmation } from './sheet.ts'

const DEFAULT_AVATAR = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><path d="M0 0h8v8H0z" fill="#ccc"/><circle cx="4" cy="3" r="1.5" fill="#fff"/><circle cx="4" cy="8" r="3" fill="#fff"/></svg>',
)}`

const BUTTONS = { confirm: { zh: '允许', en: 'Allow' }, cancel: { zh: '拒绝', en: 'Deny' } }

/** Only WeChat has the session key, so these have the real format but cannot be decrypted. */
const createEncryptedFields = ({ createUniqueHex }: DeviceContext) => ({
  encryptedData: `mpsim${createUniqueHex().slice(0, 59)}`,
  iv: `mpsim${createUniqueHex().slice(0, 16)}A==`,
  cloudID: `mpsimcloud${createUniqueHex().slice(0, 22)}`,
})

/** A device no longer returns the gender or the region. */
function createProfileResult(nickName: string, avatar: string, context: DeviceContext) {
  const { device, createUniqueHex } = context
  const blank = { gender: 0, city: '', province: '', country: '' }
  const userInfo = { nickName, avatarUrl: avatar || DEFAULT_AVATAR, language: device.language, ...blank }
  const signature = createUniqueHex().slice(0, 40)
  return { userInfo, rawData: JSON.stringify(userInfo), signature, ...createEncryptedFields(context) }
}

async function requestPhoneCode(context: DeviceContext): Promise<string> {
  const { device, createUniqueHex } = context
  await requireSheetConfirmation(
    context,
    {
      title: { zh: '申请获取并验证你的手机号', en: 'Get and verify your phone number' },
      ...BUTTONS,
      fields: [
        {
          ...createSheetField('phone', { zh: '手机号', en: 'Phone' }, getDeviceUser(device).phone),
          type: 'fixed',
        },
      ],
      failures: ['no permission', 'privacy permission is not authorized'],
    },
    'user deny',
  )
  return `mpsimphone${createUniqueHex().slice(0, 54)}`
}

export const identityHandlers: DeviceHandlers = {
  getPhoneNumber: async (_, context) => ({
    code: await requestPhoneCode(context),
    ...createEncryptedFields(context),
  }),
  getRealtimePhoneNumber: async (_, context) => ({ code: await requestPhoneCode(context) }),

  /** Since 2021 it shows no dialog, and returns an anonymous user. */
  getUserInfo: (_, context) => createProfileResult('微信用户', '', context),

  async getUserProfile(options, context) {
    requireParameters(options, { desc: 'String' })
    const { nickname, avatar } = getDeviceUser(context.device)
    const { nickName = '' } = await requireSheetConfirmation(
      context,
      {
        title: { zh: '获取你的昵称、头像', en: 'Get your name and profile photo' },
        content: formatFieldValue(options.desc),
        ...BUTTONS,
        fields: [createSheetField('nickName', { zh: '昵称', en: 'Name' }, nickname)],
        failures: ['can only be invoked by user TAP gesture.'],
      },
      'auth deny',
    )
    return createProfileResult(nickName, avatar, context)
  },

  async getWeRunData(_, context) {
    await requireScope('scope.werun', context)
    return createEncryptedFields(context)
  },
}
