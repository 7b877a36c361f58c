import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

const INHERITED_ENV = Object.entries(process.env).filter(
  ([name]) => !/_API_KEY$|^FORCE_COLOR$|^INIT_CWD$/.test(name),
)

/** Starts the CLI with no API keys and a temporary data directory. */
export function startCli(args, { cwd, env } = {}) {
  const dataDir = writeProject({})
  const child = spawn(process.execPath, [join(packageRoot, 'bin', 'mpsim.js'), ...args], {
    cwd,
    env: { ...Object.fromEntries(INHERITED_ENV), MPSIM_DATA_DIR: dataDir, ...env },
  })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  const ended = once(child, 'close').then(([status]) => ({ status, dataDir, ...output }))
  onTestFinished(async () => {
    child.kill()
    await ended
  })
  return { child, output, ended }
}

export function runCli(args, { input = '', ...options } = {}) {
  const { child, ended } = startCli(args, options)
  child.stdin.end(input)
  return ended
}

export async function runCliJson(args, options) {
  const { stdout, status } = await runCli([...args, '--json'], options)
  return { status, ...JSON.parse(stdout) }
}
