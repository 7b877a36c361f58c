import type { LogEvent } from '../../../protocol/events/events.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { LocationLabel } from './diagnostics.tsx'

export function ConsoleOutput({ lines }: { lines: LogEvent<'console'>[] }) {
  const translations = useTranslations()
  if (lines.length === 0) return <p className="empty">{translations.noOutput}</p>
  return (
    <ol className="console">
      {lines.map((line) => (
        <li key={line.seq} data-level={line.level}>
          <pre>{line.text}</pre>
          <LocationLabel location={line} />
        </li>
      ))}
    </ol>
  )
}
