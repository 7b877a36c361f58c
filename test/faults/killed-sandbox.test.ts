import { once } from 'node:events'
import { expect, onTestFinished, test, vi } from 'vitest'
import { SandboxProcess } from '../../sandbox/host/process.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  startConversation,
} from '../support/conversation.ts'
import { createActionPage, startWithPages } from '../support/pages.ts'
import { createProjectFiles } from '../support/project.ts'
import { getSandboxChild, interceptMessage, startChatWithReceipt } from './sandbox-process.ts'

async function killSandbox(chat) {
  const child = await getSandboxChild(chat)
  child.ref()
  child.kill('SIGKILL')
  await once(child, 'exit')
}

/** Kills the sandbox process when the next message for which `matches` is true is sent to it. */
const killOnMessage = (chat, matches) => interceptMessage(chat, matches, (child) => child.kill('SIGKILL'))

const counter = {
  wxml: '<view bindtap="add">Count {{n}}</view>',
  js: 'Page({ data: { n: 0 }, add() { this.setData({ n: this.data.n + 1 }) } })',
}

test('when the sandbox is killed while idle, a card keeps its state and no request is repeated', async () => {
  const { chat, orders } = await startChatWithReceipt()
  await killSandbox(chat)
  await chat.tap('Receipt a')
  expect(chat.visibleText()).toContain('2 taps')
  expect(getResultText(await chat.callInterface('list'))).toBe('["a"]')
  expect(orders).toEqual(['a'])
})

test.each([
  ['a tap', ({ delivery }) => delivery?.type === 'event'],
  ['the replay that a tap needs', ({ delivery }) => delivery?.type === 'mount'],
])('when the sandbox is killed during %s, the card keeps its state', async (_, matches) => {
  const { chat } = await startChatWithReceipt()
  chat.releaseIsolates()
  await killOnMessage(chat, matches)
  await chat.tap('Receipt a')
  expect(chat.transcript.getCard('card-1').failure).toBeUndefined()
  expect(chat.visibleText()).toContain('2 taps')
})

test('a card that crashes the process twice fails, and the conversation continues', async () => {
  const { chat } = await startChatWithReceipt()
  const { sendRequest } = SandboxProcess.prototype
  const spy = vi
    .spyOn(SandboxProcess.prototype, 'sendRequest')
    .mockImplementation(async function (op, parameters) {
      if (parameters.delivery?.type === 'event') (await this.child).kill('SIGKILL')
      return sendRequest.call(this, op, parameters)
    })
  onTestFinished(() => spy.mockRestore())
  await chat.tap('Receipt a')
  expect(getDiagnosticCodes(chat.transcript.getCard('card-1'))).toEqual(['sandbox-died'])
  await chat.callInterface('order', { id: 'b' })
  expect(chat.visibleText()).toContain('Receipt b')
})

test('when the sandbox is killed during a mount, the turn ends with that card', async () => {
  const { chat, orders } = await startChatWithReceipt()
  await attachScriptedModel(chat)
  await killOnMessage(chat, ({ delivery }) => delivery?.type === 'mount')
  await chat.sendMessage('call order {"id":"b"}')
  expect(getLastTurnEnd(chat).outcome).toBe('done')
  expect(chat.visibleText()).toContain('Receipt b')
  expect(orders).toEqual(['a', 'b'])
})

test('an open page keeps its state when the sandbox is killed while idle or during a tap', async () => {
  const { chat, home } = await startWithPages({ home: counter })
  await home()
  await chat.tap('Count')
  await killSandbox(chat)
  await chat.tap('Count')
  await killOnMessage(chat, ({ delivery }) => delivery?.type === 'event')
  await chat.tap('Count')
  expect(chat.visibleText()).toContain('Count 3')
})

test("a page's open dialog still accepts a response", async () => {
  const ask = "wx.showModal({ title: 'Sure?', success: log })"
  const { chat, home, logged } = await startWithPages({ home: createActionPage('home', { ask }) })
  await home()
  await chat.tap('ask')
  logged()
  await killSandbox(chat)
  chat.input.respondToDialog(chat.transcript.prompts[0].id, { choice: 0 })
  await chat.waitUntilInteractive()
  expect(logged()).toEqual(['showModal:ok'])
})

test('a call that waits for a dialog fails, and its dialog closes', async () => {
  const code = '() => wx.chooseAddress()'
  const files = createProjectFiles({ apis: { ask: { code } } })
  files['app.json'].requiredPrivateInfos = ['chooseAddress']
  const chat = await startConversation(files, { profile: '2026-06' })
  const calling = chat.callInterface('ask')
  await expect.poll(() => chat.transcript.prompts).toHaveLength(1)
  await killSandbox(chat)
  expect(getDiagnosticCodes(await calling)).toContain('sandbox-died')
  expect(chat.transcript.prompts).toEqual([])
})

test('when the sandbox is killed during argument validation, invalid arguments are still rejected', async () => {
  const inputSchema = { type: 'object', properties: { n: { type: 'number' } } }
  const chat = await startConversation(
    createProjectFiles({ apis: { take: { code: `() => ${createResultSource(1)}`, inputSchema } } }),
  )
  await attachScriptedModel(chat)
  await killOnMessage(chat, ({ op }) => op === 'validate')
  await chat.sendMessage('call take {"n":"many"}')
  expect(getDiagnosticCodes(chat.transcript.getCall('call-1'))).toEqual(['bad-arguments'])
})
