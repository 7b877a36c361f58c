import axe from 'axe-core'
import type { Frame, Locator, Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { openScreenTour, TOP_PAGE, visitScreens } from '../support/screens.ts'

const expectFocus = (target) => expect.poll(() => target.evaluate((it) => it.matches(':focus'))).toBe(true)

test('focus is restored after a dialog closes or a control is removed or disabled', async () => {
  const page = await openScreenTour({ viewport: { width: 1440, height: 800 } })
  const getButton = (name, within = '.panel-body') =>
    page.locator(within).getByRole('button', { name, exact: true })
  await sendChatMessage(page, 'call menu')
  await waitForCard(page, 1)

  await getButton('Evaluation', '.tabs').press('Enter')
  await getButton('Save as test').press('Enter')
  await expectFocus(page.getByRole('dialog').getByLabel('Name'))
  await getButton('Cancel', '.save-test').press('Enter')
  await expectFocus(getButton('Save as test'))

  await getButton('Recordings', '.tabs').press('Enter')
  await getButton('Save recording').press('Enter')
  await expectFocus(getButton('Download'))
  await getButton('Close').press('Enter')
  await expectFocus(getButton('Save recording'))

  await getButton('Debug', '.tabs').press('Enter')
  await page.getByLabel('Pause at').selectOption('true')
  await getButton('Workbench', '.tabs').press('Enter')
  await getButton('Call', '.workbench-bar').press('Enter')
  await page.locator('.fork-paused').waitFor()
  await expect.poll(() => page.evaluate(() => document.activeElement.tagName)).toBe('BODY')
  await page.keyboard.press('F8')
  await expectFocus(getButton('Call', '.workbench-bar'))

  await getButton('Cards', '.workbench-sections').press('Enter')
  const third = page.locator('.workbench-variant > button').nth(2)
  await third.press('Shift')
  const { x, width } = await third.boundingBox()
  expect(Math.floor(x + width)).toBeLessThanOrEqual(1440)
})

test('in a narrow window the tools close for a paused call and for a dialog', async () => {
  const page = await openScreenTour({ viewport: { width: 390, height: 780 } })
  const tools = page.locator('.sheet')
  const openTools = () => page.locator('.navigation-bar .capsule button').first().click()
  await openTools()
  await tools.getByRole('button', { name: 'Debug' }).click()
  await page.getByLabel('Pause at').selectOption('true')
  await tools.getByRole('button', { name: 'Workbench' }).click()
  await tools.locator('.workbench-bar select').selectOption({ index: 2 })
  await tools.locator('.workbench-bar').getByRole('button', { name: 'Call' }).click()
  await page.locator('.fork-paused').waitFor()
  await tools.waitFor({ state: 'hidden' })

  await openTools()
  await tools.waitFor()
  await page.keyboard.press('F8')
  await page.getByRole('button', { name: 'Decline' }).click()
  expect(await tools.isVisible()).toBe(false)
})

/**
 * Returns the serious and critical axe violations in `frame`. Skips nested frames, which contain project content.
 */
async function findViolations(frame: Page | Frame, scope: string, options: axe.RunOptions = {}) {
  if (!(await frame.evaluate('Boolean(window.axe)'))) await frame.evaluate(axe.source)
  const violations = await frame.evaluate(
    async ([scope, options]) => (await window.axe.run(scope, options)).violations,
    [scope, { iframes: false, resultTypes: ['violations'], ...options }],
  )
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html} ${any[0]?.message ?? ''}`))
}

test.for([
  { locale: 'en-US', width: 1440 },
  { locale: 'zh-CN', width: 390 },
])(
  'no screen has a serious violation in either theme: $locale, $width px',
  { timeout: 180_000 },
  async ({ locale, width }) => {
    const page = await openScreenTour({ locale, viewport: { width, height: 900 } })
    const reported: string[] = []
    for await (const screen of visitScreens(page)) {
      // Only colours differ between the themes.
      for (const [theme, options] of [['dark', { runOnly: ['color-contrast'] }], ['light']]) {
        await page.emulateMedia({ colorScheme: theme })
        await page.locator(`html[data-theme="${theme}"]`).waitFor()
        for (const violation of await findViolations(page, 'html', options))
          reported.push(`${screen}, ${theme}: ${violation}`)
      }
    }
    expect(reported).toEqual([])
  },
)

test('the built-in components have roles and names', async () => {
  const page = await openScreenTour()
  await sendChatMessage(page, 'call menu')
  await (await waitForCard(page, 1)).content.getByText('Details').click()
  const frame = await (await page.waitForSelector(TOP_PAGE)).contentFrame()
  // Their colours are WeChat's.
  expect(await findViolations(frame, 'body', { rules: { 'color-contrast': { enabled: false } } })).toEqual([])
})

test('the keyboard alone sends, taps in a card, opens and closes a page, and switches tabs', async () => {
  const page = await openScreenTour()
  const { keyboard } = page
  const isFocused = (target: Locator) => target.evaluate((element) => element.matches(':focus'))
  async function tabToElement(target: Locator, key = 'Tab') {
    for (let presses = 0; presses < 40 && !(await isFocused(target)); presses++) await keyboard.press(key)
    expect(await isFocused(target)).toBe(true)
  }

  await tabToElement(page.locator('.composer textarea'))
  await keyboard.type('call menu')
  await keyboard.press('Enter')
  const { content } = await waitForCard(page, 1)
  const details = content.getByRole('button', { name: 'Details' })
  await tabToElement(details, 'Shift+Tab')
  await keyboard.press('Enter')

  const ice = page.frameLocator(TOP_PAGE).getByRole('checkbox', { name: 'Ice' })
  await tabToElement(ice)
  await keyboard.press('Space')
  await expect.poll(() => ice.isChecked()).toBe(true)
  await keyboard.press('Escape')
  await expect.poll(() => isFocused(details)).toBe(true)

  await tabToElement(content.getByRole('button', { name: 'Order' }), 'Shift+Tab')
  await keyboard.press('Space')
  await page.locator('.reply', { hasText: 'Ordered' }).waitFor()

  await tabToElement(page.getByRole('button', { name: 'Inspector', exact: true }))
  await keyboard.press('Enter')
  await tabToElement(page.getByRole('listbox'))
  await keyboard.press('Home')
  await expect.poll(() => page.getByRole('option', { selected: true }).textContent()).toContain('call menu')
})
