import './reload-failure.css'
import { useTranslations } from '../i18n/translations.ts'
import { chatStore } from '../state/chat.ts'
import { DiagnosticList } from './panel/diagnostics.tsx'

/** Shown until the file is fixed. The chat keeps running the last working version. */
export function ReloadFailureNotice() {
  const translations = useTranslations()
  const reloadFailure = chatStore.use('reloadFailure')
  if (!reloadFailure) return null
  const { diagnostic, frame } = reloadFailure
  return (
    <div className="reload-failure" role="alert">
      <strong>{translations.reloadFailed}</strong>
      <DiagnosticList diagnostics={[diagnostic]} />
      {frame.length > 0 && (
        <pre>
          {frame.map(({ line, text }) => (
            <span key={line} className={line === diagnostic.line ? 'error-line' : undefined}>
              {`${String(line).padStart(4)} │ ${text}`}
            </span>
          ))}
        </pre>
      )}
    </div>
  )
}
