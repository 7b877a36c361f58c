import type { Translation } from '../../../protocol/i18n.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { DeviceHandlers } from '../handlers.ts'
import {
  addFailureFields,
  createReadOnlyFields,
  type ParameterTypes,
  requireParameters,
  requireSheetConfirmation,
} from './sheet.ts'

const PREPAY_PARAMETERS: ParameterTypes = {
  timeStamp: 'String',
  nonceStr: 'String',
  package: 'String',
  paySign: 'String',
}
/** `signData` is JSON text. */
const SIGNED_PARAMETERS: ParameterTypes = {
  mode: 'String',
  signData: 'String',
  paySig: 'String',
  signature: 'String',
}

const SIGNATURE_FIELDS = ['timeStamp', 'nonceStr', 'signType', 'paySign', 'paySig', 'signature']

const PAY_LABEL = { zh: '确认支付', en: 'Pay' }
const CONFIRM_LABEL = { zh: '确认', en: 'Confirm' }

/** Only WeChat Pay knows an order's amount, so the sheet shows only the options that identify the order. */
const createPaymentHandler =
  (
    title: Translation,
    parameters: ParameterTypes = {},
    confirm = PAY_LABEL,
    result: JsonObject = {},
  ): DeviceHandlers[string] =>
  async (options, context) => {
    requireParameters(options, parameters)
    await requireSheetConfirmation(context, {
      title,
      content: {
        zh: '不会扣款，商户也不会收到通知。',
        en: 'No money moves, and the merchant is not notified.',
      },
      confirm,
      fields: createReadOnlyFields(options).filter(({ name }) => !SIGNATURE_FIELDS.includes(name)),
      failures: ['支付验证签名失败', 'no permission', 'access denied'],
    })
    return result
  }

const getErrorCode = (reason: string, codes: { cancel?: number; parameter: number; other: number }) =>
  reason === 'cancel' ? codes.cancel : reason.startsWith('parameter error') ? codes.parameter : codes.other

export const paymentHandlers: DeviceHandlers = {
  requestPayment: createPaymentHandler({ zh: '微信支付', en: 'WeChat Pay' }, PREPAY_PARAMETERS),
  requestOrderPayment: createPaymentHandler({ zh: '微信支付', en: 'WeChat Pay' }, PREPAY_PARAMETERS),
  requestVirtualPayment: addFailureFields(
    (reason) => ({ errCode: getErrorCode(reason, { cancel: -2, parameter: 1001, other: -1 }) }),
    createPaymentHandler({ zh: '虚拟支付', en: 'Virtual payment' }, SIGNED_PARAMETERS),
  ),
  requestCommonPayment: addFailureFields(
    (reason) => ({ errno: getErrorCode(reason, { parameter: 702001, other: 1000 }) }),
    createPaymentHandler({ zh: '通用支付', en: 'Business payment' }, SIGNED_PARAMETERS),
  ),
  requestJointPayment: createPaymentHandler({ zh: '联合支付', en: 'Joint payment' }),
  openPublicServicePayment: createPaymentHandler({ zh: '生活缴费', en: 'Public service payment' }),
  verifyPaymentPassword: createPaymentHandler(
    { zh: '验证支付密码', en: 'Verify your payment password' },
    {},
    CONFIRM_LABEL,
  ),
  requestMerchantTransfer: createPaymentHandler(
    { zh: '确认收款', en: 'Accept a transfer' },
    { mchId: 'String', package: 'String' },
    CONFIRM_LABEL,
  ),
  openBusinessView: createPaymentHandler(
    { zh: '微信支付服务', en: 'WeChat Pay service' },
    { businessType: 'String' },
    CONFIRM_LABEL,
    {
      extraData: {},
    },
  ),
}
