import type { CaseResult, Evaluation } from '../../../../protocol/features/evaluation/results.ts'
import {
  countCaseVerdicts,
  findCaseProblem,
  groupCasesByModel,
} from '../../../../protocol/features/evaluation/results.ts'
import { markup } from './markup.ts'

const formatSeconds = (cases: CaseResult[]) =>
  (cases.flatMap(({ attempts }) => attempts).reduce((sum, { ms }) => sum + ms, 0) / 1000).toFixed(3)

function renderCounts(cases: CaseResult[]) {
  const { total, failed, errors } = countCaseVerdicts(cases)
  return markup`tests="${total}" failures="${failed}" errors="${errors}"`
}

function renderTestCase(result: CaseResult) {
  const { name, model, verdict, passes, needed, attempts, flaky, recording } = result
  const problem = findCaseProblem(result)
  const details = [
    `${passes} of ${attempts.length} passed, and ${needed} had to.${flaky ? ' The case is flaky.' : ''}`,
    ...new Set(
      attempts.flatMap(({ problem }) => (problem ? `Turn ${problem.turn}: ${problem.message}` : [])),
    ),
    ...(recording ? [`Recording: ${recording}`] : []),
  ].join('\n')
  const reason = markup`message="${problem?.message}" type="${problem?.kind}"`
  const body = {
    passed: passes < attempts.length && markup`<system-out>${details}</system-out>`,
    failed: markup`<failure ${reason}>${details}</failure>`,
    error: markup`<error ${reason}>${details}</error>`,
  }[verdict]
  return markup`    <testcase name="${name}" classname="${model}" time="${formatSeconds([result])}">${body}</testcase>\n`
}

/** One suite for each model. A wrong choice is a `failure`; an outage or an unmocked request is an `error`. */
export function renderJunit(evaluation: Evaluation): string {
  const { project, cases, startedAt, ms } = evaluation
  // JUnit's schema allows no time zone.
  const timestamp = new Date(startedAt).toISOString().slice(0, 19)
  const suites = groupCasesByModel(evaluation).map(
    ([model, modelCases]) =>
      markup`  <testsuite name="${model}" ${renderCounts(modelCases)} skipped="0" time="${formatSeconds(modelCases)}" timestamp="${timestamp}">
${modelCases.map(renderTestCase)}  </testsuite>\n`,
  )
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="${project}" ${renderCounts(cases)} time="${(ms / 1000).toFixed(3)}">
${suites}</testsuites>\n`.source
}
