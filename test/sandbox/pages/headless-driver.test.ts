import { expect, test } from 'vitest'
import { closePages } from '../../../server/driver/headless-driver.ts'
import { attachScriptedModel, startConversation } from '../../support/conversation.ts'
import { createDialogProjectFiles } from '../../support/dialogs.ts'
import { createBasicShopFiles } from '../../support/shop.ts'

const NAVIGATE_SOURCE = `() => wx.navigateTo({ url: '/pages/terms/index' })`

async function openHome(buttons, extraFiles) {
  const chat = await startConversation(createDialogProjectFiles(buttons, extraFiles))
  await chat.input.openEntryPoint({ kind: 'home' })
  return chat
}

const getTopUrl = (chat) => chat.transcript.screen?.pages.at(-1).url

test('a tap waits for requests and a chain of short timers', async () => {
  const chat = await openHome({
    Pay: `wx.login().then(() => setTimeout(() => setTimeout(${NAVIGATE_SOURCE}, 200), 200))`,
  })
  await chat.tap('Pay')
  expect(getTopUrl(chat)).toContain('pages/terms/index')
})

test.each([`setInterval(${NAVIGATE_SOURCE}, 2500)`, `setTimeout(${NAVIGATE_SOURCE}, 4000)`])(
  'a tap does not wait for %s',
  async (code) => {
    const chat = await openHome({ Go: code })
    await chat.tap('Go')
    expect(getTopUrl(chat)).toContain('pages/index/index')
  },
)

test('an entry card opens by its title, and its page accepts input and back navigation', async () => {
  const chat = await startConversation(createDialogProjectFiles())
  await chat.callInterface('go')
  await chat.tap('Read on')
  await chat.type('张三', 'Name')
  expect(chat.visibleText()).toBe('Terms v3\nCity\n张三\nSigned 张三')
  await expect(chat.type('1', 'Phone')).rejects.toThrow(/no field "Phone".*Terms v3/s)
  await chat.back()
  expect(getTopUrl(chat)).toBeUndefined()
  await expect(chat.back()).rejects.toThrow('No page or prompt')
})

test('a tab is tapped by its name, even if the page text contains that name', async () => {
  const list = [
    { pagePath: 'pages/index/index', text: 'Home' },
    { pagePath: 'pages/terms/index', text: 'Terms' },
  ]
  const chat = await openHome(
    { 'No Terms here': '0' },
    { 'app.json': { ...createDialogProjectFiles()['app.json'], tabBar: { list } } },
  )
  await chat.tap('Terms')
  expect(getTopUrl(chat)).toContain('pages/terms/index')
})

test('page links and related pages can be tapped, and cards behind a page cannot', async () => {
  const chat = await startConversation(createBasicShopFiles())
  await attachScriptedModel(chat)
  await chat.sendMessage('call showMenu\nsay See [this](pages/index/index?id=1)')
  await chat.tap('#小程序：Demo/拿铁')
  await expect(chat.tap('拿铁')).rejects.toThrow('Home')
  await closePages(chat)
  await chat.tap('进入小程序')
  expect(chat.events.filter(({ type }) => type === 'entered').map(({ entry }) => entry)).toEqual([
    'link',
    'related',
  ])
})
