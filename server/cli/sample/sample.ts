import { MpsimError } from '../../../protocol/errors/index.ts'
import {
  formatInterval,
  formatPercent,
  type SampleCounts,
  type SampledChoice,
  TEXT_CHOICE,
} from '../../../protocol/features/sampling/sampling.ts'
import { readRecording } from '../../features/recording/read.ts'
import { convertRecordingToSnapshot } from '../../features/recording/record.ts'
import { findModelStep, sampleModelStep } from '../../features/sampling/sample.ts'
import { type Model, ModelError } from '../../models/model.ts'
import { escapeTerminalText, formatCountedNoun, styleTerminalText, truncateLine } from '../format.ts'
import { chooseModels } from '../models.ts'
import type { ModelCliOptions, SharedOptions } from '../options.ts'
import { EXIT_STATUS, printError, printJson, printLine } from '../output.ts'
import { resolveRecordedProjectDirectory } from '../recorded-project.ts'
import { loadCommandSetup, printDiagnosticSummary } from '../setup.ts'
import { onQuit } from '../signals.ts'

const BAR_WIDTH = 24
const MAX_LISTED_VARIANTS = 3

const formatChoiceLabel = ({ name }: SampledChoice) => escapeTerminalText(truncateLine(name, 40))

function formatVariants({ name, variants }: SampledChoice): string[] {
  if (name !== TEXT_CHOICE && variants.every(({ value }) => value === '{}')) return []
  const lines = variants
    .slice(0, MAX_LISTED_VARIANTS)
    .map((it) => `${it.count}× ${truncateLine(it.value, 90)}`)
  if (variants.length > MAX_LISTED_VARIANTS)
    lines.push(`and ${formatCountedNoun(variants.length - MAX_LISTED_VARIANTS, 'other')}`)
  return lines.map((line) => `    ${styleTerminalText('dim', line)}`)
}

function formatSampleCounts({ model, n, errors, choices }: SampleCounts): string {
  const width = Math.max(...choices.map((choice) => formatChoiceLabel(choice).length))
  const rows = choices.flatMap((choice) => {
    const filled = Math.max(1, Math.round((choice.count / n) * BAR_WIDTH))
    const cells = [
      formatChoiceLabel(choice).padEnd(width),
      styleTerminalText('green', '█'.repeat(filled)) +
        styleTerminalText('dim', '░'.repeat(BAR_WIDTH - filled)),
      String(choice.count).padStart(String(n).length),
      formatPercent(choice.count / n).padStart(4),
      choice.interval && styleTerminalText('dim', formatInterval(choice.interval)),
      choice.unknown && styleTerminalText('yellow', 'not offered'),
    ]
    return [`  ${cells.filter(Boolean).join('  ')}`, ...formatVariants(choice)]
  })
  const notes = [
    formatCountedNoun(n, 'answer'),
    errors > 0 && `${formatCountedNoun(errors, 'error')} not counted`,
    n > 0 && (model === 'offline' ? 'not an LLM, so no intervals' : '95% intervals'),
  ]
  return [
    `${styleTerminalText('bold', model)}  ${styleTerminalText('dim', notes.filter(Boolean).join(', '))}`,
    ...rows,
  ].join('\n')
}

interface SampleCommandOptions extends SharedOptions {
  project?: string
  step?: number
  samples: number
  concurrency?: number
}

async function chooseSampleModels(
  modelOptions: ModelCliOptions[],
  options: SharedOptions,
  recordedModel: string,
): Promise<Model[]> {
  try {
    return await chooseModels(modelOptions, { model: recordedModel, ...options })
  } catch (error) {
    if (modelOptions.length || options.model || !(error instanceof ModelError)) throw error
    throw new MpsimError('recorded-model-unavailable', { model: recordedModel, cause: error })
  }
}

function reportSampleCounts({ choices, ...totals }: SampleCounts) {
  const counts = Object.fromEntries(choices.map(({ name, count }) => [name, count]))
  return { ...totals, choices: counts, details: choices }
}

function printProgress(modelCounts: SampleCounts[], samplesPerModel: number): void {
  const done = modelCounts.reduce((sum, { n, errors }) => sum + n + errors, 0)
  process.stderr.write(`\r${done} of ${samplesPerModel * modelCounts.length}`)
}

export async function runSampleCommand(
  file: string,
  modelOptions: ModelCliOptions[],
  options: SampleCommandOptions,
): Promise<number> {
  const recording = readRecording(file)
  const { step, number, total, message } = findModelStep(recording.events, options.step)
  const models = await chooseSampleModels(modelOptions, options, step.model)
  const { project } = await loadCommandSetup(
    resolveRecordedProjectDirectory(recording, options.project),
    options,
  )
  const { samples: n, concurrency, json } = options
  if (!json) {
    printDiagnosticSummary(project.diagnostics, '--json lists them all.')
    printLine(
      `Step ${number} of ${total}, after ${styleTerminalText('bold', JSON.stringify(truncateLine(message)))}`,
    )
  }

  const quitController = new AbortController()
  onQuit(() => quitController.abort())
  const isTerminal = process.stderr.isTTY
  const modelCounts = await sampleModelStep(convertRecordingToSnapshot(recording), step.seq, {
    project,
    models,
    n,
    concurrency,
    signal: quitController.signal,
    onProgress: isTerminal ? (partialCounts) => printProgress(partialCounts, n) : undefined,
  })
  if (isTerminal) process.stderr.write('\r\x1b[K')

  const incomplete = modelCounts.find((counts) => counts.n < n)
  const error = incomplete && {
    message: `${incomplete.model} gave ${incomplete.n} of ${n} answers. ${incomplete.error ?? 'Sampling was interrupted.'}`,
  }
  if (json) {
    const reports = modelCounts.map(reportSampleCounts)
    printJson({ ...reports[0], step: number, models: reports, error, diagnostics: project.diagnostics })
  } else for (const counts of modelCounts) printLine(`\n${formatSampleCounts(counts)}`)
  if (error) printError(`mpsim: ${escapeTerminalText(error.message)}`)
  return error ? EXIT_STATUS.toolError : EXIT_STATUS.success
}
