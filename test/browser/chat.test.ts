import { expect, test } from 'vitest'
import { openTab } from '../http/client.ts'
import { locateReplies, openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'

test('Enter sends, but not with Shift or while an IME is composing', async () => {
  const { page, input, log } = await openChat()
  await input.fill('one')
  await input.press('Shift+Enter')
  await input.pressSequentially('two')
  await input.dispatchEvent('keydown', { key: 'Enter', isComposing: true })
  await input.dispatchEvent('keydown', { key: 'Enter', keyCode: 229 })
  expect(await input.inputValue()).toBe('one\ntwo')

  await input.press('Enter')
  await locateReplies(page).waitFor()
  expect(await log.locator('.user').allTextContents()).toEqual(['one\ntwo'])
  expect(await input.inputValue()).toBe('')
})

test('Stop keeps the partial reply, and returns a queued message to the composer', async () => {
  const { page, input, log } = await openChat({ model: { faults: ['stall'] } })
  await sendChatMessage(page, `say ${'A long answer. '.repeat(10)}`)
  await page.locator('.reply').waitFor()
  await sendChatMessage(page, 'say next')
  await page.getByRole('button', { name: 'Stop' }).click()
  await log.getByText('Stopped').waitFor()
  expect(await locateReplies(page).textContent()).toMatch(/^A long/)
  expect(await input.inputValue()).toBe('say next')

  await page.getByRole('button', { name: 'Send' }).click()
  await locateReplies(page).getByText('next').waitFor()
})

test('messages sent during a turn are answered in order', async () => {
  const { page } = await openChat({ model: { delay: 30 } })
  for (const word of ['one', 'two', 'two']) await sendChatMessage(page, `say ${word}`)
  await expect.poll(() => locateReplies(page).allTextContents()).toEqual(['one', 'two', 'two'])
})

test('a refused message returns to the composer with the reason', async () => {
  const { page, input } = await openChat()
  const text = 'long '.repeat(30_000).trim()
  await sendChatMessage(page, text)
  expect(await page.getByRole('alert').textContent()).toMatch(/characters/)
  expect(await input.inputValue()).toBe(text)
})

const getScrollRemaining = (page) =>
  page.locator('.scroller').evaluate((it) => it.scrollHeight - it.clientHeight - it.scrollTop)

test('a long chat opens at its end, draws few cards, and scrolls back to its first message', async () => {
  const { page, server, log } = await openChat()
  const url = page.url()
  await page.goto('about:blank')
  const tab = await openTab(server.url)
  for (let turn = 1; turn <= 60; turn++) await tab.runTurn(`call order {"name":"Tea ${turn}"}`)
  await page.goto(url)
  await (await waitForCard(page, 60)).content.getByText('Receipt for Tea 60').waitFor()
  await page.locator('[data-card="card-30"]').waitFor({ state: 'attached' })
  expect(await page.locator('[data-card="card-1"]').count()).toBe(0)
  expect(await page.locator('.card iframe').count()).toBeLessThan(20)

  await expect
    .poll(
      async () => {
        await page.locator('.scroller').evaluate((scroller) => scroller.scrollTo(0, 0))
        return page.locator('[data-card="card-1"][data-painted]').count()
      },
      { timeout: 20_000 },
    )
    .toBe(1)

  await sendChatMessage(page, 'say The end')
  await log.getByText('The end', { exact: true }).waitFor()
  await page.locator('[data-card="card-1"]').waitFor({ state: 'detached' })
  await expect.poll(() => getScrollRemaining(page)).toBeLessThan(10)
})

test('a message sent from an early turn is followed to its answer, though older items are dropped', async () => {
  const { page, server } = await openChat()
  const tab = await openTab(server.url, {
    conversation: new URL(page.url()).searchParams.get('conversation'),
  })
  for (let turn = 1; turn <= 45; turn++) await tab.runTurn(`call order {"name":"Tea ${turn}"}`)
  await waitForCard(page, 45)

  await page.getByText('Inspector', { exact: true }).click()
  await page.locator('.timeline [role=option]').first().waitFor()
  for (const key of ['Home', 'ArrowRight', 'ArrowRight']) await page.locator('.timeline').press(key)
  await waitForCard(page, 1)
  await expect.poll(() => getScrollRemaining(page)).toBeGreaterThan(1000)

  await sendChatMessage(page, 'call order {"name":"The last"}')
  await page.locator('[data-card="card-46"]').waitFor()
  await expect.poll(() => getScrollRemaining(page)).toBeLessThan(10)
})

const LONG_REPLY = 'Here is the menu, with every drink that we can make for you today.'

test('text streams, a card appears, a tap runs its follow-up, and the old card expires', async () => {
  const { page, log } = await openChat({ model: { delay: 100 } })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  const observedTexts = await page.evaluateHandle(() => {
    const texts = []
    const recordText = () => texts.push(document.querySelector('.reply')?.textContent)
    new MutationObserver(recordText).observe(document.body, {
      subtree: true,
      childList: true,
      characterData: true,
    })
    return texts
  })
  await sendChatMessage(page, 'call menu {}', `say ${LONG_REPLY}`)

  const menu = await waitForCard(page, 1)
  const partial = (await observedTexts.jsonValue()).filter(
    (text) => text && text !== LONG_REPLY && LONG_REPLY.startsWith(text),
  )
  expect(partial).not.toEqual([])
  expect(await page.locator('.reply').allTextContents()).toEqual([LONG_REPLY])

  await menu.content.getByText('Latte').click()
  await log.getByText('I choose Latte').waitFor()
  await log.getByRole('button', { name: /Succeeded order .*by card/ }).waitFor()
  const receipt = await waitForCard(page, 2)
  await receipt.content.getByText('Receipt for Latte').waitFor()

  await menu.card.getByText('This menu has closed').waitFor()
  await expect(menu.content.getByText('Latte').click({ timeout: 500 })).rejects.toThrow('intercepts pointer')
  const frame = await receipt.card.locator('iframe').boundingBox()
  expect([frame.width, frame.height]).toEqual([343, 343 / 4])
  expect(errors).toEqual([])
})

test('reload and restart restore the chat, and a restored card responds at its frozen height', async () => {
  const { page, server, input } = await openChat()
  await sendChatMessage(page, 'call menu {}', 'say Here you are')
  const { card, content } = await waitForCard(page, 1)
  const { height } = await card.boundingBox()
  await content.getByText('Taps: 0').click()
  await content.getByText('Taps: 1').waitFor()

  await page.reload()
  await content.getByText('Taps: 1').waitFor()
  expect(await locateReplies(page).allTextContents()).toEqual(['Here you are'])

  await server.close()
  await page.getByText('Reconnecting').waitFor()
  await sendChatMessage(page, 'typed while away')
  await server.restart()
  await page.getByText('Reconnecting').waitFor({ state: 'hidden' })
  expect(await input.inputValue()).toBe('typed while away')

  await page.reload()
  await content.getByText('Taps: 1').click({ position: { x: 5, y: 5 } })
  await content.getByText('Taps: 2').waitFor()
  expect((await card.boundingBox()).height).toBe(height)
  expect(await input.inputValue()).toBe('typed while away')
})

test('a new chat is empty, and Back returns to the old one', async () => {
  const { page } = await openChat()
  await sendChatMessage(page, 'say first')
  await locateReplies(page).waitFor()
  await page.getByRole('button', { name: 'New chat' }).click()
  await page.getByText('What can I do for you?').waitFor()
  expect(await locateReplies(page).count()).toBe(0)
  await page.goBack()
  expect(await locateReplies(page).textContent()).toBe('first')
})

test('only a path that a result returned becomes a page link', async () => {
  const { page } = await openChat()
  const links =
    '[real](pages/index/index?drink=拿铁), [invented](/pages/index/index?drink=tea), [web](/elsewhere)'
  await sendChatMessage(page, 'call menu {}', `say ${links}`)
  expect(await locateReplies(page).textContent()).toBe('#小程序：Demo/Latte, invented, web')
  await locateReplies(page).getByRole('link').click()
  expect(await page.locator('[data-page]').getAttribute('data-page')).toMatch(
    /pages\/index\/index\?drink=拿铁$/,
  )
})

test('markup stays text, and an image that a model writes is not fetched', async () => {
  const { page, log } = await openChat()
  await sendChatMessage(
    page,
    'say **Bold** <b>tag</b> <img src="/html.png"> ![a cup](/markdown.png) 1~2 or 3~4',
  )
  expect(await locateReplies(page).textContent()).toBe(
    'Bold <b>tag</b> <img src="/html.png"> a cup 1~2 or 3~4',
  )
  expect(await log.locator('strong').allTextContents()).toEqual(['Bold'])
  expect(await log.locator('img, b').count()).toBe(0)
})

test('Chinese emphasis renders, and a reply that the parser cannot handle is shown as text', async () => {
  const { page, log } = await openChat()
  await sendChatMessage(page, 'say **价格：**25元')
  expect(await log.locator('strong').textContent()).toBe('价格：')
  await sendChatMessage(page, `say ${'>'.repeat(3000)} deep`)
  expect(await locateReplies(page).nth(1).textContent()).toContain('deep')
})

test('a failed card shows its error and source location', async () => {
  const { page } = await openChat()
  await sendChatMessage(page, 'call broken {}')
  const { card } = await waitForCard(page, 1)
  expect(await card.textContent()).toMatch(/no beans.*components\/broken\/index.js:2/s)
})

test('the chat follows new text, unless the reader has scrolled up', async () => {
  const { page } = await openChat({ model: { delay: 20 } })
  const scroller = page.locator('[data-scroller]')
  const getDistanceFromEnd = () =>
    scroller.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop)
  await sendChatMessage(page, ...Array(40).fill('padding'), `say ${LONG_REPLY.repeat(4)}`)
  await page.locator('.reply').waitFor()
  await expect.poll(getDistanceFromEnd).toBeLessThan(2)

  await scroller.evaluate((box) => box.scrollTo(0, 0))
  await locateReplies(page).waitFor()
  expect(await scroller.evaluate((box) => box.scrollTop)).toBe(0)
  await page.getByRole('button', { name: 'Jump to latest' }).click()
  await expect.poll(getDistanceFromEnd).toBeLessThan(2)
})
