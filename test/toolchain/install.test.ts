import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { findSandboxRuntime } from '../../bin/setup/runtime.js'
import { findBrowser } from '../../server/browser.ts'
import { packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

test('the sandbox runtime runs an isolate with an empty environment', async () => {
  const { node, isolatedVm } = await findSandboxRuntime()
  const script = `new (require(process.argv[1]).Isolate)().createContextSync().evalSync('6 * 7') + ''`
  const args = ['--no-node-snapshot', '--print', script, isolatedVm]
  expect(execFileSync(node, args, { env: {}, encoding: 'utf8' }).trim()).toBe('42')
})

test('the lock file names no registry, so it works with any mirror', () => {
  const { packages } = JSON.parse(readFileSync(join(packageRoot, 'package-lock.json'), 'utf8'))
  expect(Object.values(packages).filter((entry) => entry.resolved)).toEqual([])
})

test('MPSIM_BROWSER selects the browser, and a missing path is an error', () => {
  const browser = join(writeProject({ 'my chrome': '' }), 'my chrome')
  vi.stubEnv('MPSIM_BROWSER', browser)
  expect(findBrowser()).toBe(browser)
  vi.stubEnv('MPSIM_BROWSER', `${browser}-gone`)
  expect(findBrowser).toThrow('does not exist')
})

test.runIf(process.platform === 'linux')('without a browser the error says how to install one', () => {
  vi.stubEnv('MPSIM_BROWSER', '')
  vi.stubEnv('PATH', writeProject({}))
  expect(findBrowser).toThrow('apt install chromium')
})
