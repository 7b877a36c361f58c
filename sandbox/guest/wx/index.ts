import type { JsonObject } from '../../../protocol/json.ts'
import {
  API_CONTEXT_LABELS,
  type ApiContext,
  getApiAvailability,
  listAvailableApis,
  TIMER_CONTEXTS,
} from '../../../protocol/platform/apis.ts'
import { reportRealmDiagnostic } from '../bridge.ts'
import { timers } from '../pending-callbacks.ts'
import { realm } from '../realm.ts'
import { cloudApis } from './cloud/index.ts'
import { createAsyncApi, createStubObject, LISTENER_API_PATTERN, sendDeviceRequest } from './convention.ts'
import { fileApis } from './files/index.ts'
import { rawSocketApis, socketApis } from './sockets.ts'
import { storageApis } from './storage.ts'
import { networkStateApis, systemApis } from './system.ts'
import { taskApis } from './tasks.ts'
import { toastApis } from './toast.ts'

/** The APIs implemented inside the realm. All others are requests to the simulated device. */
export const SHARED_REALM_APIS: JsonObject = {
  ...networkStateApis,
  ...storageApis,
  ...cloudApis,
  ...systemApis,
  ...taskApis,
  ...socketApis,
  ...rawSocketApis,
  ...fileApis,
  ...toastApis,
}

const MANAGER_API_PATTERN = /^(create(?!BLE)|get(?!UserCrypto)\w+Manager$|getPerformance$)/

function createWxMember(name: string): unknown {
  if (name in SHARED_REALM_APIS) return SHARED_REALM_APIS[name]
  // The simulated device emits none of these events.
  if (LISTENER_API_PATTERN.test(name)) return () => {}
  if (MANAGER_API_PATTERN.test(name)) return () => createStubObject(`wx.${name}()`)
  if (name !== 'getUserCryptoManager')
    return createAsyncApi(name, (options, settle) => sendDeviceRequest(name, options, settle))
  return () => {
    reportRealmDiagnostic('api-not-simulated', `mpsim does not simulate wx.${name}, so it threw.`)
    throw new Error(`${name}:fail not simulated by mpsim`)
  }
}

/** Real code feature-tests a member and then throws its own error, so report the profile that has the member. */
function createMissingMemberReporter(context: ApiContext): object {
  return new Proxy(
    {},
    {
      get(target, name, receiver) {
        const { profile } = getApiAvailability(String(name), context)
        if (profile) {
          const message = `wx.${String(name)} does not exist inside ${API_CONTEXT_LABELS[context]}`
          reportRealmDiagnostic('api-in-other-profile', `${message}. It does with --profile ${profile}.`)
        }
        return Reflect.get(target, name, receiver)
      },
    },
  )
}

/** `realmApis` contains the members that only this kind of realm implements. */
export function installWx(context: ApiContext, modelContext: object, realmApis: JsonObject = {}): JsonObject {
  const wx: JsonObject = { modelContext }
  for (const name of listAvailableApis(context, realm.setup.profile)) {
    const namespaces = name.split('.')
    const memberName = namespaces.pop() as string
    let parent = wx
    for (const namespace of namespaces) {
      parent[namespace] ??= {}
      parent = parent[namespace] as JsonObject
    }
    parent[memberName] = realmApis[name] ?? createWxMember(name)
  }
  Object.setPrototypeOf(wx, createMissingMemberReporter(context))
  Object.assign(globalThis, { wx }, TIMER_CONTEXTS.includes(context) && timers)
  return wx
}
