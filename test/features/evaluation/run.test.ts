import { createServer } from 'node:http'
import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { SandboxProcess } from '../../../sandbox/host/process.ts'
import { ConcurrencyLimiter } from '../../../server/features/evaluation/concurrency-limiter.ts'
import { FailureRecordings } from '../../../server/features/evaluation/report/directory.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource } from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { createSingleTurnCase, evaluateShopCases, listFirstProblems, startEvaluationModel } from './suite.ts'

test('each failing case saves one recording, with the images that its card showed', async () => {
  const files = createProjectFiles({
    apis: { show: { code: `() => ${createResultSource("'tea'")}`, card: 'photo' } },
    components: { photo: { wxml: '<image src="/tea.svg"/>' } },
  })
  const project = await loadProject(writeProject({ ...files, 'tea.svg': '<svg/>' }))
  const recordings = new FailureRecordings()
  const createFailingCase = (name) => ({ name, ...createSingleTurnCase('call show', { never: ['show'] }) })
  const { cases } = await evaluateShopCases([createFailingCase('one'), createFailingCase('two')], {
    project,
    repeat: 2,
    saveRecording: recordings.saveRecording,
  })
  expect(cases.map(({ recording }) => recording).sort()).toEqual([...recordings.keys()].sort())
  for (const text of recordings.values())
    expect(JSON.parse(text).assets).toMatchObject([{ base64: btoa('<svg/>') }])
})

const FLAKY_CASE = createSingleTurnCase('pick search search search order', { chooses: 'search' })
const createRequestCase = (url, method, expect) =>
  createSingleTurnCase(`call request ${JSON.stringify({ url, method })}`, expect)

test('a decision-only case starts no sandbox', async () => {
  const starts = vi.spyOn(SandboxProcess, 'getOrStart')
  onTestFinished(() => starts.mockRestore())
  expect(await evaluateShopCases([createSingleTurnCase('call order', { chooses: 'order' })])).toMatchObject({
    passed: 1,
  })
  expect(starts).not.toHaveBeenCalled()
})

test.each([
  [{}, {}, { verdict: 'failed', passes: 6, needed: 8 }],
  [{ threshold: 0.75 }, {}, { verdict: 'passed', passes: 6, needed: 6 }],
  [{ threshold: 0.75 }, { threshold: 0.8 }, { verdict: 'failed', passes: 6, needed: 7 }],
  [{ threshold: 0.7 }, { repeat: 20 }, { verdict: 'passed', passes: 15, needed: 14 }],
])('a flaky case with %j, run with %j', async (caseSettings, options, result) => {
  const { cases } = await evaluateShopCases([{ ...FLAKY_CASE, repeat: 8, ...caseSettings }], options)
  expect(cases).toMatchObject([{ ...result, flaky: true }])
})

test("every attempt starts from its fixture's storage", async () => {
  const visit = {
    ...createSingleTurnCase('call visit', { card: 'Item 42' }),
    fixture: { storage: { visits: 41 } },
    repeat: 6,
  }
  expect((await evaluateShopCases([visit])).cases).toMatchObject([{ passes: 6, flaky: false }])
})

test('shards cover each case once, also those of equal names', async () => {
  const cases = Array.from({ length: 7 }, (_, n) => createSingleTurnCase(`say ${n % 3}`))
  const listCaseNames = async (shard) =>
    (await evaluateShopCases(cases, { shard })).cases.map(({ name }) => name)
  const shards = await Promise.all([1, 2, 3].map((index) => listCaseNames({ index, count: 3 })))
  expect(shards.map(({ length }) => length)).toEqual([3, 2, 2])
  expect(new Set(shards.flat())).toEqual(new Set(await listCaseNames(undefined)))
  expect(new Set(shards.flat()).size).toBe(7)
})

test('a 429 is retried, and reduces the concurrency', async () => {
  const reduceSpy = vi.spyOn(ConcurrencyLimiter.prototype, 'reduceConcurrency')
  onTestFinished(() => reduceSpy.mockRestore())
  const { model } = await startEvaluationModel({
    faults: [429, 429, 500].map((status) => ({ status, retryAfter: 0 })),
  })
  const evaluation = await evaluateShopCases(
    [{ ...createSingleTurnCase('call order', { chooses: 'order' }), repeat: 12 }],
    {
      models: [model],
    },
  )
  expect(evaluation.cases).toMatchObject([{ passes: 12 }])
  expect(reduceSpy).toHaveBeenCalledTimes(2)
})

test('reduceConcurrency halves the concurrent tasks, and completed tasks restore the limit', async () => {
  const limiter = new ConcurrencyLimiter(8)
  const runningCounts = []
  let runningCount = 0
  limiter.reduceConcurrency()
  await limiter.runTasks(Array(300), async () => {
    runningCounts.push(++runningCount)
    await setImmediate()
    runningCount--
  })
  expect(Math.max(...runningCounts.slice(0, 12))).toBe(4)
  expect(Math.max(...runningCounts)).toBe(8)
})

test('an outage is an error even when no call is expected, and consecutive outages skip the remaining attempts', async () => {
  const { model, requests } = await startEvaluationModel({ faults: Array(100).fill({ status: 401 }) })
  const evaluation = await evaluateShopCases(
    Array(100).fill(createSingleTurnCase('say hi', { never: 'order' })),
    { models: [model] },
  )
  expect(evaluation).toMatchObject({ total: 100, passed: 0, failed: 0, errors: 100 })
  expect(listFirstProblems(evaluation).at(-1)).toMatchObject({ kind: 'model-outage' })
  expect(requests.length).toBeLessThan(25)
})

test('a missing attachment rejects the run instead of failing the case', async () => {
  await expect(evaluateShopCases([{ turns: [{ user: 'say hi', attach: 'absent.png' }] }])).rejects.toThrow(
    /absent\.png/,
  )
})

test('a request needs a mock or an allow rule, and is otherwise an error', async () => {
  const received = []
  const server = createServer(({ method }, response) => response.end(`live ${received.push(method)}`))
  const { host } = await listenOnLoopback(server)
  const url = `http://${host}/menu`
  const evaluation = await evaluateShopCases(
    [
      {
        ...createRequestCase(url, 'POST', { card: 'canned' }),
        fixture: { mocks: [{ url, body: 'canned' }] },
      },
      createRequestCase(url, 'GET', { card: 'live 1' }),
      createRequestCase(url, 'POST', { calls: ['request'] }),
    ],
    { network: [{ host, method: 'GET' }] },
  )
  expect(evaluation).toMatchObject({ passed: 2, failed: 0, errors: 1 })
  expect(listFirstProblems(evaluation)[2]).toMatchObject({
    kind: 'unmocked-request',
    message: expect.stringContaining('--allow'),
  })
  expect(received).toEqual(['GET'])
})
