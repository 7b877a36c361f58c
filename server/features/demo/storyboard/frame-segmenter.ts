import type { LogEvent } from '../../../../protocol/events/events.ts'
import type { PublicEvent } from '../../../../protocol/events/visibility.ts'
import type { FrameKind } from '../../../../protocol/features/demo/storyboard.ts'

/** The duration of each kind of frame, excluding the reading time of its text. */
const BASE_DURATION_MS: Record<FrameKind, number> = {
  start: 700,
  user: 1000,
  reply: 900,
  card: 2400,
  entry: 1600,
  screen: 2200,
  prompt: 2000,
  toast: 1300,
  expiry: 1400,
  update: 1200,
}

/** Per byte, since a Chinese character takes about as long to read as three letters. */
const READING_TIME = { msPerByte: 20, maxMs: 6000 }

/**
 * A paint without user input starts a new frame after `minDelayMs`. `maxConsecutive` limits the frames of a
 * countdown.
 */
const AUTOMATIC_UPDATE = { minDelayMs: 1000, maxConsecutive: 4 }

const INPUT_EVENT_NAMES = new Set(['tap', 'longpress', 'change', 'confirm', 'input'])

export interface FrameBoundary {
  kind: FrameKind
  ms: number
}

const createBoundary = (kind: FrameKind, text = ''): FrameBoundary => ({
  kind,
  ms: BASE_DURATION_MS[kind] + Math.min(Buffer.byteLength(text) * READING_TIME.msPerByte, READING_TIME.maxMs),
})

/** Finds the frame boundaries in a log. */
export class FrameSegmenter {
  #frameStartTime = 0
  #automaticUpdateCount = 0
  #topPage?: string
  /** A card or page was added. Its first paint belongs to the same frame, regardless of delay. */
  #isAwaitingPaint = false
  /** The type of the event that began the last frame, if consecutive events of that type share the frame. */
  #mergeKey?: string

  /** `visibleEvent` is the visible part of `event`, and `hasPaint` is whether a paint follows it. */
  findBoundary(
    event: LogEvent,
    visibleEvent: PublicEvent | undefined,
    hasPaint: boolean,
  ): FrameBoundary | undefined {
    const inputName = event.type === 'delivery' && event.delivery.type === 'event' ? event.delivery.name : ''
    const mergeKey =
      inputName === 'input' ? inputName : event.type === 'card-expired' ? event.type : undefined
    if (mergeKey && mergeKey === this.#mergeKey) return
    const boundary = visibleEvent
      ? this.#createEventBoundary(visibleEvent)
      : INPUT_EVENT_NAMES.has(inputName)
        ? createBoundary('update')
        : undefined
    const isAutomaticUpdate =
      hasPaint &&
      !this.#isAwaitingPaint &&
      event.time - this.#frameStartTime >= AUTOMATIC_UPDATE.minDelayMs &&
      this.#automaticUpdateCount < AUTOMATIC_UPDATE.maxConsecutive
    if (boundary) this.#isAwaitingPaint = boundary.kind === 'card' || boundary.kind === 'screen'
    if (hasPaint) this.#isAwaitingPaint = false
    if (!boundary && !isAutomaticUpdate) return
    this.#automaticUpdateCount = boundary ? 0 : this.#automaticUpdateCount + 1
    this.#frameStartTime = event.time
    this.#mergeKey = mergeKey
    return boundary ?? createBoundary('update')
  }

  #createEventBoundary(event: PublicEvent): FrameBoundary | undefined {
    switch (event.type) {
      case 'start':
      case 'card':
      case 'entry':
      case 'prompt':
      case 'toast':
        return createBoundary(event.type)
      case 'user':
        return createBoundary('user', event.text)
      case 'model':
        return createBoundary('reply', event.reply.text)
      case 'turn-end':
        return event.text || event.outcome !== 'done' ? createBoundary('reply', event.text) : undefined
      case 'screen': {
        const previousTopPage = this.#topPage
        this.#topPage = event.screen?.pages.at(-1)?.surface
        if (previousTopPage === this.#topPage) return
        return event.screen ? createBoundary('screen') : { ...createBoundary('update'), kind: 'screen' }
      }
      case 'card-expired':
        return createBoundary('expiry')
      case 'prompt-closed':
      case 'card-redrawn':
        return createBoundary('update')
      case 'device':
      case 'call':
      case 'result':
      case 'card-measured':
      case 'card-failed':
      case 'related-page':
      case 'entered':
      case 'page-failed':
        return undefined
      default:
        return event satisfies never
    }
  }
}
