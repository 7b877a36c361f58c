import { type Command, InvalidArgumentError } from 'commander'
import { formatErrorMessage } from '../../../protocol/errors/index.ts'
import type { SuiteShard } from '../../features/evaluation/cases/suite.ts'
import {
  collectModelOptions,
  createIntegerParser,
  PROJECT_ARGUMENT_HELP,
  parseNonEmpty,
  type SharedOptions,
} from '../options.ts'

export interface EvalCommandOptions extends SharedOptions {
  repeat?: number
  threshold?: number
  concurrency: number
  shard?: SuiteShard
  report?: string
  compare?: string
  replies?: string
  recordReplies?: string
  userModel?: string
  userBaseUrl?: string
}

function parseFraction(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text)
  if (value > 0 && value <= 1) return value
  throw new InvalidArgumentError(formatErrorMessage('option-fraction-invalid'))
}

function parseShard(text: string): SuiteShard {
  const [index = 0, count = 0] =
    text
      .match(/^(\d+)\/(\d+)$/)
      ?.slice(1)
      .map(Number) ?? []
  if (index >= 1 && index <= count) return { index, count }
  throw new InvalidArgumentError(formatErrorMessage('option-shard-invalid'))
}

export function addEvalCommand(program: Command, setExitStatus: (status: number) => void): void {
  const command = program.command('eval')
  const getModelOptions = collectModelOptions(command)
  command
    .description('run case files, on one model or, with --model repeated, on several')
    .argument('<project>', PROJECT_ARGUMENT_HELP)
    .argument('<cases...>', "case files in YAML or JSON, WeChat's intent files, or directories of them")
    .option('--repeat <n>', "attempts per case (default: the case's own, or 1)", createIntegerParser(1, 1000))
    .option(
      '--threshold <fraction>',
      "fraction of attempts that must pass (default: the case's own, or 1)",
      parseFraction,
    )
    .option(
      '--concurrency <n>',
      'concurrent attempts; reduced while the model returns HTTP 429',
      createIntegerParser(1, 256),
      8,
    )
    .option(
      '--user-model <model>',
      "simulates the user of WeChat's intent files (default: the evaluated model)",
      parseNonEmpty,
    )
    .option(
      '--user-base-url <url>',
      "the base URL of --user-model (default: that of the same provider's --model)",
      parseNonEmpty,
    )
    .option('--shard <I/N>', 'run only every Nth case, starting at the Ith', parseShard)
    .option('--report <dir>', "write the reports and each failure's recording here", parseNonEmpty)
    .option(
      '--compare <file|dir>',
      "compare with an earlier run (default: the one in --report's directory)",
      parseNonEmpty,
    )
    .option('--record-replies <file>', "record the models' replies", parseNonEmpty)
    .option('--replies <file>', 'use recorded replies instead of a model', parseNonEmpty)
    .action(async (project, cases) => {
      const { runEvalCommand } = await import('./eval.ts')
      setExitStatus(await runEvalCommand(project, cases, getModelOptions(), command.optsWithGlobals()))
    })
}
