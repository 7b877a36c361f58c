import type { LocalizedText } from '../../protocol/i18n.ts'
import { isObject, type JsonObject } from '../../protocol/json.ts'
import type { DialogChoice, DialogMediaItem, DialogRequest } from '../../protocol/wx/dialog.ts'
import { WxFailure } from './failure.ts'
import type { DeviceContext, DeviceHandlers } from './handlers.ts'

const PRIVACY = 'privacy'

const PRIVACY_DIALOG = {
  title: { zh: '隐私授权', en: 'Privacy authorization' },
  content: {
    zh: '为了继续提供服务，小程序需要你同意其处理相关个人信息。',
    en: 'To go on, this Mini Program needs your consent to handle your personal information.',
  },
  choices: [{ label: { zh: '同意', en: 'Agree' } }],
  cancel: { label: { zh: '拒绝', en: 'Decline' } },
  grants: PRIVACY,
}

const trimText = (value: unknown): string => (typeof value === 'string' ? value.trim() : '')

/** As on the platform, an entry that lacks a name or a path is dropped with no error. */
function parseAgreements(list: unknown): DialogRequest['agreements'] {
  return (Array.isArray(list) ? list : [])
    .map((entry) => ({ name: trimText(entry?.name), path: trimText(entry?.path) }))
    .filter(({ name, path }) => name && path)
}

async function requestPrivacyConsent(
  { showDialog, grantedConsents }: DeviceContext,
  form: Pick<DialogRequest, 'kind' | 'agreements'>,
) {
  return (
    grantedConsents.has(PRIVACY) || (await showDialog({ ...PRIVACY_DIALOG, ...form })).choice !== undefined
  )
}

export const privacyHandlers: DeviceHandlers = {
  async requestAgentPrivacyAuthorization({ privacyAgreements }, context) {
    const agreements = parseAgreements(privacyAgreements)
    return { authorized: await requestPrivacyConsent(context, { kind: 'consent', agreements }) }
  },

  /** A page covers the chat, so this uses a modal dialog. */
  async requirePrivacyAuthorize(_options, context) {
    if (await requestPrivacyConsent(context, { kind: 'modal' })) return {}
    throw new WxFailure('privacy permission is not authorized')
  },

  /** Not a `wx` API: it is the `open-type` of a button in a page's own dialog. */
  agreePrivacyAuthorization(_options, { grantConsent }) {
    grantConsent(PRIVACY)
    return {}
  },

  getPrivacySetting: (_options, { grantedConsents }) => ({
    needAuthorization: !grantedConsents.has(PRIVACY),
    privacyContractName: '《小程序隐私保护指引》',
  }),
}

const MAX_ACTION_SHEET_ITEMS = 6
/** Four Chinese characters, each as wide as two letters. */
const MAX_BUTTON_WIDTH = 8

const OK = { zh: '确定', en: 'OK' }
const CANCEL = { zh: '取消', en: 'Cancel' }

/** Includes a diagnostic: most code passes no `fail` callback to a dialog, so the failure would be silent. */
const createInvalidDialogFailure = (api: string, reason: string) =>
  new WxFailure(reason, { code: 'prompt-invalid', message: `wx.${api} showed nothing: ${reason}.` })

const toText = (value: unknown): string => String(value ?? '')

function createChoice(label: LocalizedText, color: unknown): DialogChoice {
  return { label, color: /^#([\da-f]{3}|[\da-f]{6})$/i.test(toText(color)) ? toText(color) : undefined }
}

function createButton(
  options: JsonObject,
  name: 'confirm' | 'cancel',
  defaultLabel: LocalizedText,
): DialogChoice {
  const label = toText(options[`${name}Text`])
  if (label.replace(/\P{ASCII}/gu, '..').length > MAX_BUTTON_WIDTH)
    throw createInvalidDialogFailure(
      'showModal',
      `${name}Text length should not larger than 4 Chinese characters`,
    )
  return createChoice(label || defaultLabel, options[`${name}Color`])
}

function requireList(api: string, options: JsonObject, name: string): unknown[] {
  const list = options[name]
  if (Array.isArray(list) && list.length) return list
  throw createInvalidDialogFailure(
    api,
    `parameter error: parameter.${name} should be an Array with at least 1 item`,
  )
}

/** The call succeeds when the viewer opens, and is not notified when it closes. */
function openPreview(media: DialogMediaItem[], current: number, { showDialog }: DeviceContext): JsonObject {
  showDialog({
    kind: 'preview',
    title: { zh: '预览', en: 'Preview' },
    choices: [],
    cancel: { label: { zh: '关闭', en: 'Close' } },
    gallery: { media, current: media[current] ? current : 0 },
  }).catch(() => {})
  return {}
}

export const dialogHandlers: DeviceHandlers = {
  async showModal(options, { showDialog }) {
    const { editable, showCancel = true } = options
    const content = toText(options.content)
    const response = await showDialog({
      kind: 'modal',
      title: toText(options.title),
      choices: [createButton(options, 'confirm', OK)],
      cancel: showCancel ? createButton(options, 'cancel', CANCEL) : undefined,
      ...(editable
        ? { input: { value: content, placeholder: toText(options.placeholderText) } }
        : { content }),
    })
    const confirm = response.choice !== undefined
    return {
      confirm,
      cancel: !confirm && Boolean(showCancel),
      content: (confirm ? response.text : null) ?? null,
    }
  },

  async showActionSheet(options, { showDialog }) {
    const items = requireList('showActionSheet', options, 'itemList')
    if (items.length > MAX_ACTION_SHEET_ITEMS)
      throw createInvalidDialogFailure(
        'showActionSheet',
        `parameter error: itemList should not be large than ${MAX_ACTION_SHEET_ITEMS}`,
      )
    if (items.some((item) => typeof item !== 'string'))
      throw createInvalidDialogFailure(
        'showActionSheet',
        'parameter error: each item of parameter.itemList should be a String',
      )
    const { choice: tapIndex } = await showDialog({
      kind: 'action-sheet',
      title: toText(options.alertText),
      choices: items.map((item) => createChoice(toText(item), options.itemColor)),
      cancel: { label: CANCEL },
    })
    if (tapIndex === undefined) throw new WxFailure('cancel')
    return { tapIndex }
  },

  previewImage(options, context) {
    const urls = requireList('previewImage', options, 'urls')
    const media = urls.map((url): DialogMediaItem => ({ type: 'image', src: toText(url) }))
    return openPreview(media, urls.indexOf(options.current), context)
  },

  previewMedia(options, context) {
    const media = requireList('previewMedia', options, 'sources').map((source): DialogMediaItem => {
      const { type, url } = isObject(source) ? source : ({} as JsonObject)
      return { type: type === 'video' ? 'video' : 'image', src: toText(url) }
    })
    return openPreview(media, Number(options.current), context)
  },
}
