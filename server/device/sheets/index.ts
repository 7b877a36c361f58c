import type { DeviceHandlers } from '../handlers.ts'
import { identityHandlers } from './identity.ts'
import { mediaHandlers } from './media.ts'
import { panelHandlers } from './panels.ts'
import { paymentHandlers } from './payment.ts'
import { permissionHandlers, subscriptionHandlers } from './permissions.ts'
import { locationHandlers, pickerHandlers } from './pickers.ts'

/** The handlers of the APIs for which WeChat shows a sheet. */
export const sheetHandlers: DeviceHandlers = {
  ...identityHandlers,
  ...locationHandlers,
  ...mediaHandlers,
  ...panelHandlers,
  ...paymentHandlers,
  ...permissionHandlers,
  ...pickerHandlers,
  ...subscriptionHandlers,
}
