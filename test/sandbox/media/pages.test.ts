import { expect, test } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { getDiagnosticCodes, listCalls, startConversation } from '../../support/conversation.ts'
import { createHalfScreenFiles } from './fixture.ts'

async function openHalfScreenPage(...pageSources) {
  const conversation = await startConversation(createHalfScreenFiles(...pageSources))
  await conversation.callInterface('open')
  await conversation.tap('Open')
  const tree = [...conversation.surfaces.values()].at(-1)
  const findNode = (tag) => [...tree.nodes.values()].find((node) => node.tag === tag)
  async function invokeBridge(name, arg) {
    await conversation.input.dispatchEvent(tree.surface, {
      node: findNode('web-view').id,
      name: 'bridge',
      detail: {
        name,
        json: JSON.stringify(arg),
        tapped: true,
      },
    })
    await conversation.waitUntilInteractive()
  }
  const getLogs = () => conversation.transcript.app.console.map(({ text }) => text)
  return { conversation, findNode, invokeBridge, getLogs }
}

const WEB_VIEW = [
  '<web-view src="https://h5.test/" bindmessage="heard" />',
  'Page({ heard: ({ detail }) => console.log(JSON.stringify(detail)) })',
]

test('a web page sends a follow-up, and its posted messages arrive when it closes', async () => {
  const { conversation, invokeBridge, getLogs } = await openHalfScreenPage(...WEB_VIEW)
  await invokeBridge('postMessage', { data: { size: 'L' } })
  expect(getLogs()).toEqual([])
  await invokeBridge('sendFollowUpMessage', { content: [{ type: 'text', text: '选择拿铁' }] })
  expect(conversation.events.findLast(({ type }) => type === 'user').text).toBe('选择拿铁')
  expect(conversation.transcript.screen).toBeUndefined()
  expect(getLogs()).toEqual(['{"data":[{"size":"L"}]}'])
})

test('a web page reapplies the call that produced its card', async () => {
  const { conversation, invokeBridge } = await openHalfScreenPage(...WEB_VIEW)
  await invokeBridge('reapplyApiCall', { arguments: { size: 'L' } })
  expect(listCalls(conversation)).toHaveLength(2)
})

test.each([
  ['getStorage', 'a web page cannot call getStorage'],
  ['navigateTo', 'not supported in an agent detail page'],
])('%s fails from a web page in a half-screen page', async (name, reason) => {
  const { findNode, invokeBridge } = await openHalfScreenPage(...WEB_VIEW)
  await invokeBridge(name, { url: '/pages/index/index' })
  expect(findNode('web-view').attrs.replies[0].result.errMsg).toBe(`invokeMiniProgramAPI:fail ${reason}`)
})

test('without network or mock, the diagnostic suggests a mock', async () => {
  const { conversation } = await openHalfScreenPage(...WEB_VIEW)
  expect(await conversation.assets.loadWebPage('https://h5.test/pick?id=1')).toBeUndefined()
  expect(conversation.transcript.app.diagnostics.at(-1).message).toContain(
    '{ "url": "https://h5.test/pick", "file": "mocks/page.html" }',
  )
})

test('a page has the legacy canvas context, and a half-screen page cannot open a map app', async () => {
  const { conversation, findNode, getLogs } = await openHalfScreenPage(
    '<canvas canvas-id="c" /><map id="m" latitude="31.2" longitude="121.5" />',
    `Page({ onReady() {
      const ctx = wx.createCanvasContext('c')
      ctx.fillText('Gone', 0, 0); ctx.draw()
      ctx.setFillStyle('red'); ctx.draw()
      ctx.fillText('Kept', 1, 2); ctx.draw(true)
      const map = wx.createMapContext('m')
      map.getCenterLocation({ success: ({ latitude }) => { console.log(latitude); map.openMapApp({}) } })
    } })`,
  )
  expect(findNode('canvas').attrs.drawing.commands).toEqual([
    ['fillStyle', 'red'],
    ['fillText', 'Kept', 1, 2],
  ])
  await expect.poll(getLogs).toEqual(['31.2'])
  expect(getDiagnosticCodes(conversation.transcript.app)).toContain('half-screen-blocked')
})

test('a canvas animates where timers exist', async () => {
  const { conversation } = await openHalfScreenPage(
    '<canvas id="c" type="2d" />',
    `Page({ onReady() {
      wx.createSelectorQuery().select('#c').node(({ node }) => {
        const ctx = node.getContext('2d')
        const draw = (frame) => {
          ctx.clearRect(0, 0, node.width, node.height); ctx.fillText('Frame ' + frame, 0, 9)
          if (frame < 3) node.requestAnimationFrame(() => draw(frame + 1))
        }
        draw(1)
      }).exec()
    } })`,
  )
  await expect.poll(() => getSurfaceText([...conversation.surfaces.values()].at(-1))).toBe('Frame 3')
})
