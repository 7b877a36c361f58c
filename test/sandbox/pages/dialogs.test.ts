import { expect, test } from 'vitest'
import { closePages } from '../../../server/driver/headless-driver.ts'
import {
  attachScriptedModel,
  getDiagnosticCodes,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { createDialogProjectFiles } from '../../support/dialogs.ts'

async function runOnTap(code, extraFiles) {
  const chat = await startConversation(createDialogProjectFiles({ Run: code }, extraFiles))
  await chat.input.openEntryPoint({ kind: 'home' })
  await chat.tap('Run')
  return chat
}

const readResult = (chat) => JSON.parse(chat.visibleText().split('\n').at(-1))
const listConsentCards = (chat) => chat.transcript.items.filter(({ type }) => type === 'prompt')

const MODAL = `wx.showModal({ title: 'Delete?', content: 'For good' })`
const SHEET = `wx.showActionSheet({ itemList: ['Tea', 'Coffee'] })`

test.each([
  [MODAL, '确定', { errMsg: 'showModal:ok', confirm: true, cancel: false, content: null }],
  [MODAL, 'Cancel', { errMsg: 'showModal:ok', confirm: false, cancel: true, content: null }],
  [SHEET, 'Coffee', { errMsg: 'showActionSheet:ok', tapIndex: 1 }],
  [SHEET, '取消', { errMsg: 'showActionSheet:fail cancel' }],
  [`wx.previewImage({ urls: ['/a.png'] })`, '关闭', { errMsg: 'previewImage:ok' }],
  ['wx.requirePrivacyAuthorize()', '同意', { errMsg: 'requirePrivacyAuthorize:ok' }],
  ['wx.requirePrivacyAuthorize()', '拒绝', { errMsg: expect.stringContaining(':fail privacy permission') }],
])('%s, answered with %s', async (code, label, expected) => {
  const chat = await runOnTap(code)
  await chat.tap(label)
  expect(readResult(chat)).toEqual(expected)
})

test("a modal hides the page, and an unmatched tap lists the modal's text", async () => {
  const chat = await runOnTap(MODAL)
  expect(chat.visibleText()).toBe('Delete?\nFor good\n确定\n取消')
  await expect(chat.tap('Run')).rejects.toThrow('the modal: Delete? | For good | 确定 | 取消')
})

test.each([
  [undefined, 'Old'],
  ['新的', '新的'],
])('an editable modal typed with %s gives %s', async (typed, content) => {
  const chat = await runOnTap(`wx.showModal({ editable: true, content: 'Old', confirmText: 'Save' })`)
  if (typed) await chat.type(typed)
  await chat.tap('Save')
  expect(readResult(chat)).toMatchObject({ confirm: true, content })
})

test.each([
  `wx.showModal({ confirmText: '一二三四五' })`,
  'wx.showActionSheet({ itemList: [] })',
  `wx.showActionSheet({ itemList: [...'1234567'] })`,
  'wx.showActionSheet({ itemList: [{}] })',
  'wx.previewImage({})',
])('%s fails with prompt-invalid', async (code) => {
  const chat = await runOnTap(code)
  expect(readResult(chat).errMsg).toContain(':fail ')
  expect(getDiagnosticCodes(chat.transcript.app)).toEqual(['prompt-invalid'])
})

test('an invalid response is rejected, and leaves the dialog open', async () => {
  const chat = await runOnTap(MODAL)
  expect(() => chat.input.respondToDialog('prompt-1', { choice: 1 })).toThrow('no choice at index 1')
  expect(() => chat.input.respondToDialog('prompt-2')).toThrow(
    expect.objectContaining({ code: 'dialog-not-open' }),
  )
  expect(chat.transcript.prompts).toHaveLength(1)
})

test('a dialog closes with the Mini Program that opened it', async () => {
  const chat = await runOnTap(MODAL)
  await closePages(chat)
  expect(chat.transcript.prompts).toEqual([])
})

test('hideLoading ends a toast too, unless it says noConflict', async () => {
  const chat =
    await runOnTap(`[wx.showLoading({ title: 'Wait', mask: true }), wx.showToast({ title: 'Done' }),
    wx.hideLoading({ noConflict: true }), wx.hideLoading()]`)
  expect(chat.events.filter(({ type }) => type === 'toast')).toMatchObject([
    { title: 'Wait', icon: 'loading', mask: true },
    { title: 'Done', icon: 'success', duration: 1500 },
    { duration: 0 },
  ])
})

test("a page's own agree button gives consent", async () => {
  const wxml = '<button open-type="agreePrivacyAuthorization">Run</button>'
  const chat = await runOnTap('0', { 'pages/index/index.wxml': wxml })
  expect(getResultText(await chat.callInterface('needs'))).toBe('false')
})

test('calls share one privacy card, whose agreements open half-screen, and consent persists', async () => {
  const chat = await startConversation(createDialogProjectFiles())
  await attachScriptedModel(chat)
  expect(getResultText(await chat.callInterface('needs'))).toBe('true')
  void chat.sendMessage('call login {} && login {}')
  await chat.tap('Terms')
  expect([chat.transcript.screen.form, chat.visibleText()]).toEqual([
    'half-screen',
    expect.stringContaining('Terms v2'),
  ])
  await chat.back()
  await chat.tap('同意')
  await chat.callInterface('login')
  await chat.callInterface('needs')
  expect(listCalls(chat).slice(1).map(getResultText)).toEqual(['true', 'true', 'true', 'false'])
  expect(listConsentCards(chat)).toMatchObject([
    { prompt: { question: { agreements: [{ name: 'Terms' }] } }, closed: { answer: { choice: 0 } } },
  ])
})

test('declining resolves with authorized: false', async () => {
  const chat = await startConversation(createDialogProjectFiles())
  const call = chat.callInterface('login')
  await chat.tap('拒绝')
  expect([getResultText(await call), getResultText(await chat.callInterface('needs'))]).toEqual([
    'false',
    'true',
  ])
})

test('the privacy card expires with its call, and the promise rejects', async () => {
  const chat = await startConversation(createDialogProjectFiles(), { timeoutMs: 1500 })
  expect(getDiagnosticCodes(await chat.callInterface('login'))).toEqual(['api-timeout'])
  await chat.waitUntilInteractive()
  expect(listConsentCards(chat)[0].closed).not.toHaveProperty('answer')
  expect(chat.storage.failure).toBe('"requestAgentPrivacyAuthorization:fail timeout"')
})

test('Stop cancels the privacy card', async () => {
  const chat = await startConversation(createDialogProjectFiles())
  void chat.callInterface('login')
  await chat.waitUntilInteractive()
  expect(chat.transcript.prompts).toHaveLength(1)
  chat.stopTurns()
  expect(chat.transcript.prompts).toEqual([])
})
