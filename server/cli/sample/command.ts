import type { Command } from 'commander'
import { MAX_SAMPLE_COUNT } from '../../../protocol/features/sampling/sampling.ts'
import { collectModelOptions, createIntegerParser, createRecordedProjectOption } from '../options.ts'

export function addSampleCommand(program: Command, setExitStatus: (status: number) => void): void {
  const command = program.command('sample')
  const getModelOptions = collectModelOptions(command)
  command
    .description("sample one recorded model step repeatedly, against the project's current files")
    .argument('<file>', 'a recording')
    .option('-n, --samples <number>', 'samples per model', createIntegerParser(1, MAX_SAMPLE_COUNT), 20)
    .option(
      '--step <number>',
      'the model step, counted from 1 (default: the first of the last turn)',
      createIntegerParser(1, 1_000_000),
    )
    .addOption(createRecordedProjectOption())
    .option(
      '--concurrency <number>',
      'concurrent requests per model (default: 4)',
      createIntegerParser(1, 64),
    )
    .addHelpText('after', '\n--model can be repeated. Without it, the recorded model is used.')
    .action(async (file) => {
      const { runSampleCommand } = await import('./sample.ts')
      setExitStatus(await runSampleCommand(file, getModelOptions(), command.optsWithGlobals()))
    })
}
