import { expect, test } from 'vitest'
import { getBrowser } from '../support/browser.ts'

test("launchBrowser's --disable-features switch includes every feature that Playwright disables", async () => {
  const session = await (await getBrowser()).newBrowserCDPSession()
  const { commandLine } = await session.send('SystemInfo.getInfo')
  await session.detach()
  const switches = [...commandLine.matchAll(/--disable-features=([\w,]+)/g)].map(([, list]) =>
    list.split(','),
  )
  expect(switches).toHaveLength(2)
  expect(switches[1]).toEqual(expect.arrayContaining(switches[0]))
})
