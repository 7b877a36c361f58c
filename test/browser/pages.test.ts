import { expect, test } from 'vitest'
import { CLOSE_BUTTON_RECT, getCapsuleRect, getPageViewport } from '../../protocol/view/chrome.ts'
import { DEFAULT_DEVICE } from '../../protocol/wx/device.ts'
import { openApp } from '../support/browser.ts'
import { sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

const PAGES = {
  home: {
    js: `Page({
      onShow() { console.log('home shown'); wx.setTabBarBadge({ index: 1, text: '3' }) },
      go(event) { wx.navigateTo({ url: event.currentTarget.dataset.url }) },
    })`,
    wxml: `<view style="height: 2000px" /><input placeholder="Note" />
      <view bindtap="go" data-url="item?id=1">To the item</view><view bindtap="go" data-url="broken">To the ruin</view>`,
  },
  cart: { js: 'Page({})', wxml: '<view>Empty cart</view>' },
  item: {
    js: `Page({
      onLoad(query) { this.setData({ id: query.id, payload: getApp().payload }) },
      pick() { wx.modelContext.getContext().sendFollowUpMessage({ content: [{ type: 'text', text: 'say Picked' }] }) },
      again() { wx.modelContext.getContext().reapplyApiCall({ arguments: { size: 'large' } }) },
    })`,
    wxml: '<view>Item {{id}} {{payload.name}}</view><view bindtap="pick">Pick</view><view bindtap="again">Large</view>',
  },
  broken: { js: `\nthrow new Error('no floor')`, wxml: '<view>Never</view>' },
}

function createShopFiles() {
  const files = createProjectFiles({
    apis: {
      list: {
        card: 'list',
        inputSchema: { type: 'object', properties: { size: { type: 'string' } } },
        code: `async ({ size = 'small' }) => ({ content: [{ type: 'text', text: 'Rows' }], structuredContent: { size } })`,
      },
      buy: {
        _meta: { ui: { pagePath: '/pages/item' } },
        code: `async () => ({ content: [{ type: 'text', text: 'Go on' }], handoff: { query: 'id=7', payload: { name: '拿铁' } } })`,
      },
    },
    components: {
      list: {
        relatedPage: '/pages/item?id=2',
        js: `Component({
          lifetimes: { created() {
            wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent))
          } },
          methods: {
            open() { wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/item?id=3' }) },
            order() { wx.modelContext.getContext(this).sendFollowUpMessage({ content: [{ type: 'text', text: 'say Ordered' }] }) },
          },
        })`,
        wxml: `<view bindtap="open">Size: {{size}}</view><collapsible-view>
          <view wx:for="{{8}}" wx:key="*this" style="height: 60px" bindtap="order">Row {{item}}</view>
          <view slot="button">All rows</view></collapsible-view>`,
      },
    },
  })
  for (const [name, { js, wxml }] of Object.entries(PAGES)) {
    files[`pages/${name}.js`] = js
    files[`pages/${name}.wxml`] = wxml
    files[`pages/${name}.json`] = { navigationBarTitleText: `The ${name}` }
  }
  files['pages/cart.wxss'] = 'page, view { height: 100% }'
  files['app.js'] = 'App({ onLaunch() { wx.onAgentHandoff(({ payload }) => { this.payload = payload }) } })'
  Object.assign(files['app.json'], {
    pages: Object.keys(PAGES).map((name) => `pages/${name}`),
    tabBar: { list: ['home', 'cart'].map((name) => ({ pagePath: `pages/${name}`, text: name })) },
  })
  return files
}

async function openShop(viewport = { width: 1440, height: 1000 }) {
  const model = await startTestModelServer()
  const server = await serveProject(writeProject(createShopFiles()), {
    model: 'openai/scripted',
    baseUrl: model.baseUrl,
  })
  const page = await openApp(server.url, { viewport, reducedMotion: 'reduce' })
  const getButton = (name) => page.getByRole('button', { name, exact: true })
  const getFrame = (url) => page.locator(`[data-page$="${url}"][data-painted]`)
  return {
    page,
    getButton,
    getFrame,
    getContent: (url) => getFrame(url).frameLocator('iframe'),
    openHome: () => getButton('Open the Mini Program').first().click(),
    waitUntilClosed: () => page.getByRole('dialog').waitFor({ state: 'hidden' }),
    async getBoxInPhone(locator) {
      const [phone, box] = await Promise.all([page.locator('.phone').boundingBox(), locator.boundingBox()])
      return { left: box.x - phone.x, top: box.y - phone.y, width: box.width, height: box.height }
    },
  }
}

test('a page keeps its scroll and its input under another page, and behind another tab', async () => {
  const { page, getButton, getContent, openHome, waitUntilClosed } = await openShop()
  await openHome()
  const home = getContent('pages/home')
  const getPageState = () => home.locator('input').evaluate((input) => [input.value, scrollY > 1000])
  await home.locator('input').fill('少冰')
  await home.getByText('To the item').click()
  await getContent('pages/item?id=1').getByText('Item 1').waitFor()
  expect(await page.getByRole('navigation', { name: 'Tab bar' }).count()).toBe(0)
  await getButton('Back').click()
  expect(await getPageState()).toEqual(['少冰', true])
  await page.locator('[data-page*="item"]').waitFor({ state: 'detached' })

  await getButton('cart 3').click()
  const cart = getContent('pages/cart').getByText('Empty cart')
  const { height } = getPageViewport(DEFAULT_DEVICE, { form: 'full', navigationBar: true, tabBar: true })
  expect(await cart.boundingBox()).toMatchObject({ height })
  await getButton('home').click()
  expect(await getPageState()).toEqual(['少冰', true])

  await getButton('More').click()
  await getButton('Ask AI').click()
  await waitUntilClosed()
})

test('a handoff card opens its page, drawn to the sizes that wx reports, and the panel shows the payload', async () => {
  const { page, getButton, getFrame, getContent, getBoxInPhone } = await openShop()
  await sendChatMessage(page, 'call buy {}')
  await page.locator('[data-entry-card]').click()
  await getContent('pages/item?id=7').getByText('Item 7 拿铁').waitFor()
  const bars = { form: 'full', navigationBar: true, tabBar: false }
  const { top, width, height } = getPageViewport(DEFAULT_DEVICE, bars)
  expect(await getBoxInPhone(getFrame('id=7').locator('iframe'))).toEqual({ left: 0, top, width, height })
  expect(getCapsuleRect(DEFAULT_DEVICE)).toMatchObject(
    await getBoxInPhone(page.locator('.mini-program .capsule')),
  )
  const getSectionText = (name) => page.getByRole('region', { name, exact: true }).textContent()
  expect(await getSectionText('Page stack')).toMatch(/scene 1454.*pages\/item\?id=7/)
  expect(await getSectionText('Handoff')).toContain('"name": "拿铁"')

  await page.reload()
  await getContent('pages/item?id=7').getByText('Item 7 拿铁').waitFor()
  await getButton('Home page').click()
  await getFrame('pages/home').waitFor()
  expect(await getSectionText('Console')).toContain('home shown')
})

test('a half-screen page holds the focus, and closes by Escape, mask, button and follow-up', async () => {
  const { page, getButton, getContent, waitUntilClosed, getBoxInPhone } = await openShop()
  const item = getContent('pages/item?id=3')
  const closeActions = [
    () => page.keyboard.press('Escape'),
    () => item.getByText('Pick').press('Escape'),
    () => page.locator('.layer-mask').click({ position: { x: 180, y: 100 } }),
    async () => {
      const box = await getBoxInPhone(getButton('Close'))
      const sheet = await getBoxInPhone(page.getByRole('dialog'))
      expect(CLOSE_BUTTON_RECT).toMatchObject({ ...box, top: box.top - sheet.top })
      await getButton('Close').click()
    },
    () => item.getByText('Pick').click(),
  ]
  for (const [index, closePage] of closeActions.entries()) {
    // Uses a new card each time, since opening a page is rate-limited per card.
    await sendChatMessage(page, 'call list {}')
    const card = await waitForCard(page, index + 1)
    await card.content.getByText('Size: small').click()
    await item.getByText('Item 3').waitFor()
    expect(await page.locator('[inert] .composer').count()).toBe(1)
    await closePage()
    await waitUntilClosed()
    await expect.poll(() => card.card.evaluate((node) => node.contains(document.activeElement))).toBe(true)
  }
  await page.getByRole('log').getByText('Picked', { exact: true }).waitFor()
})

test('reapplyApiCall redraws the card in place', async () => {
  const { page, getContent } = await openShop()
  await sendChatMessage(page, 'call list {}')
  const card = await waitForCard(page, 1)
  await card.content.getByText('Size: small').click()
  await getContent('pages/item?id=3').getByText('Large').click()
  await card.content.getByText('Size: large').waitFor()
  expect(await page.locator('[data-card]').count()).toBe(1)
})

test('a collapsed card expands into a sheet, which closes when the card sends a message', async () => {
  const { page, waitUntilClosed } = await openShop()
  await sendChatMessage(page, 'call list {}')
  const card = await waitForCard(page, 1)
  expect(await card.content.getByText('Row 7').isVisible()).toBe(false)
  await card.content.getByText('All rows').click()
  await page.frameLocator('[data-expanded-card] iframe').getByText('Row 7').click()
  await waitUntilClosed()
  await page.getByRole('log').getByText('Ordered', { exact: true }).waitFor()
})

test('a failed page shows its error in its frame, and the chat stays usable', async () => {
  const { page, getButton, getFrame, getContent, openHome, waitUntilClosed } = await openShop()
  await openHome()
  await getContent('pages/home').getByText('To the ruin').click()
  expect(await getFrame('pages/broken').textContent()).toMatch(
    /This page failed.*no floor.*pages\/broken.js:2/s,
  )
  await page.getByRole('button', { name: /^Mini Program \d diagnostic/ }).waitFor()
  await getButton('Close the Mini Program').click()
  await waitUntilClosed()
  await sendChatMessage(page, 'say Still here')
  await page.getByRole('log').getByText('Still here', { exact: true }).waitFor()
})

test('in a narrow window the related page fills it, and its menu leads to the tools', async () => {
  const { page, getButton, getFrame, getContent } = await openShop({ width: 390, height: 844 })
  await sendChatMessage(page, 'call list {}')
  await getButton('Open').click()
  const { x, y, width, height } = await getFrame('pages/item?id=2').locator('iframe').boundingBox()
  expect([Math.abs(x), width, y + height].map(Math.round)).toEqual([0, 390, 844])
  await getContent('id=2').getByText('Item 2').click()
  await getButton('More').click()
  await page.getByRole('dialog', { name: 'More' }).getByText('Open tools').click()
  expect(await page.getByRole('region', { name: 'Page stack' }).textContent()).toContain('scene 1442')
})
