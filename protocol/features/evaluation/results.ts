import type { JsonObject } from '../../json.ts'

/** An `error` is independent of the model's choice: the model was unavailable, or a request had no mock. */
export type Verdict = 'passed' | 'failed' | 'error'

/** The label of a decision to reply with text. */
export const TEXT_DECISION = 'text'

export interface AttemptProblem {
  /** One-based. */
  turn: number
  kind: 'expectation' | 'model-outage' | 'unmocked-request' | 'simulator'
  message: string
}

/** One run of one case on one model. */
export interface CaseAttempt {
  verdict: Verdict
  problem?: AttemptProblem
  ms: number
  tokens: number
  /** The expected and the chosen first decision, for each turn that has such an expectation. */
  decisions: { expected: string; chosen: string }[]
  /** `skill/name` of each interface that was chosen or called. */
  reached: string[]
  /** The judge model's scores for the dialogue. Present only for cases from an intent file. */
  measures?: JsonObject
}

export interface CaseResult {
  name: string
  model: string
  verdict: Verdict
  /** `passes` of `attempts.length` attempts passed. `needed` is the minimum for the case to pass. */
  passes: number
  needed: number
  /** Some attempts passed and some failed. */
  flaky: boolean
  attempts: CaseAttempt[]
  /** The recording file of the first attempt that did not pass, if recordings were saved. */
  recording?: string
}

export interface VerdictCounts {
  total: number
  passed: number
  failed: number
  errors: number
}

/** A local estimate of one of WeChat's metrics, or a note that there is none. */
export interface MetricEstimate {
  label: string
  value: string
  /** How `value` was computed, with the details. */
  method: string
}

export interface Evaluation extends VerdictCounts {
  format: 'mpsim-evaluation'
  version: 1
  project: string
  profile: string
  models: string[]
  /** `skill/name` of every interface of the project. */
  apis: string[]
  startedAt: number
  ms: number
  warnings: string[]
  /** The run was stopped, and `cases` has only the finished cases. */
  interrupted?: boolean
  /** Each case, once for each model. */
  cases: CaseResult[]
  /** Present when an intent file was run. */
  estimates?: MetricEstimate[]
}

export interface EvaluationProgress extends VerdictCounts {
  /** The number of finished cases, out of `total`. */
  done: number
  latest: CaseResult
}

/** The fields of a `CaseResult` that a comparison needs. */
export type CaseSummary = Pick<CaseResult, 'name' | 'model' | 'verdict' | 'passes'> & { attempts: unknown[] }

export interface RunSummary {
  startedAt: number
  cases: CaseSummary[]
}

export const CASE_CHANGE_KINDS = ['regressed', 'fixed', 'undecided', 'new', 'gone'] as const

export type CaseChange = Pick<CaseSummary, 'name' | 'model'> & { before?: CaseSummary; after?: CaseSummary }

/**
 * A case is `undecided` when its verdict changed to or from `error`, which is not a result of the model's choice.
 */
export type RunComparison = Record<(typeof CASE_CHANGE_KINDS)[number], CaseChange[]>

export interface ConfusionMatrix {
  expected: string[]
  chosen: string[]
  count(expected: string, chosen: string): number
}

export function countCaseVerdicts(cases: readonly CaseSummary[]): VerdictCounts {
  const { passed = [], failed = [], error = [] } = Object.groupBy(cases, ({ verdict }) => verdict)
  return { total: cases.length, passed: passed.length, failed: failed.length, errors: error.length }
}

export const groupCasesByModel = ({ cases }: Evaluation): [string, CaseResult[]][] => [
  ...Map.groupBy(cases, ({ model }) => model),
]

/**
 * Returns the first problem that matches the case's `verdict`, since its attempts may have both failures and
 * errors.
 */
export function findCaseProblem({ attempts, verdict }: CaseResult) {
  const expectedVerdict = verdict === 'error' ? 'error' : 'failed'
  return attempts.find((attempt) => attempt.verdict === expectedVerdict)?.problem
}

/** `chosen` starts with the labels of `expected`, so that correct choices are on the diagonal. */
export function createConfusionMatrix(cases: readonly CaseResult[]): ConfusionMatrix {
  const decisions = cases.flatMap(({ attempts }) => attempts.flatMap(({ decisions }) => decisions))
  const counts = Map.groupBy(decisions, ({ expected, chosen }) => JSON.stringify([expected, chosen]))
  const listLabels = (side: 'expected' | 'chosen') =>
    [...new Set(decisions.map((it) => it[side]))].toSorted(
      (a, b) => Number(a === TEXT_DECISION) - Number(b === TEXT_DECISION) || a.localeCompare(b, 'en'),
    )
  const expected = listLabels('expected')
  return {
    expected,
    chosen: [...new Set([...expected, ...listLabels('chosen')])],
    count: (...pair) => counts.get(JSON.stringify(pair))?.length ?? 0,
  }
}

/** Each of the project's interfaces, with the number of cases in which it was chosen or called. */
export function computeInterfaceCoverage({ apis, cases }: Evaluation): [api: string, cases: number][] {
  const caseNamesByInterface = new Map(apis.map((api) => [api, new Set<string>()]))
  for (const { name, attempts } of cases) {
    for (const api of attempts.flatMap(({ reached }) => reached)) caseNamesByInterface.get(api)?.add(name)
  }
  return [...caseNamesByInterface].map(([api, names]) => [api, names.size])
}

function classifyCaseChange(
  before: CaseSummary | undefined,
  after: CaseSummary,
): keyof RunComparison | undefined {
  if (!before) return 'new'
  if (before.verdict === after.verdict) return undefined
  if (before.verdict === 'error' || after.verdict === 'error') return 'undecided'
  return after.verdict === 'passed' ? 'fixed' : 'regressed'
}

/**
 * Pairs cases by name and model. If each run has a single model, pairs them by name only, to compare the two
 * models.
 */
export function compareRuns(previous: RunSummary, current: RunSummary): RunComparison {
  const isSingleModel = [previous, current].every(({ cases }) =>
    cases.every(({ model }) => model === cases[0]?.model),
  )
  const getCaseKey = ({ name, model }: CaseSummary) => JSON.stringify([name, isSingleModel || model])
  const unpaired = new Map(previous.cases.map((it) => [getCaseKey(it), it]))
  const comparison: RunComparison = { regressed: [], fixed: [], undecided: [], new: [], gone: [] }
  for (const after of current.cases) {
    const before = unpaired.get(getCaseKey(after))
    unpaired.delete(getCaseKey(after))
    const change = classifyCaseChange(before, after)
    if (change) comparison[change].push({ ...after, before, after })
  }
  return { ...comparison, gone: [...unpaired.values()].map((before) => ({ ...before, before })) }
}
