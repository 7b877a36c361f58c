/** The choice name of a text reply with no calls. */
export const TEXT_CHOICE = 'text'

export const MAX_SAMPLE_COUNT = 1000
export const MAX_SAMPLED_MODELS = 8

/** Proportions from 0 to 1. */
export type ConfidenceInterval = [low: number, high: number]

export interface SampledChoice {
  /** An interface's name, `SKILL/NAME` where that alone would be ambiguous, or `TEXT_CHOICE`. */
  name: string
  /** The number of replies with this choice. A reply with several calls counts for its first call. */
  count: number
  /** At 95% confidence. Absent for `offline`, which is deterministic. */
  interval?: ConfidenceInterval
  /** The request had no tool of this name. */
  unknown?: true
  /** The arguments as JSON with any further calls, or the reply text, most frequent first. */
  variants: { value: string; count: number }[]
}

/** One model's choices over repeated identical requests. */
export interface SampleCounts {
  model: string
  /** The number of replies, excluding failed requests. */
  n: number
  /** Most frequent first. */
  choices: SampledChoice[]
  errors: number
  /** The error message of the last failed request. */
  error?: string
}

const Z_95 = 1.959964

/** Wilson's score interval, which remains valid for a small `n` and at 0% or 100%. */
export function computeWilsonInterval(count: number, n: number): ConfidenceInterval {
  const center = count + Z_95 ** 2 / 2
  const margin = Z_95 * Math.sqrt((count * (n - count)) / n + Z_95 ** 2 / 4)
  const scale = n + Z_95 ** 2
  return [count === 0 ? 0 : (center - margin) / scale, count === n ? 1 : (center + margin) / scale]
}

export const computeChoiceInterval = (
  { model, n }: Pick<SampleCounts, 'model' | 'n'>,
  count: number,
): ConfidenceInterval | undefined =>
  model === 'offline' || n === 0 ? undefined : computeWilsonInterval(count, n)

export const getChoiceCount = ({ choices }: SampleCounts, name: string): number =>
  choices.find((choice) => choice.name === name)?.count ?? 0

/** Returns the change in the proportion of choice `name`, with Newcombe's 95% interval for the difference. */
export function computeProportionChange(
  before: SampleCounts,
  after: SampleCounts,
  name: string,
): { change: number; interval?: ConfidenceInterval } {
  const [countBefore, countAfter] = [getChoiceCount(before, name), getChoiceCount(after, name)]
  const [proportionBefore, proportionAfter] = [countBefore / before.n, countAfter / after.n]
  const [a, b] = [computeChoiceInterval(before, countBefore), computeChoiceInterval(after, countAfter)]
  const change = proportionAfter - proportionBefore
  if (!a || !b) return { change }
  return {
    change,
    interval: [
      change - Math.hypot(proportionAfter - b[0], a[1] - proportionBefore),
      change + Math.hypot(b[1] - proportionAfter, proportionBefore - a[0]),
    ],
  }
}

export const formatPercent = (proportion: number): string => `${Math.round(proportion * 100)}%`

export const formatInterval = ([low, high]: ConfidenceInterval): string =>
  `${Math.round(low * 100)}–${formatPercent(high)}`
