import type { JsonObject } from '../../protocol/json.ts'

/** An event within this many ms of pointer, key or wheel input counts as caused by the user. */
const ACTIVE_WINDOW_MS = 1000

/** Tracks the time of the last user input in a document. */
export class UserActivityTracker {
  #lastInputTime = performance.now() - ACTIVE_WINDOW_MS

  constructor(document: Document) {
    const recordInput = () => {
      this.#lastInputTime = performance.now()
    }
    for (const name of ['pointerdown', 'pointerup', 'touchmove', 'wheel', 'keydown']) {
      document.addEventListener(name, recordInput, { capture: true, passive: true })
    }
  }

  get idleMs(): number {
    return performance.now() - this.#lastInputTime
  }

  get isActive(): boolean {
    return this.idleMs < ACTIVE_WINDOW_MS
  }
}

/** How far a pointer moves before a press becomes a drag. */
export const DRAG_THRESHOLD_PX = 4

/** Elements that handle dragging themselves. */
const NATIVE_DRAG_SELECTOR = 'input, textarea, video, wx-slider, wx-map, wx-picker-view'

export type Axis = 'x' | 'y'

interface DragHandler {
  onMove(distance: number): void
  onEnd?(distance: number): void
}

/** The innermost element that accepted the current drag. */
let dragOwner: HTMLElement | undefined

/** Emulates swiping with a mouse drag. `beginDrag` returns undefined to ignore it. A drag suppresses the click. */
export function watchDrag(
  element: HTMLElement,
  beginDrag: (axis: Axis, pointerType: string) => DragHandler | undefined,
): void {
  let startPoint: Record<Axis, number> | undefined
  let drag: (DragHandler & { axis: Axis }) | undefined
  let distance = 0
  element.addEventListener('pointerdown', (event) => {
    dragOwner = undefined
    startPoint = (event.target as Element).closest(NATIVE_DRAG_SELECTOR)
      ? undefined
      : { x: event.x, y: event.y }
  })
  element.addEventListener('pointermove', (event) => {
    if (!startPoint || !event.buttons) return
    const moved = { x: event.x - startPoint.x, y: event.y - startPoint.y }
    if (!drag) {
      const axis = Math.abs(moved.x) > Math.abs(moved.y) ? 'x' : 'y'
      if (dragOwner || Math.abs(moved[axis]) < DRAG_THRESHOLD_PX) return
      const handler = beginDrag(axis, event.pointerType)
      if (!handler) return
      drag = { ...handler, axis }
      dragOwner = element
      element.setPointerCapture(event.pointerId)
    }
    distance = moved[drag.axis]
    drag.onMove(distance)
  })
  for (const name of ['pointerup', 'pointercancel']) {
    element.addEventListener(name, () => {
      drag?.onEnd?.(distance)
      startPoint = drag = undefined
    })
  }
  element.addEventListener(
    'click',
    (event) => {
      if (dragOwner !== element) return
      dragOwner = undefined
      event.stopPropagation()
    },
    { capture: true },
  )
}

/** Times the pressed state that `hover-class` shows. `getAttrs` returns the node's current attributes. */
export function watchHover(
  element: HTMLElement,
  defaults: { start: number; stay: number },
  getAttrs: () => JsonObject,
  setPressed: (pressed: boolean) => void,
): void {
  let timer: ReturnType<typeof setTimeout> | undefined
  let isDown = false
  const schedulePressed = (delay: unknown, pressed: boolean) => {
    clearTimeout(timer)
    timer = setTimeout(setPressed, Number(delay), pressed)
  }
  element.addEventListener('pointerdown', (event) => {
    const {
      disabled,
      'hover-stop-propagation': stop,
      'hover-start-time': start = defaults.start,
    } = getAttrs()
    if (stoppedEvents.has(event) || disabled) return
    if (stop) stoppedEvents.add(event)
    isDown = true
    schedulePressed(start, true)
  })
  for (const name of ['pointerup', 'pointerleave', 'pointercancel']) {
    element.addEventListener(name, () => {
      if (!isDown) return
      isDown = false
      if (name === 'pointerup') setPressed(true)
      schedulePressed(name === 'pointerup' ? (getAttrs()['hover-stay-time'] ?? defaults.stay) : 0, false)
    })
  }
}

/** Events handled under `hover-stop-propagation`. They still bubble, since a scroll-view needs them. */
const stoppedEvents = new WeakSet<Event>()

const LONG_PRESS_MS = 350
/** How far the pointer may move during a long press. */
const LONG_PRESS_TOLERANCE_PX = 10
/** Each move is a logged delivery, so moves are throttled. */
const MOVE_INTERVAL_MS = 50

/** Sends an event from the node at `target`, and says whether project code listens to it there or above. */
type SendEvent = (target: EventTarget[], name: string, detail: JsonObject) => boolean

/** Converts the primary pointer to single-touch events. As on a phone, they all go to the `touchstart` target. */
export function watchTouches(document: Document, sendEvent: SendEvent): void {
  let touch: { path: EventTarget[]; down: PointerEvent; movedAt: number } | undefined
  let timer: ReturnType<typeof setTimeout> | undefined
  let hasLongPress = false
  const sendTouchEvent = (name: string, { pageX: x, pageY: y, clientX, clientY }: PointerEvent) =>
    touch !== undefined && sendEvent(touch.path, name, { x, y, clientX, clientY })

  document.addEventListener('pointerdown', (down) => {
    if (!down.isPrimary || down.button !== 0) return
    touch = { path: down.composedPath(), down, movedAt: Number.NEGATIVE_INFINITY }
    hasLongPress = false
    sendTouchEvent('touchstart', down)
    clearTimeout(timer)
    timer = setTimeout(() => {
      sendTouchEvent('longtap', down)
      hasLongPress = sendTouchEvent('longpress', down)
    }, LONG_PRESS_MS)
  })
  document.addEventListener('pointermove', (event) => {
    if (!touch || event.pointerId !== touch.down.pointerId) return
    const { clientX, clientY } = touch.down
    if (Math.hypot(event.clientX - clientX, event.clientY - clientY) > LONG_PRESS_TOLERANCE_PX)
      clearTimeout(timer)
    if (event.timeStamp - touch.movedAt < MOVE_INTERVAL_MS) return
    touch.movedAt = event.timeStamp
    sendTouchEvent('touchmove', event)
  })
  const createEndListener = (name: string) => (event: PointerEvent) => {
    if (event.pointerId !== touch?.down.pointerId) return
    clearTimeout(timer)
    sendTouchEvent(name, event)
    touch = undefined
  }
  document.addEventListener('pointerup', createEndListener('touchend'))
  document.addEventListener('pointercancel', createEndListener('touchcancel'))
  // A long press that had a listener suppresses the tap.
  document.addEventListener('click', (event) => hasLongPress && event.stopPropagation(), { capture: true })
}

/** Each event that reaches a realm is logged, so streams of events are throttled to this interval. */
const THROTTLE_INTERVAL_MS = 100

/** Runs `task` at once, then at most once in an interval. The last call is never lost. */
export function throttleTask(task: () => void): () => void {
  let state: 'idle' | 'cooldown' | 'pending' = 'idle'
  const runTask = () => {
    state = 'cooldown'
    task()
    setTimeout(() => {
      if (state === 'pending') runTask()
      else state = 'idle'
    }, THROTTLE_INTERVAL_MS)
  }
  return () => {
    if (state === 'idle') runTask()
    else state = 'pending'
  }
}
