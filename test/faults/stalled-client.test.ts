import { once } from 'node:events'
import { request } from 'node:http'
import { expect, onTestFinished, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { SOCKET_LIMITS } from '../../server/http/sessions/channel.ts'
import { openTab, serveShop, signIn } from '../http/client.ts'

test('a tab that stops reading is disconnected, while another in the same conversation receives every event', async () => {
  const server = await serveShop({ limits: { unreadBytes: 1e6 } })
  const [stalled, reading] = [await openTab(server.url), await openTab(server.url)]
  const [session] = server.sessions().all
  stalled.socket.pause()
  let calls = 0
  for (; session.tabs.length > 1 && calls < 300; calls++)
    await session.conversation.callInterface('repeat', { text: 'a', times: 200_000 })
  expect(session.tabs).toHaveLength(1)
  await reading.waitUntilHandled()
  expect(reading.listEvents('result')).toHaveLength(calls)
  expect((await openTab(server.url)).events).toEqual(reading.events)
})

test('the buffer limit counts the memory overhead of small messages', async () => {
  const server = await serveShop()
  const send = vi.spyOn(WebSocket.prototype, 'send')
  onTestFinished(() => send.mockRestore())
  const tab = await openTab(server.url)
  const [socket] = send.mock.contexts
  send.mockRestore()
  const [session] = server.sessions().all
  tab.socket.pause()
  let maxBufferedBytes = 0
  while (session.tabs.length) {
    for (let count = 0; count < 2000; count++) session.broadcast({ type: 'text', delta: 'ab' })
    maxBufferedBytes = Math.max(maxBufferedBytes, socket.bufferedAmount)
    await new Promise(setImmediate)
  }
  expect(maxBufferedBytes).toBeGreaterThan(0)
  expect(maxBufferedBytes).toBeLessThan(SOCKET_LIMITS.unreadBytes / 8)
})

test('an unread procedure stream is aborted, and does not grow without bound', async () => {
  const server = await serveShop()
  const tab = await openTab(server.url)
  const { conversation } = server.sessions().all[0]
  const { origin } = new URL(server.url)
  const headers = { origin, cookie: await signIn(server.url), 'content-type': 'application/json' }
  const streamRequest = request(`${origin}/api/workbench/watch-storage`, {
    method: 'POST',
    headers,
    agent: false,
  })
  onTestFinished(() => streamRequest.destroy())
  const [response] = await once(
    streamRequest.end(JSON.stringify({ conversation: conversation.id })),
    'response',
  )
  expect(response.statusCode).toBe(200)

  const value = 'a'.repeat(1e6)
  for (let bytes = 0; bytes < 2 * SOCKET_LIMITS.unreadBytes; bytes += value.length)
    await conversation.developer.editStorage([['key', JSON.stringify(value + bytes)]])
  await expect(response.toArray()).rejects.toThrow('aborted')
  expect(await tab.runTurn('call addOne')).toBe('n=1')
})
