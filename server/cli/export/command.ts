import type { Command } from 'commander'
import { parseNonEmpty } from '../options.ts'

export function addExportCommand(program: Command, setExitStatus: (status: number) => void): void {
  const command = program.command('export')
  command
    .description('create one HTML file that plays a recording, with no network')
    .argument('<file>', 'a recording')
    .option('-o, --out <file>', 'the file to write (default: demo.html, unless that exists)', parseNonEmpty)
    .option(
      '--redact <text>',
      'redact every occurrence of this text (repeatable)',
      (text, previous: string[] = []) => [...previous, parseNonEmpty(text)],
    )
    .option(
      '--no-browser',
      'skip the layout of cards and pages; content that a stylesheet hides stays in the file',
    )
    .action(async (file) => {
      const { runExportCommand } = await import('./export.ts')
      setExitStatus(await runExportCommand(file, command.optsWithGlobals()))
    })
}
