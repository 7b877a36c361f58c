import type { Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import { joinTextContent } from '../../../../protocol/events/result.ts'
import type { CallItem } from '../../../../protocol/events/transcript.ts'
import type { SurfaceTree } from '../../../../protocol/view/paint.ts'
import { getSurfaceText } from '../../../../protocol/view/surface-text.ts'
import type { MountedCard } from './cards.ts'

/** Each interface, card and page has exactly one outcome. These are keys of `check --run --json`. */
export const CHECK_RUN_OUTCOMES = {
  apis: ['succeeded', 'onlyErrors', 'empty', 'failed'],
  cards: ['succeeded', 'sampleOnly', 'empty', 'failed'],
  pages: ['succeeded', 'empty', 'failed'],
} as const

type TargetKind = keyof typeof CHECK_RUN_OUTCOMES

export type CheckRunOutcome<Kind extends TargetKind = TargetKind> = (typeof CHECK_RUN_OUTCOMES)[Kind][number]

/** `ok` counts interfaces that returned a well-formed result, and cards and pages that were drawn. */
export type CheckRunCounts = { [Kind in TargetKind]: Record<'total' | 'ok' | CheckRunOutcome<Kind>, number> }

export function countOutcomes<Kind extends TargetKind>(
  kind: Kind,
  outcomes: CheckRunOutcome<Kind>[],
  ok: number,
): CheckRunCounts[Kind] {
  const counts = CHECK_RUN_OUTCOMES[kind].map((name) => [
    name,
    outcomes.filter((outcome) => outcome === name).length,
  ])
  return { total: outcomes.length, ok, ...Object.fromEntries(counts) }
}

export const isException = ({ code }: Diagnostic): boolean =>
  ['card-failed', 'page-failed', 'uncaught-error'].includes(code)

/** Whether `diagnostics` report that project code threw. A call of an absent API is a TypeError. */
export const hasThrown = (diagnostics: Diagnostic[]): boolean =>
  diagnostics.some((found) => isException(found) || found.code === 'api-not-in-context')

const GRAPHIC_TAGS = ['canvas', 'map', 'video', 'icon', 'progress', 'input', 'textarea']

/** Whether `tree` has no displayed text and no graphic. */
export function isEmptySurface(tree: SurfaceTree | undefined): boolean {
  if (!tree) return true
  const hasGraphic = tree.nodes
    .values()
    .some((node) => 'tag' in node && (GRAPHIC_TAGS.includes(node.tag) || Boolean(node.attrs?.src)))
  return !hasGraphic && !getSurfaceText(tree)
}

export function getCallOutcome({ result: event }: CallItem): CheckRunOutcome<'apis'> {
  if (!event || event.failed) return 'failed'
  const { isError, content, structuredContent, _meta, handoff } = event.result
  if (isError) return 'onlyErrors'
  const hasData = [structuredContent, _meta].some((data) => Object.keys(Object(data)).length > 0)
  return hasData || handoff || joinTextContent(content).trim() ? 'succeeded' : 'empty'
}

export function getCardOutcome({
  conversation,
  item,
  hasRealData,
  isBlank,
}: MountedCard): CheckRunOutcome<'cards'> {
  const { failure, diagnostics } = conversation.transcript.getCard(item.card.id) ?? item
  if (failure || hasThrown(diagnostics)) return 'failed'
  if (isBlank || isEmptySurface(conversation.surfaces.get(item.card.id))) return 'empty'
  return hasRealData ? 'succeeded' : 'sampleOnly'
}
