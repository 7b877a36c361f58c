import { once } from 'node:events'
import { expect, onTestFinished, test, vi } from 'vitest'
import { SOCKET_LIMITS } from '../../server/http/sessions/channel.ts'
import { openTab, serveShop } from './client.ts'

test('an invalid message or call is rejected with its cause, and the connection stays usable', async () => {
  const tab = await openTab((await serveShop()).url)
  for (const [text, cause] of [
    ['{"type":', /not JSON/],
    ['[]', /expected object/],
  ]) {
    tab.socket.send(text)
    expect((await tab.waitForMessage('error')).message).toMatch(cause)
  }
  const invalidCalls = [
    ['tab/dance', {}, /no procedure "tab\/dance"/],
    ['project/check', {}, /no procedure "project\/check"/],
    ['tab/send-message', { text: 1 }, /at text/],
    ['tab/send-message', { text: ' ' }, /./],
    ['tab/measure-card', { surface: 'card-1', contentHeight: -1 }, /at contentHeight/],
  ]
  for (const [name, input, cause] of invalidCalls) expect(await tab.getCallError(name, input)).toMatch(cause)
  tab.callProcedure('tab/measure-card', { surface: 'card-9', contentHeight: 1 })
  tab.callProcedure('tab/dispatch-event', { surface: 'card-9', node: 1, name: 'tap' })
  expect(await tab.runTurn('call addOne')).toBe('n=1')
})

test('an oversized message or a flood closes only that tab', async () => {
  const { url } = await serveShop({ limits: { burst: 20, messagesPerSecond: 1 } })
  const [oversizedTab, floodingTab, normalTab] = [await openTab(url), await openTab(url), await openTab(url)]
  oversizedTab.callProcedure('tab/send-message', { text: 'a'.repeat(SOCKET_LIMITS.messageBytes) })
  for (let i = 0; i < 100; i++) floodingTab.callProcedure('tab/stop-turn')
  expect([await oversizedTab.closed, await floodingTab.closed]).toEqual([1009, 1008])
  expect(await normalTab.runTurn('call addOne')).toBe('n=1')
})

test('a tab that misses the heartbeat is disconnected', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => vi.useRealTimers())
  const heartbeatMs = 30_000
  const server = await serveShop({ limits: { heartbeatMs } })
  const responsiveTab = await openTab(server.url)
  const unresponsiveTab = await openTab(server.url, { autoPong: false })
  vi.advanceTimersByTime(heartbeatMs)
  await once(responsiveTab.socket, 'ping')
  // The pong was sent before this message.
  await responsiveTab.waitUntilHandled()
  vi.advanceTimersByTime(heartbeatMs)
  await unresponsiveTab.closed
  expect(await responsiveTab.waitUntilHandled()).toMatch(/no procedure/)
})

test('a tab that stops reading is disconnected, and receives all events when it reconnects', async () => {
  const server = await serveShop({ limits: { unreadBytes: 100_000 } })
  const stalled = await openTab(server.url)
  await stalled.runTurn('say hello')
  stalled.socket.pause()
  const [session] = server.sessions().all
  // Exceeds the kernel's socket buffers.
  for (let i = 0; i < 64; i++) session.broadcast({ type: 'text', delta: 'a'.repeat(1_000_000) })
  await expect.poll(() => session.tabs.length).toBe(0)
  expect((await openTab(server.url)).events).toEqual(stalled.events)
})
