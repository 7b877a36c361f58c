import { type Command, InvalidArgumentError } from 'commander'
import { formatErrorMessage } from '../../../protocol/errors/index.ts'
import { parseNonEmpty } from '../options.ts'

/** The name is used in paths and identifiers. Windows forbids device names for directories. */
function parseSkillName(text: string): string {
  if (/^(con|prn|aux|nul|com\d|lpt\d)$/i.test(text))
    throw new InvalidArgumentError(formatErrorMessage('skill-name-reserved'))
  if (/^[a-z][\w-]{0,39}$/i.test(text)) return text
  throw new InvalidArgumentError(formatErrorMessage('skill-name-invalid'))
}

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description('write a small working skill into a new or existing project, and overwrite nothing')
    .argument('[dir]', "the project's directory", parseNonEmpty, '.')
    .option('--name <skill>', "the skill's name", parseSkillName, 'books')
    .option('--json', 'print only JSON on standard output')
    .action(async (directory, _options, command) => {
      const { runInitCommand } = await import('./init.ts')
      runInitCommand(directory, command.optsWithGlobals())
    })
}
