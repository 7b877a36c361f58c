import { expect } from 'vitest'
import { createRecording } from '../../server/features/recording/record.ts'
import { replayRecording } from '../../server/features/recording/replay.ts'
import { createResultSource, getResultText, startConversation } from './conversation.ts'
import { createProjectFiles } from './project.ts'

const PRELUDE = `
  const outcome = (call, options) => new Promise((complete) => { call({ ...options, complete }) })
  const USR = wx.env.USER_DATA_PATH
  const kept = (globalThis.kept ??= {})`

/** A conversation with an interface for each async body. They share `kept`, and `outcome` awaits a call. */
export async function startDeviceConversation(bodies: Record<string, string>, options = {}, files = {}) {
  const apis = Object.entries(bodies).map(([name, body]) => [
    name,
    {
      code: `async () => ${createResultSource(`JSON.stringify(await (async () => { ${PRELUDE}\n${body} })() ?? null)`)}`,
    },
  ])
  return startConversation(createProjectFiles({ apis: Object.fromEntries(apis), files }), options)
}

export async function callForJson(conversation, name = 'run') {
  const call = await conversation.callInterface(name)
  if (call.result.failed) throw new Error(getResultText(call))
  return JSON.parse(getResultText(call))
}

export const listItemDiagnostics = (conversation) =>
  conversation.transcript.items.flatMap(({ diagnostics = [] }) => diagnostics)

export async function expectToReplay(conversation) {
  expect(
    (await replayRecording(conversation.project, createRecording(conversation))).difference,
  ).toBeUndefined()
}
