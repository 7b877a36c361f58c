import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command } from 'commander'
import { expect, test } from 'vitest'
import { collectModelOptions } from '../../../server/cli/options.ts'
import { examplesPath } from '../../../server/install.ts'
import { runCli, runCliJson, startCli } from '../../cli/run.ts'
import { writeProject } from '../../support/project.ts'
import { createSingleTurnCase, EVALUATION_SHOP_FILES, startEvaluationModel, writeCaseFile } from './suite.ts'

const createEvalArgs = (cases, ...flags) => [
  'eval',
  writeProject(EVALUATION_SHOP_FILES),
  writeCaseFile({ cases }),
  ...flags,
]
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'))

test("the examples' cases pass offline", async () => {
  const run = await runCliJson(['eval', examplesPath, join(examplesPath, 'cases.yaml')])
  expect(run).toMatchObject({ status: 0, total: 7, passed: 7, failed: 0, errors: 0, warnings: [] })
})

test('a failure exits 1, with its turn, its rate and its recording', async () => {
  const { flags } = await startEvaluationModel()
  const report = writeProject({})
  const cases = [
    { name: 'tea\u001b[2J', ...createSingleTurnCase('pick search order', { chooses: 'search' }) },
    createSingleTurnCase('say hi'),
  ]
  const { status, stdout } = await runCli(
    createEvalArgs(cases, ...flags, '--repeat', '4', '--report', report),
  )
  expect(status).toBe(1)
  expect(stdout).toContain(
    '✗ tea\\u001b[2J  2 of 4 passed, 4 needed  flaky\n    2× turn 1: Expected the model',
  )
  expect(stdout).toContain('openai/scripted  1 of 2 passed, 1 failed, 1 flaky')
  const [{ recording }] = readJson(report, 'results.json').cases
  expect(readJson(report, recording).events).toContainEqual(expect.objectContaining({ name: 'order' }))
})

test('each model has its own URL and totals, and an outage exits 2', async () => {
  const [up, down] = await Promise.all([
    startEvaluationModel(),
    startEvaluationModel({ faults: [{ status: 401 }] }),
  ])
  const flags = [...up.flags, '--model', 'anthropic/down', '--base-url', down.url]
  const { status, stdout } = await runCli(
    createEvalArgs([createSingleTurnCase('call order', { chooses: 'order' })], ...flags),
  )
  expect(status).toBe(2)
  expect(stdout).toContain('openai/scripted  1 of 1 passed')
  expect(stdout).toContain('anthropic/down   0 of 1 passed, 1 error')
  expect(stdout).toMatch(/Errors.*\n.*\n.*HTTP 401/)
})

test.each([
  ['--model a/1 --model a/2 --base-url U', ['U', 'U']],
  ['--model b/1 --model a/2 --base-url U', [undefined, 'U']],
  ['--model a/1 --base-url U --model a/2 --base-url V', ['U', 'V']],
  ['--base-url U --model a/1 --model b/2', ['U', undefined]],
])('%s', (line, urls) => {
  const program = new Command().option('--model <name>').option('--base-url <url>')
  const models = collectModelOptions(program)
  program.parse(line.split(' '), { from: 'user' })
  expect(models().map(({ baseUrl }) => baseUrl)).toEqual(urls)
})

test('recorded replies need no model, also with random IDs, until a description changes', async () => {
  const server = await startEvaluationModel()
  const replies = join(writeProject({}), 'replies.json')
  const turns = [{ user: 'call order\ncall search' }, { tap: 'Green tea', expect: { reply: 'Ordered' } }]
  const args = createEvalArgs([{ turns, repeat: 3 }])
  expect(await runCliJson([...args, ...server.flags, '--record-replies', replies])).toMatchObject({
    passed: 1,
  })
  const requestCount = server.requests.length

  const runWithReplies = () => runCliJson([...args, '--replies', replies])
  expect(await runWithReplies()).toMatchObject({ status: 0, passed: 1, models: ['openai/scripted'] })
  const mcp = join(args[1], 'skills/demo/mcp.json')
  writeFileSync(mcp, readFileSync(mcp, 'utf8').replace('Runs order', 'Orders'))
  expect(await runWithReplies()).toMatchObject({ status: 2, passed: 0, errors: 1 })
  expect(server.requests).toHaveLength(requestCount)
})

test('shards add to one file of replies, also at the same time, and replace only their own', async () => {
  const server = await startEvaluationModel()
  const directory = writeProject({})
  const file = join(directory, 'replies.json')
  const args = createEvalArgs(
    ['a', 'b', 'c'].map((name) => ({ name, ...createSingleTurnCase('call order', { calls: ['order'] }) })),
  )
  const recordShard = (index) =>
    runCli([...args, ...server.flags, '--shard', `${index}/3`, '--record-replies', file])
  const countReplies = () => Object.keys(readJson(file).replies['openai/scripted']).length
  await Promise.all([1, 2, 3].map(recordShard))
  expect(countReplies()).toBe(6)
  await recordShard(2)
  expect(countReplies()).toBe(6)
  expect(await runCliJson([...args, '--replies', file])).toMatchObject({ status: 0, passed: 3 })
  expect(readdirSync(directory)).toEqual(['replies.json'])

  writeFileSync(file, '{ "mine": 1 }')
  const requestCount = server.requests.length
  expect(await recordShard(1)).toMatchObject({ status: 2 })
  expect([readJson(file), server.requests.length]).toEqual([{ mine: 1 }, requestCount])
})

test('an invalid expectation exits 2 before any model request', async () => {
  const { flags, requests } = await startEvaluationModel()
  const { status, stderr } = await runCli(
    createEvalArgs(
      [createSingleTurnCase('say hi'), createSingleTurnCase('call order', { never: ['ordr'] })],
      ...flags,
    ),
  )
  expect([status, requests.length]).toEqual([2, 0])
  expect(stderr).toContain('cases[1].turns[0].expect.never: The project has no atomic interface "ordr".')
})

test("only --allow permits a network request, regardless of the project's config", async () => {
  const [model, shop] = await Promise.all([startEvaluationModel(), startEvaluationModel()])
  const user = `call request ${JSON.stringify({ url: `${shop.url}/menu`, method: 'GET' })}`
  const args = createEvalArgs([createSingleTurnCase(user, { calls: ['request'] })], ...model.flags)
  writeFileSync(join(args[1], 'mpsim.config.json'), '{ "network": "live" }')
  const { host } = new URL(shop.url)
  const statuses = []
  for (const flags of [[], ['--allow', `POST ${host}`], ['--allow', 'get', host]])
    statuses.push((await runCli([...args, ...flags])).status)
  expect(statuses).toEqual([2, 2, 0])
})

test.runIf(process.platform !== 'win32')(
  'Ctrl-C reports the cases that ended, and saves no replies',
  async () => {
    const { flags, requests } = await startEvaluationModel({ faults: ['none', 'stall'] })
    const replies = join(writeProject({}), 'replies.json')
    const cases = ['say one', 'say two', 'say three'].map((user) => createSingleTurnCase(user))
    const { child, ended } = startCli(
      createEvalArgs(cases, ...flags, '--concurrency', '1', '--record-replies', replies),
    )
    await expect.poll(() => requests.length, { timeout: 20_000 }).toBe(2)
    child.kill('SIGINT')
    const { status, stdout } = await ended
    expect(status).toBe(2)
    expect(stdout).toMatch(/1 of 1 passed.*\nInterrupted with 2 cases left/)
    expect(existsSync(replies)).toBe(false)
  },
)

test.each([
  ['--shard', '3/2'],
  ['--threshold', '80'],
  ['--allow', 'https://example.com/menu'],
])('%s %s is rejected', async (...flags) => {
  const { status, stderr } = await runCli(createEvalArgs([createSingleTurnCase('hi')], ...flags))
  expect([status, stderr]).toEqual([2, expect.stringContaining('such as')])
})
