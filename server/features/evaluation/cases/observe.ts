import type { DiagnosticCode } from '../../../../protocol/diagnostics/index.ts'
import { formatLocationSuffix } from '../../../../protocol/errors/format.ts'
import type { LogEvent } from '../../../../protocol/events/events.ts'
import { joinTextContent } from '../../../../protocol/events/result.ts'
import type { CallItem, Transcript } from '../../../../protocol/events/transcript.ts'
import type { AttemptProblem } from '../../../../protocol/features/evaluation/results.ts'
import type { SurfaceTree } from '../../../../protocol/view/paint.ts'
import { getSurfaceText } from '../../../../protocol/view/surface-text.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { isProjectFailure } from '../../../driver/report.ts'
import { LOAD_SKILL } from '../../../models/model.ts'
import type { ObservedCall, TurnObservation } from './expectations.ts'

export type ConversationState = Pick<Conversation, 'events' | 'surfaces' | 'transcript'>

/** Tags that render content without text. */
const GRAPHICAL_TAG =
  /^(wx-)?(image|img|cover-image|icon|canvas|map|video|camera|web-view|progress|rich-text)$/

/** Project code receives these as a failure that it can handle. If it does not, another error follows. */
const RECOVERABLE_CODES: DiagnosticCode[] = [
  'cloud-function-missing',
  'cloud-function-failed',
  'private-info-undeclared',
  'module-not-found',
  'module-outside-subpackage',
]

export const isBlankSurface = (surfaceTree: SurfaceTree | undefined): boolean =>
  !surfaceTree ||
  (![...surfaceTree.nodes.values()].some((node) => 'tag' in node && GRAPHICAL_TAG.test(node.tag)) &&
    !getSurfaceText(surfaceTree))

function describeOwner({ transcript }: ConversationState, owner = ''): string {
  const card = transcript.getCard(owner)?.card
  const page = transcript.screen?.pages.find(({ surface }) => surface === owner)
  if (card) return `The card ${card.component}`
  if (page) return `The page ${page.url.split('?')[0]}`
  return transcript.getCall(owner)?.call.name ?? 'The Mini Program'
}

function isReportable({ events, transcript }: ConversationState, event: LogEvent<'diagnostic'>): boolean {
  const { owner = '', diagnostic, seq } = event
  const { code, severity } = diagnostic
  // The code caught this error and printed it.
  const isCaught = code === 'api-not-in-context' && events[seq - 1]?.type === 'console'
  const isCallResult = transcript.getCall(owner)?.result?.failed
  return severity === 'error' && !RECOVERABLE_CODES.includes(code) && !isCaught && !isCallResult
}

/** Uncaught errors, and cards and pages that failed or are blank, since the event at `fromSeq`. */
export function listUiErrors(state: ConversationState, fromSeq: number): string[] {
  const { events, surfaces, transcript } = state
  const errors = new Set<string>()
  const addFailure = (owner: string | undefined, error: { message: string; file?: string; line?: number }) =>
    errors.add(`${describeOwner(state, owner)} failed: ${error.message}${formatLocationSuffix(error)}`)
  const surfaceIds: string[] = []
  for (const event of events.slice(fromSeq)) {
    if (event.type === 'diagnostic' && isReportable(state, event)) addFailure(event.owner, event.diagnostic)
    if (event.type === 'card-failed') addFailure(event.card, event)
    if (event.type === 'page-failed') addFailure(event.surface, event)
    if (event.type === 'card') surfaceIds.push(event.id)
    if (event.type === 'card-redrawn') surfaceIds.push(event.card)
  }
  // A surface may draw only once its dialog is answered.
  if (transcript.prompts.length) return [...errors]
  for (const surface of surfaceIds.concat(transcript.screen?.pages.at(-1)?.surface ?? [])) {
    const hasFailed = transcript.getCard(surface)?.failure ?? transcript.pageFailures[surface]
    if (!hasFailed && isBlankSurface(surfaces.get(surface)))
      errors.add(`${describeOwner(state, surface)} is blank.`)
  }
  return [...errors]
}

/** Returns the current outcomes of `calls`. A call that waits for a dialog gets its outcome in a later turn. */
export function observeCalls(transcript: Transcript, calls: { id: string }[]): ObservedCall[] {
  const items = calls.map(({ id }) => transcript.getCall(id) as CallItem)
  return items.map((item): ObservedCall => {
    const { call, result } = item
    if (!result) return { ...call, outcome: 'pending' }
    if (!result.result.isError) return { ...call, outcome: 'succeeded' }
    const reason = joinTextContent(result.result.content)
    if (!result.failed) return { ...call, outcome: 'returned-error', reason }
    if (isProjectFailure(item)) return { ...call, outcome: 'failed', reason }
    // After an unknown tool, any tool may be the correction.
    const isCorrected = items.some(
      (retry) =>
        retry.seq > result.seq &&
        (!call.skill || retry.call.tool === call.tool) &&
        retry.result?.failed !== true,
    )
    return { ...call, outcome: isCorrected ? 'corrected' : 'rejected', reason }
  })
}

/** Observes the conversation's events from `fromSeq` on. */
export function observeTurn(state: ConversationState, fromSeq: number, decideOnly = false): TurnObservation {
  const { events, surfaces, transcript } = state
  const newEvents = events.slice(fromSeq)
  const readSurfaceText = (surface = '') => {
    const surfaceTree = surfaces.get(surface)
    return surfaceTree && !transcript.getCard(surface)?.failure ? getSurfaceText(surfaceTree) : undefined
  }
  const shownCards = newEvents.flatMap((it) =>
    it.type === 'card' ? it.id : it.type === 'card-redrawn' ? it.card : [],
  )
  // A message must produce a new card. A tap may only update the existing one.
  const hasUserMessage = newEvents.some(({ type }) => type === 'user')
  const cards =
    shownCards.length || hasUserMessage ? shownCards : [events.findLast((it) => it.type === 'card')?.id]
  const texts = cards.flatMap((card) => readSurfaceText(card) ?? [])
  const calls = newEvents
    .filter((it) => it.type === 'call')
    .filter(({ tool, by }) => tool !== LOAD_SKILL && by !== 'developer')
  return {
    calls: decideOnly
      ? calls.map((call) => ({ ...call, outcome: 'chosen' }))
      : observeCalls(transcript, calls),
    uiErrors: listUiErrors(state, fromSeq),
    reply: newEvents.flatMap((it) => (it.type === 'model' && it.reply.text) || []).join('\n'),
    card: texts.length ? texts.join('\n') : undefined,
    page: readSurfaceText(transcript.screen?.pages.at(-1)?.surface),
    entryCard: newEvents.findLast((it) => it.type === 'entry'),
  }
}

/**
 * Returns the first error in `events` that invalidates the attempt: an outage, an unmocked request or a simulator
 * failure.
 */
export function findAttemptError(events: readonly LogEvent[]): Omit<AttemptProblem, 'turn'> | undefined {
  for (const event of events) {
    if (event.type === 'turn-end' && event.outcome === 'model-error') {
      return { kind: 'model-outage', message: event.message ?? '' }
    }
    const { code, message = '' } = event.type === 'diagnostic' ? event.diagnostic : {}
    if (code === 'request-refused' || code === 'network-consent-missing') {
      const advice = " to the mocks of the case's fixture, or let it out with --allow."
      return { kind: 'unmocked-request', message: message.replace(/ to "mocks" in .*$/, advice) }
    }
    if (code === 'sandbox-died' || code === 'compile-failed') return { kind: 'simulator', message }
  }
}
