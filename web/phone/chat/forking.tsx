import './forking.css'
import type { TranscriptItem } from '../../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { forkStore, openForkEditor, retryFromEvent, switchConversation } from '../../state/forks.ts'

/** Rendered after a message or a call chip, and visible while that is hovered. */
export function MessageActions({ item }: { item: TranscriptItem<ChatEvent> }) {
  const translations = useTranslations().forks
  if (item.type !== 'user' && item.type !== 'text' && item.type !== 'call') return null
  const edited = item.edited || (item.type === 'call' && item.result?.real)
  return (
    <div className={`message-actions for-${item.type}`}>
      {edited && <span className="edited">{translations.edited}</span>}
      <span className="message-buttons">
        <Button icon="edit" label={translations.edit} onClick={() => openForkEditor(item.seq)} />
        <Button icon="reset" label={translations.retry} onClick={() => retryFromEvent(item.seq)} />
      </span>
    </div>
  )
}

export function OriginBanner() {
  const translations = useTranslations().forks
  const origin = chatStore.use('origin')
  if (!origin) return null
  const { fork } = origin
  return (
    <p className="fork-origin">
      <Icon name="fork" />
      {fork ? translations.forkedAt(fork.turn) : translations.pasted}
      {fork && (
        <Button className="link" onClick={() => switchConversation(fork.of)}>
          {translations.original}
        </Button>
      )}
    </p>
  )
}

export const PauseBadge = () => forkStore.use('pauseAt') && <Icon name="paused" />
