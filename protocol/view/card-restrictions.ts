import type { DiagnosticCode } from '../diagnostics/index.ts'
import { MARKER_TAP_EVENTS } from './map.ts'
import type { PaintElement } from './paint.ts'

/** `kind` is the deduplication key for warnings whose messages differ. */
type WarningReporter = (code: DiagnosticCode, message: string, kind?: string) => void

const CARD_TAGS = ['view', 'text', 'image', 'button', 'scroll-view', 'collapsible-view', 'map', 'canvas']

const REMOVED_ATTRIBUTES = [
  ['scroll-view', 'scroll-y', 'A card cannot scroll vertically. Use scroll-x or a half-screen page.'],
  ['button', 'open-type', 'A button in a card has no open-type. Use bind:tap or a half-screen page.'],
] as const

/** The events that each built-in dispatches in a card, besides `tap`. */
const BUILT_IN_EVENTS = new Map([
  ['image', ['load', 'error']],
  ['canvas', ['imageload']],
  ['map', MARKER_TAP_EVENTS],
])

/** Without `tag`, returns whether any built-in dispatches the event `name`. */
export const isCardEvent = (name: string, tag?: string): boolean =>
  name === 'tap' ||
  [...BUILT_IN_EVENTS].some(([ownerTag, names]) => ownerTag === (tag ?? ownerTag) && names.includes(name))

function checkImage(src: unknown, reportWarning: WarningReporter): void {
  if (typeof src !== 'string' || !src) return
  const reportImageWarning = (reason: string) =>
    reportWarning(
      'card-unsupported-image',
      `The image ${src.slice(0, 120)} is ${reason}. On a phone, a card shows only PNG and JPEG from the network.`,
      reason,
    )
  const format = /^data:image\/(\w+)|^[^?#]*\.(gif|svg|webp|avif|bmp|ico|heic)(?:[?#]|$)/i.exec(src)
  if (format && !/^(png|jpe?g)$/i.test(format[1] ?? '')) reportImageWarning('neither PNG nor JPEG')
  if (!/^data:|^(https?:|cloud:)?\/\//i.test(src)) reportImageWarning('not a network address')
}

/**
 * Removes the attributes and events of `element` that cards lack, and warns of what mpsim renders but a phone would
 * not.
 */
export function applyCardRestrictions(element: PaintElement, reportWarning: WarningReporter): PaintElement {
  const { tag, attrs = {}, events } = element
  // A component's other events are custom events, dispatched with triggerEvent.
  if (element.component) return { ...element, events: events?.filter((name) => name === 'tap') }
  if (!CARD_TAGS.includes(tag)) {
    reportWarning(
      'card-unsupported-tag',
      `A card cannot show <${tag}>. Use ${CARD_TAGS.join(', ')} or a component.`,
    )
  }
  if (tag === 'image') checkImage(attrs.src, reportWarning)
  for (const [ownerTag, name, message] of REMOVED_ATTRIBUTES) {
    if (tag !== ownerTag || !attrs[name]) continue
    reportWarning('card-unsupported-attribute', message)
    delete attrs[name]
  }
  for (const name of events?.filter((eventName) => !isCardEvent(eventName, tag)) ?? []) {
    reportWarning(
      'card-unsupported-event',
      `"${name}" never fires in a card. Use tap, or an image's load or error.`,
    )
  }
  return { ...element, events: events?.filter((name) => isCardEvent(name, tag)) }
}
