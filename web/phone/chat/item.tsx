import { memo, useEffect, useRef } from 'react'
import { BEHAVIOR_WARNINGS } from '../../../protocol/diagnostics/behavior-warnings.ts'
import { SERVER_STOPPED, type TranscriptItem } from '../../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { DiagnosticList } from '../../shell/panel/diagnostics.tsx'
import { isGuest } from '../../state/access.ts'
import { openModelPicker } from '../../state/view.ts'
import { ConsentCard } from '../dialogs/consent.tsx'
import { UploadRequest, UserMessageBubble } from './attachments.tsx'
import { CardView } from './card.tsx'
import { BehaviorWarningChip, CallChip } from './chip.tsx'
import { EntryCard } from './entry-card.tsx'
import { MessageActions } from './forking.tsx'
import { LoginFixActions } from './login-fix-actions.tsx'
import { ReplyBubble } from './reply.tsx'
import { SourceList } from './sources.tsx'

/** Outlines `item` and scrolls it into view while `isHighlighted`. The wrapper generates no CSS box. */
export const HighlightableItem = memo(
  ({ isHighlighted, item, isOffscreenAtOpen }: ThreadItemProps & { isHighlighted: boolean }) => {
    const wrapper = useRef<HTMLDivElement>(null)
    useEffect(() => {
      if (isHighlighted) wrapper.current?.firstElementChild?.scrollIntoView({ block: 'nearest' })
    }, [isHighlighted])
    return (
      <div
        ref={wrapper}
        className="thread-item"
        data-highlighted={isHighlighted || undefined}
        aria-live={isOffscreenAtOpen ? 'off' : undefined}
      >
        <ThreadItem item={item} isOffscreenAtOpen={isOffscreenAtOpen} />
      </div>
    )
  },
)

export interface ThreadItemProps {
  item: TranscriptItem<ChatEvent>
  /** Whether `item` was above the viewport when the chat was opened. */
  isOffscreenAtOpen: boolean
}

export const ThreadItem = memo(({ item, isOffscreenAtOpen }: ThreadItemProps) => (
  <>
    <ItemBody item={item} isOffscreenAtOpen={isOffscreenAtOpen} />
    {!isGuest && <MessageActions item={item} />}
    {item.type === 'call' && <LoginFixActions owner={item.call.id} diagnostics={item.diagnostics} />}
    {item.type === 'card' && <LoginFixActions owner={item.card.id} diagnostics={item.diagnostics} />}
  </>
))

function ItemBody({ item, isOffscreenAtOpen }: ThreadItemProps) {
  switch (item.type) {
    case 'user':
      return <UserMessageBubble text={item.text} attachments={item.attachments} />
    case 'upload-request':
      return <UploadRequest kind={item.kind} />
    case 'text':
      return <ReplyBubble text={item.text} />
    case 'sources':
      return <SourceList passages={item.passages} />
    case 'call':
      return !isGuest && <CallChip item={item} />
    case 'card':
      return <CardView item={item} isOffscreenAtOpen={isOffscreenAtOpen} />
    case 'entry':
      return <EntryCard entry={item.entry} />
    case 'prompt':
      return <ConsentCard item={item} />
    case 'diagnostic':
      return item.diagnostic.code in BEHAVIOR_WARNINGS ? (
        <BehaviorWarningChip item={item} />
      ) : (
        <DiagnosticList diagnostics={[item.diagnostic]} />
      )
    case 'ending':
      return <TurnEndNotice item={item} />
  }
}

function TurnEndNotice({ item: { outcome, message } }: { item: TranscriptItem & { type: 'ending' } }) {
  const translations = useTranslations()
  const isServerStop = message === SERVER_STOPPED
  return (
    <div className={`notice ${outcome}`}>
      <p>{isServerStop ? translations.serverStopped : translations.turnOutcomes[outcome]}</p>
      {message && !isServerStop && <p>{message}</p>}
      {outcome === 'model-error' && !isGuest && (
        <Button className="link" onClick={openModelPicker}>
          {translations.changeModel}
        </Button>
      )}
    </div>
  )
}
