import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { CallItem, CardItem, TranscriptItem } from '../../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { Button } from '../../components/button.tsx'
import { CountBadge } from '../../components/icon.tsx'
import { useDiagnosticSummary, useTranslations } from '../../i18n/translations.ts'
import { CallStatus, CallSummary } from '../../shell/panel/call-status.tsx'
import { selectInInspector, viewStore } from '../../state/view.ts'

export function CallChip({ item }: { item: CallItem }) {
  const { id, name } = item.call
  const selected = viewStore.use('selection') === id
  return (
    <Button className="chip" data-call={id} aria-current={selected} onClick={() => selectInInspector(id)}>
      <CallStatus item={item} />
      <code>{name}</code>
      <CallSummary item={item} />
      <DiagnosticCount diagnostics={item.diagnostics} />
    </Button>
  )
}

/** Rendered under a card that has an error or a warning. */
export function CardChip({ item: { card, diagnostics } }: { item: CardItem<ChatEvent> }) {
  const first = diagnostics.find(isErrorOrWarning)
  if (!first) return null
  return (
    <Button className="chip card-chip" onClick={() => selectInInspector(card.id)}>
      <DiagnosticCount diagnostics={diagnostics} />
      <ChipSummary code={first.code} />
    </Button>
  )
}

/** A behavior warning about the text of a model step. The inspector shows its details. */
export function BehaviorWarningChip({
  item: { seq, diagnostic },
}: {
  item: TranscriptItem & { type: 'diagnostic' }
}) {
  const title = [useDiagnosticSummary()(diagnostic.code), diagnostic.message].filter(Boolean).join('\n')
  return (
    <Button className="chip" title={title} onClick={() => selectInInspector(seq)}>
      <DiagnosticCount diagnostics={[diagnostic]} />
      <ChipSummary code={diagnostic.code} />
    </Button>
  )
}

function ChipSummary({ code }: { code: string }) {
  const summary = useDiagnosticSummary()(code)
  return summary ? <span className="chip-summary">{summary}</span> : <code>{code}</code>
}

const isErrorOrWarning = ({ severity }: Diagnostic) => severity !== 'info'
export const countErrorsAndWarnings = (diagnostics: Diagnostic[]) =>
  diagnostics.filter(isErrorOrWarning).length

function DiagnosticCount({ diagnostics }: { diagnostics: Diagnostic[] }) {
  const translations = useTranslations()
  const count = countErrorsAndWarnings(diagnostics)
  if (count === 0) return null
  return (
    <CountBadge icon="warning" label={translations.diagnosticCount(count)}>
      {count}
    </CountBadge>
  )
}
