import { BEHAVIOR_WARNINGS } from '../../../protocol/diagnostics/behavior-warnings.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { EventType, LogEvent } from '../../../protocol/events/events.ts'
import type { TimelineRowData, TimelineRowEvents } from '../../../protocol/features/inspector/procedures.ts'
import type { Delivery } from '../../../protocol/realm/realm.ts'
import { toToolResult } from '../../agent/history.ts'
import { formatDirectCall, formatToolResult } from '../../models/history.ts'

export type RowDescription = Pick<
  TimelineRowData,
  'kind' | 'name' | 'ms' | 'status' | 'id' | 'usage' | 'edited'
> & {
  note?: unknown
  /** The call, card or page that caused the event. */
  owner?: string
}

const CONSOLE_STATUS: Record<string, TimelineRowData['status']> = { warn: 'warning', error: 'error' }

/** Omits timers, measurements and image loads, which would outnumber the user's actions. */
function describeDelivery(delivery: Delivery): RowDescription | undefined {
  const { owner } = delivery
  if (delivery.type === 'move') return { kind: 'page', name: 'move', note: delivery.move }
  if (delivery.type !== 'event' || delivery.name === 'load') return undefined
  const kind = owner.startsWith('card-') ? 'card' : 'page'
  return { kind, name: delivery.name, note: `${owner} ${JSON.stringify(delivery.detail) ?? ''}`, owner }
}

/** Null for an event type that starts no row. */
const ROW_DESCRIBERS: {
  [Type in EventType]: ((event: LogEvent<Type>) => RowDescription | undefined) | null
} = {
  user: ({ text, attachments = [], card, fromPage, edited }) => ({
    kind: 'turn',
    edited,
    name: text || attachments.map(({ name }) => name).join(', '),
    note: card || fromPage ? `sendFollowUpMessage ${card ?? ''}` : undefined,
    status: 'running',
  }),
  model: ({ model, reply: { calls, text, usage }, ms, edited }) => ({
    kind: 'model',
    edited,
    name: model,
    note: calls.length ? `→ ${calls.map(({ name }) => name).join(', ')}` : text,
    ms,
    usage,
  }),
  'model-failed': ({ model, message, ms }) => ({
    kind: 'model',
    name: model,
    note: message,
    ms,
    status: 'error',
  }),
  'card-choice': ({ model, reply: { usage }, ms, choices }) => ({
    kind: 'model',
    name: model,
    note: choices
      .map(
        ({ call, shown, trims }) => `${call} ${shown ? (trims.length ? 'trimmed' : 'shown') : 'not shown'}`,
      )
      .join(', '),
    ms,
    usage,
  }),
  call: ({ id, name, arguments: note }) => ({ kind: 'call', id, name, note, status: 'running' }),
  resumed: ({ call, arguments: note }) =>
    note && { kind: 'call', name: 'arguments', note, owner: call, edited: true },
  middleware: ({ owner, layer, end, file, line }) =>
    end
      ? undefined
      : {
          kind: 'middleware',
          name: `use #${layer + 1}`,
          note: file && `${file}:${line}`,
          owner,
          status: 'running',
        },
  'turn-end': ({ outcome, message }) =>
    outcome === 'done'
      ? undefined
      : {
          kind: 'diagnostic',
          name: outcome,
          note: message,
          status: outcome === 'stopped' ? 'info' : 'error',
        },
  wx: ({ api, options, owner, realm, mocked }) => ({
    kind: 'wx',
    name: `${realm === 'cloud' ? '' : 'wx.'}${api}${mocked ? ' (mocked)' : ''}`,
    note: options.url ?? options,
    owner,
    status: 'running',
  }),
  storage: ({ writes, edited }) => ({
    kind: 'storage',
    edited,
    name: writes.map(([key]) => key).join(', '),
    note: writes.map(([, json]) => json ?? '∅').join(', '),
  }),
  documents: ({ collection, put, removed }) => ({
    kind: 'storage',
    name: `db.${collection}`,
    note: removed.length ? `∅ ${removed.join(', ')}` : put.length === 1 ? put[0] : `${put.length} documents`,
  }),
  console: ({ level, text, owner }) => ({
    kind: 'console',
    name: level,
    note: text,
    owner,
    status: CONSOLE_STATUS[level],
  }),
  diagnostic: ({ owner, step, diagnostic: { code, message, severity } }) => ({
    kind: 'diagnostic',
    name: code,
    note: message,
    owner: owner ?? step?.toString(),
    status: severity,
  }),
  delivery: ({ delivery }) => describeDelivery(delivery),

  card: ({ id, component }) => ({ kind: 'card', id, name: 'mount', note: `${id} ${component}` }),
  'card-redrawn': ({ card, call }) => ({ kind: 'card', name: 'reapplyApiCall', note: call, owner: card }),
  'card-expired': ({ card, text }) => ({
    kind: 'card',
    name: 'expire',
    note: `${card} ${text}`,
    owner: card,
  }),
  'card-failed': ({ card, message }) => ({
    kind: 'card',
    name: 'error',
    note: message,
    owner: card,
    status: 'error',
  }),
  'related-page': ({ card, url }) => ({ kind: 'card', name: 'setRelatedPage', note: url, owner: card }),
  'model-context': ({ card, text }) => ({
    kind: card ? 'card' : 'page',
    name: 'updateModelContext',
    note: text,
    owner: card,
  }),

  entry: ({ id, kind, url }) => ({ kind: 'page', id, name: kind, note: url }),
  entered: ({ entry, url, card }) => ({ kind: 'page', name: 'enter', note: `${entry} ${url}`, owner: card }),
  screen: ({ screen }) => ({
    kind: 'page',
    name: screen ? 'show' : 'close',
    note: screen?.pages.at(-1)?.url,
  }),
  'page-failed': ({ message }) => ({ kind: 'page', name: 'error', note: message, status: 'error' }),

  toast: ({ title, duration }) => ({ kind: 'device', name: duration ? 'toast' : 'hideToast', note: title }),
  prompt: ({ id, owner, question }) => ({ kind: 'device', id, name: 'prompt', note: question, owner }),
  granted: ({ permission }) => ({ kind: 'device', name: 'granted', note: permission }),
  file: ({ file }) => ({ kind: 'device', name: 'file', note: file.name }),
  'realm-reset': ({ realm, reason }) => ({ kind: 'device', name: 'reset', note: `${realm}: ${reason}` }),

  start: null,
  project: null,
  device: null,
  origin: null,
  offer: null,
  paused: null,
  result: null,
  'card-measured': null,
  'prompt-closed': null,
  reclaimed: null,
  'cloud-file': null,
  request: null,
  response: null,
  'missing-key': null,
}

/** Describes the row that `event` starts, if any. */
export const describeEventRow = (event: LogEvent): RowDescription | undefined =>
  ROW_DESCRIBERS[event.type]?.(event as never)

const MAX_NOTE_LENGTH = 200

const abbreviateNote = (note: unknown = ''): string =>
  (typeof note === 'string' ? note : JSON.stringify(note))
    .slice(0, MAX_NOTE_LENGTH)
    .replace(/\s+/g, ' ')
    .trim()

/** The inspector's rows, derived incrementally from a log that may still grow. */
export class Timeline {
  readonly #events: readonly LogEvent[]
  readonly #rows = new Map<number, TimelineRowData>()
  /**
   * Keyed by the ID of a call, card or dialog, a step's seq, a middleware's call and layer, or a `wx` call's
   * realm and ID.
   */
  readonly #rowsByKey = new Map<string, TimelineRowData>()
  /** For each processed event, the rows that it added or changed. */
  readonly #changedRowsBySeq: TimelineRowData[][] = []
  #turn?: TimelineRowData
  #span?: number
  /** The latest delivery. It is logged when it has finished, followed by its effects. */
  #delivery?: Delivery
  /** The time of the last event after which a turn can be forked. */
  #lastStepTime = 0

  constructor(events: readonly LogEvent[]) {
    this.#events = events
  }

  getRowsSince(seq: number): { rows: TimelineRowData[]; next: number } {
    this.#processNewEvents()
    return {
      rows: [...new Set(this.#changedRowsBySeq.slice(seq).flat())],
      next: this.#changedRowsBySeq.length,
    }
  }

  getRowEvents(seq: number): TimelineRowEvents {
    this.#processNewEvents()
    const row = this.#rows.get(seq)
    const event = this.#events[seq]
    if (!row || !event) throw new MpsimError('timeline-row-not-found', { seq })
    const end = this.#events[row.end ?? -1]
    const diagnostics = this.#events.filter(
      (each): each is LogEvent<'diagnostic'> =>
        each.type === 'diagnostic' && !!this.#changedRowsBySeq[each.seq]?.includes(row),
    )
    if (event.type !== 'call' || end?.type !== 'result') return { event, end, diagnostics }
    const render = event.by === 'model' ? formatToolResult : formatDirectCall
    const resumed = this.#events
      .slice(seq, end.seq)
      .find((each): each is LogEvent<'resumed'> => each.type === 'resumed' && each.call === event.id)
    const executedCall = { ...event, arguments: resumed?.arguments ?? event.arguments }
    return { event, end, diagnostics, seen: render(toToolResult(executedCall, end)) }
  }

  #processNewEvents(): void {
    for (const event of this.#events.slice(this.#changedRowsBySeq.length)) {
      if (event.type === 'delivery') this.#delivery = event.delivery
      const shifted = event.type === 'origin' ? this.#shiftInheritedRows(event.time) : []
      if (['user', 'model', 'result', 'origin'].includes(event.type)) this.#lastStepTime = event.time
      const startedRow = this.#startRow(event)
      const changed =
        event.type === 'diagnostic' ? this.#countDiagnostic(event, startedRow) : [this.#endRow(event)]
      this.#changedRowsBySeq.push([...shifted, startedRow, ...changed].filter((row) => row !== undefined))
    }
  }

  /** Moves the rows that a fork inherits of an unfinished turn up to `forkTime`, so the turn excludes the gap. */
  #shiftInheritedRows(forkTime: number): TimelineRowData[] {
    if (!this.#turn || this.#turn.end !== undefined) return []
    const rows = [...this.#rows.values()].filter(({ span }) => span === this.#span)
    for (const row of rows) row.start = Math.min(forkTime, row.start + forkTime - this.#lastStepTime)
    return rows
  }

  #startRow(event: LogEvent): TimelineRowData | undefined {
    const description = describeEventRow(event)
    if (!description) return undefined
    const { seq, time, type } = event
    const followsDelivery = type === 'storage' && this.#events[seq - 1]?.type === 'delivery'
    const { owner = followsDelivery ? this.#delivery?.owner : undefined, name, note, ...rest } = description
    if (type === 'user' || this.#span === undefined) this.#span = seq
    const row: TimelineRowData = {
      ...rest,
      seq,
      name: abbreviateNote(name),
      note: abbreviateNote(note),
      start: (type === 'middleware' && this.#delivery?.time) || time - (rest.ms ?? 0),
      span: this.#span,
      parent: this.#rowsByKey.get(owner ?? '')?.seq,
    }
    this.#rows.set(seq, row)
    if (type === 'user') this.#turn = row
    if (row.id) this.#rowsByKey.set(row.id, row)
    if (event.type === 'model') this.#rowsByKey.set(String(seq), row)
    if (event.type === 'middleware') this.#rowsByKey.set(`${event.owner} ${event.layer}`, row)
    if (event.type === 'wx') this.#rowsByKey.set(`${event.realm} ${event.id}`, row)
    return row
  }

  /** Returns the row that `event` ends. */
  #endRow(event: LogEvent): TimelineRowData | undefined {
    const closeRow = (row: TimelineRowData | undefined, failed: boolean, fields?: Partial<TimelineRowData>) =>
      row &&
      Object.assign(row, { end: event.seq, ms: event.time - row.start, status: undefined }, fields, {
        ...(failed && { status: 'error' }),
      })

    if (event.type === 'result') {
      // A step's calls are logged together, and some wait for others.
      const { ms, time, call, result, real } = event
      return closeRow(this.#rowsByKey.get(call), result.isError, {
        ms,
        start: time - ms,
        edited: real && true,
      })
    }
    if (event.type === 'middleware' && event.end) {
      const { how, ms, calledNext } = event.end
      const row = this.#rowsByKey.get(`${event.owner} ${event.layer}`)
      return closeRow(row, how === 'threw', { ms, ...(!calledNext && { note: `${row?.note} (no next)` }) })
    }
    if (event.type === 'prompt-closed') return closeRow(this.#rowsByKey.get(event.prompt), false)
    if (event.type === 'turn-end') {
      this.#span = undefined
      return closeRow(this.#turn, event.outcome !== 'done' && event.outcome !== 'stopped')
    }
    if (event.type !== 'delivery') return undefined
    const { realm, delivery } = event
    if (delivery.type === 'mount')
      return closeRow(this.#rowsByKey.get(delivery.owner), false, { ms: undefined })
    const row = delivery.type === 'settle' && this.#rowsByKey.get(`${realm} ${delivery.id}`)
    if (!row) return undefined
    const { statusCode } = delivery.value
    const note = typeof statusCode === 'number' ? `${statusCode} ${row.note}` : row.note
    return closeRow(row, !delivery.ok || Number(statusCode) >= 400, { note })
  }

  /** Increments the counter of the diagnostic's parent row and turn, and returns those rows. */
  #countDiagnostic(
    { diagnostic }: LogEvent<'diagnostic'>,
    diagnosticRow?: TimelineRowData,
  ): TimelineRowData[] {
    const rows = [this.#rows.get(diagnosticRow?.parent ?? -1), this.#turn].filter((row) => row !== undefined)
    const counterKey = diagnostic.code in BEHAVIOR_WARNINGS ? 'flags' : 'problems'
    if (diagnostic.severity !== 'info') for (const row of rows) row[counterKey] = (row[counterKey] ?? 0) + 1
    return rows
  }
}
