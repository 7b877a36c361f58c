import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import type { Browser, Page } from 'playwright-core'
import type { ServerMessage } from '../protocol/wire.ts'
import { launchBrowser } from '../server/browser.ts'
import { connectClient, measureNodeStartup, startServerProcess } from './launch.ts'
import { type BenchmarkRow, computeMedian, measureDuration, sampleMedian } from './measure.ts'
import { createTemporaryDirectory, generateProject } from './project.ts'

export async function* benchmarkReload(): AsyncGenerator<BenchmarkRow> {
  const browser = await launchBrowser()
  for (const skillCount of [3, 30]) {
    const root = generateProject(skillCount, 2, { 'mpsim.config.json': '{ "skillLoading": "all" }' })
    const server = await startServerProcess(root)
    const page = await browser.newPage()
    await page.goto(server.url)
    await page.waitForURL(/conversation=/)
    await page.getByRole('textbox').fill('List the bestsellers')
    await page.keyboard.press('Enter')
    await waitForSelectorFrame(page, '[data-card][data-painted]')
    await page.waitForTimeout(1500)

    let editCount = 0
    const ms = await sampleMedian(7, async () => {
      // Like a user, waits for the check that follows a save.
      await page.waitForTimeout(1500)
      const text = `Edit ${++editCount}`
      const painted = page.evaluate<number>(`new Promise((resolve, reject) => {
        setTimeout(reject, 10000, new Error('The edit was not painted within 10 s'))
        const shown = () => document.querySelector('[data-painted] iframe')?.contentDocument.body.textContent
        const look = () => shown() === '${text}' ? resolve(Date.now()) : requestAnimationFrame(look)
        look()
      })`)
      const saved = Date.now()
      writeFileSync(join(root, 'skills/shelf0/card/index.wxml'), `<view>${text}</view>`)
      return (await painted) - saved
    })
    yield { title: `Save to painted card, ${skillCount} skills`, ms, baseline: FRAME_BASELINE, targetMs: 100 }
    await Promise.all([page.close(), server.stop()])
  }
  await browser.close()
}

export const FRAME_BASELINE = { name: 'one frame at 60 Hz', ms: 1000 / 60 }

/** Returns the time of the first frame in which `selector` matches. */
export const waitForSelectorFrame = (page: Page, selector: string): Promise<number> =>
  page.evaluate(`new Promise((resolve, reject) => {
    setTimeout(reject, 10000, new Error('The selector did not match within 10 s'))
    const look = () => document.querySelector(${JSON.stringify(selector)}) ? resolve(Date.now()) : requestAnimationFrame(look)
    look()
  })`)

async function measureStartup(browser: Browser, project: string): Promise<number> {
  const page = await browser.newPage()
  let stop = async () => {}
  const ms = await measureDuration(async () => {
    const server = await startServerProcess(project)
    stop = server.stop
    await page.goto(server.url, { waitUntil: 'commit' })
    await page.waitForURL(/conversation=/, { waitUntil: 'commit' })
  })
  await Promise.all([page.close(), stop()])
  return ms
}

/** From the `result` event's time on the server to the frame that shows the card at its final height. */
async function measureCardPaint(browser: Browser, cardCount: number): Promise<number[]> {
  const server = await startServerProcess(generateProject(3))
  const page = await browser.newPage()
  let resultTime = 0
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => {
      const message: ServerMessage = JSON.parse(String(payload))
      if (message.type === 'events')
        resultTime = message.events.find(({ type }) => type === 'result')?.time ?? resultTime
    }),
  )
  await page.goto(server.url)
  await page.waitForURL(/conversation=/)
  const times: number[] = []
  for (let card = 1; card <= cardCount; card++) {
    await page.getByRole('textbox').fill('List the bestsellers')
    const paintTime = waitForSelectorFrame(page, `[data-card="card-${card}"][data-painted]`)
    await page.keyboard.press('Enter')
    times.push((await paintTime) - resultTime)
    await page.waitForTimeout(150)
  }
  await Promise.all([page.close(), server.stop()])
  return times
}

/** Measures opening a stored chat in a new server process, until its last card is painted. */
async function measureReopen(browser: Browser, turnCount: number): Promise<number> {
  const [project, dataDir] = [generateProject(3), createTemporaryDirectory()]
  const writer = await startServerProcess(project, dataDir)
  const tab = await connectClient(writer.url)
  await tab.runTurns(turnCount)
  await Promise.all([tab.close(), writer.stop()])
  return sampleMedian(3, async () => {
    const [server, page] = await Promise.all([startServerProcess(project, dataDir), browser.newPage()])
    await page.waitForTimeout(1000)
    const ms = await measureDuration(async () => {
      await page.goto(server.url, { waitUntil: 'commit' })
      await waitForSelectorFrame(page, `[data-card="card-${turnCount}"][data-painted]`)
    })
    await Promise.all([page.close(), server.stop()])
    return ms
  })
}

/** Returns the gzipped size in KB of all scripts that an empty chat fetches before it is usable. */
async function measureInitialScriptSize(browser: Browser, width: number): Promise<number> {
  const [server, page] = await Promise.all([
    startServerProcess(generateProject(3)),
    browser.newPage({ viewport: { width, height: 900 } }),
  ])
  const bodies: Promise<Buffer>[] = []
  page.on('response', (response) => response.url().endsWith('.js') && bodies.push(response.body()))
  await page.goto(server.url, { waitUntil: 'commit' })
  await page.waitForURL(/conversation=/, { waitUntil: 'commit' })
  const sizes = (await Promise.all(bodies)).map((body) => gzipSync(body).length)
  await Promise.all([page.close(), server.stop()])
  return sizes.reduce((sum, size) => sum + size, 0) / 1000
}

export async function* benchmarkBrowser(): AsyncGenerator<BenchmarkRow> {
  const chromium = await launchBrowser()
  const baseline = await measureNodeStartup()
  for (const skillCount of [3, 30]) {
    const project = generateProject(skillCount)
    const ms = await sampleMedian(3, () => measureStartup(chromium, project))
    yield { title: `Start to usable chat, ${skillCount} skills`, ms, baseline, targetMs: 1000 }
  }
  const times = await measureCardPaint(chromium, 100)
  const createRow = (title: string, samples: number[]) => ({
    title: `Result to painted card: ${title}`,
    ms: computeMedian(samples),
    baseline: FRAME_BASELINE,
    targetMs: 30,
  })
  yield createRow('the first', times.slice(0, 1))
  yield createRow('cards 2 to 10', times.slice(1, 10))
  yield createRow('cards 91 to 100', times.slice(90))
  for (const turnCount of [20, 200])
    yield {
      title: `Reopening a chat of ${turnCount} turns`,
      ms: await measureReopen(chromium, turnCount),
      baseline,
      targetMs: 500,
    }
  yield {
    title: 'JavaScript for the first chat screen, gzipped',
    ms: await measureInitialScriptSize(chromium, 1440),
    unit: 'KB',
    baseline: { name: 'at phone width', ms: await measureInitialScriptSize(chromium, 390) },
    targetMs: 200,
  }
  await chromium.close()
}
