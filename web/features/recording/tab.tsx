import './recordings.css'
import { useState } from 'react'
import { formatMismatchExcerpts, type ReplayResult } from '../../../protocol/features/recording/difference.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { chatStore } from '../../state/chat.ts'
import { ConversationList } from '../chats/chat-list.tsx'
import { ExportForm } from '../demo/export-form.tsx'
import { OpenRecordingButton } from './open-button.tsx'
import {
  dismissRecordingResult,
  downloadRecording,
  previewRecording,
  type RecordingPreview,
  recordingStore,
  requestReplay,
} from './state.ts'
import { useRecordingTranslations } from './translations.ts'

const MAX_VISIBLE_MASKS = 200

function RecordingResultView() {
  const translations = useRecordingTranslations()
  const result = recordingStore.use('result')
  if (!result) return null
  return (
    <div className="recording-result" role={result.type === 'error' ? 'alert' : 'status'}>
      <div>
        {result.type === 'working' && (
          <h3>
            <Icon name="running" />
            {translations.working}
          </h3>
        )}
        {result.type === 'error' && <p className="recording-error">{result.message}</p>}
        {result.type === 'preview' && <MaskPreview {...result} />}
        {result.type === 'verdict' && <ReplayResultView {...result.replay} />}
      </div>
      <Button
        icon="close"
        className="tool"
        aria-label={translations.close}
        onClick={dismissRecordingResult}
      />
    </div>
  )
}

function MaskPreview({ file, masked, omitted, conversation, includeUnreadData }: RecordingPreview) {
  const translations = useRecordingTranslations()
  return (
    <>
      <h3>{translations.masked(masked.length)}</h3>
      {masked.length > 0 && (
        <div className="masked-values">
          <table>
            <thead>
              <tr>
                {Object.values(translations.columns).map((column) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {masked.slice(0, MAX_VISIBLE_MASKS).map(({ name, where, placeholder }) => (
                <tr key={placeholder}>
                  <td>{name}</td>
                  <td>{where}</td>
                  <td>{placeholder}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {masked.length > MAX_VISIBLE_MASKS && (
            <p className="muted">{translations.more(masked.length - MAX_VISIBLE_MASKS)}</p>
          )}
        </div>
      )}
      <p className="muted">{translations.maskingHint}</p>
      {omitted && <p className="muted">{translations.omitted(omitted)}</p>}
      {(omitted || includeUnreadData) && (
        <label className="recording-download">
          <input
            type="checkbox"
            checked={includeUnreadData}
            onChange={() => previewRecording(conversation, !includeUnreadData)}
          />
          {translations.includeUnreadData}
        </label>
      )}
      <p className="recording-download">
        <Button
          icon="down"
          className="tool outlined"
          ref={focusButton}
          onClick={() => downloadRecording(file)}
        >
          {translations.download}
        </Button>
        <span className="muted">
          {file.name} · {formatBytes(file.size)}
        </span>
      </p>
    </>
  )
}

const focusButton = (button: HTMLElement | null) => button?.focus()

function ReplayResultView({ turns, calls, difference, uncompared = [] }: ReplayResult) {
  const translations = useRecordingTranslations()
  if (!difference) {
    return (
      <>
        <h3>
          <Icon name="ok" />
          {translations.identical(turns, calls)}
        </h3>
        {uncompared.map((key) => (
          <p key={key} className="muted">
            {translations.uncompared[key]}
          </p>
        ))}
      </>
    )
  }
  const { recorded = translations.missingValue, now = translations.missingValue } =
    formatMismatchExcerpts(difference)
  const rows = { ...difference, recorded, now }
  return (
    <>
      <h3>
        <Icon name="error" />
        {translations.firstDifference(difference.turn)}
      </h3>
      <dl>
        {(['message', 'subject', 'path', 'recorded', 'now'] as const)
          .filter((row) => rows[row])
          .map((row) => (
            <div key={row} data-row={row}>
              <dt>{translations[row]}</dt>
              <dd>{rows[row]}</dd>
            </div>
          ))}
      </dl>
    </>
  )
}

export default function RecordingsTab() {
  const translations = useRecordingTranslations()
  const conversation = chatStore.use('conversation')
  const absent = chatStore.use('project')?.absent
  const [exporting, setExporting] = useState(false)
  return (
    <>
      <div className="recording-tools">
        <Button icon="down" className="tool outlined" onClick={() => previewRecording(conversation)}>
          {translations.save}
        </Button>
        <OpenRecordingButton />
        <Button
          icon="reset"
          className="tool outlined"
          disabled={absent}
          onClick={() => requestReplay(conversation)}
        >
          {translations.replay}
        </Button>
        <Button
          icon="play"
          className="tool outlined"
          aria-expanded={exporting}
          onClick={() => setExporting(!exporting)}
        >
          {translations.exporting.open}
        </Button>
      </div>
      <RecordingResultView />
      {exporting && <ExportForm />}
      <ConversationList />
      <p className="panel-hint">{translations.dropHint}</p>
    </>
  )
}
