import { expect, test } from 'vitest'
import { SurfaceTree } from '../../../protocol/view/paint.ts'
import { findTapEvent, getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { showCard } from './fixture.ts'

function createSurfaceTree(...nodes) {
  const tree = new SurfaceTree('card')
  tree.apply({ surface: 'card', nodes })
  return tree
}
const createElement = (id, tag, children, overrides = {}) => ({ id, tag, children, ...overrides })

const menu = createSurfaceTree(
  createElement(0, 'root', [1, 2, 3, 4]),
  createElement(1, 'view', [10]),
  createElement(2, 'view', [5, 6], { events: ['tap'] }),
  createElement(3, 'view', [13], { attrs: { hidden: true }, events: ['tap'] }),
  createElement(4, 'text', [14], { attrs: { decode: true } }),
  createElement(5, 'text', [11]),
  createElement(6, 'text', [12]),
  { id: 10, text: '\n  Iced\n  latte ' },
  { id: 11, text: 'Iced latte' },
  { id: 12, text: ' ¥28' },
  { id: 13, text: 'Secret' },
  { id: 14, text: 'a &lt; b\nc' },
)

test('text is extracted with one line per block, without hidden nodes', () => {
  expect(getSurfaceText(menu)).toBe('Iced latte\nIced latte ¥28\na < b\nc')
})

test.each([
  ['Iced latte', 5],
  ['latte', 5],
  ['latte¥28', 2],
  ['Secret', undefined],
  ['', undefined],
])('the tap target for %j is %s', (text, node) => {
  expect(findTapEvent(menu, text)?.node).toBe(node)
})

test('cycles, missing ids and excessive depth are skipped', () => {
  const chain = Array.from({ length: 50_000 }, (_, index) =>
    createElement(index + 2, 'view', [index + 3, index + 3]),
  )
  expect(
    getSurfaceText(
      createSurfaceTree(createElement(0, 'root', [0, -5, 1, 1, 2]), { id: 1, text: 'once' }, ...chain),
    ),
  ).toBe('once')
  expect(getSurfaceText(createSurfaceTree())).toBe('')
})

test.each([
  [[], { node: 2, name: 'tap' }],
  [['callouttap'], { node: 1, name: 'callouttap' }],
])(
  'a callout takes precedence over a button with the same text only if the map has a listener: %j',
  (events, tap) => {
    const markers = [{ id: 1, latitude: 1, longitude: 1, callout: { content: 'North' } }]
    const tree = createSurfaceTree(
      createElement(0, 'root', [1, 2]),
      createElement(1, 'map', [], { attrs: { markers }, events }),
      createElement(2, 'button', [3], { events: ['tap'] }),
      { id: 3, text: 'North' },
    )
    expect(findTapEvent(tree, 'North')).toMatchObject(tap)
  },
)

test.each([
  ['.price { display: none }', '', false],
  ['.other, .row .price{color:red;DISPLAY:none}', '', false],
  ['.a::after { content: "}" } /* { */ .price { display: none }', '', false],
  ['.price { display: none !important }', 'display: block', false],
  ['', 'color: red; display: none', false],
  ['.price { display: none }', 'display: block', true],
  ['.price { display: none } .price { display: flex }', '', true],
  ['.row .price { display: flex } .price { display: none }', '', true],
  ['.price { display: none } .row > .price { display: flex }', '', true],
  ['.absent .price, .price.absent, .price::after { display: none }', '', true],
  ['@media (prefers-color-scheme: dark) { .price { display: none } }', '', true],
  ['/* .price { display: none } */', '', true],
])(
  'with the stylesheet %j and the style %j, text is readable and tappable: %s',
  async (wxss, style, isVisible) => {
    const wxml = `<view class="row">Latte<view class="price" style="${style}" bindtap="buy">¥28</view></view>`
    const card = await showCard({ wxml, wxss })
    expect(card.getText()).toBe(isVisible ? 'Latte\n¥28' : 'Latte')
    expect(Boolean(findTapEvent(card.getTree(), '¥28'))).toBe(isVisible)
  },
)
