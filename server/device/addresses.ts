import { BlockList, isIP, isIPv6 } from 'node:net'
import { networkInterfaces } from 'node:os'

const getFamily = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4')

/** An IPv4 range also matches its NAT64 form. `BlockList` itself matches the IPv4-mapped form. */
function createBlockList(...ranges: string[]): BlockList {
  const list = new BlockList()
  for (const range of ranges) {
    const [address = '', prefix] = range.split('/')
    list.addSubnet(address, Number(prefix), getFamily(address))
    if (!isIPv6(address)) list.addSubnet(`64:ff9b::${address}`, 96 + Number(prefix), 'ipv6')
  }
  return list
}

/** Cloud hosts keep their credentials here. The last two are Alibaba's and Amazon's, outside the usual ranges. */
const LINK_LOCAL = createBlockList('169.254.0.0/16', 'fe80::/10', '100.100.100.200/32', 'fd00:ec2::254/128')

/** Ranges that are not routed on the internet, and deprecated IPv6 forms that embed an IPv4 address. */
const PRIVATE = createBlockList(
  ...['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.0.0.0/24', '192.168.0.0/16', '198.18.0.0/15'],
  ...['224.0.0.0/3', '::/96', '::ffff:0:0:0/96', '64:ff9b:1::/48', '2002::/16', 'fc00::/7', 'fec0::/10'],
  'ff00::/8',
)

/** Default ranges from which Clash, mihomo and sing-box answer every DNS query in fake-IP mode. */
const FAKE_IP = createBlockList('198.18.0.0/15', 'fdfe:dcba:9876::/64', 'fc00::/18')

/** A single label, or a suffix that public DNS does not delegate. */
const LOCAL_HOSTNAME =
  /^[^.]+\.?$|\.(localhost|localdomain|local|lan|home|corp|internal|intranet|test|arpa)\.?$/i

function createLocalMachineList(): BlockList {
  const list = createBlockList('127.0.0.0/8', '0.0.0.0/8', '::/127')
  for (const localInterface of Object.values(networkInterfaces()).flat()) {
    if (localInterface) list.addAddress(localInterface.address, getFamily(localInterface.address))
  }
  return list
}

const hasAddress = (list: BlockList, address: string) =>
  list.check(address.replace(/%.*/, ''), getFamily(address))

/** Why project code may never connect to `address` and `port`, whatever the user allows. */
export function getAddressError(
  address: string,
  port: number,
  ownPorts: readonly number[],
): string | undefined {
  if (hasAddress(LINK_LOCAL, address)) return `${address} is a link-local address`
  if (ownPorts.includes(port) && hasAddress(createLocalMachineList(), address))
    return `port ${port} is mpsim's own`
}

/** Whether `address`, to which `hostname` resolved, belongs to this machine or to a private network. */
export function isPrivateAddress(address: string, hostname: string): boolean {
  if (hasAddress(createLocalMachineList(), address)) return true
  // A fake IP stands for the name, which the proxy resolves again.
  if (!isIP(hostname) && hasAddress(FAKE_IP, address)) return LOCAL_HOSTNAME.test(hostname)
  return hasAddress(PRIVATE, address)
}

export interface NetworkEndpoint {
  /** A name or an IP address, without the brackets of IPv6. */
  hostname: string
  port: number
  /** `host:port`, as a URL writes it but always with the port. Consent is stored under this key. */
  host: string
}

export function toEndpoint(url: string | URL): NetworkEndpoint {
  const { hostname, port: explicitPort, protocol } = new URL(url)
  const port = Number(explicitPort || (/^(https|wss):$/.test(protocol) ? 443 : 80))
  return { hostname: hostname.replace(/^\[|\]$/g, ''), port, host: `${hostname}:${port}` }
}
