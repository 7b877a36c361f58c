import type { JsonObject } from '../../protocol/json.ts'
import { API_GROUPS } from '../../protocol/platform/apis.ts'
import { HARDWARE_FAILURES } from '../../protocol/platform/hardware.ts'
import { WxFailure } from './failure.ts'
import type { DeviceHandlers } from './handlers.ts'
import { createCallMock, formatMockAdvice } from './mocks.ts'

/** Each API of absent hardware. Its listeners are accepted, and never called. */
export const ABSENT_HARDWARE = new Map(
  API_GROUPS.flatMap(({ group, names }) => {
    const hardware = HARDWARE_FAILURES[group]
    if (!hardware) return []
    return names.map((name) => {
      const [, absence = hardware.defaultFailure] =
        hardware.overrides.find(([pattern]) => pattern.test(name)) ?? []
      return [name, { group, absence }] as const
    })
  }),
)

export const hardwareHandlers: DeviceHandlers = Object.fromEntries(
  [...ABSENT_HARDWARE].map(([api, { group, absence }]) => [
    api,
    (options: JsonObject) => {
      if (!absence) return {}
      const { reason, ...fields } = absence
      const advice = formatMockAdvice({ ...createCallMock(api, options), result: {} })
      const message = `wx.${api} failed, since the simulated phone lacks the hardware (${group}). ${advice}`
      throw new WxFailure(reason, { code: 'hardware-absent', message }, fields)
    },
  ]),
)
