import type { Translation } from '../../../protocol/i18n.ts'
import type { Scope } from '../../../protocol/platform/scopes.ts'
import { isLocalPath } from '../../../protocol/wx/local-files.ts'
import { WxFailure } from '../failure.ts'
import type { DeviceHandlers } from '../handlers.ts'
import { requireScope } from './permissions.ts'
import {
  createReadOnlyFields,
  type ParameterTypes,
  requireParameters,
  requireSheetConfirmation,
  showSheet,
} from './sheet.ts'

/** A WeChat or system screen that returns no data. Its sheet displays the call's options. */
interface Panel {
  title: Translation
  parameters?: ParameterTypes
  scope?: Scope
  /** It only displays content, so closing it does not fail the call. */
  viewer?: true
  /** The call always succeeds, and reports which button was tapped, like a modal. */
  modal?: true
}

const FILE: ParameterTypes = { filePath: 'String' }
const APP: Panel = { title: { zh: '打开其他小程序', en: 'Open another Mini Program' } }

const PANELS: Record<string, Panel> = {
  makePhoneCall: { title: { zh: '拨打电话', en: 'Make a call' }, parameters: { phoneNumber: 'String' } },
  openDocument: { title: { zh: '打开文档', en: 'Open a document' }, parameters: FILE, viewer: true },
  openPrivacyContract: { title: { zh: '小程序隐私保护指引', en: 'Privacy policy' }, viewer: true },
  saveImageToPhotosAlbum: {
    title: { zh: '保存图片', en: 'Save the photo' },
    parameters: FILE,
    scope: 'scope.writePhotosAlbum',
  },
  saveVideoToPhotosAlbum: {
    title: { zh: '保存视频', en: 'Save the video' },
    parameters: FILE,
    scope: 'scope.writePhotosAlbum',
  },
  addPhoneContact: {
    title: { zh: '添加联系人', en: 'Add a contact' },
    parameters: { firstName: 'String' },
    scope: 'scope.addPhoneContact',
  },
  addPhoneCalendar: {
    title: { zh: '添加日程', en: 'Add an event' },
    parameters: { title: 'String', startTime: 'Number' },
    scope: 'scope.addPhoneCalendar',
  },
  shareAppMessage: { title: { zh: '转发给朋友', en: 'Send to a chat' } },
  shareFileMessage: { title: { zh: '转发文件', en: 'Send the file to a chat' }, parameters: FILE },
  shareVideoMessage: {
    title: { zh: '转发视频', en: 'Send the video to a chat' },
    parameters: { videoPath: 'String' },
  },
  showShareImageMenu: { title: { zh: '分享图片', en: 'Share the photo' }, parameters: { path: 'String' } },
  addFileToFavorites: { title: { zh: '收藏文件', en: 'Add to Favorites' }, parameters: FILE },
  navigateToMiniProgram: APP,
  openEmbeddedMiniProgram: { ...APP, parameters: { appId: 'String' } },
  openCustomerServiceChat: {
    title: { zh: '联系客服', en: 'Customer service' },
    parameters: { corpId: 'String', extInfo: 'Object' },
  },
  openOfficialAccountArticle: {
    title: { zh: '打开公众号文章', en: 'Open an article' },
    parameters: { url: 'String' },
    modal: true,
  },
}

const createPanelHandler =
  ({ title, parameters = {}, scope, viewer, modal }: Panel): DeviceHandlers[string] =>
  async (options, context) => {
    requireParameters(options, parameters)
    const path = String(options.filePath ?? '')
    const isMissing = path.startsWith('wxfile://tmp') && !context.files.find(path)
    if (isMissing || (path.includes('://') && !isLocalPath(path))) throw new WxFailure('file not found')
    if (scope) await requireScope(scope, context, true)
    const show = viewer || modal ? showSheet : requireSheetConfirmation
    const values = await show(context, { title, fields: createReadOnlyFields(options) })
    return modal ? { confirm: Boolean(values), cancel: !values } : {}
  }

export const panelHandlers: DeviceHandlers = Object.fromEntries(
  Object.entries(PANELS).map(([api, panel]) => [api, createPanelHandler(panel)]),
)
