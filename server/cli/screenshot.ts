import { writeFile } from 'node:fs/promises'
import type { Locator, Page } from 'playwright-core'
import type { CardItem } from '../../protocol/events/transcript.ts'
import { isOverlayDialog } from '../../protocol/wx/dialog.ts'
import { awaitWithDeadline } from '../../sandbox/host/deadline.ts'
import { BROWSER_TASK_TIMEOUT_MS, launchBrowser } from '../browser.ts'
import type { Conversation } from '../conversation/conversation.ts'
import { startServer } from '../http/server.ts'
import type { CommandSetup } from './setup.ts'

export interface ScreenshotSession {
  /** Saves `card` as a PNG in `file`, or the whole phone if `card` is omitted. */
  captureScreenshot(conversation: Conversation, file: string, card?: CardItem): Promise<void>
  /** Also closes the captured conversations. */
  close(): Promise<void>
}

const IMAGE_LOAD_TIMEOUT_MS = 5000

const locatePaintedCard = (page: Page, { card }: CardItem) =>
  page.locator(`[data-card="${card.id}"][data-painted]`)

/** Lists the elements that must be rendered before the phone is captured. */
function listRequiredLocators(
  page: Page,
  { transcript: { items, screen, prompts } }: Conversation,
): Locator[] {
  const cards = items.filter((item) => item.type === 'card')
  const unmeasured = cards.filter(({ contentHeight }) => contentHeight === undefined)
  return [
    page.locator('.phone .navigation-bar').first(),
    ...[...unmeasured, ...(items.at(-1)?.type === 'card' ? cards.slice(-1) : [])]
      .slice(-1)
      .map((it) => locatePaintedCard(page, it)),
    ...(screen ? [page.locator('[data-page][data-painted]')] : []),
    ...(prompts.some(({ question }) => isOverlayDialog(question))
      ? [page.locator('.phone .screen[inert]')]
      : []),
  ]
}

/** Renders conversations with the real web app in a headless browser. */
export async function openScreenshotSession(setup: CommandSetup): Promise<ScreenshotSession> {
  const browser = await launchBrowser()
  const server = await startServer({ ...setup, port: 0 }).catch(async (error) => {
    await browser.close()
    throw error
  })

  async function captureScreenshot(conversation: Conversation, file: string, card?: CardItem): Promise<void> {
    const { id, model, device } = conversation
    if (!server.sessions.find(id)) server.sessions.addConversation(conversation)
    // A connecting tab sets its conversation's model to the server's.
    server.models.model = model
    const page = await browser.newPage({
      viewport: { width: 1600, height: Math.max(1000, device.screenHeight + 200) },
      deviceScaleFactor: device.pixelRatio,
      colorScheme: device.theme,
      locale: device.language.replace('_', '-'),
      reducedMotion: 'reduce',
    })
    try {
      await page.goto(`${server.url}&conversation=${encodeURIComponent(id)}`)
      for (const locator of card ? [locatePaintedCard(page, card)] : listRequiredLocators(page, conversation))
        await locator.waitFor({ state: 'attached' })
      // An image that does not load before the timeout is left blank, as on a phone.
      await page.waitForLoadState('networkidle', { timeout: IMAGE_LOAD_TIMEOUT_MS }).catch(() => {})
      const target = card ? locatePaintedCard(page, card) : page.locator('.phone')
      await writeFile(file, await target.screenshot({ animations: 'disabled' }))
    } finally {
      await page.close()
    }
  }

  async function close(): Promise<void> {
    await browser.close()
    await server.close()
  }

  return {
    captureScreenshot: (...args) =>
      awaitWithDeadline(captureScreenshot(...args), BROWSER_TASK_TIMEOUT_MS, "The browser's screenshot"),
    close,
  }
}
