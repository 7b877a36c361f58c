import { expect, test } from 'vitest'
import { openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'

const getSectionText = (page, name) => page.getByRole('region', { name, exact: true }).textContent()
const getRows = (page) => page.getByRole('listbox', { name: 'Timeline' }).getByRole('option')
const getSelectedRow = (page) => page.getByRole('option', { selected: true })
const getButton = (page, name) => page.getByRole('complementary').getByRole('button', { name, exact: true })
const getHighlighted = (page) => page.locator('[data-highlighted] > :first-child')

test('a chip opens its call, with what the model saw beside what only the card saw', async () => {
  const { page, log, model } = await openChat()
  await sendChatMessage(page, 'call menu {"size":"large"}')
  await waitForCard(page, 1)
  await log.getByRole('button', { name: /Succeeded menu/ }).click()
  expect(await getSelectedRow(page).textContent()).toContain('menu {"size":"large"}')
  expect(await getSectionText(page, 'Arguments')).toContain('"size": "large"')
  expect(await getSectionText(page, 'What the model saw')).toBe(
    `What the model saw${model.requests[1].body.messages.at(-1).content}`,
  )
  expect(await getSectionText(page, 'What only the card saw')).toContain('trade secret')
  expect(await getSectionText(page, 'Sizes')).toContain(`_meta${'{"cost":"trade secret"}'.length} B`)
  expect(await getSectionText(page, 'Console')).toMatch(/menu openedskills\/demo\/index.js:3/)
})

test('a model step shows its reply, its tools and the request that was sent, also after a restart', async () => {
  const { page, model, server } = await openChat({
    browser: { permissions: ['clipboard-read', 'clipboard-write'] },
  })
  await sendChatMessage(page, 'call menu {}', 'say Here you are')
  await waitForCard(page, 1)
  await server.restart()
  await page.reload()
  await getButton(page, 'Inspector').click()
  await getRows(page).filter({ hasText: 'openai/scripted Here you are' }).click()
  expect(await getSectionText(page, 'Text')).toContain('Here you are')
  await getButton(page, 'Messages').click()
  await page.getByRole('region', { name: 'Details' }).getByText('One drink').waitFor()
  await getButton(page, 'Tools').click()
  await expect
    .poll(() => page.locator('.disclosure summary code').allTextContents())
    .toEqual(model.requests[1].body.tools.map((tool) => tool.function.name))
  await getButton(page, 'Raw request').click()
  await getButton(page, 'Copy').click()
  await getButton(page, 'Copied').waitFor()
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    JSON.stringify(model.requests[1].body),
  )
})

test('keys move the selection, the chat shows it, and a filter narrows the rows', async () => {
  const { page } = await openChat()
  await sendChatMessage(page, 'call menu {}')
  const { card, content } = await waitForCard(page, 1)
  await card.locator('.card-name').click()
  expect(await getSectionText(page, 'Result as the card received it')).toContain('trade secret')
  expect(await getHighlighted(page).getAttribute('data-card')).toBe('card-1')

  // This tap produces no socket message.
  await content.getByText('Taps: 0').click()
  await getRows(page).filter({ hasText: 'tap card-1' }).click()
  await page.keyboard.press('Home')
  await expect.poll(() => getHighlighted(page).textContent()).toBe('call menu {}')
  await page.keyboard.press('ArrowDown')
  expect(await getSelectedRow(page).textContent()).toContain('→ menu')
  await expect.poll(() => getHighlighted(page).getAttribute('data-call')).toBe('call-1')

  await page.getByRole('searchbox', { name: 'Filter' }).fill('OPENED menu')
  expect(await getRows(page).locator('.row-name').allTextContents()).toEqual(['call menu {}', 'log'])
  await getButton(page, 'Model').click()
  await page.getByText('No row matches.').waitFor()
})

test('of 200 turns only the rows in view are drawn, and the chat scrolls to the selected one', async () => {
  const { page, server } = await openChat()
  const [{ conversation }] = server.sessions().all
  conversation.model = { id: 'offline', respond: async () => ({ text: 'Yes', calls: [] }) }
  const url = page.url()
  await page.goto('about:blank')
  for (let turn = 1; turn <= 200; turn++) await conversation.sendMessage(`Question ${turn}`)
  await page.goto(url)
  await page.getByRole('log').getByText('Question 200').first().waitFor()
  await getButton(page, 'Inspector').click()
  await getRows(page).filter({ hasText: 'Question 200' }).click()
  expect(await getRows(page).count()).toBeLessThan(100)
  await page.keyboard.press('Home')
  await page.keyboard.press('ArrowRight')
  expect(await getSelectedRow(page).locator('.row-name').textContent()).toBe('Question 2')
  await expect.poll(() => getHighlighted(page).textContent()).toBe('Question 2')
  await expect.poll(async () => (await getHighlighted(page).boundingBox()).y).toBeGreaterThan(0)
})

test('the panel keeps the width that it was dragged to', async () => {
  const { page } = await openChat({ browser: { viewport: { width: 1440, height: 900 } } })
  const getPanelWidth = async () => (await page.getByRole('complementary').boundingBox()).width
  await page.getByRole('separator', { name: 'Resize the panel' }).hover()
  await page.mouse.down()
  await page.mouse.move(900, 400)
  await page.mouse.up()
  await expect.poll(getPanelWidth).toBeCloseTo(540, 0)
  await page.reload()
  expect(await getPanelWidth()).toBeCloseTo(540, 0)
})
