import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { joinTextContent } from '../../../protocol/events/result.ts'
import { isPageSurface } from '../../../protocol/platform/entry-points.ts'
import type { Effect, EffectByType, RealmAction } from '../../../protocol/realm/effects.ts'
import type { RealmKind } from '../../../protocol/realm/realm.ts'
import { LAYOUT_API_NAME } from '../../../protocol/view/layout.ts'
import {
  type FatalErrorKind,
  MAX_EFFECT_DEPTH,
  MAX_WX_CALLS_PER_DELIVERY,
  REALM_MEMORY_MB,
} from '../../../sandbox/host/messages.ts'
import { Cloud } from '../cloud/cloud.ts'
import { buildSurfaceTrees } from '../log/surface-store.ts'
import { CardManager } from './cards.ts'
import { type RuntimeContext, recordPaint } from './context.ts'
import {
  diagnoseError,
  getMissingApiAdvice,
  getSourceLocation,
  MissingKeyReporter,
  mapStacks,
} from './diagnostics.ts'
import { DialogManager } from './dialogs.ts'
import { EntryCardManager } from './entry-cards.ts'
import { InterfaceCallRunner } from './interface-calls.ts'
import { CallBreakpoints } from './interventions.ts'
import { LayoutBridge } from './layout.ts'
import { MiniProgramController } from './mini-program.ts'
import { LOG_QUOTA_MB, PendingOperations } from './pending-operations.ts'
import type { ReplayedDelivery } from './realms.ts'
import { type RealmListener, RealmManager } from './realms.ts'
import { executeWxRequest, handleWxRequest } from './wx-requests.ts'

/** How long a realm may run without yielding. */
const TIME_SLICE_MS: Record<RealmKind, number> = {
  interfaces: 10_000,
  cards: 2000,
  'dynamic-cards': 2000,
  app: 5000,
  cloud: 10_000,
}

const FATAL_ERROR_MESSAGES: Record<Exclude<FatalErrorKind, 'dropped'>, (sliceMs: number) => string> = {
  'endless-loop': (sliceMs) =>
    `execution timed out after ${sliceMs}ms without yielding, as in an endless loop`,
  runaway: () => `it made over ${MAX_WX_CALLS_PER_DELIVERY} calls of wx without yielding`,
  'too-deep': () => `it gave wx or a view a value that is nested over ${MAX_EFFECT_DEPTH} deep`,
  'out-of-memory': () => `it ran out of memory (a realm has ${REALM_MEMORY_MB} MB)`,
  'sandbox-died': () => 'the sandbox process ended while it ran',
  'realm-corrupt': () => 'it changed a built-in, such as Object.prototype.toJSON, that mpsim needs',
}

/** An `act` effect that needs its own turn. */
export type TurnRequest = Extract<RealmAction, { name: 'follow-up' | 'reapply' }>

/** Runs a conversation's project code, and applies its effects. */
export class Runtime implements RealmListener {
  readonly context: RuntimeContext
  readonly interfaces: InterfaceCallRunner
  readonly breakpoints: CallBreakpoints
  readonly cards: CardManager
  readonly cloud: Cloud
  readonly layout: LayoutBridge
  readonly entries: EntryCardManager
  readonly miniProgram: MiniProgramController
  readonly #missingKeys: MissingKeyReporter
  readonly #requestTurn: (request: TurnRequest, owner: string) => void
  #hasResumedTimers = false

  constructor(
    services: Omit<RuntimeContext, 'realms' | 'operations' | 'dialogs'>,
    requestTurn: (request: TurnRequest, owner: string) => void,
  ) {
    const realms = new RealmManager(services.project, services.log, services.files, this)
    const operations = new PendingOperations(
      (realm, owner, input) =>
        services.log.backlog.runWhenStored(() => realms.deliver(realm, owner, input)).catch(() => {}),
      (signal) => services.network.budget.releaseBytes(signal),
    )
    this.context = { ...services, realms, operations, dialogs: new DialogManager(services.log) }
    this.interfaces = new InterfaceCallRunner(this.context)
    this.breakpoints = new CallBreakpoints(services.log)
    this.layout = new LayoutBridge(services.log)
    this.cards = new CardManager(this.context)
    this.cloud = new Cloud(this.context)
    this.entries = new EntryCardManager(this.context)
    this.miniProgram = new MiniProgramController(this.context)
    this.#missingKeys = new MissingKeyReporter(this.context)
    this.#requestTurn = requestTurn
  }

  getTimeSliceMs(realm: RealmKind): number {
    return realm === 'interfaces' || realm === 'cloud'
      ? Math.min(TIME_SLICE_MS[realm], this.context.timeoutMs)
      : TIME_SLICE_MS[realm]
  }

  onEffects(realm: RealmKind, owner: string, effects: Effect[], bytes: number): void {
    for (const effect of effects) this.#applyEffect(realm, owner, effect)
    this.#chargeLogQuota(owner, bytes)
    if (realm === 'interfaces') this.interfaces.reportStalledCalls()
    this.#missingKeys.reportMissingKeys((it) => this.interfaces.hasCall(it))
  }

  onRebuilt(realm: RealmKind, replayed: ReplayedDelivery[]): void {
    const { log, surfaces, operations, dialogs, realms } = this.context
    const isLive = (owner: string) => {
      const ended = log.transcript.getCall(owner)?.result
      const card = log.transcript.getCard(owner)
      if (card?.card.realm === realm && !realms.hasOwner(realm, owner)) return false
      return !card?.failure && !(ended?.real ?? ended)?.failed
    }
    operations.resumeOperations(realm, replayed, isLive, (owner, request) => {
      const hasOpenDialog = dialogs.findInheritedDialog(owner, request.api) !== undefined
      if (hasOpenDialog) executeWxRequest(this, realm, owner, request)
      return hasOpenDialog
    })

    // A checkpoint can be slightly older than the log.
    const paints = replayed.flatMap(({ effects }) =>
      effects.flatMap((it) => (it.type === 'paint' ? it.paint : [])),
    )
    for (const [surface, tree] of buildSurfaceTrees(paints)) {
      const fullPaint = tree.toPaint()
      if (JSON.stringify(fullPaint) !== JSON.stringify(surfaces.all.get(surface)?.toPaint()))
        recordPaint(this.context, fullPaint)
    }
  }

  onFatalError(realm: RealmKind, owner: string, fatalError: FatalErrorKind): void {
    if (fatalError === 'dropped') return
    const { log } = this.context
    const cause = FATAL_ERROR_MESSAGES[fatalError](this.getTimeSliceMs(realm))
    if (realm === 'cloud') return this.context.realms.resetRealm(realm, cause)
    if (realm === 'app') {
      log.addDiagnostic(undefined, createDiagnostic(fatalError, `The Mini Program was closed: ${cause}.`))
      return this.context.realms.resetRealm(realm, cause)
    }
    if (realm !== 'interfaces') {
      const file = `${log.transcript.getCard(owner)?.card.component}.js`
      this.cards.failCard(owner, createDiagnostic(fatalError, `The card was stopped: ${cause}.`, { file }))
      return
    }
    if (!this.interfaces.hasCall(owner)) {
      log.addDiagnostic(
        owner,
        createDiagnostic(fatalError, `Code of this call was stopped, and module state was lost: ${cause}.`),
      )
    }
    this.interfaces.abortCalls(fatalError, cause, owner)
  }

  onReset(realm: RealmKind, reason: string): void {
    this.context.operations.cancelWhere((wait) => wait.realm === realm)
    if (realm === 'app') this.miniProgram.onReset()
    if (realm === 'cloud') this.cloud.abortJobs(reason)
  }

  onSandboxExit(): void {
    if (this.interfaces.busy)
      this.interfaces.abortCalls('sandbox-died', FATAL_ERROR_MESSAGES['sandbox-died'](0))
  }

  /**
   * A crash can occur between an event and the checkpoint of its paint, and a blank surface cannot be remounted
   * by a tap.
   */
  async repaintMissingSurfaces(): Promise<void> {
    const { project, log, surfaces, realms } = this.context
    if (project.absent) return
    const isBlank = ({ surface }: { surface: string }) =>
      !surfaces.all.has(surface) && !log.transcript.pageFailures[surface]
    const repainting = [this.cards.mountBlankCards()]
    if (log.transcript.screen?.pages.some(isBlank))
      repainting.push(realms.deliver('app', '', () => undefined))
    await Promise.all(repainting)
  }

  /**
   * Rebuilds the realms of dynamic cards and open pages, once, so that the timers which were pending when the
   * conversation was stored fire. The replay has no outward effects, and an unanswered request fails.
   */
  async resumeTimers(): Promise<void> {
    const { project, log, realms } = this.context
    if (project.absent || this.#hasResumedTimers) return
    this.#hasResumedTimers = true
    const visibleRealms = realms.started.filter(
      (realm) => realm === 'dynamic-cards' || (realm === 'app' && log.transcript.screen),
    )
    await Promise.all(visibleRealms.map((realm) => realms.deliver(realm, '', () => undefined)))
  }

  async close(): Promise<void> {
    const { realms, operations, surfaces, network } = this.context
    this.context.traffic.close()
    operations.cancelWhere(() => true)
    await Promise.all([realms.close(), network.close()])
    surfaces.saveCheckpoint()
  }

  #chargeLogQuota(owner: string, bytes: number): void {
    const { log, operations } = this.context
    operations.quota.consumeBytes(owner, bytes)
    if (!operations.quota.isExhausted(owner)) return
    const cause = `its timers, requests, setData or storage have added over ${LOG_QUOTA_MB} MB to the conversation`
    if (this.interfaces.hasCall(owner)) return this.interfaces.abortCalls('runaway', cause, owner)
    const message = `This code is paused until the user acts: ${cause}. Look for a timer or a retry that never ends.`
    log.addDiagnostic(owner, createDiagnostic('runaway', message))
  }

  #applyEffect(realm: RealmKind, owner: string, effect: Effect): void {
    const { project, log, operations } = this.context
    switch (effect.type) {
      case 'returned':
        return this.interfaces.onReturned(effect)
      case 'threw':
        return this.interfaces.onThrew(effect)
      case 'console':
        return this.#logConsoleMessage(realm, owner, effect)
      case 'middleware':
        return void log.append({
          type: 'middleware',
          owner: effect.call,
          ...effect.trace,
          ...getSourceLocation(project, effect),
        })
      case 'diagnostic':
        return log.addDiagnostic(
          owner,
          createDiagnostic(effect.code, effect.message, getSourceLocation(project, effect)),
        )
      case 'uncaught':
        return log.addDiagnostic(
          owner,
          diagnoseError(project, realm, 'uncaught-error', `Uncaught: ${effect.message}`, effect),
        )
      case 'missing-key':
        return realm === 'app' ? undefined : this.#missingKeys.recordRead(owner, effect)
      case 'timer':
        return operations.startTimer(realm, owner, effect)
      case 'request':
        if (effect.api === LAYOUT_API_NAME) {
          return operations.startRequest(realm, owner, effect.id, (signal) =>
            this.layout.requestLayout(effect.options, signal),
          )
        }
        return handleWxRequest(this, realm, owner, effect)
      case 'cancel':
        return operations.cancelOperation(realm, effect.id)
      case 'act':
        return this.cards.muted || this.cards.remounting.has(owner)
          ? undefined
          : this.#performAct(effect.act, owner)
      case 'paint':
        if (this.#getSurfaceRealm(effect.paint.surface) !== realm) return
        return recordPaint(this.context, effect.paint)
      case 'served':
      case 'not-served':
      case 'documents':
        return realm === 'cloud' ? this.cloud.onEffect(effect) : undefined
      case 'handoff':
        return this.entries.onHandoff(effect)
      case 'screen':
        return realm === 'app' ? this.miniProgram.onScreen(effect.screen) : undefined
      case 'page-failed':
        return this.miniProgram.failPage(
          effect.surface,
          diagnoseError(project, realm, 'page-failed', effect.message, effect),
        )
      case 'card-failed':
        return this.cards.failCard(
          effect.card,
          diagnoseError(project, realm, 'card-failed', effect.message, effect),
        )
    }
  }

  #getSurfaceRealm(surface: string): RealmKind | undefined {
    return isPageSurface(surface) ? 'app' : this.context.log.transcript.getCard(surface)?.card.realm
  }

  #logConsoleMessage(
    realm: RealmKind,
    owner: string,
    { level, text, ...origin }: EffectByType<'console'>,
  ): void {
    const { project, log } = this.context
    log.append({
      type: 'console',
      owner,
      level,
      text: mapStacks(project, text),
      ...getSourceLocation(project, origin),
    })
    // Code that catches and logs every error would otherwise hide the violated platform rule.
    const advice = getMissingApiAdvice(text, realm)
    if (advice)
      log.addDiagnostic(
        owner,
        createDiagnostic(
          'api-not-in-context',
          advice,
          getSourceLocation(project, { stack: text + origin.stack }),
        ),
      )
  }

  #performAct(act: RealmAction, owner: string): void {
    const { log } = this.context
    switch (act.name) {
      case 'follow-up':
      case 'reapply':
        return this.#requestTurn(act, owner)
      case 'model-context':
        return void log.append({ type: 'model-context', card: act.card, text: joinTextContent(act.content) })
      case 'expire':
        return this.cards.expireCards(act.filter, owner, act.before)
      case 'related-page':
        return this.cards.setRelatedPage(act.card, act.path, act.query)
      case 'detail-page':
        if (act.preload) return this.miniProgram.preloadPage(act.card, act.url)
        return void this.miniProgram.openHalfScreenPage(act.card, act.url).catch(() => {})
      case 'toast': {
        const { name: type, ...toast } = act
        return void log.append({ type, ...toast })
      }
    }
  }
}
