import { type Command, Option } from 'commander'
import { createInspectOption } from '../debugger/inspect.ts'
import {
  createIntegerParser,
  PROJECT_ARGUMENT_HELP,
  parseConversationName,
  parseNonEmpty,
} from '../options.ts'

export function addServeCommand(program: Command, setExitStatus: (status: number) => void): void {
  program
    .argument(
      '[project]',
      `${PROJECT_ARGUMENT_HELP} (default: the working directory if it is one, else the examples)`,
    )
    .option(
      '--port <number>',
      'the port, or 0 for any (default: the first free from 7160)',
      createIntegerParser(0, 65_535),
    )
    .option(
      '--conversation <id>',
      'open this conversation, such as one from mpsim chat',
      parseConversationName,
    )
    .option(
      '--host <address>',
      'the address to bind (default: 127.0.0.1, or all with --share)',
      parseNonEmpty,
    )
    .option('--share', 'admit guests from your network, by a link and a QR code')
    .addOption(
      new Option(
        '--share-network <mode>',
        "whether guests' chats may use the network (default: off)",
      ).choices(['live', 'off']),
    )
    .option(
      '--share-tokens <number>',
      'model tokens for all guests together (default: 5000000)',
      createIntegerParser(0, Number.MAX_SAFE_INTEGER),
    )
    .option('--no-open', 'do not open a browser')
    .addOption(createInspectOption())
    .action(async (project, options) => {
      const { runServeCommand } = await import('./serve.ts')
      setExitStatus(await runServeCommand(project, options))
    })
}
