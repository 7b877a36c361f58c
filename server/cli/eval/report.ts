import { existsSync } from 'node:fs'
import { join } from 'node:path'
import {
  CASE_CHANGE_KINDS,
  type CaseResult,
  type Evaluation,
  type EvaluationProgress,
  type MetricEstimate,
  type RunComparison,
  type RunSummary,
  type Verdict,
} from '../../../protocol/features/evaluation/results.ts'
import { RESULTS_FILE, readPreviousRun } from '../../features/evaluation/report/previous-run.ts'
import { escapeTerminalText, formatCountedNoun, styleTerminalText, truncateLine } from '../format.ts'
import type { EvalCommandOptions } from './command.ts'

const MAX_LISTED_CHANGES = 10

/** Throws if `compare` is unreadable. Unreadable results in the `report` directory only produce a warning. */
export function findBaselineRun({ compare, report }: EvalCommandOptions): {
  run?: RunSummary
  warning?: string
} {
  if (compare) return { run: readPreviousRun(compare) }
  if (!report || !existsSync(join(report, RESULTS_FILE))) return {}
  try {
    return { run: readPreviousRun(report) }
  } catch (error) {
    return { warning: (error as Error).message }
  }
}

/** Returns the case names and models by kind of change, for `--json`. */
export const listChangedCases = (comparison: RunComparison) =>
  Object.fromEntries(
    CASE_CHANGE_KINDS.map((change) => [
      change,
      comparison[change].map(({ name, model }) => ({ name, model })),
    ]),
  )

export function formatComparison(comparison: RunComparison): string {
  const counts = CASE_CHANGE_KINDS.flatMap((change) =>
    comparison[change].length ? `${comparison[change].length} ${change}` : [],
  )
  const caseLines = (['regressed', 'fixed'] as const).flatMap((change) =>
    comparison[change]
      .slice(0, MAX_LISTED_CHANGES)
      .map(
        ({ name, model }) =>
          `  ${styleTerminalText(change === 'fixed' ? 'green' : 'red', change)}  ${escapeTerminalText(truncateLine(name))}  ${styleTerminalText('dim', escapeTerminalText(model))}`,
      ),
  )
  return [`Against the earlier run: ${counts.join(', ') || 'no verdict has changed'}.`, ...caseLines].join(
    '\n',
  )
}

const PROGRESS_BAR_WIDTH = 24
const REDRAW_INTERVAL_MS = 80

/** A single-line progress bar. Writes nothing unless `stream` is a TTY. */
export class ProgressBar {
  readonly #stream: NodeJS.WriteStream
  #line = ''
  #timer?: NodeJS.Timeout

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream
  }

  update({ done, total, failed, errors }: Omit<EvaluationProgress, 'latest'>): void {
    if (!this.#stream.isTTY) return
    const bar = '█'.repeat(Math.floor((PROGRESS_BAR_WIDTH * done) / total)).padEnd(PROGRESS_BAR_WIDTH, '░')
    const parts = [
      bar,
      `${done}/${total}`,
      failed && `${failed} failed`,
      errors && formatCountedNoun(errors, 'error'),
    ]
    this.#line = parts.filter(Boolean).join('  ')
    this.#timer ??= setTimeout(() => this.#drawLine(this.#line), REDRAW_INTERVAL_MS)
  }

  clear(): void {
    clearTimeout(this.#timer)
    if (this.#line) this.#drawLine('')
  }

  #drawLine(line: string): void {
    this.#timer = undefined
    this.#stream.cursorTo(0)
    this.#stream.write(line.slice(0, (this.#stream.columns || 80) - 1))
    this.#stream.clearLine(1)
  }
}

/** Above this case count, passed cases are omitted so that failures stay visible. */
const MAX_LISTED_PASSES = 40
const MAX_LISTED_REASONS = 3
const MAX_CASES_PER_ERROR = 5

const VERDICT_MARKS: Record<Verdict, () => string> = {
  passed: () => styleTerminalText('green', '✓'),
  failed: () => styleTerminalText('red', '✗'),
  error: () => styleTerminalText('yellow', '!'),
}

function formatHeading(result: CaseResult, { models }: Evaluation): string {
  const { verdict, name, model, passes, needed, flaky, attempts } = result
  const notes = [
    models.length > 1 && styleTerminalText('dim', model),
    attempts.length > 1 &&
      styleTerminalText('dim', `${passes} of ${attempts.length} passed, ${needed} needed`),
    flaky && styleTerminalText('yellow', 'flaky'),
  ]
  return [`${VERDICT_MARKS[verdict]()} ${escapeTerminalText(truncateLine(name))}`, ...notes]
    .filter(Boolean)
    .join('  ')
}

/** Returns the failure reasons, most frequent first. */
function formatReasons({ attempts }: CaseResult): string[] {
  const reasons = attempts.flatMap(({ problem }) =>
    problem ? `turn ${problem.turn}: ${truncateLine(problem.message, 800)}` : [],
  )
  const groups = [...Map.groupBy(reasons, (reason) => reason)].toSorted(([, a], [, b]) => b.length - a.length)
  const lines = groups
    .slice(0, MAX_LISTED_REASONS)
    .map(([reason, { length }]) => escapeTerminalText(attempts.length > 1 ? `${length}× ${reason}` : reason))
  const omittedCount = groups.length - lines.length
  return [...lines, ...(omittedCount ? [`and ${formatCountedNoun(omittedCount, 'other reason')}`] : [])].map(
    (line) => `    ${line}`,
  )
}

function formatCase(result: CaseResult, evaluation: Evaluation, reportDirectory?: string): string {
  const recording =
    reportDirectory &&
    result.recording &&
    `    ${styleTerminalText('dim', join(reportDirectory, result.recording))}`
  return [formatHeading(result, evaluation), ...formatReasons(result), recording].filter(Boolean).join('\n')
}

/** Groups errors by reason, since one outage affects many cases. */
function formatErrors(evaluation: Evaluation): string[] {
  const errors = evaluation.cases.filter(({ verdict }) => verdict === 'error')
  const groups = Map.groupBy(errors, (result) => formatReasons(result).join('\n'))
  const blocks = [...groups].map(([reasons, results]) => {
    const headings = results.slice(0, MAX_CASES_PER_ERROR).map((result) => formatHeading(result, evaluation))
    const omittedCount = results.length - headings.length
    return [...headings, omittedCount && `  and ${formatCountedNoun(omittedCount, 'more case')}`, reasons]
      .filter(Boolean)
      .join('\n')
  })
  return blocks.length ? ["Errors, which say nothing of the model's choices:", ...blocks] : []
}

function formatTotals(cases: CaseResult[]): string {
  const countByVerdict = (verdict: Verdict) => cases.filter((result) => result.verdict === verdict).length
  const flaky = cases.filter((result) => result.flaky).length
  const tokens = cases.flatMap(({ attempts }) => attempts).reduce((sum, attempt) => sum + attempt.tokens, 0)
  const parts = [
    `${countByVerdict('passed')} of ${cases.length} passed`,
    countByVerdict('failed') && styleTerminalText('red', `${countByVerdict('failed')} failed`),
    countByVerdict('error') &&
      styleTerminalText('yellow', formatCountedNoun(countByVerdict('error'), 'error')),
    flaky && styleTerminalText('yellow', `${flaky} flaky`),
    tokens && styleTerminalText('dim', formatCountedNoun(tokens, 'token')),
  ]
  return parts.filter(Boolean).join(', ')
}

const formatEstimate = ({ label, value, method }: MetricEstimate): string =>
  `${escapeTerminalText(`${label}: ${value}`)}\n    ${styleTerminalText('dim', truncateLine(method, 1200))}`

/** `reportDirectory` is set only if a report was written. */
export function formatEvaluation(evaluation: Evaluation, reportDirectory?: string): string {
  const { cases, models, ms, interrupted } = evaluation
  const isListed = ({ verdict, passes, attempts }: CaseResult) =>
    verdict !== 'error' && (cases.length <= MAX_LISTED_PASSES || passes < attempts.length)
  const width = Math.max(...models.map(({ length }) => length))
  const totals = models.map(
    (model) =>
      `${escapeTerminalText(model.padEnd(width))}  ${formatTotals(cases.filter((it) => it.model === model))}`,
  )
  const notes = [
    interrupted && `Interrupted with ${formatCountedNoun(evaluation.total - cases.length, 'case')} left.`,
    models.includes('offline') &&
      "offline is a matcher, not an LLM: to test a model's choices, specify --model.",
    `Took ${(ms / 1000).toFixed(1)} s.${reportDirectory ? ` The report is in ${reportDirectory}.` : ''}`,
  ]
  const sections = [
    cases.filter(isListed).map((result) => formatCase(result, evaluation, reportDirectory)),
    formatErrors(evaluation),
    (evaluation.estimates ?? []).map(formatEstimate),
    [...totals, ...notes.flatMap((note) => (note ? styleTerminalText('dim', note) : []))],
  ]
  return sections.flatMap((lines) => lines.join('\n') || []).join('\n\n')
}
