import './editors.css'
import type { ReactNode } from 'react'
import {
  type FileDiff,
  isInMcpJson,
  measurePromptText,
  PROMPT_TEXT_LIMITS,
  type PromptText,
} from '../../../protocol/features/sampling/prompt-text.ts'
import { Button } from '../../components/button.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import {
  discardEdits,
  draftStore,
  editPromptText,
  getEditorSubject,
  openPromptTextEditor,
  previewDraftEdits,
  rebaseDraftEdits,
  writeDraftEdits,
} from './drafts.ts'
import { useSamplingTranslations } from './translations.ts'

const LINE_KINDS = { '-': 'removed', '+': 'added', ' ': 'kept' }

/** Edits can be written only after their diff has been shown. */
function PendingChanges({ children }: { children: ReactNode }) {
  const translations = useSamplingTranslations()
  const [diffs, written, error] = [
    draftStore.use('diffs'),
    draftStore.use('written'),
    draftStore.use('error'),
  ]
  const hasEdits = draftStore.use('edits').length > 0
  return (
    <>
      {diffs?.map((diff) => (
        <FileDiffView key={diff.file} {...diff} />
      ))}
      {error && (
        <p role="alert" className="sampling-note error">
          {error}{' '}
          <Button className="link" onClick={rebaseDraftEdits}>
            {translations.reload}
          </Button>
        </p>
      )}
      {written && (
        <p role="status" className="sampling-note ok">
          {translations.written(written.join(', '))}
        </p>
      )}
      <footer className="prompt-text-actions">
        {children}
        <Button className="tool" disabled={!hasEdits} onClick={discardEdits}>
          {translations.discard}
        </Button>
        <Button
          className={diffs?.length ? 'tool primary' : 'tool outlined'}
          disabled={!hasEdits}
          onClick={diffs?.length ? writeDraftEdits : previewDraftEdits}
        >
          {diffs?.length ? translations.write : translations.preview}
        </Button>
      </footer>
    </>
  )
}

function FileDiffView({ file, hunks }: FileDiff) {
  return (
    <figure className="prompt-text-diff" aria-label={file}>
      <figcaption>{file}</figcaption>
      {hunks.map((lines) => (
        <pre key={`${lines[0]?.sign}${lines[0]?.number}`}>
          {lines.map(({ sign, number, text }) => (
            <span key={sign + number} data-line={LINE_KINDS[sign]}>
              <i>{`${number} ${sign}`}</i>
              {text}
            </span>
          ))}
        </pre>
      ))}
    </figure>
  )
}

export function PromptTextEditors() {
  const translations = useSamplingTranslations()
  const subjects = Map.groupBy(draftStore.use('promptTexts'), getEditorSubject)
  const open = draftStore.use('open')
  return (
    <PanelSection title={translations.promptText} note={translations.inMemory}>
      {open.map((subject) => {
        const promptTexts = subjects.get(subject)
        return promptTexts && <PromptTextEditor key={subject} subject={subject} promptTexts={promptTexts} />
      })}
      <PendingChanges>
        <select
          aria-label={translations.pick}
          value=""
          onChange={({ target }) => openPromptTextEditor(target.value)}
        >
          <option value="">{translations.pick}</option>
          {[...subjects.keys()].map((subject) => (
            <option key={subject} disabled={open.includes(subject)}>
              {subject}
            </option>
          ))}
        </select>
      </PendingChanges>
    </PanelSection>
  )
}

function PromptTextEditor({ subject, promptTexts }: { subject: string; promptTexts: PromptText[] }) {
  const translations = useSamplingTranslations()
  const edits = new Map(draftStore.use('edits').map(({ id, text }) => [id, text]))
  const editVersions = new Map(draftStore.use('edits').map(({ id, version }) => [id, version]))
  const closeEditor = () =>
    draftStore.set({ open: draftStore.get().open.filter((other) => other !== subject) })
  const textWithLimit = promptTexts.find(({ size }) => size)
  return (
    <div className="prompt-text-editor">
      <header>
        <code>{subject}</code>
        {textWithLimit && <FileSizeLabel promptText={textWithLimit} edits={edits} />}
        <Button
          icon="close"
          className="tool"
          aria-label={translations.close(subject)}
          disabled={promptTexts.some(({ id }) => edits.has(id))}
          onClick={closeEditor}
        />
      </header>
      {promptTexts.map((promptText) => {
        const isDocument = promptText.kind === 'instruction' || promptText.kind === 'skill-document'
        const label =
          promptText.argument ?? (isDocument ? getFileName(promptText.file) : translations.description)
        return (
          <label key={promptText.id} data-edited={edits.has(promptText.id) || undefined}>
            <span title={label}>{label}</span>
            <textarea
              aria-label={`${subject} ${label}`}
              value={edits.get(promptText.id) ?? promptText.text}
              maxLength={PROMPT_TEXT_LIMITS.characters}
              spellCheck={false}
              onChange={({ target }) => editPromptText(promptText, target.value)}
            />
            {edits.has(promptText.id) && editVersions.get(promptText.id) !== promptText.version && (
              <small role="status" className="prompt-text-conflict warning">
                {translations.changedOnDisk} <q>{promptText.text}</q>
              </small>
            )}
          </label>
        )
      })}
    </div>
  )
}

const getFileName = (file: string) => file.split('/').at(-1)

/** The size of the whole file with all its `edits` applied, and the platform's limit. */
function FileSizeLabel({ promptText, edits }: { promptText: PromptText; edits: Map<string, string> }) {
  const translations = useSamplingTranslations()
  const { used = 0, limit = 0 } = promptText.size ?? {}
  const currentSize = draftStore
    .use('promptTexts')
    .filter(({ id, file }) => file === promptText.file && edits.has(id))
    .reduce(
      (sum, it) => sum + measurePromptText(it, edits.get(it.id) ?? '') - measurePromptText(it, it.text),
      used,
    )
  return (
    <span className={currentSize > limit ? 'error' : 'muted'} title={promptText.file}>
      {getFileName(promptText.file)} {currentSize.toLocaleString('en')} / {limit.toLocaleString('en')}{' '}
      {isInMcpJson(promptText) ? translations.characters : translations.bytes}
    </span>
  )
}
