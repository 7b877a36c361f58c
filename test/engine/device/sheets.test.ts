import { describe, expect, test } from 'vitest'
import { cancelDialogsUntil } from '../../../server/driver/user-actions.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { SessionManager } from '../../../server/http/sessions/session-manager.ts'
import { evaluateInInterface, startConversation } from '../../support/conversation.ts'
import { createDialogProjectFiles } from '../../support/dialogs.ts'
import { createProjectFiles } from '../../support/project.ts'

const DECLARED = ['getLocation', 'getFuzzyLocation', 'chooseLocation', 'chooseAddress']
const PAY = `wx.requestPayment({ timeStamp: '1', nonceStr: 'n', package: 'prepay_id=7', paySign: 's' })`

/** Opens a page with a button for each entry of `buttons`. `getLastResult` returns the last tap's result. */
async function openButtonPage(buttons, options = {}, requiredPrivateInfos = DECLARED) {
  const files = createDialogProjectFiles(buttons)
  const app = { ...files['app.json'], requiredPrivateInfos }
  const conversation = await startConversation({ ...files, 'app.json': app, ...options.files }, options)
  await conversation.input.openEntryPoint({ kind: 'home' })
  const getLastResult = () => JSON.parse(conversation.visibleText().split('\n').at(-1))
  async function tap(...texts) {
    for (const text of texts) await conversation.tap(text)
    return conversation.transcript.prompts.length ? undefined : getLastResult()
  }
  const countEvents = (type) => conversation.events.filter((event) => event.type === type).length
  return { conversation, tap, getLastResult, countEvents }
}

const LOCAL = expect.stringMatching(/^wxfile:\/\/tmp\//)

describe.each([
  [PAY, {}, 'fail cancel'],
  [
    'wx.chooseAddress()',
    { userName: '测试用户', cityName: '广州市', detailInfoNew: '新港中路397号' },
    'fail cancel',
  ],
  ['wx.chooseInvoiceTitle()', { type: 0, title: '示例科技有限公司' }, 'fail cancel'],
  ['wx.chooseLocation()', { latitude: 23.099994, name: 'T.I.T 创意园' }, 'fail cancel'],
  [`wx.scanCode({ scanType: ['barCode'] })`, { scanType: 'EAN_13', result: '6901234567892' }, 'fail cancel'],
  [
    `wx.chooseMedia({ mediaType: ['image'] })`,
    { type: 'image', tempFiles: [{ tempFilePath: LOCAL, width: 240 }] },
    'fail cancel',
  ],
  ['wx.chooseVideo()', { tempFilePath: LOCAL }, 'fail cancel'],
  [
    `wx.chooseMessageFile({ count: 1, type: 'file', extension: ['csv'] })`,
    { tempFiles: [{ name: 'sample.csv', type: 'file' }] },
    'fail cancel',
  ],
  ['wx.getPhoneNumber()', { code: expect.stringMatching(/^mpsimphone[\da-f]{54}$/) }, 'fail user deny'],
  [`wx.getUserProfile({ desc: 'why' })`, { userInfo: { nickName: '微信用户' } }, 'fail auth deny'],
  [`wx.requestSubscribeMessage({ tmplIds: ['a'] })`, { a: 'accept' }, 'ok'],
  [`wx.makePhoneCall({ phoneNumber: '10086' })`, {}, 'fail cancel'],
  [`wx.navigateToMiniProgram({ appId: 'wx1' })`, {}, 'fail cancel'],
  ['wx.openLocation({ latitude: 1, longitude: 2 })', {}, 'ok'],
])('%s', (code, result, cancelled) => {
  const api = /\w+(?=\()/.exec(code)[0]
  test('is confirmed, cancelled and failed, and replays', async () => {
    const { conversation, tap } = await openButtonPage({ Go: code })
    await tap('Go')
    const [{ question }] = conversation.transcript.prompts
    expect(question).toMatchObject({ kind: 'sheet', api })
    expect(await tap(question.choices[0].label.en)).toMatchObject({ errMsg: `${api}:ok`, ...result })
    expect(await tap('Go', question.cancel.label.en)).toMatchObject({ errMsg: `${api}:${cancelled}` })
    await tap('Go')
    await conversation.type('no luck', 'Reason')
    expect(await tap('Fail')).toEqual({ errMsg: `${api}:fail no luck` })

    const recording = parseRecording(JSON.stringify(createRecording(conversation)), 'a.json')
    expect((await replayRecording(conversation.project, recording)).difference).toBeUndefined()
  })
})

test('a payment checks its parameters before it shows anything', async () => {
  const { tap, countEvents } = await openButtonPage({ Go: PAY.replace(`'1'`, '1') })
  expect(await tap('Go')).toEqual({
    errMsg: 'requestPayment:fail parameter error: parameter.timeStamp should be String instead of Number;',
  })
  expect(countEvents('prompt')).toBe(0)
})

test("fields start from the device's user, and take text by label or name", async () => {
  const { conversation, tap } = await openButtonPage(
    { Go: 'wx.chooseAddress()' },
    { device: { user: { address: { cityName: '深圳市' } } } },
  )
  await tap('Go')
  await conversation.type('收件员', '收货人')
  await conversation.type('518000', 'postalCode')
  expect(await tap('使用该地址')).toMatchObject({
    userName: '收件员',
    postalCode: '518000',
    cityName: '深圳市',
  })
})

test('a picker takes uploaded files of its kind', async () => {
  const { conversation, tap } = await openButtonPage({
    Any: 'wx.chooseMessageFile({ count: 1 })',
    Photo: 'wx.chooseImage()',
  })
  const { path } = await conversation.files.add('合同.pdf', Buffer.from('%PDF'))
  await tap('Any')
  await conversation.type(path)
  expect(await tap('OK')).toMatchObject({ tempFiles: [{ name: '合同.pdf', path, size: 4 }] })
  await tap('Photo')
  await conversation.type(path)
  expect(await tap('OK')).toEqual({ errMsg: 'chooseImage:fail 合同.pdf is no image' })
})

describe('a permission', () => {
  const buttons = {
    Where: 'Promise.all([wx.getLocation(), wx.getLocation()]).then(([first]) => first)',
    Settings: 'wx.openSetting()',
    Read: 'wx.getSetting()',
    Buy: PAY,
  }

  test('is requested once, and a denial persists until the settings change', async () => {
    const { conversation, tap, countEvents } = await openButtonPage(buttons)
    expect(await tap('Where', '拒绝')).toEqual({ errMsg: 'getLocation:fail auth deny' })
    expect(await tap('Where')).toEqual({ errMsg: 'getLocation:fail auth deny' })
    expect(countEvents('prompt')).toBe(1)
    expect((await tap('Read')).authSetting['scope.userLocation']).toBe(false)
    await tap('Settings')
    await conversation.type('on', 'scope.userLocation')
    expect((await tap('完成')).authSetting['scope.userLocation']).toBe(true)
    expect(await tap('Where')).toMatchObject({ latitude: 23.099994, longitude: 113.32452 })
  })

  test('that the device has is not asked for', async () => {
    const device = { permissions: { 'scope.userLocation': true }, location: { latitude: 1, longitude: 2 } }
    const { tap } = await openButtonPage(buttons, { device })
    expect(await tap('Where')).toMatchObject({ latitude: 1, longitude: 2 })
  })

  test('lasts into a new chat, until the device is reset', async () => {
    const { project } = (await openButtonPage(buttons)).conversation
    const sessions = new SessionManager({ project, network: 'off' })
    const permissions = { 'scope.userLocation': false }
    sessions.startConversation().conversation.input.setDevice({ permissions })
    expect(sessions.startConversation().conversation.device.permissions).toEqual(permissions)
    expect(sessions.startConversation(true).conversation.device.permissions).toBeUndefined()
    await sessions.close()
  })

  test('has no effect without requiredPrivateInfos', async () => {
    const { conversation, tap } = await openButtonPage(buttons, {}, [])
    expect((await tap('Where')).errMsg).toMatch(/^getLocation:fail the api need to be declared/)
    expect(JSON.stringify(conversation.events)).toContain('private-info-undeclared')
  })

  test('is allowed when a script does not answer, while a payment is cancelled', async () => {
    const { conversation, tap, getLastResult } = await openButtonPage(buttons)
    for (const [button, errMsg] of [
      ['Where', 'getLocation:ok'],
      ['Buy', 'requestPayment:fail cancel'],
    ]) {
      await tap(button)
      await cancelDialogsUntil(conversation, () => false)
      expect(getLastResult().errMsg).toBe(errMsg)
    }
  })
})

test("preset responses match by API, then by *, and the caller's override the config's", async () => {
  const { tap } = await openButtonPage(
    {
      Buy: PAY,
      Scan: 'wx.scanCode()',
      Where: 'wx.getLocation()',
      Save: `wx.saveImageToPhotosAlbum({ filePath: 'a.png' })`,
    },
    {
      answers: { requestPayment: 'fail: no funds', saveImageToPhotosAlbum: 'cancel', '*': 'confirm' },
      files: {
        'mpsim.config.json': { answers: { requestPayment: 'confirm', 'scope.userLocation': 'cancel' } },
      },
    },
  )
  expect((await tap('Buy')).errMsg).toBe('requestPayment:fail no funds')
  expect((await tap('Scan')).errMsg).toBe('scanCode:ok')
  expect((await tap('Where')).errMsg).toBe('getLocation:fail auth deny')
  expect((await tap('Save')).errMsg).toBe('saveImageToPhotosAlbum:fail cancel')
})

test('with no network, a request fails', async () => {
  const { value } = await evaluateInInterface(
    `return [await wx.getNetworkType(), await new Promise((fail) => wx.request({ url: 'https://example.com', fail }))]`,
    { device: { networkType: 'none' } },
  )
  expect(value).toMatchObject([
    { networkType: 'none' },
    { errMsg: 'request:fail net::ERR_INTERNET_DISCONNECTED' },
  ])
})

test('a skill is notified of a network change between calls', async () => {
  const code = `async () => { wx.onNetworkStatusChange((it) => wx.setStorageSync('heard', it)); return { content: [] } }`
  const conversation = await startConversation(createProjectFiles({ apis: { listen: { code } } }))
  await conversation.callInterface('listen')
  conversation.input.setDevice({ networkType: 'none' })
  await conversation.waitUntilIdle()
  expect(JSON.parse(conversation.storage.heard)).toEqual({ isConnected: false, networkType: 'none' })
})
