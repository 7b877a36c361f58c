import { Argument, type Command } from 'commander'
import { parseNonEmpty } from '../options.ts'

export function addChatsCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .command('chats')
    .description('list the stored chats of every project with their sizes, or delete some')
    .addArgument(new Argument('[action]').choices(['list', 'delete']).default('list'))
    .argument('[ids...]', 'the chats to delete')
    .option(
      '--project <dir>',
      'only chats of projects in this directory, which need not exist',
      parseNonEmpty,
    )
    .option('--all', 'delete every listed chat')
    .option('--yes', 'do not ask for confirmation of --all')
    .option(
      '--data-dir <dir>',
      'where chats, settings and keys are stored (or MPSIM_DATA_DIR)',
      parseNonEmpty,
    )
    .option('--json', 'print only JSON on standard output')
    .action(async (action, ids, _options, command) => {
      const { runChatsCommand } = await import('./chats.ts')
      setExitStatus(await runChatsCommand(action, ids, command.optsWithGlobals()))
    })
}
