import { SCOPE_NAMES, SCOPES, type Scope } from '../../../protocol/platform/scopes.ts'
import type { DialogField } from '../../../protocol/wx/dialog.ts'
import { WxFailure } from '../failure.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'
import {
  addFailureFields,
  createParameterFailure,
  type ParameterTypes,
  requireParameters,
  showSheet,
} from './sheet.ts'

/** WeChat has stopped asking for these, and reports them as granted. */
const DEPRECATED_SCOPES = {
  'scope.userInfo': true,
  'scope.address': true,
  'scope.invoice': true,
  'scope.invoiceTitle': true,
}

const ALLOW_LABEL = { zh: '允许', en: 'Allow' }

const subscriptionsSetting = { mainSwitch: true }

/**
 * Asks for `scope` once. A denial persists until the settings change. With `prelude`, the API's own sheet follows.
 */
export async function requireScope(scope: Scope, context: DeviceContext, prelude?: true): Promise<void> {
  const { device, showDialog, updatePermissions } = context
  let allowed = device.permissions?.[scope]
  if (allowed === undefined) {
    const { choice } = await showDialog({
      kind: 'sheet',
      title: SCOPES[scope],
      choices: [{ label: ALLOW_LABEL }],
      cancel: { label: { zh: '拒绝', en: 'Deny' } },
      failures: ['system permission denied'],
      scope,
      prelude,
    })
    allowed = choice !== undefined
    updatePermissions({ [scope]: allowed })
  }
  if (!allowed) throw new WxFailure('auth deny')
}

const createSwitchField = (name: string, label: DialogField['label'], on?: boolean): DialogField => ({
  name,
  label,
  type: 'switch',
  value: on ? 'on' : 'off',
})

export const permissionHandlers: DeviceHandlers = {
  async authorize(options, context) {
    requireParameters(options, { scope: 'String' })
    if (Object.hasOwn(DEPRECATED_SCOPES, String(options.scope))) return {}
    const scope = SCOPE_NAMES.find((name) => name === options.scope)
    if (!scope) throw createParameterFailure('invalid scope')
    await requireScope(scope, context)
    return {}
  },

  getSetting: ({ withSubscriptions }, { device }) => ({
    authSetting: { ...DEPRECATED_SCOPES, ...device.permissions },
    ...(Boolean(withSubscriptions) && { subscriptionsSetting }),
  }),

  /** As on a device, it lists only the scopes requested so far, and closing it does not fail the call. */
  async openSetting({ withSubscriptions }, context) {
    const before = context.device.permissions ?? {}
    const scopes = SCOPE_NAMES.filter((scope) => scope in before)
    const values = await showSheet(context, {
      title: { zh: '设置', en: 'Settings' },
      ...(!scopes.length && {
        content: { zh: '小程序未使用你的任何信息', en: 'This Mini Program has asked for nothing.' },
      }),
      confirm: { zh: '完成', en: 'Done' },
      fields: scopes.map((scope) => createSwitchField(scope, SCOPES[scope], before[scope])),
    })
    const changes = values && Object.fromEntries(scopes.map((scope) => [scope, values[scope] === 'on']))
    if (changes) context.updatePermissions(changes)
    return {
      authSetting: { ...DEPRECATED_SCOPES, ...before, ...changes },
      ...(Boolean(withSubscriptions) && { subscriptionsSetting }),
    }
  },
}

const ERR_CODES = new Map([
  ["TmplIds can't be empty", 10001],
  ['Request list fail', 10002],
  ['Request subscribe fail', 10003],
  ['Invalid template id', 10004],
  ['Cannot show subscribe message UI', 10005],
  ['No template data return, verify the template id exist', 20001],
  ['Templates type must be same', 20002],
  ['Templates count out of max bounds', 20003],
  ['The main switch is switched off', 20004],
  ['This mini program was banned from subscribing messages', 20005],
  ['Reject DeviceMsg Template', 20013],
])

const createSubscribeHandler = (maxTemplateCount: number, parameters: ParameterTypes = {}) =>
  addFailureFields(
    (reason) => ({ errCode: ERR_CODES.get(reason) }),
    async (options, context) => {
      const { tmplIds } = options
      if (!Array.isArray(tmplIds) || !tmplIds.length) throw createParameterFailure("TmplIds can't be empty")
      if (tmplIds.some((id) => typeof id !== 'string')) throw createParameterFailure('Invalid template id')
      if (tmplIds.length > maxTemplateCount) throw createParameterFailure('Templates count out of max bounds')
      requireParameters(options, parameters)
      const ids = [...new Set<string>(tmplIds)]
      const values = await showSheet(context, {
        title: { zh: '发送一次以下消息', en: 'Send you these messages once' },
        confirm: ALLOW_LABEL,
        fields: ids.map((id) => createSwitchField(id, id, true)),
        failures: [
          'The main switch is switched off',
          'No template data return, verify the template id exist',
        ],
      })
      return Object.fromEntries(ids.map((id) => [id, values?.[id] === 'on' ? 'accept' : 'reject']))
    },
  )

export const subscriptionHandlers: DeviceHandlers = {
  requestSubscribeMessage: createSubscribeHandler(5),
  requestSubscribeDeviceMessage: createSubscribeHandler(3, {
    sn: 'String',
    snTicket: 'String',
    modelId: 'String',
  }),
}
