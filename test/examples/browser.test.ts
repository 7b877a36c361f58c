import { expect, test } from 'vitest'
import { examplesPath } from '../../server/install.ts'
import { openApp } from '../support/browser.ts'
import { sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { serveProject } from '../support/server.ts'

async function openWithMessage(message) {
  const page = await openApp((await serveProject(examplesPath)).url, { reducedMotion: 'reduce' })
  await sendChatMessage(page, message)
  return { page, top: page.locator('[data-page][data-painted]').frameLocator('iframe') }
}

test('the long menu is collapsed, and expands to its last drink', async () => {
  const { page } = await openWithMessage('看看菜单')
  const { content } = await waitForCard(page, 1)
  await expect.poll(() => content.getByText('可可', { exact: true }).isVisible()).toBe(false)
  await content.getByText('查看全部 8 款').click()
  await page
    .locator('.layer[data-open=true]')
    .frameLocator('iframe')
    .getByText('可可', { exact: true })
    .click()
  await (await waitForCard(page, 2)).content.getByText('Cocoa').waitFor()
})

test("the beans' story is a mocked web page, which sends a follow-up through the bridge", async () => {
  const { page, top } = await openWithMessage('来杯可可')
  await (await waitForCard(page, 1)).content.getByText('可可', { exact: true }).click()
  await (await waitForCard(page, 2)).content.getByText('咖啡豆的故事').click()
  await top.frameLocator('iframe').getByText('尝一杯美式').click()
  await (await waitForCard(page, 3)).content.getByText('Americano').waitFor()
  expect(await page.getByRole('log').textContent()).toContain('我想尝尝美式')
})

test("the member card's @font-face is declared in its frame", async () => {
  const { page } = await openWithMessage('我要加入会员')
  await page.getByRole('button', { name: 'Agree', exact: true }).click()
  const number = (await waitForCard(page, 1)).content.getByText('8020')
  expect(await number.evaluate(() => [...document.fonts].map(({ family }) => family))).toEqual(['Engraved'])
})

test('a map stays within its box in a page', async () => {
  const { page, top } = await openWithMessage('营业时间')
  await page.locator('[data-entry-card]').click()
  await top.getByText('附近的门店').click()
  const stores = page.locator('[data-page^="pages/stores"]').frameLocator('iframe')
  expect(await stores.locator('map-view').evaluate((view) => view.offsetHeight)).toBe(280)
})
