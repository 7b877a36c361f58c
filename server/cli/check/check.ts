import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { checkProject } from '../../features/check/index.ts'
import type { Project } from '../../project/project.ts'
import { formatCountedNoun, formatDiagnostic, styleTerminalText } from '../format.ts'
import { EXIT_STATUS, printJson, printLine } from '../output.ts'
import { loadCommandSetup } from '../setup.ts'
import type { CheckCommandOptions } from './run.ts'

const SEVERITY_RANKS = { info: 0, warning: 1, error: 2 }

const getMaxSeverityRank = (fileDiagnostics: Diagnostic[]) =>
  Math.max(...fileDiagnostics.map(({ severity }) => SEVERITY_RANKS[severity]))

/** Returns one block per file. Files with errors come last, so that they stay visible in a terminal. */
function formatDiagnosticsByFile(diagnostics: Diagnostic[]): string[] {
  return [...Map.groupBy(diagnostics, ({ file }) => file ?? 'The project')]
    .sort(([, a], [, b]) => getMaxSeverityRank(a) - getMaxSeverityRank(b))
    .map(([file, fileDiagnostics]) => {
      const entries = fileDiagnostics.map((item) => formatDiagnostic(item).replace(/^(?=.)/gm, '  '))
      return `${styleTerminalText('bold', file)}\n${entries.join('')}`
    })
}

/** With `hasRunFailures`, the line has no check mark, since a run can fail with only warnings. */
export function formatCheckTotals(
  { skills }: Project,
  diagnostics: Diagnostic[],
  hasRunFailures = false,
): string {
  const countBySeverity = (severity: string) =>
    diagnostics.filter((each) => each.severity === severity).length
  const apis = skills.flatMap((skill) => skill.apis)
  const totals = [
    formatCountedNoun(countBySeverity('error'), 'error'),
    formatCountedNoun(countBySeverity('warning'), 'warning'),
    formatCountedNoun(countBySeverity('info'), 'note'),
  ]
  const mark =
    countBySeverity('error') > 0
      ? styleTerminalText('red', '✗')
      : hasRunFailures
        ? styleTerminalText('yellow', '!')
        : styleTerminalText('green', '✓')
  return `${mark} ${formatCountedNoun(skills.length, 'skill')}, ${formatCountedNoun(apis.length, 'interface')}: ${totals.join(', ')}${hasRunFailures ? '; not every run succeeded' : ''}`
}

const getDiagnosticKey = ({ code, file, line }: Diagnostic) => `${code} ${file}:${line}`

export async function runCheckCommand(
  path: string,
  options: CheckCommandOptions & { run?: boolean },
): Promise<number> {
  const setup = await loadCommandSetup(path, options)
  const { project } = setup
  const runModule = options.run ? await import('./run.ts') : undefined
  const [runResult, staticDiagnostics] = await Promise.all([
    runModule?.runDynamicCheck(setup, options),
    checkProject(project),
  ])
  // A static rule and a run often report the same code and location with different messages.
  const staticKeys = new Set(staticDiagnostics.map(getDiagnosticKey))
  const runOnlyDiagnostics = new Map(
    runResult?.diagnostics
      .filter((it) => !staticKeys.has(getDiagnosticKey(it)))
      .map((it) => [getDiagnosticKey(it) + it.message, it]),
  )
  const diagnostics = [...staticDiagnostics, ...runOnlyDiagnostics.values()]
  const skills = project.skills.map(({ name, apis }) => ({ name, apis: apis.map((api) => api.name) }))
  const hasRunFailures = runResult && !runModule?.hasOnlySuccesses(runResult)
  if (options.json) printJson({ skills, diagnostics, run: runResult?.run, sheet: runResult?.sheet })
  else
    printLine(
      [...formatDiagnosticsByFile(diagnostics), formatCheckTotals(project, diagnostics, hasRunFailures)].join(
        '\n',
      ),
    )
  if (runResult && runModule && !options.json) printLine(runModule.formatCheckRun(runResult))
  return diagnostics.some(({ severity }) => severity === 'error')
    ? EXIT_STATUS.projectFailure
    : EXIT_STATUS.success
}
