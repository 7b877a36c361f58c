import type { CallItem } from '../../../protocol/events/transcript.ts'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'

export function CallStatus({ item: { call, result } }: { item: CallItem }) {
  const translations = useTranslations()
  const finalStatus = result?.result.isError ? 'error' : 'ok'
  const pendingStatus = chatStore.use('paused')?.id === call.id ? 'paused' : 'running'
  const status = result ? finalStatus : pendingStatus
  return (
    <span className={`call-status ${status}`} role="img" aria-label={translations.status[status]}>
      <Icon name={status} />
    </span>
  )
}

/** The duration and the caller of a call. */
export function CallSummary({ item: { call, result } }: { item: CallItem }) {
  const translations = useTranslations()
  return (
    <span className="call-summary">
      {result && `${formatElapsedTime(result.ms)} · `}
      {translations.callers[call.by]}
    </span>
  )
}

export const formatElapsedTime = (ms: number) =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`
