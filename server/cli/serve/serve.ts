import { resolve } from 'node:path'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { ReloadFailure } from '../../../protocol/wire.ts'
import { isLoopback } from '../../http/access/access.ts'
import type { Server } from '../../http/server.ts'
import { examplesPath } from '../../install.ts'
import { isMiniProgram } from '../../project/load.ts'
import { getDataDirectory } from '../../store/data-directory.ts'
import {
  escapeTerminalText,
  formatCountedNoun,
  formatDiagnostic,
  styleTerminalText,
  truncateLine,
} from '../format.ts'
import { limitHeapGrowth } from '../heap.ts'
import type { SharedOptions } from '../options.ts'
import { EXIT_STATUS, printError, printJson, printLine } from '../output.ts'
import { type CommandSetup, loadCommandSetup, printDiagnosticSummary } from '../setup.ts'
import { onQuit } from '../signals.ts'

interface ServeCommandOptions extends SharedOptions {
  port?: number
  host?: string
  open: boolean
  conversation?: string
  share?: boolean
  shareNetwork?: 'live' | 'off'
  shareTokens?: number
}

function printServerBanner(
  { url, models }: Server,
  { project, network, backend }: CommandSetup,
  host: string,
): void {
  const skills = project.skills.map(({ name }) => name)
  const apis = project.skills.flatMap((skill) => skill.apis)
  const model = models.model.id === 'offline' ? 'offline (not an LLM)' : models.model.id
  const printRow = (label: string, text: string) =>
    printLine(`  ${styleTerminalText('dim', label.padEnd(9))}${escapeTerminalText(text)}`)
  printLine(
    `\n  ${styleTerminalText('bold', truncateLine(project.name))}  ${styleTerminalText('dim', project.root)}\n`,
  )
  printRow('Skills', `${skills.join(', ') || 'none'} (${formatCountedNoun(apis.length, 'atomic interface')})`)
  printRow('Model', model)
  printRow(
    'Profile',
    `${project.config.profile}, network ${Array.isArray(network) ? 'off, except --allow' : network}`,
  )
  if (backend.environment) printRow('Backend', backend.environment)
  if (!isLoopback(host)) printRow('Access', `bound to ${host}, unencrypted: keep the URL private`)
  printLine(`\n  ${styleTerminalText(['green', 'bold'], url)}\n`)
  printDiagnosticSummary(project.diagnostics, 'The browser lists them all.')
}

function printReloadFailure({ diagnostic, frame }: ReloadFailure): void {
  const lines = frame.map(
    ({ line, text }) => `${line === diagnostic.line ? '>' : ' '}${String(line).padStart(4)} │ ${text}`,
  )
  printError(formatDiagnostic(diagnostic, process.stderr).trimEnd())
  printError(escapeTerminalText([...lines, 'The last version that worked is still running.\n'].join('\n')))
}

/** Ignores failures, since `url` has already been printed. */
function openBrowser(url: string): void {
  import('open')
    .then(({ default: open }) => open(url))
    .then((child) => child.on('error', () => {}))
    .catch(() => {})
}

export async function runServeCommand(
  path: string | undefined,
  options: ServeCommandOptions,
): Promise<number> {
  const { share, shareNetwork, shareTokens: tokens, port, model, baseUrl } = options
  if (!share && (shareNetwork ?? tokens) !== undefined)
    throw new MpsimError('option-required', {
      option: shareNetwork ? '--share-network' : '--share-tokens',
      required: '--share',
    })
  const { host = '127.0.0.1' } = options
  // Guests get a separate port, since their cameras can see the owner's URL beside the QR code.
  const guestHost = share && !options.host ? '0.0.0.0' : undefined
  const projectDirectory = path ?? (isMiniProgram(process.cwd()) ? '.' : examplesPath)
  const [setup, { startServer }] = await Promise.all([
    loadCommandSetup(projectDirectory, options),
    import('../../http/server.ts'),
  ])
  const server = await startServer({
    ...setup,
    host,
    guestHost,
    allowRules: options.allow,
    port,
    model,
    baseUrl,
    dataDir: getDataDirectory(options.dataDir),
    watch: options.config ? [resolve(options.config)] : [resolve(projectDirectory, 'mpsim.config.json')],
    onReloadFailure: printReloadFailure,
    share: share ? { network: shareNetwork, limits: tokens === undefined ? {} : { tokens } } : undefined,
  })
  if (options.conversation) {
    const { store } = server.sessions.options
    if (!store?.hasConversation(options.conversation, setup.project.root)) {
      await server.close()
      throw new MpsimError('conversation-not-found', { id: options.conversation })
    }
    server.url += `&conversation=${encodeURIComponent(options.conversation)}`
  }
  const quitRequested = new Promise<void>(onQuit)
  const { guests } = server
  const shareModule = guests && (await import('./share.ts'))
  const links =
    (guests && shareModule?.buildGuestLinks(guestHost ?? host, server.guestPort, guests.token)) ?? []

  if (options.json) {
    const { skills, diagnostics } = setup.project
    printJson({
      url: server.url,
      guestUrl: links[0],
      model: server.models.model.id,
      skills: skills.map(({ name, apis }) => ({ name, apis: apis.map((api) => api.name) })),
      diagnostics,
    })
  } else {
    printServerBanner(server, setup, host)
    if (guests) shareModule?.printGuestLinks(links, guests)
  }
  if (server.models.warning) printError(escapeTerminalText(server.models.warning))
  if (options.open && process.stdout.isTTY && !process.env.CI) openBrowser(server.url)

  limitHeapGrowth()
  await quitRequested
  await server.close()
  return EXIT_STATUS.success
}
