import { DIAGNOSTICS, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { DEFERRED_HANDOFF } from '../../../protocol/events/result.ts'
import { type CallItem, isAppOwner, type Transcript } from '../../../protocol/events/transcript.ts'
import { parseJsonObject } from '../../../protocol/json.ts'
import { APP_OWNER } from '../../../protocol/platform/entry-points.ts'
import { PROFILES } from '../../../protocol/platform/profiles.ts'
import type { Effect } from '../../../protocol/realm/effects.ts'
import type { RealmKind } from '../../../protocol/realm/realm.ts'
import type { Paint, SurfaceTree, TimedPaint } from '../../../protocol/view/paint.ts'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { parsePageUrl } from '../../../protocol/wx/page-url.ts'
import { buildAccountCardUrl, ToolRegistry } from '../../agent/tool-registry.ts'
import { MAX_DIAGNOSTICS_PER_OWNER } from '../../conversation/log/event-log.ts'
import { SurfaceStore } from '../../conversation/log/surface-store.ts'
import { diagnoseError } from '../../conversation/runtime/diagnostics.ts'
import { describeHandoff } from '../../conversation/runtime/entry-cards.ts'
import type { AtomicInterface, Project } from '../../project/project.ts'
import { findInvisibleTexts, stripCssColors, stripNodeColors } from './colors.ts'
import type { ComparisonPair, MaskedComparison } from './masked-comparison.ts'

/** Compares the cards and entry cards of a recording with those that mcp.json and app.json give now. No code runs. */
export class DeclarationComparison {
  readonly #project: Project
  readonly #transcript: Transcript
  readonly #hasCards: boolean
  /** By call, as are the next two. */
  readonly #cards = new Map<string, LogEvent<'card'>>()
  readonly #entryCards = new Map<string, LogEvent<'entry'>>()
  /** The JSON text that a handoff function returned. */
  readonly #handoffs = new Map<string, string | undefined>()
  /** The calls that were delivered to a realm, and whose turn reached the step that shows cards. */
  readonly #presented = new Set<string>()

  constructor(project: Project, events: readonly LogEvent[], transcript: Transcript) {
    this.#project = project
    this.#transcript = transcript
    this.#hasCards = PROFILES[(events[0] as LogEvent<'start'>).profile].cards
    let callsInTurn: string[] | undefined
    for (const event of events) {
      if (event.type === 'user') callsInTurn = []
      if (event.type === 'card') this.#cards.set(event.call, event)
      if (event.type === 'entry') this.#entryCards.set(event.call, event)
      // `reapplyApiCall` redraws an existing card, and shows no new one.
      if (event.type === 'card-redrawn') this.#presented.delete(event.call)
      if (event.type === 'turn-end') {
        if (event.outcome !== 'interrupted') for (const id of callsInTurn ?? []) this.#presented.add(id)
        callsInTurn = undefined
      }
      if (event.type !== 'delivery') continue
      for (const effect of event.outward ?? [])
        if (effect.type === 'handoff') this.#handoffs.set(effect.call, effect.json)
      if (event.delivery.type !== 'call') continue
      if (callsInTurn) callsInTurn.push(event.delivery.owner)
      else this.#presented.add(event.delivery.owner)
    }
  }

  *compareCall(id: string, name: string, api: AtomicInterface | undefined): Generator<ComparisonPair> {
    const item = this.#transcript.getCall(id) as Required<CallItem>
    const isPresented = this.#presented.has(id) && !item.result.result.isError && item.choice?.shown !== false
    const card = this.#cards.get(id)
    if (card || (isPresented && this.#hasCards)) {
      const { path: component, dynamic, relatedPage, expiredText } = api?.card ?? {}
      yield [
        `the card of ${name}`,
        card && {
          component: card.component,
          dynamic: card.realm === 'dynamic-cards',
          relatedPage: card.relatedPage,
          expiredText: card.expiredText,
        },
        component && { component, dynamic, relatedPage, expiredText },
      ]
    }
    const entry = this.#entryCards.get(id)
    if (entry || isPresented)
      yield [
        `the entry card of ${name}`,
        entry && { url: entry.url, title: entry.title },
        this.#getEntryCard(item, api),
      ]
  }

  #getEntryCard({ call, result: { result } }: Required<CallItem>, api: AtomicInterface | undefined) {
    const { page } = ToolRegistry.of(this.#project).pages.get(call.tool) ?? {}
    if (page) return { url: buildAccountCardUrl(page, call.arguments), title: page.name }
    const handoff: unknown =
      result.handoff === DEFERRED_HANDOFF
        ? parseJsonObject(this.#handoffs.get(call.id) ?? '')
        : result.handoff
    const entry = api && describeHandoff(this.#project, api, handoff)
    const isPage = this.#project.pages.includes(parsePageUrl(entry?.url ?? '')?.path ?? '')
    return entry && isPage ? { url: entry.url, title: entry.title } : undefined
  }
}

type LoggedError = Pick<Diagnostic, 'code' | 'message'>

/** The codes whose message is that of an exception. The text of any other can change between releases. */
const EXCEPTION_CODES = new Set<string>(['uncaught-error', 'card-failed', 'page-failed'])

function toError(project: Project, realm: RealmKind, effect: Effect): LoggedError | undefined {
  if (effect.type === 'uncaught')
    return diagnoseError(project, realm, 'uncaught-error', `Uncaught: ${effect.message}`, effect)
  if (effect.type === 'card-failed' || effect.type === 'page-failed')
    return diagnoseError(project, realm, effect.type, effect.message, effect)
  if (effect.type === 'diagnostic' && DIAGNOSTICS[effect.code][0] === 'error') return effect
}

/** Compares what project code throws, and the calls that the platform refuses, with the recorded diagnostics. */
export class ErrorComparison {
  readonly #project: Project
  readonly #comparison: MaskedComparison
  /** By owner. The log has an error only at its owner's first occurrence, and all pages count as one owner. */
  readonly #recorded = new Map<string, LoggedError[]>()

  constructor(project: Project, comparison: MaskedComparison) {
    this.#project = project
    this.#comparison = comparison
  }

  /** `following` is the events between the delivery `event` and the next. */
  *compareErrors(
    event: LogEvent<'delivery'>,
    following: LogEvent[],
    effects: Effect[],
    name: string,
  ): Generator<ComparisonPair> {
    const logged = following.filter((it) => it.type === 'diagnostic')
    for (const { owner = '', diagnostic } of logged) this.#getRecorded(owner).push(diagnostic)
    const isSame = (recorded: LoggedError, current: LoggedError) =>
      recorded.code === current.code &&
      (!EXCEPTION_CODES.has(current.code) ||
        !this.#comparison.findMismatch(recorded.message, current.message))

    const errors: LoggedError[] = []
    for (const effect of effects) {
      const error = toError(this.#project, event.realm, effect)
      if (!error) continue
      errors.push(error)
      const known = this.#getRecorded(effect.type === 'card-failed' ? effect.card : event.delivery.owner)
      if (known.length < MAX_DIAGNOSTICS_PER_OWNER && !known.some((recorded) => isSame(recorded, error)))
        yield [`the errors of ${name}`, undefined, error.message]
    }
    for (const { diagnostic } of logged)
      if (EXCEPTION_CODES.has(diagnostic.code) && !errors.some((current) => isSame(diagnostic, current)))
        yield [`the errors of ${name}`, diagnostic.message, undefined]
  }

  #getRecorded(owner: string): LoggedError[] {
    const key = isAppOwner(owner) ? APP_OWNER : owner
    const errors = this.#recorded.get(key) ?? []
    this.#recorded.set(key, errors)
    return errors
  }
}

const describeSurfaceTree = (surfaceTree?: SurfaceTree) =>
  surfaceTree && {
    text: getSurfaceText(surfaceTree).split('\n'),
    nodes: Object.fromEntries([...surfaceTree.nodes].map(([id, node]) => [id, stripNodeColors(node)])),
    styles: surfaceTree.styles.flatMap(stripCssColors),
  }

/** An empty whole paint can come from the server and not from project code, so it is not compared. */
const normalizePaints = (paints: Paint[]) =>
  paints.filter(({ whole, nodes }) => !whole || nodes.length > 0).map((paint) => ({ ...paint, seq: 0 }))

const serializeWithoutColors = (paints: Paint[]) =>
  JSON.stringify(
    paints.map(({ nodes, styles = [], ...paint }) => [
      paint,
      nodes.map(stripNodeColors),
      styles.flatMap(stripCssColors),
    ]),
  )

/** Compares the recorded cards and pages with those that a replay paints. */
export class SurfaceComparison {
  /** The surfaces whose paints have differed. While the replay continues, they differ only in colors or formatting. */
  readonly restyled = new Set<string>()
  readonly #paints: readonly TimedPaint[]
  readonly #comparison: MaskedComparison
  readonly #recorded = new SurfaceStore()
  readonly #current = new SurfaceStore()
  /** The restyled surfaces that were painted since the last `compareLegibility`. */
  readonly #unchecked = new Set<string>()
  #paintIndex = 0

  constructor(paints: readonly TimedPaint[], comparison: MaskedComparison) {
    this.#comparison = comparison
    this.#paints = paints
  }

  /** Compares the paints in `effects` with the recorded ones that precede the event `endSeq`. */
  *comparePaints(effects: Effect[], endSeq: number): Generator<ComparisonPair> {
    const firstIndex = this.#paintIndex
    while ((this.#paints[this.#paintIndex]?.seq ?? endSeq) < endSeq) this.#paintIndex++
    const recorded = normalizePaints(this.#paints.slice(firstIndex, this.#paintIndex))
    const current = normalizePaints(effects.flatMap((it) => (it.type === 'paint' ? it.paint : [])))
    for (const paint of recorded) this.#recorded.addPaint(paint)
    for (const paint of current) this.#current.addPaint(paint)
    const painted = new Set([...recorded, ...current].map(({ surface }) => surface))
    // Comparing a whole page after each small change would take quadratic time.
    if (this.#comparison.findMismatch(recorded, current)) {
      const hasOnlyColorChanges = serializeWithoutColors(recorded) === serializeWithoutColors(current)
      for (const id of painted) {
        const [before, after] = [this.#recorded.all.get(id), this.#current.all.get(id)]
        if (!hasOnlyColorChanges)
          yield [`what ${id} shows`, describeSurfaceTree(before), describeSurfaceTree(after)]
        this.restyled.add(id)
      }
    }
    for (const id of painted) if (this.restyled.has(id)) this.#unchecked.add(id)
  }

  /** A change of color is a difference when it makes a text indistinguishable from its background. */
  *compareLegibility(): Generator<ComparisonPair> {
    for (const id of this.#unchecked) {
      const [before, after] = [this.#recorded.all.get(id), this.#current.all.get(id)]
      if (!before || !after) continue
      const [recorded, current] = [before, after].map(findInvisibleTexts) as [string[], string[]]
      if (current.length > recorded.length)
        yield [`the texts of ${id} that have the color of their background`, recorded, current]
    }
    this.#unchecked.clear()
  }
}
