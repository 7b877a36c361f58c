import './knowledge.css'
import { useEffect, useEffectEvent, useRef, useState } from 'react'
import type { KnowledgeView } from '../../../protocol/features/knowledge/procedures.ts'
import { KNOWLEDGE_FORMATS, KNOWLEDGE_LIMITS, type KnowledgeStatus } from '../../../protocol/knowledge.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { Button, FileButton } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { DiagnosticSummary } from '../../shell/panel/diagnostics.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { callProcedure } from '../../state/procedures.ts'
import { useWatchedConversation } from '../../state/watched-conversation.ts'
import { RecallTest } from './recall.tsx'
import { useKnowledgeTranslations } from './translations.ts'

/** Handles files dragged over `zone` in the capture phase, before the chat handles them as attachments. */
function useFileDrop(onFiles: (files: File[]) => void) {
  const zone = useRef<HTMLDivElement>(null)
  const [isDragOver, setDragOver] = useState(false)

  const handleDragEvent = useEffectEvent((event: DragEvent) => {
    // The chat's drop overlay may cover `zone`, so `event.target` cannot be used.
    const elementsAtPointer = document.elementsFromPoint(event.clientX, event.clientY)
    const files = event.dataTransfer?.types.includes('Files') ? event.dataTransfer.files : undefined
    const isInZone = Boolean(files && zone.current && elementsAtPointer.includes(zone.current))
    setDragOver(isInZone && event.type === 'dragover')
    if (!isInZone) return
    event.preventDefault()
    if (files && event.type === 'drop') onFiles([...files])
  })

  useEffect(() => {
    const controller = new AbortController()
    for (const name of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(name, handleDragEvent, { capture: true, signal: controller.signal })
    return () => controller.abort()
  }, [])

  return { zone, isDragOver }
}

const ICONS = { waiting: 'paused', reading: 'running', ready: 'ok', failed: 'error' } as const

function FileRow({ file, onRemove }: { file: KnowledgeStatus; onRemove(): void }) {
  const translations = useKnowledgeTranslations()
  const { name, state, problem } = file
  return (
    <li data-state={state}>
      <span className={`call-status ${ICONS[state]}`} role="img" aria-label={translations.states[state]}>
        <Icon name={ICONS[state]} />
      </span>
      <span className="knowledge-name" title={name}>
        {name}
      </span>
      {state === 'reading' ? (
        <progress value={file.progress} aria-label={translations.states.reading} />
      ) : (
        <span className="muted">
          {state === 'ready' ? translations.passages(file.passages) : translations.states[state]}
        </span>
      )}
      <span className="muted">{formatBytes(file.bytes)}</span>
      <span className="muted">{file.uploaded ? translations.uploaded : translations.inDirectory}</span>
      {file.uploaded && (
        <Button icon="close" className="tool" label={translations.remove(name)} onClick={onRemove} />
      )}
      {problem && (
        <>
          <DiagnosticSummary code={problem.code} />
          <p>
            <code className={problem.severity}>{problem.code}</code> {problem.message}
          </p>
        </>
      )}
    </li>
  )
}

const RETRY_DELAY_MS = 1000
const ACCEPTED_EXTENSIONS = KNOWLEDGE_FORMATS.map((format) => `.${format}`).join()

function useKnowledge(): KnowledgeView | undefined {
  const [view, setView] = useState<KnowledgeView>()
  const isWatching = Boolean(useWatchedConversation())
  useEffect(() => {
    if (!isWatching) return
    const controller = new AbortController()
    const { signal } = controller
    const watchFiles = () =>
      callProcedure('knowledge/watch', {}, { signal, onProgress: setView }).catch(() => {
        if (!signal.aborted) setTimeout(watchFiles, RETRY_DELAY_MS)
      })
    void watchFiles()
    return () => controller.abort()
  }, [isWatching])
  return view
}

const readAsBase64 = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '')
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })

export default function KnowledgeTab() {
  const translations = useKnowledgeTranslations()
  const view = useKnowledge()
  const [errors, setErrors] = useState<string[]>([])
  const { zone, isDragOver } = useFileDrop(uploadFiles)
  const createErrorHandler = (name: string) => (error: Error) =>
    setErrors((all) => [...all, error.message.includes(name) ? error.message : `${name}: ${error.message}`])

  async function sendFile(file: File) {
    if (file.size > KNOWLEDGE_LIMITS.fileBytes) throw new Error(translations.tooLarge)
    await callProcedure('knowledge/upload', { name: file.name, base64: await readAsBase64(file) })
  }

  async function uploadFiles(files: File[]) {
    setErrors([])
    for (const file of files) await sendFile(file).catch(createErrorHandler(file.name))
  }

  function removeFile(name: string) {
    setErrors([])
    callProcedure('knowledge/remove', { name }).catch(createErrorHandler(name))
  }

  const files = view?.files ?? []
  return (
    <div ref={zone} className="knowledge" data-drag-over={isDragOver}>
      <div className="knowledge-tools">
        <FileButton
          className="tool outlined"
          icon="up"
          accept={ACCEPTED_EXTENSIONS}
          multiple
          onFiles={uploadFiles}
        >
          {translations.upload}
        </FileButton>
        <span className="muted">{translations.formats}</span>
        {errors.length > 0 && <p role="alert">{errors.join('\n')}</p>}
      </div>
      <PanelSection title={translations.files} note={view?.folder}>
        {view && !files.length && <p className="empty">{translations.noFiles}</p>}
        <ul className="knowledge-files">
          {files.map((file) => (
            <FileRow
              key={`${file.uploaded} ${file.name}`}
              file={file}
              onRemove={() => removeFile(file.name)}
            />
          ))}
        </ul>
      </PanelSection>
      {files.length > 0 && <RecallTest files={files} />}
    </div>
  )
}
