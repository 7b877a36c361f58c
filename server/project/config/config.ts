import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { DEFAULT_DEVICE } from '../../../protocol/wx/device.ts'
import { type JsonField, parseJsonFile } from '../json/file.ts'
import type { ProjectLocation } from '../location.ts'
import { assertNoExternalLink, getRelativePath } from '../paths.ts'
import { type ProjectConfig, ProjectError } from '../project.ts'
import { readSourceFile, readSourceInRoots } from '../snapshot.ts'
import type { RawConfig } from './schema.ts'

const CONFIG_FILE = 'mpsim.config.json'
const MAX_REPORTED_ISSUES = 50

/** The path of the existing config file, or else the default path for a new one. */
export function getConfigPath({ directory, root }: ProjectLocation, explicitPath?: string): string {
  if (explicitPath) return resolve(explicitPath)
  return (
    [directory, root].map((candidate) => join(candidate, CONFIG_FILE)).find(existsSync) ??
    join(directory, CONFIG_FILE)
  )
}

/** Throws a `ProjectError` for an invalid config, since ignoring it might turn the network back on. */
export async function readConfig(
  location: ProjectLocation,
  explicitPath: string | undefined,
  diagnostics: Diagnostic[],
): Promise<RawConfig & { json?: JsonField }> {
  const path = getConfigPath(location, explicitPath)
  if (!explicitPath && !existsSync(path)) return {}
  const file = explicitPath ?? getRelativePath(location.root, path)
  if (explicitPath) assertNoExternalLink(path)
  const configDiagnostics: Diagnostic[] = []
  const source = explicitPath
    ? readSourceFile(path, file)
    : readSourceInRoots([location.directory, location.root], path, file)
  const json = parseJsonFile(file, source, configDiagnostics)
  if (!json) throw new ProjectError(configDiagnostics)

  const { CONFIG_VERSION, validateConfig } = await import('./schema.ts')
  const { reportUnknownKeys } = await import('./unknown-keys.ts')
  const version = json.at('version')
  if (typeof version.value === 'number' && version.value > CONFIG_VERSION) {
    const message = `${file} is version ${version.value}, and this mpsim reads version ${CONFIG_VERSION}. Update mpsim.`
    throw new ProjectError([createDiagnostic('config-invalid', message, version.location)])
  }
  reportUnknownKeys(json)
  const misspellings = configDiagnostics.filter(({ code }) => code === 'config-invalid')
  if (misspellings.length) throw new ProjectError(misspellings.slice(0, MAX_REPORTED_ISSUES))
  const { data, error } = validateConfig(json.value)
  if (error) {
    for (const issue of error.issues.slice(0, MAX_REPORTED_ISSUES)) {
      const field = json.at(...(issue.path as (string | number)[]))
      field.report('config-invalid', `${field.label || file} cannot be used. ${issue.message}.`)
    }
    throw new ProjectError(configDiagnostics.filter(({ severity }) => severity === 'error'))
  }

  if (data.network === 'live')
    json.at('network').report('config-ignored', 'A config can only turn the network off. Use --network live.')
  diagnostics.push(...configDiagnostics)
  return { ...data, json: parseJsonFile(file, source, diagnostics) }
}

export function applyConfigDefaults(rawConfig: RawConfig, appId = DEFAULT_DEVICE.appId): ProjectConfig {
  return {
    profile: rawConfig.profile ?? 'latest',
    storage: rawConfig.storage ?? {},
    device: { ...DEFAULT_DEVICE, appId, ...rawConfig.device },
    ...(rawConfig.network === 'off' && { network: 'off' }),
    mocks: rawConfig.mocks ?? [],
    answers: rawConfig.answers,
    environments: rawConfig.environments ?? {},
    skillLoading: rawConfig.skillLoading ?? 'auto',
    badArguments: rawConfig.badArguments ?? 'reject',
    cards: rawConfig.cards ?? 'always',
    maxSteps: rawConfig.maxSteps ?? 12,
  }
}
