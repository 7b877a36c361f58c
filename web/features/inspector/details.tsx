import { Suspense } from 'react'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { ApiResult } from '../../../protocol/events/result.ts'
import type { TimelineRowData, TimelineRowEvents } from '../../../protocol/features/inspector/procedures.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { formatElapsedTime } from '../../shell/panel/call-status.tsx'
import { CodeBlock, JsonText, JsonView } from '../../shell/panel/code.tsx'
import { ConsoleOutput } from '../../shell/panel/console.tsx'
import { DiagnosticList } from '../../shell/panel/diagnostics.tsx'
import { EntryDetails } from '../../shell/panel/entry-details.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { ROW_ACTIONS } from './actions.ts'
import { StepDetails } from './step-details.tsx'
import { RowBadges } from './timeline.tsx'
import { useInspectorTranslations } from './translations.ts'

const LIMITED_FIELDS = ['content', 'structuredContent', '_meta', 'apiCalls'] as const
const SIZE_WARNING_RATIO = 0.8

function CallDetails({ call, result, seen }: { call: LogEvent<'call'>; result?: ApiResult; seen?: string }) {
  const translations = useTranslations()
  const items = chatStore.use('items')
  const item = items.find(({ seq }) => seq === call.seq)
  const entry = items
    .filter((item) => item.type === 'entry')
    .find(({ entry }) => entry.call === call.id)?.entry
  return (
    <>
      <PanelSection title={translations.arguments}>
        <JsonView value={call.arguments} />
      </PanelSection>
      {result && <ResultSections result={result} seen={seen} />}
      {result && <ResultSizes result={result} />}
      {entry && <EntryDetails entry={entry} />}
      <PanelSection title={translations.console}>
        <ConsoleOutput lines={item?.type === 'call' ? item.console : []} />
      </PanelSection>
    </>
  )
}

function ResultSections({
  result: { isError, structuredContent, _meta, apiCalls },
  seen,
}: {
  result: ApiResult
  seen?: string
}) {
  const translations = useInspectorTranslations()
  // A call that failed gets no card.
  const hiddenFields = Object.entries({ ...(isError && { structuredContent, _meta }), apiCalls })
  return (
    <>
      <div className="side-by-side">
        <PanelSection
          title={translations.modelVisible}
          note={isError && <span className="error">isError</span>}
        >
          <CodeBlock>{seen}</CodeBlock>
        </PanelSection>
        {!isError && (
          <PanelSection title={translations.cardOnlyVisible} note="_meta">
            {_meta ? <JsonView value={_meta} /> : <p className="empty">{translations.noMeta}</p>}
          </PanelSection>
        )}
      </div>
      {hiddenFields.map(
        ([field, value]) =>
          value && (
            <PanelSection key={field} title={field} note={translations.unusedFields}>
              <JsonView value={value} />
            </PanelSection>
          ),
      )}
    </>
  )
}

function ResultSizes({ result }: { result: ApiResult }) {
  const translations = useInspectorTranslations()
  const limit = PLATFORM_LIMITS.resultFieldBytes
  return (
    <PanelSection title={translations.sizes} note={translations.limit(formatBytes(limit))}>
      <div className="sizes">
        {LIMITED_FIELDS.filter((field) => result[field]).map((field) => {
          const bytes = new TextEncoder().encode(JSON.stringify(result[field])).length
          return (
            <label key={field}>
              <code>{field}</code>
              <meter value={bytes} max={limit} high={limit * SIZE_WARNING_RATIO} optimum={0} />
              <span>{formatBytes(bytes)}</span>
            </label>
          )
        })}
      </div>
    </PanelSection>
  )
}

function EventDetails({ event, end, seen }: TimelineRowEvents) {
  const translations = useInspectorTranslations()
  const delivery = end?.type === 'delivery' ? end.delivery : undefined
  switch (event.type) {
    case 'model':
    case 'model-failed':
      return <StepDetails step={event} />
    case 'call':
      return <CallDetails call={event} result={end?.type === 'result' ? end.result : undefined} seen={seen} />
    case 'entry':
      return <EntryDetails entry={event} />
    case 'console':
      return <ConsoleOutput lines={[event]} />
    case 'diagnostic':
      return null
    case 'card':
      return (
        <>
          {delivery?.type === 'mount' && (
            <div className="side-by-side">
              <JsonSection title={translations.cardInput} value={delivery.input} />
              <JsonSection title={translations.cardResult} value={delivery.result} />
            </div>
          )}
          <CardConsole card={event} />
        </>
      )
    case 'wx':
      return (
        <div className="side-by-side">
          <JsonSection title={translations.options} value={event.options} />
          {delivery?.type === 'settle' ? (
            <JsonSection
              title={translations.response}
              note={delivery.ok ? 'success' : 'fail'}
              value={delivery.value}
            />
          ) : (
            <PanelSection title={translations.response}>
              <p className="empty">{translations.noResponse}</p>
            </PanelSection>
          )}
        </div>
      )
    case 'storage':
      return [...new Map(event.writes)].map(([key, json]) => (
        <PanelSection key={key} title={key}>
          {json === null ? <p className="empty">{translations.removed}</p> : <JsonText text={json} />}
        </PanelSection>
      ))
    default:
      return [event, end].map((each) => {
        if (!each) return null
        const { seq, time, type, ...fields } = each
        const note = `${type} · ${new Date(time).toLocaleTimeString()}`
        return <JsonSection key={seq} title={translations.event} note={note} value={fields} />
      })
  }
}

function JsonSection({ title, note, value }: { title: string; note?: string; value: unknown }) {
  return (
    <PanelSection title={title} note={note}>
      <JsonView value={value} />
    </PanelSection>
  )
}

function CardConsole({ card }: { card: LogEvent<'card'> }) {
  const translations = useTranslations()
  const item = chatStore.use('items').find(({ seq }) => seq === card.seq)
  return (
    <PanelSection title={translations.cardConsole} note={card.component}>
      <ConsoleOutput lines={item?.type === 'card' ? item.console : []} />
    </PanelSection>
  )
}

export function RowDetails({ row }: { row: TimelineRowData }) {
  const translations = useTranslations()
  const { kinds } = useInspectorTranslations()
  const conversation = chatStore.use('conversation')
  const { output, errorMessage } = useProcedureResult(
    'inspector/get-row-events',
    { conversation, seq: row.seq },
    { version: [row.end, row.problems, row.flags].join() },
  )
  const event = output?.event
  const diagnostics = output?.diagnostics.map(({ diagnostic }) => diagnostic) ?? []
  return (
    <>
      <header className="details-heading" data-kind={row.kind}>
        <span className="row-kind">{kinds[row.kind]}</span>
        <h2>
          {event?.type === 'call' && event.skill && <span className="muted">{event.skill}/</span>}
          {row.name}
        </h2>
        <RowBadges row={row} />
        <span className="call-summary">
          {[
            row.ms !== undefined && formatElapsedTime(row.ms),
            event?.type === 'call' && translations.callers[event.by],
          ]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </header>
      {errorMessage && <p className="empty error">{errorMessage}</p>}
      {output && <RowActions {...output} />}
      {diagnostics.length > 0 && (
        <PanelSection title={translations.diagnostics}>
          <DiagnosticList diagnostics={diagnostics} />
        </PanelSection>
      )}
      {output && <EventDetails {...output} />}
    </>
  )
}

function RowActions({ event, end }: TimelineRowEvents) {
  const result = end?.type === 'result' ? end : undefined
  return (
    <div className="row-actions">
      {ROW_ACTIONS.map(
        ({ eventTypes, Action }, index) =>
          eventTypes.includes(event.type) && (
            <Suspense key={String(index)}>
              <Action event={event} result={result} />
            </Suspense>
          ),
      )}
    </div>
  )
}
