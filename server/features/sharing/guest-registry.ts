import { NetworkConsent } from '../../device/consent.ts'
import type { ModelPicker } from '../../models/picker.ts'
import type { SessionManagerOptions, SessionService } from '../sessions.ts'
import { createMeteredModel, type TokenBudget } from './budget.ts'
import { GUEST_LIMITS, Guest, type GuestLimits } from './guest.ts'

export interface ShareOptions {
  /** Off by default, regardless of the owner's network setting. */
  network?: 'live' | 'off'
  limits?: Partial<GuestLimits>
}

/** What the HTTP server provides to the registry. */
interface SharingServices {
  ownerOptions: SessionManagerOptions
  models: ModelPicker
  createToken(): string
  createSessions(options: SessionManagerOptions): SessionService
}

/** The guests who opened this process's share link. */
export class GuestRegistry {
  readonly token: string
  /** Signs guest cookies. `token` cannot be used, since every guest knows it. */
  readonly secret: string
  readonly limits: GuestLimits
  readonly network: 'live' | 'off'
  readonly #guests = new Map<string, Guest>()
  readonly #budget: TokenBudget
  readonly #services: SharingServices

  constructor(services: SharingServices, { network = 'off', limits }: ShareOptions) {
    this.limits = { ...GUEST_LIMITS, ...limits }
    this.network = network
    this.#budget = { remainingTokens: this.limits.tokens }
    this.#services = services
    this.token = services.createToken()
    this.secret = services.createToken()
  }

  get all(): Guest[] {
    return [...this.#guests.values()]
  }

  canAdmitGuest(id: string): boolean {
    return this.#guests.has(id) || this.#guests.size < this.limits.guests
  }

  /** Returns the guest `id`, creating it if necessary, or undefined at `limits.guests`. */
  getOrCreateGuest(id: string): Guest | undefined {
    if (!this.#guests.has(id) && this.canAdmitGuest(id)) this.#guests.set(id, this.#createGuest(id))
    return this.#guests.get(id)
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((guest) => guest.close()))
  }

  #createGuest(id: string): Guest {
    const { ownerOptions: options, models, createSessions } = this.#services
    const { timeoutMs, ownPorts, lingerMs, backend, consent } = options
    // `--share-network live` opens no private host that the owner's own chats may not reach.
    const liveSetting = options.network === 'live' ? 'live' : 'public'
    const sessions = createSessions({
      get project() {
        return options.project
      },
      network: this.network === 'live' ? liveSetting : 'off',
      // Has the owner's stored decisions and no subscriber, so a guest's request opens no consent dialog.
      consent: new NetworkConsent(consent.options),
      // Without the environment, guests would reach production. The login code is the owner's identity.
      backend: { environment: backend.environment },
      timeoutMs,
      ownPorts,
      lingerMs,
    })
    const guestBudget: TokenBudget = { remainingTokens: this.limits.tokens * this.limits.tokenShare }
    const model = createMeteredModel(() => models.model, [guestBudget, this.#budget])
    const guest = new Guest(sessions, model, this.limits, () => {
      this.#guests.delete(id)
      void guest.close()
    })
    return guest
  }
}
