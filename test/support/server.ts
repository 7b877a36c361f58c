import { onTestFinished, vi } from 'vitest'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import { type ServerOptions, startServer } from '../../server/http/server.ts'
import { PROVIDERS } from '../../server/models/providers.ts'
import { loadProject } from '../../server/project/load.ts'
import { writeProject } from './project.ts'

export type ServeOptions = Partial<Omit<ServerOptions, 'project'>> & {
  config?: string
  profile?: ProfileName
  skills?: string[]
}

export function unsetApiKeys(): void {
  for (const { keyVariable } of Object.values(PROVIDERS)) if (keyVariable) vi.stubEnv(keyVariable, undefined)
}

/** Serves a project until the test ends: on a free port, with a new data directory, no network and no API keys. */
export async function serveProject(
  projectPath: string,
  { config, profile, skills, ...overrides }: ServeOptions = {},
) {
  unsetApiKeys()
  const options = { network: 'off' as const, port: 0, dataDir: writeProject({}), ...overrides }
  const reload = () => loadProject(projectPath, { config, profile, skills, dataDir: options.dataDir })
  const start = async (port: number) => startServer({ ...options, port, reload, project: await reload() })
  let server = await start(options.port)
  let closing: Promise<void> | undefined

  function close() {
    closing ??= server.close()
    return closing
  }

  /** Restarts on the same port and data directory, and reloads the project. */
  async function restart() {
    await close()
    server = await start(server.port)
    closing = undefined
  }

  onTestFinished(close)
  return {
    url: server.url,
    dataDir: options.dataDir,
    sessions: () => server.sessions,
    guests: server.guests,
    guestPort: server.guestPort,
    watching: server.watching,
    close,
    restart,
  }
}
