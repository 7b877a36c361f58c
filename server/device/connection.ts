import { promises as dns, lookup } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import { Agent, buildConnector, type Dispatcher } from 'undici'
import { getAddressError, isPrivateAddress, type NetworkEndpoint, toEndpoint } from './addresses.ts'
import { createConsentFailure, URL_NOT_ALLOWED } from './consent.ts'
import { WxFailure } from './failure.ts'

export { fetch } from 'undici'

/** Which addresses a connection may use. */
export interface AddressPolicy {
  ownPorts: readonly number[]
  allowsPrivate: boolean
}

function createForbiddenFailure(addresses: string[], port: number, ownPorts: readonly number[]) {
  const reason = addresses.map((address) => getAddressError(address, port, ownPorts)).find(Boolean)
  if (!reason) return
  const message = `Project code may not connect there: ${reason}.`
  return new WxFailure(URL_NOT_ALLOWED, { code: 'request-refused', message })
}

/**
 * Checks the very addresses that are connected to, so neither a redirect nor a second DNS answer gets past it.
 * An IP address needs no lookup, so for a refused one this throws the `WxFailure` itself.
 */
export function createCheckedLookup(endpoint: NetworkEndpoint, policy: AddressPolicy): LookupFunction {
  const { hostname, port, host } = endpoint
  function checkAddresses(addresses: string[]): WxFailure | undefined {
    const lacksConsent = !policy.allowsPrivate && addresses.some((it) => isPrivateAddress(it, hostname))
    const forbidden = createForbiddenFailure(addresses, port, policy.ownPorts)
    return forbidden ?? (lacksConsent ? createConsentFailure(host) : undefined)
  }

  const failure = isIP(hostname) ? checkAddresses([hostname]) : undefined
  if (failure) throw failure
  return (name, options, callback) =>
    lookup(name, options, (error, result, family) => {
      if (error) return callback(error, result, family)
      const addresses = typeof result === 'string' ? [result] : result.map(({ address }) => address)
      callback(checkAddresses(addresses) ?? null, result, family)
    })
}

/**
 * The private address of `endpoint` that the user would have to allow. This only decides whether to ask:
 * `createCheckedLookup` enforces the rule, and reports a failed lookup or a forbidden address.
 */
export async function findPrivateAddress({ hostname, port }: NetworkEndpoint, ownPorts: readonly number[]) {
  const addresses = (await dns.lookup(hostname, { all: true }).catch(() => [])).map((it) => it.address)
  if (createForbiddenFailure(addresses, port, ownPorts)) return
  return addresses.find((address) => isPrivateAddress(address, hostname))
}

export function createCheckedAgent(policy: AddressPolicy): Agent {
  return new Agent({
    connect(target, callback) {
      try {
        const endpoint = toEndpoint(`${target.protocol}//${target.host}`)
        buildConnector({ lookup: createCheckedLookup(endpoint, policy) })(target, callback)
      } catch (error) {
        callback(error as Error, null)
      }
    },
  })
}

/**
 * A dispatcher for one `fetch`, which sends its first request and each redirect through the agent that
 * `selectAgent` resolves with. `firstHeaders` are added to the first request alone, so no redirect carries them.
 */
export function createRequestDispatcher(
  selectAgent: (origin: string | URL, method: string) => Promise<Agent>,
  firstHeaders: Record<string, string> = {},
): Dispatcher {
  let addedHeaders = firstHeaders
  function dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const ownHeaders = Object.entries(options.headers ?? {}).filter(
      ([name]) => !Object.hasOwn(addedHeaders, name.toLowerCase()),
    )
    const headers = { ...Object.fromEntries(ownHeaders), ...addedHeaders }
    addedHeaders = {}
    selectAgent(options.origin ?? '', options.method)
      .then((agent) => agent.dispatch({ ...options, headers }, handler))
      .catch((error) => handler.onError?.(error))
    return true
  }
  // `fetch` calls no other method of its dispatcher.
  return { dispatch } as Dispatcher
}
