import './dialog.css'
import { useEffect, useRef, useState } from 'react'
import { MAX_DIALOG_RESPONSE_LENGTH } from '../../../protocol/wx/dialog.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useLocalizer } from '../../i18n/hooks.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { useImageUrl } from '../../state/assets.ts'
import { sendDialogResponse } from '../../state/dialogs.ts'
import { Layer } from '../pages/layer.tsx'
import { DialogButtons, type DialogProps } from './buttons.tsx'
import { SheetDialog } from './sheet.tsx'

const ARROW_KEY_OFFSETS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 }

/** WeChat's media viewer. For a video, or an image that fails to load, it shows the URL. */
function MediaPreview({ dialog: { id, question } }: DialogProps) {
  const translations = useTranslations()
  const translate = useLocalizer()
  const getImageUrl = useImageUrl()
  const { media = [], current = 0 } = question.gallery ?? {}
  const [index, setIndex] = useState(current)
  const [failedSrc, setFailedSrc] = useState<string>()
  const closeButton = useRef<HTMLButtonElement>(null)
  useEffect(() => closeButton.current?.focus({ preventScroll: true }), [])

  const { type, src = '' } = media[index] ?? {}
  const moveIndex = (offset = 0) => setIndex((index + offset + media.length) % media.length)
  return (
    <figure className="preview" onKeyDown={({ key }) => moveIndex(ARROW_KEY_OFFSETS[key])}>
      <Button
        ref={closeButton}
        aria-label={translate(question.cancel?.label)}
        onClick={() => sendDialogResponse(id)}
      >
        {type === 'image' && src !== failedSrc ? (
          <img src={getImageUrl(src)} alt="" onError={() => setFailedSrc(src)} />
        ) : (
          <span>
            <Icon name="warning" />
            {translations.previewUnavailable}
            <code>{src.slice(0, 300)}</code>
          </span>
        )}
      </Button>
      {media.length > 1 && (
        <figcaption>
          <Button
            data-repeatable
            icon="back"
            aria-label={translations.previousMedia}
            onClick={() => moveIndex(-1)}
          />
          <span aria-live="polite">{`${index + 1} / ${media.length}`}</span>
          <Button
            data-repeatable
            icon="forward"
            aria-label={translations.nextMedia}
            onClick={() => moveIndex(1)}
          />
        </figcaption>
      )}
    </figure>
  )
}

function Modal({ dialog }: DialogProps) {
  const translate = useLocalizer()
  const { title, content, input } = dialog.question
  const [text, setText] = useState(input?.value)
  const field = useRef<HTMLInputElement>(null)
  useEffect(() => field.current?.focus({ preventScroll: true }), [])

  return (
    <>
      <div className="modal-text">
        {title && <h3>{translate(title)}</h3>}
        {content && <p>{translate(content)}</p>}
        {input && (
          <input
            ref={field}
            value={text}
            maxLength={MAX_DIALOG_RESPONSE_LENGTH}
            placeholder={input.placeholder}
            aria-label={input.placeholder || translate(title)}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={({ key, nativeEvent }) => {
              if (key === 'Enter' && !nativeEvent.isComposing)
                sendDialogResponse(dialog.id, { choice: 0, text })
            }}
          />
        )}
      </div>
      <DialogButtons dialog={dialog} text={text} />
    </>
  )
}

function ActionSheet({ dialog }: DialogProps) {
  const title = useLocalizer()(dialog.question.title)
  return (
    <>
      {title && <p className="action-sheet-title">{title}</p>}
      <DialogButtons dialog={dialog} />
    </>
  )
}

const DIALOG_BODIES = { modal: Modal, 'action-sheet': ActionSheet, preview: MediaPreview, sheet: SheetDialog }

/** A dialog that covers the screen. */
export function DialogView({ dialog }: DialogProps) {
  const translations = useTranslations()
  const translate = useLocalizer()
  const { kind, title, content, cancel } = dialog.question
  if (kind === 'consent') return null
  const Body = DIALOG_BODIES[kind]
  return (
    <Layer
      form={kind}
      label={translate(title || content) || translations.miniProgram}
      open
      onDismiss={() => cancel && sendDialogResponse(dialog.id)}
    >
      <Body dialog={dialog} />
    </Layer>
  )
}
