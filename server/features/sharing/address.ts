import { networkInterfaces } from 'node:os'

type NetworkInterfaces = Record<string, { address: string; family: string; internal: boolean }[] | undefined>

/**
 * Interface names of containers, virtual machines and tunnels on Linux, macOS and Windows. A phone cannot reach
 * these.
 */
const VIRTUAL_INTERFACE_PATTERN =
  /^(docker|br-|veth|virbr|vmnet|vbox|bridge|utun|tun|tap|wg|zt|ppp|tailscale)|vmware|virtualbox|vpn/i

const PRIVATE_ADDRESS_PATTERN = /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)/

/** Lists this machine's IPv4 addresses, most likely reachable from a phone first. */
export function listLanAddresses(interfaces: NetworkInterfaces = networkInterfaces()): string[] {
  return Object.entries(interfaces)
    .flatMap(([name, addresses = []]) =>
      addresses
        .filter(
          ({ family, internal, address }) => family === 'IPv4' && !internal && !/^169\.254\./.test(address),
        )
        .map(({ address }) => ({
          address,
          penalty:
            (VIRTUAL_INTERFACE_PATTERN.test(name) ? 2 : 0) + (PRIVATE_ADDRESS_PATTERN.test(address) ? 0 : 1),
        })),
    )
    .sort((a, b) => a.penalty - b.penalty)
    .map(({ address }) => address)
}
