import { renderUnicodeCompact } from 'uqr'
import { GUEST_PATH } from '../../../protocol/wire.ts'
import { listLanAddresses } from '../../features/sharing/address.ts'
import type { GuestRegistry } from '../../features/sharing/guest-registry.ts'
import { getLocalOrigin, isWildcard } from '../../http/server.ts'
import { styleTerminalText } from '../format.ts'
import { printLine } from '../output.ts'

/** Returns a guest link for each address of a server bound to `host`, most likely reachable first. */
export function buildGuestLinks(
  host: string,
  port: number,
  token: string,
  lan = listLanAddresses(),
): string[] {
  return (isWildcard(host) ? lan : [host]).map(
    (name) => `${getLocalOrigin(name, port)}${GUEST_PATH}?token=${token}`,
  )
}

export function printGuestLinks([link, ...others]: string[], { network, limits }: GuestRegistry): void {
  if (!link)
    return printLine(
      '  This machine is on no network, so there is no link for guests. Join one and start again.\n',
    )
  // The QR code draws its light modules, so a light terminal background would invert it.
  for (const line of renderUnicodeCompact(link, { border: 2 }).split('\n'))
    printLine(`  ${styleTerminalText(['bgBlack', 'whiteBright'], line)}`)
  printLine(
    `\n  For guests, until mpsim stops (network ${network}, ${limits.tokens.toLocaleString('en')} model tokens):`,
  )
  printLine(`  ${styleTerminalText(['cyan', 'bold'], link)}`)
  for (const other of others) printLine(styleTerminalText('dim', `  or ${other}`))
  printLine('')
}
