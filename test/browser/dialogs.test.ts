import { expect, test } from 'vitest'
import { openApp } from '../support/browser.ts'
import { sendChatMessage } from '../support/chat-page.ts'
import { createDialogProjectFiles } from '../support/dialogs.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

async function openDialogApp() {
  const { baseUrl } = await startTestModelServer()
  const files = createDialogProjectFiles({
    Rename: `wx.showModal({ title: '<b>Name</b>', editable: true })`,
    Pick: `wx.showActionSheet({ itemList: ['Tea', 'Coffee'] })`,
  })
  const server = await serveProject(writeProject(files), { model: 'openai/scripted', baseUrl })
  const page = await openApp(server.url)
  return { page, server }
}

test('a modal survives a reload, and dialogs are answered from the keyboard', async () => {
  const { page, server } = await openDialogApp()
  await [...server.sessions().all][0].conversation.input.openEntryPoint({ kind: 'home' })
  const content = page.frameLocator('.mini-program iframe')
  await content.getByText('Rename').click()
  const field = page.getByRole('dialog', { name: '<b>Name</b>' }).locator('input:focus')
  await field.waitFor()
  await page.reload()
  await field.waitFor()
  await page.keyboard.insertText('张三')
  await page.keyboard.press('Enter')
  await content.getByText('"content":"张三"').waitFor()

  await content.getByText('Pick').click()
  await page.locator('[data-form="action-sheet"] :focus').waitFor()
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  await content.getByText('"tapIndex":1').waitFor()

  await content.getByText('Pick').click()
  await page.locator('[data-form="action-sheet"] :focus').waitFor()
  await page.keyboard.press('Escape')
  expect(await content.getByText('fail cancel').textContent()).toContain('showActionSheet:fail cancel')
})

test('the privacy card expires on a restart, and the next opens its agreement and is accepted', async () => {
  const { page, server } = await openDialogApp()
  await sendChatMessage(page, 'call login')
  await page.getByRole('button', { name: 'Agree' }).waitFor()
  await server.restart()
  await page.getByText('Expired').waitFor()

  await sendChatMessage(page, 'call login')
  const card = page.locator('.consent').nth(1)
  await card.getByRole('button', { name: 'Terms' }).click()
  await page.frameLocator('[data-form="half-screen"] iframe').getByText('Terms v2').waitFor()
  await page.locator('.half-screen-close').click()
  await card.getByRole('button', { name: 'Agree' }).click()
  expect(await card.locator('.consent-outcome').textContent()).toBe('Agreed')
})
