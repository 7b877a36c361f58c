import { DRAG_THRESHOLD_PX } from '../../input.ts'

/** Wheel input has no end event, so a zoom ends after this delay. */
const WHEEL_END_DELAY_MS = 200

type Gesture = 'drag' | 'scale'

export interface GestureListener {
  isAllowed(gesture: Gesture): boolean
  onBegin(gesture: Gesture): void
  onPan(x: number, y: number): void
  /** Zooms about a point, which is counted from the element's centre. */
  onZoom(levels: number, x: number, y: number): void
  onEnd(gesture: Gesture): void
}

export function watchGestures(element: HTMLElement, listener: GestureListener): void {
  let lastPointerEvent: PointerEvent | undefined
  let hasDragged = false
  let wheelEndTimer: ReturnType<typeof setTimeout> | undefined

  element.addEventListener('pointerdown', (event) => {
    hasDragged = false
    lastPointerEvent = listener.isAllowed('drag') ? event : undefined
  })
  element.addEventListener('pointermove', (event) => {
    if (!lastPointerEvent || !event.buttons) return
    const [x, y] = [lastPointerEvent.clientX - event.clientX, lastPointerEvent.clientY - event.clientY]
    if (!hasDragged && Math.hypot(x, y) < DRAG_THRESHOLD_PX) return
    // The page under the map must not scroll with it.
    event.stopPropagation()
    if (!hasDragged) {
      element.setPointerCapture(event.pointerId)
      listener.onBegin('drag')
    }
    hasDragged = true
    lastPointerEvent = event
    listener.onPan(x, y)
  })
  element.addEventListener('lostpointercapture', (event) => {
    if (!lastPointerEvent || !hasDragged || event.target !== element) return
    lastPointerEvent = undefined
    listener.onEnd('drag')
  })
  element.addEventListener('click', (event) => hasDragged && event.stopPropagation(), { capture: true })

  function onWheel(event: WheelEvent): void {
    if (!listener.isAllowed('scale')) return
    event.preventDefault()
    if (wheelEndTimer === undefined) listener.onBegin('scale')
    const { left, top, width, height } = element.getBoundingClientRect()
    listener.onZoom(-event.deltaY / 240, event.clientX - left - width / 2, event.clientY - top - height / 2)
    clearTimeout(wheelEndTimer)
    wheelEndTimer = setTimeout(() => {
      wheelEndTimer = undefined
      listener.onEnd('scale')
    }, WHEEL_END_DELAY_MS)
  }
  element.addEventListener('wheel', onWheel, { passive: false })
}
