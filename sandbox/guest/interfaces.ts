import { resolveHandoff, runInterfaceCall } from './interfaces/call.ts'
import { createSkill, registerAPI } from './interfaces/registry.ts'
import { sharedModelContext } from './model-context.ts'
import { runRealm } from './realm.ts'
import { installWx } from './wx/index.ts'

/** The base library also exposes contexts in atomic interfaces, where they are bound to no card. */
const createUnboundContext = () => ({ on() {}, off() {} })

runRealm(() => {
  installWx('interface', {
    ...sharedModelContext,
    createSkill,
    registerAPI,
    getContext: createUnboundContext,
    getViewContext: createUnboundContext,
  })
  return { call: runInterfaceCall, handoff: resolveHandoff }
})
