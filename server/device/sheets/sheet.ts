import type { LocalizedText } from '../../../protocol/i18n.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { DialogField } from '../../../protocol/wx/dialog.ts'
import { WxFailure } from '../failure.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'

export interface Sheet {
  title: LocalizedText
  content?: LocalizedText
  confirm?: LocalizedText
  cancel?: LocalizedText
  fields?: DialogField[]
  /** Reasons for which the API fails on a device. The first is the usual one. */
  failures?: string[]
}

export type SheetValues = Record<string, string>

export const formatFieldValue = (value: unknown): string =>
  typeof value === 'object' && value ? JSON.stringify(value) : String(value ?? '')

export const createSheetField = (name: string, label: LocalizedText, value: unknown = ''): DialogField => ({
  name,
  label,
  value: formatFieldValue(value),
})

/** Creates read-only fields that display the caller's `options`. */
export const createReadOnlyFields = (options: JsonObject, names = Object.keys(options)): DialogField[] =>
  names
    .filter((name) => options[name] !== undefined)
    .map((name) => ({ name, label: name, value: formatFieldValue(options[name]), type: 'fixed' }))

/** Resolves with the field values, or undefined if the user cancels. Rejects if the user selects a failure. */
export async function showSheet(
  { showDialog }: DeviceContext,
  sheet: Sheet,
): Promise<SheetValues | undefined> {
  const { confirm = { zh: '确定', en: 'OK' }, cancel = { zh: '取消', en: 'Cancel' }, ...rest } = sheet
  const { choice, values } = await showDialog({
    kind: 'sheet',
    failures: ['system error'],
    ...rest,
    choices: [{ label: confirm }],
    cancel: { label: cancel },
  })
  return choice === undefined ? undefined : (values ?? {})
}

/** Like `showSheet`, but fails with `cancelReason` if the user cancels. */
export async function requireSheetConfirmation(
  context: DeviceContext,
  sheet: Sheet,
  cancelReason = 'cancel',
) {
  const values = await showSheet(context, sheet)
  if (values) return values
  throw new WxFailure(cancelReason)
}

export const createParameterFailure = (reason: string) =>
  new WxFailure(reason, {
    code: 'parameter-invalid',
    message: `A wx call failed before it asked the user: ${reason}`,
  })

/** Wraps `handler` so that its failures have the fields that the typings list for each reason, such as `errCode`. */
export const addFailureFields =
  (getFields: (reason: string) => JsonObject, handler: DeviceHandlers[string]): DeviceHandlers[string] =>
  async (options, context) => {
    try {
      return await handler(options, context)
    } catch (error) {
      if (!(error instanceof WxFailure)) throw error
      throw new WxFailure(error.message, error.advice, getFields(error.message))
    }
  }

export type ParameterTypes = Record<string, 'String' | 'Number' | 'Object' | 'Array'>

const getTypeName = (value: unknown) => Object.prototype.toString.call(value).slice('[object '.length, -1)

/** Throws with the base library's message if an option has the wrong type. */
export function requireParameters(options: JsonObject, parameters: ParameterTypes): void {
  const errors = Object.entries(parameters)
    .filter(([name, type]) => getTypeName(options[name]) !== type)
    .map(([name, type]) => `parameter.${name} should be ${type} instead of ${getTypeName(options[name])};`)
  if (errors.length) throw createParameterFailure(`parameter error: ${errors.join('')}`)
}
