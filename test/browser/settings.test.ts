import { expect, test } from 'vitest'
import { openApp } from '../support/browser.ts'
import { locateReplies, openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { createPhotoStudioFiles } from '../support/photo-studio.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

async function changeSettings(page, change) {
  await page.getByRole('button', { name: 'Settings' }).click()
  await change(page.getByRole('dialog', { name: 'Settings' }))
  await page.keyboard.press('Escape')
}

const toggleSetting = (page, name) =>
  changeSettings(page, (settings) => settings.getByRole('switch', { name }).click())

async function waitForNewChat(page, action) {
  const before = page.url()
  await action()
  await page.waitForURL((url) => url.href !== before)
}

const selectSetting = (page, name, value) =>
  waitForNewChat(page, () =>
    changeSettings(page, (settings) => settings.getByRole('combobox', { name }).selectOption(value)),
  )

test('suggested questions are on by default, can be tapped, and can be turned off', async () => {
  const page = await openApp((await serveProject(writeProject(createPhotoStudioFiles()))).url, {
    storageState: undefined,
  })
  const chips = page.getByRole('region', { name: 'You might ask' }).getByRole('button')
  await sendChatMessage(page, '查询价格')
  await chips.first().waitFor()
  expect(await chips.count()).toBe(3)
  await chips.getByText('帮我拼图').click()
  await page.locator('.user').getByText('帮我拼图').waitFor()
  await page.getByText('This needs an image').waitFor()
  expect(await chips.count()).toBe(0)
  await sendChatMessage(page, '查询价格')
  await chips.first().waitFor()
  expect(await chips.allTextContents()).not.toContain('帮我拼图')
  await toggleSetting(page, 'Suggested questions')
  expect(await chips.count()).toBe(0)
})

test('with streaming off, no part of a reply shows before all of it', async () => {
  const { page, model } = await openChat({ model: { faults: ['stall'] } })
  await sendChatMessage(page, `say ${'A long answer. '.repeat(10)}`)
  await page.locator('.reply').waitFor()
  await toggleSetting(page, 'Stream replies')
  await page.getByRole('status', { name: 'Thinking' }).waitFor()
  expect(await page.locator('.reply').count()).toBe(0)
  await page.getByRole('button', { name: 'Stop' }).click()
  await sendChatMessage(page, 'say whole')
  await locateReplies(page).getByText('whole').waitFor()
  expect(model.requests).toHaveLength(2)
})

test('selecting a profile or phone starts a chat that keeps the storage, and applies to later chats', async () => {
  const code = `async () => {
    wx.setStorageSync('visits', (wx.getStorageSync('visits') || 0) + 1)
    const facts = [wx.getStorageSync('visits'), wx.getWindowInfo().screenWidth, typeof wx.requestPayment]
    return { content: [{ type: 'text', text: facts.join(' ') }] }
  }`
  const files = createProjectFiles({
    apis: { showFacts: { code, card: 'plain' } },
    components: { plain: { wxml: '<view>Hi</view>' } },
  })
  const page = await openApp((await serveProject(writeProject(files))).url)
  const first = page.url()
  const expectFacts = async (facts) => {
    await sendChatMessage(page, 'showFacts')
    await expect
      .poll(() => locateReplies(page).allTextContents(), { timeout: 10_000 })
      .toEqual([expect.stringContaining(facts)])
  }
  await expectFacts('1 375 undefined')
  await selectSetting(page, 'Profile', '2026-06')
  await selectSetting(page, 'Phone', 'iPhone 15 Pro Max')
  await expectFacts('2 430 function')
  expect((await (await waitForCard(page, 1)).card.boundingBox()).width).toBe(398)
  await waitForNewChat(page, () => page.getByRole('button', { name: 'New chat' }).first().click())
  await expectFacts('3 430 function')
  expect(await page.locator('.project-summary .tag').textContent()).toBe('2026-06')

  await page.goto(first)
  expect(await page.locator('.project-summary .tag').textContent()).toBe('latest')
})
