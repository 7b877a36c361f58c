import { expect, test } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { startConversation } from '../../support/conversation.ts'
import { createHomeFiles, openHomeInBrowser } from './home-page.ts'

const pollValue = (read) => expect.poll(read, { timeout: 10_000 })

const HTML = `<p class="red" onclick="top.hacked=1" style="width:100rpx">Tea &amp; <b>milk</b></p><script>top.hacked=1</script>
  <a href="javascript:top.hacked=1">Link</a><img src="/dot.svg" srcset="http://localhost:1/a.png" onload="top.hacked=1">
  <iframe src="http://localhost:1/"></iframe><style>p { display: none }</style>`
const NODES = [
  { name: 'h1', attrs: { title: '"><script>' }, children: [{ type: 'text', text: '<i>1&nbsp;cup' }] },
  { name: 'script', children: [{ type: 'text', text: 'top.hacked=1' }] },
]
const RICH_TEXT_PAGE = {
  wxml: '<rich-text id="html" nodes="{{html}}" /><rich-text id="nodes" nodes="{{nodes}}" />',
  wxss: '.red { color: red }',
  js: `Page({ data: ${JSON.stringify({ html: HTML, nodes: NODES })} })`,
}
const IMAGE_FILES = { 'dot.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>' }

test('rich-text keeps the allowed tags and attributes, and loads only through the asset route', async () => {
  const { frame } = await openHomeInBrowser(RICH_TEXT_PAGE, IMAGE_FILES)
  const drawn = await frame
    .locator('wx-rich-text *')
    .evaluateAll((all) => all.map((node) => [node.localName, ...node.getAttributeNames().sort()].join(' ')))
  expect(drawn).toEqual(['p class style', 'b', 'a', 'img src', 'h1'])
  expect(await frame.locator('h1').textContent()).toBe('<i>1\u00a0cup')
  const style = await frame.locator('p').evaluate((node) => [getComputedStyle(node).color, node.offsetWidth])
  expect(style).toEqual(['rgb(255, 0, 0)', 50])
  await pollValue(() => frame.locator('img').evaluate((node) => node.naturalWidth)).toBe(4)
})

test('rich-text is read as text with no browser', async () => {
  const conversation = await startConversation(createHomeFiles(RICH_TEXT_PAGE))
  await conversation.input.openEntryPoint({ kind: 'home' })
  expect(getSurfaceText([...conversation.surfaces.values()][0])).toBe('Tea & milk\nLink\n<i>1 cup')
})

test('page styles, insets, portals, progress, animations and failed media are drawn', async () => {
  const { frame, getLogs } = await openHomeInBrowser({
    wxss: 'page { background: blue } #inset { height: constant(safe-area-inset-bottom); height: env(safe-area-inset-bottom, 1px) }',
    wxml: `<page-meta page-style="color: red" /><view id="inset" /><progress percent="25" show-info />
      <view style="transform: translateX(9px); overflow: hidden; height: 9px"><root-portal>
        <view id="fixed" style="position: fixed; left: 0; bottom: 0" bindtap="slide">Slide</view></root-portal></view>
      <view id="moved" animation="{{animation}}">x</view><video src="clip.mp4" />`,
    js: `Page({
      onLoad: () => wx.loadFontFace({ family: 'Gone', source: 'url("/gone.ttf")', complete: ({ status }) => console.log(status) }),
      slide() { this.setData({ animation: wx.createAnimation({ duration: 1 }).translateX(30).step().export() }) },
    })`,
  })
  const getBoundingBox = (selector) =>
    frame.locator(selector).evaluate((node) => node.getBoundingClientRect().toJSON())
  const body = await frame.locator('body').evaluate((node) => {
    const { color, backgroundColor } = getComputedStyle(node)
    return [color, backgroundColor]
  })
  expect(body).toEqual(['rgb(255, 0, 0)', 'rgb(0, 0, 255)'])
  expect([(await getBoundingBox('#inset')).height, (await getBoundingBox('#fixed')).left]).toEqual([34, 0])
  expect((await getBoundingBox('wx-progress > div > div')).width).toBeCloseTo(
    (await getBoundingBox('wx-progress > div')).width / 4,
    1,
  )
  await frame.getByText('Slide').click()
  await pollValue(async () => (await getBoundingBox('#moved')).left).toBe(30)
  await frame.getByText('<video> clip.mp4 could not be loaded').waitFor()
  await pollValue(getLogs).toEqual(['error'])
})
