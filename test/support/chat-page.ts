import type { BrowserContextOptions, Page } from 'playwright-core'
import { openApp } from './browser.ts'
import { startTestModelServer } from './loopback.ts'
import type { ModelServerOptions } from './model-server.ts'
import { createProjectFiles, LINK_SCHEMA, writeProject } from './project.ts'
import { serveProject } from './server.ts'

const card = (methods: string, onResult = '') => `Component({
  data: { taps: 0 },
  lifetimes: {
    created() {
      wx.modelContext.getContext(this).on(wx.modelContext.NotificationType.Result, ({ result }) => {
        this.setData(result.structuredContent)
        ${onResult}
      })
    },
  },
  methods: { ${methods} },
})`

const createCafeFiles = () =>
  createProjectFiles({
    apis: {
      menu: {
        card: 'menu',
        outputSchema: LINK_SCHEMA,
        code: `async () => {
          console.log('menu opened')
          return {
            content: [{ type: 'text', text: 'One drink' }],
            structuredContent: { name: 'Latte', path: '/pages/index/index?drink=拿铁' },
            _meta: { cost: 'trade secret' },
          }
        }`,
      },
      order: {
        card: 'receipt',
        code: `async ({ name }) => ({ content: [{ type: 'text', text: 'Ordered' }], structuredContent: { name } })`,
      },
      broken: { card: 'broken', code: `async () => ({ content: [{ type: 'text', text: 'Fine' }] })` },
    },
    components: {
      menu: {
        expirable: true,
        expiredText: 'This menu has closed',
        wxml: '<view bindtap="choose">{{name}}</view><view bindtap="grow" style="height: {{100 + taps * 900}}px">Taps: {{taps}}</view>',
        js: card(`
          grow() { this.setData({ taps: this.data.taps + 1 }) },
          choose() {
            const call = { name: 'order', arguments: { name: this.data.name } }
            const content = [{ type: 'text', text: 'I choose ' + this.data.name }, { type: 'api/call', data: call }]
            wx.modelContext.getContext(this).sendFollowUpMessage({ content })
          }`),
      },
      receipt: {
        wxml: '<view>Receipt for {{name}}</view>',
        js: card('', 'wx.modelContext.getViewContext(this).expirePreviousCards()'),
      },
      broken: { wxml: '<view>Never</view>', js: `\nthrow new Error('no beans')` },
    },
  })

/** Opens the chat of a small café project with a scripted model. */
export async function openChat(
  options: { model?: ModelServerOptions; browser?: BrowserContextOptions } = {},
) {
  const model = await startTestModelServer(options.model)
  const server = await serveProject(writeProject(createCafeFiles()), {
    model: 'openai/scripted',
    baseUrl: model.baseUrl,
  })
  const page = await openApp(server.url, options.browser)
  return { page, model, server, input: page.locator('textarea'), log: page.getByRole('log') }
}

export async function sendChatMessage(page: Page, ...lines: string[]): Promise<void> {
  await page.locator('textarea').fill(lines.join('\n'))
  await page.keyboard.press('Enter')
}

/** Waits for a card to be painted. */
export async function waitForCard(page: Page, number: number) {
  const card = page.locator(`[data-card="card-${number}"][data-painted]`)
  await card.waitFor()
  return { card, content: card.frameLocator('iframe') }
}

export const locateReplies = (page: Page) => page.getByRole('log').locator('.reply')
