import { expect, test } from 'vitest'
import { getVisibleText, tapText } from '../../../server/driver/headless-driver.ts'
import { populateMissingKeys } from '../../../server/features/backends/missing-keys.ts'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const READ_API = { code: `async () => ${createResultSource('token')}` }
const startWithFiles = (files, index = '') =>
  startConversation(
    createProjectFiles({
      apis: { read: READ_API },
      index: `globalThis.token = wx.getStorageSync('token');${index}`,
      files,
    }),
  )
const listMissingKeyDiagnostics = (call) =>
  call.diagnostics.filter(({ code }) => code === 'storage-key-missing')

test.each([
  `wx.setStorageSync('token', 1)`,
  `wx.setStorage({ data: 1, key: "token" })`,
  `const KEY = 'token'; wx.setStorageSync(KEY, 1)`,
  `const { TOKEN } = require('./keys'); wx.setStorageSync(TOKEN, 1)`,
  `import keys from './keys.js'; uni.setStorageSync(keys.TOKEN, 1)`,
  `storage.set('token', 'https://a.test')`,
])('the write in %s is reported once', async (code) => {
  const conversation = await startWithFiles({
    'lib/auth.ts': `/* wx.setStorageSync('token', 0)\n*/\n${code}`,
    'lib/keys.js': `module.exports = { TOKEN: 'token' }`,
  })
  expect(listMissingKeyDiagnostics(await conversation.callInterface('read'))).toMatchObject([
    { severity: 'info', file: 'skills/demo/index.js', message: expect.stringContaining('at lib/auth.ts:3,') },
  ])
  await conversation.developer.resetRuntime()
  expect(listMissingKeyDiagnostics(await conversation.callInterface('read'))).toEqual([])
})

const APP_FILES = { 'app.js': `App({ onLaunch() { wx.setStorageSync('token', 'yes') } })` }

test.each([
  [
    'nothing writes',
    { 'app.js': `const a = { key: 'token' }; const set = (key) => wx.setStorageSync(key, 1)` },
    '',
  ],
  ['the skill may write', APP_FILES, `const logIn = () => wx.setStorageSync('token', 1)`],
  [
    'a module of the skill may write',
    { 'skills/auth.js': `() => wx.setStorageSync('token', 1)` },
    `require('../auth')`,
  ],
  ['the skill then writes by a computed name', APP_FILES, `wx.setStorageSync(['to', 'ken'].join(''), 1)`],
])('a key that %s produces no diagnostic', async (_, files, index) => {
  expect(getDiagnosticCodes(await (await startWithFiles(files, index)).callInterface('read'))).toEqual([])
})

test('after populateMissingKeys, the skill restarts and finds the key', async () => {
  const conversation = await startWithFiles(APP_FILES)
  const { call } = await conversation.callInterface('read')
  expect(await populateMissingKeys(conversation, call.id, new AbortController().signal)).toEqual([])
  expect(conversation.transcript.screen).toBeUndefined()
  expect(getResultText(await conversation.callInterface('read'))).toBe('yes')
})

test('populateMissingKeys waits for the tap that writes the key', async () => {
  const conversation = await startWithFiles({
    'app.js': 'App({})',
    'pages/index/index.js': `Page({ logIn() { wx.setStorageSync('token', 'tapped') } })`,
    'pages/index/index.wxml': '<button bindtap="logIn">Log in</button>',
  })
  const visit = populateMissingKeys(
    conversation,
    (await conversation.callInterface('read')).call.id,
    new AbortController().signal,
  )
  await expect.poll(() => getVisibleText(conversation), { timeout: 20_000 }).toContain('Log in')
  await tapText(conversation, 'Log in')
  await visit
  expect(getResultText(await conversation.callInterface('read'))).toBe('tapped')
})
