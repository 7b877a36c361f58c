import type { JsonObject } from '../../protocol/json.ts'
import type { CloudTask } from '../../protocol/wx/cloud.ts'
import { describeThrownValue, emitEffect } from './bridge.ts'
import { applyClientIdentity, executeDatabaseRequest } from './cloud/database/engine.ts'
import { installNodeEnvironment } from './cloud/environment.ts'
import { invokeCloudFunction } from './cloud/invocation.ts'
import { randomUUID } from './cloud/node/crypto.ts'
import { runRealm } from './realm.ts'

async function runCloudTask(task: CloudTask): Promise<JsonObject> {
  if (task.kind === 'function') return invokeCloudFunction(task, randomUUID())
  const { request, caller } = task
  return executeDatabaseRequest(
    caller.source === 'wx_client' ? applyClientIdentity(request, caller.openId) : request,
  )
}

runRealm(() => {
  installNodeEnvironment()
  return {
    serve({ id, task }) {
      runCloudTask(task).then(
        (value) => emitEffect({ type: 'served', id, value }),
        (error) => {
          const { message, stack, place } = describeThrownValue(error)
          emitEffect({ type: 'not-served', id, message, stack, place })
        },
      )
    },
  }
})
