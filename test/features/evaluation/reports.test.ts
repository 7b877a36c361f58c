import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { parse } from 'parse5'
import { expect, test } from 'vitest'
import {
  compareRuns,
  computeInterfaceCoverage,
  createConfusionMatrix,
} from '../../../protocol/features/evaluation/results.ts'
import { renderReport } from '../../../server/features/evaluation/report/html.ts'
import { renderJunit } from '../../../server/features/evaluation/report/junit.ts'
import { runCli } from '../../cli/run.ts'
import { createResultSource } from '../../support/conversation.ts'
import { startTestModelServer } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

function createCaseResult(name, verdict, attempt = {}) {
  const kind = verdict === 'error' ? 'model-outage' : 'expectation'
  const problem = verdict === 'passed' ? undefined : { turn: 1, kind, message: name }
  const attempts = [{ verdict, problem, ms: 5, tokens: 9, decisions: [], reached: [], ...attempt }]
  return { name, model: 'm', verdict, passes: Number(!problem), needed: 1, flaky: false, attempts }
}

const createEvaluation = (cases, rest = {}) => ({
  project: 'Demo',
  profile: '2026-07',
  models: [...new Set(cases.map(({ model }) => model))],
  apis: ['s/a', 's/b'],
  startedAt: 0,
  ms: 10,
  warnings: [],
  cases,
  ...rest,
})

/** Creates an evaluation with `text` in every field that a user, a skill or a model controls. */
const createEvaluationWithText = (text) =>
  createEvaluation(
    ['passed', 'failed', 'error'].map((verdict) => ({
      ...createCaseResult(text, verdict, { decisions: [{ expected: text, chosen: text }] }),
      model: text,
      recording: text,
    })),
    {
      project: text,
      apis: [text],
      warnings: [text],
      estimates: [{ label: text, value: text, method: text }],
    },
  )

const listNodes = (node) => [node, ...(node.childNodes ?? []).flatMap(listNodes)]
const getDocumentStructure = (html) =>
  listNodes(parse(html)).flatMap(({ tagName, attrs }) =>
    tagName ? `${tagName} ${attrs.map(({ name }) => name)}` : [],
  )

test('the confusion matrix counts every attempt, with the correct choices on its diagonal', () => {
  const createDecisionResult = (expected, chosen) =>
    createCaseResult('x', 'failed', { decisions: [{ expected, chosen }] })
  const { expected, chosen, count } = createConfusionMatrix([
    createDecisionResult('text', 'a'),
    createDecisionResult('b', 'a'),
    createDecisionResult('b', 'a'),
    createDecisionResult('b', 'b'),
  ])
  expect([expected, chosen]).toEqual([
    ['b', 'text'],
    ['b', 'text', 'a'],
  ])
  expect([count('b', 'a'), count('b', 'b'), count('text', 'text')]).toEqual([2, 1, 0])
})

test('coverage counts a case once, however many models ran it', () => {
  const cases = ['m1', 'm2'].map((model) => ({
    ...createCaseResult('x', 'passed', { reached: ['s/a'] }),
    model,
  }))
  expect(computeInterfaceCoverage(createEvaluation(cases))).toEqual([
    ['s/a', 1],
    ['s/b', 0],
  ])
})

test('a comparison counts no error as a regression or a fix, and pairs the models of two single-model runs', () => {
  const runEvaluation = (model, verdicts) =>
    createEvaluation(
      Object.entries(verdicts).map(([name, verdict]) => ({ ...createCaseResult(name, verdict), model })),
    )
  const changes = compareRuns(
    runEvaluation('m1', { a: 'passed', b: 'failed', c: 'passed', d: 'error', same: 'failed', old: 'passed' }),
    runEvaluation('m2', {
      a: 'failed',
      b: 'passed',
      c: 'error',
      d: 'passed',
      same: 'failed',
      young: 'failed',
    }),
  )
  expect(Object.values(changes).map((list) => list.map(({ name }) => name))).toEqual([
    ['a'],
    ['b'],
    ['c', 'd'],
    ['young'],
    ['old'],
  ])
})

test('no text changes the elements or attributes of a report, or puts into JUnit what XML forbids', () => {
  const fragments = fc.constantFrom(
    '<b>',
    '</style>',
    '"',
    "'",
    ' x=1 ',
    '&',
    ']]>',
    '<!--',
    '\0',
    '\x1b',
    '\ud800',
    '\uffff',
    '拿',
  )
  const renderWithText = (text) =>
    renderReport(createEvaluationWithText(text), {
      earlier: createEvaluation([createCaseResult(`${text}!`, 'passed')]),
    })
  const property = fc.property(fc.string({ unit: fragments, minLength: 1 }), (text) => {
    expect(getDocumentStructure(renderWithText(text))).toEqual(getDocumentStructure(renderWithText('plain')))
    const xml = renderJunit(createEvaluationWithText(text))
    expect(getDocumentStructure(xml)).toEqual(
      getDocumentStructure(renderJunit(createEvaluationWithText('plain'))),
    )
    expect(xml.isWellFormed() && !['\0', '\x1b', '\uffff', ']]>'].some((it) => xml.includes(it))).toBe(true)
  })
  fc.assert(property, { seed: 1, numRuns: 50 })
})

test('5,000 failures with large recordings make a report of bounded size', () => {
  const json = JSON.stringify({ project: {}, events: [], paints: [], assets: ['x'.repeat(1_000_000)] })
  const cases = Array.from({ length: 5000 }, (_, index) => ({
    ...createCaseResult(`case ${index}`, 'failed'),
    recording: `r${index}`,
  }))
  const recordings = new Map(cases.slice(0, 50).map(({ recording }) => [recording, json]))
  const html = renderReport(createEvaluation(cases), { recordings })
  expect(html.match(/<a download/g)).toHaveLength(20)
  expect(html).toContain('case 4999')
  expect(html.length).toBeLessThan(30_000_000)
})

test('mpsim eval writes both reports, and compares with the run that it replaces', {
  timeout: 60_000,
}, async () => {
  const model = await startTestModelServer()
  const cases = (first, second) => ({
    cases: [first, second].map((chooses, index) => ({
      name: `n${index}`,
      turns: [{ user: 'call a {}', expect: { chooses } }],
    })),
  })
  const code = `async () => ${createResultSource('1')}`
  const files = { 'one.json': cases('a', 'b'), 'two.json': cases('b', 'a'), 'out/results.json': '{' }
  const cwd = writeProject(createProjectFiles({ apis: { a: { code }, b: { code } }, files }))
  const runEvaluation = (...args) =>
    runCli(['eval', '.', ...args, '--model', 'openai/m', '--base-url', `${model.url}/v1`], { cwd })
  const readOutput = (name) => readFileSync(join(cwd, 'out', name), 'utf8')

  expect(await runEvaluation('one.json', '--compare', 'out')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('it is not JSON'),
  })
  expect(await runEvaluation('one.json', '--report', 'out')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Cannot compare'),
  })
  const { stdout } = await runEvaluation('two.json', '--report', 'out')
  expect(stdout).toMatch(/1 regressed, 1 fixed\.\n +regressed +n0/)
  expect(readOutput('junit.xml')).toContain('tests="2" failures="1" errors="0"')
  const html = readOutput('report.html')
  expect(html).toContain('Regressed')
  expect(html).toContain('<dd class="user">call a {}</dd>')
  expect(Buffer.from(/base64,([^"]+)/.exec(html)[1], 'base64').toString()).toBe(
    readOutput('recordings/failure-1.json'),
  )
})
