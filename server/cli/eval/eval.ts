import { join } from 'node:path'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { compareRuns } from '../../../protocol/features/evaluation/results.ts'
import { evaluateFiles } from '../../features/evaluation/cases/suite.ts'
import { RecordedReplies } from '../../features/evaluation/replies.ts'
import { createModel } from '../../models/index.ts'
import { escapeTerminalText, styleTerminalText } from '../format.ts'
import { createPeriodicCollector } from '../heap.ts'
import { chooseModel, chooseModels } from '../models.ts'
import { getProviderName, type ModelCliOptions } from '../options.ts'
import { EXIT_STATUS, prepareOutputFile, printError, printJson, printLine } from '../output.ts'
import { loadCommandSetup, printDiagnosticSummary } from '../setup.ts'
import { onQuit } from '../signals.ts'
import type { EvalCommandOptions } from './command.ts'
import {
  findBaselineRun,
  formatComparison,
  formatEvaluation,
  listChangedCases,
  ProgressBar,
} from './report.ts'

async function openReportDirectory(directory: string) {
  prepareOutputFile(join(directory, 'results.json'))
  const { ReportDirectory } = await import('../../features/evaluation/report/directory.ts')
  return new ReportDirectory(directory)
}

function chooseUserModel(
  { userModel: model, userBaseUrl, dataDir, replies }: EvalCommandOptions,
  modelOptions: ModelCliOptions[],
) {
  if (!model && userBaseUrl)
    throw new MpsimError('option-required', {
      option: '--user-base-url',
      required: '--user-model PROVIDER/MODEL',
    })
  if (!model) return undefined
  // Saved replies replace the user model, so it needs no key.
  if (replies) return { ...createModel({ model: 'offline' }), id: model }
  const baseUrl =
    userBaseUrl ?? modelOptions.find((it) => getProviderName(it) === getProviderName({ model }))?.baseUrl
  return chooseModel({ model, baseUrl, dataDir })
}

export async function runEvalCommand(
  path: string,
  cases: string[],
  modelOptions: ModelCliOptions[],
  options: EvalCommandOptions,
): Promise<number> {
  if (options.replies && options.recordReplies)
    throw new MpsimError('options-conflict', { first: '--replies', second: '--record-replies' })
  if (options.allow && options.network === 'live') throw new MpsimError('allow-with-live-network')
  const savedReplies = options.replies ? RecordedReplies.readFile(options.replies) : undefined
  const [{ project, timeoutMs, backend }, models] = await Promise.all([
    loadCommandSetup(path, options),
    savedReplies?.createReplayModels(modelOptions.flatMap(({ model }) => model ?? [])) ??
      chooseModels(modelOptions, options),
  ])
  const repliesFile = options.recordReplies && prepareOutputFile(options.recordReplies)
  // A shard appends to the file, so an unreadable file is rejected before any model request.
  if (repliesFile && options.shard) RecordedReplies.readIfPresent(repliesFile)
  const replies = repliesFile ? RecordedReplies.createEmpty() : savedReplies
  const baseline = findBaselineRun(options)
  const report = options.report ? await openReportDirectory(options.report) : undefined
  if (!options.json) printDiagnosticSummary(project.diagnostics, '--json lists them all.')

  const quitController = new AbortController()
  onQuit(() => quitController.abort())
  const onAttemptsEnded = createPeriodicCollector()
  const progressBar = new ProgressBar(process.stderr)
  const { repeat, threshold, concurrency, shard } = options
  const evaluation = await evaluateFiles(cases, {
    project,
    models,
    userModel: await chooseUserModel(options, modelOptions),
    // The config's `network` is ignored: repeated attempts could place many real orders.
    network: options.allow ?? options.network ?? 'off',
    timeoutMs,
    answers: options.answer,
    backend,
    repeat,
    threshold,
    concurrency,
    shard,
    replies,
    saveRecording: report?.saveRecording,
    signal: quitController.signal,
    onProgress(progress) {
      progressBar.update(progress)
      onAttemptsEnded(progress.latest.attempts.length)
    },
  }).finally(() => progressBar.clear())

  const { interrupted, errors, failed, warnings } = evaluation
  const hasMissingReplies = evaluation.cases.some(({ attempts }) =>
    attempts.some(({ problem }) => problem?.kind === 'model-outage'),
  )
  if (repliesFile && (interrupted || hasMissingReplies))
    warnings.push(`${repliesFile} was not written, since some replies are missing. Record them again.`)
  else if (repliesFile)
    await replies?.saveFile(repliesFile, shard && [...new Set(evaluation.cases.map(({ name }) => name))])
  if (baseline.warning) warnings.push(baseline.warning)
  if (!interrupted) report?.writeReport(evaluation, baseline.run)
  const comparison = baseline.run && !interrupted ? compareRuns(baseline.run, evaluation) : undefined

  for (const warning of warnings)
    printError(`${styleTerminalText('yellow', 'warning', process.stderr)}  ${escapeTerminalText(warning)}`)
  if (options.json)
    printJson({
      ...evaluation,
      comparison: comparison && listChangedCases(comparison),
      diagnostics: project.diagnostics,
    })
  else printLine(formatEvaluation(evaluation, interrupted ? undefined : report?.path))
  if (comparison && !options.json) printLine(`\n${formatComparison(comparison)}`)
  if (interrupted || errors) return EXIT_STATUS.toolError
  return failed ? EXIT_STATUS.projectFailure : EXIT_STATUS.success
}
