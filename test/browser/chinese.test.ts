import { expect, test } from 'vitest'
import { createApiFiles } from '../features/check/rule-fixtures.ts'
import { openApp } from '../support/browser.ts'
import { openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

const CHINESE = { locale: 'zh-CN' }
const getLines = async (locator) => (await locator.innerText()).split(/\n+/)

test('a diagnostic shows its Chinese summary above the location and message that English shows alone', async () => {
  const files = { 'skills/demo/act.js': 'module.exports = () => wx.showModal()' }
  const server = await serveProject(writeProject(createApiFiles(`require('./act')`, {}, { files })))
  const page = await openApp(server.url, CHINESE)
  const diagnosticItem = page.locator('.diagnostics li', { hasText: 'api-not-in-context' })
  const [summaryLine, ...detailLines] = await getLines(diagnosticItem)
  expect(summaryLine).toMatch(/^代码使用了当前运行环境中不存在的 API/)
  expect(detailLines).toEqual([
    'api-not-in-context skills/demo/act.js:1',
    expect.stringMatching(/^wx.showModal does not exist/),
  ])

  await page.getByRole('button', { name: 'Switch to English' }).click()
  await expect.poll(() => getLines(diagnosticItem)).toEqual(detailLines)
})

test('a failed card, its chip and the inspector give the summary of its code', async () => {
  const { page, log } = await openChat({ browser: CHINESE })
  const summary = '原子组件渲染失败，请按报错修改它的代码。'
  await sendChatMessage(page, 'call broken {}')
  const { card } = await waitForCard(page, 1)
  expect(await getLines(card.locator('.failure'))).toEqual([
    '卡片运行出错',
    summary,
    expect.stringContaining('no beans'),
    expect.stringMatching(/\.js:2$/),
  ])

  await log.getByRole('button', { name: summary }).click()
  await page.locator('.diagnostics li', { hasText: summary }).getByText('no beans').waitFor()
  await page.getByPlaceholder('筛选').fill('渲染失败')
  const rows = page.locator('.timeline-row:not([data-kind="turn"])')
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining(`card-failed ${summary}`)])
})

test("a behavior warning's chip shows its summary, and opens its message", async () => {
  const { page, log } = await openChat({ browser: CHINESE })
  const summary = '模型把调用写成了普通文本，原子接口没有执行。'
  await sendChatMessage(page, 'say {"name": "menu", "arguments": {}}')
  await log.getByRole('button', { name: summary }).click()
  expect(await getLines(page.locator('.diagnostics li', { hasText: 'call-as-text' }))).toEqual([
    summary,
    expect.stringMatching(/^call-as-text/),
    expect.stringContaining('menu'),
  ])
})

test('a failed page and an unread knowledge file give their summaries', async () => {
  const files = {
    'pages/index/index.js': `throw new Error('no floor')`,
    'pages/index/index.wxml': '<view />',
  }
  const page = await openApp((await serveProject(writeProject(createProjectFiles({ files })))).url, CHINESE)
  await page.getByRole('button', { name: '打开小程序' }).first().click()
  expect(await getLines(page.locator('.page .failure'))).toEqual([
    '页面运行出错',
    '页面渲染失败，请按报错修改它的代码。',
    expect.stringContaining('no floor'),
    'pages/index/index.js:1',
  ])

  await page.getByRole('button', { name: '知识库' }).click()
  const file = { name: 'menu.docx', mimeType: 'application/zip', buffer: Buffer.from('PK\x03\x04 torn') }
  await page.locator('input[type="file"][accept*="docx"]').setInputFiles(file)
  await page.locator('.knowledge-files .diagnostic-summary', { hasText: '知识库文件' }).waitFor()
})
