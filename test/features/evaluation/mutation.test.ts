import { hash } from 'node:crypto'
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { performUserAction } from '../../../server/driver/user-actions.ts'
import { draftCase } from '../../../server/features/evaluation/capture/draft.ts'
import { evaluateFiles } from '../../../server/features/evaluation/cases/suite.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { examplesPath } from '../../../server/install.ts'
import { createModel } from '../../../server/models/index.ts'
import { loadProject } from '../../../server/project/load.ts'

const SEED = Number(process.env.MPSIM_SEED ?? 10)
const MUTANTS_PER_KIND = process.env.MPSIM_LONG_TESTS ? Number.POSITIVE_INFINITY : 2

const createMessage = (text) => ({ type: 'user', text })
const createTap = (text) => ({ type: 'tap', text })

const CHATS = {
  order: [createMessage('来杯拿铁'), createTap('拿铁'), createTap('大杯'), createTap('下单')],
  delivery: [createMessage('外送两杯拿铁'), createTap('确认订单')],
  weather: [createMessage('上海这几天天气怎么样')],
  menu: [{ type: 'open' }, createTap('菜单'), createTap('美式'), createTap('去结算')],
}

const getApiPath = (name) => `skills/coffee/apis/${name}.js`
const getCardPath = (name, extension) => `skills/coffee/components/${name}/index.${extension}`
const WEATHER_API = 'skills/weather/apis/getWeather.ts'
const WEATHER_CARD = 'skills/weather/components/forecast/index.wxml'

/** Each entry is a chat, and a file that the chat runs. */
const INTERFACES = [
  ...['searchDrinks', 'selectDrink', 'createOrder'].map((name) => ['order', getApiPath(name)]),
  ['delivery', getApiPath('arrangeDelivery')],
  ['weather', WEATHER_API],
]
const CARDS = ['drink-list', 'drink-detail', 'order-confirm'].map((name) => [
  'order',
  getCardPath(name, 'js'),
])
const PAGES = [
  ['delivery', 'pages/checkout/index.js'],
  ...['menu', 'drink', 'checkout'].map((name) => ['menu', `pages/${name}/index.js`]),
]
const TEMPLATES = [
  ...['drink-list', 'drink-detail', 'order-confirm'].map((name) => ['order', getCardPath(name, 'wxml')]),
  ['weather', WEATHER_CARD],
  ['delivery', 'pages/checkout/index.wxml'],
  ...['menu', 'drink'].map((name) => ['menu', `pages/${name}/index.wxml`]),
]

/** These are under a `wx:if` that is false in the chats. */
const HIDDEN_BINDINGS = ['{{drinks.length}}', '{{keyword}}']

const createMutant = ([chat, file], search, replacement) => ({
  chat,
  file,
  change: `${search} → ${replacement}`,
  mutate: (source) => source.replace(search, replacement),
})

const prependStatement = (targets, functionStart, statement) =>
  targets.map((target) => createMutant(target, functionStart, `$&${statement}\n`))

function listBindingMutants([chat, file]) {
  const source = readFileSync(join(examplesPath, file), 'utf8')
  const withoutTags = source.replace(/<(?:[^>"]|"[^"]*")*>/g, (tag) => ' '.repeat(tag.length))
  return [...withoutTags.matchAll(/\{\{.*?\}\}/g)]
    .filter(([binding]) => !HIDDEN_BINDINGS.includes(binding))
    .map(({ 0: binding, index }) => ({
      chat,
      file,
      change: `without ${binding} at offset ${index}`,
      mutate: () => source.slice(0, index) + source.slice(index + binding.length),
    }))
}

const HANDLER_START = /async function .*?\{\r?\n/s
const THROW = "throw new Error('mutant');"

const BREAKING_EDITS = {
  'an interface throws': prependStatement(INTERFACES, HANDLER_START, THROW),
  'an interface returns isError': prependStatement(
    INTERFACES,
    HANDLER_START,
    "return failure('缺货。', '');",
  ),
  'a request is added': prependStatement(
    INTERFACES,
    HANDLER_START,
    "wx.request({ url: 'https://shop.example/log' });",
  ),
  'a card throws': prependStatement(CARDS, /created\(\) \{/, THROW),
  'a page fails': prependStatement(PAGES, /onLoad\(.*\) \{/, THROW),
  'a field is renamed': [
    createMutant(['order', getApiPath('searchDrinks')], '{ drinks }', '{ items: drinks }'),
    createMutant(['order', getApiPath('searchDrinks')], '    price,', '    cost: price,'),
    createMutant(['order', getApiPath('selectDrink')], 'sizes: SIZES', 'cups: SIZES'),
    createMutant(['order', 'skills/coffee/orders.js'], 'return { orderId,', 'return { id: orderId,'),
    createMutant(
      ['order', 'skills/coffee/orders.js'],
      'total, pickupCode, status',
      'sum: total, pickupCode, status',
    ),
    createMutant(
      ['delivery', getApiPath('arrangeDelivery')],
      'payload: { quantity }',
      'payload: { cups: quantity }',
    ),
    createMutant(['weather', WEATHER_API], 'days: forecast', 'list: forecast'),
    createMutant(['weather', 'skills/weather/forecast.ts'], ', high, low:', ', high, min:'),
  ],
  'a binding is removed': TEMPLATES.flatMap(listBindingMutants),
  'a tap handler is removed': [
    createMutant(['order', getCardPath('drink-list', 'wxml')], 'bind:tap="select"', ''),
    createMutant(['order', getCardPath('drink-list', 'js')], 'select(event)', 'unused(event)'),
    createMutant(['order', getCardPath('drink-detail', 'wxml')], 'bind:tap="choose"', ''),
    createMutant(['order', getCardPath('drink-detail', 'wxml')], 'bind:tap="order"', ''),
    createMutant(['menu', 'pages/drink/index.wxml'], 'bind:tap="checkOut"', ''),
  ],
  "a handoff's path changes": [
    createMutant(['delivery', 'skills/coffee/mcp.json'], '/pages/checkout/index', '/pages/drink/index'),
    createMutant(['delivery', getApiPath('arrangeDelivery')], 'handoff: {', "$& path: '/pages/menu/index',"),
    createMutant(
      ['delivery', getApiPath('arrangeDelivery')],
      'handoff: {',
      "$& path: '/pages/absent/index',",
    ),
    createMutant(['delivery', getApiPath('arrangeDelivery')], 'delivery=1', 'delivery=0'),
  ],
}

const HARMLESS_EDITS = {
  'a comment is added to a script': [...INTERFACES, ...CARDS, ...PAGES].map((it) =>
    createMutant(it, /^/, '// 注释\n'),
  ),
  'a comment is added to a template': TEMPLATES.map((it) => createMutant(it, /^/, '<!-- 注释 -->\n')),
  'colors change': [
    ...['drink-list', 'drink-detail', 'order-confirm'].map((name) => ['order', getCardPath(name, 'wxss')]),
    ['weather', WEATHER_CARD.replace('wxml', 'wxss')],
    ['menu', 'app.wxss'],
  ].map((it) => createMutant(it, /(#[\da-f]{2,5})[\da-f]\b/g, '$1c')),
}

function sampleMutants(mutantsByKind) {
  const getSortKey = ({ file, change }) => hash('sha256', `${SEED} ${file} ${change}`)
  return Object.entries(mutantsByKind).flatMap(([kind, mutants]) =>
    mutants
      .toSorted((a, b) => (getSortKey(a) < getSortKey(b) ? -1 : 1))
      .slice(0, MUTANTS_PER_KIND)
      .map((mutant) => [kind, mutant.file, mutant.change, mutant]),
  )
}

const directory = realpathSync(mkdtempSync(join(tmpdir(), 'mpsim-')))
const root = join(directory, 'project')
const recordings = {}

beforeAll(async () => {
  cpSync(examplesPath, root, { recursive: true })
  const project = await loadProject(root)
  for (const [name, steps] of Object.entries(CHATS)) {
    const conversation = Conversation.start({ project, network: 'off', seed: SEED })
    for (const step of steps) expect(await performUserAction(conversation, step)).toBeUndefined()
    const { yaml, notes } = await draftCase(conversation)
    expect(notes).toEqual([])
    writeFileSync(join(directory, `${name}.yaml`), yaml)
    recordings[name] = createRecording(conversation)
    await conversation.close()
  }
}, 120_000)

afterAll(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }))

async function getVerdicts(chat) {
  const project = await loadProject(root)
  const options = { project, models: [createModel({ model: 'offline' })], network: 'off', concurrency: 1 }
  const { cases } = await evaluateFiles([join(directory, `${chat}.yaml`)], options)
  const { difference } = await replayRecording(project, recordings[chat])
  return { problem: cases[0].attempts[0].problem, difference }
}

async function runMutant({ chat, file, mutate }) {
  const path = join(root, file)
  const source = readFileSync(path, 'utf8')
  expect(mutate(source)).not.toBe(source)
  writeFileSync(path, mutate(source))
  return getVerdicts(chat).finally(() => writeFileSync(path, source))
}

const PASSED = { problem: undefined, difference: undefined }

test.each(Object.keys(CHATS))('the saved case and the replay of the chat %j pass', async (chat) => {
  expect(await getVerdicts(chat)).toEqual(PASSED)
})

test.each(sampleMutants(BREAKING_EDITS))(
  'both fail when %s: %s, %s',
  async (_kind, _file, _change, mutant) => {
    expect(await runMutant(mutant)).toEqual({ problem: expect.any(Object), difference: expect.any(Object) })
  },
)

test.each(sampleMutants(HARMLESS_EDITS))(
  'both pass when %s: %s, %s',
  async (_kind, _file, _change, mutant) => {
    expect(await runMutant(mutant)).toEqual(PASSED)
  },
)
