import type { Browser, BrowserContextOptions, Page } from 'playwright-core'
import { onTestFinished } from 'vitest'
import { launchBrowser } from '../../server/browser.ts'

let browser: Promise<Browser> | undefined

/** The test files of a worker share one browser. */
export function getBrowser(): Promise<Browser> {
  browser ??= launchBrowser()
  return browser
}

export async function closeBrowser(): Promise<void> {
  // A failed launch has already failed the tests that needed the browser.
  await (await browser?.catch(() => undefined))?.close()
}

/** A page with its own cookies and storage, closed after the test. */
export async function openPage(url?: string, options: BrowserContextOptions = {}): Promise<Page> {
  // A request for suggested questions would consume a scripted model's faults.
  const localStorage = [{ name: 'mpsim.v1.suggestions', value: 'off' }]
  const storageState = { cookies: [], origins: url ? [{ origin: new URL(url).origin, localStorage }] : [] }
  // Playwright delays each action until its target stops animating.
  const context = await (await getBrowser()).newContext({
    locale: 'en-US',
    reducedMotion: 'reduce',
    storageState,
    ...options,
  })
  onTestFinished(() => context.close())
  context.setDefaultTimeout(20_000)
  const page = await context.newPage()
  if (url) await page.goto(url)
  return page
}

/** Opens the mpsim server at `url`, and waits until the page has joined a conversation. */
export async function openApp(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await openPage(url, options)
  await page.waitForURL(/conversation=/)
  return page
}
