import type { Command } from 'commander'
import { PROJECT_ARGUMENT_HELP, parseNonEmpty } from '../options.ts'
import { EXIT_STATUS } from '../output.ts'

export function addHostsCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .command('hosts')
    .description('list or revoke the private hosts that you have allowed a project to reach')
    .argument('<project>', PROJECT_ARGUMENT_HELP)
    .option('--revoke <host:port>', 'ask again before the next request to this host', parseNonEmpty)
    .action(async (project, _options, command) => {
      await (await import('./hosts.ts')).runHostsCommand(project, command.optsWithGlobals())
      setExitStatus(EXIT_STATUS.success)
    })
}
