import { expect, test } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { MAX_MOUNTED_CARDS } from '../../../server/conversation/runtime/cards.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { createResultSource, getDiagnosticCodes, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'
import { createResultScript, showCard, startCardConversation } from './fixture.ts'

// 400 instances would exceed a realm's memory limit.
const HEAVY_CARD_SCRIPT = `Component({
  data: { taps: 0 },
  lifetimes: { created() { this.ballast = new Array(45000).fill(0) } },
  methods: { add() { this.setData({ taps: this.data.taps + 1 }) } },
})`

test('cards still mount past the mounted card limit, and the oldest still renders and handles taps', async () => {
  const chat = await startConversation(
    createProjectFiles({
      apis: { show: { code: `() => ${createResultSource("'Here'")}`, card: 'heavy' } },
      components: { heavy: { js: HEAVY_CARD_SCRIPT, wxml: '<view bindtap="add">Taps {{taps}}</view>' } },
    }),
  )
  const getCardText = (id) => getSurfaceText(chat.surfaces.get(id))
  for (let cardCount = 0; cardCount < 2 * MAX_MOUNTED_CARDS; cardCount++) await chat.callInterface('show')
  expect(chat.events.filter(({ type }) => type === 'card-failed' || type === 'realm-reset')).toEqual([])
  expect(getCardText('card-1')).toBe('Taps 0')

  const button = [...chat.surfaces.get('card-1').nodes.values()].find(({ events }) => events)
  await chat.input.dispatchEvent('card-1', { node: button.id, name: 'tap' })
  expect(getCardText('card-1')).toBe('Taps 1')
  expect(getDiagnosticCodes(chat.transcript.getCard('card-1'))).toEqual(['state-lost'])
  expect((await replayRecording(chat.project, createRecording(chat))).difference).toBeUndefined()
}, 60_000)

test('a card receives created, attached, Input, Result and ready in that order, on both contexts', async () => {
  const card = await showCard(
    {
      wxml: '<view>{{name}}</view>',
      js: `Component({ lifetimes: {
        created() {
          console.log('created')
          const { NotificationType, getContext, getViewContext } = wx.modelContext
          getContext(this).on(NotificationType.Input, ({ input }) => console.log('input', input.name))
          getViewContext(this).on(NotificationType.Result, ({ result }) => {
            console.log('result', result._meta.secret)
            this.setData(result.structuredContent)
          })
        },
        attached() { console.log('attached'); this.setData({ name: 'placeholder' }) },
        ready() { console.log('ready', this.getPageId(), wx.modelContext.getContext() === wx.modelContext.getContext(this)) },
      } })`,
    },
    { name: '拿铁' },
  )
  expect(card.getLogs()).toEqual(['created', 'attached', 'input 拿铁', 'result 7', 'ready pageId:1 true'])
  expect(card.getText()).toBe('拿铁')
})

test('a late listener gets the result after the placeholder that follows it', async () => {
  const js = `Component({ ready() {
    wx.modelContext.getContext().on('result', ({ result }) => this.setData(result.structuredContent))
    this.setData({ name: 'placeholder' })
  } })`
  expect((await showCard({ wxml: '{{name}}', js }, { name: 'late' })).getText()).toBe('late')
})

test('Overflow and Expire reach the card, and an expired card ignores taps', async () => {
  const { conversation, show } = await startCardConversation({
    card: {
      expirable: true,
      expiredText: 'Closed',
      wxml: '<view id="a" bindtap="tap">x</view>',
      js: `Component({
        created() {
          const view = wx.modelContext.getViewContext(this)
          view.expirePreviousCards()
          for (const type of ['overflow', 'expire']) view.on(type, (data) => console.log(JSON.stringify(data)))
          console.log(JSON.stringify(view.getDimensions()))
        },
        methods: { tap() { console.log('"tapped"') } },
      })`,
    },
  })
  const old = await show('card')
  await conversation.input.recordContentHeight(old.id, 400)
  const newer = await show('card')
  await conversation.input.recordContentHeight(newer.id, 343)
  await old.dispatchEvent('a')
  await newer.dispatchEvent('a')
  const dimensions = { width: 343, minHeight: 85.75, maxHeight: 343 }
  expect(old.getLogs().map((line) => JSON.parse(line))).toEqual([
    dimensions,
    { contentHeight: 400, overflowHeight: 57, maxHeight: 343 },
    { expiredText: 'Closed' },
  ])
  expect(old.getCodes()).toEqual(['card-overflow'])
  expect(newer.getLogs().map((line) => JSON.parse(line))).toEqual([dimensions, 'tapped'])
})

const RECURSIVE_WXML = `<template name="t"><view><view><view><view><view>
  <template wx:if="{{n}}" is="t" data="{{n: n - 1}}"/>
</view></view></view></view></view></template><template is="t" data="{{n: 41}}"/>`

const createResultListenerScript = (handler) =>
  `Component({ created() { wx.modelContext.getContext(this).on('result', ${handler}) } })`

test.each([
  ['script', { js: 'throw new Error("boom")' }, 'boom'],
  ['script without Component', { js: '' }, 'does not call Component()'],
  ['created', { js: 'Component({ created() { throw new Error("boom") } })' }, 'boom'],
  ['Result handler', { js: createResultListenerScript('() => { throw new Error("boom") }') }, 'boom'],
  [
    'async Result handler',
    { js: createResultListenerScript('async () => { throw new Error("boom") }') },
    'boom',
  ],
  ['wxs', { wxml: '<wxs module="m">exports.f = function () { throw "boom" }</wxs>{{m.f()}}' }, 'boom'],
  ['long list', { wxml: '<view wx:for="{{11000}}">x</view>' }, 'more than 20000 nodes'],
  ['depth', { wxml: RECURSIVE_WXML }, 'levels deep'],
])('an error in the %s fails only that card, on every mount', async (_, overrides, message) => {
  const { show } = await startCardConversation({ bad: { wxml: 'bad', ...overrides }, good: { wxml: 'good' } })
  expect((await show('bad')).getItem().failure.message).toContain(message)
  expect((await show('good')).getText()).toBe('good')
  expect((await show('bad')).getItem().failure.message).toContain(message)
})

test('a card still renders if its Result listener throws after setting data', async () => {
  const card = await showCard({
    wxml: '{{n}}',
    js: createResultListenerScript('() => { this.setData({ n: 7 }); setInterval(() => {}) }'),
  })
  expect([card.getText(), card.getItem().failure, card.getCodes()]).toEqual([
    '7',
    undefined,
    ['api-not-in-context'],
  ])
})

test('an error in attached is reported, and the card renders as on a device', async () => {
  const card = await showCard({ wxml: 'drawn', js: 'Component({ attached() { throw "boom" } })' })
  expect([card.getText(), card.getItem().failure, card.getCodes()]).toEqual([
    'drawn',
    undefined,
    ['uncaught-error'],
  ])
})

test('an error in a tap handler is reported at its line, and the card stays mounted', async () => {
  const js = `Component({ methods: {\n tap() { this.setData({ n: 1 }); missing() } } })`
  const card = await showCard({ wxml: '<view id="a" bindtap="tap">{{n}}</view>', js })
  await card.dispatchEvent('a')
  expect(card.getItem().failure).toBeUndefined()
  expect(card.getItem().diagnostics).toMatchObject([
    { file: 'skills/demo/components/card/index.js', line: 2 },
  ])
  expect(card.getText()).toBe('1')
})

test('timers need scope.dynamic, though the framework works without them', async () => {
  const timed = {
    wxml: '{{n}}',
    js: 'Component({ attached() { setTimeout(() => this.setData({ n: 1 })) } })',
  }
  const { show } = await startCardConversation({
    still: timed,
    live: { ...timed, permissions: { 'scope.dynamic': { desc: 'Counts' } } },
    query: {
      wxml: '{{timer}}',
      js: `Component({ ready() {
        this.createSelectorQuery().select('#none').boundingClientRect().exec(() => this.setData({ timer: typeof setTimeout }))
      } })`,
    },
  })
  const advice = (await show('still')).getItem().diagnostics.find(({ code }) => code === 'api-not-in-context')
  expect(advice.message).toContain('scope.dynamic')
  expect((await show('query')).getText()).toBe('undefined')
  await expect.poll((await show('live')).getText).toBe('1')
})

test.each([
  ['card-unsupported-tag', { wxml: '<input/><input/>' }],
  ['card-unsupported-event', { wxml: '<view bindlongpress="f"/><view bind:longpress="f"/>' }],
  ['card-unsupported-attribute', { wxml: '<scroll-view scroll-y/>' }],
  ['card-unsupported-attribute', { wxml: '<button open-type="share"/>' }],
  ['card-unsupported-image', { wxml: '<image src="/a.png"/><image src="/b.png"/>' }],
  ['card-unsupported-image', { wxml: '<image src="https://example.invalid/a.webp?x=1"/>' }],
  ['card-virtual-host', { js: 'Component({ options: { virtualHost: true } })' }],
  ['card-expects-properties', { js: 'Component({ properties: { city: String } })' }],
  ['binding-call', { wxml: '{{list.slice(1)}}', js: createResultScript() }],
])('%s is reported once, and the card still renders', async (code, { wxml = '', js }) => {
  const card = await showCard({ wxml: `<view>drawn</view>${wxml}`, js }, { list: [1, 2] })
  expect(card.getCodes()).toEqual([code])
  expect(card.getText()).toBe('drawn')
})
