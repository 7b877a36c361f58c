import type { BrowserContextOptions, Page } from 'playwright-core'
import { openApp } from './browser.ts'
import { sendChatMessage, waitForCard } from './chat-page.ts'
import { createResultSource } from './conversation.ts'
import { createDialogProjectFiles } from './dialogs.ts'
import { startTestModelServer } from './loopback.ts'
import { createProjectFiles, writeProject } from './project.ts'
import { serveProject } from './server.ts'

const BUILT_INS = `
  <input placeholder="Name" /><textarea placeholder="Note" style="height: 40px" />
  <checkbox-group><label><checkbox value="ice" />Ice</label></checkbox-group>
  <radio-group><radio value="hot">Hot</radio></radio-group>
  <label><switch />Sugar</label><slider value="30" /><progress percent="40" />
  <picker range="{{['S', 'L']}}">Size</picker><navigator url="/pages/terms/index">Terms</navigator>
  <icon type="success" /><swiper indicator-dots style="height: 40px"><swiper-item>One</swiper-item></swiper>
  <button bindtap="pick">Pick</button>`

function createScreenTourFiles() {
  const dialogFiles = createDialogProjectFiles({
    Rename: `wx.showModal({ title: 'Name', content: '', editable: true })`,
    Scan: 'wx.scanCode({})',
    Pick: `wx.showActionSheet({ itemList: ['Tea', 'Coffee'] })`,
  })
  const files = createProjectFiles({
    apis: {
      menu: {
        card: 'menu',
        inputSchema: { type: 'object', properties: { size: { enum: ['S', 'L'] }, note: { type: 'string' } } },
        code: `async () => {
          console.warn('low on milk')
          wx.setStorageSync('last', 'Latte')
          await new Promise((complete) => wx.request({ url: 'https://tea.example/menu', complete }))
          return ${createResultSource("'One drink'", "structuredContent: { name: 'Latte', price: 28 }")}
        }`,
      },
      crash: { code: "async () => { throw new Error('boom') }" },
      login: { code: 'async () => wx.requestAgentPrivacyAuthorization({})' },
    },
    components: {
      menu: {
        relatedPage: '/pages/index/index',
        wxml: '<view style="padding: 16px"><view bindtap="order">Order</view><view bindtap="open">Details</view></view>',
        js: `Component({ methods: {
          order() { wx.modelContext.getContext(this).sendFollowUpMessage({ content: [{ type: 'text', text: 'say Ordered' }] }) },
          open() { wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/terms/index' }) },
        } })`,
      },
    },
  })
  const pages = Object.entries(dialogFiles).filter(([path]) => path.startsWith('pages/'))
  return {
    ...files,
    ...Object.fromEntries(pages),
    'app.json': { ...files['app.json'], pages: dialogFiles['app.json'].pages },
    'project.config.json': { cloudfunctionRoot: 'cloudfunctions/' },
    'cloudfunctions/price/index.js': 'exports.main = async () => 28',
    'knowledge/hours.md': '# Hours\n\nWe open at nine.',
    'pages/terms/index.json': { navigationBarTitleText: 'Your order' },
    'pages/terms/index.wxml': BUILT_INS,
  }
}

/** Opens a project that can show every screen in a browser. */
export async function openScreenTour(options: BrowserContextOptions = {}): Promise<Page> {
  const { baseUrl } = await startTestModelServer()
  const server = await serveProject(writeProject(createScreenTourFiles()), {
    model: 'openai/scripted',
    baseUrl,
  })
  const viewport = { width: 1440, height: 900 }
  const page = await openApp(server.url, { viewport, reducedMotion: 'reduce', ...options })
  return page
}

export const TOP_PAGE = '.page[data-painted] iframe'

/** Shows each screen in turn, in either language and at any width. */
export async function* visitScreens(page: Page): AsyncGenerator<string> {
  const dismissOverlay = async (selector: string) => {
    await page.keyboard.press('Escape')
    await page.locator(selector).waitFor({ state: 'hidden' })
  }
  const openTools = () => page.locator('.navigation-bar .capsule button').first().click()
  async function* visitLayer(form: string) {
    const selector = `.layer[data-form="${form}"][data-open="true"]`
    await page.locator(selector).waitFor()
    yield form
    await dismissOverlay(selector)
  }
  async function* visitTabs(buttons: string, name: string, body: string) {
    await page.locator(buttons).first().waitFor()
    for (const [index, button] of (await page.locator(buttons).all()).entries()) {
      await button.click()
      await page.locator(`${body} > *`).first().waitFor({ state: 'attached' })
      yield `${name} ${index + 1}`
    }
  }

  yield 'welcome'
  await sendChatMessage(page, 'call crash')
  await page.locator('.reply').waitFor()
  await sendChatMessage(page, 'call menu')
  const { content } = await waitForCard(page, 1)
  yield 'chat'

  await content.getByText('Details').click()
  await page.locator(TOP_PAGE).waitFor()
  yield* visitLayer('half-screen')
  await page.locator('.navigation-bar .capsule button').last().click()
  const home = page.frameLocator(TOP_PAGE)
  await home.getByText('Rename').click()
  yield* visitLayer('modal')
  await home.getByText('Pick').click()
  yield* visitLayer('action-sheet')
  await home.getByText('Scan', { exact: true }).click()
  yield* visitLayer('sheet')
  await page.locator('.mini-program .capsule button').first().click()
  yield* visitLayer('menu')
  yield* visitLayer('full')

  await sendChatMessage(page, 'call login')
  await page.locator('.consent').waitFor()
  yield 'consent'
  await page.locator('.consent .dialog-cancel').click()
  await page.locator('.reply').nth(2).waitFor()

  await openTools()
  yield* visitTabs('.tabs button', 'tab', '.panel-body')
  await page.locator('.tabs button').nth(4).click()
  await page.locator('.recording-tools button:has(.icon-play)').click()
  await page.locator('.recording-tools button:has(.icon-down)').click()
  await page.locator('.recording-download').waitFor()
  yield 'export and recording'
  await page.locator('.tabs button').nth(1).click()
  await page.locator('.inspector-bar input').fill('menu')
  await page.locator('.timeline-row[data-kind="call"]').last().click()
  await page.locator('.inspector-details .code').first().waitFor()
  yield 'call details'
  await page.locator('.inspector-details button:has(.icon-plus)').click()
  await page.locator('.save-test textarea').waitFor()
  yield 'save as test'
  await dismissOverlay('.save-test')
  await page.locator('.tabs button').nth(2).click()
  yield* visitTabs('.workbench-sections button', 'section', '.workbench-body')
  await page.locator('.workbench-sections button').nth(4).click()
  await page.locator('.exchanges').getByText('tea.example').click()
  await page.locator('.workbench-body .workbench-bar > .workbench-button').first().click()
  await page.locator('.backend-login').waitFor()
  yield 'request and login'

  await page.locator('.top-bar button:has(.icon-settings)').click()
  yield 'settings'
  await dismissOverlay('.settings')
  await page.locator('.model-button').click()
  await page.locator('.picker').waitFor()
  yield 'model picker'
  await dismissOverlay('.picker')

  await openTools()
  await page.locator('.tabs button').nth(1).click()
  await page.locator('.inspector-details button:has(.icon-edit)').click()
  await page.locator('.fork-editor textarea').waitFor()
  yield 'fork editor'
  await dismissOverlay('.fork-editor')

  await openTools()
  await page.locator('.top-bar button:has(.icon-present)').click()
  await page.locator('.present-start:enabled').waitFor()
  yield 'briefing'
  await page.locator('.present-start').click()
  await page.locator('.present-controls').waitFor()
  yield 'presentation'
}
