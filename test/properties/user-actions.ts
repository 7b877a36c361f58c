import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, onTestFinished } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { loadProject } from '../../server/project/load.ts'
import { Store } from '../../server/store/store.ts'
import { createResultSource } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

/**
 * Traces each call in module state and in the storage that all realms share, so that a change of order is detected.
 */
const TRACE_SOURCE = `let notes = 0
  const note = (what) => {
    const trail = [what, ++notes, Date.now(), Math.random(), String(wx.getStorageSync('trail')).slice(0, 40)].join()
    wx.setStorageSync('trail', trail)
    return trail
  }
  const ask = (path) => new Promise((complete) => wx.request({ url: 'https://shop.test/' + path, complete }))
    .then((it) => JSON.stringify(it.data) ?? it.errMsg)
  const wait = (ms) => new Promise((go) => setTimeout(go, ms))`

const createTracingHandler = (expression, rest) =>
  `async () => ${createResultSource(`note(${expression})`, rest)}`

const APIS = {
  menu: { card: 'menu', code: createTracingHandler("'menu'", 'structuredContent: { id: Math.random() }') },
  live: { card: 'live', code: createTracingHandler('await wait(3)') },
  fetch: { code: createTracingHandler("await Promise.all([ask('menu'), ask('down'), ask('unknown')])") },
  later: { code: createTracingHandler("void setTimeout(async () => note(await ask('menu')), 8)") },
  keep: {
    code: createTracingHandler(
      "(await wx.setStorage({ key: 'kept', data: notes }), await wx.getStorage({ key: 'kept' })).data",
    ),
  },
  wipe: { code: createTracingHandler('wx.clearStorageSync()') },
  system: { code: createTracingHandler('wx.getAppBaseInfo().theme') },
  consent: {
    code: createTracingHandler(
      `(await wx.requestAgentPrivacyAuthorization({ privacyAgreements: [{ name: 'Terms', path: 'pages/next' }] })).authorized`,
    ),
  },
  chain: {
    code: createTracingHandler(
      "'chain'",
      "apiCalls: [{ name: 'fetch', arguments: {} }, { name: 'menu', arguments: {} }]",
    ),
  },
  hand: {
    _meta: { ui: { pagePath: '/pages/next' } },
    code: createTracingHandler(
      "'hand'",
      "handoff: () => ({ query: 'n=' + notes, payload: { trail: note('handoff') } })",
    ),
  },
  expire: { code: createTracingHandler('void (await wx.modelContext.expireAllCards())') },
  fail: { code: `async () => { throw new Error(note('fail')) }` },
}

export const API_NAMES = Object.keys(APIS)

const SHARED_BUTTONS = {
  count: "this.show('count')",
  timer: "setTimeout(() => this.show('timer'), 4)",
  toast: "wx.showToast({ title: note('toast').slice(0, 7) })",
}

const CARD_BUTTONS = {
  ...SHARED_BUTTONS,
  follow: `wx.modelContext.getContext(this).sendFollowUpMessage({
    content: [{ type: 'text', text: 'say Followed' }, { type: 'api/call', data: { name: 'menu', arguments: {} } }] })`,
  tell: "wx.modelContext.getViewContext(this).updateModelContext({ content: [{ type: 'text', text: note('tell') }] })",
  detail: "wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/next?from=card' })",
}

const PAGE_BUTTONS = {
  ...SHARED_BUTTONS,
  request: "this.show(await ask('menu'))",
  modal: "this.show((await wx.showModal({ title: 'Sure?' })).confirm)",
  sheet:
    "this.show(await wx.showActionSheet({ itemList: ['a', 'b'] }).then((it) => it.tapIndex, (it) => it.errMsg))",
  measure:
    "wx.createSelectorQuery().select('#count').boundingClientRect((box) => this.show(box?.width)).exec()",
  next: "wx.navigateTo({ url: '/pages/next?n=' + notes })",
  redirect: "wx.redirectTo({ url: '/pages/next' })",
  reapply: 'wx.modelContext.getContext(this).reapplyApiCall({ arguments: {} })',
}

const createButtonsWxml = (buttons) =>
  `${Object.keys(buttons)
    .map((name) => `<view id="${name}" bindtap="${name}">${name}</view>`)
    .join('')}<view>{{trail}}</view>`

const createMethods = (buttons) =>
  `show(what) { this.setData({ trail: note(what) }) }, ${Object.entries(buttons).map(([name, code]) => `async ${name}() { ${code} }`)}`

const createCard = (buttons, attached, overrides) => ({
  wxml: createButtonsWxml(buttons),
  js: `${TRACE_SOURCE}
    Component({ methods: { ${createMethods(buttons)} }, lifetimes: {
      created() { wx.modelContext.getContext(this).on('result', ({ result }) => this.show(result.content[0].text)) },
      attached() { ${attached} } } })`,
  ...overrides,
})

const createPageFiles = (path) => ({
  [`${path}.json`]: {},
  [`${path}.wxml`]: createButtonsWxml(PAGE_BUTTONS),
  [`${path}.js`]: `${TRACE_SOURCE}
    Page({ onLoad(query) { this.show(JSON.stringify(query)) }, onShow() { this.show('show') },
      onHide() { note('hide') }, onUnload() { note('unload') }, ${createMethods(PAGE_BUTTONS)} })`,
})

/** A project that uses every source of nondeterminism, in atomic interfaces, both kinds of card, and pages. */
export function createNondeterministicProject() {
  const files = createProjectFiles({
    apis: APIS,
    index: TRACE_SOURCE,
    components: {
      menu: createCard(CARD_BUTTONS, '', { expirable: true }),
      live: createCard(
        { ...CARD_BUTTONS, request: PAGE_BUTTONS.request },
        "for (const ms of [2, 9, 30]) setTimeout(() => this.show('tick'), ms)",
        {
          permissions: { 'scope.dynamic': { desc: 'It ticks' } },
        },
      ),
    },
  })
  const mocks = [
    { url: 'https://shop.test/menu', body: { drinks: ['拿铁'] } },
    { url: 'https://shop.test/down', fail: 'timeout' },
  ]
  return {
    ...files,
    ...createPageFiles('pages/index/index'),
    ...createPageFiles('pages/next'),
    'app.json': { ...files['app.json'], pages: ['pages/index/index', 'pages/next'] },
    'mpsim.config.json': { mocks },
  }
}

const api = fc.constantFrom(...API_NAMES, 'menu', 'live')
const call = fc.oneof(
  { weight: 8, arbitrary: api.map((name) => `${name} {}`) },
  fc.constantFrom('no.such/工具 {}', 'menu {"cut', 'keep {"a":[1]}'),
)
const step = fc.array(call, { minLength: 1, maxLength: 3 }).map((calls) => `call ${calls.join(' && ')}`)

/** A script for the scripted model. */
export const scriptedMessage = fc
  .tuple(fc.array(step, { maxLength: 2 }), fc.constantFrom('say Here it is, at some length', 'say  '))
  // A blank reply is valid only after a result.
  .map(([steps, reply]) => [steps, steps.length ? reply : 'say Nothing to run'])
  .map((lines) => ['Please', ...lines.flat()].join('\n'))

const pickItem = (items, choice) => items[choice % items.length]

/** A turn may wait for a dialog indefinitely, and the message queue is bounded. */
const startTurn = (turn) => void turn.catch((error) => expect(error.code).toBe('message-queue-full'))

/**
 * Each entry is a weight, an input arbitrary and a handler. A handler may leave work pending for the next action.
 */
const ACTIONS = {
  send: [5, scriptedMessage, ({ chat }, text) => startTurn(chat.sendMessage(text))],
  call: [2, api, ({ chat }, name) => startTurn(chat.callInterface(name))],
  tap: [
    8,
    fc.tuple(fc.nat(9), fc.nat(99)),
    ({ chat }, [surface, node]) => {
      const top = chat.transcript.screen?.pages.at(-1)?.surface
      const surfaceTree = chat.surfaces.get(top) ?? pickItem([...chat.surfaces.values()], surface)
      const target =
        surfaceTree &&
        pickItem(
          [...surfaceTree.nodes.values()].filter(({ events }) => events?.includes('tap')),
          node,
        )
      return (
        target &&
        chat.input.dispatchEvent(surfaceTree.surface, {
          node: target.id,
          name: 'tap',
          detail: { x: 1, y: 1 },
        })
      )
    },
  ],
  answer: [
    3,
    fc.constantFrom({}, { choice: 0 }),
    ({ chat }, answer) =>
      chat.transcript.prompts[0] && chat.input.respondToDialog(chat.transcript.prompts.at(-1).id, answer),
  ],
  enter: [
    2,
    fc.boolean(),
    ({ chat }, home) => {
      const entry = !home && chat.transcript.items.findLast(({ type }) => type === 'entry')?.entry.id
      return chat.input.openEntryPoint(entry ? { kind: 'entry', entry } : { kind: 'home' })
    },
  ],
  leavePage: [
    2,
    fc.constantFrom('back', 'close'),
    ({ chat }, action) => chat.transcript.screen && chat.input.performNavigation({ action }),
  ],
  editStorage: [
    1,
    fc.constantFrom('"edited"', null),
    ({ chat }, json) => chat.developer.editStorage([['trail', json]]),
  ],
  setTheme: [1, fc.constantFrom('dark', 'light'), ({ chat }, theme) => chat.input.setDevice({ theme })],
  stop: [1, fc.constant(), ({ chat }) => chat.stopTurns()],
  /** Stops at notification number `count`, which no timer could hit reliably. */
  stopAt: [
    2,
    fc.tuple(scriptedMessage, fc.nat(16)),
    ({ chat }, [text, count]) => {
      let notificationCount = 0
      chat.subscribe(() => notificationCount++ === count && queueMicrotask(() => chat.stopTurns()))
      startTurn(chat.sendMessage(text))
    },
  ],
  rest: [1, fc.constant(), ({ chat }) => chat.releaseIsolates()],
  reclaim: [1, fc.constant(), ({ chat }) => startTurn(chat.developer.resetRuntime())],
  reopen: [
    2,
    fc.constantFrom(['close', false], ['suspend', true], ['suspend', false]),
    async (phone, [end, resume]) => {
      const { id, model } = phone.chat
      await phone.chat[end]()
      phone.chat = Object.assign(Conversation.open(id, { ...phone.options, resume }), { model })
    },
  ],
}

const action = fc.oneof(
  ...Object.entries(ACTIONS).map(([name, [weight, input]]) => ({
    weight,
    arbitrary: fc.tuple(fc.constant(name), input, fc.constantFrom('settle', 'settle', 'settle', 0, 5)),
  })),
)

export const createActionsArbitrary = (maxLength) =>
  fc.array(action, { minLength: 3, maxLength, size: 'max' })

/** Returns a function that runs actions in a new conversation on the nondeterministic project, and closes it. */
export async function createActionRunner() {
  const store = new Store(writeProject({}))
  onTestFinished(() => store.close())
  const options = {
    project: await loadProject(writeProject(createNondeterministicProject())),
    store,
    network: 'off',
  }
  async function runActions(items, model) {
    const phone = { options, chat: Object.assign(Conversation.start({ ...options, seed: 1 }), { model }) }
    for (const [name, input, pause] of items) {
      await ACTIONS[name][2](phone, input)
      await (pause === 'settle' ? phone.chat.waitUntilInteractive() : sleep(pause))
    }
    await phone.chat.close()
    return phone.chat
  }
  return { play: runActions, project: options.project }
}
