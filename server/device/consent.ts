import type { ConsentRequest, HostDecisions } from '../../protocol/wire.ts'
import { toEndpoint } from './addresses.ts'
import { WxFailure } from './failure.ts'

/** What a phone reports for a host that is not among the Mini Program's server domains. */
export const URL_NOT_ALLOWED = 'url not in domain list'

/** A request for which nobody has decided after this time fails, and the next one asks again. */
const DECISION_TIMEOUT_MS = 10 * 60_000
const MAX_PENDING_HOSTS = 16

/** An `--allow` option. Without a port in `host`, any port matches; without `method`, any method does. */
export interface AllowRule {
  host: string
  method?: string
}

export function matchesAllowRule(rules: readonly AllowRule[], method: string, url: string | URL): boolean {
  const names = [toEndpoint(url).host, new URL(url).hostname]
  return rules.some((rule) => names.includes(rule.host) && (rule.method ?? method) === method)
}

export const createConsentFailure = (host: string): WxFailure =>
  new WxFailure(URL_NOT_ALLOWED, {
    code: 'network-consent-missing',
    message:
      `Nothing was sent to ${host}: it is on this machine or a private network, and you have not allowed it. ` +
      `Allow it when the chat or the terminal asks, or under Workbench → Network, or run with --allow ${host}.`,
  })

export interface ConsentOptions {
  projectRoot: string
  /** Without it, allowed hosts are kept in memory. */
  dataDir?: string
  allowRules?: readonly AllowRule[]
  /** Set where the model is a saved choice that holds for every project, and was not named for this one. */
  asksForModel?: boolean
}

interface PendingHost {
  request: ConsentRequest
  waiters: Set<(allowed: boolean) => void>
}

/** Imported on first use, since most runs reach no private host. */
const importStore = () => import('../store/settings.ts')

/**
 * The user's decisions about the private hosts that one project may reach. They are never part of a conversation's
 * log, so no preset response, mock, test case or recording can supply one.
 */
export class NetworkConsent {
  readonly options: ConsentOptions
  readonly #pending = new Map<string, PendingHost>()
  /** A denial lasts until the process ends, so that a retry loop does not ask again. */
  readonly #deniedHosts = new Set<string>()
  readonly #unstoredHosts = new Set<string>()
  readonly #listeners = new Set<(pending: ConsentRequest[]) => void>()

  constructor(options: ConsentOptions) {
    this.options = options
  }

  /** Registers a front end that shows pending requests to the user. With none, a request without consent fails at once. */
  subscribe(listener: (pending: ConsentRequest[]) => void): () => void {
    this.#listeners.add(listener)
    if (this.#pending.size > 0) listener(this.#listPending())
    return () => void this.#listeners.delete(listener)
  }

  async listDecisions(): Promise<HostDecisions> {
    const { dataDir, projectRoot } = this.options
    const allowed = dataDir
      ? (await importStore()).readAllowedHosts(dataDir, projectRoot)
      : [...this.#unstoredHosts]
    return { allowed, denied: [...this.#deniedHosts].filter((host) => !allowed.includes(host)) }
  }

  /** Resolves with whether `request.host` is allowed, after asking the user if it is undecided. */
  async requestAccess(request: ConsentRequest, signal?: AbortSignal): Promise<boolean> {
    const { host } = request
    if ((await this.listDecisions()).allowed.includes(host)) return true
    const isFull = !this.#pending.has(host) && this.#pending.size >= MAX_PENDING_HOSTS
    if (this.#deniedHosts.has(host) || this.#listeners.size === 0 || isFull || signal?.aborted) return false

    const entry: PendingHost = this.#pending.get(host) ?? { request, waiters: new Set() }
    const { promise, resolve } = Promise.withResolvers<boolean>()
    const cancel = () => resolve(false)
    const timer = setTimeout(cancel, DECISION_TIMEOUT_MS).unref()
    signal?.addEventListener('abort', cancel)
    entry.waiters.add(resolve)
    this.#pending.set(host, entry)
    if (entry.waiters.size === 1) this.#notifyListeners()

    const allowed = await promise
    clearTimeout(timer)
    signal?.removeEventListener('abort', cancel)
    entry.waiters.delete(resolve)
    if (entry.waiters.size === 0) {
      this.#pending.delete(host)
      this.#notifyListeners()
    }
    return allowed
  }

  /** Records the user's decision on `host`, and resumes or fails the requests that wait for it. */
  async decideHost(host: string, allowed: boolean): Promise<void> {
    try {
      if (allowed) this.#deniedHosts.delete(host)
      else this.#deniedHosts.add(host)
      await this.#storeHost(host, allowed)
    } finally {
      for (const resolve of this.#pending.get(host)?.waiters ?? []) resolve(allowed)
    }
  }

  /** Deletes the decision on `host`, so that its next request asks again. */
  revokeHost(host: string): Promise<void> {
    this.#deniedHosts.delete(host)
    return this.#storeHost(host, false)
  }

  async #storeHost(host: string, allowed: boolean): Promise<void> {
    const { dataDir, projectRoot } = this.options
    if (dataDir) (await importStore()).setHostAllowed(dataDir, projectRoot, host, allowed)
    else this.#unstoredHosts[allowed ? 'add' : 'delete'](host)
  }

  #listPending(): ConsentRequest[] {
    return [...this.#pending.values()].map(({ request }) => request)
  }

  #notifyListeners(): void {
    for (const listener of this.#listeners) listener(this.#listPending())
  }
}
