import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCliJson } from '../../cli/run.ts'

const getFixturePath = (name) => join(import.meta.dirname, '../../released/evaluation', name)

test('a saved case, replies and results of version 0.1.0 open and pass', async () => {
  const [project, cases, replies, results] = ['project', 'cases.yaml', 'replies.json', 'results.json'].map(
    getFixturePath,
  )
  expect(
    await runCliJson(['eval', project, cases, '--replies', replies, '--compare', results]),
  ).toMatchObject({
    status: 0,
    total: 1,
    passed: 1,
    warnings: [],
    comparison: { regressed: [], fixed: [], undecided: [], new: [], gone: [] },
  })
})
