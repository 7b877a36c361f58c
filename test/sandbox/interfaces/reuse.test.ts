import { expect, test } from 'vitest'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

/** Runs each of `codes` in its own conversation, sequentially, so that they reuse one isolate. */
async function runSequentially(...codes: string[]) {
  const calls = []
  for (const code of codes) {
    const conversation = await startConversation(createProjectFiles({ apis: { run: { code } } }))
    calls.push(await conversation.callInterface('run'))
    await conversation.close()
  }
  return calls
}

test('a conversation sees no state from the previous one', async () => {
  const readMarks = '[globalThis.mark, {}.mark, wx.mark, wx.getStorageSync("mark")].join("")'
  const writeMarks = 'globalThis.mark = Object.prototype.mark = wx.mark = 1; wx.setStorageSync("mark", 1)'
  const code = `() => { const seen = ${readMarks}; ${writeMarks}; return ${createResultSource(`seen + '|' + ${readMarks}`)} }`
  expect((await runSequentially(code, code, code)).map(getResultText)).toEqual(['|1111', '|1111', '|1111'])
})

test('each conversation has the whole memory limit, and no more', async () => {
  const createAllocationSource = (mb) =>
    `() => { globalThis.held = Array.from({ length: ${mb} }, () => new Uint8Array(2 ** 20)); return ${createResultSource(1)} }`
  const calls = await runSequentially(
    createAllocationSource(1),
    createAllocationSource(100),
    createAllocationSource(100),
    createAllocationSource(1),
    createAllocationSource(200),
  )
  expect(calls.map(({ result }) => Boolean(result.failed))).toEqual([false, false, false, false, true])
  expect(getDiagnosticCodes(calls[4])).toHaveLength(1)
})
