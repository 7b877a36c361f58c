export interface Mismatch {
  /** Such as `structuredContent.items[0].price`. */
  path: string
  recorded: unknown
  now: unknown
}

export interface ReplayDifference extends Mismatch {
  /** One-based. It is 0 before the first message. */
  turn: number
  /** The user message of that turn. */
  message?: string
  /** What differs, such as `the result of searchDrinks (call-1)`. */
  subject: string
}

/**
 * What a replay without a difference did not compare: changed colors, the timers of a recording that does not list
 * them, and the callbacks of timers that had not fired when the recording ended.
 */
export type UncomparedAspect = 'colors' | 'timer-delays' | 'pending-timers'

/** The result of running the current code against a recording. */
export interface ReplayResult {
  turns: number
  calls: number
  /** Only the first difference, since later ones may result from it. */
  difference?: ReplayDifference
  uncompared?: UncomparedAspect[]
}

const EXCERPT = { length: 240, lead: 60 }

/**
 * Returns both values as JSON, truncated around the first differing character. An undefined value stays undefined.
 */
export function formatMismatchExcerpts(mismatch: Mismatch): { recorded?: string; now?: string } {
  const [recorded = '', now = ''] = [mismatch.recorded, mismatch.now].map((side) => JSON.stringify(side))
  let commonLength = 0
  while (commonLength < recorded.length && recorded[commonLength] === now[commonLength]) commonLength++
  const start = commonLength < EXCERPT.length - EXCERPT.lead ? 0 : commonLength - EXCERPT.lead
  const end = start + EXCERPT.length
  const sliceExcerpt = (text: string) =>
    text ? `${start ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}` : undefined
  return { recorded: sliceExcerpt(recorded), now: sliceExcerpt(now) }
}
