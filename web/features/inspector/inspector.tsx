import './inspector.css'
import { useEffect, useMemo, useState } from 'react'
import type { TimelineRowData } from '../../../protocol/features/inspector/procedures.ts'
import { Button } from '../../components/button.tsx'
import { useDiagnosticSummary } from '../../i18n/translations.ts'
import { Splitter } from '../../shell/panel/splitter.tsx'
import { chatStore } from '../../state/chat.ts'
import { viewStore } from '../../state/view.ts'
import { RowDetails } from './details.tsx'
import {
  EMPTY_TIMELINE_FILTER,
  FILTER_GROUPS,
  filterTimelineRows,
  type TimelineFilter,
  useTimelineRows,
} from './rows.ts'
import { TimelineList } from './timeline.tsx'
import { useInspectorTranslations } from './translations.ts'

export default function Inspector() {
  const conversation = chatStore.use('conversation')
  return <TraceView key={conversation} conversation={conversation} />
}

/**
 * Returns the `seq` of the chat item for a row: its own item, its parent's, the first call of a model step without
 * text, or else the preceding item.
 */
function findItemSeq({ seq, parent, kind }: TimelineRowData): number | undefined {
  const { items } = chatStore.get()
  const ownItem = items.find((item) => item.seq === seq) ?? items.find((item) => item.seq === parent)
  const call = kind === 'model' ? items.find((item) => item.seq === seq + 1) : undefined
  return (ownItem ?? call ?? items.findLast((item) => item.seq < seq))?.seq
}

function TraceView({ conversation }: { conversation: string }) {
  const translations = useInspectorTranslations()
  const rows = useTimelineRows(conversation)
  const selection = viewStore.use('selection')
  const [filter, setFilter] = useState(EMPTY_TIMELINE_FILTER)
  const summarize = useDiagnosticSummary()
  const visibleRows = useMemo(
    () => filterTimelineRows(rows ?? [], filter, summarize),
    [rows, filter, summarize],
  )
  const selected =
    selection === undefined
      ? undefined
      : (rows?.find(({ seq, id }) => seq === selection || id === selection) ??
        rows?.find(({ end }) => end === selection))

  const highlight = selected && findItemSeq(selected)
  useEffect(() => {
    viewStore.set({ highlight })
    return () => viewStore.set({ highlight: undefined })
  }, [highlight])

  if (!rows) return null
  if (rows.length === 0) return <p className="empty">{translations.empty}</p>
  return (
    <div className="inspector">
      <div className="inspector-rows">
        <FilterBar filter={filter} onChange={setFilter} />
        {visibleRows.length === 0 ? (
          <p className="empty">{translations.noMatch}</p>
        ) : (
          <TimelineList allRows={rows} rows={visibleRows} selected={selected} />
        )}
      </div>
      <Splitter name="timeline-height" label={translations.resize} pane="above" />
      <section className="inspector-details" aria-label={translations.details}>
        {selected ? (
          <RowDetails key={selected.seq} row={selected} />
        ) : (
          <p className="empty">{translations.selectHint}</p>
        )}
      </section>
    </div>
  )
}

function FilterBar({ filter, onChange }: { filter: TimelineFilter; onChange(filter: TimelineFilter): void }) {
  const translations = useInspectorTranslations()
  return (
    <div className="inspector-bar">
      <input
        type="search"
        aria-label={translations.filter}
        placeholder={translations.filter}
        value={filter.text}
        onChange={({ target }) => onChange({ ...filter, text: target.value })}
      />
      {(Object.keys(FILTER_GROUPS) as TimelineFilter['group'][]).map((group) => (
        <Button
          key={group}
          aria-pressed={group === filter.group}
          onClick={() => onChange({ ...filter, group })}
        >
          {translations.groups[group]}
        </Button>
      ))}
    </div>
  )
}
