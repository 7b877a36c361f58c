import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'

test('a chat is saved as a test, corrected, run and opened again from its failure', {
  timeout: 90_000,
}, async () => {
  const { page, model, server, log } = await openChat()
  await sendChatMessage(page, 'call menu {}')
  await (await waitForCard(page, 1)).content.getByText('Latte').click()
  await waitForCard(page, 2)
  await page.getByRole('button', { name: 'Evaluation' }).click()
  const dialog = page.getByRole('dialog', { name: 'Save as test' })
  for (const correct of [false, true]) {
    await page.getByRole('button', { name: 'Save as test' }).click()
    await dialog.getByLabel('Name').fill(correct ? '<b>should order</b>' : 'orders from the card')
    if (correct) await dialog.getByLabel('call menu').selectOption('order')
    await dialog.getByRole('button', { name: 'Save', exact: true }).click()
    await dialog.waitFor({ state: 'detached' })
  }
  expect(readFileSync(join(server.sessions().options.project.root, 'cases.yaml'), 'utf8')).toMatch(
    /tap: Latte.*chooses: order/s,
  )

  await page.getByLabel('Repeats').fill('2')
  await page.getByRole('button', { name: 'Run', exact: true }).click()
  const report = page.frameLocator('iframe[title="Report"]')
  await report.getByText('Expected the model to choose order').waitFor()
  expect(await report.locator('.tiles b').allTextContents()).toEqual(['1', '1', '0', '0'])
  expect(await report.locator('.case .name').textContent()).toBe('<b>should order</b>')

  const downloadFile = async (button) => {
    const [file] = await Promise.all([page.waitForEvent('download'), button.click()])
    return readFileSync(await file.path(), 'utf8')
  }
  expect(await downloadFile(page.getByRole('button', { name: 'Download the report' }))).toContain(
    'default-src &#39;none&#39;',
  )
  expect(JSON.parse(await downloadFile(report.getByText('Download the recording'))).format).toBe(
    'mpsim-recording',
  )

  const chatUrl = page.url()
  await report.getByRole('button', { name: 'Open in the chat' }).click()
  await page.waitForURL((url) => url.href !== chatUrl)
  await log.getByText('call menu {}').waitFor()

  const requestCount = model.requests.length
  await page.getByLabel('Repeats').fill('1000')
  await page.getByRole('button', { name: 'Run', exact: true }).click()
  await page.getByRole('progressbar').waitFor()
  await vi.waitFor(() => expect(model.requests.length).toBeGreaterThan(requestCount), 20_000)
  const second = await page.evaluate(async () => {
    const body = JSON.stringify({ files: ['cases.yaml'], models: ['offline'] })
    const headers = { 'content-type': 'application/json', 'mpsim-key': localStorage['mpsim.v1.page-key'] }
    return (await fetch('/api/evaluation/run', { method: 'POST', headers, body })).text()
  })
  expect(second).toContain('already running')
  await page.locator('.evaluation').getByRole('button', { name: 'Stop' }).click()
  await page.getByRole('progressbar').waitFor({ state: 'detached' })
  expect(await report.locator('.case .score').textContent()).toBe('0/2')
})
