import { expect, test } from 'vitest'
import { listCalls } from '../../support/conversation.ts'
import { createActionPage, startWithPages } from '../../support/pages.ts'

const CONTEXT = 'wx.modelContext.getContext()'

async function openHalfScreenPage(page) {
  const opened = await startWithPages({ a: {}, s: page }, { sheet: '/pages/s' })
  await opened.chat.callInterface('show', { size: 'small' })
  await opened.chat.tap('Details')
  return opened
}

const listUserEvents = (chat) => chat.events.filter(({ type }) => type === 'user')

test('a half-screen page reads its scene, window height and close button rectangle', async () => {
  const look = `const rect = wx.getDetailPageCloseButtonBoundingClientRect({ success: (r) => console.log(r.height) })
    console.log(wx.getEnterOptionsSync().scene, wx.getWindowInfo().windowHeight, rect.bottom)`
  const { chat, logged } = await openHalfScreenPage(createActionPage('s', { look }))
  logged()
  await chat.tap('look')
  expect([chat.transcript.screen.form, logged()]).toEqual(['half-screen', ['1433 565 36', '28']])
})

test.each(['navigateTo', 'navigateBack', 'reLaunch', 'exitMiniProgram', 'openCustomerServiceChat'])(
  '%s fails in a half-screen page',
  async (api) => {
    const { chat, logged, urls, diagnostics } = await openHalfScreenPage(
      createActionPage('s', { go: `wx.${api}({ url: '/pages/a', fail: log })` }),
    )
    await chat.tap('go')
    expect([urls(), logged().at(-1)]).toEqual([['pages/s'], expect.stringContaining(`${api}:fail`)])
    expect(diagnostics()).toMatchObject([{ code: 'half-screen-blocked', file: 'pages/s.js' }])
  },
)

test('a navigator in a half-screen page is reported and blocked', async () => {
  const { chat, urls, diagnostics } = await openHalfScreenPage({
    wxml: '<navigator url="/pages/a">away</navigator>',
  })
  await chat.tap('away')
  expect(urls()).toEqual(['pages/s'])
  expect(diagnostics()[0]).toMatchObject({ code: 'half-screen-blocked', file: 'pages/s.wxml' })
})

test('a follow-up closes the half-screen page, and runs its api/call', async () => {
  const content =
    "[{ type: 'text', text: '大杯' }, { type: 'api/call', data: { name: 'show', arguments: { size: 'large' } } }]"
  const { chat, urls } = await openHalfScreenPage(
    createActionPage('s', { pick: `${CONTEXT}.sendFollowUpMessage({ content: ${content} })` }),
  )
  await chat.tap('pick')
  await chat.waitUntilIdle()
  expect([urls(), listUserEvents(chat).at(-1).text]).toEqual([undefined, '大杯'])
  expect(listCalls(chat)[1].call.arguments).toEqual({ size: 'large' })
})

test('reapplyApiCall requires a tap, closes the half-screen page and renders the card again', async () => {
  const reapply = `${CONTEXT}.reapplyApiCall({ arguments: { size: 'large' } }).catch(log)`
  const { chat, logged, urls } = await openHalfScreenPage(
    createActionPage('s', { pick: reapply }, `onReady() { ${reapply} }`),
  )
  expect([urls(), logged().at(-1)]).toEqual([['pages/s'], 'reapplyApiCall:fail no tap mark'])
  await chat.tap('pick')
  await chat.waitUntilIdle()
  expect(urls()).toBeUndefined()
  expect(chat.visibleText()).toContain('Details large')
})

test.each(['sendFollowUpMessage', 'reapplyApiCall'])('%s fails in a full page', async (api) => {
  const { chat, home, logged } = await startWithPages({
    a: createActionPage('a', { go: `${CONTEXT}.${api}({ content: 'hi', fail: log })` }),
  })
  await home()
  await chat.tap('go')
  expect(logged().at(-1)).toBe(`${api}:fail not an agent detail page`)
})

const AGENT_API_CALLS = {
  open: "wx.openAgent({ followUpMessage: 'hello', context: 'cart', fail: log })",
  back: "wx.navigateBackAgent({ followUpMessage: { content: [{ type: 'text', text: 'hello' }] }, context: 'cart', fail: log })",
  offer: "wx.onAgentOpen(() => ({ followUpMessage: 'hello', context: 'cart' }))",
  check: 'wx.checkIsSupportAgent({ success: (r) => console.log(r.isSupport) })',
}

test.each(['open', 'back', 'offer'])('%s returns to the chat with a message', async (action) => {
  const { chat, home, urls } = await startWithPages({ a: createActionPage('a', AGENT_API_CALLS) })
  await home()
  await chat.tap(action)
  if (action === 'offer') await chat.input.performNavigation({ action: 'agent' })
  await chat.waitUntilIdle()
  expect([urls(), listUserEvents(chat)]).toMatchObject([undefined, [{ text: 'hello' }]])
  expect(JSON.stringify(chat.events)).toContain('cart')
})

test('openAgent fails in the xiaowei profile, and the diagnostic names the profiles that support it', async () => {
  const { chat, home, logged, urls, diagnostics } = await startWithPages(
    { a: createActionPage('a', AGENT_API_CALLS) },
    { files: { 'mpsim.config.json': { profile: 'xiaowei' } } },
  )
  await home()
  await chat.tap('check')
  await chat.tap('open')
  expect([urls(), logged().slice(-2)]).toEqual([['pages/a'], ['false', 'openAgent:fail not supported']])
  expect(diagnostics()[0].message).toMatch(/xiaowei.*--profile latest/)
})
