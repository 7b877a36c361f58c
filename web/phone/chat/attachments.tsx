import './attachments.css'
import { type ReactNode, useEffect, useState } from 'react'
import type { PublicFile } from '../../../protocol/events/visibility.ts'
import { type FileKind, formatBytes, getFileKind } from '../../../protocol/wx/local-files.ts'
import { Button, FileButton } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { resolveAssetUrl } from '../../state/assets.ts'
import { chatStore } from '../../state/chat.ts'
import { attachFiles, outboxStore, removeAttachment } from '../../state/outbox.ts'

/** A thumbnail, or a file chip if there is no `src` or the browser cannot decode it. */
function Attachment({ name, size, src }: { name: string; size: number; src?: string }) {
  const [failedSrc, setFailedSrc] = useState<string>()
  if (src && src !== failedSrc)
    return <img className="thumbnail" src={src} alt={name} title={name} onError={() => setFailedSrc(src)} />
  return (
    <span className="file-chip" title={name}>
      <Icon name="file" />
      <bdi>{name}</bdi>
      <small>{formatBytes(size)}</small>
    </span>
  )
}

function DraftAttachment({ file }: { file: File }) {
  const [src, setSrc] = useState<string>()
  useEffect(() => {
    // Opened in a tab of its own, an SVG would be a document of this origin.
    if (getFileKind(file) !== 'image' || file.type.includes('svg')) return
    const url = URL.createObjectURL(file)
    setSrc(url)
    return () => {
      setSrc(undefined)
      URL.revokeObjectURL(url)
    }
  }, [file])
  return <Attachment name={file.name} size={file.size} src={src} />
}

export function DraftAttachments() {
  const translations = useTranslations()
  const files = outboxStore.use('files')
  if (!files.length) return null
  return (
    <ul className="draft-attachments" aria-label={translations.attachments}>
      {[...files.entries()].map(([index, file]) => (
        <li key={index}>
          <DraftAttachment file={file} />
          <Button
            icon="close"
            aria-label={translations.removeFile(file.name)}
            onClick={() => removeAttachment(index)}
          />
        </li>
      ))}
    </ul>
  )
}

export function UserMessageBubble({ text, attachments = [] }: { text: string; attachments?: PublicFile[] }) {
  const conversation = chatStore.use('conversation')
  return (
    <p className="bubble user">
      {attachments.length > 0 && (
        <span className="sent-attachments">
          {attachments.map((file) => (
            <Attachment
              key={file.path}
              name={file.name}
              size={file.size}
              src={getFileKind(file) === 'image' ? resolveAssetUrl(conversation, file.path) : undefined}
            />
          ))}
        </span>
      )}
      {text}
    </p>
  )
}

interface FileChooserProps {
  kind: FileKind
  className: string
  label?: string
  children: ReactNode
}

export function FileChooser({ kind, className, label, children }: FileChooserProps) {
  const translations = useTranslations()
  return (
    <FileButton
      className={className}
      aria-label={label}
      accept={kind === 'image' ? 'image/*' : undefined}
      multiple
      onFiles={(files) => attachFiles(files, translations)}
    >
      {children}
    </FileButton>
  )
}

export function UploadRequest({ kind }: { kind: FileKind }) {
  const { need, choose } = useTranslations().uploadRequests[kind]
  return (
    <div className="upload-request">
      <Icon name={kind} />
      <p>{need}</p>
      <FileChooser kind={kind} className="upload-button">
        {choose}
      </FileChooser>
    </div>
  )
}
