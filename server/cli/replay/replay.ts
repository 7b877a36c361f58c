import {
  formatMismatchExcerpts,
  type ReplayDifference,
  type UncomparedAspect,
} from '../../../protocol/features/recording/difference.ts'
import { readRecording } from '../../features/recording/read.ts'
import { replayRecording } from '../../features/recording/replay.ts'
import { formatCountedNoun, styleTerminalText, truncateLine } from '../format.ts'
import type { SharedOptions } from '../options.ts'
import { EXIT_STATUS, printJson, printLine } from '../output.ts'
import { resolveRecordedProjectDirectory } from '../recorded-project.ts'
import { loadCommandSetup } from '../setup.ts'

const UNCOMPARED_LABELS: Record<UncomparedAspect, string> = {
  colors: 'colors and the formatting of styles, which have changed',
  'timer-delays': 'new timers and their delays, which a recording of mpsim 0.1.0 does not list',
  'pending-timers': 'the callbacks of timers that had not fired when the recording ended',
}

function printDifference(difference: ReplayDifference): void {
  const { turn, message, subject, path } = difference
  const { recorded, now } = formatMismatchExcerpts(difference)
  const turnLabel = turn ? `in turn ${turn}` : 'before any message'
  const printRow = (label: string, text: string) =>
    printLine(`  ${styleTerminalText('dim', label.padEnd(10))}${text}`)
  printLine(
    `${styleTerminalText('red', '✗')} The first difference is ${turnLabel}, in ${styleTerminalText('bold', subject)}\n`,
  )
  if (message) printRow('message', styleTerminalText('reset', truncateLine(message)))
  if (path) printRow('at', styleTerminalText('reset', path))
  printRow('recorded', styleTerminalText('red', recorded ?? '(nothing)'))
  printRow('now', styleTerminalText('green', now ?? '(nothing)'))
}

export async function runReplayCommand(
  file: string,
  options: SharedOptions & { project?: string },
): Promise<number> {
  const recording = readRecording(file)
  const { project } = await loadCommandSetup(
    resolveRecordedProjectDirectory(recording, options.project),
    options,
  )
  const verdict = await replayRecording(project, recording)
  const { turns, calls, difference, uncompared = [] } = verdict
  if (options.json) printJson({ identical: !difference, project: project.root, ...verdict })
  else {
    printLine(styleTerminalText('dim', `${truncateLine(project.name)}  ${project.root}`))
    if (difference) printDifference(difference)
    else
      printLine(
        `${styleTerminalText('green', '✓')} Identical: ${formatCountedNoun(turns, 'turn')}, ${formatCountedNoun(calls, 'call')}`,
      )
    for (const key of uncompared) printLine(`  Not compared: ${UNCOMPARED_LABELS[key]}.`)
  }
  return difference ? EXIT_STATUS.projectFailure : EXIT_STATUS.success
}
