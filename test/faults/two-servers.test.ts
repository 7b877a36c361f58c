import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { openTab, serveShop } from '../http/client.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

const formatModuleUrl = (path) => JSON.stringify(pathToFileURL(join(packageRoot, 'server', path)))

/** Runs `body` in three concurrent processes, `rounds` times, and returns each process's results. */
async function runConcurrently(body, rounds) {
  const directory = writeProject({})
  const code = `
    import fs from 'node:fs'
    import { Store } from ${formatModuleUrl('store/store.ts')}
    import { acquireLease } from ${formatModuleUrl('store/leases.ts')}
    import { loadOwnerToken } from ${formatModuleUrl('http/access/token.ts')}
    const results = []
    for (let round = 0; round < ${rounds}; round++) {
      const [folder, gate] = ['data', 'gate'].map((name) => ${JSON.stringify(directory)} + '/' + name + round)
      fs.mkdirSync(folder, { recursive: true })
      fs.appendFileSync(gate, '.')
      for (const end = Date.now() + 20_000; fs.statSync(gate).size < 3 && Date.now() < end; );
      try { results.push((() => { ${body} })()) } catch (error) { results.push(error.message) }
    }
    console.log(JSON.stringify(results))`
  const runProcess = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', code])
  return (await Promise.all([runProcess(), runProcess(), runProcess()])).map(({ stdout }) =>
    JSON.parse(stdout),
  )
}

test('servers that start concurrently on a new data directory all open it, and agree on the token', async () => {
  const [first, ...others] = await runConcurrently(
    'new Store(folder).close(); return loadOwnerToken(folder)',
    60,
  )
  expect(first).toEqual(Array(60).fill(expect.stringMatching(/^[\w-]{32}$/)))
  expect(others).toEqual([first, first])
})

test('a lease never has two holders under contention', async () => {
  const results = await runConcurrently(
    `let held = 0
    while (held < 400) {
      const release = acquireLease(folder, 'chat')
      if (!release) continue
      try {
        fs.mkdirSync(folder + '/holder')
        fs.rmdirSync(folder + '/holder')
      } finally { release() }
      held++
    }
    return held`,
    1,
  )
  expect(results).toEqual([[400], [400], [400]])
})

test("a server can neither open nor delete the other's conversation, and deleting its own does not affect the other", async () => {
  const one = await serveShop()
  const two = await serveProject(one.root, {
    dataDir: one.dataDir,
    model: 'openai/test',
    baseUrl: one.models.baseUrl,
  })
  const [first, second] = [await openTab(one.url), await openTab(two.url)]
  expect(await Promise.all([first.runTurn('call addOne'), second.runTurn('call addOne')])).toEqual([
    'n=1',
    'n=1',
  ])
  const { conversation } = first.hello
  expect(await second.getCallError('tab/open-conversation', { conversation })).toMatch(/another mpsim/)
  await expect(two.sessions().delete(conversation)).rejects.toThrow(/another mpsim/)

  const own = second.hello.conversation
  await second.callProcedure('tab/start-conversation')
  await two.sessions().delete(own)
  await one.close()
  await second.callProcedure('tab/open-conversation', { conversation })
  expect(second.events.slice(0, first.events.length)).toEqual(first.events)
  expect(await second.runTurn('call addOne')).toBe('n=2')
})
