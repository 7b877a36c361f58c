import type { Command } from 'commander'
import { createInspectOption } from '../debugger/inspect.ts'
import { PROJECT_ARGUMENT_HELP, parseNonEmpty } from '../options.ts'

export function addCallCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .command('call')
    .description('run one atomic interface and mount its card')
    .argument('<project>', PROJECT_ARGUMENT_HELP)
    .argument('<api>', 'NAME or SKILL/NAME')
    .option('--args <json>', 'the arguments, as a JSON object (default: {})')
    .option('--screenshot <file>', 'save the card as a PNG (needs Chrome or Chromium)', parseNonEmpty)
    .addOption(createInspectOption())
    .action(async (project, api, _options, command) => {
      const { runCallCommand } = await import('./call.ts')
      setExitStatus(await runCallCommand(project, api, command.optsWithGlobals()))
    })
}
