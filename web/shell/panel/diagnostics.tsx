import type { Diagnostic, SourceLocation } from '../../../protocol/diagnostics/index.ts'
import { Icon } from '../../components/icon.tsx'
import { useDiagnosticSummary, useTranslations } from '../../i18n/translations.ts'

export function LocationLabel({ location: { file, line } }: { location: SourceLocation }) {
  return file ? <code className="location">{line ? `${file}:${line}` : file}</code> : null
}

export function DiagnosticSummary({ code }: { code?: string }) {
  const summary = useDiagnosticSummary()(code)
  return summary ? <p className="diagnostic-summary">{summary}</p> : null
}

export function DiagnosticList({ diagnostics }: { diagnostics: Diagnostic[] }) {
  const translations = useTranslations()
  const distinct = new Map(diagnostics.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic]))
  return (
    <ul className="diagnostics">
      {[...distinct].map(([key, diagnostic]) => (
        <li key={key}>
          <span
            className={diagnostic.severity}
            role="img"
            aria-label={translations.severities[diagnostic.severity]}
          >
            <Icon name={diagnostic.severity} />
          </span>
          <div>
            <DiagnosticSummary code={diagnostic.code} />
            <code className={diagnostic.severity}>{diagnostic.code}</code>{' '}
            <LocationLabel location={diagnostic} />
            <p>{diagnostic.message}</p>
          </div>
        </li>
      ))}
    </ul>
  )
}
