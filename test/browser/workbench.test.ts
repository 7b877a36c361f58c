import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openApp } from '../support/browser.ts'
import { waitForCard } from '../support/chat-page.ts'
import { createResultSource } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

async function openPanel() {
  const files = {
    'project.config.json': { cloudfunctionRoot: 'cloudfunctions/' },
    'cloudfunctions/double/index.js': 'exports.main = async ({ n }) => n * 2',
  }
  const page = await openApp((await serveProject(writeProject(createProjectFiles({ files })))).url)
  const panel = page.locator('.panel')
  const clickButton = (name) => panel.getByRole('button', { name, exact: true }).click()

  async function chooseFile(button, name, text) {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), clickButton(button)])
    await chooser.setFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })
  }
  return { page, panel, clickButton, chooseFile }
}

test('files are chosen for the database and the knowledge base, and Ctrl+Enter sends a document or an event', async () => {
  const { panel, clickButton, chooseFile } = await openPanel()
  await clickButton('Workbench')
  await clickButton('Database')
  await panel.getByLabel('Collection').fill('drinks')
  await chooseFile('Import JSON lines', 'drinks.json', '{"_id":"latte"}')
  await panel.getByText('1 document imported').waitFor()
  await clickButton('Add')
  await panel.getByLabel('Document, as JSON').fill('{"_id":"mocha"}')
  await panel.getByLabel('Document, as JSON').press('Control+Enter')
  await expect
    .poll(() => panel.locator('.cloud-documents code').allTextContents())
    .toEqual(['latte', 'mocha'])

  await clickButton('Functions')
  const event = panel.getByLabel('Event, as JSON')
  await event.fill('[]')
  await event.press('Control+Enter')
  expect(await panel.getByRole('alert').textContent()).toBe('The event must be a JSON object.')
  await event.fill('{"n":21}')
  await event.press('Control+Enter')
  expect(await panel.getByRole('region', { name: 'Result' }).locator('pre').textContent()).toBe('42')

  await clickButton('Knowledge')
  await chooseFile('Upload', 'hours.txt', 'We open at nine.')
  await panel.getByText('1 passage', { exact: true }).waitFor()
})

test("a hidden tab aborts each streaming request, to stay within the browser's limit of six connections", async () => {
  const { page, clickButton } = await openPanel()
  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true })
      document.dispatchEvent(new Event('visibilitychange'))
    }, hidden)

  await clickButton('Workbench')
  for (const [section, procedure] of [
    ['Storage', 'workbench/watch-storage'],
    ['Network', 'backends/watch-log'],
    ['Knowledge', 'knowledge/watch'],
  ]) {
    const waitForProcedure = () => page.waitForRequest(`**/api/${procedure}`)
    const [request] = await Promise.all([waitForProcedure(), clickButton(section)])
    await Promise.all([page.waitForEvent('requestfailed', (it) => it === request), setHidden(true)])
    expect(request.failure().errorText).toBe('net::ERR_ABORTED')
    await Promise.all([waitForProcedure(), setHidden(false)])
  }
})

const STRING_SCHEMA = { type: 'string' }
const createObjectSchema = (properties, keywords = {}) => ({ type: 'object', properties, ...keywords })
const POLL_OPTIONS = { timeout: 20_000 }

const createWorkbenchFiles = () =>
  createProjectFiles({
    apis: {
      order: {
        card: 'receipt',
        inputSchema: createObjectSchema(
          {
            drink: { ...STRING_SCHEMA, description: 'As on the menu' },
            cups: { type: 'integer' },
            iced: { type: 'boolean' },
            size: { enum: ['S', 'L'] },
            extras: { type: 'array', items: STRING_SCHEMA },
            to: createObjectSchema({ city: STRING_SCHEMA }),
            photo: { ...STRING_SCHEMA, format: 'image' },
            odd: { oneOf: [STRING_SCHEMA, { type: 'number' }] },
          },
          { required: ['drink'] },
        ),
        outputSchema: createObjectSchema({ drink: { ...STRING_SCHEMA, examples: ['Mocha'] } }),
        code: `async (args) => {
          wx.setStorageSync('last', args.drink)
          wx.getFileSystemManager().writeFileSync(wx.env.USER_DATA_PATH + '/no-key.txt', 'x', 'utf8')
          return ${createResultSource(`'Ordered'`, 'structuredContent: args')}
        }`,
      },
      probe: {
        _meta: { context: { query: true } },
        code: `async (_, context) => {
          const { networkType } = await wx.getNetworkType()
          return ${createResultSource(`[wx.getStorageSync('token'), new Date().getFullYear(), networkType, context.query].join(' ')`)}
        }`,
      },
    },
    components: {
      receipt: {
        wxml: '<view bindtap="again">{{drink}} at {{width}}</view>',
        js: `Component({
          lifetimes: {
            created() {
              wx.modelContext.getContext(this).on(wx.modelContext.NotificationType.Result, ({ result }) =>
                this.setData({ ...result.structuredContent, width: wx.getWindowInfo().screenWidth }))
            },
          },
          methods: {
            again() {
              console.log('tapped')
              wx.setStorageSync('tapped', true)
              wx.modelContext.getContext(this).sendFollowUpMessage({ content: [{ type: 'text', text: 'One more' }] })
            },
          },
        })`,
      },
      unbound: { wxml: '<view style="height: 400px">Tall</view>' },
    },
  })

async function openWorkbench() {
  const root = writeProject(createWorkbenchFiles())
  const server = await serveProject(root)
  const page = await openApp(server.url, { viewport: { width: 1440, height: 900 } })
  const panel = page.locator('.panel')
  const clickButton = (name) => panel.getByRole('button', { name, exact: true }).click()
  await clickButton('Workbench')
  const showSection = (name) => page.locator('.workbench-sections').getByRole('button', { name }).click()
  const submitForm = () => panel.locator('[type=submit]').click()
  return { root, page, panel, clickButton, showSection, submitForm }
}

test('the form and the JSON stay in sync, and a call sends only the filled fields', async () => {
  const { page, panel, clickButton } = await openWorkbench()
  const json = panel.getByLabel('Arguments as JSON')
  const getArguments = async () => JSON.parse(await json.inputValue())
  await panel.getByText('As on the menu').waitFor()
  await panel.getByLabel('drink').fill('拿铁')
  await panel.getByLabel('cups').pressSequentially('-1.5')
  await panel.getByLabel('iced').selectOption('false')
  await panel.getByLabel('city').fill('Xi’an')
  await clickButton('Add an item')
  await panel.getByLabel('0', { exact: true }).fill('oat')
  await panel.getByLabel('odd').fill('7')
  expect(await getArguments()).toEqual({
    drink: '拿铁',
    cups: -1.5,
    iced: false,
    to: { city: 'Xi’an' },
    extras: ['oat'],
    odd: 7,
  })
  await panel.getByLabel('city').fill('')
  expect(await getArguments()).not.toHaveProperty('to')
  await panel
    .locator('[type=file]')
    .setInputFiles({ name: 'a.png', mimeType: 'image/png', buffer: Buffer.from('x') })
  await expect.poll(async () => (await getArguments()).photo, POLL_OPTIONS).toMatch(/^wxfile:/)

  await json.fill('{')
  await panel.getByRole('alert').getByText('must be a JSON object').waitFor()
  await json.fill('{"drink": "Tea", "cups": 0}')
  expect(await panel.getByLabel('drink').inputValue()).toBe('Tea')
  expect(await panel.getByLabel('odd').inputValue()).toBe('')
  await page.keyboard.press('Control+Enter')
  await (await waitForCard(page, 1)).content.getByText('Tea at 375').waitFor()
  const result = JSON.parse(await panel.getByRole('region', { name: 'Result' }).locator('pre').innerText())
  expect(result.structuredContent).toEqual({ drink: 'Tea', cups: 0 })

  await page.reload()
  await clickButton('Workbench')
  expect(await panel.getByLabel('drink').inputValue()).toBe('Tea')
})

test('a card is previewed in each width and theme, apart from the chat, and follows its files', async () => {
  const { root, page, panel, showSection } = await openWorkbench()
  await showSection('Cards')
  const getFigure = (name) => panel.getByRole('figure', { name })
  const getContent = (name) => getFigure(name).frameLocator('iframe')
  await getContent('430 · dark').getByText('Mocha at 430').waitFor()
  await panel
    .getByLabel('Result')
    .fill('{"content": [{"type": "text", "text": "Hi"}], "structuredContent": {"drink": "Tea"}}')
  await getContent('360 · dark').getByText('Tea at 360').click()
  await panel.getByRole('region', { name: 'Would send' }).getByText('One more').waitFor()
  await panel.getByRole('region', { name: 'Console' }).getByText('tapped').waitFor()
  expect(await page.locator('.phone').innerText()).not.toContain('One more')

  writeFileSync(join(root, 'skills/demo/components/receipt/index.wxml'), '<view>New {{drink}}</view>')
  await page.evaluate(() =>
    fetch('/api/project/reload', {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'mpsim-key': localStorage['mpsim.v1.page-key'] },
      body: '{}',
    }),
  )
  await getContent('375 · light').getByText('New Tea').waitFor()

  await panel.getByLabel('Card', { exact: true }).selectOption('skills/demo/components/unbound/index')
  await getFigure('375 · light').getByText('400 / 343 px · 57 px cut off').waitFor()
  await showSection('Storage')
  await panel.getByText('Storage is empty.').waitFor()
})

test('storage and the device are edited, and running code sees it', async () => {
  const { page, panel, clickButton, showSection, submitForm } = await openWorkbench()
  await panel.getByLabel('drink').fill('Tea')
  await submitForm()
  await (await waitForCard(page, 1)).content.getByText('Tea at 375').waitFor()
  await showSection('Storage')
  await panel.getByText('"Tea"').waitFor()
  await (await waitForCard(page, 1)).content.getByText('Tea at 375').click()
  await panel.getByText('tapped').waitFor()

  await clickButton('Add')
  await panel.getByLabel('Key', { exact: true }).fill('token')
  await panel.getByLabel('Value as JSON').fill('abc')
  await clickButton('Save')
  await panel.getByRole('alert').getByText('is not valid JSON').waitFor()
  await panel.getByLabel('Value as JSON').fill('"abc"')
  await clickButton('Save')
  await panel.getByText('3 keys · 29 B of 10 MB').waitFor()
  await panel.getByRole('searchbox').fill('TEA')
  await panel.locator('.workbench-storage-entry > button').click()
  await clickButton('Delete')
  await panel.getByText('Nothing matches.').waitFor()

  await showSection('Device')
  await panel.getByLabel('Clock', { exact: true }).fill('2031-06-01')
  await page.keyboard.press('Enter')
  await panel.getByText('2031-06-01 00:0').waitFor()
  await panel.getByLabel('Latitude').fill('123')
  await page.keyboard.press('Enter')
  await panel.getByRole('alert').getByText('90').waitFor()
  await clickButton('Reclaim the runtime')
  await page.getByRole('log').getByText('The runtime was reclaimed').waitFor()
  await panel.getByLabel('Network type').selectOption('4g')
  await showSection('Call')
  await panel.getByLabel('Interface').selectOption('demo/probe')
  await panel.getByLabel('context.query').fill('hello')
  await submitForm()
  await panel.getByText('abc 2031 4g hello').waitFor()

  const first = page.url()
  await page.getByRole('button', { name: 'New chat' }).click()
  await page.waitForURL((url) => url.href !== first)
  await panel.getByLabel('Interface').press('Control+Enter')
  await panel.getByText('abc 2031 4g hello').waitFor()

  await showSection('Storage')
  await clickButton('Clear')
  await clickButton('Delete all 2?')
  await panel.getByText('Storage is empty.').waitFor()
})
