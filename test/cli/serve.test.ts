import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { openTab } from '../http/client.ts'
import { writeProject } from '../support/project.ts'
import { createBasicShopFiles } from '../support/shop.ts'
import { runCli, startCli } from './run.ts'

async function startServeCommand(args, options) {
  const run = startCli(args, options)
  const url = () => run.output.stdout.match(/http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]+/)?.[0]
  await expect.poll(url).toBeDefined()
  return { ...run, url: url() }
}

test.runIf(process.platform !== 'win32').each(['SIGINT', 'SIGTERM'])(
  'mpsim serves the working directory, and %s ends it cleanly with a tab open',
  async (signal) => {
    const { url, child, ended } = await startServeCommand(['--port', '0'], {
      cwd: writeProject(createBasicShopFiles()),
    })
    const tab = await openTab(url)
    expect(tab.hello.project.name).toBe('Demo')
    child.kill(signal)
    expect(await ended).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Skills +shop/),
      stderr: '',
    })
  },
)

test('outside a project it serves the examples, and --json prints only JSON', async () => {
  const { url, output } = await startServeCommand(['--port', '0', '--json'], { cwd: writeProject({}) })
  const printed = JSON.parse(output.stdout)
  expect(printed).toMatchObject({ url, model: 'offline' })
  expect(printed.skills.length).toBeGreaterThan(1)
})

test('a port in use is skipped by default, and is an error with --port', async () => {
  const root = writeProject(createBasicShopFiles())
  const { port } = new URL((await startServeCommand([root])).url)
  expect(Number(new URL((await startServeCommand([root])).url).port)).toBeGreaterThan(Number(port))
  expect(await runCli([root, '--port', port])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('in use'),
  })
})

test('--version and --help', async () => {
  expect(await runCli(['--version'])).toMatchObject({ status: 0, stdout: `${manifest.version}\n` })
  expect(await runCli(['--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/--port.*chat.*call/s),
  })
})
