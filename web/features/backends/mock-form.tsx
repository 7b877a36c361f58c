import { type FormEvent, useEffect, useState } from 'react'
import { Button } from '../../components/button.tsx'
import { formatIndentedJson } from '../../components/json-text.ts'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { CodeArea } from '../workbench/code-area.tsx'
import { ActionStatus } from './action-status.tsx'
import { useBackendTranslations } from './translations.ts'

export function CopyButton({ text }: { text: string }) {
  const translations = useBackendTranslations()
  const [copiedText, setCopiedText] = useState<string>()
  // A page that is served over plain HTTP to another machine has no clipboard.
  if (!navigator.clipboard) return null
  const copyText = () => navigator.clipboard.writeText(text).then(() => setCopiedText(text))
  return (
    <Button className="workbench-button" onClick={copyText}>
      {copiedText === text ? translations.copied : translations.copy}
    </Button>
  )
}

/** Without `seq`, it mocks the last request that carried a simulated login code. */
export function MockForm({ seq }: { seq?: number }) {
  const translations = useBackendTranslations()
  const conversation = chatStore.use('conversation')
  const [json, setJson] = useState('')
  const [hint, setHint] = useState<'maskedHint' | 'mockHint' | Error>('maskedHint')
  const { busy, runAction, ...status } = useAsyncAction<string | undefined>()
  useEffect(() => {
    callProcedure('backends/draft-mock', { conversation, seq }).then(({ mock, complete }) => {
      setJson(formatIndentedJson(mock))
      setHint(complete ? 'maskedHint' : 'mockHint')
    }, setHint)
  }, [conversation, seq])

  function saveMock(event: FormEvent) {
    event.preventDefault()
    void runAction(() => callProcedure('backends/add-mock', { json }).then(translations.saved))
  }

  return (
    <form className="backend-form" onSubmit={saveMock}>
      <p className="muted">{hint instanceof Error ? hint.message : translations[hint]}</p>
      <CodeArea label={translations.mock} value={json} onChange={setJson} />
      <div className="backend-buttons">
        <button type="submit" className="workbench-button" disabled={busy || !json}>
          {translations.saveMock}
        </button>
        <CopyButton text={json} />
      </div>
      <ActionStatus {...status} />
    </form>
  )
}
