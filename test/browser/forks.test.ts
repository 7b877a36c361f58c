import { expect, test } from 'vitest'
import { locateReplies, openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'

test('a result is edited in a fork, which leads back to the original', async () => {
  const { page, log } = await openChat()
  await sendChatMessage(page, 'call menu', 'say Here')
  await waitForCard(page, 1)
  const original = page.url()
  await log.locator('.chip').hover()
  await log.locator('.for-call').getByRole('button', { name: 'Edit and go on' }).click()
  const field = page.getByRole('textbox', { name: 'Result' })
  const json = await field.inputValue()
  await field.fill('{')
  await page.keyboard.press('Control+Enter')
  expect(await page.getByRole('dialog').getByRole('alert').innerText()).toContain('must be a JSON object')
  await field.fill(json.replace('Latte', 'Mocha'))
  await page.keyboard.press('Control+Enter')
  await log.getByText('Edited').waitFor()
  await (await waitForCard(page, 1)).content.getByText('Mocha').waitFor()

  await page.getByRole('button', { name: 'Open the original' }).click()
  await page.waitForURL(original)
  await (await waitForCard(page, 1)).content.getByText('Latte').waitFor()
})

test('a pasted transcript pauses at its call, through a reload, and a restart ends a pause', async () => {
  const { page, server, log } = await openChat()
  await page.getByRole('button', { name: 'Debug' }).click()
  await page.getByLabel('Pause at').selectOption({ label: 'order' })
  await page
    .getByRole('textbox', { name: 'Paste a transcript' })
    .fill('Monday\nUser: Hi\nAI: Hello\nUser: call order {"name":"Tea"}')
  await page.getByText('Not understood').waitFor()
  await page.getByRole('button', { name: 'Open as a new chat' }).click()
  const paused = page.getByRole('region', { name: 'Paused before order' })
  await paused.waitFor()
  await page.reload()
  await paused.getByRole('textbox').fill('{"name":"Cocoa"}')
  await page.keyboard.press('F10')
  await (await waitForCard(page, 1)).content.getByText('Receipt for Cocoa').waitFor()
  expect(await locateReplies(page).allInnerTexts()).toEqual(['Hello', 'done'])

  await sendChatMessage(page, 'call order')
  await paused.waitFor()
  await server.restart()
  await log.getByText('The mpsim server stopped').waitFor()
  expect(await paused.count()).toBe(0)
})
