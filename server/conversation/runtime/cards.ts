import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { toComponentResult } from '../../../protocol/events/result.ts'
import type { CallItem, CardItem } from '../../../protocol/events/transcript.ts'
import { PROFILES } from '../../../protocol/platform/profiles.ts'
import type { CardFilter } from '../../../protocol/realm/effects.ts'
import type { DeliveryPayload, RealmKind, ViewEvent } from '../../../protocol/realm/realm.ts'
import { appendQuery } from '../../../protocol/wx/page-url.ts'
import { prewarmSandbox } from '../../../sandbox/host/process.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import type { CardSpec } from '../../project/project.ts'
import { clearSurface, type RuntimeContext } from './context.ts'

const getCardRealm = ({ dynamic }: CardSpec): RealmKind => (dynamic ? 'dynamic-cards' : 'cards')

const MAX_REDRAWN_CARDS = 20
/**
 * The cards of a realm share its memory. An older card keeps its surface tree, and is remounted when it is tapped.
 */
export const MAX_MOUNTED_CARDS = 200

const stripLeadingSlashes = (path: string) => path.replace(/^\/+/, '')

/** Mounts a conversation's cards, dispatches events to them, and expires them. */
export class CardManager {
  /** The IDs of the cards that are being remounted. Their `act` effects already ran, and are ignored. */
  readonly remounting = new Set<string>()
  /** Set in a preview: the `act` effects of cards are logged but not performed. */
  muted = false
  readonly #context: RuntimeContext
  readonly #expirers = new Map<string | undefined, string>()

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  /** Warms the card's realm and compiles its template while its interface runs. */
  prepareCard(spec: CardSpec): void {
    const { project, log, realms } = this.#context
    if (!PROFILES[log.start.profile].cards) return
    if (!realms.started.includes(getCardRealm(spec))) prewarmSandbox(log.device, getCardRealm(spec))
    // Deferred until the call has been sent, because compiling blocks this thread.
    setImmediate(() => setImmediate(() => project.loadResource('component', { path: spec.path })))
  }

  /** Shows a card for the call, if it succeeded and has a component. */
  async showCard({ call, result }: CallItem): Promise<void> {
    const { project, log } = this.#context
    const api = ToolRegistry.of(project).apis.get(call.tool)
    if (!api?.card || !result || result.result.isError) return
    if (!PROFILES[log.start.profile].cards) {
      const message = `Profile ${log.start.profile} shows no atomic cards. To see this one, run with --profile latest.`
      return log.addDiagnostic(call.id, createDiagnostic('card-not-in-profile', message, api.location))
    }

    await this.mountCard(api.card, api.skill, call.id)
  }

  /** Adds a card with the arguments and result of `call` to the chat, and returns its ID. */
  async mountCard(spec: CardSpec, skill: string, call: string): Promise<string> {
    const { log, realms } = this.#context
    const { path: component, relatedPage, expiredText } = spec
    const id = `card-${log.listEvents('card').length + 1}`
    const realm = getCardRealm(spec)
    log.append({
      type: 'card',
      id,
      call,
      skill,
      component,
      realm,
      relatedPage,
      expiredText,
    })
    await realms.deliver(realm, id, () => this.#createMountPayload(id))
    await this.#unmountOldest(realm)
    return id
  }

  /** Remounts the card `id` in the same position, with the result of the newer `call`. */
  async redrawCard(id: string, call: string): Promise<void> {
    const { log, realms, operations } = this.#context
    const { realm } = (log.transcript.getCard(id) as CardItem).card
    await realms.deliver(realm, id, () => {
      operations.cancelWhere(({ owner }) => owner === id)
      log.append({ type: 'card-redrawn', card: id, call })
      return this.#createMountPayload(id)
    })
  }

  /** Remounts the newest cards whose code has changed. The others are remounted on their next tap. */
  async redrawEditedCards(): Promise<void> {
    const { log, realms } = this.#context
    const activeCards = log
      .listEvents('card')
      .filter(({ id }) => log.transcript.getCard(id)?.expiredText === undefined)
    for (const { id, realm } of activeCards.slice(-MAX_REDRAWN_CARDS).toReversed()) {
      if (realms.hasOwner(realm, id)) continue
      await this.#remountCard(id, () => {
        log.append({
          type: 'card-redrawn',
          card: id,
          call: (log.transcript.getCard(id) as CardItem).card.call,
          edited: true,
        })
      })
    }
  }

  /** Rebuilds or mounts the cards that have no surface tree. */
  async mountBlankCards(): Promise<void> {
    const { log, surfaces } = this.#context
    for (const { id } of log.listEvents('card').slice(-MAX_REDRAWN_CARDS)) {
      if (!surfaces.all.has(id) && !log.transcript.getCard(id)?.failure) await this.#remountCard(id, () => {})
    }
  }

  /**
   * Dispatches a tap, or an image's `load` or `error`. `event.node` refers to the surface tree that was
   * displayed.
   */
  async dispatchEvent(id: string, event: ViewEvent): Promise<void> {
    const serializeNode = () => JSON.stringify(this.#context.surfaces.all.get(id)?.nodes.get(event.node))
    const originalNode = serializeNode()
    const remounted = await this.#remountIfReset(id)
    // After a remount the same ID can refer to another node, which must not receive the tap.
    if (remounted && serializeNode() !== originalNode) return
    await this.#deliverToCard(id, (card) =>
      event.name === 'tap' && card.expiredText !== undefined ? undefined : { type: 'event', ...event },
    )
  }

  /** Only the first measurement of a card is recorded. */
  async recordContentHeight(id: string, contentHeight: number): Promise<void> {
    const { log, realms } = this.#context
    const card = log.transcript.getCard(id)
    if (!card || card.contentHeight !== undefined) return
    log.append({ type: 'card-measured', card: id, contentHeight })
    await this.#deliverToCard(id, () => ({ type: 'measure', contentHeight }))
    // The card is displayed, so the next tap may open a page.
    if (!realms.started.includes('app')) prewarmSandbox(log.device, 'app')
  }

  /** The call, card or page whose code expired the card `id` since the conversation was opened. */
  getExpirer(id: string | undefined): string | undefined {
    return this.#expirers.get(id)
  }

  expireCards({ componentPaths, skillPath, match }: CardFilter, owner: string, before?: string): void {
    const { project, log } = this.#context
    const limit = log.transcript.getCard(before ?? '')?.seq ?? Number.POSITIVE_INFINITY
    const matchesComponentPath = ({ component, skill }: LogEvent<'card'>) => {
      // The specification requires paths relative to the root. Real code also uses paths relative to the
      // skill directory.
      const skillDirectory = project.skills.find(({ name }) => name === skill)?.path
      return componentPaths?.some((path) =>
        [stripLeadingSlashes(path), `${skillDirectory}/${stripLeadingSlashes(path)}`].includes(component),
      )
    }
    const matching = log.listEvents('card').filter((card) => {
      if (card.expiredText === undefined || card.seq >= limit) return false
      if (log.transcript.getCard(card.id)?.expiredText !== undefined) return false
      return (
        (!componentPaths?.length || matchesComponentPath(card)) &&
        card.component.startsWith(stripLeadingSlashes(skillPath ?? ''))
      )
    })

    for (const { id, expiredText = '' } of match === 'latest' ? matching.slice(-1) : matching) {
      this.#expirers.set(id, owner)
      log.append({ type: 'card-expired', card: id, text: expiredText })
      this.#deliverToCard(id, () => ({ type: 'expire', expiredText })).catch(() => {})
    }
  }

  setRelatedPage(id: string, path: string | undefined, query: string | undefined): void {
    const { log } = this.#context
    const card = log.transcript.getCard(id)
    const page = path || card?.card.relatedPage
    if (!card || !page) return
    const url = appendQuery(page, query)
    if (url !== card.relatedPage) log.append({ type: 'related-page', card: id, url })
  }

  /** Shows `failure` in the card's frame, and cancels the card's pending operations. */
  failCard(id: string, failure: Diagnostic): void {
    const { log, operations } = this.#context
    const card = log.transcript.getCard(id)
    log.addDiagnostic(id, failure)
    if (!card || card.failure) return
    log.append({
      type: 'card-failed',
      card: id,
      message: failure.message,
      file: failure.file,
      line: failure.line,
    })
    operations.cancelWhere(({ owner }) => owner === id)
  }

  async #unmountOldest(realm: RealmKind): Promise<void> {
    const { realms, operations } = this.#context
    const mounted = realms.getOwners(realm)
    if (mounted.size <= MAX_MOUNTED_CARDS) return
    for (const id of [...mounted].slice(0, -MAX_MOUNTED_CARDS)) {
      await realms.deliver(realm, id, () => ({ type: 'unmount' }))
      operations.cancelWhere(({ owner }) => owner === id)
    }
  }

  #createMountPayload(id: string): DeliveryPayload {
    const { transcript } = this.#context.log
    const { card } = transcript.getCard(id) as CardItem
    const { call, result, choice } = transcript.getCall(card.call) as Required<CallItem>
    return {
      type: 'mount',
      component: card.component,
      input: call.arguments,
      result: toComponentResult(result.result, choice),
    }
  }

  /** Delivers to a card that is mounted and has not failed. */
  async #deliverToCard(id: string, input: (card: CardItem) => DeliveryPayload | undefined): Promise<void> {
    const { log, realms } = this.#context
    const realm = log.transcript.getCard(id)?.card.realm
    if (!realm) return
    await realms.deliver(realm, id, () => {
      const card = log.transcript.getCard(id) as CardItem
      return card.failure || !realms.hasOwner(realm, id) ? undefined : input(card)
    })
  }

  /** Remounts a card from its Input and Result if its realm has been reset. Returns whether it did. */
  async #remountIfReset(id: string): Promise<boolean> {
    const { log } = this.#context
    const item = log.transcript.getCard(id)
    if (!item || item.failure || item.expiredText !== undefined) return false
    const message = 'This card was mounted again from its result, so its own state was lost.'
    return this.#remountCard(id, () => log.addDiagnostic(id, createDiagnostic('state-lost', message)))
  }

  async #remountCard(id: string, onRemount: () => void): Promise<boolean> {
    const { log, realms } = this.#context
    const { realm } = (log.transcript.getCard(id) as CardItem).card
    let remounted = false
    await realms.deliver(realm, id, () => {
      if (realms.hasOwner(realm, id)) return
      remounted = true
      this.remounting.add(id)
      clearSurface(this.#context, id)
      onRemount()
      return this.#createMountPayload(id)
    })
    this.remounting.delete(id)
    return remounted
  }
}
