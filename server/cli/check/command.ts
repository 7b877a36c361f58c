import type { Command } from 'commander'
import { PROJECT_ARGUMENT_HELP } from '../options.ts'

export function addCheckCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .command('check')
    .description('find what the platform rejects, and what misleads a model')
    .argument('<project>', PROJECT_ARGUMENT_HELP)
    .option('--run', 'also call every interface, mount every card and open every page that they lead to')
    .option(
      '--sheet <file>',
      'with --run: where to save the PNG of all cards (default: a temporary directory)',
    )
    .option('--no-browser', 'with --run: skip the layout checks, which need a browser')
    .action(async (project, _options, command) => {
      const { runCheckCommand } = await import('./check.ts')
      setExitStatus(await runCheckCommand(project, command.optsWithGlobals()))
    })
}
