import { expect, test } from 'vitest'
import { openPage } from '../support/browser.ts'
import { locateReplies, openChat, sendChatMessage } from '../support/chat-page.ts'

/**
 * Opens the chat through a WebSocket proxy. If `cutAt` returns true for a message, it and the connection are
 * dropped.
 */
async function openChatWithFaultySocket(options) {
  const chat = await openChat(options)
  const line = { down: false, cutAt: () => false }
  await chat.page.routeWebSocket(/\/ws/, (tab) => {
    if (line.down) return tab.close()
    const server = tab.connectToServer()
    let isDropped = false
    const createRelay = (to) => (message) => {
      if (isDropped) return
      isDropped = line.cutAt(JSON.parse(message))
      if (!isDropped) return to.send(message)
      Object.assign(line, { down: true, cutAt: () => false })
      return Promise.all([tab.close(), server.close()])
    }
    tab.onMessage(createRelay(server))
    server.onMessage(createRelay(tab))
  })
  await chat.page.reload()
  const banner = chat.page.locator('.banner')
  return { ...chat, line, banner, said: () => chat.log.locator('.user').allTextContents() }
}

/** Enter does nothing until the tab is connected. */
async function sendWhenConnected(page, text) {
  await page.locator('textarea').fill(text)
  await page.getByRole('button', { name: 'Send', exact: true }).click()
}

test('a reply completes after a reconnection, and text typed offline stays in the composer', async () => {
  const { page, input, line, banner, said } = await openChatWithFaultySocket({ model: { delay: 40 } })
  const reply = Array.from({ length: 80 }, (_, index) => `word${index}`).join(' ')
  line.cutAt = ({ delta }) => Boolean(delta?.includes('d5'))
  await sendWhenConnected(page, `say ${reply}`)
  await banner.waitFor()
  await sendChatMessage(page, 'say later')
  expect(await input.inputValue()).toBe('say later')

  line.down = false
  await banner.waitFor({ state: 'detached' })
  expect(reply.startsWith((await locateReplies(page).textContent()).trim())).toBe(true)
  await expect.poll(() => locateReplies(page).allTextContents()).toEqual([reply])
  expect([await input.inputValue(), await said()]).toEqual(['say later', [`say ${reply}`]])
})

test('a message lost with the connection returns to the composer only if the server never received it', async () => {
  const { page, input, line, banner, said } = await openChatWithFaultySocket()
  async function dropConnection(cutAt) {
    line.cutAt = cutAt
    await sendWhenConnected(page, 'say once')
    await banner.waitFor()
    line.down = false
    await banner.waitFor({ state: 'detached' })
    await expect.poll(() => locateReplies(page).allTextContents()).toEqual(['once'])
    return [await input.inputValue(), await said(), await page.locator('.bubble.waiting').count()]
  }
  expect(await dropConnection(({ events }) => events?.[0].type === 'user')).toEqual(['', ['say once'], 0])
  // An earlier message with the same text must not count as this message.
  expect(await dropConnection(({ name }) => name === 'tab/send-message')).toEqual([
    'say once',
    ['say once'],
    0,
  ])
})

test('two tabs that send concurrently both get a reply, and show the same conversation', async () => {
  const { page, server } = await openChat({ model: { delay: 20 } })
  const other = await openPage(server.url)
  await other.waitForURL(page.url())
  await other.locator('textarea').fill('say right')
  await other.getByRole('button', { name: 'Send', exact: true }).click({ trial: true })
  // By Enter, since the first message turns the other tab's Send button into Stop.
  await Promise.all([sendChatMessage(page, 'say left'), sendChatMessage(other, 'say right')])
  const listReplies = (tab) => locateReplies(tab).allTextContents()
  await expect.poll(async () => (await listReplies(page)).sort()).toEqual(['left', 'right'])
  await expect.poll(() => listReplies(other)).toEqual(await listReplies(page))
  for (const tab of [page, other]) expect(await tab.locator('.bubble.waiting').count()).toBe(0)
})
