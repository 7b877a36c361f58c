import { expect, test } from 'vitest'
import { callForJson, listItemDiagnostics, startDeviceConversation } from '../../support/device.ts'

test('hardware APIs respond as on a phone without the hardware, unless mocked', async () => {
  const run = `
    const socket = wx.createTCPSocket()
    const error = new Promise(socket.onError)
    socket.connect({})
    const apis = ['openBluetoothAdapter', 'createBLEConnection', 'startWifi', 'getWifiList', 'stopCompass', 'startCompass']
    return Promise.all([error, ...apis.map((api) => outcome(wx[api]))])`
  const chat = await startDeviceConversation({ run }, { mocks: [{ api: 'startCompass', result: {} }] })
  expect(await callForJson(chat)).toEqual([
    { errMsg: 'connect:fail system not support' },
    { errMsg: 'openBluetoothAdapter:fail not available', errCode: 10001 },
    { errMsg: 'createBLEConnection:fail not init', errCode: 10000 },
    { errMsg: 'startWifi:fail system not support', errCode: 12001 },
    { errMsg: 'getWifiList:fail not init', errCode: 12000 },
    { errMsg: 'stopCompass:ok' },
    { errMsg: 'startCompass:ok' },
  ])
  expect(listItemDiagnostics(chat).map(({ code }) => code)).toEqual(Array(5).fill('hardware-absent'))
})
