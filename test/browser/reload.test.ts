import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { getVisibleText, navigateBack, tapText } from '../../server/driver/headless-driver.ts'
import { createApiFiles } from '../features/check/rule-fixtures.ts'
import { openPage } from '../support/browser.ts'
import { waitForCard } from '../support/chat-page.ts'
import { createResultSource, getResultText } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

test("the Project tab shows and counts the check's diagnostics, and removes one that a save has fixed", async () => {
  const files = { 'skills/demo/act.js': 'module.exports = () => wx.showModal()' }
  const root = writeProject(createApiFiles(`require('./act')`, {}, { files }))
  const server = await serveProject(root, { watch: [] })
  const page = await openPage(server.url)
  const badge = page.getByRole('button', { name: /^Project/ }).locator('.badge')
  await page.getByText('wx.showModal does not exist').waitFor()
  expect(await badge.textContent()).toBe('1')

  await server.watching
  writeFileSync(join(root, 'skills/demo/act.js'), 'module.exports = () => {}')
  await page.getByText('No diagnostics.').waitFor()
  expect(await badge.count()).toBe(0)
})

const CARD = 'skills/demo/components/tally/index'
const createHandlerSource = (word) =>
  `let n = 0\nmodule.exports = () => ${createResultSource(`'${word} ' + ++n`)}\n`
const createSquareSvg = (size) => `<svg xmlns="http://www.w3.org/2000/svg" width="${size}" height="${size}"/>`

async function openWatchedProject() {
  const files = createProjectFiles({
    apis: { run: { code: "require('./run')", card: 'tally' } },
    components: {
      tally: {
        wxml: '<view class="n" bindtap="add">taps {{n}}</view><image src="/a.svg"/>',
        js: 'Component({ data: { n: 0 }, methods: { add() { this.setData({ n: this.data.n + 1 }) } } })',
      },
    },
    files: {
      'skills/demo/run.js': createHandlerSource('old'),
      'a.svg': createSquareSvg(10),
      'pages/index/index.js': "Page({ go() { wx.navigateTo({ url: '/pages/next?id=7' }) } })",
      'pages/index/index.wxml': '<view bindtap="go">Next</view>',
      'pages/next.js': 'Page({ onLoad(query) { this.setData(query) } })',
      'pages/next.wxml': '<view>Item {{id}}</view>',
    },
  })
  files['app.json'].pages.push('pages/next')
  const root = writeProject(files)
  const server = await serveProject(root, { watch: [] })
  const page = await openPage(server.url)
  await Promise.all([page.waitForURL(/conversation=/), server.watching])
  const [{ conversation }] = server.sessions().all
  await conversation.callInterface('run')
  const saveFile = (file, text) => writeFileSync(join(root, file), text)
  return { page, conversation, saveFile, ...(await waitForCard(page, 1)) }
}

test('a stylesheet and an image change under a card, and its template redraws it at a new height', async () => {
  const { conversation, saveFile, card, content } = await openWatchedProject()
  await content.getByText('taps 0').click()
  saveFile(`${CARD}.wxss`, '.n { color: rgb(1, 2, 3) }')
  await expect
    .poll(() => content.getByText('taps 1').evaluate((it) => getComputedStyle(it).color), { timeout: 15_000 })
    .toBe('rgb(1, 2, 3)')
  saveFile('a.svg', createSquareSvg(20))
  await expect
    .poll(async () => Buffer.from((await conversation.assets.loadAsset('/a.svg')).bytes).toString(), {
      timeout: 15_000,
    })
    .not.toContain('10')

  saveFile(`${CARD}.wxml`, '<view style="height: 200px">edited</view>')
  await content.getByText('edited').waitFor()
  await expect
    .poll(async () => (await card.locator('iframe').boundingBox()).height, { timeout: 15_000 })
    .toBe(200)
  expect(getResultText(await conversation.callInterface('run'))).toBe('old 2')
})

test('an invalid edit shows its code frame and changes nothing, and the next call uses the fixed code', async () => {
  const { page, conversation, saveFile } = await openWatchedProject()
  saveFile('skills/demo/run.js', 'let n = 0\nconst = <b>oops</b>\n')
  await page.locator('.reload-failure .error-line').getByText('2 │ const = <b>oops</b>').waitFor()
  expect(getResultText(await conversation.callInterface('run'))).toBe('old 2')

  saveFile('skills/demo/run.js', createHandlerSource('new'))
  await page.locator('.reload-failure').waitFor({ state: 'detached' })
  expect(getResultText(await conversation.callInterface('run'))).toBe('new 1')
  saveFile('app.json', '{ "pages": ')
  await page.locator('.reload-failure').getByText('json-invalid').waitFor()
})

test('open pages are drawn again, with their stack and query', async () => {
  const { page, conversation, saveFile } = await openWatchedProject()
  await conversation.input.openEntryPoint({ kind: 'home' })
  await tapText(conversation, 'Next')
  saveFile('pages/next.wxml', '<view>Edited {{id}}</view>')
  // The old page is still sliding out.
  const frame = page.locator('[data-page*="pages/next"] iframe').last().contentFrame()
  await frame.getByText('Edited 7').waitFor()
  await navigateBack(conversation)
  expect(getVisibleText(conversation)).toBe('Next')
})
