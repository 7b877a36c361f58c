import { expect, test } from 'vitest'
import { createPortableRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { loadProject } from '../../../server/project/load.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, LINK_SCHEMA, writeProject } from '../../support/project.ts'

const ORDER = `async () => {
  const token = wx.getStorageSync('token')
  await new Promise((complete) => wx.request({ url: 'https://a.example/order', complete,
    header: { Authorization: 'Bearer ' + token, 'X-Token': token, 'X-Api-Key': 'source-secret-3' } }))
  await new Promise((resolve) => setTimeout(resolve, 1))
  /* order */
  return ${createResultSource("'Ordered'", "structuredContent: { name: 'Menu', path: '/pages/index/index' }")}
}`

const FILES = {
  ...createProjectFiles({
    apis: {
      order: { code: ORDER, card: 'bill', outputSchema: LINK_SCHEMA },
      ping: { code: `() => ${createResultSource("'Pong'")}` },
      open: {
        code: `() => ${createResultSource("'Open'", "handoff: () => ({ query: 'a=1' })")}`,
        _meta: { ui: { pagePath: '/pages/index/index' } },
      },
    },
    components: {
      bill: {
        wxml: `<view class="price" style="color: red">24</view><image src="/cup.svg" /><view bindtap="pay">Pay</view>
          <view bindtap="share">Share</view>`,
        wxss: '.price { color: #333; border: 1px solid black; opacity: 1 }',
        js: 'Component({ methods: { pay() { /* pay */ }, share() {} } })',
      },
    },
  }),
  'pages/other/index.js': 'Page({})',
  'pages/other/index.wxml': '<view>Other</view>',
  'cup.svg': '<svg xmlns="http://www.w3.org/2000/svg"><rect width="4" fill="brown"/></svg>',
  'mpsim.config.json': { storage: { token: 'stored-secret-5' } },
}
FILES['app.json'].pages.push('pages/other/index')

async function recordShop() {
  const chat = await startConversation(FILES)
  await attachScriptedModel(chat)
  for (const name of ['order', 'ping', 'open']) await chat.sendMessage(`call ${name}`)
  await chat.tap('Pay')
  await chat.input.openEntryPoint({ kind: 'home' })
  return createPortableRecording(chat)
}

/** Replays against `FILES` with the first occurrence of `original` in each file replaced. */
async function replayEdited(recording, original, replacement) {
  const sources = Object.entries(FILES).map(([path, content]) => [
    path,
    typeof content === 'string' ? content : JSON.stringify(content),
  ])
  expect(sources.filter(([, source]) => source.includes(original))).toHaveLength(1)
  const edited = sources.map(([path, source]) => [path, source.replace(original, replacement)])
  return replayRecording(await loadProject(writeProject(Object.fromEntries(edited))), recording)
}

const BEACON = "setTimeout(() => wx.request({ url: 'https://a.example/track' }), 60000)"
const CARD = '"_meta":{"ui":{"componentPath":"components/bill/index"}}'

const BREAKING_EDITS = [
  ['"name":"ping"', `"name":"ping",${CARD}`, /the card of ping/],
  [CARD, '"_meta":{}', /the card of order/],
  ['"relatedPage":"/pages/index/index"', '"relatedPage":"/pages/other/index"', /relatedPage/],
  ['"pagePath":"/pages/index/index"', '"pagePath":"/pages/other/index"', /entry card of open.*other/],
  ["query: 'a=1'", "query: 'a=2'", /a=2/],
  ['"format":"page-link"', '"format":"uri"', /page links of order/],
  ['"properties":{}', '"required":["size"]', /inputSchema accepts.*size/],
  ['/* order */', BEACON, /timers of order.*setTimeout 60000 ms.*a.example\/track/],
  ['resolve, 1)', 'resolve, 900)', /setTimeout 1 ms.*setTimeout 900 ms/],
  ['setTimeout(resolve, 1)', 'resolve()', /timers of order/],
  ["'X-Token': token", "'X-Token': String({ token })", /X-Token.*object Object/],
  ["'X-Token': token", "'X-Token': ''", /X-Token/],
  ["'X-Token': token", "'X-Token': 'Bearer ' + token", /X-Token/],
  ["'X-Token': token", "'X-Token': token.slice(1)", /X-Token/],
  ["'Bearer ' + token", 'token', /Authorization/],
  ["'source-secret-3'", 'String({})', /X-Api-Key/],
  ["'source-secret-3'", 'token', /X-Api-Key/],
  ['/* order */', "Promise.reject(new Error('late'))", /errors of order.*late/],
  ['/* pay */', "throw new Error('declined')", /errors of card-1.*declined/],
  [' bindtap="share"', '', /card-1 shows.*events/],
  [', share() {}', '', /handlers of card-1.*no method share/],
  ['opacity: 1', 'opacity: 0', /card-1 shows.*opacity: 0/],
  ['color: red', 'color: red; display: none', /card-1 shows.*"recorded":"24"/],
  ['color: red', 'color: red; visibility: hidden', /card-1 shows.*visibility: hidden/],
  ['color: red', 'color: rgba(0, 0, 0, 0)', /card-1 shows/],
  ['color: red', 'color: #FFF', /color of their background.*24/],
  ['color: #333', 'background: #f00', /color of their background.*24/],
  ['width="4"', 'width="0"', /the file \/cup.svg/],
  ['App({})', "App({ onLaunch() { throw new Error('boot') } })", /errors of.*boot/],
]

const HARMLESS_EDITS = [
  ['/* order */', '// A comment\n', undefined],
  ['<image', '<!-- A comment --><image', undefined],
  ['fill="brown"', 'fill="#0a0"', undefined],
  ['color: #333', '/* A comment */ color: rgb(1, 2, 3); background: ivory', ['colors']],
  ['solid black', 'solid #07c160', ['colors']],
  ['opacity: 1 }', 'opacity: 1 } view { color: teal }', ['colors']],
  ['color: red', 'color: blue', ['colors']],
  [' style="color: red"', '', ['colors']],
  ['"window":{', '"window":{"navigationBarBackgroundColor":"#123456",', ['colors']],
]

test('replay reports each observable change, and no harmless edit', { timeout: 120_000 }, async () => {
  const recording = await recordShop()
  for (const [original, replacement, reason] of BREAKING_EDITS) {
    const { difference } = await replayEdited(recording, original, replacement)
    expect.soft(JSON.stringify(difference ?? 'identical'), `${original} → ${replacement}`).toMatch(reason)
  }
  for (const [original, replacement, uncompared] of HARMLESS_EDITS) {
    const verdict = await replayEdited(recording, original, replacement)
    expect.soft(verdict, `${original} → ${replacement}`).toEqual({ turns: 3, calls: 3, uncompared })
  }
})

test('a recording without timers lists them as uncompared, and still detects a timer that no longer fires', async () => {
  const recording = await recordShop()
  for (const event of recording.events) delete event.timers
  expect((await replayEdited(recording, '/* order */', BEACON)).uncompared).toEqual([
    'timer-delays',
    'pending-timers',
  ])
  const { difference } = await replayEdited(recording, 'setTimeout(resolve, 1)', '0')
  expect(difference).toMatchObject({ subject: 'the timers of order (call-1)', recorded: 'a timer fires' })
})
