import './chat-list.css'
import { useState } from 'react'
import type { ConversationSummary, DeletionResult } from '../../../protocol/features/chats/procedures.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useAsyncAction, useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { callProcedure } from '../../state/procedures.ts'
import { setPresenting } from '../../state/view.ts'
import { openStoredConversation, previewRecording } from '../recording/state.ts'
import { useRecordingTranslations } from '../recording/translations.ts'

const PAGE_SIZE = 100

export function ConversationList() {
  const translations = useRecordingTranslations()
  const currentId = chatStore.use('conversation')
  const [allProjects, setAllProjects] = useState(false)
  const [limit, setLimit] = useState(PAGE_SIZE)
  const [confirmingAll, setConfirmingAll] = useState(false)
  const { busy: deleting = false, errorMessage: deletionError, runAction } = useAsyncAction()
  const revision = [currentId, chatStore.use('busy'), chatStore.use('connection'), deleting].join()
  const { output, errorMessage: listError } = useProcedureResult(
    'chats/list',
    { allProjects, limit },
    { version: revision },
  )
  // The rows stay while another page loads, so that the scroll position is kept.
  const [list, setList] = useState(output)
  if (output && output !== list) setList(output)
  const errorMessage = deletionError ?? listError

  const runDeletion = (request: () => Promise<DeletionResult>) =>
    runAction(async () => {
      setConfirmingAll(false)
      const { failed } = await request()
      if (failed[0]) throw new Error(`${translations.notDeleted(failed.length)} ${failed[0].message}`)
    })

  return (
    <PanelSection title={translations.history} note={list?.totalCount}>
      <div className="chat-list-toolbar">
        <label>
          <input
            type="checkbox"
            checked={allProjects}
            onChange={({ target }) => setAllProjects(target.checked)}
          />
          {translations.allProjects}
        </label>
        <span className="muted">
          {deleting ? translations.working : list && translations.storeSize(formatBytes(list.storeBytes))}
        </span>
        <Button
          className="tool"
          disabled={deleting}
          aria-expanded={confirmingAll}
          onClick={() => setConfirmingAll(true)}
        >
          {translations.deleteAll}
        </Button>
      </div>
      {confirmingAll && output && (
        <div className="chat-list-toolbar">
          <span role="alert">{translations.confirmDeleteAll(output.totalCount, allProjects)}</span>
          <Button
            className="tool recording-error"
            onClick={() => runDeletion(() => callProcedure('chats/delete-all', { allProjects }))}
          >
            {translations.delete}
          </Button>
          <Button className="tool" onClick={() => setConfirmingAll(false)}>
            {translations.cancel}
          </Button>
        </div>
      )}
      {errorMessage && (
        <p className="chat-list-toolbar recording-error" role="alert">
          {errorMessage}
        </p>
      )}
      <ul className="chat-list">
        {list?.chats.map((summary) => (
          <ConversationRow
            key={summary.id}
            summary={summary}
            isCurrent={summary.id === currentId}
            canOpen={summary.project === list.project}
            deleting={deleting}
            onDelete={() => runDeletion(() => callProcedure('chats/delete', { conversation: summary.id }))}
          />
        ))}
      </ul>
      {list && list.totalCount > list.chats.length && (
        <div className="chat-list-toolbar">
          <Button className="tool outlined" onClick={() => setLimit(limit * 2)}>
            {translations.showMore(list.totalCount - list.chats.length)}
          </Button>
        </div>
      )}
    </PanelSection>
  )
}

interface ConversationRowProps {
  summary: ConversationSummary
  isCurrent: boolean
  /** False for a conversation of another project. */
  canOpen: boolean
  deleting: boolean
  onDelete(): void
}

function ConversationRow({ summary, isCurrent, canOpen, deleting, onDelete }: ConversationRowProps) {
  const { id, project, title, updated, turns, model, recordingOf, forkOf, bytes, sharedBytes } = summary
  const translations = useRecordingTranslations()
  const { present } = useTranslations()
  const language = preferenceStore.use('language')
  const [confirming, setConfirming] = useState(false)
  const updatedText = new Date(updated).toLocaleString(language, { dateStyle: 'medium', timeStyle: 'short' })
  const metadata = [
    updatedText,
    translations.turnCount(turns),
    model,
    recordingOf !== null && translations.recordingSource(recordingOf),
  ]
  return (
    <li>
      <Button
        className="chat-list-open"
        aria-current={isCurrent}
        disabled={!canOpen}
        onClick={() => openStoredConversation(id)}
      >
        <span>{title || (turns ? translations.untitled : translations.emptyChat)}</span>
        <span className="muted">{metadata.filter(Boolean).join(' · ')}</span>
        {!canOpen && <span className="muted">{project}</span>}
      </Button>
      {forkOf && <span className="tag">{translations.fork}</span>}
      {isCurrent && <span className="tag">{translations.current}</span>}
      <span className="chat-list-size muted">
        <span>{formatBytes(bytes)}</span>
        {sharedBytes > 0 && <span>{translations.sharedSize(formatBytes(sharedBytes))}</span>}
      </span>
      {!confirming && canOpen && (
        <>
          <Button
            className="tool"
            onClick={() => {
              openStoredConversation(id)
              setPresenting(true)
            }}
          >
            {present}
          </Button>
          <Button className="tool" onClick={() => previewRecording(id)}>
            {translations.saveRow}
          </Button>
        </>
      )}
      {confirming && (
        <>
          <span className="muted">{translations.confirmDelete}</span>
          <Button className="tool recording-error" disabled={deleting} onClick={onDelete}>
            {translations.delete}
          </Button>
        </>
      )}
      <Button className="tool" onClick={() => setConfirming(!confirming)}>
        {confirming ? translations.cancel : translations.delete}
      </Button>
    </li>
  )
}
