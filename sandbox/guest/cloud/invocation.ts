import type { JsonObject } from '../../../protocol/json.ts'
import { CLOUD_ENV, type CloudTask } from '../../../protocol/wx/cloud.ts'
import { parse, stringify } from '../bridge.ts'
import { requireScript } from '../modules.ts'
import { realm } from '../realm.ts'

type Invocation = Extract<CloudTask, { kind: 'function' }>

/** Maps running invocations to their owners, oldest first. */
const invocations = new Map<Invocation, string>()
let lastInvocation: Invocation

/** Returns the newest invocation of `realm.owner`. A realm has no finer async context tracking. */
export const getCurrentInvocation = (): Invocation =>
  [...invocations].findLast(([, owner]) => owner === realm.owner)?.[0] ?? lastInvocation

export async function invokeCloudFunction(task: Invocation, requestID: string): Promise<JsonObject> {
  const { name, entry, event, caller } = task
  lastInvocation = task
  invocations.set(task, realm.owner)
  try {
    const { main } = Object(requireScript(entry))
    if (typeof main !== 'function')
      throw new Error(`${entry} exports no main. Write exports.main = async (event) => {…}`)
    const userInfo = { appId: caller.appId, openId: caller.openId }
    const context = { function_name: name, namespace: CLOUD_ENV, request_id: requestID }
    const result = await main({ ...event, userInfo }, context)
    return { result: parse(stringify(result) ?? 'null'), requestID }
  } finally {
    invocations.delete(task)
  }
}
