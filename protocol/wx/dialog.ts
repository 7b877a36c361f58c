import type * as z from 'zod/mini'
import type {
  dialogMediaItemSchema,
  dialogRequestSchema,
  dialogResponseSchema,
} from '../events/value-schemas.ts'

export type DialogRequest = z.infer<typeof dialogRequestSchema>
export type DialogResponse = z.infer<typeof dialogResponseSchema>
export type DialogChoice = DialogRequest['choices'][number]
export type DialogField = NonNullable<DialogRequest['fields']>[number]
export type DialogMediaItem = z.infer<typeof dialogMediaItemSchema>

export const FAIL_LABEL = { zh: '模拟失败', en: 'Fail' }
export const FAILURE_REASON_LABEL = { zh: '失败原因', en: 'Reason' }

export const listEditableFields = ({ fields = [] }: DialogRequest): DialogField[] =>
  fields.filter(({ type }) => type !== 'fixed')

export const isOverlayDialog = ({ kind }: DialogRequest): boolean => kind !== 'consent'

export const MAX_DIALOG_RESPONSE_LENGTH = 20_000

/** The duration of `showLoading`'s toast: the maximum timer delay. */
export const LOADING_TOAST_DURATION_MS = 2 ** 31 - 1

/** By API, by scope, or under `*` for all others: `confirm`, `cancel`, `fail` or `fail: REASON`. */
export type PresetResponses = Record<string, string>

export const PRESET_RESPONSE_PATTERN = /^(confirm|cancel|fail(: ?.+)?)$/

export const PRESET_RESPONSE_FORMS = 'confirm, cancel, fail or "fail: REASON"'

/** Returns the preset response to `request` from `api`, if any. Earlier `tables` take precedence. */
export function findPresetResponse(
  tables: PresetResponses[],
  api: string,
  request: DialogRequest,
): DialogResponse | undefined {
  const { scope, prelude, choices } = request
  const findPreset = (key: string) => tables.find((table) => Object.hasOwn(table, key))?.[key]
  const fallbackPreset = findPreset(api) ?? findPreset('*')
  const preset = (scope && findPreset(scope)) ?? (prelude && fallbackPreset ? 'confirm' : fallbackPreset)
  if (!preset || !choices.length) return undefined
  if (preset === 'confirm') return { choice: 0 }
  if (preset === 'cancel') return {}
  return { failure: preset.slice('fail:'.length).trim() }
}
