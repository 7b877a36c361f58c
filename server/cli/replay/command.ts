import type { Command } from 'commander'
import { createRecordedProjectOption } from '../options.ts'

export function addReplayCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .command('replay')
    .description('run the current code against a recording, with no model and no network')
    .argument('<file>', 'a recording')
    .addOption(createRecordedProjectOption())
    .action(async (file, _options, command) => {
      const { runReplayCommand } = await import('./replay.ts')
      setExitStatus(await runReplayCommand(file, command.optsWithGlobals()))
    })
}
