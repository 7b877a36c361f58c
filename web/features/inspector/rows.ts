import { useEffect, useState } from 'react'
import type { TimelineRowData, TimelineRowKind } from '../../../protocol/features/inspector/procedures.ts'
import type { DiagnosticSummarizer } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'

const createKindPredicate =
  (...kinds: TimelineRowKind[]) =>
  (row: TimelineRowData) =>
    kinds.includes(row.kind)

export const FILTER_GROUPS = {
  all: () => true,
  model: createKindPredicate('model'),
  calls: createKindPredicate('call', 'middleware'),
  wx: createKindPredicate('wx', 'storage', 'device'),
  console: createKindPredicate('console'),
  views: createKindPredicate('card', 'page'),
  problems: ({ status, problems, flags }: TimelineRowData) =>
    status === 'error' || status === 'warning' || !!(problems || flags),
}

export interface TimelineFilter {
  group: keyof typeof FILTER_GROUPS
  text: string
}

export const EMPTY_TIMELINE_FILTER: TimelineFilter = { group: 'all', text: '' }

export const getRowSummary = ({ kind, name }: TimelineRowData, summarize: DiagnosticSummarizer): string =>
  (kind === 'diagnostic' && summarize(name)) || ''

/** Returns the rows in `group` that contain every term of `text`, preceded by the rows of their turns. */
export function filterTimelineRows(
  rows: readonly TimelineRowData[],
  { group, text }: TimelineFilter,
  summarize: DiagnosticSummarizer,
): TimelineRowData[] {
  const terms = text.toLowerCase().split(/\s+/)
  const matches: TimelineRowData[] = []
  let heading: TimelineRowData | undefined
  for (const row of rows) {
    const searchText = `${row.kind} ${row.name} ${getRowSummary(row, summarize)} ${row.note}`.toLowerCase()
    if (row.kind === 'turn') heading = row
    if (!FILTER_GROUPS[group](row) || !terms.every((term) => searchText.includes(term))) continue
    if (heading && heading !== row) matches.push(heading)
    heading = undefined
    matches.push(row)
  }
  return matches
}

/** The socket sends no message for an isolated `wx` call or storage write, so these are polled for. */
const IDLE_POLL_INTERVAL_MS = 1000
/** Batches a burst of events into one request. */
const REFRESH_INTERVAL_MS = 50

/** Whether a row is nested under its parent's row. It is not if the parent belongs to an earlier turn. */
export const isNestedRow = ({ parent = -1, span }: TimelineRowData): boolean => parent >= span

const getSortKey = (row: TimelineRowData) => (isNestedRow(row) ? (row.parent as number) : row.seq)
const compareRows = (a: TimelineRowData, b: TimelineRowData) => getSortKey(a) - getSortKey(b) || a.seq - b.seq

/** The live timeline rows of `conversation`. Undefined until the first response. */
export function useTimelineRows(conversation: string): readonly TimelineRowData[] | undefined {
  const [rows, setRows] = useState<TimelineRowData[]>()
  useEffect(() => {
    const controller = new AbortController()
    const rowsBySeq = new Map<number, TimelineRowData>()
    let seq = 0
    let lastRequest = { time: Number.NEGATIVE_INFINITY, items: chatStore.get().items }
    let isPending = false

    async function refreshRows() {
      const { items, connection } = chatStore.get()
      const isDue =
        items !== lastRequest.items ||
        (!document.hidden && performance.now() - lastRequest.time > IDLE_POLL_INTERVAL_MS)
      if (isPending || connection !== 'online' || !isDue) return
      isPending = true
      lastRequest = { time: performance.now(), items }
      // The chat reports a lost connection, and the next poll retries.
      const response = await callProcedure(
        'inspector/list-rows',
        { conversation, seq },
        { signal: controller.signal },
      ).catch(() => {})
      isPending = false
      if (!response) return
      for (const row of response.rows) rowsBySeq.set(row.seq, row)
      if (response.rows.length > 0 || seq === 0) setRows([...rowsBySeq.values()].sort(compareRows))
      seq = response.next
    }

    void refreshRows()
    const timer = setInterval(refreshRows, REFRESH_INTERVAL_MS)
    return () => {
      clearInterval(timer)
      controller.abort()
    }
  }, [conversation])
  return rows
}
