import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { MpsimError } from '../../protocol/errors/index.ts'
import { loadSuite, runSuite } from '../../server/features/evaluation/cases/suite.ts'
import { renderReport } from '../../server/features/evaluation/report/html.ts'
import { createModel } from '../../server/models/index.ts'
import { loadProject } from '../../server/project/load.ts'
import { createFullProjectFiles } from '../support/full-project.ts'
import { writeProject } from '../support/project.ts'
import {
  combineMutants,
  createJsonMutants,
  createTextMutants,
  expectNoInternalError,
  FUZZ_TIMEOUT,
  runFuzzTest,
} from './fuzz.ts'

const FIXTURE = {
  storage: { user: { name: 'Li' } },
  mocks: [
    { url: 'https://shop.example/*', status: 200, headers: { a: 'b' }, body: { price: 1 } },
    { api: 'login', result: { code: 'c' } },
  ],
  answers: { '*': 'confirm' },
  time: '2026-07-01T09:00:00+08:00',
  seed: 1,
}

const TURNS = [
  {
    user: 'order',
    attach: 'cup.svg',
    expect: {
      calls: [{ name: 'order', args: {}, isError: false }],
      order: 'any',
      never: 'deliver',
      card: { has: 'Cups', lacks: ['x'] },
    },
  },
  { tap: 'Cups', expect: { card: 'Cups: 1' } },
  { user: 'deliver', expect: { handoff: { path: 'pages/index/index', query: { v: '1' } } } },
  { open: true, expect: { page: 'Ask' } },
  { type: 'b' },
  { close: true },
  { user: 'order', expect: { chooses: ['order'] } },
]

const CASES = {
  version: 1,
  repeat: 1,
  threshold: 1,
  fixtures: { vip: FIXTURE },
  cases: [{ name: 'one', fixture: 'vip', turns: TURNS }],
}
const INTENTS = {
  cases: [{ intent: 'order', tags: ['a'] }],
  entities: [{ type: 'drink', content: { name: '拿铁' } }],
  skills: ['demo'],
}
const YAML_TOKENS = [
  '[',
  '{',
  '- ',
  '? ',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '"',
  '|',
  '\t',
  '---\n',
  '__proto__: ',
  '#',
]

test('a mutated case file or intent file is rejected, or runs and is reported', FUZZ_TIMEOUT, async () => {
  const root = writeProject(createFullProjectFiles())
  const project = await loadProject(root)
  const models = [createModel({ model: 'offline' })]

  async function runCaseFile({ name, text }) {
    writeFileSync(join(root, name), text)
    const suite = await Promise.try(loadSuite, [join(root, name)], project).catch((error) => {
      if (!(error instanceof MpsimError)) throw error
      expectNoInternalError(error.message)
    })
    if (!suite) return
    const evaluation = await runSuite(suite, { project, models, network: 'off', concurrency: 1 })
    for (const { problem } of evaluation.cases.flatMap(({ attempts }) => attempts))
      expectNoInternalError(problem?.message)
    renderReport(evaluation, { language: 'en' })
    return evaluation
  }

  expect(
    (await runCaseFile({ name: 'a.yaml', text: dump(CASES) })).cases[0].attempts[0].problem,
  ).toBeUndefined()
  const subjects = [
    ['cases.json', createJsonMutants(CASES)],
    ['flow.yaml', createJsonMutants(CASES)],
    ['intents.json', createJsonMutants(INTENTS)],
    ['block.yaml', createTextMutants(dump(CASES), YAML_TOKENS)],
  ]
  await runFuzzTest(combineMutants(subjects), 80, runCaseFile)
})
