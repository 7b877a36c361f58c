import { expect, test } from 'vitest'
import { openPage } from '../../support/browser.ts'
import { injectRenderer } from '../../support/renderer.ts'
import { createResultScript, showCard } from './fixture.ts'

async function openRenderer(options = {}) {
  const page = await openPage()
  await page.setContent('<!doctype html><div id="box" style="height: 300px"></div>')
  await injectRenderer(page)
  await page.evaluate((rendererOptions) => {
    const globals = Object.assign(window, { heights: [], expansions: 0 })
    globals.renderer = rendering.createRenderer(box, {
      ...{ width: 343, screenWidth: 375, theme: 'light', assetUrl: String, onEvent() {}, ...rendererOptions },
      onMeasure: (height) => globals.heights.push(height),
      onExpand: () => globals.expansions++,
    })
  }, options)
  const paint = (changes) => page.evaluate((all) => all.map((each) => renderer.paint(each)), changes)
  return { page, paint, frame: page.frameLocator('iframe') }
}

function watchPaints(conversation) {
  const paints = []
  conversation.subscribe((notification) => notification.type === 'paint' && paints.push(notification.paint))
  return paints
}

const LIST = {
  wxml: `<image id="set" bindload="set" /><block wx:for="{{rows}}" wx:key="key">
    <view wx:if="{{item.open}}" id="{{item.name}}"><text wx:for="{{item.tags}}" wx:key="*this">{{item}}</text></view>
    <text wx:else>{{item.name}}</text></block>`,
  js: createResultScript('methods: { set({ detail }) { this.setData(detail) } }'),
}

test('changing one row of many, or only its id, paints one node', async () => {
  const rows = Array.from({ length: 500 }, (_, key) => ({ key, name: 'a', open: key === 7, tags: [] }))
  const card = await showCard(LIST, { rows: rows })
  const paints = watchPaints(card.conversation)
  await card.dispatchEvent('set', 'load', { 'rows[250].name': 'b' })
  await card.dispatchEvent('set', 'load', { 'rows[7].name': 'c' })
  expect(paints.map(({ nodes }) => nodes)).toMatchObject([[{ text: 'b' }], [{ attrs: { id: 'c' } }]])
})

test('collapsible-view fits a card to its frame, and shows everything once expanded', async () => {
  const { getTree } = await showCard({
    wxml: `<view style="height: 30px" /><collapsible-view><view wx:for="{{10}}" style="height: 50px">Row</view>
      <view slot="button" style="height: 40px">More</view></collapsible-view>`,
  })
  const countVisible = ({ frame }, text) => frame.getByText(text).filter({ visible: true }).count()
  const card = await openRenderer({ height: 300 })
  await card.paint([getTree().toPaint()])
  await card.frame.getByText('More').click()
  expect([await countVisible(card, 'Row'), await card.page.evaluate('[heights, expansions]')]).toEqual([
    4,
    [[270], 1],
  ])

  const sheet = await openRenderer({ kind: 'expanded-card' })
  await sheet.paint([getTree().toPaint()])
  expect([await countVisible(sheet, 'Row'), await countVisible(sheet, 'More')]).toEqual([10, 0])
  expect(await sheet.frame.locator('html').evaluate((node) => getComputedStyle(node).overflowY)).toBe('auto')
})

const ORIGIN = 'http://localhost:1'
const SVG_IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>'

const createElement = (id, tag, children = [], overrides = {}) => ({ id, tag, children, ...overrides })
const tappable = { events: ['tap'] }

/** Opens a page with one renderer. Every request is intercepted, so none reaches a socket. */
async function renderNodes(nodes, { styles = [], boxStyle = '' } = {}) {
  const page = await openPage()
  const requests = []
  await page.route('**/*', (route) => {
    const { pathname } = new URL(route.request().url())
    requests.push(route.request().url())
    if (pathname === '/asset/good') return route.fulfill({ contentType: 'image/svg+xml', body: SVG_IMAGE })
    if (pathname !== '/') return route.fulfill({ status: 404 })
    return route.fulfill({
      contentType: 'text/html',
      body: `<!doctype html><div id="box" style="height:343px;${boxStyle}"></div>`,
    })
  })
  await page.goto(ORIGIN)
  await injectRenderer(page)
  await page.evaluate(`
    events = []; heights = []
    renderer = rendering.createRenderer(box, {
      width: 343, screenWidth: 375, theme: 'light', assetUrl: (src) => '/asset/' + src,
      onEvent: (...event) => events.push(event), onMeasure: (height) => heights.push(height),
    })`)
  const paint = (change) => page.evaluate((each) => renderer.paint({ surface: 'card', ...each }), change)
  await paint({ whole: true, nodes, styles })
  const frame = page.frameLocator('iframe')
  return {
    page,
    frame,
    paint,
    requests,
    getEvents: () => page.evaluate('events'),
    getHeights: () => page.evaluate('heights'),
    getStyle: (selector, name) =>
      frame.locator(selector).evaluate((node, key) => getComputedStyle(node)[key], name),
  }
}

test('rpx follows the screen, vw the card and colors the theme; the height is reported once', async () => {
  const view = createElement(1, 'view', [], { class: 'a', style: 'height:200rpx' })
  const { page, paint, getStyle, getHeights } = await renderNodes([createElement(0, 'root', [1]), view], {
    styles: ['.a{width:100vw;color:red}@media (prefers-color-scheme:dark){.a{color:blue}}'],
  })
  expect([await getStyle('.a', 'width'), await getStyle('.a', 'color')]).toEqual(['343px', 'rgb(255, 0, 0)'])
  await page.evaluate("renderer.setTheme('dark')")
  await expect.poll(() => getStyle('.a', 'color')).toBe('rgb(0, 0, 255)')
  await paint({ nodes: [{ ...view, style: 'height:10px' }] })
  expect(await getHeights()).toEqual([100])
})

test('a hidden container is measured when it becomes visible, and a moved one is rendered again', async () => {
  const nodes = [
    createElement(0, 'root', [1]),
    createElement(1, 'view', [2], { style: 'height:50px', ...tappable }),
    { id: 2, text: 'hi' },
  ]
  const { page, frame, getHeights, getEvents } = await renderNodes(nodes, { boxStyle: 'display:none' })
  expect(await getHeights()).toEqual([])
  await page.evaluate("box.style.display = ''")
  await expect.poll(getHeights).toEqual([50])
  await page.evaluate('document.body.append(box)')
  await frame.getByText('hi').click()
  expect(await getEvents()).toHaveLength(1)
})

test('images report their size or their failure, and widthFix is measured after loading', async () => {
  const createImage = (id, src, mode) =>
    createElement(id, 'image', [], {
      attrs: { src, mode },
      style: 'display:block;width:100px',
      events: ['load', 'error'],
    })
  const { getEvents, getHeights } = await renderNodes([
    createElement(0, 'root', [1, 2]),
    createImage(1, 'good', 'widthFix'),
    createImage(2, 'gone'),
  ])
  await expect.poll(getHeights).toEqual([50 + 240])
  await expect
    .poll(async () => (await getEvents()).sort())
    .toEqual([
      [1, 'load', { width: 40, height: 20 }],
      [2, 'error', { errMsg: 'GET gone failed' }],
    ])
})

test('a click or a key taps, a press shows the hover class, and a drag scrolls without tapping', async () => {
  const { page, frame, getEvents } = await renderNodes([
    createElement(0, 'root', [1, 2]),
    createElement(1, 'view', [], { style: 'height:40px', attrs: { 'hover-class': 'down' }, ...tappable }),
    createElement(2, 'scroll-view', [3], { attrs: { 'scroll-x': true } }),
    createElement(3, 'view', [], { style: 'width:900px;height:40px', ...tappable }),
  ])
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  await page.mouse.move(50, 20)
  await page.mouse.down()
  await frame.locator('.down').waitFor()
  await page.mouse.up()
  await page.mouse.move(200, 70)
  await page.mouse.down()
  await page.mouse.move(100, 70, { steps: 4 })
  await page.mouse.up()
  expect(await frame.locator('wx-scroll-view').evaluate((node) => node.scrollLeft)).toBe(100)
  await page.mouse.click(100, 70)
  expect((await getEvents()).map(([node]) => node)).toEqual([1, 1, 3])
})

test('nodes keep their elements through a reorder, and a malformed tree still renders', async () => {
  const { frame, paint } = await renderNodes([
    createElement(0, 'root', [1, 2]),
    createElement(1, 'view', [3], { attrs: { id: 'a' } }),
    createElement(2, 'view', [4]),
    { id: 3, text: 'a' },
    { id: 4, text: 'b' },
  ])
  await frame.locator('#a').evaluate((node) => Object.assign(node, { kept: true }))
  await paint({ nodes: [createElement(0, 'root', [2, 99]), createElement(2, 'view', [4, 1, 0, 2])] })
  await paint({
    nodes: [createElement(0, 'root', [1]), createElement(1, 'view', [2, 3], { attrs: { id: 'a' } })],
  })
  expect(await frame.locator('wx-root').textContent()).toBe('ba')
  expect(await frame.locator('#a').evaluate((node) => node.kept)).toBe(true)
})

test('markup is rendered as text, and tags and attributes are inert', async () => {
  const markup = '<img src=x onerror=alert(1)>'
  const { frame, requests } = await renderNodes(
    [
      createElement(0, 'root', [1, 3]),
      createElement(1, 'script', [2], { attrs: { onclick: 'alert(1)', src: '/x.js' } }),
      { id: 2, text: markup },
      createElement(3, 'a b>'),
    ],
    { styles: [`@import "/more.css";</style>${markup}`] },
  )
  expect(await frame.locator('wx-script').textContent()).toBe(markup)
  expect(await frame.locator('img, script, [onclick], [src]').count()).toBe(0)
  expect(requests).toEqual([`${ORIGIN}/`])
})
