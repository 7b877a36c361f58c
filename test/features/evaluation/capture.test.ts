import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { findTapEvent } from '../../../protocol/view/surface-text.ts'
import { performUserAction } from '../../../server/driver/user-actions.ts'
import { draftCase } from '../../../server/features/evaluation/capture/draft.ts'
import { saveCases } from '../../../server/features/evaluation/capture/save.ts'
import { parseCases, readDataFile } from '../../../server/features/evaluation/cases/file.ts'
import { findCaseFiles, resolveCaseFilePath } from '../../../server/features/evaluation/cases/suite.ts'
import { loadProject } from '../../../server/project/load.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const TOKEN = 'tok3n-abcdef-0123456789'

const createShopFiles = (origin) =>
  createProjectFiles({
    index: `const request = (method) => new Promise((success, fail) => wx.request({
      url: '${origin}/cart?shop=main&t=' + Date.now(), method, header: { token: wx.getStorageSync('token') }, success, fail }))`,
    apis: {
      menu: {
        card: 'menu',
        code: `async () => { await request('GET'); await request('POST')
          return ${createResultSource('1', `structuredContent: (await request('GET')).data`)} }`,
      },
      order: {
        code: `async () => ${createResultSource('1')}`,
      },
    },
    components: {
      menu: {
        wxml: `<view wx:for="{{drinks}}" bindtap="open" data-name="{{item}}"><view>{{item}}</view><view>Add</view></view>`,
        js: `Component({
          lifetimes: { created() {
            wx.modelContext.getContext(this).on(wx.modelContext.NotificationType.Result, ({ result }) => this.setData(result.structuredContent))
          } },
          methods: { open(e) { wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/index/index?drink=' + e.currentTarget.dataset.name }) } },
        })`,
      },
    },
    files: {
      'mpsim.config.json': { profile: '2026-06' },
      'pages/index/index.wxml': `<input placeholder="Note" bindinput="note"/><input password placeholder="PIN" bindinput="pin"/><button bindtap="send">Order</button>`,
      'pages/index/index.js': `Page({
        onLoad({ drink }) { this.drink = drink },
        note(e) { this.text = e.detail.value },
        pin() {},
        async send() {
          if (!(await wx.showModal({ title: 'Sure?', confirmText: 'Yes' })).confirm) return
          const data = { name: 'order', arguments: { drink: this.drink, note: this.text, nonce: 'N' + Date.now() } }
          wx.modelContext.getContext().sendFollowUpMessage({ content: [{ type: 'text', text: 'Order it' }, { type: 'api/call', data }] })
        },
      })`,
    },
  })

async function startBackend() {
  const drinks = ['Latte']
  const server = createServer((request, response) => {
    if (request.method === 'POST') drinks.push('Mocha')
    response.end(JSON.stringify({ drinks }))
  })
  const { url, close } = await listenOnLoopback(server)
  return { origin: url, close }
}

test('a saved conversation passes in mpsim eval after its backend has stopped', {
  timeout: 60_000,
}, async () => {
  const backend = await startBackend()
  const conversation = await startConversation(createShopFiles(backend.origin), {
    network: 'live',
    values: { token: TOKEN },
  })
  const model = await attachScriptedModel(conversation)
  const { root } = conversation.project
  const performAction = async (step) => expect(await performUserAction(conversation, step)).toBeUndefined()
  await performAction({
    type: 'user',
    text: 'call menu {}',
    files: [join(writeProject({ '单 据.txt': 'hi' }), '单 据.txt')],
  })
  const adds = [...conversation.surfaces.get('card-1').nodes.values()].filter(({ text }) => text === 'Add')
  const second = [...conversation.surfaces.get('card-1').nodes.values()].find(({ children }) =>
    children?.includes(adds[1].id),
  )
  await conversation.input.dispatchEvent('card-1', { node: second.id, name: 'tap' })
  await performAction({ type: 'type', text: 'no', into: 'Note' })
  await performAction({ type: 'type', text: 'no ice', into: 'Note' })
  await performAction({ type: 'type', text: 'hunter-two', into: 'PIN' })
  await performAction({ type: 'tap', text: 'Order' })
  await performAction({ type: 'tap', text: 'Yes' })

  const { yaml, notes } = await draftCase(conversation)
  const { cases, fixtures } = load(yaml)
  expect(notes).toEqual([])
  expect(yaml).not.toMatch(new RegExp(`${TOKEN}|hunter-two`))
  expect(cases[0].turns).toMatchObject([
    {
      user: 'call menu {}',
      attach: [expect.stringMatching(/^attachments\/\w{8}-单_据\.txt$/)],
      expect: { calls: ['menu'], card: { lines: ['Latte', 'Add', 'Mocha', 'Add'] } },
    },
    { tap: 'Mocha', expect: { page: { lines: ['Note', 'PIN', 'Order'] } } },
    { type: 'no ice', into: 'Note' },
    { type: 'MASKEDx1', into: 'PIN' },
    { tap: 'Order' },
    { tap: 'Yes', expect: { calls: [{ name: 'order', args: { drink: 'Mocha', note: 'no ice' } }] } },
  ])
  const url = `${backend.origin}/cart?shop=main&t=*`
  expect(fixtures[cases[0].fixture].mocks).toMatchObject([
    { method: 'GET', url, once: true },
    { method: 'GET', url },
    { method: 'POST', url },
  ])
  const corrected = await draftCase(conversation, { correction: { turn: 0, chooses: 'order' } })
  expect(load(corrected.yaml).cases[0].turns).toMatchObject([{ expect: { chooses: 'order' } }])

  const file = join(root, 'evals', 'cases.yaml')
  saveCases(file, yaml, conversation)
  saveCases(file, yaml, conversation)
  backend.close()
  const result = await runCliJson([
    'eval',
    root,
    file,
    '--model',
    'openai/m',
    '--base-url',
    `${model.url}/v1`,
  ])
  expect(result.cases.map(({ attempts }) => attempts[0].problem)).toEqual([undefined, undefined])
  expect(result).toMatchObject({ status: 0, passed: 2 })
})

test('a tap whose text also matches a newer card produces a note', async () => {
  const components = {
    c: { wxml: '<view bindtap="go">Go</view>', js: 'Component({ methods: { go() {} } })' },
  }
  const conversation = await startConversation(
    createProjectFiles({
      apis: { run: { card: 'c', code: `async () => ${createResultSource('1')}` } },
      components,
    }),
  )
  await conversation.callInterface('run')
  await conversation.callInterface('run')
  const tapCard = (card) =>
    conversation.input.dispatchEvent(card, {
      node: findTapEvent(conversation.surfaces.get(card), 'Go').node,
      name: 'tap',
    })
  const getNotes = async () => (await draftCase(conversation)).notes.map(({ en }) => en).join()
  await tapCard('card-2')
  expect(await getNotes()).not.toContain('Several things')
  await tapCard('card-1')
  expect(await getNotes()).toEqual(expect.stringContaining('Several things show "Go"'))
})

test('mpsim chat --save-case saves the --open and --close actions', { timeout: 60_000 }, async () => {
  const cwd = writeProject(
    createProjectFiles({ apis: { run: { code: `async () => ${createResultSource('1')}` } } }),
  )
  expect((await runCli(['chat', '.', '--open', '--close', '--save-case', 'a.json'], { cwd })).status).toBe(0)
  expect(readDataFile(join(cwd, 'a.json')).cases[0].turns).toEqual([
    { open: true, expect: { page: { lines: ['Home'] } } },
    { close: true },
  ])
})

const ADDED =
  'cases: [{ name: new, fixture: f, turns: [{ user: "a: #b\\n\\n  c" }] }]\nfixtures: { f: { seed: 2 } }\n'
const NO_FILES = { snapshot: { events: [] } }

test.each([
  [
    'a.yaml',
    '# top\ncases:\n  - turns: [{ user: hi }]   # why\n\n# shared\nfixtures:\n    f: { seed: 1 }\nrepeat: 2',
  ],
  ['a.yml', '\ufeff---\r\nfixtures:\r\n  f: {}\r\n"cases":\r\n- turns:\r\n  - user: 你好\r\n# end\r\n'],
  ['a.yaml', 'cases:\n  # first\n  - &one\n    turns: [{ user: hi }]\n'],
  ['a.yaml', 'fixtures: {}\ncases: [{ turns: [{ user: hi }] }] # short\n'],
  ['a.json', '\ufeff{\r\n\t// mine\r\n\t"cases": [\r\n\t\t{ "turns": [{ "user": "hi" }] },\r\n\t],\r\n}\r\n'],
])('appending to %s removes no character: %j', (name, before) => {
  const file = join(writeProject({ [name]: before }), name)
  saveCases(file, ADDED, NO_FILES)
  const after = readFileSync(file, 'utf8')
  expect([...after].reduce((found, character) => found + Number(character === before[found]), 0)).toBe(
    before.length,
  )
  if (before.includes('\r')) expect(after).not.toMatch(/(?<!\r)\n/)
  const cases = parseCases(readDataFile(file), file)
  expect(cases).toHaveLength(2)
  expect(cases.find((it) => it.name === 'new')).toMatchObject({
    fixture: { seed: 2 },
    turns: [{ user: 'a: #b\n\n  c' }],
  })
})

test.each([
  ['app.json', '{ "pages": [] }', ADDED, 'is not a case file'],
  ['app.js', 'App({})', ADDED, 'is not a valid case file name'],
  [
    'a.yaml',
    'cases:\n  - turns: [{ user: hi }]\n',
    'cases: [{ turns: [] }]',
    '(the new case) is not a case file',
  ],
  ['a.yaml', 'cases:\n  - turns: [{ user: hi }]\n...\n', ADDED, 'Cannot append to'],
])('%s is unchanged when saving is rejected', (name, before, yaml, message) => {
  const file = join(writeProject({ [name]: before }), name)
  expect(() => saveCases(file, yaml, NO_FILES)).toThrow(message)
  expect(readFileSync(file, 'utf8')).toBe(before)
})

test('case files are listed and resolved only inside the project', async () => {
  const validYaml = 'cases: [{ turns: [{ user: hi }] }]'
  const directory = writeProject({
    'out/a.yaml': validYaml,
    'app/用 例/b.yaml': validYaml,
    'app/bad.yaml': 'cases: [',
    ...Object.fromEntries(Object.entries(createProjectFiles()).map(([path, text]) => [`app/${path}`, text])),
  })
  const project = await loadProject(join(directory, 'app'))
  symlinkSync(join(directory, 'out'), join(project.root, 'link'), 'junction')
  for (const path of [
    '../out/a.yaml',
    'link/a.yaml',
    'link/new/c.yaml',
    '.git/a.yaml',
    join(directory, 'out/a.yaml'),
  ])
    expect(() => resolveCaseFilePath(project, path)).toThrow('outside the project')
  expect(existsSync(resolveCaseFilePath(project, 'new/c.yaml'))).toBe(false)
  expect(findCaseFiles(project)).toEqual([
    { path: 'bad.yaml', cases: 0, problem: expect.stringContaining('YAML') },
    { path: '用 例/b.yaml', cases: 1 },
  ])
})
