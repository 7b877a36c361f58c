import { expect, test } from 'vitest'
import { callForJson, startDeviceConversation } from '../../support/device.ts'

const mocks = [
  { url: 'https://shop.test/slow', delay: 60_000, body: {} },
  { url: 'https://shop.test/reset', fail: 'net::ERR_CONNECTION_RESET' },
  { url: 'https://shop.test/closed', fail: 'connect ECONNREFUSED 127.0.0.1:9' },
  { url: 'https://shop.test/unlisted', fail: 'url not in domain list' },
  { url: 'https://shop.test/circle', fail: 'redirect count exceeded' },
  { api: 'request', args: { url: 'https://shop.test/own' }, fail: 'timeout', result: { errno: 600003 } },
]

test("a failed request has the platform's errno, unless its mock names another", async () => {
  const run = `const failures = []
    for (const path of ['reset', 'closed', 'unlisted', 'circle', 'own', 'unmocked'])
      failures.push(await outcome(wx.request, { url: 'https://shop.test/' + path }))
    return [
      ...failures,
      await outcome(wx.request, { url: 'https://shop.test/slow', timeout: 1 }),
      await outcome(wx.request, { url: 'menu' }),
      await new Promise((fail) => wx.request({ url: 'https://shop.test/slow', fail }).abort()),
    ]`
  const failures = await callForJson(await startDeviceConversation({ run }, { mocks }))
  expect(failures.map(({ errno }) => errno)).toEqual([
    600001, 600001, 600002, 600008, 600003, 600000, 5, 600009, 600000,
  ])
  expect(failures[0]).toEqual({
    errMsg: 'request:fail net::ERR_CONNECTION_RESET',
    errno: 600001,
    exception: { retryCount: 0, reasons: [] },
    useHttpDNS: false,
  })
})

test('a failed transfer has an errno only where the reason has one', async () => {
  const run = `return [
    await outcome(wx.downloadFile, { url: 'https://shop.test/reset' }),
    await outcome(wx.uploadFile, { url: 'https://shop.test/reset', filePath: 'absent', name: 'a' }),
  ]`
  expect(await callForJson(await startDeviceConversation({ run }, { mocks }))).toEqual([
    { errMsg: 'downloadFile:fail net::ERR_CONNECTION_RESET', errno: 600001 },
    { errMsg: 'uploadFile:fail file not found' },
  ])
})
