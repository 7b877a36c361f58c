import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { getAddressError } from '../../../server/device/addresses.ts'
import { evaluateInInterface, getDiagnosticCodes } from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'

/** Echoes each request, unless its path asks for something else. */
async function startBackend() {
  const seen = []
  const server = createServer(async (sendRequest, response) => {
    const { method, url, headers } = sendRequest
    seen.push(url)
    if (url === '/slow') return
    if (url.startsWith('/to/'))
      return response.writeHead(302, { location: decodeURIComponent(url.slice(4)) }).end()
    if (url === '/bytes') return response.end(Buffer.from([0, 200, 255]))
    if (url === '/text') return response.writeHead(404, { 'content-encoding': 'gzip' }).end(gzipSync('没有'))
    const body = Buffer.concat(await sendRequest.toArray()).toString()
    response.setHeader('set-cookie', ['a=1', 'b=2'])
    response.end(JSON.stringify({ method, url, body, type: headers['content-type'] }))
  })
  return { ...(await listenOnLoopback(server)), seen }
}

const sendRequest = (options, settings = {}) =>
  evaluateInInterface(
    `return new Promise((complete) => { wx.request({ ...${JSON.stringify(options)}, complete }) })`,
    {
      network: 'live',
      ...settings,
    },
  )

test.each([
  [
    { data: { q: '拿铁&', n: [1] } },
    { method: 'GET', url: '/?a=1&q=%E6%8B%BF%E9%93%81%26&n=%5B1%5D', body: '' },
  ],
  [
    { method: 'post', data: { q: '茶' } },
    { method: 'POST', body: '{"q":"茶"}', type: 'application/json' },
  ],
  [
    { method: 'PUT', data: { q: 'a b' }, header: { 'Content-Type': 'application/x-www-form-urlencoded' } },
    { body: 'q=a%20b' },
  ],
])('wx.request sends %j as a device does', async (options, sent) => {
  const { value } = await sendRequest({ url: `${(await startBackend()).url}/?a=1`, ...options })
  expect(value).toMatchObject({ errMsg: 'request:ok', statusCode: 200, cookies: ['a=1', 'b=2'], data: sent })
})

test('an HTTP error is a success, with its text', async () => {
  const { value } = await sendRequest({ url: `${(await startBackend()).url}/text` })
  expect(value).toMatchObject({ errMsg: 'request:ok', statusCode: 404, data: '没有' })
})

test('the task can be awaited, with a warning, and gives bytes when asked', async () => {
  const { url } = await startBackend()
  const body = `const { data } = await wx.request({ url: '${url}/bytes', responseType: 'arraybuffer' })
    return [...new Uint8Array(data)]`
  const call = await evaluateInInterface(body, { network: 'live' })
  expect([call.value, getDiagnosticCodes(call)]).toEqual([[0, 200, 255], ['request-awaited']])
})

test('a request can be aborted, and can time out', async () => {
  const url = `${(await startBackend()).url}/slow`
  const body = `return new Promise((fail) => { const task = wx.request({ url: '${url}', fail }); setTimeout(task.abort, 10) })`
  expect((await evaluateInInterface(body, { network: 'live' })).value.errMsg).toBe('request:fail abort')
  expect((await sendRequest({ url, timeout: 50 })).value.errMsg).toBe('request:fail timeout')
})

test('with the network off, nothing is sent', async () => {
  const { url, seen } = await startBackend()
  const call = await sendRequest({ url }, { network: 'off' })
  expect([call.value.errMsg, getDiagnosticCodes(call), seen]).toEqual([
    'request:fail network is off',
    ['request-refused', 'hidden-request-failure'],
    [],
  ])
})

test('only http and https are URLs', async () => {
  expect((await sendRequest({ url: 'file:///etc/hosts' })).value.errMsg).toMatch(/^request:fail invalid url/)
})

test("a port that is marked as mpsim's own is refused by address, by name and behind a redirect", async () => {
  const [own, other] = [await startBackend(), await startBackend()]
  for (const url of [
    own.url,
    `http://localhost:${own.port}`,
    `${other.url}/to/${encodeURIComponent(own.url)}`,
  ]) {
    expect(getDiagnosticCodes(await sendRequest({ url }, { ownPorts: [own.port] }))).toEqual([
      'request-refused',
      'hidden-request-failure',
    ])
  }
  expect(own.seen).toEqual([])
})

test.each([
  ['169.254.1.1', 80, true],
  ['::ffff:169.254.1.1', 80, true],
  ['::ffff:a9fe:101', 80, true],
  ['fe80::1%eth0', 443, true],
  ['febf::1', 443, true],
  ['100.100.100.200', 80, true],
  ['fd00:ec2::254', 80, true],
  ['127.0.0.2', 7000, true],
  ['::1', 7000, true],
  ['0.0.0.0', 7000, true],
  ['::ffff:7f00:1', 7000, true],
  ['127.0.0.1', 7001, false],
  ['203.0.113.5', 7000, false],
])('getAddressError: %s port %i is blocked: %s', (address, port, isBlocked) => {
  expect(Boolean(getAddressError(address, port, [7000]))).toBe(isBlocked)
})
