import { expect } from 'vitest'
import { MARKER_SCRIPT } from './markup-project.ts'

/**
 * Runs in the browser, and searches frames and shadow roots. A web-view's frame has an opaque origin, and is
 * skipped.
 */
function findActiveContent(mark) {
  const found = { live: [], addresses: [] }
  function searchTree(root) {
    if (root.defaultView?.ran) found.live.push('the marker has run')
    for (const element of root.querySelectorAll('*')) {
      const { localName, attributes, shadowRoot, contentDocument, src } = element
      const isActiveAttribute = ({ name, value }) =>
        /^on/.test(name) ||
        (/^(href|src|action|formaction|data)$/.test(name) && /^\s*javascript:/i.test(value))
      const isMarked = localName === 'script' && !element.type && element.text.includes(mark)
      if (isMarked || [...attributes].some(isActiveAttribute))
        found.live.push(element.outerHTML.slice(0, 200))
      if (/^(img|video)$/.test(localName) && /^(http|blob):/.test(src)) found.addresses.push(src)
      for (const inner of [shadowRoot, contentDocument]) if (inner) searchTree(inner)
    }
  }
  searchTree(document)
  return found
}

/** Expects that the marker script has not run, and that no script, handler or URL could run it. */
export async function expectNoActiveContent(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame))
  const { live, addresses } = await page.evaluate(findActiveContent, MARKER_SCRIPT)
  expect(live).toEqual([])
  return addresses
}

/** Also checks each image and video in its own tab, where an SVG is a document. */
export async function expectNoActiveContentInMedia(page) {
  const addresses = new Set(await expectNoActiveContent(page))
  expect(addresses.size).toBeGreaterThan(0)
  const tab = await page.context().newPage()
  for (const address of addresses) {
    await tab
      .goto(address)
      .catch((error) => expect(error.message).toMatch(/Download is starting|ERR_ABORTED/))
    expect([address, await tab.evaluate('window.ran')]).toEqual([address, undefined])
  }
  await tab.close()
}
