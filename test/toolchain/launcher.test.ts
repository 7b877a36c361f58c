import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

const CLI_SOURCE = `
import { sep } from 'node:path'
export async function main(argv) {
  process.once('SIGINT', () => process.exit(7))
  console.log(JSON.stringify({ argv, pid: process.pid, folder: process.cwd().split(sep).pop() }))
  if (argv[0] !== 'serve') return Number(argv[1] ?? 0)
  await new Promise((resolve) => setTimeout(resolve, 120_000))
}`

const BUILD_SOURCE = `
import { appendFileSync, copyFileSync } from 'node:fs'
import { packageRoot as root } from '../bin/setup/paths.js'
import { buildAndStamp } from '../bin/setup/targets.js'
console.log('chatter')
appendFileSync(root + '/steps', 'build ' + process.argv.slice(2).join(' ') + '\\n')
copyFileSync(root + '/server/cli.js', root + '/dist/cli.js')
for (const target of process.argv.slice(2)) await buildAndStamp(root, target, async () => {})`

/** The source of a stub for a program on PATH, which appends `name` to the file `steps`. */
const createStubSource = (name, body) => `
import fs from 'node:fs'
console.log('chatter')
fs.appendFileSync(new URL('../steps', import.meta.url), '${name}\\n')
const put = (folder, file, json) => {
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(folder + '/' + file, JSON.stringify(json))
}
${body}`

const MICROMAMBA_STUB = createStubSource(
  'micromamba',
  `const bin = process.argv[process.argv.indexOf('--prefix') + 1] + '/bin'
  fs.mkdirSync(bin, { recursive: true })
  fs.symlinkSync(process.execPath, bin + '/node')`,
)

const NPM_STUB = createStubSource(
  'npm',
  `put('node_modules/isolated-vm/prebuilds', process.platform + '-' + process.arch, {})
  put('node_modules/isolated-vm', 'package.json', { version: '7.0.3' })`,
)

/** Creates a clone with the real launcher and a stub CLI, and only `programs` on PATH. */
function createClone({ isolatedVm = '7.0.3', programs = {} } = {}) {
  const root = writeProject({
    'package.json': { type: 'module', optionalDependencies: { 'isolated-vm': '7.0.3' } },
    'package-lock.json': { packages: {} },
    'node_modules/isolated-vm/package.json': { version: isolatedVm },
    'server/cli.js': CLI_SOURCE,
    'scripts/build.ts': BUILD_SOURCE,
    'old-node.cjs': "Object.defineProperty(process.versions, 'node', { value: '20.0.0' })",
    // The launcher prefers the npm in its Node's directory, which must be the stub.
    'tools/this-node.cjs': "process.execPath = require('node:path').join(__dirname, 'node')",
    steps: '',
  })
  cpSync(join(packageRoot, 'bin'), join(root, 'bin'), { recursive: true })
  if ('npm' in programs) symlinkSync(process.execPath, join(root, 'tools/node'))
  for (const [name, source] of Object.entries(programs)) {
    writeFileSync(join(root, 'tools', `${name}.js`), source)
    // A shebang cannot name Node itself: its path may hold a space.
    const script = `#!/bin/sh\nexec '${process.execPath}' "$0.js" "$@"\n`
    writeFileSync(join(root, 'tools', name), script, { mode: 0o755 })
  }

  function start(args = [], { old = false, env = {} } = {}) {
    const preload = old ? ['-r', './old-node.cjs'] : 'npm' in programs ? ['-r', './tools/this-node.cjs'] : []
    const child = spawn(process.execPath, [...preload, 'bin/mpsim.js', ...args], {
      cwd: root,
      env: {
        PATH: join(root, 'tools'),
        MPSIM_CACHE_DIR: join(root, 'cache'),
        npm_config_offline: 'true',
        ...env,
      },
    })
    onTestFinished(() => void child.kill())
    return child
  }
  async function run(args?, options?) {
    const child = start(args, options)
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ])
    return { code, stderr, pid: child.pid, cli: stdout && JSON.parse(stdout) }
  }
  const steps = () => readFileSync(join(root, 'steps'), 'utf8').split('\n').filter(Boolean)
  return { root, start, run, steps }
}

describe('on a supported Node', () => {
  test('writes build output to standard error, and later starts silently without a child process', async () => {
    const { run, steps } = createClone()
    expect(await run(['a b', '1'])).toMatchObject({
      code: 1,
      cli: { argv: ['a b', '1'] },
      stderr: expect.stringContaining('chatter'),
    })
    const secondRun = await run()
    expect(secondRun).toMatchObject({ code: 0, stderr: '', cli: { pid: secondRun.pid } })
    expect(steps()).toEqual(['build cli sandbox library knowledge web'])
  })

  test('launchers that start together build once', async () => {
    const { run, steps } = createClone()
    const runs = await Promise.all([run(), run(), run()])
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 0])
    expect(steps()).toEqual(['build cli sandbox library knowledge web'])
  })

  test('takes over the lock of a launcher that was killed', async () => {
    const { root, run } = createClone()
    mkdirSync(join(root, 'dist/.lock'), { recursive: true })
    utimesSync(join(root, 'dist/.lock'), 1, 1)
    expect((await run()).code).toBe(0)
  })

  test('a failed build exits 2 and does not run the previous build', async () => {
    const { root, run } = createClone()
    await run()
    writeFileSync(join(root, 'scripts/build.ts'), 'process.exit(1)')
    const { code, cli, stderr } = await run()
    expect([code, cli]).toEqual([2, ''])
    expect(stderr).toContain('building cli, sandbox, library, knowledge, web failed')
  })

  test('a packed install is never built', async () => {
    const { root, run, steps } = createClone()
    rmSync(join(root, 'package-lock.json'))
    cpSync(join(root, 'server/cli.js'), join(root, 'dist/cli.js'))
    expect([(await run()).code, steps()]).toEqual([0, []])
  })

  test.each([false, true])(
    'a package without dist/ fails before it fetches anything (old Node: %s)',
    async (old) => {
      const { root, run } = createClone()
      rmSync(join(root, 'package-lock.json'))
      const { code, stderr } = await run([], { old })
      expect(code).toBe(2)
      expect(stderr).toMatch(/^mpsim: .* has no built files in dist\/.*\nRun `npm pack.*\n$/)
    },
  )

  test("only mpsim's own `npm start` restores the caller's directory", async () => {
    const { root, run } = createClone()
    const getWorkingDirectory = async (npm_package_name) => {
      const env = { INIT_CWD: join(root, 'tools'), npm_lifecycle_event: 'start', npm_package_name }
      return (await run([], { env })).cli.folder
    }
    expect(await getWorkingDirectory('mpsim')).toBe('tools')
    expect(await getWorkingDirectory('my-app')).not.toBe('tools')
  })
})

test('an old Node without micromamba prints two lines of install advice', async () => {
  const { code, stderr } = await createClone().run([], { old: true })
  expect(code).toBe(2)
  expect(stderr).toMatch(/^mpsim needs Node 24 or 26, not 20\.0\.0\.\nGet Node 24 from .*\n$/)
})

describe.runIf(process.platform !== 'win32')('with programs on PATH', () => {
  const programs = { micromamba: MICROMAMBA_STUB, npm: NPM_STUB }

  test('an old Node fetches Node 24 once, and forwards arguments and exit status', async () => {
    const { run, steps } = createClone({ programs })
    const runs = await Promise.all([run(['咖啡', '3'], { old: true }), run(['咖啡', '3'], { old: true })])
    for (const result of runs) expect(result).toMatchObject({ code: 3, cli: { argv: ['咖啡', '3'] } })
    expect(steps()).toEqual(['micromamba', 'build cli sandbox library knowledge web'])
  })

  test('an incomplete fetch is repeated', async () => {
    const { root, run } = createClone({
      programs: { ...programs, micromamba: `${MICROMAMBA_STUB}\nprocess.exit(1)` },
    })
    expect((await run([], { old: true })).code).toBe(2)
    writeFileSync(join(root, 'tools/micromamba.js'), MICROMAMBA_STUB)
    expect((await run([], { old: true })).code).toBe(0)
  })

  test.each([
    ['SIGINT', [7, null]],
    ['SIGTERM', [null, 'SIGTERM']],
    ['SIGKILL', [null, 'SIGKILL']],
  ])('%s also ends the child process', async (signal, exit) => {
    const child = createClone({ programs }).start(['serve'], { old: true })
    await once(child.stdout, 'data')
    child.stderr.resume()
    child.kill(signal)
    // 'close' waits for every process that holds the pipes.
    expect(await once(child, 'close')).toEqual(exit)
  })

  test('an isolated-vm other than the pinned version is replaced from the cache directory, once', async () => {
    const { root, run, steps } = createClone({ programs, isolatedVm: '7.0.0' })
    expect([(await run()).code, (await run()).code]).toEqual([0, 0])
    expect(steps()).toEqual(['build cli sandbox library knowledge web', 'npm'])
    const readManifest = (directory) =>
      readFileSync(join(root, directory, 'node_modules/isolated-vm/package.json'), 'utf8')
    expect(readManifest('.')).toContain('7.0.0')
    expect(readManifest('cache/isolated-vm-7.0.3')).toContain('7.0.3')
  })
})
