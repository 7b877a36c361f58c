import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { openPage } from '../support/browser.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

const MAX_GZIPPED_BYTES = 200_000

test('the first screen loads under 200 KB of gzipped JavaScript, without the text of lazy features', async () => {
  const server = await serveProject(writeProject(createProjectFiles({ apis: {} })))
  const page = await openPage()
  // With timers paused, the page does not preload the scripts of later screens.
  await page.clock.install({ time: 0 })
  await page.clock.pauseAt(60_000)
  const responses = []
  page.on('response', (response) => response.url().endsWith('.js') && responses.push(response.body()))
  await page.goto(server.url, { waitUntil: 'networkidle' })
  await page.locator('.welcome').waitFor()

  const scripts = await Promise.all(responses)
  const gzippedBytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0)
  expect(gzippedBytes).toBeLessThan(MAX_GZIPPED_BYTES)
  const code = Buffer.concat(scripts).toString()
  const texts = ['有什么可以帮你', '时间线', '召回测试', '保存录制', '用例文件', '回收运行时']
  expect(texts.filter((text) => code.includes(text))).toEqual(['有什么可以帮你'])
})
