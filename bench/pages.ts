import type { Browser, Page } from 'playwright-core'
import { PLATFORM_LIMITS } from '../protocol/platform/limits.ts'
import { launchBrowser } from '../server/browser.ts'
import { FRAME_BASELINE, waitForSelectorFrame } from './browser.ts'
import { startServerProcess } from './launch.ts'
import { type BenchmarkRow, computeMedian, sampleMedian } from './measure.ts'
import { generateProject } from './project.ts'

const PAGE_DOCUMENT = `document.querySelector('[data-page] iframe').contentDocument`

/** Each row is five nodes. */
const createRowFiles = (rowCount: number) => ({
  'app.js': 'App({})',
  'pages/home.js': `const rows = (from, length) => Array.from({ length }, (_, n) => ({ id: from + n, price: 0 }))
    Page({
      data: { rows: rows(0, ${rowCount}) },
      update() { this.setData({ 'rows[5].price': this.data.rows[5].price + 1 }) },
      append() { this.setData({ rows: this.data.rows.concat(rows(this.data.rows.length, 100)) }) },
      onPageScroll() {},
    })`,
  'pages/home.wxml': `<view id="update" bind:tap="update">Update</view><view id="append" bind:tap="append">Append</view>
    <view wx:for="{{rows}}" wx:key="id" class="row"><text>Item {{item.id}}</text><text>¥{{item.price}}</text></view>`,
  'pages/home.wxss': '.row { display: flex; justify-content: space-between; padding: 24rpx }',
})

/** Measures from a tap to the end of the frame that shows its change. */
const measureTapToFrame = (page: Page, id: string): Promise<number> =>
  page.evaluate(`new Promise((resolve) => {
    const started = performance.now()
    const observer = new MutationObserver(() => {
      observer.disconnect()
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)))
    })
    observer.observe(${PAGE_DOCUMENT}.body, { subtree: true, childList: true, characterData: true })
    ${PAGE_DOCUMENT}.getElementById('${id}').click()
  })`)

const measureWorstScrollFrame = (page: Page): Promise<number> =>
  page.evaluate(`(async () => {
    const frame = () => new Promise(requestAnimationFrame)
    let worst = 0
    for (let count = 0, last = await frame(); count < 60; count++) {
      ${PAGE_DOCUMENT}.documentElement.scrollTop += 100
      const now = await frame()
      worst = Math.max(worst, now - last)
      last = now
    }
    return worst
  })()`)

async function* benchmarkLongPage(browser: Browser, rowCount: number): AsyncGenerator<BenchmarkRow> {
  const server = await startServerProcess(generateProject(1, 2, createRowFiles(rowCount)))
  const page = await browser.newPage()
  await page.goto(server.url)
  await page.waitForURL(/conversation=/)
  const createRow = (title: string, ms: number) => ({
    title: `Page of ${rowCount.toLocaleString('en')} rows: ${title}`,
    ms,
    baseline: FRAME_BASELINE,
  })
  const open = await page.getByRole('button', { name: 'Open the Mini Program' }).first().elementHandle()
  const started = Date.now()
  const [paintTime] = await Promise.all([
    waitForSelectorFrame(page, '[data-page][data-painted]'),
    open?.dispatchEvent('click'),
  ])
  yield createRow('first paint', paintTime - started)
  yield createRow('update one row', await sampleMedian(9, () => measureTapToFrame(page, 'update')))
  yield createRow('append 100 rows', await sampleMedian(5, () => measureTapToFrame(page, 'append')))
  yield createRow('worst frame while scrolling', await sampleMedian(3, () => measureWorstScrollFrame(page)))
  await Promise.all([page.close(), server.stop()])
}

export async function* benchmarkRows(): AsyncGenerator<BenchmarkRow> {
  const chromium = await launchBrowser()
  for (const rowCount of [1000, 10_000]) yield* benchmarkLongPage(chromium, rowCount)
  await chromium.close()
}

const TAP_COUNT = 6
/** About the time that a user takes to tap a new card. */
const FIRST_TAP_DELAY_MS = 700

const HALF_SCREEN_FILES = {
  'app.js': 'App({})',
  'pages/home.js': 'Page({ data: { options: Array.from({ length: 30 }, (_, id) => "Option " + id) } })',
  'pages/home.wxml': '<view wx:for="{{options}}" wx:key="*this" class="option"><text>{{item}}</text></view>',
  'pages/home.wxss': '.option { padding: 24rpx }',
  'skills/shelf0/card/index.js': `Component({ methods: {
    open() { wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/home' }) },
  } })`,
  'skills/shelf0/card/index.wxml': '<view bind:tap="open">Choose</view>',
}

/** Measures from the click in a card to the first frame that shows the half-screen page, without preloading. */
export async function* benchmarkPages(): AsyncGenerator<BenchmarkRow> {
  const chromium = await launchBrowser()
  const server = await startServerProcess(generateProject(3, 2, HALF_SCREEN_FILES))
  const page = await chromium.newPage()
  await page.goto(server.url)
  await page.waitForURL(/conversation=/)
  await page.getByRole('textbox').fill('List the bestsellers')
  await page.keyboard.press('Enter')
  const button = page.frameLocator('[data-card][data-painted] iframe').getByText('Choose')
  await button.evaluate((node) =>
    node.addEventListener('pointerup', () => node.setAttribute('data-tapped', String(Date.now()))),
  )

  const times: number[] = []
  for (let tap = 0; tap < TAP_COUNT; tap++) {
    await page.waitForTimeout(tap === 0 ? FIRST_TAP_DELAY_MS : PLATFORM_LIMITS.detailPageThrottleMs)
    const [paintTime] = await Promise.all([
      waitForSelectorFrame(page, '[data-page][data-painted]'),
      button.click(),
    ])
    times.push(paintTime - Number(await button.getAttribute('data-tapped')))
    await page.keyboard.press('Escape')
  }
  await Promise.all([chromium.close(), server.stop()])

  for (const [label, samples] of Object.entries({ 'the first': times.slice(0, 1), later: times.slice(1) })) {
    yield {
      title: `Tap to painted half-screen page: ${label}`,
      ms: computeMedian(samples),
      baseline: FRAME_BASELINE,
      targetMs: 100,
    }
  }
}
