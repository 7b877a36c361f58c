import './composer.css'
import { type ClipboardEvent, type KeyboardEvent, useEffect, useLayoutEffect, useRef } from 'react'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { attachFiles, enqueueMessage, outboxStore } from '../../state/outbox.ts'
import { stopTurn } from '../../state/session.ts'
import { viewStore } from '../../state/view.ts'
import { DraftAttachments, FileChooser } from './attachments.tsx'

/** Safari fires `compositionend` before the keydown of the confirming Enter, which still has this `keyCode`. */
const IME_KEY_CODE = 229

export function Composer() {
  const translations = useTranslations()
  const draft = outboxStore.use('draft')
  const files = outboxStore.use('files')
  const busy = chatStore.use('busy')
  const conversation = chatStore.use('conversation')
  const online = chatStore.use('connection') === 'online'
  const input = useRef<HTMLTextAreaElement>(null)
  const canSend = online && (draft.trim() !== '' || files.length > 0)

  useEffect(() => {
    // On a touch screen, focus would raise the keyboard over the chat.
    if (conversation && matchMedia('(hover: hover)').matches) input.current?.focus()
  }, [conversation])

  useEffect(() => {
    // Enter should now send, and not press the button that chose the files.
    if (files.length && matchMedia('(hover: hover)').matches) input.current?.focus()
  }, [files])

  useLayoutEffect(() => {
    const textarea = input.current as HTMLTextAreaElement
    textarea.style.height = ''
    if (draft) textarea.style.height = `${textarea.scrollHeight}px`
  }, [draft])

  function submitDraft() {
    if (!canSend) return
    outboxStore.set({ draft: '', files: [] })
    enqueueMessage(draft.trim(), files)
  }

  function onKeyDown(event: KeyboardEvent) {
    const composing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE
    if (event.key !== 'Enter' || event.shiftKey || composing) return
    event.preventDefault()
    // A rejected message is restored to the composer, where a held Enter would send it again.
    if (!event.repeat) submitDraft()
  }

  function onPaste(event: ClipboardEvent) {
    const { files, types } = event.clipboardData
    // Office programs copy text together with a picture of it.
    if (!files.length || (types.includes('text/plain') && types.includes('text/html'))) return
    event.preventDefault()
    attachFiles(files, translations)
  }

  return (
    <div className="composer">
      <ComposerError />
      <DraftAttachments />
      <div className="composer-row">
        <FileChooser kind="file" className="attach" label={translations.attach}>
          <Icon name="attach" />
        </FileChooser>
        <textarea
          ref={input}
          rows={1}
          value={draft}
          aria-label={translations.message}
          placeholder={translations.placeholder}
          enterKeyHint="send"
          onChange={(event) => outboxStore.set({ draft: event.target.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <Button
          icon={busy ? 'stop' : 'up'}
          aria-label={busy ? translations.stop : translations.send}
          data-debounced={busy || undefined}
          disabled={busy ? !online : !canSend}
          onClick={() => {
            if (busy) stopTurn()
            else submitDraft()
            input.current?.focus()
          }}
        />
      </div>
    </div>
  )
}

function ComposerError() {
  const translations = useTranslations()
  const errorMessage = chatStore.use('errorMessage')
  const shownInPicker = viewStore.use('modelPickerOpen')
  if (!errorMessage || shownInPicker) return null
  return (
    <div className="composer-error">
      <p role="alert">{errorMessage}</p>
      <Button
        icon="close"
        className="dismiss"
        aria-label={translations.dismiss}
        onClick={() => chatStore.set({ errorMessage: undefined })}
      />
    </div>
  )
}
