import { tapText } from '../../server/driver/headless-driver.ts'
import { createResultSource } from './conversation.ts'
import { createProjectFiles } from './project.ts'

const ORDER_SOURCE = `async () => {
  wx.setStorageSync('order', { n: 1 })
  wx.getFileSystemManager().writeFileSync(wx.env.USER_DATA_PATH + '/a.txt', 'paid')
  const { data } = await new Promise((complete) => wx.request({ url: 'https://shop.example/a?q=1', complete }))
  console.log('ordered')
  return ${createResultSource("'Ordered'", "structuredContent: { drink: '拿铁', data }")}
}`

const CONFIG = {
  name: 'Shop',
  icon: 'cup.svg',
  starters: ['order'],
  storage: { user: { name: '小明' } },
  device: { theme: 'light', clock: '+1d', location: { latitude: 31, longitude: 121 } },
  cloud: { collections: { drinks: [{ _id: 'a', price: 1 }] } },
  mocks: [{ url: 'https://shop.example/a', body: { price: 24 } }],
  environments: { test: { rewrite: { 'https://shop.example': 'https://test.shop.example' } } },
}

/** A small project that has every kind of file, and whose interfaces log most event types. */
export function createFullProjectFiles() {
  const files = createProjectFiles({
    apis: {
      order: {
        code: ORDER_SOURCE,
        card: 'cup',
        inputSchema: {
          type: 'object',
          properties: { drink: { type: 'string', description: 'A drink', enum: ['拿铁', 'tea'] } },
        },
        outputSchema: { type: 'object', properties: { drink: { type: 'string' } } },
      },
      deliver: {
        code: `() => ${createResultSource("'Go'", "handoff: { query: 'v=1' }")}`,
        _meta: { ui: { pagePath: '/pages/index/index' } },
      },
    },
    components: {
      cup: {
        wxml: '<view class="a" bindtap="add" wx:for="{{[1]}}" wx:key="*this">Cups: {{cups}}</view><image src="/cup.svg" /><part />',
        wxss: '.a { color: red; background: url("/cup.svg") }\n@media (min-width: 1px) { .a > .b { width: 2rpx } }',
        js: `Component({ data: { cups: 0 }, methods: { add() { this.setData({ cups: this.data.cups + 1 }) } } })`,
        json: {
          usingComponents: { part: '../part/index' },
          componentGenerics: { any: { default: '../part/index' } },
        },
      },
      part: { wxml: '<text>Part</text>' },
    },
  })
  const app = files['app.json']
  const tab = { pagePath: 'pages/index/index', text: 'Home' }
  return {
    ...files,
    'app.json': {
      ...app,
      tabBar: { list: [tab] },
      agent: { ...app.agent, instruction: 'AGENTS.md', pageMetadata: 'page-meta.json' },
    },
    'project.config.json': {
      appid: 'wx0123456789abcdef',
      projectname: 'shop',
      miniprogramRoot: './',
      cloudfunctionRoot: 'cloud/',
      setting: {},
    },
    'page-meta.json': {
      pages: [
        {
          path: 'pages/index/index',
          name: 'Home',
          description: 'The shop',
          query: { type: 'object', properties: { v: { type: 'string' } } },
        },
      ],
    },
    'pages/index/index.json': { navigationBarTitleText: 'Home', usingComponents: {} },
    'pages/index/index.wxml': '<button bindtap="ask">Ask</button><input value="a" />',
    'pages/index/index.js': `Page({ ask() { wx.showToast({ title: 'Hi' }); wx.showModal({ title: 'Sure?' }) } })`,
    'skills/demo/SKILL.md':
      '---\nname: demo\n---\n# Demo\n\nCall `order` when the user says "来杯拿铁". See [more](more.md).\n',
    'AGENTS.md': '# Shop\n\nBe brief.\n',
    'cloud/echo/index.js': 'exports.main = async (event) => event',
    'cup.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>',
    'cases.yaml': 'cases: [{ turns: [{ user: order }] }]',
    'mpsim.config.json': CONFIG,
  }
}

/** Orders, taps the card, and responds to a dialog on a page. */
export async function exerciseFullProject(conversation) {
  await conversation.sendMessage('order')
  await tapText(conversation, 'Cups')
  await conversation.sendMessage('deliver')
  await conversation.input.openEntryPoint({ kind: 'home' })
  await tapText(conversation, 'Ask')
  conversation.input.respondToDialog('prompt-1', { choice: 0 })
  await conversation.waitUntilInteractive()
}
