import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createActionPage, createLoggingPageSource, startWithPages } from '../../support/pages.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const APP = `App({
  onLaunch(o) { console.log('launch', o.scene, o.path)
    wx.onAgentHandoff((handoff) => { this.handoff = handoff; console.log('handoff') }) },
  onShow(o) { console.log('show', o.scene) }, onHide() { console.log('hide') },
  onError(text) { console.log('error', text.split('\\n')[0]) } })`

const createComponentFiles = (path, wxml, js = 'Component({})', wxss = '') => ({
  [`${path}.wxml`]: wxml,
  [`${path}.js`]: js,
  [`${path}.wxss`]: wxss,
})

async function evaluateInPage(code, options = {}, json = {}) {
  const js = `Page({ async onLoad() { console.log(JSON.stringify(await (async () => { ${code} })())) } })`
  const { home, logged } = await startWithPages({ a: { js, json } }, options)
  await home()
  return JSON.parse(logged()[0])
}

test('hooks run in order, on a cold start and on a warm one', async () => {
  const createHooks = (names) => names.split(' ').map((name) => `${name}() { console.log('part.${name}') }`)
  const part = `Component({ lifetimes: { ${createHooks('created attached ready detached')} }, pageLifetimes: { ${createHooks('show hide')} } })`
  const { chat, home, logged, urls } = await startWithPages(
    { a: { wxml: '<part/>', json: { usingComponents: { part: '/part' } } } },
    { files: { 'app.js': APP, ...createComponentFiles('part', '', part) } },
  )
  const openHooks = 'part.created part.attached a.onLoad part.show a.onShow part.ready a.onReady'.split(' ')
  await home()
  expect(logged()).toEqual(['launch 1001 pages/a', 'show 1001', ...openHooks])
  await chat.input.performNavigation({ action: 'back' })
  expect([urls(), logged()]).toEqual([
    undefined,
    ['part.hide', 'a.onHide', 'hide', 'a.onUnload', 'part.detached'],
  ])
  await home()
  expect(logged()).toEqual(['show 1001', ...openHooks])
})

test('a handoff comes between onLaunch and onLoad, and its query stays encoded', async () => {
  const js = `Page({ onLoad(query) { const { pageId, ...rest } = getApp().handoff
    console.log(JSON.stringify([pageId === this.getPageId(), rest, query, this.options, wx.getEnterOptionsSync().query])) } })`
  const { chat, logged } = await startWithPages({ a: { js } }, { files: { 'app.js': APP } })
  await chat.callInterface('hand')
  await chat.input.openEntryPoint({ kind: 'entry', entry: 'entry-1' })
  const lines = logged()
  const query = { q: '%E8%8C%B6', n: '1' }
  const handoff = { path: 'pages/a', query: 'q=%E8%8C%B6&n=1', payload: { price: 7 } }
  expect(JSON.parse(lines.pop())).toEqual([true, handoff, query, query, query])
  expect(lines).toEqual(['launch 1454 pages/a', 'show 1454', 'handoff'])
})

test('a page made with Component takes its properties from the query', async () => {
  const js = `Component({ behaviors: ['wx://component-export', Behavior({ data: { unit: '元' } })],
    properties: { n: Number }, methods: { onLoad() { this.setData({ next: this.data.n + 1 }) } } })`
  const { chat, picture } = await startWithPages({ a: { js, wxml: '{{next}}{{unit}}' } })
  await chat.callInterface('hand')
  await chat.input.openEntryPoint({ kind: 'entry', entry: 'entry-1' })
  expect(getSurfaceText(picture())).toBe('2元')
})

test('an independent subpackage runs without app.js and app.wxss, until a main page opens', async () => {
  const js = `Page({ onLoad() { console.log(getApp()); getApp({ allowDefault: true }).mark = 'kept' },
    go() { wx.navigateTo({ url: '/pages/a' }) } })`
  const { chat, home, logged, picture } = await startWithPages(
    { a: { js: 'Page({ onLoad() { console.log(getApp().mark) } })' } },
    {
      app: { entryPagePath: 'solo/p', subPackages: [{ root: 'solo', pages: ['p'], independent: true }] },
      files: {
        'app.js': APP,
        'app.wxss': 'page { color: teal }',
        ...createComponentFiles('solo/p', '<view bindtap="go">go</view>', js),
      },
    },
  )
  await home()
  expect([logged(), picture().styles]).toEqual([['undefined'], []])
  await chat.tap('go')
  expect(logged()).toEqual(['launch 1001 solo/p', 'show 1001', 'kept'])
  expect(picture().styles.join()).toContain('teal')
})

test('global, npm and generic components, slots, relations, templates and wxs work together', async () => {
  const wxml = `<import src="/row.wxml"/><wxs module="m">module.exports.twice = function (n) { return n * 2 }</wxs>
    <list><item slot="top"/><item slot="top"/></list><template is="row" data="{{n: m.twice(4)}}"/>`
  const list = `Component({ options: { multipleSlots: true }, relations: { '/miniprogram_npm/kit/item/index': { type: 'child' } },
    ready() { wx.nextTick(() => this.setData({ count: this.getRelationNodes('/miniprogram_npm/kit/item/index').length })) } })`
  const { home, picture, diagnostics } = await startWithPages(
    { a: { wxml, json: { usingComponents: { item: 'kit/item' } } } },
    {
      app: { usingComponents: { list: './list' } },
      files: {
        'row.wxml': '<template name="row">row {{n}}</template>',
        'list.json': { componentGenerics: { mark: { default: './star' } } },
        ...createComponentFiles('star', '*'),
        ...createComponentFiles('list', '<slot name="top"/><mark/>{{count}}', list),
        ...createComponentFiles(
          'miniprogram_npm/kit/item/index',
          'i',
          "Component({ relations: { '/list': { type: 'parent' } } })",
        ),
      },
    },
  )
  await home()
  expect([getSurfaceText(picture()).replace(/\s/g, ''), diagnostics()]).toEqual(['ii*2row8', []])
})

test("app.wxss reaches pages and not isolated components, and a skill's component keeps its animation", async () => {
  const { home, picture, diagnostics } = await startWithPages(
    { a: { wxml: '<view class="x"/><part/>', json: { usingComponents: { part: '/skills/demo/part' } } } },
    {
      files: {
        'app.wxss': '.x { color: teal }',
        ...createComponentFiles(
          'skills/demo/part',
          '<text class="x"/>',
          undefined,
          'text { transition: all 1s }',
        ),
      },
    },
  )
  await home()
  const getClassName = (expectedTag) =>
    [...picture().nodes.values()].find(({ tag }) => tag === expectedTag).class
  const css = picture().styles.join()
  expect(css).toContain(`.${getClassName('view')} { color: teal }`)
  expect(css).not.toContain(getClassName('text'))
  expect([css.includes('transition'), diagnostics()]).toEqual([true, []])
})

test('theme.json resolves the window settings, and a page is notified of theme and size changes', async () => {
  const js =
    'wx.onThemeChange((e) => console.log(e.theme)); Page({ onResize(e) { console.log(e.size.windowWidth) } })'
  const { chat, home, logged } = await startWithPages(
    { a: { js } },
    {
      app: { darkmode: true, themeLocation: 'theme.json', window: { navigationBarBackgroundColor: '@bar' } },
      files: { 'theme.json': { light: { bar: '#fff' }, dark: { bar: '#111' } } },
    },
  )
  const getBarColor = () => chat.transcript.screen.pages[0].navigationBar.background
  await home()
  expect(getBarColor()).toBe('#fff')
  chat.input.setDevice({ theme: 'dark', screenWidth: 430 })
  await chat.waitUntilIdle()
  expect([getBarColor(), logged()]).toEqual(['#111', ['dark', '430']])
})

test.each([
  [false, { background: '#ffffff', alwaysLight: true }],
  [true, { background: '#191919', alwaysLight: false }],
])('on a dark phone, darkmode: %s gives %j', async (darkmode, view) => {
  const { chat, home } = await startWithPages({ a: {} }, { app: { darkmode } })
  chat.input.setDevice({ theme: 'dark' })
  await home()
  expect(chat.transcript.screen.pages).toMatchObject([view])
})

test.each([
  [{}, {}, 724],
  [{}, { navigationStyle: 'custom' }, 812],
  [{ tabBar: { list: [{ pagePath: 'pages/a' }] } }, {}, 640],
])('windowHeight excludes the bars: %j %j', async (app, json, height) => {
  expect(await evaluateInPage('return wx.getSystemInfoSync().windowHeight', { app }, json)).toBe(height)
})

test('base64 agrees with Node', async () => {
  const samples = (await fc.sample(fc.uint8Array(), { seed: 1, numRuns: 40 })).map((bytes) => [...bytes])
  const code = `return ${JSON.stringify(samples)}.map((bytes) => { const text = wx.arrayBufferToBase64(new Uint8Array(bytes).buffer)
    return [text, [...new Uint8Array(wx.base64ToArrayBuffer(text))]] })`
  expect(await evaluateInPage(code)).toEqual(
    samples.map((bytes) => [Buffer.from(bytes).toString('base64'), bytes]),
  )
})

test('the clipboard, canIUse and animations work, and an unsimulated API fails on use', async () => {
  const code = `await wx.setClipboardData({ data: '茶' })
    const audio = wx.createInnerAudioContext(); audio.onPlay(() => {})
    return [(await wx.getClipboardData()).data, wx.canIUse('getUpdateManager'), wx.canIUse('nothing'),
      wx.createAnimation().opacity(0).step().export().actions[0].animates, (await new Promise((fail) => audio.play({ fail }))).errMsg]`
  const animates = [{ type: 'style', args: ['opacity', 0] }]
  expect(await evaluateInPage(code)).toEqual([
    '茶',
    true,
    false,
    animates,
    'play:fail not simulated by mpsim',
  ])
})

test('a page opens despite errors in app.js, its hooks and its components', async () => {
  const usingComponents = { broken: '/broken', rash: '/rash', chart: 'plugin://x/chart' }
  const js = `requirePlugin('x'); Page({ onLoad() { throw new Error('load') }, onShow() { this.setData({ n: 1 }) } })`
  const { chat, home, picture, diagnostics } = await startWithPages(
    { a: { js, wxml: '<broken/><rash/><chart/><ad/>shown {{n}}', json: { usingComponents } } },
    {
      files: {
        'app.js': "require('./secrets')",
        ...createComponentFiles('broken', '', "throw new Error('script')"),
        ...createComponentFiles('rash', '', "Component({ created() { throw new Error('created') } })"),
      },
    },
  )
  await home()
  expect(getSurfaceText(picture())).toContain('shown 1')
  expect(chat.events.map(({ type }) => type)).not.toContain('page-failed')
  const found = diagnostics().map(({ file, message }) => `${file} ${message}`)
  const expected = [
    /^app.js .*secrets/,
    /^broken.js .*script/,
    /^rash.js .*created/,
    /^pages.a.js .*load/,
    /plugins, so "x"/,
  ]
  for (const pattern of [...expected, /wxml <broken>/, /wxml <chart>/, /wxml <ad>/])
    expect(found).toContainEqual(expect.stringMatching(pattern))
})

test('a page that fails to render is reported, onError receives errors, and back navigation works', async () => {
  const a = createActionPage('a', { go: "wx.navigateTo({ url: 'b' }); throw new Error('tap')" })
  const { chat, home, logged, urls } = await startWithPages(
    { a, b: { js: `missing(); ${createLoggingPageSource('b')}` } },
    { files: { 'app.js': APP } },
  )
  await home()
  await chat.tap('go')
  expect(logged()).toContain('error Error: tap')
  expect(chat.events.find(({ type }) => type === 'page-failed')).toMatchObject({
    file: 'pages/b.js',
    line: 1,
  })
  await chat.input.performNavigation({ action: 'back' })
  expect(urls()).toEqual(['pages/a'])
})

test('a template that overflows the compiler does not affect other templates', async () => {
  const files = createComponentFiles('deep', `${'<view>'.repeat(3000)}${'</view>'.repeat(3000)}`)
  const project = await loadProject(writeProject(createProjectFiles({ files })))
  const { diagnostics } = await project.loadResource('component', { path: 'deep' })
  expect(diagnostics).toMatchObject([{ code: 'template-error', file: 'deep.wxml' }])
  expect((await project.loadResource('component', { path: 'pages/index/index' })).value.template).toContain(
    'Home',
  )
})
