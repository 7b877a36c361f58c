import { expect, test } from 'vitest'
import { SurfaceTree } from '../../protocol/view/paint.ts'
import { findTapEvent, getSurfaceText } from '../../protocol/view/surface-text.ts'
import { serveProject } from '../support/server.ts'
import { openTab, serveShop, signIn } from './client.ts'

function buildCardTree(tab) {
  const tree = new SurfaceTree('card-1')
  for (const message of tab.received)
    for (const paint of message.paints ?? [message.paint ?? []].flat()) tree.apply(paint)
  return tree
}

const tapCard = (tab) =>
  tab.callProcedure('tab/dispatch-event', {
    surface: 'card-1',
    node: findTapEvent(buildCardTree(tab), '拿铁').node,
    name: 'tap',
    detail: { x: 1, y: 2 },
  })

test('two tabs see the same turn, without the events that only replay needs', async () => {
  const { url } = await serveShop({}, { 'mpsim.config.json': { storage: { seeded: 'stays on the server' } } })
  const [first, second] = [await openTab(url), await openTab(url)]
  expect(first.hello.project).toMatchObject({ name: 'Demo', skills: [{ name: 'shop' }] })
  await first.runTurn('call addOne && showMenu\nsay Here it is')
  await second.waitUntilHandled()
  await first.waitUntilHandled()
  expect(second.events).toEqual(first.events)
  expect(second.transcript.items.map(({ type }) => type)).toEqual(['user', 'call', 'call', 'text', 'card'])

  const late = await openTab(url)
  expect(late.events).toEqual(first.events)
  expect(getSurfaceText(buildCardTree(late))).toBe('拿铁')
  expect(['delivery', 'offer', 'storage', 'wx'].flatMap(late.listEvents)).toEqual([])
  expect(JSON.stringify(late.received)).not.toMatch(/"echo"|stays on the server/)
})

test('after a restart the same cookie resumes the chat, and its card still responds', async () => {
  const server = await serveShop()
  const cookie = await signIn(server.url)
  const before = await openTab(server.url, { cookie })
  await before.runTurn('call addOne && showMenu')
  await server.restart()
  const after = await openTab(server.url, { cookie, conversation: before.hello.conversation })
  expect(after.transcript.items).toEqual(before.transcript.items)
  tapCard(after)
  await expect.poll(() => after.listEvents('result').at(-1).result.content[0].text).toBe('n=2')
})

test('a turn outlives its tab, and then the conversation closes and can be reopened', async () => {
  const server = await serveShop({ lingerMs: 10, timeoutMs: 300 })
  const tab = await openTab(server.url)
  tab.callProcedure('tab/send-message', { text: 'call hang\nsay Finished' })
  await expect.poll(() => tab.listEvents('call').length, { interval: 5 }).toBe(1)
  tab.socket.close()
  await expect.poll(() => server.sessions().all.length).toBe(0)
  const { transcript } = await openTab(server.url)
  expect(transcript.items.at(-1)).toMatchObject({ type: 'text', text: 'Finished' })
})

test('Stop from another tab ends the turn', async () => {
  const { url } = await serveShop()
  const [first, second] = [await openTab(url), await openTab(url)]
  first.callProcedure('tab/send-message', { text: 'call hang' })
  await expect.poll(() => second.listEvents('call').length).toBe(1)
  second.callProcedure('tab/stop-turn')
  await expect.poll(() => first.listEvents('turn-end')[0]?.outcome).toBe('stopped')
})

test("an unknown id, or another project's, opens this project's newest conversation", async () => {
  const one = await serveShop()
  const two = await serveShop({ dataDir: one.dataDir })
  const foreign = (await openTab(one.url)).hello.conversation
  const own = (await openTab(two.url, { conversation: foreign })).hello.conversation
  expect(own).not.toBe(foreign)
  expect((await openTab(two.url, { conversation: 'unknown' })).hello.conversation).toBe(own)
})

test('two servers of one project never write to the same conversation', async () => {
  const one = await serveShop()
  const first = await openTab(one.url)
  const { conversation } = first.hello
  const two = await serveProject(one.root, { dataDir: one.dataDir })
  const second = await openTab(two.url, { conversation })
  expect(second.hello.conversation).not.toBe(conversation)
  await second.runTurn('hello')
  expect(await first.runTurn('call addOne')).toBe('n=1')
  await one.close()
  expect((await openTab(two.url, { conversation })).transcript.items).toEqual(first.transcript.items)
})

test('a new chat inherits storage unless the device is reset, and other tabs stay where they are', async () => {
  const { url } = await serveShop({}, { 'mpsim.config.json': { storage: { n: 10 } } })
  const [other, tab] = [await openTab(url), await openTab(url)]
  expect(await tab.runTurn('call addOne')).toBe('n=11')
  await tab.callProcedure('tab/start-conversation')
  expect(tab.transcript.items).toEqual([])
  expect(await tab.runTurn('call addOne')).toBe('n=12')
  await tab.callProcedure('tab/start-conversation', { resetDevice: true })
  expect(await tab.runTurn('call addOne')).toBe('n=11')
  expect(other.listEvents('user')).toHaveLength(1)
})

test('the last active tab measures a card, with another tab as the fallback', async () => {
  const { url } = await serveShop()
  const [owner, other] = [await openTab(url), await openTab(url)]
  await owner.runTurn('call showMenu && showMenu')
  other.callProcedure('tab/measure-card', { surface: 'card-1', contentHeight: 111 })
  other.callProcedure('tab/measure-card', { surface: 'card-2', contentHeight: 122 })
  owner.callProcedure('tab/measure-card', { surface: 'card-1', contentHeight: 200 })
  await expect
    .poll(() => owner.listEvents('card-measured').map((event) => event.contentHeight))
    .toEqual([200, 122])
})

test("an image's load event reaches its card once, however many tabs show it", async () => {
  const { url } = await serveShop()
  const [owner, other] = [await openTab(url), await openTab(url)]
  await owner.runTurn('call showMenu')
  const node = [...buildCardTree(owner).nodes.values()].find(({ tag }) => tag === 'image').id
  const sendLoadEvent = async (tab, width) => {
    tab.callProcedure('tab/dispatch-event', { surface: 'card-1', node, name: 'load', detail: { width } })
    tab.callProcedure('tab/measure-card', { surface: 'card-1', contentHeight: 130 })
    await tab.waitUntilHandled()
  }
  await sendLoadEvent(other, 1)
  await sendLoadEvent(owner, 2)
  const late = await openTab(url)
  await sendLoadEvent(late, 3)
  tapCard(late)
  await expect.poll(() => late.listEvents('turn-end').length).toBe(2)
  expect(late.listEvents('console').map(({ text }) => text)).toEqual(['loaded 2'])
})

test("the device has the owning tab's theme, in a new chat too", async () => {
  const { url } = await serveShop()
  const [dark, light] = [await openTab(url), await openTab(url)]
  const createThemeGetter = (tab) => () => tab.events.findLast((event) => event.device).device.theme
  dark.callProcedure('tab/set-theme', { theme: 'dark' })
  await expect.poll(createThemeGetter(light)).toBe('dark')
  light.callProcedure('tab/set-theme', { theme: 'light' })
  await expect.poll(createThemeGetter(dark)).toBe('light')
  await dark.runTurn('say hello')
  expect(createThemeGetter(dark)()).toBe('dark')
  await dark.callProcedure('tab/start-conversation')
  await expect.poll(createThemeGetter(dark)).toBe('dark')
})

test('a chat of another profile is resumed only by name', async () => {
  const { url, root, dataDir, close } = await serveShop()
  const { conversation } = (await openTab(url)).hello
  await close()
  const june = await serveProject(root, { dataDir, profile: '2026-06' })
  expect((await openTab(june.url)).events[0].profile).toBe('2026-06')
  expect((await openTab(june.url, { conversation })).events[0].profile).toBe('latest')
})

test('of the chats that a tab has left, only the last three stay open', async () => {
  const server = await serveShop()
  const tab = await openTab(server.url)
  const ids = [tab.hello.conversation]
  while (ids.length < 7) {
    await tab.runTurn('call addOne')
    tab.callProcedure('tab/start-conversation')
    await expect.poll(() => tab.hello.conversation).not.toBe(ids.at(-1))
    ids.push(tab.hello.conversation)
  }
  expect(server.sessions().all.map(({ conversation }) => conversation.id)).toEqual(ids.slice(-4))
  expect((await openTab(server.url, { conversation: ids[0] })).listEvents('result')).toHaveLength(1)
})

test('a queued message is discarded when its tab disconnects, so sending it again runs it once', async () => {
  const { url, sessions } = await serveShop()
  const [first, second] = [await openTab(url), await openTab(url)]
  const [session] = sessions().all
  const { breakpoints } = session.conversation.developer
  breakpoints.condition = true
  void session.conversation.callInterface('showMenu')
  second.callProcedure('tab/send-message', { text: 'say Once' })
  await second.waitUntilHandled()
  second.socket.terminate()
  await expect.poll(() => session.tabs.length).toBe(1)
  breakpoints.resumeCall(session.conversation.transcript.paused, 'continue')
  await first.runTurn('say Once')
  await session.conversation.waitUntilIdle()
  expect(session.conversation.events.filter(({ type }) => type === 'user')).toHaveLength(1)
})
