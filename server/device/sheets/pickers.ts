import { parseMapPosition } from '../../../protocol/view/map.ts'
import { getDeviceLocation, getDeviceUser } from '../../../protocol/wx/device.ts'
import { WxFailure } from '../failure.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'
import { requireScope } from './permissions.ts'
import {
  createReadOnlyFields,
  createSheetField,
  requireParameters,
  requireSheetConfirmation,
  showSheet,
} from './sheet.ts'

const ACCURACY_METERS = 15

/** Since July 2022, app.json must declare each API that reveals the user's location. */
function requirePrivateInfo(api: string, { project: { privateInfos } }: DeviceContext): void {
  if (!privateInfos || privateInfos.includes(api)) return
  throw new WxFailure('the api need to be declared in the requiredPrivateInfos field in app.json/ext.json', {
    code: 'private-info-undeclared',
    message: `wx.${api} failed, as it does on a device. Add "${api}" to requiredPrivateInfos in app.json.`,
  })
}

async function pickLocation(api: string, initialPosition: unknown, context: DeviceContext) {
  requirePrivateInfo(api, context)
  const initialLocation = { ...getDeviceLocation(context.device), ...parseMapPosition(initialPosition) }
  const values = await requireSheetConfirmation(context, {
    title: { zh: '选择位置', en: 'Choose a location' },
    fields: [
      createSheetField('name', { zh: '名称', en: 'Name' }, initialLocation.name),
      createSheetField('address', { zh: '地址', en: 'Address' }, initialLocation.address),
      createSheetField('latitude', { zh: '纬度', en: 'Latitude' }, initialLocation.latitude),
      createSheetField('longitude', { zh: '经度', en: 'Longitude' }, initialLocation.longitude),
    ],
    failures: ['system permission denied'],
  })
  const position = parseMapPosition(values)
  if (!position) throw new WxFailure('invalid coordinate')
  return { ...values, ...position }
}

export const locationHandlers: DeviceHandlers = {
  async getLocation(_, context) {
    requirePrivateInfo('getLocation', context)
    await requireScope('scope.userLocation', context)
    const accuracy = { accuracy: ACCURACY_METERS, horizontalAccuracy: ACCURACY_METERS, verticalAccuracy: 0 }
    return { ...parseMapPosition(getDeviceLocation(context.device)), ...accuracy, speed: -1, altitude: 0 }
  },

  async getFuzzyLocation(_, context) {
    requirePrivateInfo('getFuzzyLocation', context)
    await requireScope('scope.userFuzzyLocation', context)
    const { latitude, longitude } = getDeviceLocation(context.device)
    return { latitude: Number(latitude.toFixed(2)), longitude: Number(longitude.toFixed(2)) }
  },

  chooseLocation: (options, context) => pickLocation('chooseLocation', options, context),

  /** Type 2 is an exact place, where 1 is only a city. */
  choosePoi: async (_, context) => ({
    type: 2,
    city: '',
    ...(await pickLocation('choosePoi', {}, context)),
  }),

  /** Succeeds even if the user closes the map. */
  async openLocation(options, context) {
    requireParameters(options, { latitude: 'Number', longitude: 'Number' })
    await showSheet(context, {
      title: { zh: '查看位置', en: 'View a location' },
      fields: createReadOnlyFields(options, ['name', 'address', 'latitude', 'longitude']),
      failures: ['invalid coordinate'],
    })
    return {}
  },
}

/** The reported type and a sample result, by the option `scanType`. */
const SCAN_SAMPLES = {
  qrCode: ['QR_CODE', 'https://example.com/'],
  barCode: ['EAN_13', '6901234567892'],
  datamatrix: ['DATA_MATRIX', 'mpsim'],
  pdf417: ['PDF_417', 'mpsim'],
}

export const pickerHandlers: DeviceHandlers = {
  async chooseAddress(_, context) {
    requirePrivateInfo('chooseAddress', context)
    const { address } = getDeviceUser(context.device)
    const values = await requireSheetConfirmation(context, {
      title: { zh: '选择收货地址', en: 'Choose an address' },
      confirm: { zh: '使用该地址', en: 'Use this address' },
      fields: [
        createSheetField('userName', { zh: '收货人', en: 'Name' }, address.userName),
        createSheetField('telNumber', { zh: '手机号', en: 'Phone' }, address.telNumber),
        createSheetField('provinceName', { zh: '省份', en: 'Province' }, address.provinceName),
        createSheetField('cityName', { zh: '城市', en: 'City' }, address.cityName),
        createSheetField('countyName', { zh: '区县', en: 'District' }, address.countyName),
        createSheetField('detailInfo', { zh: '详细地址', en: 'Street' }, address.detailInfo),
        createSheetField('postalCode', { zh: '邮编', en: 'Postcode' }, address.postalCode),
      ],
      failures: ['privacy permission is not authorized'],
    })
    return { ...values, detailInfoNew: values.detailInfo, streetName: '', nationalCode: '' }
  },

  async chooseInvoiceTitle(_, context) {
    const values = await requireSheetConfirmation(context, {
      title: { zh: '选择发票抬头', en: 'Choose an invoice title' },
      content: { zh: '不填税号即为个人抬头。', en: "Without a tax number, it is a person's." },
      fields: [
        createSheetField('title', { zh: '名称', en: 'Title' }, '示例科技有限公司'),
        createSheetField('taxNumber', { zh: '税号', en: 'Tax number' }, '91440101000000000X'),
        createSheetField('companyAddress', { zh: '单位地址', en: 'Address' }),
        createSheetField('telephone', { zh: '电话', en: 'Phone' }),
        createSheetField('bankName', { zh: '开户银行', en: 'Bank' }),
        createSheetField('bankAccount', { zh: '银行账号', en: 'Account' }),
      ],
    })
    return { ...values, type: values.taxNumber ? 0 : 1 }
  },

  async chooseInvoice(_, context) {
    const code = `mpsim${context.createUniqueHex().slice(0, 23)}`
    const values = await requireSheetConfirmation(context, {
      title: { zh: '选择发票', en: 'Choose an invoice' },
      fields: [
        createSheetField('card_id', { zh: '卡券 ID', en: 'Card ID' }, code),
        createSheetField('encrypt_code', { zh: '加密 code', en: 'Code' }, code),
      ],
    })
    return { invoiceInfo: JSON.stringify([{ ...values, app_id: context.device.appId }]) }
  },

  async chooseContact(_, context) {
    const { userName, telNumber } = getDeviceUser(context.device).address
    const values = await requireSheetConfirmation(context, {
      title: { zh: '选择联系人', en: 'Choose a contact' },
      fields: [
        createSheetField('displayName', { zh: '姓名', en: 'Name' }, userName),
        createSheetField('phoneNumber', { zh: '手机号', en: 'Phone' }, telNumber),
      ],
    })
    return { ...values, phoneNumberList: [values.phoneNumber] }
  },

  async scanCode({ scanType }, context) {
    const requested = Object.entries(SCAN_SAMPLES).find(([name]) => [scanType].flat().includes(name))
    const [type, sample] = requested?.[1] ?? SCAN_SAMPLES.qrCode
    const values = await requireSheetConfirmation(context, {
      title: { zh: '扫一扫', en: 'Scan' },
      fields: [
        createSheetField('result', { zh: '扫码结果', en: 'Result' }, sample),
        createSheetField('scanType', { zh: '码的类型', en: 'Type' }, type),
      ],
      failures: ['system permission denied'],
    })
    return { ...values, charSet: 'UTF-8', rawData: Buffer.from(values.result ?? '').toString('base64') }
  },
}
