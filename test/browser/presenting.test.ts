import { expect, test } from 'vitest'
import { createPortableRecording } from '../../server/features/recording/record.ts'
import { locateReplies, openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../support/conversation.ts'
import { createProjectFiles } from '../support/project.ts'

test('a conversation is stepped through with no model, and taken over on a scaled phone', async () => {
  const { page, model, log } = await openChat({ browser: { viewport: { width: 1920, height: 1200 } } })
  await sendChatMessage(page, 'call menu', 'say Here it is')
  const height = (await (await waitForCard(page, 1)).card.boundingBox()).height
  await (await waitForCard(page, 1)).content.getByText('Latte').click()
  await waitForCard(page, 2)
  await page.getByRole('button', { name: 'Send' }).waitFor()
  const source = new URL(page.url()).searchParams.get('conversation')
  const requestCount = model.requests.length

  await page.getByRole('button', { name: 'Present' }).click()
  await page.getByText(/shows no atomic cards.*: menu, order\./).waitFor()
  await page.getByRole('button', { name: 'Start' }).click()
  await page.getByText('Step 0 of 2').waitFor()
  expect(await locateReplies(page).count()).toBe(0)
  await page.keyboard.press('Space')
  await waitForCard(page, 1)
  expect(await locateReplies(page).allInnerTexts()).toEqual(['Here it is'])
  await page.keyboard.press('PageDown')
  await waitForCard(page, 2)
  await log.getByText('This menu has closed').waitFor()
  await page.keyboard.press('PageUp')
  await log.getByText('This menu has closed').waitFor({ state: 'detached' })
  expect(model.requests).toHaveLength(requestCount)

  await page.keyboard.press('Enter')
  await page.waitForURL((url) => url.searchParams.get('conversation') !== source)
  const { card, content } = await waitForCard(page, 1)
  expect((await card.boundingBox()).height).toBeGreaterThan(height * 1.2)
  expect(await card.evaluate((element) => element.offsetHeight)).toBeCloseTo(height, -0.5)
  const box = await card.locator('iframe').boundingBox()
  await page.mouse.click(box.x + box.width / 2, box.y + box.height - 10)
  await content.getByText('Taps: 1').waitFor()
  await sendChatMessage(page, 'call order {"name":"Tea"}', 'say Live now')
  await (await waitForCard(page, 2)).content.getByText('Receipt for Tea').waitFor()
  expect(await locateReplies(page).allInnerTexts()).toEqual(['Here it is', 'Live now'])
  expect(await page.locator('.chip:visible, .fork-origin:visible, .top-bar').count()).toBe(0)

  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Open the original' }).click()
  await (await waitForCard(page, 2)).content.getByText('Receipt for Latte').waitFor()
})

test('?present survives the first connection, and leaving mid-step shows the whole chat again', async () => {
  const { page, log } = await openChat()
  await sendChatMessage(page, 'say One')
  await log.getByText('One', { exact: true }).waitFor()
  await sendChatMessage(page, 'say Two')
  await log.getByText('Two', { exact: true }).waitFor()
  await page.goto(new URL('/?present', page.url()).href)
  await page.getByRole('button', { name: 'Start' }).click()
  await page.keyboard.press('ArrowRight')
  await page.keyboard.type('stray')
  await page.keyboard.press('Escape')
  await log.getByText('Two', { exact: true }).waitFor()
  expect(await locateReplies(page).allInnerTexts()).toEqual(['One', 'Two'])
  expect(await page.locator('.composer textarea').inputValue()).toBe('')
  expect(page.url()).not.toContain('present')
})

test('a recording of another project is opened from the briefing, and cannot be taken over', async () => {
  const other = await startConversation(
    createProjectFiles({ apis: { hours: { code: `async () => ${createResultSource("'Open'")}` } } }),
  )
  await attachScriptedModel(other)
  await other.sendMessage('call hours\nsay Until nine')
  const recording = await createPortableRecording(other)
  const buffer = Buffer.from(
    JSON.stringify({ ...recording, project: { ...recording.project, name: 'Library' } }),
  )
  const { page, model, log } = await openChat()
  await page.getByRole('button', { name: 'Present' }).click()
  await page.getByText('live from the start').waitFor()
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'a.json', mimeType: 'application/json', buffer })
  await page.getByText('but not take over').waitFor()
  await page.getByRole('button', { name: 'Start' }).click()
  await page.keyboard.press('End')
  await log.getByText('Until nine', { exact: true }).waitFor()
  await page.keyboard.press('Enter')
  expect(await page.getByRole('alert').innerText()).toContain('whose code is not loaded')
  expect(model.requests).toHaveLength(0)
})
