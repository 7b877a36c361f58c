import type { JsonObject } from '../json.ts'

/** Templates write numbers as text, and may bind missing data, for which this returns `fallback`. */
export function parseNumberAttribute(value: unknown, fallback: number): number {
  const number = Number.parseFloat(String(value))
  return Number.isFinite(number) ? number : fallback
}

/** Returns a text field's maximum length in characters, or `undefined` for no limit. */
export function parseMaxLength(maxlength: unknown): number | undefined {
  const length = Math.trunc(parseNumberAttribute(maxlength, 140))
  return length > 0 ? length : undefined
}

export function getSliderRange(attrs: JsonObject): { min: number; max: number; step: number } {
  const min = parseNumberAttribute(attrs.min, 0)
  const step = parseNumberAttribute(attrs.step, 1)
  return { min, max: Math.max(min, parseNumberAttribute(attrs.max, 100)), step: step > 0 ? step : 1 }
}

/** Returns the slider step that is nearest to `value`. */
export function roundToSliderStep(attrs: JsonObject, value: unknown): number {
  const { min, max, step } = getSliderRange(attrs)
  const stepped = min + Math.round((parseNumberAttribute(value, 0) - min) / step) * step
  return Math.min(max, Math.max(min, Number(stepped.toFixed(10))))
}

export const TOUCH_EVENTS = [
  'tap',
  'longpress',
  'longtap',
  'touchstart',
  'touchmove',
  'touchend',
  'touchcancel',
]
