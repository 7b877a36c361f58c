import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { exportDemo } from '../../../../server/features/demo/export/index.ts'
import { openApp, openPage } from '../../../support/browser.ts'
import { createProjectFiles, writeProject } from '../../../support/project.ts'
import { serveProject } from '../../../support/server.ts'
import { INJECTED_MARKUP, recordShop } from './shop.ts'

test('plays from a file, makes no request and executes no injected markup', async () => {
  const directory = writeProject({ 'demo.html': exportDemo(await recordShop()).html })
  const url = pathToFileURL(join(directory, 'demo.html')).href
  const page = await openPage()
  const requests = []
  const errors = []
  page.on('request', (request) => /^(data|blob):/.test(request.url()) || requests.push(request.url()))
  page.on('pageerror', ({ message }) => errors.push(message))
  await page.goto(url)
  const pressKey = async (key, count = 1) => {
    for (let pressed = 0; pressed < count; pressed++) await page.keyboard.press(key)
  }
  await page.getByText('profile latest').waitFor()

  await pressKey('Space')
  await page.getByRole('button', { name: 'Pause' }).click()
  await pressKey('Home')
  await pressKey('ArrowRight', 3)
  expect(await page.locator('.bubble.user').textContent()).toContain(INJECTED_MARKUP)
  expect(await page.locator('.reply a').textContent()).toContain('/Latte')
  const card = page.frameLocator('[data-card] iframe')
  const row = card.getByText('Latte for')
  expect(await row.evaluate((it) => getComputedStyle(it).color)).toBe('rgb(1, 2, 3)')
  await card.locator('wx-image[loaded]').waitFor()

  await row.click()
  await expect.poll(() => page.evaluate(() => document.activeElement.tagName)).toBe('IFRAME')
  await pressKey('ArrowRight')
  await page.frameLocator('[data-form="half-screen"] iframe').getByText('Dear Ada Lovelace').waitFor()

  await pressKey('End')
  await page
    .frameLocator('[data-form="full"] [data-stack-position="top"] iframe')
    .getByText('Pay here')
    .waitFor()
  await page.getByRole('button', { name: 'Previous frame' }).click()
  await page.getByText('Too late').waitFor()
  await pressKey('ArrowLeft', 6)
  await page.getByText('Too late').waitFor({ state: 'detached' })

  expect(await page.evaluate(() => window.ran)).toBeUndefined()
  expect({ requests, errors }).toEqual({ requests: [url], errors: [] })
})

test('the Recordings tab downloads a redacted export', async () => {
  const { url } = await serveProject(writeProject(createProjectFiles()))
  const page = await openApp(url)
  await page.locator('.composer textarea').fill('Hello from Ada')
  await page.keyboard.press('Enter')
  await page.locator('.reply').waitFor()
  await page.locator('.tabs').getByText('Recordings').click()
  await page.getByRole('button', { name: 'Export demo' }).click()
  await page.getByLabel('Text to redact').fill('Ada\nGrace\n')
  const downloadPromise = page.waitForEvent('download')
  await page.getByRole('button', { name: 'Download HTML' }).click()
  const chunks = await (await (await downloadPromise).createReadStream()).toArray()
  expect(String(Buffer.concat(chunks))).toContain('Hello from ███')
  await page.getByText('“Grace” is nowhere').waitFor()
})
