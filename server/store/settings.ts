import { join } from 'node:path'
import * as z from 'zod'
import { MpsimError } from '../../protocol/errors/index.ts'
import { createPrivateDirectory, readPrivateFile, writePrivateFile } from './data-directory.ts'
import { acquireLease } from './leases.ts'

const FILE_NAME = 'allowed-hosts.json'
const LEASE_TIMEOUT_MS = 5000

/** For each project's root directory, the private `host:port` pairs that the user has allowed. */
const fileSchema = z.object({ version: z.literal(1), projects: z.record(z.string(), z.array(z.string())) })

const readProjects = (dataDir: string) =>
  readPrivateFile(join(dataDir, FILE_NAME), fileSchema)?.projects ?? {}

/** Reads the file on each call, so that a revocation by another process applies to the next request. */
export const readAllowedHosts = (dataDir: string, projectRoot: string): string[] =>
  readProjects(dataDir)[projectRoot] ?? []

export function setHostAllowed(dataDir: string, projectRoot: string, host: string, allowed: boolean): void {
  if (readAllowedHosts(dataDir, projectRoot).includes(host) === allowed) return
  createPrivateDirectory(dataDir)
  // Without the lease, a concurrent write could restore a revoked host.
  const release = acquireLease(dataDir, FILE_NAME, LEASE_TIMEOUT_MS)
  if (!release) throw new MpsimError('settings-locked', { file: FILE_NAME })
  try {
    const { [projectRoot]: previous = [], ...projects } = readProjects(dataDir)
    const hosts = previous.filter((other) => other !== host).concat(allowed ? host : [])
    if (hosts.length > 0) projects[projectRoot] = hosts
    writePrivateFile(join(dataDir, FILE_NAME), { version: 1, projects })
  } finally {
    release()
  }
}

const Settings = z.object({
  version: z.literal(1),
  model: z.string().default('offline'),
  providers: z
    .record(
      z.string(),
      z.object({
        baseUrl: z.string().optional(),
        /** Keyed by the base URL that each was entered for, so that a key is never sent to a changed URL. */
        keys: z.record(z.string(), z.string()).default({}),
      }),
    )
    .default({}),
})

/** User-level settings. A project cannot set them. */
export type Settings = z.infer<typeof Settings>

const SETTINGS_FILE = 'settings.json'

export const readSettings = (dataDir?: string): Settings =>
  (dataDir && readPrivateFile(join(dataDir, SETTINGS_FILE), Settings)) || {
    version: 1,
    model: 'offline',
    providers: {},
  }

export const writeSettings = (dataDir: string, settings: Settings): void =>
  writePrivateFile(join(dataDir, SETTINGS_FILE), settings)
