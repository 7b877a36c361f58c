import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openApp } from '../../support/browser.ts'
import { sendChatMessage, waitForCard } from '../../support/chat-page.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'
import { createRecordingCafeFiles } from './cafe.ts'

const clickButton = (page, name) => page.getByRole('button', { name, exact: true }).click()

async function openRecordingsTab(files, options) {
  const server = await serveProject(writeProject(files))
  const page = await openApp(server.url, options)
  await page
    .locator('.tabs')
    .getByText(/Recordings|录制/)
    .click()
  return { page, server }
}

async function dropFile(page, json) {
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer()
    transfer.items.add(new File([text], 'dropped.json'))
    return transfer
  }, json)
  await page.dispatchEvent('body', 'drop', { dataTransfer })
}

test('a recording is saved on one server, displayed in another project, and continued in its own project', async () => {
  const { page } = await openRecordingsTab(createRecordingCafeFiles())
  await sendChatMessage(page, 'order')
  const { content } = await waitForCard(page, 1)
  await content.getByText('Cups: 0').click()
  await content.getByText('Cups: 1').waitFor()
  await clickButton(page, 'Replay against the current code')
  await page.getByText('Identical: 1 turn, 1 call').waitFor()
  await clickButton(page, 'Save recording')
  await page.getByText('1 value masked').waitFor()
  await page.getByText('did not read them: 1 storage key').waitFor()
  await page.getByLabel('Include the data that was not read').click()
  await page.getByRole('checkbox', { name: 'Include the data', checked: true }).waitFor()
  const [download] = await Promise.all([page.waitForEvent('download'), clickButton(page, 'Download')])
  const file = join(writeProject({}), 'saved.json')
  await download.saveAs(file)
  const json = readFileSync(file, 'utf8')
  expect(json).not.toContain('stored-secret')
  expect(json).toContain('Unread Road')
  await page.close()

  const { page: other, server } = await openRecordingsTab(createProjectFiles())
  await dropFile(other, json.replace('"version":1', '"version":2'))
  await other.getByRole('alert').getByText('newer mpsim').waitFor()
  await other.locator('.recording-tools input').setInputFiles(file)
  await other.getByText('This is a recording of Cafe. Another project').waitFor()
  const shown = (await waitForCard(other, 1)).content
  for (const image of [shown.locator('img'), other.locator('.phone img.avatar').first()])
    await expect.poll(() => image.evaluate((img) => img.naturalWidth)).toBe(40)
  await shown.getByText('Cups: 1').click()
  await other.getByRole('alert').getByText('whose code is not loaded').waitFor()
  await other.reload()
  await (await waitForCard(other, 1)).content.getByText('Cups: 1').waitFor()

  await clickButton(other, 'New chat')
  await other.locator('.project-name').getByText('Demo').waitFor()
  expect({ ...server.sessions().all.at(-1).conversation.storage }).toEqual({})
  await other.locator('.tabs').getByText('Recordings').click()
  const recorded = other.locator('.chat-list li', { hasText: 'recording of Cafe' })
  await clickButton(recorded, 'Delete')
  await recorded.getByText('Delete for good?').waitFor()
  await clickButton(recorded, 'Delete')
  await recorded.waitFor({ state: 'detached' })
  await other.close()

  const { page: same } = await openRecordingsTab(createRecordingCafeFiles({ price: 25 }), {
    locale: 'zh-CN',
    colorScheme: 'dark',
  })
  await dropFile(same, json)
  await waitForCard(same, 1)
  await clickButton(same, '用当前代码回放')
  await same.getByText('structuredContent.price').waitFor()
  await sendChatMessage(same, 'order')
  await (await waitForCard(same, 2)).content.getByText('Cups: 0').click()
  await same.getByText('2 轮').waitFor()
}, 120_000)
