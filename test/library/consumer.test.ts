import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { examplesPath, getDistPath, packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

const getModulePath = (...path) => join(packageRoot, 'node_modules', ...path)

/** A project that has the built package, and none of its sources. */
function createConsumerProject(files) {
  const cwd = writeProject({ 'package.json': { type: 'module' }, ...files })
  const packageDirectory = join(cwd, 'node_modules', 'mpsim')
  mkdirSync(packageDirectory, { recursive: true })
  cpSync(join(packageRoot, 'package.json'), join(packageDirectory, 'package.json'))
  cpSync(getDistPath(), join(packageDirectory, 'dist'), { recursive: true })
  symlinkSync(getModulePath(), join(packageDirectory, 'node_modules'), 'junction')
  symlinkSync(getModulePath('vitest'), join(cwd, 'node_modules', 'vitest'), 'junction')
  symlinkSync(examplesPath, join(cwd, 'miniprogram'), 'junction')
  function runNode(...args) {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd,
      encoding: 'utf8',
      timeout: 50_000,
    })
    expect(status, stdout + stderr).toBe(0)
    return stdout
  }
  return { cwd, runNode }
}

const STRICT_TSC_OPTIONS = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022']

test("the manual's examples pass under Vitest, and under tsc --strict", () => {
  const manual = readFileSync(join(packageRoot, 'docs/library.md'), 'utf8')
  const source = [...manual.matchAll(/```ts\r?\n(.*?)```/gs)].map(([, code]) => code).join('\n')
  const { runNode, cwd } = createConsumerProject({
    'manual.test.ts': source,
    'cases.yaml': 'cases:\n  - turns:\n      - user: 来杯拿铁\n        expect: { calls: [searchDrinks] }\n',
  })
  runNode(getModulePath('vitest/vitest.mjs'), 'run', '--reporter=json', '--outputFile=report.json')
  const { numPassedTests } = JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'))
  expect(numPassedTests).toBe(source.match(/^test\(/gm).length)
  runNode(getModulePath('typescript/bin/tsc'), ...STRICT_TSC_OPTIONS, '--skipLibCheck', 'manual.test.ts')
})

test('the type declarations compile without other packages', () => {
  const { runNode } = createConsumerProject({
    'use.ts': "import { loadProject } from 'mpsim'\n;(await loadProject('.')).start()\n",
  })
  runNode(getModulePath('typescript/bin/tsc'), ...STRICT_TSC_OPTIONS, 'use.ts')
})

test("without Node 24's built-ins it works, writes nothing, and lets the process end though a call waits", () => {
  const { runNode, cwd } = createConsumerProject({
    'use.js': `
      import { loadProject } from 'mpsim'
      for (const [holder, names] of [
        [Promise, 'try withResolvers'],
        [Map, 'groupBy'],
        [Object, 'groupBy'],
        [Set.prototype, 'union intersection difference'],
        [Iterator.prototype, 'map filter find toArray'],
      ]) for (const name of names.split(' ')) delete holder[name]

      const phone = (await loadProject('miniprogram')).start()
      const { cards } = await phone.send('来杯拿铁')
      const { prompt } = await phone.send('我要加入会员')
      console.log(cards.length, prompt.kind)`,
  })
  const before = readdirSync(cwd)
  expect(runNode('use.js')).toBe('1 consent\n')
  expect(readdirSync(cwd)).toEqual(before)
})
