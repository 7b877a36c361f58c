import { hash } from 'node:crypto'
import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import type { RealmKind } from '../../../protocol/realm/realm.ts'
import type { DeviceSettings } from '../../../protocol/wx/device.ts'
import { type DialogRequest, findPresetResponse } from '../../../protocol/wx/dialog.ts'
import { WxFailure } from '../../device/failure.ts'
import { handleDeviceRequest } from '../../device/handlers.ts'
import { runMock } from '../../device/mocks.ts'
import type { Cloud } from '../cloud/cloud.ts'
import type { RuntimeContext } from './context.ts'
import { getSourceLocation } from './diagnostics.ts'

/** Creates the callbacks with which one `wx` call opens dialogs and records permissions. */
function createDialogHandlers(context: RuntimeContext, owner: string, api: string, signal: AbortSignal) {
  const { project, log, dialogs, answers = {} } = context
  return {
    showDialog(question: DialogRequest) {
      const presetResponse = findPresetResponse([answers, project.config.answers ?? {}], api, question)
      const request = question.kind === 'sheet' ? { ...question, api } : question
      return dialogs.requestDialog(owner, signal, request, presetResponse, api)
    },
    grantedConsents: log.transcript.granted,
    grantConsent: (permission: string) => dialogs.grantPermission(permission),
    updatePermissions(changes: DeviceSettings['permissions']) {
      const device = { ...log.device, permissions: { ...log.device.permissions, ...changes } }
      if (JSON.stringify(device) !== JSON.stringify(log.device)) log.append({ type: 'device', device })
    },
  }
}

interface WxRequestDependencies {
  context: RuntimeContext
  cloud: Cloud
}

/** Logs a `wx` request from a realm, and starts executing it. */
export function handleWxRequest(
  dependencies: WxRequestDependencies,
  realm: RealmKind,
  owner: string,
  request: EffectByType<'request'>,
): void {
  const { log, network } = dependencies.context
  const { id, api, options } = request
  const mock = network.mocks?.matchCall(api, options)
  log.append({ type: 'wx', realm, owner, id, api, options, ...(mock && { mocked: true }) })
  executeWxRequest(dependencies, realm, owner, request, mock)
}

export function executeWxRequest(
  { context, cloud }: WxRequestDependencies,
  realm: RealmKind,
  owner: string,
  { id, api, options, ...origin }: EffectByType<'request'>,
  mock?: Parameters<typeof runMock>[0],
): void {
  const { project, log, network, files, operations } = context
  operations.startRequest(realm, owner, id, async (signal) => {
    context.traffic.registerSender(signal, owner, () => getSourceLocation(project, origin))
    try {
      // A request must not be sent before its event is stored.
      if (log.backlog.failure) await log.backlog.runWhenStored(async () => signal.throwIfAborted())
      if (mock) return { ok: true, value: await runMock(mock, signal) }
      return {
        ok: true,
        value: await handleDeviceRequest(api, options, {
          device: log.device,
          createUniqueHex: () => hash('sha256', [log.start.seed, realm, owner, id].join()),
          network,
          files,
          project,
          signal,
          callCloud: () => cloud.handleRequest(api, options, { realm, owner, signal }),
          now: () => log.now(),
          ...createDialogHandlers(context, owner, api, signal),
        }),
      }
    } catch (error) {
      const advice = error instanceof WxFailure && !signal.aborted && error.advice
      if (advice)
        log.addDiagnostic(
          owner,
          createDiagnostic(advice.code, advice.message, getSourceLocation(project, origin)),
        )
      return { ok: false, value: { ...Object(error).fields, reason: Object(error).message } }
    }
  })
}
