import type { JsonObject } from '../../protocol/json.ts'
import type { Device } from '../../protocol/wx/device.ts'
import type { DialogRequest, DialogResponse as UserAnswer } from '../../protocol/wx/dialog.ts'
import type { Project } from '../project/project.ts'
import { dialogHandlers, privacyHandlers } from './dialogs.ts'
import { WxFailure } from './failure.ts'
import type { DeviceFileManager } from './files.ts'
import { getImageInfo } from './files.ts'
import { hardwareHandlers } from './hardware.ts'
import { createCallMock, formatMockAdvice } from './mocks.ts'
import type { Network } from './network.ts'
import {
  networkStateHandlers,
  requireConnection,
  toHttpRequest,
  toRequestResult,
  transferHandlers,
} from './network-apis.ts'
import { sheetHandlers } from './sheets/index.ts'
import { socketHandlers } from './sockets/index.ts'

export interface DeviceContext {
  device: Device
  network: Network
  files: DeviceFileManager
  project: Pick<Project, 'readAsset' | 'privateInfos' | 'root' | 'absent' | 'cloud' | 'settingsDirectory'>
  /** Returns hexadecimal digits that differ on each call, derived from the conversation's seed. */
  createUniqueHex(): string
  /** Aborted when the caller cancels the call. */
  signal: AbortSignal
  /** Shows a dialog to the user. Rejects with a `WxFailure` if the call is canceled. */
  showDialog(request: DialogRequest): Promise<UserAnswer>
  /** Returns the cloud's result for this call, or undefined if it is not a cloud API. */
  callCloud(): JsonObject | Promise<JsonObject> | undefined
  /** The consents that the user has granted so far. */
  grantedConsents: ReadonlySet<string>
  grantConsent(permission: string): void
  updatePermissions(changes: Device['permissions']): void
  now(): number
}

type DeviceHandler = (options: JsonObject, context: DeviceContext) => JsonObject | Promise<JsonObject>

export type DeviceHandlers = Record<string, DeviceHandler>

const returnEmptyResult: DeviceHandler = () => ({})

/** The handlers of the APIs that may show a dialog. */
export const DIALOG_API_HANDLERS: DeviceHandlers = { ...dialogHandlers, ...privacyHandlers, ...sheetHandlers }

/** The host side of each asynchronous `wx` API that mpsim simulates. */
export const DEVICE_HANDLERS: DeviceHandlers = {
  ...DIALOG_API_HANDLERS,
  ...networkStateHandlers,
  ...transferHandlers,
  ...socketHandlers,
  ...hardwareHandlers,
  async request(options, { device, network, signal }) {
    const response = await network.fetch({ ...toHttpRequest(options, device.appId), signal })
    return toRequestResult(response, options)
  },
  login: (_, { createUniqueHex }) => ({ code: `mpsim${createUniqueHex().slice(0, 27)}` }),
  checkSession: returnEmptyResult,
  getImageInfo,
  vibrateShort: returnEmptyResult,
  vibrateLong: returnEmptyResult,
}

/** Rejects with a `WxFailure`. */
export async function handleDeviceRequest(
  api: string,
  options: JsonObject,
  context: DeviceContext,
): Promise<JsonObject> {
  requireConnection(api, context.device)
  if (Object.hasOwn(DEVICE_HANDLERS, api)) return (DEVICE_HANDLERS[api] as DeviceHandler)(options, context)
  const cloudResult = context.callCloud()
  if (cloudResult) return cloudResult
  throw new WxFailure('not simulated by mpsim', {
    code: 'api-not-simulated',
    message: `mpsim does not simulate wx.${api}, so the call failed. A device has it. ${formatMockAdvice({ ...createCallMock(api, options), result: {} })}`,
  })
}
