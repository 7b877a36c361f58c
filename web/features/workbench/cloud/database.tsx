import './cloud.css'
import { useState } from 'react'
import {
  type CloudProcedures,
  DOCUMENTS_PER_PAGE,
} from '../../../../protocol/features/workbench/cloud-procedures.ts'
import { CLOUD_LIMITS, type DocumentId, type StoredDocument } from '../../../../protocol/wx/cloud.ts'
import { Button, FileButton } from '../../../components/button.tsx'
import { submitOnCtrlEnter } from '../../../components/ctrl-enter.ts'
import { ErrorMessage } from '../../../components/error-message.tsx'
import { formatIndentedJson } from '../../../components/json-text.ts'
import { useAsyncAction, useProcedureResult } from '../../../state/async-state.ts'
import { chatStore } from '../../../state/chat.ts'
import { callProcedure } from '../../../state/procedures.ts'
import { CodeArea } from '../code-area.tsx'
import { useCloudTranslations } from './translations.ts'

interface DocumentEditorProps {
  collectionRef: { conversation: string; collection: string }
  /** Undefined when adding a document. */
  document?: StoredDocument
  onClose(): void
}

function DocumentEditor({ collectionRef, document, onClose }: DocumentEditorProps) {
  const translations = useCloudTranslations()
  // The text tracks `document` until the user types.
  const [draft, setDraft] = useState<{ text: string; original?: StoredDocument }>()
  const { text, original } = draft ?? {
    text: document ? formatIndentedJson(document) : '{\n  \n}',
    original: document,
  }
  const [deleting, setDeleting] = useState(false)
  const { busy, errorMessage, runAction } = useAsyncAction()
  const runAndClose = (action: () => Promise<unknown>) => runAction(() => action().then(onClose))

  async function saveDocument(): Promise<void> {
    const { conflict } = await (original
      ? callProcedure('workbench/replace-document', { ...collectionRef, text, original })
      : callProcedure('workbench/import-documents', { ...collectionRef, text }))
    if (conflict) throw new Error(translations.conflict(conflict))
  }

  return (
    <form
      className="cloud-editor"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault()
        if (!busy) void runAndClose(saveDocument)
      }}
    >
      <CodeArea
        label={translations.document}
        aria-invalid={Boolean(errorMessage)}
        value={text}
        onChange={(newText) => setDraft({ text: newText, original })}
      />
      <ErrorMessage text={errorMessage} />
      <div className="cloud-actions">
        <button type="submit" className="workbench-button" disabled={busy}>
          {translations.save}
        </button>
        <Button className="workbench-button" onClick={onClose}>
          {translations.cancel}
        </Button>
        <span className="workbench-grow" />
        {document && (
          <Button
            className="workbench-button cloud-error"
            onClick={() =>
              deleting
                ? runAndClose(() =>
                    callProcedure('workbench/remove-document', { ...collectionRef, id: document._id }),
                  )
                : setDeleting(true)
            }
          >
            {deleting ? translations.confirmDelete : translations.delete}
          </Button>
        )}
      </div>
    </form>
  )
}

const PREVIEW_LENGTH = 300

type CollectionRef = { conversation: string; collection: string }

function DocumentList({ collectionRef, count }: { collectionRef: CollectionRef; count: number }) {
  const translations = useCloudTranslations()
  const [requestedSkip, setSkip] = useState(0)
  const [openId, setOpenId] = useState<DocumentId>()
  const skip = requestedSkip < count ? requestedSkip : 0
  const documents = useProcedureResult(
    'workbench/list-documents',
    count ? { ...collectionRef, skip } : undefined,
    { version: chatStore.use('documentsSeq') },
  ).output
  if (!count) return <p className="empty">{translations.noDocuments}</p>
  const end = Math.min(skip + DOCUMENTS_PER_PAGE, count)
  return (
    <>
      <ul className="cloud-documents">
        {documents?.map((document) => {
          const { _id, ...fields } = document
          return (
            <li key={JSON.stringify(_id)}>
              <Button
                aria-expanded={openId === _id}
                onClick={() => setOpenId(openId === _id ? undefined : _id)}
              >
                <code>{_id}</code>
                <span>{JSON.stringify(fields).slice(0, PREVIEW_LENGTH)}</span>
              </Button>
              {openId === _id && (
                <DocumentEditor
                  collectionRef={collectionRef}
                  document={document}
                  onClose={() => setOpenId(undefined)}
                />
              )}
            </li>
          )
        })}
      </ul>
      {count > DOCUMENTS_PER_PAGE && (
        <div className="workbench-bar">
          <Button
            className="workbench-button"
            disabled={!skip}
            data-repeatable
            onClick={() => setSkip(skip - DOCUMENTS_PER_PAGE)}
          >
            {translations.previous}
          </Button>
          {skip + 1}–{end} / {count}
          <Button
            className="workbench-button"
            data-repeatable
            disabled={end === count}
            onClick={() => setSkip(end)}
          >
            {translations.next}
          </Button>
        </div>
      )}
    </>
  )
}

type ImportInput = CloudProcedures['workbench/import-documents']['input']

export default function DatabaseSection() {
  const translations = useCloudTranslations()
  const conversation = chatStore.use('conversation')
  const collections = useProcedureResult(
    'workbench/list-collections',
    { conversation },
    { version: chatStore.use('documentsSeq') },
  ).output
  const [collectionInput, setCollectionInput] = useState<string>()
  const [adding, setAdding] = useState(false)
  const [importedCount, setImportedCount] = useState<number>()
  const [rejectedImport, setRejectedImport] = useState<ImportInput & { duplicateCount: number }>()
  const { busy, errorMessage, runAction } = useAsyncAction()
  const collection = collectionInput ?? collections?.[0]?.name ?? ''
  const collectionRef = { conversation, collection }

  async function importDocuments(input: ImportInput): Promise<void> {
    setRejectedImport(undefined)
    const { count, conflict } = await callProcedure('workbench/import-documents', input)
    if (!conflict) return setImportedCount(count)
    if (conflict.type === 'duplicate-id') setRejectedImport({ ...input, duplicateCount: conflict.ids.length })
    throw new Error(translations.conflict(conflict))
  }

  async function importFile(file: File): Promise<void> {
    setImportedCount(undefined)
    setRejectedImport(undefined)
    if (file.size > CLOUD_LIMITS.importBytes) throw new Error(translations.tooLarge(file.name))
    const text = await file
      .arrayBuffer()
      .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
      .catch(() => Promise.reject(new Error(translations.notUtf8(file.name))))
    setCollectionInput(collection)
    await importDocuments({ ...collectionRef, text })
  }

  return (
    <>
      <div className="workbench-bar">
        <input
          className="workbench-field workbench-grow"
          aria-label={translations.collection}
          placeholder={translations.collection}
          spellCheck={false}
          value={collection}
          onChange={(event) => setCollectionInput(event.target.value.trim())}
        />
        <Button className="workbench-button" disabled={!collection} onClick={() => setAdding(true)}>
          {translations.add}
        </Button>
        <FileButton
          className="workbench-button"
          disabled={!collection || busy}
          accept=".json,.jsonl,.ndjson,.txt"
          onFiles={([file]) => runAction(() => importFile(file))}
        >
          {translations.import}
        </FileButton>
      </div>
      <div className="cloud-collections">
        {collections?.map(({ name, count }) => (
          <Button key={name} aria-current={name === collection} onClick={() => setCollectionInput(name)}>
            {name} <span>{count}</span>
          </Button>
        ))}
      </div>
      {errorMessage && (
        <p className="cloud-note cloud-error" role="alert">
          {errorMessage}
        </p>
      )}
      {rejectedImport?.conversation === conversation && rejectedImport.collection === collection && (
        <div className="workbench-bar">
          <Button
            className="workbench-button cloud-error"
            onClick={() => runAction(() => importDocuments({ ...rejectedImport, overwrite: true }))}
          >
            {translations.overwrite(rejectedImport.duplicateCount)}
          </Button>
        </div>
      )}
      {importedCount !== undefined && (
        <p className="cloud-note" role="status">
          {translations.imported(importedCount)}
        </p>
      )}
      {adding && <DocumentEditor collectionRef={collectionRef} onClose={() => setAdding(false)} />}
      {collection ? (
        <DocumentList
          key={conversation + collection}
          collectionRef={collectionRef}
          count={collections?.find(({ name }) => name === collection)?.count ?? 0}
        />
      ) : (
        collections?.length === 0 && <p className="empty">{translations.noCollections}</p>
      )}
    </>
  )
}
