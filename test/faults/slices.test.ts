import { afterEach, expect, test, vi } from 'vitest'
import { Runtime } from '../../server/conversation/runtime/runtime.ts'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../support/conversation.ts'
import { createProjectFiles } from '../support/project.ts'

const SLICE_MS = 400

afterEach(() => vi.restoreAllMocks())

/** Starts a realm whose `run` interface executes `body`, and then reduces its time slice to `SLICE_MS`. */
async function startWithHandlerBody(body) {
  const apis = {
    run: { code: `() => { ${body}; return ${createResultSource("'ran'")} }` },
    ok: { code: `() => ${createResultSource("'ok'")}` },
  }
  const chat = await startConversation({ ...createProjectFiles({ apis }), 'skills/demo/late.js': '' })
  await chat.callInterface('ok')
  vi.spyOn(Runtime.prototype, 'getTimeSliceMs').mockReturnValue(SLICE_MS)
  return chat
}

test.each([
  ['polls storage', "while (!wx.getStorageSync('token'));"],
  ['retries one require', "for (;;) try { require('./absent') } catch {}"],
  ['requires ever new names', "for (let i = 0; ; i++) try { require('./absent' + i) } catch {}"],
  ['is in the getter of a rejected value', 'Promise.reject({ get message() { for (;;); } })'],
])("a loop that %s, where isolated-vm's timeout does not run, is ended", async (_, body) => {
  const chat = await startWithHandlerBody(body)
  expect(getDiagnosticCodes(await chat.callInterface('run'))).toContain('endless-loop')
  vi.restoreAllMocks()
  expect(getResultText(await chat.callInterface('ok'))).toBe('ok')
})

test('a slow compilation does not count against the slice', async () => {
  const looping = await startWithHandlerBody("while (!wx.getStorageSync('token'));")
  vi.restoreAllMocks()
  const chat = await startWithHandlerBody("require('/skills/demo/late.js')")
  const resource = chat.project.loadResource.bind(chat.project)
  const loopCodes = []
  // The compilation lasts until the watchdog has ended a delivery that started later.
  vi.spyOn(chat.project, 'loadResource').mockImplementation(async (...query) => {
    loopCodes.push(...getDiagnosticCodes(await looping.callInterface('run')))
    return resource(...query)
  })
  expect(getResultText(await chat.callInterface('run'))).toBe('ran')
  expect(loopCodes).toContain('endless-loop')
})
