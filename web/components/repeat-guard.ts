/** The default double-click interval of Windows and macOS. */
const DOUBLE_CLICK_MS = 500
const DOUBLE_TAP_DISTANCE_PX = 24

/** Elements on which each click of a rapid series counts. */
const REPEATABLE_SELECTOR = 'input, textarea, select, label, summary, [data-repeatable]'

/** The last click that was let through, in any guarded document. */
let lastClick: { document: Document; target: Element; time: number; x: number; y: number } | undefined

/** Each document has its own time origin. */
const getEventTime = ({ view, timeStamp }: UIEvent) => (view?.performance.timeOrigin ?? 0) + timeStamp

function continuesClickSeries(event: MouseEvent): boolean {
  if (event.detail > 1) return true
  if (!event.detail || !lastClick || getEventTime(event) - lastClick.time > DOUBLE_CLICK_MS) return false
  // `detail` restarts at 1 when the mouse moves between the clicks, and Safari does not count taps at all.
  if ((event.target as Element).closest('[data-debounced]')?.contains(lastClick.target)) return true
  const distance = Math.hypot(event.screenX - lastClick.x, event.screenY - lastClick.y)
  return (event as PointerEvent).pointerType === 'touch' && distance < DOUBLE_TAP_DISTANCE_PX
}

function isHeldCommandKey({ repeat, key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  const insertsLineBreak = (target as Element).tagName === 'TEXTAREA' && !ctrlKey && !metaKey
  return repeat && (key === 'Escape' || (key === 'Enter' && !insertsLineBreak))
}

/** `requestSubmit`, which Ctrl+Enter calls, ignores a disabled submit button. */
function isSubmitDisabled({ target }: SubmitEvent): boolean {
  const buttons = [...(target as HTMLFormElement).elements].filter((it) => it.matches('[type="submit"]'))
  return buttons.length > 0 && buttons.every((button) => button.matches(':disabled'))
}

function discardEvent(event: Event): void {
  event.preventDefault()
  event.stopImmediatePropagation()
}

/**
 * Makes one gesture one action, before any handler in `document` runs. It discards the later clicks of a double
 * click, wherever they land, the auto-repeat of Enter and Escape, and the submission of a form that is busy.
 * With `allowsRapidClicks`, as for a card or a page, a series that began in `document` keeps all its clicks.
 */
export function installRepeatGuard(document: Document, { allowsRapidClicks = false } = {}): void {
  function isDuplicateClick(event: MouseEvent): boolean {
    if (!continuesClickSeries(event)) return false
    if (lastClick?.document !== document) return true
    return !allowsRapidClicks && !(event.target as Element).closest(REPEATABLE_SELECTOR)
  }

  function onClick(event: MouseEvent): void {
    // A script's click, such as the one that starts a download, is not a gesture.
    if (!event.isTrusted) return
    if (isDuplicateClick(event)) return discardEvent(event)
    const { target, screenX: x, screenY: y } = event
    lastClick = { document, target: target as Element, time: getEventTime(event), x, y }
  }

  function onMouseDown(event: MouseEvent): void {
    // The focus stays where the first click put it. Elsewhere, a double click selects text.
    if ((event.target as Element).closest('button') && isDuplicateClick(event)) discardEvent(event)
  }

  const window = document.defaultView
  window?.addEventListener('click', onClick, true)
  window?.addEventListener('mousedown', onMouseDown, true)
  window?.addEventListener('keydown', (event) => isHeldCommandKey(event) && discardEvent(event), true)
  window?.addEventListener('submit', (event) => isSubmitDisabled(event) && discardEvent(event), true)
}
