import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { exportDemo, exportVisibleDemo } from '../../../../server/features/demo/export/index.ts'
import { Redaction } from '../../../../server/features/demo/storyboard/redaction.ts'
import { createPortableRecording } from '../../../../server/features/recording/record.ts'
import { runCli } from '../../../cli/run.ts'
import { openPage } from '../../../support/browser.ts'
import { createResultSource, startConversation } from '../../../support/conversation.ts'
import { createProjectFiles, type Files, writeProject } from '../../../support/project.ts'

/** Records a card with `wxml` and `wxss`, and then the home page if `files` has one. */
async function recordCard(wxml: string, wxss = '', files: Files = {}) {
  const apis = { show: { code: `() => ${createResultSource(1)}`, card: 'c' } }
  const conversation = await startConversation(
    createProjectFiles({ apis, components: { c: { wxml, wxss } }, files }),
  )
  await conversation.callInterface('show')
  if (files['pages/index/index.wxml']) await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilInteractive()
  return createPortableRecording(conversation)
}

/** The data of an export as text, with its assets decoded. */
const decodeData = (html: string) =>
  String(/id="demo">(.*?)<\/script>/s.exec(html)?.[1]).replace(/;base64,([\w+/=]+)/g, (_, payload) =>
    atob(payload),
  )

async function playToEnd(html: string) {
  const page = await openPage()
  await page.goto(pathToFileURL(join(writeProject({ 'demo.html': html }), 'demo.html')).href)
  await page.getByText('profile latest').waitFor()
  await page.keyboard.press('End')
  return page
}

const createSvg = (text: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20"><text y="15">${text}</text></svg>`

const HIDING_STYLES = {
  opacity: 'opacity:0',
  visibility: 'visibility:hidden',
  height: 'height:0;overflow:hidden',
  fontSize: 'font-size:0',
  transparent: 'color:transparent',
  sameColor: 'color:#fff;background:#fff',
  offScreen: 'position:absolute;left:-9999px',
  indent: 'text-indent:-9999px',
  scale: 'transform:scale(0)',
  clip: 'position:absolute;clip:rect(0,0,0,0)',
  clipPath: 'clip-path:inset(50%)',
  pixel: 'width:1px;height:1px;overflow:hidden',
}

test('an export holds all that a viewer can see or scroll to, and nothing else', async () => {
  const hidden = Object.entries(HIDING_STYLES).map(
    ([name, style]) => `<view style="${style}">UNSEEN-${name}</view>`,
  )
  const card = `${hidden.join('')}
    <view class="list" aria-label="UNSEEN-label" style="/* UNSEEN-comment */ --a:'UNSEEN-variable'">
      <view>SEEN-first</view><view>UNSEEN-selector</view></view>
    <view style="visibility:hidden"><text style="visibility:visible">SEEN-override</text>UNSEEN-parent</view>
    <view style="white-space:nowrap;text-overflow:ellipsis">SEEN-start ${'x'.repeat(80)} UNSEEN-ellipsis</view>
    <scroll-view scroll-x style="white-space:nowrap">${'x'.repeat(80)} SEEN-sideways</scroll-view>
    <view>UNSEEN-covered<view style="position:absolute;inset:0;background:#eee" /></view>
    <view class="night">SEEN-dark</view>
    <image src="/a.svg" style="opacity:0;width:9px;height:9px" /><image src="/b.svg" style="width:9px;height:9px" />
    <view style="height:900px" /><view class="far">UNSEEN-fold</view>`
  const wxss = `.list > view + view { display: none } .list::before { content: 'SEEN-before' }
    .list::after { content: 'UNSEEN-after'; opacity: 0 } .far { background: url(/c.svg) } #UNSEEN-id { color: red }
    @media print { .list { font-family: UNSEEN-print } }
    .night { display: none } @media (prefers-color-scheme: dark) { .night { display: block } }`
  const page = `<view class="fade">SEEN-animated</view>
    <view style="color:transparent;background:linear-gradient(red,blue);background-clip:text">SEEN-gradient</view>
    <swiper><swiper-item>a</swiper-item><swiper-item>SEEN-swiped</swiper-item></swiper>
    <scroll-view scroll-y style="height:40px"><view style="height:900px" />SEEN-inner</scroll-view>
    <view style="height:0;overflow:hidden"><view style="position:fixed;bottom:0">SEEN-fixed</view></view>
    <view style="position:fixed;top:100%">UNSEEN-drawer</view>
    <rich-text nodes="<p>SEEN-rich &amp; <b style='opacity:0'>UNSEEN-rich</b> SEEN-tail</p>" />
    <input value="UNSEEN-input" style="opacity:0" /><input value="SEEN-input" />
    <view style="height:3000px" /><view>SEEN-bottom</view>`
  const recording = await recordCard(card, wxss, {
    'a.svg': createSvg('UNSEEN-image'),
    'b.svg': createSvg('SEEN-image<!-- UNSEEN-svg --><tspan opacity="0">UNSEEN-tspan</tspan>'),
    'c.svg': createSvg('UNSEEN-background'),
    'pages/index/index.wxml': page,
    'pages/index/index.wxss': `.fade { opacity: 0; animation: fade 1s forwards } @keyframes fade { to { opacity: 1 } }
      @keyframes UNSEEN-keyframes { to { opacity: 1 } }`,
  })
  const listMarkers = (text: string) => [...new Set(text.match(/(UN)?SEEN-\w+/g))].sort()
  const expected = listMarkers(`${card} ${wxss} ${page} SEEN-image`).filter((it) => it.startsWith('SEEN'))
  const { html } = await exportVisibleDemo(recording)
  expect(listMarkers(decodeData(html))).toEqual(expected)

  const getPosition = async (source: string) =>
    (await playToEnd(source))
      .frameLocator('[data-card] iframe')
      .getByText('SEEN-sideways')
      .evaluate((element) => element.getBoundingClientRect().top)
  expect(Math.abs((await getPosition(html)) - (await getPosition(exportDemo(recording).html)))).toBeLessThan(
    4,
  )
})

test('the collapsed items of a card stay, since a viewer can expand it', async () => {
  const rows = '<view style="height:200px">first</view><view style="height:200px">second</view>'
  const recording = await recordCard(
    `<collapsible-view>${rows}<view slot="button">More</view></collapsible-view>`,
  )
  expect(decodeData((await exportVisibleDemo(recording)).html)).toContain('second')
})

test('redaction leaves no occurrence in names, styles or images, and they keep their effect', async () => {
  const nested = btoa(createSvg('ACME'))
  const logo = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" data-name="Acme"><title>Acme</title>
    <linearGradient id="acme-fill" /><rect id="acme-logo" fill="url(#acme-fill)" /><text>A&#99;<tspan>me</tspan></text>
    <image href="data:image/svg+xml;base64,${nested}" /></svg>`
  const recording = await recordCard(
    '<view class="acme-card ACME-card" id="acme">Hello <text>Ac</text>me</view><image src="/acme.svg" />',
    `.acme-card { --acme-color: rgb(1, 2, 3); color: var(--acme-color); font-family: AcmeSans, 'Acme Serif', serif }
     .ACME-card { width: 77px } #acme { height: 55px } .acme-card::after { content: '\\41 cme' }`,
    { 'acme.svg': logo },
  )
  const { html } = exportDemo(recording, ['Acme'])
  expect(decodeData(html).match(/.{0,20}(acme|cme|&#99).{0,20}/gi)).toBeNull()
  expect(decodeData(html)).not.toContain(nested)
  expect(decodeData(html)).toMatch(/id="(_\d_-fill)".*url\(#\1\)/s)
  const card = (await playToEnd(html)).frameLocator('[data-card] iframe')
  const readStyle = (element: Element) => {
    const { color, width, height } = getComputedStyle(element)
    return [color, width, height]
  }
  expect(await card.getByText('Hello').evaluate(readStyle)).toEqual(['rgb(1, 2, 3)', '77px', '55px'])
  await card.locator('wx-image[loaded]').waitFor()
})

test.each([
  ['Acme', 'q=%41c%6De', 'q=████████'],
  ['Acme', '&#65;&#x63;me ＡＣＭＥ', '█████████████ ████'],
  ['张三', '%E5%BC%A0%e4%b8%89 \\u5f20\\u4e09', '██████████████████ \\█████\\█████'],
  ['Ada L', 'Ada%20L Ada+L', '███████ █████'],
  ['AT&T', 'AT&amp;T', '████████'],
  ['Acme', `data:text/plain;base64,${btoa('x acme')}`, 'data:text/plain;base64,████████'],
])('redacting %s in %s', (term, text, expected) =>
  expect(new Redaction([term]).redactText(text)).toBe(expected),
)

test('a term that is part of a keyword or a color leaves the style unchanged', async () => {
  const declarations = ['background:linear-gradient(#adadad, red)', 'line-height:138px']
  const recording = await recordCard(`<view style="${declarations.join(';')}">Ada Lin 138</view>`)
  const data = decodeData(exportDemo(recording, ['Ada', 'Lin', '138']).html)
  for (const expected of [...declarations, '███ ███ ███']) expect(data).toContain(expected)
})

test("a PNG's text chunks are removed", async () => {
  const png = Buffer.from(
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
    'base64',
  )
  const body = Buffer.from('tEXtAuthor\0Ada')
  const chunk = Buffer.concat([Buffer.from([0, 0, 0, body.length - 4]), body, Buffer.alloc(4)])
  chunk.writeUInt32BE(crc32(body), chunk.length - 4)
  const tagged = Buffer.concat([png.subarray(0, 33), chunk, png.subarray(33)])
  const { html } = exportDemo(await recordCard('<image src="/a.png" />', '', { 'a.png': tagged }))
  expect(html).toContain(png.toString('base64'))
})

test('the command writes nothing if an occurrence is left, or if it has no browser and no --no-browser', async () => {
  const recording = await recordCard('<image src="/a.gif" />', '', {
    'a.gif': 'GIF89a Made for Acme by its agency',
  })
  const directory = writeProject({ 'chat.json': recording })
  const output = join(directory, 'demo.html')
  const runExport = (...options: string[]) =>
    runCli(['export', join(directory, 'chat.json'), '-o', output, ...options], {
      env: { MPSIM_BROWSER: output },
    })
  expect(await runExport()).toMatchObject({ status: 2, stderr: expect.stringContaining('--no-browser') })
  expect(await runExport('--no-browser', '--redact', 'acme')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"acme" is in an embedded file of type image/gif'),
  })
  expect(existsSync(output)).toBe(false)
  expect(await runExport('--no-browser')).toMatchObject({ status: 0 })
})
