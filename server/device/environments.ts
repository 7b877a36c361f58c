import { MpsimError } from '../../protocol/errors/index.ts'
import { REAL_LOGIN_CODE_PATTERN, SIMULATED_LOGIN_CODE_PATTERN } from '../../protocol/events/traffic.ts'
import type { Environment } from '../project/config/schema.ts'
import { WxFailure } from './failure.ts'

/** Settings chosen by the user, never by a project. Shared by all conversations of one process. */
export interface BackendChoice {
  environment?: string
  /** A real login code, for the next `wx.login`. */
  loginCode?: string
}

/** Where an environment sends a request, and the headers that it adds. */
export interface RequestRewrite {
  environment: string
  url: string
  headers: Record<string, string>
}

type Environments = Record<string, Environment>

/** A socket begins as an HTTP request, so one prefix serves both. */
const toHttpUrl = (url: string) => new URL(url.replace(/^ws/i, 'http'))

const getBaseUrl = ({ origin, pathname }: URL) => origin + pathname.replace(/\/+$/, '')

/** Returns the rest of `url` after `prefix`, if `prefix` matches up to a path segment boundary. */
function stripUrlPrefix(prefix: string, url: URL): string | undefined {
  const base = getBaseUrl(toHttpUrl(prefix))
  const fullUrl = url.origin + url.pathname
  return `${fullUrl}/`.startsWith(`${base}/`) ? fullUrl.slice(base.length) + url.search : undefined
}

export function getEnvironmentError(environments: Environments, name: string): MpsimError | undefined {
  if (Object.hasOwn(environments, name)) return
  return new MpsimError('environment-not-found', { name, names: Object.keys(environments) })
}

/**
 * The longest prefix wins. Throws if the environment `name` no longer exists, since its requests would reach the
 * real server.
 */
export function getRequestRewrite(
  environments: Environments,
  name: string,
  originalUrl: string,
): RequestRewrite | undefined {
  const message = getEnvironmentError(environments, name)?.message
  if (message) throw new WxFailure('environment is missing', { code: 'environment-missing', message })
  const { rewrite, headers = {} } = environments[name] as Environment
  const url = toHttpUrl(originalUrl)
  const [best] = Object.entries(rewrite)
    .flatMap(([prefix, target]) => {
      const rest = stripUrlPrefix(prefix, url)
      return rest === undefined ? [] : { rest, target }
    })
    .sort((a, b) => a.rest.length - b.rest.length)
  if (!best && Object.values(rewrite).every((target) => stripUrlPrefix(target, url) === undefined)) return
  const rewrittenUrl = best ? getBaseUrl(toHttpUrl(best.target)) + best.rest : url.href
  return {
    environment: name,
    url: /^ws/i.test(originalUrl) ? rewrittenUrl.replace(/^http/, 'ws') : rewrittenUrl,
    headers: Object.fromEntries(Object.entries(headers).map(([key, value]) => [key.toLowerCase(), value])),
  }
}

/** Strips the quotes that a console prints around a string. */
export function parseLoginCode(pasted: string): string {
  const code = pasted.trim().replace(/^(['"])(.*)\1$/, '$2')
  if (REAL_LOGIN_CODE_PATTERN.test(code) && !SIMULATED_LOGIN_CODE_PATTERN.test(code)) return code
  throw new MpsimError('login-code-invalid')
}
