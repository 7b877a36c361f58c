import type { ModelFailureCause, ModelProtocol } from '../../protocol/events/reply.ts'
import { ModelError } from './model.ts'
import { PROVIDERS, type Provider, type ProviderQuirks } from './providers.ts'

export interface ModelOptions {
  /** `offline` or `PROVIDER/MODEL`. */
  model: string
  baseUrl?: string
  key?: string
}

/** The settings that determine a request's body. Contains no API key. */
export interface ModelTarget {
  /** `PROVIDER/MODEL`. */
  id: string
  /** The provider's own name for the model. */
  name: string
  quirks: ProviderQuirks
}

export interface ModelEndpoint extends ModelTarget {
  provider: Provider
  protocol: ModelProtocol
  baseUrl: string
  loopback: boolean
  key?: string
}

function throwConfigError(cause: ModelFailureCause, message: string): never {
  throw new ModelError('rejected', message, cause)
}

export const isLoopback = ({ hostname }: URL) =>
  /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\])$/.test(hostname)

function parseBaseUrl(text: string): URL {
  if (text.includes('ENV_ID'))
    throwConfigError(
      'url',
      `Replace ENV_ID in ${PROVIDERS.cloudbase?.baseUrl} by your environment's id, and give that as the base URL.`,
    )
  const url = URL.canParse(text) && new URL(text)
  if (!url || !/^https?:$/.test(url.protocol))
    throwConfigError(
      'url',
      'The base URL must start with http:// or https://, as in http://127.0.0.1:8080/v1.',
    )
  if (url.username || url.password || url.search)
    throwConfigError(
      'url',
      'The base URL cannot hold a user name, a password or a query. Give the key separately.',
    )
  return url
}

export const formatKeyInstructions = ({ keyVariable, keyHint }: Provider): string =>
  `${keyVariable ? `Set ${keyVariable}, or enter` : 'Enter'} a key in the chat's model picker.${keyHint ? ` ${keyHint}` : ''}`

const isPresetOrigin = (provider: Provider, url: URL) => url.origin === new URL(provider.baseUrl).origin

/** The environment's API key applies only to the provider's preset origin, or to a remote URL from `--base-url`. */
export function getEnvironmentKey(
  provider: Provider,
  baseUrl: string,
  { fromFlag = false, env = process.env } = {},
): string | undefined {
  if (!provider.keyVariable || !URL.canParse(baseUrl)) return undefined
  const url = new URL(baseUrl)
  if (isLoopback(url) || !(fromFlag || isPresetOrigin(provider, url))) return undefined
  return env[provider.keyVariable]?.trim() || undefined
}

export function splitModelId(id: string): { provider?: Provider; name: string } {
  const [, prefix = '', name = ''] = id.match(/^([^/]+)\/(\S.*)$/) ?? []
  return { provider: Object.hasOwn(PROVIDERS, prefix) ? PROVIDERS[prefix] : undefined, name }
}

/** OpenAI's current models reject tools on Chat Completions. Regional hosts are subdomains, such as `eu.`. */
const selectProtocol = ({ protocol }: Provider, { hostname }: URL): ModelProtocol =>
  protocol === 'openai' && /(^|\.)api\.openai\.com$/.test(hostname) ? 'responses' : protocol

export function resolveEndpoint({ model: id, baseUrl, key: explicitKey }: ModelOptions): ModelEndpoint {
  const { provider, name } = splitModelId(id)
  if (!provider)
    throwConfigError(
      'model',
      `Unknown model "${id}". Use offline, or PROVIDER/MODEL with one of: ${Object.keys(PROVIDERS).join(', ')}.`,
    )

  const url = parseBaseUrl(baseUrl || provider.baseUrl)
  const loopback = isLoopback(url)
  const usesPresetOrigin = isPresetOrigin(provider, url)
  const key = explicitKey?.trim() || getEnvironmentKey(provider, url.href)
  if (!key && usesPresetOrigin && provider.keyVariable)
    throwConfigError('key', `${provider.label} needs a key. ${formatKeyInstructions(provider)}`)
  if (key && /[^!-~]/.test(key))
    throwConfigError('key', 'The key holds a space or a character that no key has. Copy it again.')

  const quirks = { ...provider.quirks, cacheKey: provider.quirks.cacheKey && usesPresetOrigin }
  return {
    id,
    name,
    quirks,
    provider,
    protocol: selectProtocol(provider, url),
    baseUrl: url.origin + url.pathname.replace(/\/$/, ''),
    loopback,
    key,
  }
}
