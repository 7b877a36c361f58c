import { expect, test } from 'vitest'
import { createLoginFiles, REAL_CODE, startBackend } from '../support/backend.ts'
import { openApp } from '../support/browser.ts'
import { getDiagnosticCodes, getResultText } from '../support/conversation.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

test('the chat offers a way to log in, and a line of the network log becomes a mock', async () => {
  const backend = await startBackend()
  const server = await serveProject(writeProject(createLoginFiles(backend.url)), { network: 'live' })
  const page = await openApp(server.url)
  const [{ conversation }] = server.sessions().all
  const clickButton = (name) => page.getByRole('button', { name, exact: true }).click()
  await clickButton('Workbench')
  await clickButton('Network')

  await conversation.callInterface('orders')
  await clickButton('Paste a real code')
  await page.getByLabel('Paste here').fill(REAL_CODE)
  await clickButton('Use this code')
  await page.getByText('The next wx.login gives this code').waitFor()
  expect(getResultText(await conversation.callInterface('orders'))).toBe('拿铁')

  await page.getByLabel('Filter requests').fill('get /orders')
  await page.locator('.exchanges button').click()
  await clickButton('Mock this')
  await page.getByText('Saved in mpsim.config.json').waitFor()
  expect(getResultText(await conversation.callInterface('orders'))).toBe('拿铁')
  await page.locator('[data-route="mocked"]').waitFor()
  expect(backend.seen).toHaveLength(3)
})

test('a refused request has one mock button, which opens the editor', async () => {
  const server = await serveProject(writeProject(createLoginFiles('https://shop.test')), { network: 'off' })
  const page = await openApp(server.url)
  await server.sessions().all[0].conversation.callInterface('orders')
  for (const name of ['Workbench', 'Network']) await page.getByRole('button', { name, exact: true }).click()
  await page.locator('[data-route="refused"]').first().click()

  const mockButtons = page.locator('.exchange').getByRole('button', { name: /mock/i })
  await mockButtons.first().click()
  await page.getByRole('button', { name: 'Save to config' }).waitFor()
  expect(await mockButtons.allTextContents()).toEqual(['Mock this'])
})

test('one click allows a local backend, the pending request continues, and the consent can be revoked', async () => {
  const backend = await startBackend()
  const server = await serveProject(writeProject(createLoginFiles(backend.url)), { network: 'public' })
  const page = await openApp(server.url)
  const [{ conversation }] = server.sessions().all
  const clickButton = (name) => page.getByRole('button', { name, exact: true }).click()
  const dialog = page.getByRole('dialog', { name: 'Let this project reach a local address?' })

  const allowedCall = conversation.callInterface('orders')
  await dialog.getByText(new URL(backend.url).host).waitFor()
  await page.keyboard.press('Enter')
  await page.reload()
  await dialog.waitFor()
  expect(backend.seen).toEqual([])
  await clickButton('Allow')
  await allowedCall
  expect(backend.seen).toHaveLength(1)

  for (const name of ['Workbench', 'Network', 'Revoke']) await clickButton(name)
  await page.getByText('Allowed for this project').waitFor({ state: 'detached' })
  const deniedCall = conversation.callInterface('orders')
  await clickButton('Deny')
  expect(getDiagnosticCodes(await deniedCall)).toContain('network-consent-missing')
  await page.getByText('Denied until mpsim stops').waitFor()
  expect(backend.seen).toHaveLength(1)
})
