import { resolve } from 'node:path'
import { type Diagnostic, listGuessDiagnostics } from '../../protocol/diagnostics/index.ts'
import { NetworkConsent } from '../device/consent.ts'
import { type BackendChoice, getEnvironmentError, parseLoginCode } from '../device/environments.ts'
import type { NetworkSetting } from '../device/network.ts'
import { loadProject } from '../project/load.ts'
import type { Project } from '../project/project.ts'
import { getDataDirectory } from '../store/data-directory.ts'
import { exposeToDevTools } from './debugger/inspect.ts'
import { formatCountedNoun, formatDiagnostic, styleTerminalText } from './format.ts'
import type { SharedOptions } from './options.ts'
import { printError } from './output.ts'
import { attachTerminalConsent } from './terminal-consent.ts'

export interface CommandSetup {
  project: Project
  reload(): Promise<Project>
  network: NetworkSetting
  consent: NetworkConsent
  backend: BackendChoice
  timeoutMs?: number
  answers?: SharedOptions['answer']
}

/** Resolves the network setting and backend from `options` and the project's config. */
export function resolveNetworkOptions(
  { config }: Project,
  options: SharedOptions,
): Pick<CommandSetup, 'network' | 'backend'> {
  const environmentError = options.env && getEnvironmentError(config.environments, options.env)
  if (environmentError) throw environmentError
  const mode = options.network ?? config.network ?? 'public'
  return {
    network: mode === 'off' ? (options.allow ?? mode) : mode,
    backend: { environment: options.env, loginCode: options.loginCode && parseLoginCode(options.loginCode) },
  }
}

/** Loads the project at `path` and the settings that a command needs to start a conversation. */
export async function loadCommandSetup(path: string, options: SharedOptions): Promise<CommandSetup> {
  const { config, profile, skill: skills, timeout: timeoutMs } = options
  const sourceMaps = options.inspect !== undefined
  const directories = {
    knowledge: options.knowledge && resolve(options.knowledge),
    dataDir: getDataDirectory(options.dataDir),
  }
  const reloadProject = () =>
    loadProject(resolve(path), {
      config: config && resolve(config),
      profile,
      skills,
      sourceMaps,
      ...directories,
    })
  const project = await reloadProject()
  const networkOptions = resolveNetworkOptions(project, options)
  const consent = new NetworkConsent({
    projectRoot: project.root,
    dataDir: directories.dataDir,
    allowRules: options.allow,
  })
  // Piped input comes from a script, and cannot give consent.
  if (process.stderr.isTTY && process.stdin.isTTY && !process.env.CI)
    attachTerminalConsent(consent, { input: process.stdin, output: process.stderr })
  await exposeToDevTools(reloadProject)
  return { project, reload: reloadProject, ...networkOptions, consent, timeoutMs, answers: options.answer }
}

const MAX_LISTED_ERRORS = 3

/** Prints the first errors in full, then the totals. `hint` says where to find the remaining diagnostics. */
export function printDiagnosticSummary(diagnostics: Diagnostic[], hint: string): void {
  const filterBySeverity = (severity: string) =>
    diagnostics.filter((diagnostic) => diagnostic.severity === severity)
  for (const guess of listGuessDiagnostics(diagnostics)) printError(formatDiagnostic(guess, process.stderr))
  const listedErrors = filterBySeverity('error').slice(0, MAX_LISTED_ERRORS)
  for (const diagnostic of listedErrors) printError(formatDiagnostic(diagnostic, process.stderr))
  const severities = ['error', 'warning'].filter((severity) => filterBySeverity(severity).length > 0)
  if (filterBySeverity('error').length + filterBySeverity('warning').length === listedErrors.length) return
  const totals = severities
    .map((severity) => formatCountedNoun(filterBySeverity(severity).length, severity))
    .join(' and ')
  printError(styleTerminalText('dim', `The project has ${totals}. ${hint}\n`, process.stderr))
}
