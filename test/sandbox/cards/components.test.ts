import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { createResultScript, showCard } from './fixture.ts'

const createRowFiles = (js, wxml, wxss = '') => ({
  'skills/demo/parts/row.js': js,
  'skills/demo/parts/row.wxml': wxml,
  'skills/demo/parts/row.wxss': wxss,
  'skills/demo/parts/row.json': { component: true },
})
const json = { usingComponents: { row: '../../parts/row' } }
const getClassNames = (card, id) =>
  card
    .getNodes()
    .find((node) => node.attrs?.id === id)
    .class.split(' ')

test('a tap bubbles as a plain event, until it is caught', async () => {
  const card = await showCard({
    wxml: `<view id="outer" data-item-id="{{1}}" mark:row="r" bindtap="log">
      <text id="inner" data-x="y">a</text><view id="caught" catch:tap="log"/>
      <button disabled><text id="off">b</text></button>
    </view>`,
    js: 'Component({ methods: { log(event) { console.log(JSON.stringify(event)) } } })',
  })
  for (const id of ['inner', 'caught', 'off']) await card.dispatchEvent(id, 'tap', { x: 1, y: 2 })
  const [bubbled, ...others] = card.getLogs().map((line) => JSON.parse(line))
  expect(bubbled).toEqual({
    type: 'tap',
    timeStamp: expect.any(Number),
    touches: [expect.objectContaining({ identifier: 0 })],
    changedTouches: [expect.objectContaining({ identifier: 0 })],
    detail: { x: 1, y: 2 },
    mark: { row: 'r' },
    target: { id: 'inner', dataset: { x: 'y' } },
    currentTarget: { id: 'outer', dataset: { itemId: 1 } },
  })
  expect(others.map((event) => event.currentTarget.id)).toEqual(['caught'])
})

test('a nested component has properties, slots, behaviors, events and the card contexts', async () => {
  const card = await showCard(
    {
      json,
      wxml: '<row label="{{name}}" bind:pick="picked"><text>slot</text></row><view>{{picked}}</view>',
      js: createResultScript('methods: { picked({ detail }) { this.setData({ picked: detail }) } }'),
    },
    { name: 'tea' },
    createRowFiles(
      `const labelled = Behavior({ properties: { label: String } })
      Component({
        behaviors: [labelled, 'wx://component-export'],
        attached() { wx.modelContext.getContext(this).on('input', ({ input }) => this.setData(input)) },
        methods: { tap() { this.triggerEvent('pick', this.data.label + '!') } },
      })`,
      '<view id="row" bindtap="tap">{{label}} {{name}} <slot/></view>',
    ),
  )
  await card.dispatchEvent('row')
  expect(card.getText()).toBe('tea tea slot\ntea!')
  expect(card.getItem().diagnostics).toEqual([])
})

test("a component's classes match its own stylesheet, and external classes match its owner's", async () => {
  const card = await showCard(
    {
      json,
      wxml: '<row id="host" tone="a"/><view id="mine" class="a" hover-class="a"/>',
      wxss: '.a{top:1px}',
    },
    {},
    createRowFiles(
      "Component({ externalClasses: ['tone'] })",
      '<view id="own" class="a"/><view id="lent" class="tone"/>',
      '.a{top:2px}:host{top:3px}',
    ),
  )
  const css = card.getTree().styles.join('')
  const getRules = (id) => getClassNames(card, id).map((name) => css.split(`.${name}{`)[1]?.slice(0, 7))
  expect(['mine', 'lent', 'own', 'host'].map(getRules)).toEqual([
    ['top:1px'],
    ['top:1px'],
    ['top:2px'],
    ['top:3px'],
  ])
  const ownerNode = card.getNodes().find((node) => node.attrs?.id === 'mine')
  expect(ownerNode.attrs['hover-class']).toBe(ownerNode.class)
})

test('styleIsolation is read from the script too', async () => {
  const js = "Component({ options: { styleIsolation: 'shared' } })"
  const card = await showCard(
    { json, js, wxml: '<row/><view id="mine" class="a"/>' },
    {},
    createRowFiles(js, '<view id="own" class="a"/>'),
  )
  expect(getClassNames(card, 'own')).toEqual(getClassNames(card, 'mine'))
})

test('a paint contains only the changed nodes', async () => {
  const card = await showCard({
    wxml: '<view id="a" bindtap="tap">fixed</view><view>{{n}}</view>',
    js: 'Component({ data: { n: 0 }, methods: { tap() { this.setData({ n: 1 }); this.setData({ n: 2 }) } } })',
  })
  const paints = []
  card.conversation.subscribe(
    (notification) => notification.type === 'paint' && paints.push(notification.paint),
  )
  await card.dispatchEvent('a')
  expect(paints.map(({ nodes }) => nodes)).toEqual([[{ id: expect.any(Number), text: '2' }]])
})

test('the surface tree tracks any sequence of changes to a keyed list, and leaks no node', async () => {
  const card = await showCard({
    wxml: `<image id="set" bindload="set"/>
      <block wx:for="{{list}}" wx:key="*this"><view>{{item}}</view><view wx:if="{{index % 2}}">odd</view></block>`,
    js: 'Component({ data: { list: [] }, methods: { set({ detail }) { this.setData(detail) } } })',
  })
  const baseNodeCount = card.getNodes().length
  for (const list of await fc.sample(fc.shuffledSubarray([...'abcdefgh']), { seed: 1, numRuns: 60 })) {
    await card.dispatchEvent('set', 'load', { list })
    const lines = list.flatMap((item, index) => (index % 2 ? [item, 'odd'] : [item]))
    expect(card.getText()).toBe(lines.join('\n'))
    expect(card.getNodes()).toHaveLength(baseNodeCount + 2 * lines.length)
  }
})

test('a relative image path resolves against its template', async () => {
  const card = await showCard(
    { json, wxml: '<row/>' },
    {},
    {
      ...createRowFiles('Component({})', '<image id="icon" src="../icons/图 1.svg"/>'),
      'skills/demo/icons/图 1.svg': '<svg/>',
    },
  )
  const { src } = card.getNodes().find((node) => node.attrs?.id === 'icon').attrs
  expect((await card.conversation.assets.loadAsset(src)).type).toContain('svg')
})

test('a list whose data arrives with the result reports no warning, but duplicate keys do', async () => {
  const component = {
    wxml: '<view wx:for="{{list}}" wx:key="*this">{{item}}</view>',
    js: createResultScript(),
  }
  expect((await showCard(component, { list: [1, 2] })).getCodes()).toEqual([])
  expect((await showCard(component, { list: [1, 1] })).getCodes()).toEqual(['component-warning'])
})
