import './evaluation.css'
import { useEffect, useId, useState } from 'react'
import { createPortal } from 'react-dom'
import type { CaseDraft, CaseDraftOptions } from '../../../protocol/features/evaluation/procedures.ts'
import { TEXT_DECISION } from '../../../protocol/features/evaluation/results.ts'
import { Button } from '../../components/button.tsx'
import { Datalist } from '../../components/datalist.tsx'
import { startBrowserDownload } from '../../components/download.ts'
import { useLocalizer } from '../../i18n/hooks.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { showTab } from '../../state/view.ts'
import { evaluationStore, loadCaseFileList } from './state.ts'
import { useEvaluationTranslations } from './translations.ts'

/** The draft arrives after the dialog has opened and given the focus to its footer. */
const focusField = (field: HTMLElement | null) => field?.focus()

/** Fields for the case name and for the model's expected choice at each message. */
function CaseChoiceFields({
  draft,
  options,
  onChange,
}: {
  draft: CaseDraft
  options: CaseDraftOptions
  onChange(change: CaseDraftOptions): void
}) {
  const translations = useEvaluationTranslations()
  const { correction, name = draft.name } = options
  const formatChoice = (choice: string) => (choice === TEXT_DECISION ? translations.textReply : choice)
  return (
    <>
      <label>
        <span>{translations.name}</span>
        <input
          className="evaluation-field"
          ref={focusField}
          value={name}
          onChange={({ target }) => onChange({ name: target.value })}
        />
      </label>
      {draft.decisions.length > 0 && <small className="muted">{translations.expectedChoice}</small>}
      {draft.decisions.map(({ turn, user, chosen }) => (
        <label key={turn}>
          <span>“{user}”</span>
          <select
            className="evaluation-field"
            disabled={correction && correction.turn < turn}
            value={correction?.turn === turn ? correction.chooses : ''}
            onChange={({ target: { value } }) =>
              onChange({ correction: value ? { turn, chooses: value } : undefined })
            }
          >
            <option value="">{translations.actualChoice(formatChoice(chosen))}</option>
            {draft.choices.map((choice) => (
              <option key={choice} value={choice}>
                {formatChoice(choice)}
              </option>
            ))}
          </select>
        </label>
      ))}
    </>
  )
}

const DEFAULT_CASE_FILE = 'cases.yaml'

export default function SaveAsTest() {
  const translations = useEvaluationTranslations()
  const [open, setOpen] = useState(false)
  const busy = chatStore.use('busy')
  return (
    <>
      <Button icon="plus" className="tool outlined" disabled={busy} onClick={() => setOpen(true)}>
        {translations.saveAsTest}
      </Button>
      {open && createPortal(<SaveDialog onClose={() => setOpen(false)} />, document.body)}
    </>
  )
}

const showModal = (dialog: HTMLDialogElement | null) => dialog?.showModal()

function SaveDialog({ onClose }: { onClose(): void }) {
  const translations = useEvaluationTranslations()
  const translate = useLocalizer()
  const datalistId = useId()
  const conversation = chatStore.use('conversation')
  const files = evaluationStore.use('files')
  const [options, setOptions] = useState<CaseDraftOptions>({})
  const [draft, setDraft] = useState<CaseDraft & { of: CaseDraftOptions }>()
  const [editedYaml, setEditedYaml] = useState<string>()
  const [typedFile, setFile] = useState<string>()
  const [error, setError] = useState<string>()
  const [saving, setSaving] = useState(false)
  const yaml = editedYaml ?? draft?.yaml ?? ''
  const file = typedFile ?? files?.find(({ problem }) => !problem)?.path ?? DEFAULT_CASE_FILE
  const canSave = draft?.of === options && !saving

  useEffect(() => void loadCaseFileList(), [])
  useEffect(() => {
    const controller = new AbortController()
    callProcedure('evaluation/draft-case', { conversation, ...options }, controller).then(
      (newDraft) => setDraft({ ...newDraft, of: options }),
      ({ message }) => controller.signal.aborted || setError(message),
    )
    return () => controller.abort()
  }, [conversation, options])

  async function saveCase() {
    setSaving(true)
    try {
      await callProcedure('evaluation/save-cases', { conversation, file, yaml })
      await loadCaseFileList()
      showTab('evaluation')
      onClose()
    } catch (saveError) {
      setError((saveError as Error).message)
      setSaving(false)
    }
  }

  return (
    <dialog
      ref={showModal}
      className="save-test"
      aria-label={translations.saveAsTest}
      onClose={(event) => {
        // React would propagate `close` to the tools sheet, which is also a dialog.
        event.stopPropagation()
        onClose()
      }}
    >
      <h2>{translations.saveAsTest}</h2>
      {!draft && !error && (
        <p role="status" className="muted">
          {translations.drafting}
        </p>
      )}
      {draft && (
        <>
          <fieldset disabled={editedYaml !== undefined}>
            <CaseChoiceFields
              draft={draft}
              options={options}
              onChange={(change) => setOptions({ ...options, ...change })}
            />
          </fieldset>
          <textarea
            aria-label={translations.yaml}
            spellCheck={false}
            value={yaml}
            onChange={({ target }) => setEditedYaml(target.value)}
          />
          {[
            ...draft.notes.map((note) => translate(note)),
            ...(draft.masked ? [translations.masked(draft.masked)] : []),
          ].map((note) => (
            <small key={note} className="warning">
              {note}
            </small>
          ))}
        </>
      )}
      {error && (
        <p role="alert" className="error">
          {error}
        </p>
      )}
      <footer>
        <label>
          {translations.file}
          <input
            className="evaluation-field"
            list={datalistId}
            value={file}
            onChange={({ target }) => setFile(target.value)}
          />
        </label>
        <Datalist id={datalistId} values={files?.map(({ path }) => path) ?? []} />
        {editedYaml !== undefined && (
          <Button className="tool" onClick={() => setEditedYaml(undefined)}>
            {translations.discardEdits}
          </Button>
        )}
        <Button className="tool outlined" onClick={onClose}>
          {translations.cancel}
        </Button>
        <Button
          className="tool outlined"
          disabled={!canSave}
          onClick={() => startBrowserDownload(DEFAULT_CASE_FILE, yaml)}
        >
          {translations.download}
        </Button>
        <Button className="tool primary" disabled={!canSave || !file || !yaml} onClick={saveCase}>
          {translations.save}
        </Button>
      </footer>
    </dialog>
  )
}
