import { type FormEvent, useId, useState } from 'react'
import { type Caveat, formatCaveat } from '../../../protocol/features/demo/caveats.ts'
import type { DemoExportResult } from '../../../protocol/features/demo/procedures.ts'
import { startBrowserDownload } from '../../components/download.ts'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { callProcedure } from '../../state/procedures.ts'
import { useRecordingTranslations } from '../recording/translations.ts'

type ExportSummary = Omit<DemoExportResult, 'html'> & { caveats: Caveat[] }

/** Exports the conversation that is shown. */
export function ExportForm() {
  const translations = useRecordingTranslations().exporting
  const [redact, setRedact] = useState('')
  const [keepHidden, setKeepHidden] = useState(false)
  const { busy, output, errorMessage, runAction } = useAsyncAction<ExportSummary>()
  const done = busy ? undefined : output
  const language = preferenceStore.use('language')
  const hintId = useId()
  const lacksBrowser = errorMessage?.includes('--no-browser')

  function handleSubmit(event: FormEvent) {
    event.preventDefault()
    const { conversation } = chatStore.get()
    void runAction(async () => {
      const { html, ...summary } = await callProcedure('demo/export', {
        conversation,
        redact: redact.split('\n'),
        keepHidden,
      })
      startBrowserDownload(`mpsim-${conversation.slice(0, 8)}.html`, html)
      return summary
    })
  }

  return (
    <form className="recording-export" onSubmit={handleSubmit}>
      <p id={hintId} className="muted">
        {translations.hint}
      </p>
      <label>
        {translations.redact}
        <textarea
          rows={3}
          value={redact}
          aria-describedby={hintId}
          onChange={({ target }) => setRedact(target.value)}
        />
      </label>
      {(keepHidden || lacksBrowser) && (
        <label style={{ display: 'flex' }}>
          <input
            type="checkbox"
            checked={keepHidden}
            onChange={({ target }) => setKeepHidden(target.checked)}
          />
          {translations.keepHidden}
        </label>
      )}
      <button type="submit" className="tool outlined" disabled={busy}>
        {translations.download}
      </button>
      <div role="status">
        {errorMessage && <p className="error">{lacksBrowser ? translations.noBrowser : errorMessage}</p>}
        {done && <p className="ok">{translations.done(done.frames, done.profile)}</p>}
        {done?.caveats.map((caveat) => (
          <p key={caveat.kind} className="warning">
            {formatCaveat(caveat, language)}
          </p>
        ))}
        {done?.unmatched.map((text) => (
          <p key={text} className="warning">
            {translations.unmatched(text)}
          </p>
        ))}
        {done && done.missingImages > 0 && (
          <p className="warning">{translations.missing(done.missingImages)}</p>
        )}
      </div>
    </form>
  )
}
