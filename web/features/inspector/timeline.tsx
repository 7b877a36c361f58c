import './timeline.css'
import { type KeyboardEvent, memo, useLayoutEffect, useMemo, useRef, useState } from 'react'
import type { TimelineRowData } from '../../../protocol/features/inspector/procedures.ts'
import { CountBadge, Icon } from '../../components/icon.tsx'
import { useDiagnosticSummary, useTranslations } from '../../i18n/translations.ts'
import { formatElapsedTime } from '../../shell/panel/call-status.tsx'
import { selectInInspector } from '../../state/view.ts'
import { getRowSummary, isNestedRow } from './rows.ts'
import { useInspectorTranslations } from './translations.ts'

const ROW_HEIGHT_PX = 24

/** The start and end times of a waterfall chart. */
interface TimeAxis {
  from: number
  to: number
}

const TimelineRow = memo(
  ({ row, axis, selected }: { row: TimelineRowData; axis: TimeAxis; selected: boolean }) => {
    const translations = useInspectorTranslations()
    const { seq, id, kind, name, note, start, ms, status, span } = row
    const summary = getRowSummary(row, useDiagnosticSummary())
    const toPercentage = (durationMs: number) => `${(100 * durationMs) / Math.max(axis.to - axis.from, 1)}%`
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
      <div
        id={`row-${seq}`}
        className="timeline-row"
        role="option"
        aria-selected={selected}
        data-kind={kind}
        data-status={status}
        data-opens-span={span === seq || undefined}
        data-nested={isNestedRow(row) || undefined}
        style={{ height: ROW_HEIGHT_PX }}
        onClick={() => selectInInspector(id ?? seq)}
      >
        {kind !== 'turn' && <span className="row-kind">{translations.kinds[kind]}</span>}
        <span className="row-text">
          <span className="row-name">{name}</span> {summary}
          <span className="muted">{note}</span>
        </span>
        <RowBadges row={row} />
        <span className="row-time">{ms !== undefined && formatElapsedTime(ms)}</span>
        <span className="waterfall">
          <i style={{ left: toPercentage(start - axis.from), width: toPercentage(ms ?? 0) }} />
        </span>
      </div>
    )
  },
)

/** A row's token usage, counts of behavior warnings and diagnostics, and error or running status. */
export function RowBadges({
  row: { usage, flags, problems, status, kind, edited },
}: {
  row: TimelineRowData
}) {
  const translations = { ...useTranslations(), own: useInspectorTranslations() }
  const { tokens } = translations.own
  return (
    <span className="row-badges">
      {edited && <span className="warning">{translations.forks.edited}</span>}
      {usage && (
        <span className="row-tokens">
          {usage.input} {tokens.input} · {usage.output} {tokens.output}
          {usage.cached ? ` · ${usage.cached} ${tokens.cached}` : ''}
        </span>
      )}
      {flags && (
        <CountBadge icon="flag" label={translations.own.behaviorWarningCount(flags)}>
          {flags}
        </CountBadge>
      )}
      {problems && (
        <CountBadge icon="warning" label={translations.diagnosticCount(problems)}>
          {problems}
        </CountBadge>
      )}
      {(status === 'error' || status === 'running') && kind !== 'diagnostic' && (
        <span className={`call-status ${status}`} role="img" aria-label={translations.status[status]}>
          <Icon name={status} />
        </span>
      )}
    </span>
  )
}

const OVERSCAN_ROW_COUNT = 10

function computeAxes(rows: readonly TimelineRowData[]): Map<number, TimeAxis> {
  const axes = new Map<number, TimeAxis>()
  for (const { span, start, ms = 0 } of rows) {
    const { from = start, to = start } = axes.get(span) ?? {}
    axes.set(span, { from: Math.min(from, start), to: Math.max(to, start + ms) })
  }
  return axes
}

const isTurn = ({ kind }: TimelineRowData) => kind === 'turn'

/** Maps each key to the row that it selects, given the current `index`. */
const KEY_NAVIGATION: Record<
  string,
  (rows: TimelineRowData[], index: number) => TimelineRowData | undefined
> = {
  ArrowDown: (rows, index) => rows[index + 1],
  ArrowUp: (rows, index) => (index < 0 ? rows.at(-1) : rows[index - 1]),
  ArrowRight: (rows, index) => rows.slice(index + 1).find(isTurn),
  ArrowLeft: (rows, index) => rows.slice(0, index).findLast(isTurn),
  Home: (rows) => rows[0],
  End: (rows) => rows.at(-1),
}

/** A virtualized list. It scrolls to new rows while it is scrolled to the end. */
export function TimelineList({
  allRows,
  rows,
  selected,
}: {
  allRows: readonly TimelineRowData[]
  rows: TimelineRowData[]
  selected?: TimelineRowData
}) {
  const translations = useInspectorTranslations()
  const scroller = useRef<HTMLDivElement>(null)
  const autoScrolls = useRef(true)
  const [top, setTop] = useState(0)
  const axes = useMemo(() => computeAxes(allRows), [allRows])
  const index = selected ? rows.indexOf(selected) : -1

  function onScroll(container: HTMLElement) {
    autoScrolls.current =
      container.scrollHeight - container.clientHeight - container.scrollTop < ROW_HEIGHT_PX
    setTop(container.scrollTop)
  }

  useLayoutEffect(() => {
    if (autoScrolls.current) scroller.current?.scrollTo({ top: rows.length * ROW_HEIGHT_PX })
  }, [rows.length])

  useLayoutEffect(() => {
    const container = scroller.current
    if (!container || index < 0) return
    const maxScrollTop = Math.min(container.scrollTop, (index - 2) * ROW_HEIGHT_PX)
    container.scrollTop = Math.max(maxScrollTop, (index + 2) * ROW_HEIGHT_PX - container.clientHeight)
  }, [index])

  function onKeyDown(event: KeyboardEvent) {
    const findTargetRow = KEY_NAVIGATION[event.key]
    if (!findTargetRow || event.altKey || event.metaKey) return
    event.preventDefault()
    const row = findTargetRow(rows, index)
    if (row) selectInInspector(row.id ?? row.seq)
  }

  const firstIndex = Math.max(0, Math.floor(top / ROW_HEIGHT_PX) - OVERSCAN_ROW_COUNT)
  const rowCount = Math.ceil(screen.height / ROW_HEIGHT_PX) + 2 * OVERSCAN_ROW_COUNT
  return (
    <div
      ref={scroller}
      className="timeline"
      role="listbox"
      tabIndex={0}
      aria-label={translations.timeline}
      aria-activedescendant={selected && `row-${selected.seq}`}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => onScroll(currentTarget)}
    >
      <div
        style={{
          height: rows.length * ROW_HEIGHT_PX,
          paddingTop: Math.min(firstIndex, rows.length) * ROW_HEIGHT_PX,
        }}
      >
        {rows.slice(firstIndex, firstIndex + rowCount).map((row) => (
          <TimelineRow
            key={row.seq}
            row={row}
            axis={axes.get(row.span) as TimeAxis}
            selected={row === selected}
          />
        ))}
      </div>
    </div>
  )
}
