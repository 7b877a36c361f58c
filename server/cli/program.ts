import { Command, type CommanderError } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { MpsimError } from '../../protocol/errors/index.ts'
import { startSandbox } from '../../sandbox/host/process.ts'
import { addCallCommand } from './call/command.ts'
import { addChatCommand } from './chat/command.ts'
import { addChatsCommand } from './chats/command.ts'
import { addCheckCommand } from './check/command.ts'
import { joinInspectPort, startDebugServer, stopDebugServer } from './debugger/inspect.ts'
import { addEvalCommand } from './eval/command.ts'
import { addExportCommand } from './export/command.ts'
import { addHostsCommand } from './hosts/command.ts'
import { addInitCommand } from './init/command.ts'
import { addSharedOptions, joinAllowArguments, type SharedOptions } from './options.ts'
import { EXIT_STATUS } from './output.ts'
import { addReplayCommand } from './replay/command.ts'
import { addSampleCommand } from './sample/command.ts'
import { addServeCommand } from './serve/command.ts'

const ARGUMENT_COUNT_ERROR_CODES = ['commander.missingArgument', 'commander.excessArguments']

function createUsageError(command: Command, cause: CommanderError): MpsimError {
  const hasExcessArguments = cause.code === 'commander.excessArguments'
  // A mistyped command is parsed as the project to serve.
  if (!command.parent) {
    const commands = command.commands.map((subcommand) => subcommand.name())
    return new MpsimError('command-unknown', { name: command.args[0], commands, hasExcessArguments })
  }
  const usage = command.createHelp().commandUsage(command)
  return new MpsimError('argument-count-invalid', { cause, usage, hasExcessArguments })
}

/** Adds a usage hint to Commander's errors about the argument count. */
function addUsageHints(command: Command): void {
  command.exitOverride((error) => {
    throw ARGUMENT_COUNT_ERROR_CODES.includes(error.code) ? createUsageError(command, error) : error
  })
}

const EPILOGUE = `
Examples:
  mpsim ./my-mini-program
  mpsim chat ./my-mini-program -m "来杯拿铁" --tap 拿铁
  mpsim call ./my-mini-program searchDrinks --args '{"keyword":"拿铁"}'

Exit status: 0 success, 1 the project or call failed, 2 mpsim could not run the command.`

/** Each command's module is imported only when it runs, while the sandbox process starts. */
export async function runCliProgram(argv: string[]): Promise<number> {
  let status: number = EXIT_STATUS.success

  const program: Command = new Command('mpsim')
    .description("Simulates WeChat's Mini Program AI mode. With no command, serves the chat to a browser.")
    .version(manifest.version)
    .configureOutput({ outputError() {} })
    .enablePositionalOptions()
    .addHelpText('after', EPILOGUE)
    .hook('preAction', async (_program, command) => {
      // These have no model or several, and may never need a sandbox.
      if (['init', 'chats', 'check', 'eval', 'export', 'hosts', 'sample'].includes(command.name())) return
      const { model = 'offline', baseUrl, inspect } = command.optsWithGlobals<SharedOptions>()
      if (baseUrl && model === 'offline')
        throw new MpsimError('option-required', { option: '--base-url', required: '--model PROVIDER/MODEL' })
      if (inspect !== undefined) await startDebugServer(inspect, command !== program)
      await startSandbox()
    })

  const setExitStatus = (exitStatus: number) => {
    status = exitStatus
  }
  addServeCommand(program, setExitStatus)
  addChatCommand(program, setExitStatus)
  addCallCommand(program, setExitStatus)
  addCheckCommand(program, setExitStatus)
  addEvalCommand(program, setExitStatus)
  addSampleCommand(program, setExitStatus)
  addExportCommand(program, setExitStatus)
  addReplayCommand(program, setExitStatus)
  addHostsCommand(program, setExitStatus)

  for (const command of [program, ...program.commands]) addSharedOptions(command)
  // These load no project, so they take none of the shared options.
  addInitCommand(program)
  addChatsCommand(program, setExitStatus)
  for (const command of [program, ...program.commands]) addUsageHints(command)
  await program
    .parseAsync(joinInspectPort(joinAllowArguments(argv)), { from: 'user' })
    .finally(stopDebugServer)
  return status
}
