import { join } from 'node:path'
import { expect, test } from 'vitest'
import { listGuessDiagnostics } from '../../../protocol/diagnostics/index.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource, getResultText } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const createAppFiles = (name = 'demo') =>
  createProjectFiles({ name, apis: { run: { code: `() => ${createResultSource("'ran'")}` } } })
const prefixPaths = (directory, files) =>
  Object.fromEntries(Object.entries(files).map(([file, it]) => [`${directory}/${file}`, it]))
const createSkillFiles = () =>
  Object.fromEntries(Object.entries(createAppFiles()).filter(([file]) => file.startsWith('skills/')))
const agent = { skills: [{ name: '点单', description: 'Said so', path: '/skills/demo' }] }
const createFilesWithoutAgent = () => ({
  ...createAppFiles(),
  'app.json': { ...createAppFiles()['app.json'], agent: undefined },
})
const createStandaloneSkill = (index) => ({
  'mcp.json': createAppFiles()['skills/demo/mcp.json'],
  'SKILL.md': '# Tea\n\nSells tea.\n',
  'index.js': `wx.modelContext.createSkill(${index}).registerAPI('run', () => ${createResultSource("'ran'")})`,
})

test.each([
  [
    'an app in a subfolder, beside an editor',
    { ...prefixPaths('a/小程序', createAppFiles()), 'tools/mcp.json': { mcpServers: {} } },
    'demo: The demo skill',
    /in a\/小程序/,
  ],
  [
    'no agent block',
    {
      ...createFilesWithoutAgent(),
      'skills/demo/SKILL.md': '---\nname: tea\ndescription: "Sells tea"\n---\n# T',
    },
    'tea: Sells tea',
    /guessed from their directories/,
  ],
  [
    'an agent block in another file',
    { ...createFilesWithoutAgent(), 'app.ai.json': { agent } },
    '点单: Said so',
    /taken from app.ai.json/,
  ],
  [
    'uni-app',
    prefixPaths('uni', {
      ...createSkillFiles(),
      'pages.json': {},
      'manifest.json': `// c\n${JSON.stringify({ 'mp-weixin': { agent } })}`,
    }),
    '点单: Said so',
    /taken from manifest.json/,
  ],
  [
    'Taro before its build',
    {
      ...prefixPaths('src/ai', createSkillFiles()),
      'project.config.json': { miniprogramRoot: 'dist/' },
      'src/app.config.ts':
        "const agent = on ? { skills: [{ name: 'tea', description: '卖茶', path: 'skills/demo' }] } : {}",
    },
    'tea: 卖茶',
    /no page can open.*src\/app.config.ts/s,
  ],
  [
    'a build beside its source',
    { ...createSkillFiles(), ...prefixPaths('unpackage/dist/dev/mp-weixin', createAppFiles()) },
    'demo: The demo skill',
    /Running unpackage.*To run another/,
  ],
  ['a bare skill', createStandaloneSkill("'skills/tea'"), /: Sells tea\.$/, /no app.json/],
  [
    'a bare skill in a repository',
    prefixPaths('examples/tea', createStandaloneSkill('__dirname')),
    'tea: Sells tea.',
    /in examples/,
  ],
])('%s runs, and reports what was inferred', async (_, files, skill, expectedMessage) => {
  const project = await loadProject(writeProject(files))
  expect(project.skills.map(({ name, description }) => `${name}: ${description}`).join()).toMatch(skill)
  expect(
    listGuessDiagnostics(project.diagnostics)
      .map(({ message }) => message)
      .join(),
  ).toMatch(expectedMessage)
  expect(project.diagnostics.filter(({ severity }) => severity === 'error')).toEqual([])
  const chat = Conversation.start({ project, network: 'off' })
  expect(getResultText(await chat.callInterface('run'))).toBe('ran')
  await chat.close()
})

test('with an agent block in the config, nothing is inferred', async () => {
  const project = await loadProject(
    writeProject({ ...createFilesWithoutAgent(), 'mpsim.config.json': { agent } }),
  )
  expect([project.skills[0].name, project.diagnostics]).toEqual(['点单', []])
})

test('several apps cause an error that lists them', async () => {
  const root = writeProject({
    ...prefixPaths('a', createAppFiles()),
    ...prefixPaths('b/c', createAppFiles()),
  })
  await expect(loadProject(root)).rejects.toThrow('a (1 skills), b/c (1 skills)')
})

test("a skill's directory inside an app loads only that skill, with the app's root", async () => {
  const root = writeProject(createProjectFiles({ name: 'a' }, { name: 'b' }))
  const project = await loadProject(join(root, 'skills/b'))
  expect([project.root, project.skills.map(({ name }) => name)]).toEqual([root, ['b']])
})

test('the argument of createSkill cannot move the root above the given directory', async () => {
  const root = writeProject({
    'secret.json': {},
    ...prefixPaths('clones/tea', createStandaloneSkill("'clones/tea'")),
  })
  expect((await loadProject(join(root, 'clones/tea'))).root).toBe(join(root, 'clones/tea'))
})

async function compileCss(extension, sheets) {
  const files = createProjectFiles({ components: { c: { wxml: '<view/>' } } })
  const path = 'skills/demo/components/c/index'
  delete files[`${path}.wxss`]
  const [own, others] = [sheets.own, prefixPaths('skills/demo', sheets.others ?? {})]
  const root = writeProject({
    ...prefixPaths('app', { ...files, ...others, [`${path}.${extension}`]: own }),
    'outside.less': '.leak { a: b }',
  })
  const { value, diagnostics } = await (await loadProject(join(root, 'app'))).loadResource('component', {
    path,
  })
  return { css: value.css.replace(/[\s\uE000]/g, ''), diagnostics }
}

test.each([
  [
    'scss',
    {
      own: '@use "../../颜色" as c; @import "../../base.wxss"; .a { .b { color: c.$red } }',
      others: { '_颜色.scss': '$red: red;', 'base.wxss': '.z { width: 1rpx }' },
    },
  ],
  [
    'less',
    {
      own: '@import "../../base.wxss"; @import "../../颜色"; .a { .b { color: @red } }',
      others: { '颜色.less': '@red: red;', 'base.wxss': '.z { width: 1rpx }' },
    },
  ],
])('%s is compiled, with its imports', async (extension, sheets) => {
  expect(await compileCss(extension, sheets)).toEqual({
    css: '.z{width:1rpx}.a.b{color:red;}',
    diagnostics: [],
  })
})

test.each([
  ['scss', '.a {\n  color: $missing }', 2],
  ['less', '@import "../../../../../outside.less";', 1],
  ['less', '@plugin "./index.js";', undefined],
  ['less', '.a { width: `1 + 1` }', 1],
])(
  '%s that is invalid or reads outside the project produces a diagnostic: %s',
  async (extension, own, line) => {
    const { css, diagnostics } = await compileCss(extension, { own })
    expect([css, diagnostics.map(({ code }) => code), diagnostics[0].line]).toEqual([
      '',
      ['style-not-compiled'],
      line,
    ])
  },
)
