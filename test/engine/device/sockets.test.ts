import { once } from 'node:events'
import { expect, onTestFinished, test, vi } from 'vitest'
import { WebSocketServer } from 'ws'
import { SOCKET_LIMITS } from '../../../protocol/wx/socket.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import {
  callForJson,
  expectToReplay,
  listItemDiagnostics,
  startDeviceConversation,
} from '../../support/device.ts'

const live = { network: 'live' }

/** Echoes each message, unless the path asks for something else. */
async function startBackend() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 })
  const seen = []
  server.on('connection', (socket, { url, headers }) => {
    seen.push({ shop: headers['x-shop'], protocol: socket.protocol })
    socket.on('message', (data, binary) => socket.send(data, { binary }))
    if (url === '/large') socket.send(Buffer.alloc(SOCKET_LIMITS.messageBytes + 1))
    if (url !== '/bye') return
    for (const word of ['a', 'b', 'c']) socket.send(word)
    socket.close(4001, '再见')
  })
  await once(server, 'listening')
  onTestFinished(() => server.close())
  const { port } = server.address()
  return { url: `ws://127.0.0.1:${port}`, port, seen, server }
}

/** Returns source code that collects a socket task's events until it ends. */
const buildListenerSource = (options, extraSource = '') => `await new Promise((done) => {
  const heard = []
  const task = wx.connectSocket({ ...${JSON.stringify(options)}, complete: ({ errMsg }) => heard.push(errMsg) })
  task.onMessage(({ data }) => heard.push(typeof data === 'string' ? data : [...new Uint8Array(data)]))
  task.onError(({ errMsg }) => done([...heard, errMsg]))
  task.onClose((it) => done([...heard, it]))
  ${extraSource}
})`

test('a task carries text and bytes, closes with its code, and replays with no connection', async () => {
  const { url, seen } = await startBackend()
  const sendSource = `task.onOpen(() => { task.send({ data: '你好' }); task.send({ data: new Uint8Array([0, 255]).buffer }) })
    task.onMessage(() => heard.length === 3 && task.close({ code: 4000, reason: 'done' }))`
  const options = { url, header: { 'X-Shop': '7' }, protocols: ['chat'] }
  const chat = await startDeviceConversation(
    { run: `return ${buildListenerSource(options, sendSource)}` },
    live,
  )
  expect(await callForJson(chat)).toEqual([
    'connectSocket:ok',
    '你好',
    [0, 255],
    { code: 4000, reason: 'done' },
  ])
  await expectToReplay(chat)
  expect(seen).toEqual([{ shop: '7', protocol: 'chat' }])
})

test('every message is delivered before the close event that followed it', async () => {
  const { url } = await startBackend()
  const chat = await startDeviceConversation(
    { run: `return ${buildListenerSource({ url: `${url}/bye` })}` },
    live,
  )
  expect(await callForJson(chat)).toEqual(['connectSocket:ok', 'a', 'b', 'c', { code: 4001, reason: '再见' }])
})

const buildGlobalApiSources = (url) => ({
  open: `kept.closed = new Promise(wx.onSocketClose)
    await new Promise((opened) => { wx.onSocketOpen(opened); wx.connectSocket({ url: '${url}' }) })`,
  ask: `const reply = new Promise(wx.onSocketMessage); await wx.sendSocketMessage({ data: 'hi' }); return reply`,
  closed: `return [await kept.closed, await wx.sendSocketMessage({ data: 'hi' }).catch((it) => it.errMsg)]`,
})

test('a socket outlives its call, is closed in a rebuilt realm, and ends with its own', async () => {
  const { url, seen, server } = await startBackend()
  const chat = await startDeviceConversation(buildGlobalApiSources(url), live)
  await callForJson(chat, 'open')
  expect(await callForJson(chat, 'ask')).toEqual({ data: 'hi' })

  const fork = Conversation.from(chat.snapshot, { project: chat.project, ...live })
  onTestFinished(() => fork.close())
  expect(await callForJson(fork, 'closed')).toEqual([
    { code: 1006, reason: 'interrupted' },
    'sendSocketMessage:fail WebSocket is not connected',
  ])
  expect([seen.length, server.clients.size]).toEqual([1, 1])
  await chat.developer.resetRuntime()
  await vi.waitFor(() => expect(server.clients.size).toBe(0))
})

test.each([
  ['the network is off', () => ({}), '127.0.0.1', 'network is off'],
  [
    'only GET is allowed',
    () => ({ network: [{ host: '127.0.0.1', method: 'GET' }] }),
    '127.0.0.1',
    'network is off',
  ],
  ["the port is mpsim's", (port) => ({ ...live, ownPorts: [port] }), '127.0.0.1', 'url not in domain list'],
  [
    "a name leads to mpsim's port",
    (port) => ({ ...live, ownPorts: [port] }),
    'localhost',
    'url not in domain list',
  ],
])('nothing is opened when %s', async (_, settings, host, reason) => {
  const { port, seen } = await startBackend()
  const chat = await startDeviceConversation(
    { run: `return ${buildListenerSource({ url: `ws://${host}:${port}` })}` },
    settings(port),
  )
  expect((await callForJson(chat)).at(-1)).toBe(reason)
  expect(listItemDiagnostics(chat)[0].code).toBe('request-refused')
  expect(seen).toEqual([])
})

test('a mock sends its greeting, sends matching replies, and echoes other messages', async () => {
  const url = 'wss://shop.test/hub'
  const socket = {
    greeting: ['hello'],
    replies: [{ when: { op: 'ping' }, send: [{ op: 'pong' }] }],
    echo: true,
  }
  const sendSource = `task.onOpen(() => ['{"op":"ping","n":1}', 'other'].forEach((data) => task.send({ data })))
    task.onMessage(() => heard.length === 4 && task.close())`
  const chat = await startDeviceConversation(
    { run: `return ${buildListenerSource({ url }, sendSource)}` },
    {},
    { 'mpsim.config.json': { mocks: [{ url, socket }] } },
  )
  expect((await callForJson(chat)).slice(1)).toEqual([
    'hello',
    '{"op":"pong"}',
    'other',
    { code: 1000, reason: '' },
  ])
})

test('a sixth socket, an oversized message and an excessive message rate each fail', async () => {
  const { url } = await startBackend()
  const mocks = [
    { url: 'wss://shop.test/flood', socket: { greeting: Array(SOCKET_LIMITS.perSecond + 1).fill('x') } },
    { url: 'wss://shop.test/quiet', socket: {} },
  ]
  const run = `const ends = [${buildListenerSource({ url: `${url}/large` })}, ${buildListenerSource({ url: mocks[0].url })}]
    for (let n = 0; n < 5; n++) wx.connectSocket({ url: '${mocks[1].url}' })
    return [...ends, ${buildListenerSource({ url: mocks[1].url })}].map((heard) => heard.at(-1))`
  const chat = await startDeviceConversation({ run }, { ...live, mocks })
  expect(await callForJson(chat)).toEqual([
    'message too big',
    'exceed the limits of mpsim',
    'exceed max task count',
  ])
  expect(listItemDiagnostics(chat).map(({ code }) => code)).toEqual(Array(3).fill('socket-limit'))
})
