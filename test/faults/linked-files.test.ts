import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadSuite } from '../../server/features/evaluation/cases/suite.ts'
import { ProjectReloader } from '../../server/http/sessions/reloader.ts'
import { loadProject } from '../../server/project/load.ts'
import { CANARY, expectNoCanary, listTraversalPaths, writeProjectWithSecrets } from '../support/canary.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

const CARD = 'skills/demo/components/card/index'
const createFiles = () => createProjectFiles({ components: { card: { wxml: '<view/>' } } })
const EXTERNAL_LINK_PATTERN = /links to a hidden file or out of the project/

test.each([
  'app.json',
  'project.config.json',
  'mpsim.config.json',
  'skills/demo/mcp.json',
  'skills/demo/SKILL.md',
  'skills/demo/index.js',
  'knowledge/faq.txt',
])('%s, as a link out of the project, is rejected and not quoted', async (file) => {
  const loaded = await loadProject(writeProjectWithSecrets(createFiles, { [file]: 'txt' }).root).catch(
    (error) => error,
  )
  expectNoCanary(loaded)
  expect(loaded.diagnostics.map(({ message }) => message).join()).toMatch(EXTERNAL_LINK_PATTERN)
})

test.each(['app.json', 'mpsim.config.json', `${CARD}.json`, `${CARD}.wxml`, `${CARD}.js`])(
  'when %s becomes such a link, no code frame shows its target',
  async (file) => {
    const { root, outside } = writeProjectWithSecrets(createFiles)
    const reload = () => loadProject(root)
    const reloader = new ProjectReloader({ options: { project: await reload(), reload }, all: [] })
    rmSync(join(root, file), { force: true })
    symlinkSync(join(outside, 'secret.txt'), join(root, file))
    await reloader.reload()
    expectNoCanary(reloader.failure)
    expect(reloader.failure.diagnostic.message).toMatch(EXTERNAL_LINK_PATTERN)
  },
)

test("Taro's config is not read through a link", async () => {
  const { 'app.json': _, ...unbuilt } = createFiles()
  const root = writeProject({ ...unbuilt, 'src/keep': '' })
  const outside = writeProject({ 'a.js': `{ path: 'skills/demo', description: '${CANARY}' }` })
  symlinkSync(join(outside, 'a.js'), join(root, 'src/app.config.js'))
  const project = await loadProject(root)
  expect(project.skills).toHaveLength(1)
  expectNoCanary(project)
})

test('a link inside the project is followed, and so is a config that the user names', async () => {
  const { 'app.json': app, ...others } = createFiles()
  const root = writeProject({ ...others, 'builds/app.json': app })
  symlinkSync(join(root, 'builds/app.json'), join(root, 'app.json'))
  const config = join(writeProject({ 'mine.json': { name: 'Mine' } }), 'mine.json')
  expect(await loadProject(root, { config })).toMatchObject({ name: 'Mine', pages: ['pages/index/index'] })
})

const createCaseFile = (attach) => ({ cases: [{ turns: [{ user: 'Look', attach }] }] })

test('a case attaches files from its own directory or the project, and no others', async () => {
  const { root, outside } = writeProjectWithSecrets(() => ({ ...createFiles(), 'images/a.png': 'a' }))
  const project = await loadProject(root)
  const loadWithAttachment = (directory, attach) =>
    loadSuite(
      [join(writeProject({ 'a.json': createCaseFile(attach), 'b.png': 'b' }, directory), 'a.json')],
      project,
    )
  expect(loadWithAttachment(join(root, 'cases'), '../images/a.png').runnables).toHaveLength(1)
  expect(loadWithAttachment(undefined, 'b.png').runnables).toHaveLength(1)
  for (const path of listTraversalPaths(outside, 'txt', 1))
    expect(() => loadWithAttachment(join(root, 'cases'), path), path).toThrow(
      /attaches .*(outside both the project|does not exist relative to that file)/,
    )
})

test('a directory of cases skips a link out of the project', async () => {
  const { root } = writeProjectWithSecrets(() => ({ ...createFiles(), 'cases/a.json': createCaseFile([]) }), {
    'cases/b.yaml': 'yaml',
  })
  const suite = loadSuite([join(root, 'cases')], await loadProject(root))
  expect(suite.runnables).toHaveLength(1)
  expect(suite.warnings).toEqual([expect.stringMatching(EXTERNAL_LINK_PATTERN)])
  expectNoCanary(suite)
})
