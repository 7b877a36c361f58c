import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { openApp, openPage } from '../../support/browser.ts'
import { waitForCard } from '../../support/chat-page.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'
import { createCanvasCard, createHalfScreenFiles, createMapCard, MAP_DATA } from './fixture.ts'

const BLUE_SVG =
  '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="40" height="20" fill="#00f"/></svg>'

async function showCardInBrowser(files) {
  const server = await serveProject(writeProject(files))
  const page = await openApp(server.url)
  const { conversation } = server.sessions().find(new URL(page.url()).searchParams.get('conversation'))
  await conversation.callInterface('open')
  const getLogs = () =>
    [conversation.transcript.getCard('card-1'), conversation.transcript.app].flatMap((owner) =>
      owner.console.map(({ text }) => text),
    )
  return { page, server, conversation, getLogs, ...(await waitForCard(page, 1)) }
}

const createCardFiles = (card, files = {}) =>
  createProjectFiles({
    apis: { open: { card: 'card', code: `async () => ({ content: [{ type: 'text', text: 'ok' }] })` } },
    components: { card },
    files,
  })

async function openHalfScreenPage(...pageSources) {
  const chat = await showCardInBrowser(createHalfScreenFiles(...pageSources))
  await chat.content.getByText('Open').click()
  return { ...chat, sheet: chat.page.locator('iframe').last().contentFrame() }
}

test('a canvas draws shapes, gradients and images, also after a restart', async () => {
  const card = createCanvasCard(`
    canvas.width = width * 2; canvas.height = height * 2; ctx.scale(2, 2)
    ctx.arc(0, 0, -1, 0, 1)
    ctx.fillStyle = ctx.createLinearGradient(0, 0, 9, 0); ctx.fillStyle.addColorStop(0, '#f00'); ctx.fillRect(0, 0, 20, 20)
    const image = canvas.createImage()
    image.onload = () => ctx.drawImage(image, image.width, 0)
    image.src = 'blue.svg'`)
  const { page, server, content } = await showCardInBrowser(
    createCardFiles(card, { 'skills/demo/components/card/blue.svg': BLUE_SVG }),
  )
  const readPixels = () =>
    content
      .locator('canvas')
      .evaluate((canvas) =>
        [30, 60, 100].map((x) => canvas.getContext('2d').getImageData(x, 9, 1, 1).data.join()),
      )
  const expected = ['255,0,0,255', '0,0,0,0', '0,0,255,255']
  await expect.poll(readPixels).toEqual(expected)
  await server.restart()
  await page.reload()
  await expect.poll(readPixels).toEqual(expected)
})

test("a card's map handles taps on markers, and cannot be dragged", async () => {
  const { page, content, getLogs } = await showCardInBrowser(createCardFiles(createMapCard()))
  const marker = content.getByRole('button', { name: '总店' })
  await marker.click()
  await content.getByText('总店').waitFor()
  await content.getByText('12 min away').click()
  await expect.poll(getLogs).toEqual(['markertap 1', 'callouttap 2'])
  const before = await marker.getAttribute('style')
  await page.mouse.down()
  await page.mouse.move(400, 400, { steps: 3 })
  expect(await marker.getAttribute('style')).toBe(before)
})

test("a page's map is dragged and zoomed, and its context follows", async () => {
  const { page, sheet, getLogs } = await openHalfScreenPage(
    '<map id="m" style="width: 100%; height: 300px" latitude="{{latitude}}" longitude="{{longitude}}" bindregionchange="moved" />',
    `Page({ data: ${JSON.stringify(MAP_DATA)}, async moved({ detail }) {
      if (detail.type !== 'end') return
      const map = wx.createMapContext('m')
      console.log(detail.causedBy, (await map.getCenterLocation()).longitude.toFixed(4), (await map.getScale()).scale)
    } })`,
  )
  await sheet.locator('wx-map').dragTo(sheet.locator('wx-map'), {
    sourcePosition: { x: 287, y: 150 },
    targetPosition: { x: 187, y: 150 },
  })
  await expect.poll(getLogs).toEqual(['drag 113.3221 16'])
  await page.mouse.wheel(0, -240)
  await expect.poll(() => getLogs()[1]).toMatch(/^scale 113\.322\d 17$/)
})

const WEB_VIEW = [
  '<web-view src="https://h5.test/shop/?drink=拿铁" bindload="log" binderror="log" />',
  'Page({ log: ({ type }) => console.log(type) })',
]

const createSiteFiles = (html, extraMocks = []) => ({
  'mpsim.config.json': { mocks: [{ url: 'https://h5.test/shop/', file: 'mocks/page.html' }, ...extraMocks] },
  'mocks/page.html': html,
})

test('a web page loads with its files, follows a link and sends a follow-up', async () => {
  const { page, sheet, getLogs } = await openHalfScreenPage(
    ...WEB_VIEW,
    createSiteFiles(
      `<link rel="stylesheet" href="../a.css"><script src="https://res.wx.qq.com/open/js/jweixin-1.6.0.js"></script>
      <a href="next"></a><img src="/blue.svg"><script src="a.js"></script>`,
      [
        { url: '*/a.css', body: '@import "b.css";' },
        { url: '*/b.css', body: 'a { color: rgb(1, 2, 3) }' },
        { url: '*/blue.svg', body: BLUE_SVG, headers: { 'content-type': 'image/svg+xml' } },
        {
          url: '*/shop/a.js',
          body: `document.links[0].textContent = '要' + new URLSearchParams(location.search).get('drink')`,
        },
        {
          url: '*/shop/next',
          body: `<button>Choose</button><script>wx.config({}); wx.ready(() => { document.querySelector('button').onclick = () =>
            WeixinJSBridge.invoke('invokeMiniProgramAPI', { name: 'sendFollowUpMessage', arg: { content: [{ type: 'text', text: '选择拿铁' }] } }) })</script>`,
        },
      ],
    ),
  )
  const web = sheet.frameLocator('iframe')
  await expect.poll(getLogs).toEqual(['load'])
  expect(
    await web
      .getByText('要拿铁')
      .evaluate((link) => [getComputedStyle(link).color, document.images[0].naturalWidth]),
  ).toEqual(['rgb(1, 2, 3)', 40])
  await web.getByText('要拿铁').click()
  await web.getByText('Choose').click()
  await page.getByRole('log').getByText('选择拿铁').first().waitFor()
})

test("a web page receives the bridge's response, and cannot access the chat, its cookie or its server", async () => {
  const { page, sheet } = await openHalfScreenPage(...WEB_VIEW, createSiteFiles('<p>Here</p>'))
  const text = sheet.frameLocator('iframe').getByText('Here')
  const outcomes = await text.evaluate(async () => {
    const attempts = {
      chat: () => top.document.title,
      page: () => parent.document.title,
      cookie: () => Object.getOwnPropertyDescriptor(Document.prototype, 'cookie').get.call(document),
      fetch: () => fetch('/', { mode: 'no-cors', credentials: 'include' }),
      socket: () =>
        new Promise((onopen, onerror) =>
          Object.assign(new WebSocket(`ws://${location.host}/ws`), { onopen, onerror }),
        ),
    }
    const results = await Promise.allSettled(Object.values(attempts).map(async (attempt) => attempt()))
    const { errMsg } = await new Promise((resolve) =>
      WeixinJSBridge.invoke('invokeMiniProgramAPI', { name: 'login' }, resolve),
    )
    return {
      origin,
      errMsg,
      reached: Object.keys(attempts).filter((_, index) => results[index].status === 'fulfilled'),
    }
  })
  expect(outcomes).toEqual({
    origin: 'null',
    errMsg: 'invokeMiniProgramAPI:fail a web page cannot call login',
    reached: [],
  })

  const address = await text.evaluate(() => location.href)
  const cspViolation = page.waitForEvent('console', (message) => message.text().includes('frame-src'))
  await text.evaluate(() => void setTimeout(() => location.assign('/')))
  expect((await cspViolation).type()).toBe('error')
  expect((await page.goto(address)).status()).toBe(403)
})

/** When a frame's process crashes, Playwright can reject internally while it handles that frame's last events. */
function ignoreDetachedFrameRejections() {
  const listeners = process.listeners('unhandledRejection')
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', (reason, promise) => {
    if (reason?.message !== 'Frame has been detached.')
      for (const listener of listeners) listener(reason, promise)
  })
  onTestFinished(() => {
    process.removeAllListeners('unhandledRejection')
    for (const listener of listeners) process.on('unhandledRejection', listener)
  })
}

test('a web page opens no WebRTC connection from a nested frame', async () => {
  ignoreDetachedFrameRejections()
  let connectionCount = 0
  const [target, control] = [createServer(() => connectionCount++), createServer()]
  const [{ url }, { url: controlUrl }] = await Promise.all([
    listenOnLoopback(target),
    listenOnLoopback(control),
  ])
  const createScript = (origin) => `{
    const iceServers = [{ urls: 'turn:${new URL(origin).host}?transport=tcp', username: 'a', credential: 'a' }]
    window.peer = new RTCPeerConnection({ iceServers })
    peer.createDataChannel('a')
    void peer.setLocalDescription() }`
  const { sheet } = await openHalfScreenPage(...WEB_VIEW, createSiteFiles('<p>Here</p>'))
  const text = sheet.frameLocator('iframe').getByText('Here')
  await text.waitFor()
  await text
    .evaluate((_, script) => {
      const frame = Object.assign(document.createElement('iframe'), { srcdoc: `<script>${script}</script>` })
      return new Promise((resolve) => document.body.appendChild(frame).addEventListener('load', resolve))
    }, createScript(url))
    // Chromium may terminate the renderer process of a frame that attempts it.
    .catch((error) => expect(error.message).toMatch(/crash/i))
  // The same script, started later in a page without the header, does connect.
  const controlPage = await openPage()
  await Promise.all([once(control, 'connection'), controlPage.evaluate(createScript(controlUrl))])
  expect(connectionCount).toBe(0)
})

test('a web page that fails to load is a placeholder', async () => {
  const { sheet, getLogs, conversation } = await openHalfScreenPage(...WEB_VIEW)
  await sheet.locator('wx-web-view[unloaded*="h5.test"]').waitFor()
  await expect.poll(getLogs).toEqual(['error'])
  expect(conversation.transcript.app.diagnostics.map(({ code }) => code)).toEqual(['web-view-not-loaded'])
})
