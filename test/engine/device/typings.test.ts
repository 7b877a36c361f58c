import { expect, test, vi } from 'vitest'
import { HANDSHAKE_GLOBAL } from '../../../protocol/realm/realm.ts'
import { FILE_ERRORS } from '../../../sandbox/guest/wx/files/errors.ts'
import { DEVICE_HANDLERS } from '../../../server/device/handlers.ts'
import { ABSENT_HARDWARE } from '../../../server/device/hardware.ts'
import { sheetHandlers } from '../../../server/device/sheets/index.ts'
import { startConversation } from '../../support/conversation.ts'
import { callForJson, startDeviceConversation } from '../../support/device.ts'
import { createDialogProjectFiles } from '../../support/dialogs.ts'
import {
  findTypeMismatches,
  getApiSignature,
  listRequiredMembers,
  TYPINGS,
} from '../../support/wx-typings.ts'

// A realm's modules look for their host as they load. Here only their tables are read.
vi.stubGlobal(HANDSHAKE_GLOBAL, { host: {} })
const { SHARED_REALM_APIS } = await import('../../../sandbox/guest/wx/index.ts')
const { APP_REALM_APIS } = await import('../../../sandbox/guest/app/apis.ts')

const SAMPLES = { number: 1, 'string[]': ['a'], 'any[]': ['a'], ExtInfoOption: {} }
const createRequiredOptions = (api) =>
  Object.fromEntries(
    listRequiredMembers(getApiSignature(api).options).map(([name, type]) => [name, SAMPLES[type] ?? 'a']),
  )

/** Makes each of `calls` from a page, and returns the return values or callback results. */
async function callFromPage(calls, presetResponse = 'confirm') {
  const files = createDialogProjectFiles({
    Go: `Promise.all(${JSON.stringify(calls)}.map(([api, options]) =>
      options ? new Promise((complete) => { wx[api]({ ...options, complete }) }) : wx[api]()
    )).then((all) => wx.setStorageSync('all', all.map((it) => JSON.stringify(it, (key, value) =>
      typeof value === 'function' ? 'function' : value))))`,
  })
  const app = { ...files['app.json'], requiredPrivateInfos: calls.map(([api]) => api) }
  const conversation = await startConversation(
    { ...files, 'app.json': app },
    { answers: { '*': presetResponse } },
  )
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.tap('Go')
  await vi.waitUntil(() => conversation.storage.all, 20_000)
  return JSON.parse(conversation.storage.all).map((json) => JSON.parse(json))
}

/**
 * These need a server, a file, a canvas or another page. The compiler checks the first three against the typings.
 */
const UNTESTED_APIS =
  /^(downloadFile|uploadFile|getImageInfo|navigateTo|canvas\w+|loadFontFace|create\w+|getFileSystemManager)$/

/** Members that the typings require but a device may omit. */
const ALLOWED_MISMATCHES = {
  'only on Android or a PC': /\.(abi|deviceAbi|PCKernelVersion)$/,
  'only in a plugin': /\.(plugin|tag)$/,
  'only for some ways in': /\.(forwardMaterials|hostExtraData|referrerInfo\.\w+)$/,
  'only when asked for': /\.subscriptionsSetting$|^showModal\.content$/,
  'only for a video, or a code of this Mini Program': /\.thumbTempFilePath$|^scanCode\.path$/,
  'a name and a list, by their own descriptions': /^(choosePoi\.city|chooseContact\.phoneNumberList)$/,
}

test('every result has the members that the typings require, of their types', async () => {
  const apis = Object.keys({ ...DEVICE_HANDLERS, ...SHARED_REALM_APIS, ...APP_REALM_APIS }).filter(
    (api) =>
      listRequiredMembers(getApiSignature(api).result).some(([name]) => name !== 'errMsg') &&
      !ABSENT_HARDWARE.has(api) &&
      !UNTESTED_APIS.test(api),
  )
  expect(apis.length).toBeGreaterThan(40)
  const results = await callFromPage(
    apis.map((api) => [api, getApiSignature(api).options && createRequiredOptions(api)]),
  )
  const mismatches = apis.flatMap((api, index) =>
    findTypeMismatches(results[index], getApiSignature(api).result, api),
  )
  expect(
    mismatches.filter((path) => !Object.values(ALLOWED_MISMATCHES).some((paths) => paths.test(path))),
  ).toEqual([])
})

test('a sheet fails without any option that the typings require', async () => {
  const calls = Object.keys(sheetHandlers).flatMap((api) =>
    Object.keys(createRequiredOptions(api)).map((name) => [
      api,
      { ...createRequiredOptions(api), [name]: undefined },
      name,
    ]),
  )
  expect(calls.length).toBeGreaterThan(30)
  const results = await callFromPage(calls)
  expect(
    calls.filter(([, , name], index) => !new RegExp(`fail .*${name}`, 'i').test(results[index].errMsg)),
  ).toEqual([])
})

test.each([
  ['requestVirtualPayment', {}, 'cancel', { errCode: -2 }],
  ['requestVirtualPayment', { mode: 1 }, 'confirm', { errCode: 1001 }],
  ['requestCommonPayment', {}, 'fail', { errno: 1000 }],
  ['requestSubscribeMessage', {}, 'fail', { errCode: 20004 }],
  ['requestSubscribeMessage', { tmplIds: [7] }, 'confirm', { errCode: 10004 }],
  ['requestSubscribeDeviceMessage', { tmplIds: [...'abcd'] }, 'confirm', { errCode: 20003 }],
  ['openOfficialAccountArticle', {}, 'cancel', { errMsg: 'openOfficialAccountArticle:ok', cancel: true }],
])('%s with %j and %s gives %j', async (api, options, presetResponse, expected) => {
  expect(
    await callFromPage([[api, { ...createRequiredOptions(api), ...options }]], presetResponse),
  ).toMatchObject([expected])
})

test('each file system and absent-hardware error code has the description in the typings', () => {
  const absences = [...ABSENT_HARDWARE.values()].filter(({ absence }) => absence?.errCode)
  const pairs = [
    ...Object.values(FILE_ERRORS),
    ...absences.map(({ absence }) => [absence.errCode, absence.reason]),
  ]
  expect(pairs.filter(([code, description]) => !TYPINGS.includes(`| ${code} | ${description}`))).toEqual([])
})

test('a read that is out of range, or of a directory, has its own errno', async () => {
  const run = `const fs = wx.getFileSystemManager()
    fs.writeFileSync(USR + '/a', 'abc')
    const reads = [{ position: 9 }, { length: 9 }, { filePath: USR }]
    return Promise.all(reads.map((read) => outcome(fs.readFile, { filePath: USR + '/a', ...read })))`
  const failures = await callForJson(await startDeviceConversation({ run }))
  expect(failures.map(({ errno }) => errno)).toEqual([1301009, 1301006, 1301003])
})
