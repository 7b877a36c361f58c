import { Option } from 'commander'
import type { Project } from '../../project/project.ts'
import { createIntegerParser } from '../options.ts'
import { printError } from '../output.ts'
import type { DebugServer } from './server.ts'

/** Node's default inspector port. */
const DEFAULT_INSPECT_PORT = 9229

let server: DebugServer | undefined
let shouldWaitForDevTools = false

export const createInspectOption = () =>
  new Option(
    '--inspect [port]',
    `debug project code in Chrome DevTools, with no timeouts (default port: ${DEFAULT_INSPECT_PORT})`,
  ).argParser(createIntegerParser(0, 65_535))

/** The argument after a bare `--inspect` is its port only if it is numeric, so that a project path may follow. */
export const joinInspectPort = (argv: string[]): string[] =>
  argv.map((arg, index) =>
    arg === '--inspect' && !/^\d+$/.test(argv[index + 1] ?? '') ? `${arg}=${DEFAULT_INSPECT_PORT}` : arg,
  )

export async function startDebugServer(port: number, waitsForDevTools: boolean): Promise<void> {
  const { DebugServer } = await import('./server.ts')
  server = new DebugServer()
  shouldWaitForDevTools = waitsForDevTools
  await server.listen(port)
}

/** Under `--inspect`, exposes the project to DevTools. Short-lived commands wait until the debugger attaches. */
export async function exposeToDevTools(load: () => Promise<Project>): Promise<void> {
  if (!server) return
  server.setProjectLoader(load)
  printError(
    `Debugger listening on ws://${server.address}\nPaste this into Chrome's address bar:\n${server.url}`,
  )
  if (!shouldWaitForDevTools) return
  printError('Waiting for the debugger…')
  await server.waitForDebugger()
}

export const stopDebugServer = async (): Promise<void> => server?.close()
