import { globSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { expect, test } from 'vitest'
import { addSkill, createFilesAtomically } from '../../../../server/project/scaffold/add-skill.ts'
import { runCli, runCliJson } from '../../../cli/run.ts'
import { createProjectFiles, writeProject } from '../../../support/project.ts'

const readText = (...path) => readFileSync(join(...path), 'utf8')
const snapshotFiles = (root) =>
  Object.fromEntries(
    globSync('**', { cwd: root }).map((it) => [it, statSync(join(root, it)).isFile() && readText(root, it)]),
  )

async function expectWorking(root, options = []) {
  const check = await runCliJson(['check', root, '--run', '--no-browser', ...options])
  expect(check).toMatchObject({ status: 0, diagnostics: [] })
  const evaluation = await runCliJson(['eval', root, join(root, 'cases'), ...options])
  expect(evaluation).toMatchObject({ status: 0, passed: 3, warnings: [] })
}

test('a new project has no diagnostics and passes its cases, also with $schema keys', async () => {
  const root = join(writeProject({}), '我的 书店')
  expect(await runCliJson(['init', root])).toMatchObject({ status: 0, changed: [] })
  for (const file of ['mpsim.config.json', 'skills/books/mcp.json'])
    writeFileSync(join(root, file), readText(root, file).replace('{', '{ "$schema": "./schema.json",'))
  writeFileSync(
    join(root, 'cases/books.yaml'),
    `$schema: ./schema.json\n${readText(root, 'cases/books.yaml')}`,
  )
  await expectWorking(root)
})

test('an existing project gets the skill under its miniprogramRoot, and keeps its home page', async () => {
  const files = Object.entries(createProjectFiles()).filter(([path]) => path !== 'project.config.json')
  const root = writeProject({
    ...Object.fromEntries(files.map(([path, text]) => [`mini/${path}`, text])),
    'project.config.json': {
      miniprogramRoot: 'mini/',
      packOptions: { include: [{ type: 'folder', value: 'skills' }] },
    },
  })
  const { changed } = await runCliJson(['init', '--name', 'old-books'], { cwd: root })
  expect(changed).toEqual(['mini/app.json'])
  const app = parse(readText(root, 'mini/app.json'))
  expect(app.pages).toEqual(['pages/index/index', 'pages/old-books/index'])
  expect(app.subPackages).toHaveLength(1)
  expect(app.agent.skills.map(({ name }) => name)).toEqual(['demo', 'old-books'])
  await expectWorking(root, ['--skill', 'old-books'])
})

test('app.json keeps its BOM, CRLF, tabs, comments, trailing commas and spelling', () => {
  const addBomAndCrlf = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`
  const root = writeProject({
    'app.json': addBomAndCrlf(
      '{\n\t"pages": [\n\t\t"a" // 首页, home\n\t],\n\t"subpackages": [], /* none */\n}\n',
    ),
  })
  addSkill(root, 'tea')
  const text = readText(root, 'app.json')
  const start = addBomAndCrlf(
    '{\n\t"pages": [\n\t\t"a", // 首页, home\n\t\t"pages/tea/index"\n\t],\n\t"subpackages": [\n',
  )
  expect(text.slice(0, start.length)).toBe(start)
  expect(text).toContain('\t], /* none */\r\n\t"lazyCodeLoading": "requiredComponents",\r\n')
  expect(text).not.toMatch(/[^\r]\n|subPackages/)
})

test.each(['src/app.config.ts', 'src/pages.json'])(
  'with %s, the app.json additions are returned and the build output is unchanged',
  (file) => {
    const root = writeProject({
      [file]: '{}',
      'project.config.json': { miniprogramRoot: 'dist/' },
      'dist/app.json': '{}',
    })
    const { created, changed, add } = addSkill(root, 'tea')
    expect(created).toContain('src/skills/tea/mcp.json')
    expect(add.agent.skills).toMatchObject([{ name: 'tea', path: 'skills/tea' }])
    expect([changed, readText(root, 'dist/app.json')]).toEqual([[], '{}'])
  },
)

test.each([
  [{ 'app.json': {}, 'cases/tea.yaml': 'mine' }, 'already has cases/tea.yaml'],
  [{ 'app.json': {}, 'pages/tea/index.ts': 'mine' }, 'already has pages/tea'],
  [{ 'app.js': 'mine' }, 'already has app.js'],
  [{ 'app.json': {}, skills: 'a file' }, 'expected a directory'],
  [{ 'app.json': '{ "pages": [' }, 'not valid JSON'],
  [{ 'app.json': { pages: 'home' } }, 'pages must be an array'],
  [{ 'app.json': '{ "pages": [], "pages": ["a"] }' }, 'twice'],
  [{ 'app.json': { subPackages: [{ root: 'skills' }] } }, '"independent": true'],
  [{ 'app.json': { agent: { skills: [{ name: 'tea', path: 'other' }] } } }, 'already has this name'],
  [{ 'shop/app.json': { pages: ['a'] } }, 'Specify the directory to add to: shop'],
  [{ 'project.config.json': { miniprogramRoot: 'dist' } }, 'no app.json'],
])('%j is rejected, and no file changes', (files, message) => {
  const root = writeProject(files)
  const before = snapshotFiles(root)
  expect(() => addSkill(root, 'tea')).toThrow(message)
  expect(snapshotFiles(root)).toEqual(before)
})

test('nothing is written through a link out of the project', () => {
  const [root, outside] = [writeProject({ 'app.json': {} }), writeProject({})]
  const before = snapshotFiles(outside)
  symlinkSync(outside, join(root, 'skills'), 'junction')
  expect(() => addSkill(root, 'tea')).toThrow('link out of the project')
  expect(snapshotFiles(outside)).toEqual(before)
})

test('a failure during the commit removes the created files', () => {
  const root = writeProject({ 'pages/mine.js': 'mine' })
  const before = snapshotFiles(root)
  const files = new Map(['pages/a.js', 'skills/b/c.js'].map((file) => [join(root, file), '']))
  const fail = () => {
    throw new Error('disk full')
  }
  expect(() => createFilesAtomically(files, fail)).toThrow('disk full')
  expect(snapshotFiles(root)).toEqual(before)
})

test('a name that is not a valid directory name is a usage error', async () => {
  const { status, stderr } = await runCli(['init', writeProject({}), '--name', '../up'])
  expect([status, stderr]).toEqual([2, expect.stringContaining('starting with a letter')])
})
