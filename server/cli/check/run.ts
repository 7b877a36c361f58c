import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { type CheckRunResult, runProject } from '../../features/check/run/index.ts'
import { CHECK_RUN_OUTCOMES, type CheckRunOutcome } from '../../features/check/run/outcomes.ts'
import { escapeTerminalText, formatCountedNoun } from '../format.ts'
import type { SharedOptions } from '../options.ts'
import { prepareOutputFile } from '../output.ts'
import type { CommandSetup } from '../setup.ts'

export interface CheckCommandOptions extends SharedOptions {
  sheet?: string
  browser: boolean
}

/**
 * Implements `check --run`. The network defaults to off, since every interface is called, including ones that place
 * orders.
 */
export async function runDynamicCheck(
  setup: CommandSetup,
  cliOptions: CheckCommandOptions,
): Promise<CheckRunResult & { sheet?: string }> {
  const options = {
    ...setup,
    network: cliOptions.network === 'live' ? cliOptions.network : (cliOptions.allow ?? 'off'),
  } as const
  if (!cliOptions.browser || !setup.project.skills.some(({ cards }) => cards.length))
    return runProject(options)

  const file = cliOptions.sheet
    ? prepareOutputFile(cliOptions.sheet)
    : join(mkdtempSync(join(tmpdir(), 'mpsim-')), 'cards.png')
  let launchError = ''
  const browser = import('../../browser.ts')
    .then(({ launchBrowser }) => launchBrowser())
    .catch((error) => {
      launchError = error.message
      return undefined
    })
  try {
    const runResult = await runProject({ ...options, sheet: { browser, file } })
    if (launchError)
      runResult.diagnostics.push(
        createDiagnostic('layout-not-checked', `Cards were not laid out. ${launchError}`),
      )
    return { ...runResult, sheet: !launchError && existsSync(file) ? file : undefined }
  } finally {
    await (await browser)?.close()
  }
}

const OUTCOME_LABELS: Record<CheckRunOutcome, string> = {
  succeeded: 'succeeded',
  onlyErrors: 'returned only errors',
  sampleOnly: 'drew only sample data',
  empty: 'empty',
  failed: 'failed',
}

const KIND_LABELS = { apis: 'interface', cards: 'card', pages: 'page' }

export const hasOnlySuccesses = ({ run }: CheckRunResult): boolean =>
  Object.values(run).every(({ succeeded, total }) => succeeded === total)

/** One line for each of interfaces, cards and pages. The counts of a line add up to its total. */
export function formatCheckRun({ run, sheet }: CheckRunResult & { sheet?: string }): string {
  const lines = (['apis', 'cards', 'pages'] as const).map((kind) => {
    const counts: Partial<Record<CheckRunOutcome, number>> = run[kind]
    const parts = CHECK_RUN_OUTCOMES[kind]
      .filter((outcome) => outcome === 'succeeded' || counts[outcome])
      .map((outcome) => `${counts[outcome]} ${OUTCOME_LABELS[outcome]}`)
    return `Ran ${formatCountedNoun(run[kind].total, KIND_LABELS[kind])}${run[kind].total ? `: ${parts.join(', ')}` : ''}`
  })
  return [...lines, ...(sheet ? [`Contact sheet: ${escapeTerminalText(sheet)}`] : [])].join('\n')
}
