import { globSync, readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { getAssetUrl } from '../../protocol/wire.ts'
import { showCard } from '../sandbox/cards/fixture.ts'
import { openRendererPage } from '../support/renderer.ts'
import { getPropertyOptions } from './property-options.ts'

const TAGS =
  `view text image button canvas map scroll-view collapsible-view input textarea checkbox radio switch slider picker picker-view
  picker-view-column picker-sheet picker-column web-view label navigator swiper swiper-item icon progress rich-text video root-portal page-meta root`.split(
    /\s+/,
  )

/** Read from the renderer's source, so that attributes added later are tested too. */
const source = globSync(['web/renderer/**/*.ts', 'protocol/view/{map,controls,surface-text}.ts'])
  .map((file) => readFileSync(file, 'utf8'))
  .join('')
const NAMES = [
  ...new Set(
    [...source.matchAll(/(?:attrs|getAttrs)(?:\(\))?\??(?:\.(\w+)|\['([\w-]+)'\])/g)].map(
      ([, a, b]) => a ?? b,
    ),
  ),
].concat(
  'id slot hidden nodes class-prefixes enable markers polyline polygons circles latitude longitude scale include-points'.split(
    ' ',
  ),
)

const plain = fc.constantFrom(
  null,
  true,
  false,
  0,
  -1,
  1.5,
  1e21,
  -1e9,
  '',
  ' ',
  'a b',
  '\ud800',
  '1e999',
  'url(',
  '%',
)
const field = fc.constantFrom(
  ...'id latitude longitude points radius content callout label iconPath commands width name attrs children actions text type toString'.split(
    ' ',
  ),
)
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    plain,
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(field, tie('value'), { maxKeys: 5, noNullPrototype: true }),
  ),
}))
const attrs = fc.dictionary(fc.constantFrom(...NAMES), value, {
  minKeys: 20,
  maxKeys: 50,
  noNullPrototype: true,
})

test('no attribute value prevents the rest of a surface from rendering', {
  timeout: 600_000,
}, async () => {
  const page = await openRendererPage()
  const property = fc.asyncProperty(fc.array(attrs, { minLength: 2, maxLength: 2 }), async (states) => {
    const paints = states.map((attrs, step) => ({
      surface: 'page',
      nodes: [
        { id: 0, tag: 'root', children: [...TAGS.keys(), TAGS.length].map((index) => index + 1) },
        ...TAGS.map((tag, index) => ({ id: index + 1, tag, attrs, children: [] })),
        { id: TAGS.length + 1, text: `Step ${step}` },
      ],
    }))
    const shown = await page.evaluate(async (json) => {
      const options = {
        kind: 'page',
        width: 375,
        screenWidth: 375,
        theme: 'light',
        assetUrl: (src) => `data:,${encodeURIComponent(src)}`,
        onEvent() {},
      }
      const renderer = rendering.createRenderer(document.body, options)
      for (const paint of JSON.parse(json)) renderer.paint(paint)
      await new Promise(requestAnimationFrame)
      const text = document.querySelector('iframe').contentDocument.querySelector('wx-root')?.lastChild?.data
      renderer.destroy()
      return text
    }, JSON.stringify(paints))
    expect(shown).toBe('Step 1')
  })
  await fc.assert(property, getPropertyOptions(6, 15))
})

test('a lone surrogate has an asset URL, and an object with a toString key can be read', async () => {
  expect(getAssetUrl('a', '😀'.slice(0, 1))).toBe('/asset/a?src=%EF%BF%BD')
  const card = await showCard({
    wxml: '<map markers="{{markers}}" />Here',
    js: 'Component({ data: { markers: [{ id: 1, latitude: 1, longitude: 1, title: { toString: 1 } }] } })',
  })
  expect(card.getText()).toBe('[object Object]\nHere')
})
