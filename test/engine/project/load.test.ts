import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadProject } from '../../../server/project/load.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const shop = {
  name: 'shop',
  apis: { buy: { code: '() => ({})', card: 'item' } },
  components: { item: { wxml: '' } },
}
const news = { name: 'news', apis: { read: { code: '() => ({})' } } }
const loadWithFiles = (files = {}, options = {}) =>
  loadProject(writeProject({ ...createProjectFiles(shop, news), ...files }), options)
const formatDiagnostics = ({ diagnostics }) =>
  diagnostics.map(({ code, file, line }) => `${code} ${file}:${line}`)
const createApi = (fields = {}) => ({ name: 'read', description: 'Reads', inputSchema: {}, ...fields })

test('a valid project has no diagnostics, and its hash changes with its sources', async () => {
  const project = await loadWithFiles()
  expect(project).toMatchObject({
    name: 'Demo',
    diagnostics: [],
    config: { device: { appId: 'wx0123456789abcdef' } },
  })
  expect((await loadWithFiles()).hash).toBe(project.hash)
  expect((await loadWithFiles({ 'app.js': '' })).hash).not.toBe(project.hash)
})

test('BOM, CRLF, comments, trailing commas and front matter change nothing', async () => {
  const project = await loadWithFiles({
    'skills/news/mcp.json': `\uFEFF{\r\n// 注释\r\n"apis": [${JSON.stringify(createApi())},],\r\n}`,
    'skills/news/SKILL.md': '\uFEFF---\r\nname: news\r\n---\r\n\r\n# 新闻\r\n',
  })
  expect(project.diagnostics).toEqual([])
  expect(project.skills[1]).toMatchObject({ instructions: '# 新闻\n', apis: [{ location: { line: 3 } }] })
})

test.each([
  ['mcp.json', '{\n"apis": [\n{} {}]}', 'json-invalid skills/news/mcp.json:3'],
  ['mcp.json', '['.repeat(100_000), 'json-invalid skills/news/mcp.json:1'],
  ['mcp.json', { apis: [null, createApi()] }, 'field-invalid skills/news/mcp.json:3'],
  ['mcp.json', { apis: [createApi({ name: 'buy' })] }, 'api-duplicate skills/news/mcp.json:4'],
  [
    'mcp.json',
    { apis: [createApi({ description: 'a'.repeat(24_000) })] },
    'file-too-large skills/news/mcp.json:1',
  ],
  [
    'mcp.json',
    { apis: [createApi({ description: '字'.repeat(9000) })] },
    'mcp-json-bytes skills/news/mcp.json:1',
  ],
  ['SKILL.md', `\n${'a'.repeat(16_000)}`, 'file-too-large skills/news/SKILL.md:2'],
  ['SKILL.md', new Uint8Array([0xd0, 0xc2, 0xce, 0xc5]), 'file-unreadable skills/news/SKILL.md:undefined'],
  ['index.js', '\nconst = 1', 'syntax-error skills/news/index.js:2'],
])(
  'an error in %s has a location, and does not affect the other skill (%#)',
  async (file, content, expected) => {
    const project = await loadWithFiles({ [`skills/news/${file}`]: content })
    expect(formatDiagnostics(project)).toEqual([expected])
    expect(project.skills[0].apis[0].name).toBe('buy')
  },
)

test.each(['components/item', './components/item/index', '/skills/shop/components/item/'])(
  'componentPath %s names the declared card',
  async (componentPath) => {
    const project = await loadWithFiles({
      'skills/shop/mcp.json': {
        apis: [createApi({ name: 'buy', _meta: { ui: { componentPath } } })],
        components: [
          { path: 'components/item/index', expirable: true, permissions: { 'scope.network': {} } },
        ],
      },
    })
    expect(project.skills[0].apis[0].card).toEqual({
      path: 'skills/shop/components/item/index',
      dynamic: false,
      expiredText: '服务已过期',
    })
    expect(project.diagnostics.map(({ code }) => code)).toEqual([
      'permission-unknown',
      'related-page-missing',
    ])
  },
)

test('skills after the thirtieth are not loaded', async () => {
  const skills = Array.from({ length: 31 }, (_, n) => ({ name: `s${n}` }))
  const project = await loadProject(writeProject(createProjectFiles(...skills)))
  expect(project.skills).toHaveLength(30)
  expect(project.diagnostics).toMatchObject([{ code: 'too-many-skills' }])
})

test('skills can be chosen by name', async () => {
  expect((await loadWithFiles({}, { skills: ['news'] })).skills).toMatchObject([{ name: 'news' }])
  await expect(loadWithFiles({}, { skills: ['nope'] })).rejects.toThrow('shop, news')
})

test('miniprogramRoot is followed, and a cloudfunctionRoot that holds skills is read', async () => {
  const files = Object.entries(createProjectFiles(news)).map(([path, content]) => [
    `小 程序/${path}`,
    content,
  ])
  const settings = { miniprogramRoot: '小 程序/', cloudfunctionRoot: '小 程序/skills/' }
  const directory = writeProject({ ...Object.fromEntries(files), 'project.config.json': settings })
  expect(await loadProject(directory)).toMatchObject({ root: join(directory, '小 程序'), diagnostics: [] })
})

test('links are followed only inside the root', async () => {
  const outside = writeProject({ 'a.js': '', 'a.png': 'png' })
  const root = writeProject({ ...createProjectFiles(news), 'lib/a.js': '', 'lib/a.png': 'png' })
  symlinkSync(outside, join(root, 'out'), 'junction')
  symlinkSync(join(root, 'lib'), join(root, 'in'), 'junction')
  symlinkSync(root, join(root, 'lib/loop'), 'junction')
  const project = await loadProject(root)
  writeFileSync(join(root, 'lib/a.js'), 'changed')
  const loadScript = (specifier) => project.loadResource('script', { from: '', specifier })
  expect((await loadScript('in/a')).value.code).toBe('')
  expect((await loadScript('out/a')).diagnostics[0].message).toContain('out of the project')
  expect((await project.readAsset('/in/a.png')).type).toBe('image/png')
  expect(await project.readAsset('/out/a.png')).toBeUndefined()
})

test('a config sets the allowed keys, and other keys are reported and ignored', async () => {
  const config = { maxSteps: 3, device: { theme: 'dark' }, network: 'live', baseUrl: 'x', colour: 1 }
  const project = await loadWithFiles({ 'mpsim.config.json': config }, { profile: 'xiaowei' })
  expect(project.config).toMatchObject({
    maxSteps: 3,
    profile: 'xiaowei',
    device: { theme: 'dark', screenWidth: 375 },
  })
  expect(project.config.network).toBeUndefined()
  expect(project.diagnostics.map(({ message }) => message)).toEqual([
    expect.stringContaining('baseUrl is ignored: a project cannot set'),
    expect.stringContaining('colour is ignored'),
    expect.stringContaining('only turn the network off'),
  ])
})

test.each([
  [{ version: 2 }, 'Update mpsim'],
  [{ device: { timeZone: 'Mars/Olympus' } }, 'device.timeZone'],
  [{ maxSteps: 0 }, 'maxSteps'],
])('the config %j is rejected', async (config, expectedText) => {
  await expect(loadWithFiles({ 'mpsim.config.json': config })).rejects.toThrow(expectedText)
})

test('starter messages are user examples, interleaved across skills', async () => {
  const { starters } = await loadWithFiles({
    'skills/shop/SKILL.md':
      '- "帮我买本书"\n- "看看购物车"\n回复用户「我已为你下单」\n## 不适用\n- "帮我订机票"',
    'skills/news/SKILL.md': '用户说「今天有什么新闻」或「体育频道」时调用。用户说「我想看八卦」时禁止调用。',
  })
  expect(starters).toEqual(['帮我买本书', '今天有什么新闻', '看看购物车'])
})
