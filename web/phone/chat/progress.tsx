import { useDeferredValue, useEffect, useState } from 'react'
import type { ModelWait } from '../../../protocol/events/notification.ts'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { isGuest } from '../../state/access.ts'
import { chatStore } from '../../state/chat.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { openModelPicker } from '../../state/view.ts'
import { ReplyBubble } from './reply.tsx'

/** How long a model may show no output before the wait is described. */
const SILENCE_THRESHOLD_MS = 3000
const CLOCK_INTERVAL_MS = 500

/** The running model step. It is outside the log element, so that a screen reader reads a reply once, complete. */
export function TurnProgress() {
  const translations = useTranslations()
  const busy = chatStore.use('busy')
  const paused = chatStore.use('paused')
  const streamed = chatStore.use('streamed')
  const { modelWait, receivedAt } = chatStore.use('activity')
  const isOnline = chatStore.use('connection') === 'online'
  const streaming = preferenceStore.use('streaming') === 'on'
  // Parsing may skip deltas when they come faster than frames.
  const deferredText = useDeferredValue(streamed)

  if (!busy || paused) return null
  return (
    <>
      {streaming && streamed.trim() ? (
        <ReplyBubble text={deferredText || streamed} />
      ) : (
        <div className="bubble thinking" role="status" aria-label={translations.thinking}>
          <i />
          <i />
          <i />
        </div>
      )}
      {modelWait && isOnline && <ModelWaitNotice {...modelWait} receivedAt={receivedAt} />}
    </>
  )
}

function ModelWaitNotice({ model, attempt, elapsedMs, receivedAt }: ModelWait & { receivedAt: number }) {
  const translations = useTranslations()
  const retry = chatStore.use('retry')
  const streamedAt = chatStore.use('streamedAt')
  const [, setTickCount] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setTickCount((count) => count + 1), CLOCK_INTERVAL_MS)
    return () => clearInterval(timer)
  }, [])

  const now = performance.now()
  const startedAt = receivedAt - elapsedMs
  if (!retry && now - Math.max(startedAt, streamedAt) < SILENCE_THRESHOLD_MS) return null
  const retrySeconds = retry ? Math.ceil((retry.dueAt - now) / 1000) : 0
  return (
    <div className="notice model-wait">
      <p role="timer">{translations.waitingForModel(model, Math.floor((now - startedAt) / 1000), attempt)}</p>
      {retrySeconds > 0 && <p>{translations.retrying(retrySeconds)}</p>}
      {retry?.reason && <p role="status">{retry.reason}</p>}
      {!isGuest && (
        <Button className="link" onClick={openModelPicker}>
          {translations.changeModel}
        </Button>
      )}
    </div>
  )
}

/** Follow-ups and the project reload that wait for the running turn. It is visible at any scroll position. */
export function QueuedWork() {
  const translations = useTranslations()
  const { queuedFollowUps, isReloadPending } = chatStore.use('activity')
  const isOnline = chatStore.use('connection') === 'online'
  const texts = queuedFollowUps.filter(Boolean).join(' · ')
  if (!isOnline || (!queuedFollowUps.length && !isReloadPending)) return null
  return (
    <div className="queued" role="status">
      {queuedFollowUps.length > 0 && (
        <p>
          {translations.queued} {texts && <q>{texts}</q>}
        </p>
      )}
      {isReloadPending && <p>{translations.reloadPending}</p>}
    </div>
  )
}
