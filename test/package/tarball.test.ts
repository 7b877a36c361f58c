import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'

const directory = mkdtempSync(join(tmpdir(), 'mpsim 安装 '))
const installedRoot = join(directory, 'node_modules', 'mpsim')
const bin = join(installedRoot, 'bin', 'mpsim.js')
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)),
)
const runProgram = (program, args, cwd = directory) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8' })
const runNode = (...args) => runProgram(process.execPath, args)
const runNpm = (args, cwd) => runProgram(process.execPath, [process.env.npm_execpath ?? '', ...args], cwd)
let files = []

beforeAll(() => {
  const [packed] = Object.values(
    JSON.parse(runNpm(['pack', '--json', '--pack-destination', directory], packageRoot)),
  )
  files = packed.files.map(({ path }) => path)
  writeFileSync(join(directory, 'package.json'), '{ "type": "module" }')
  runNpm(['install', '--no-audit', '--no-fund', `./${packed.filename}`])
})

afterAll(() => rmSync(directory, { recursive: true, force: true }))

test('the tarball contains built files and no sources, and installs in under 200 MB', () => {
  expect(files).toContain('dist/web/index.html')
  expect(files).toContain('dist/THIRD-PARTY-NOTICES.txt')
  expect(files.filter((path) => /^(server|sandbox|web|protocol|test|bench|scripts)\//.test(path))).toEqual([])
  const bytes = readdirSync(join(directory, 'node_modules'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0)
  expect(bytes).toBeLessThan(200e6)
})

test('the command runs every part of the examples', () => {
  const { run: counts } = JSON.parse(
    runNode(bin, 'check', join(installedRoot, 'skills-examples'), '--run', '--no-browser', '--json'),
  )
  for (const { total, ok } of Object.values(counts)) expect([total > 0, ok]).toEqual([true, total])
})

test('with no project it serves the examples', async () => {
  const cwd = join(directory, 'empty')
  mkdirSync(cwd)
  const server = spawn(
    process.execPath,
    [bin, '--port', '0', '--no-open', '--data-dir', join(directory, 'data')],
    { cwd },
  )
  onTestFinished(async () => {
    server.kill()
    await once(server, 'exit')
  })
  let stdout = ''
  server.stdout.on('data', (chunk) => {
    stdout += chunk
  })
  await expect.poll(() => stdout, { timeout: 30_000 }).toMatch(/http:\S+/)
  const url = stdout.match(/http:\S+/)[0]
  const [cookie] = (await fetch(url, { redirect: 'manual' })).headers.getSetCookie()
  const page = await fetch(new URL('/', url), { headers: { cookie: cookie.split(';')[0] } })
  expect(await page.text()).toContain('<script type="module"')
})

test('the library imports and calls an interface', () => {
  writeFileSync(
    join(directory, 'use.js'),
    `import { loadProject } from 'mpsim'
    const project = await loadProject('node_modules/mpsim/skills-examples')
    const phone = project.start()
    console.log((await phone.call('searchDrinks', { keyword: '拿铁' })).card.text)
    await phone.close()`,
  )
  expect(runNode('use.js')).toContain('拿铁')
})
