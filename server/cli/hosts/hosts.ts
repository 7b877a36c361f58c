import { MpsimError } from '../../../protocol/errors/index.ts'
import { escapeTerminalText } from '../format.ts'
import type { SharedOptions } from '../options.ts'
import { printError, printJson, printLine } from '../output.ts'
import { loadCommandSetup } from '../setup.ts'

/** Prints the project's allowed hosts, after deleting `options.revoke` from them. */
export async function runHostsCommand(
  path: string,
  options: SharedOptions & { revoke?: string },
): Promise<void> {
  const { consent } = await loadCommandSetup(path, options)
  const { revoke } = options
  const { allowed } = await consent.listDecisions()
  if (revoke !== undefined) {
    if (!allowed.includes(revoke)) throw new MpsimError('host-not-allowed', { host: revoke, allowed })
    await consent.revokeHost(revoke)
  }
  const hosts = allowed.filter((host) => host !== revoke)
  if (options.json) printJson({ hosts })
  else if (hosts.length > 0) printLine(escapeTerminalText(hosts.join('\n')))
  else printError('No private host is allowed for this project.')
}
