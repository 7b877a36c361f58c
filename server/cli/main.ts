import { CommanderError } from 'commander'
import { hasErrorCode } from '../../protocol/errors/index.ts'
import { ProjectError } from '../project/project.ts'
import { escapeTerminalText, formatDiagnostic } from './format.ts'
import { EXIT_STATUS, flushOutput, printError, printJson } from './output.ts'
import { runCliProgram } from './program.ts'
import { installSignalHandlers } from './signals.ts'

function reportError(error: unknown, json: boolean): void {
  const message = error instanceof Error ? error.message.replace(/^error: /, '') : String(error)
  const diagnostics =
    error instanceof ProjectError
      ? error.diagnostics
      : hasErrorCode(error, 'api-not-found')
        ? error.params.diagnostics
        : []
  for (const diagnostic of diagnostics) printError(formatDiagnostic(diagnostic, process.stderr))
  if (!(error instanceof ProjectError)) printError(`mpsim: ${escapeTerminalText(message)}`)
  if (json) printJson({ error: { message }, diagnostics })
}

/** Resolves to the exit status, once all output has been written. */
export async function main(argv: string[]): Promise<number> {
  installSignalHandlers()
  // A reader such as `head` may close the pipe before the output ends.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
  })
  try {
    return await runCliProgram(argv)
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT_STATUS.success
    reportError(error, argv.includes('--json'))
    return EXIT_STATUS.toolError
  } finally {
    await flushOutput()
  }
}
