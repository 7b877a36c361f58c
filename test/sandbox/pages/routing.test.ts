import { expect, test } from 'vitest'
import { createActionPage, createLoggingPageSource, startWithPages } from '../../support/pages.ts'

const tabBar = {
  list: [
    { pagePath: 'pages/a', text: 'A', iconPath: 'img/a.png' },
    { pagePath: 'pages/t', text: 'T' },
  ],
}

const listOpenHooks = (name) => ['onLoad', 'onShow', 'onReady'].map((hook) => `${name}.${hook}`)

test.each([
  ["navigateTo({ url: 'c?x=1' })", ['a', 'b', 'c?x=1'], ['b.onHide', ...listOpenHooks('c')]],
  ["redirectTo({ url: '../pages/c' })", ['a', 'c'], ['b.onUnload', ...listOpenHooks('c')]],
  ["reLaunch({ url: '/pages/c' })", ['c'], ['b.onUnload', 'a.onUnload', ...listOpenHooks('c')]],
  ['navigateBack({ delta: 9 })', ['a'], ['b.onUnload', 'a.onShow']],
  ["switchTab({ url: '/pages/t?x=1' })", ['t'], ['b.onUnload', ...listOpenHooks('t')]],
  ["switchTab({ url: '/pages/a' })", ['a'], ['b.onUnload', 'a.onShow']],
])('%s', async (call, stack, hooks) => {
  const a = createActionPage('a', { next: "wx.navigateTo({ url: 'b' })" })
  const { chat, home, logged, urls, diagnostics } = await startWithPages(
    { a, b: createActionPage('b', { go: `wx.${call}` }), c: {}, t: {} },
    { app: { tabBar } },
  )
  await home()
  await chat.tap('next')
  logged()
  await chat.tap('go')
  expect([urls(), logged(), diagnostics()]).toEqual([stack.map((url) => `pages/${url}`), hooks, []])
})

test.each([
  ['navigateTo', 'gone', 'page "pages/gone" is not found'],
  ['reLaunch', '../../pages/b', 'page "../../pages/b" is not found'],
  ['navigateTo', 't', 'can not navigateTo a tabbar page'],
  ['redirectTo', 't', 'can not redirectTo a tabbar page'],
  ['switchTab', 'b', 'can not switch to no-tabBar page'],
  ['navigateBack', '', 'cannot navigate back at first page.'],
  ['navigateTo', '', 'parameter error: parameter.url should be String'],
])('%s to "%s" fails, reports its location, and opens no page', async (api, url, reason) => {
  const a = createActionPage('a', { go: `wx.${api}({ url: '${url}', fail: log })` })
  const { chat, home, logged, urls, diagnostics } = await startWithPages(
    { a, b: {}, t: {} },
    { app: { tabBar } },
  )
  await home()
  logged()
  await chat.tap('go')
  expect([urls(), logged()]).toEqual([['pages/a'], [`${api}:fail ${reason}`]])
  expect(diagnostics()).toMatchObject([{ code: 'page-call-refused', file: 'pages/a.js' }])
})

test('the page stack is limited to ten pages, also for synchronous calls', async () => {
  const a = createActionPage('a', {
    go: "for (let i = 0; i < 10; i++) wx.navigateTo({ url: 'b', fail: log })",
  })
  const { chat, home, logged, urls } = await startWithPages({ a, b: { js: 'Page({})' } })
  await home()
  await chat.tap('go')
  expect(urls()).toHaveLength(10)
  expect(logged().at(-1)).toBe('navigateTo:fail webview count limit exceed')
})

test('onPageNotFound is called once, and may redirect', async () => {
  const { chat, home, logged, urls } = await startWithPages(
    { a: createActionPage('a', { go: "wx.navigateTo({ url: 'gone?x=1' })" }), b: { js: '' } },
    {
      files: {
        'app.js': `App({ onPageNotFound(e) { console.log(e.path, e.query.x)
          wx.redirectTo({ url: 'gone' }); wx.redirectTo({ url: 'b' }) } })`,
      },
    },
  )
  await home()
  logged()
  await chat.tap('go')
  expect([urls(), logged()]).toEqual([['pages/b'], ['pages/gone 1', 'a.onUnload']])
})

test('an event channel carries data both ways, and buffers early events', async () => {
  const go = `wx.navigateTo({ url: 'b', events: { up: console.log }, success: (r) => r.eventChannel.emit('down', 1) })`
  const js = `Page({
    onLoad() { this.getOpenerEventChannel().emit('up', getCurrentPages().map((page) => page.route).join()) },
    hear() { this.getOpenerEventChannel().once('down', (n) => console.log('down', n)) } })`
  const { chat, home, logged } = await startWithPages({
    a: createActionPage('a', { go }),
    b: { js, wxml: '<view bindtap="hear">hear</view>' },
  })
  await home()
  logged()
  await chat.tap('go')
  await chat.tap('hear')
  await chat.tap('hear')
  expect(logged()).toEqual(['a.onHide', 'pages/a,pages/b', 'down 1'])
})

test('tabs keep their pages, and code changes the bars', async () => {
  const dress = `wx.setTabBarBadge({ index: 1, text: '999+' }); wx.setTabBarItem({ index: 0, text: '首页' })
    wx.setNavigationBarTitle({ title: '茶' }); wx.setNavigationBarColor({ frontColor: '#000000', backgroundColor: '#eee' })`
  const t = { js: createLoggingPageSource('t', 'onTabItemTap(item) { console.log(item.text) }') }
  const { chat, home, logged } = await startWithPages(
    { a: createActionPage('a', { dress, hide: 'wx.hideTabBar()' }), t },
    { app: { tabBar } },
  )
  await home()
  await chat.tap('dress')
  logged()
  await chat.input.performNavigation({ action: 'tab', index: 1 })
  await chat.input.performNavigation({ action: 'tab', index: 0 })
  expect(logged().filter((line) => line !== 't.onReady')).toEqual(
    'a.onHide t.onLoad t.onShow T t.onHide a.onShow'.split(' '),
  )
  expect(chat.transcript.screen).toMatchObject({
    pages: [{ title: '茶', textStyle: 'black', navigationBar: { background: '#eee' } }],
    tabBar: { selected: 0, tabs: [{ text: '首页', icon: '/img/a.png' }, { badge: '999+' }] },
  })
  await chat.tap('hide')
  expect(chat.transcript.screen.tabBar).toBeUndefined()
})

test('a custom tab bar is drawn in each tab page, which reaches it by getTabBar', async () => {
  const { chat, home } = await startWithPages(
    { a: { js: "Page({ onShow() { this.getTabBar().setData({ at: 'first' }) } })" }, t: {} },
    {
      app: { tabBar: { ...tabBar, custom: true } },
      files: {
        'custom-tab-bar/index.js': 'Component({})',
        'custom-tab-bar/index.wxml': '<view>tab {{at}}</view>',
      },
    },
  )
  await home()
  expect(chat.visibleText()).toContain('tab first')
  expect(chat.transcript.screen.tabBar).toBeUndefined()
})
