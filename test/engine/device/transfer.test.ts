import { createServer } from 'node:http'
import { expect, test } from 'vitest'
import {
  callForJson,
  expectToReplay,
  listItemDiagnostics,
  startDeviceConversation,
} from '../../support/device.ts'
import { listenOnLoopback } from '../../support/loopback.ts'

const live = { network: 'live' }

async function startBackend() {
  const seen = []
  const server = createServer(async (request, response) => {
    const { url, headers } = request
    seen.push(url)
    if (url === '/slow') return
    if (url === '/large') return response.end(Buffer.alloc(26 * 2 ** 20))
    if (url === '/menu')
      return response.setHeader('content-type', 'application/pdf').end(Buffer.from([0, 200, 255]))
    const form = await new Response(Buffer.concat(await request.toArray()), { headers }).formData()
    const file = form.get('photo')
    const bytes = [...(await file.bytes())]
    response.end(JSON.stringify({ note: form.get('note'), name: file.name, bytes, shop: headers['x-shop'] }))
  })
  return { ...(await listenOnLoopback(server)), seen }
}

test('a download is read, uploaded as a form, and replayed with nothing sent again', async () => {
  const { url, seen } = await startBackend()
  const run = `
    const progress = []
    const task = (api, options) => new Promise((complete) => {
      wx[api]({ ...options, complete }).onProgressUpdate((it) => progress.push(it))
    })
    const { tempFilePath } = await task('downloadFile', { url: '${url}/menu' })
    const { data } = await task('uploadFile', { url: '${url}/up', filePath: tempFilePath, name: 'photo',
      formData: { note: '拿铁' }, header: { 'X-Shop': 7, 'Content-Type': 'multipart/form-data' } })
    return [wx.getFileSystemManager().readFileSync(tempFilePath, 'hex'), JSON.parse(data), progress]`
  const chat = await startDeviceConversation({ run }, live)
  const [hex, received, progress] = await callForJson(chat)
  expect(hex).toBe('00c8ff')
  expect(received).toEqual({
    note: '拿铁',
    name: expect.stringMatching(/\.pdf$/),
    bytes: [0, 200, 255],
    shop: '7',
  })
  expect(progress).toMatchObject([{ progress: 100, totalBytesWritten: 3 }, { progress: 100 }])
  await expectToReplay(chat)
  expect(seen).toEqual(['/menu', '/up'])
})

test('a download goes to its filePath, which must be writable, and that file can be uploaded', async () => {
  const { url } = await startBackend()
  const run = `return [
    await outcome(wx.downloadFile, { url: '${url}/menu', filePath: USR + '/菜单.pdf' }),
    await outcome(wx.downloadFile, { url: '${url}/menu', filePath: '/app.json' }),
    JSON.parse((await outcome(wx.uploadFile, { url: '${url}/up', filePath: USR + '/菜单.pdf', name: 'photo' })).data),
  ]`
  expect(await callForJson(await startDeviceConversation({ run }, live))).toMatchObject([
    { statusCode: 200, filePath: 'wxfile://usr/菜单.pdf' },
    { errMsg: 'downloadFile:fail permission denied, /app.json' },
    { name: '菜单.pdf', bytes: [0, 200, 255] },
  ])
})

test('a transfer fails when it is aborted, too large, or has no file', async () => {
  const { url } = await startBackend()
  const run = `return [
    await new Promise((fail) => wx.uploadFile({ url: '${url}/slow', filePath: 'app.json', name: 'a', fail }).abort()),
    await outcome(wx.downloadFile, { url: '${url}/large' }),
    await outcome(wx.uploadFile, { url: '${url}/up', filePath: '.env', name: 'a' }),
  ].map((it) => it.errMsg)`
  expect(await callForJson(await startDeviceConversation({ run }, live, { '.env': 'A=1' }))).toEqual([
    'uploadFile:fail abort',
    'downloadFile:fail response is over 25 MB',
    'uploadFile:fail file not found',
  ])
})

test('with the network off, an upload is mocked by its form data, and a download is refused', async () => {
  const { url, seen } = await startBackend()
  const mocks = [{ url: `${url}/up`, args: { kind: 'avatar' }, body: { id: 1 } }]
  const run = `return [
    await outcome(wx.uploadFile, { url: '${url}/up', filePath: 'app.json', name: 'a', formData: { kind: 'avatar' } }),
    await outcome(wx.downloadFile, { url: '${url}/menu' }),
  ]`
  const chat = await startDeviceConversation({ run }, { mocks })
  expect(await callForJson(chat)).toMatchObject([
    { data: '{"id":1}' },
    { errMsg: 'downloadFile:fail network is off' },
  ])
  expect(listItemDiagnostics(chat)[0].code).toBe('request-refused')
  expect(seen).toEqual([])
})
