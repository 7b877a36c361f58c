import { useState } from 'react'
import type { HttpMessageDetails, NetworkLogRow } from '../../../protocol/features/backends/procedures.ts'
import { Button } from '../../components/button.tsx'
import { CodeBlock, JsonView } from '../../shell/panel/code.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useAsyncAction, useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { selectInInspector } from '../../state/view.ts'
import { ActionStatus } from './action-status.tsx'
import { MockForm } from './mock-form.tsx'
import { useBackendTranslations } from './translations.ts'

function HttpMessageView({
  title,
  message: { headers, body, bytes },
}: {
  title: string
  message: HttpMessageDetails
}) {
  const translations = useBackendTranslations()
  const headerEntries = Object.entries(headers)
  return (
    <PanelSection title={title}>
      {headerEntries.length > 0 && (
        <details className="exchange-headers">
          <summary className="muted">{translations.headers(headerEntries.length)}</summary>
          {headerEntries.map(([name, value]) => (
            <code key={name}>
              <span className="json-key">{name}:</span> {value}
            </code>
          ))}
        </details>
      )}
      {typeof body === 'string' ? (
        <CodeBlock>{body}</CodeBlock>
      ) : (
        body !== undefined && <JsonView value={body} />
      )}
      {body === undefined && bytes ? <p className="empty">{translations.bodyNotStored(bytes)}</p> : null}
    </PanelSection>
  )
}

/** The details of one network log entry, with controls that convert it to a mock. */
export function ExchangeDetails({ exchange }: { exchange: NetworkLogRow }) {
  const translations = useBackendTranslations()
  const conversation = chatStore.use('conversation')
  const { seq, ms, sent, owner } = exchange
  const messages = useProcedureResult('backends/get-exchange', { conversation, seq }, { version: ms }).output
  const isMocked = exchange.route === 'mocked'
  // Without a response to copy, a mock can only be written in the editor.
  const hasNoResponse = !isMocked && exchange.error !== undefined
  const [editing, setEditing] = useState(false)
  const { busy, runAction, ...status } = useAsyncAction<string | undefined>()

  async function mock() {
    const { mock, complete } = await callProcedure('backends/draft-mock', { conversation, seq })
    if (!complete) return void setEditing(true)
    const json = JSON.stringify(mock)
    const savedMessage = translations.saved(await callProcedure('backends/add-mock', { json }))
    return json.includes('MASKED') ? `${savedMessage} ${translations.maskedHint}` : savedMessage
  }

  return (
    <div className="exchange">
      <div className="backend-form">
        <code>
          {exchange.method} {exchange.url}
        </code>
        {sent && (
          <p className="muted">
            {translations.sentTo(sent.environment)} <code>{sent.url}</code>
            {sent.headers.length > 0 && ` ${translations.addedHeaders} ${sent.headers.join(', ')}`}
          </p>
        )}
        {exchange.error && <p className="error">{exchange.error}</p>}
        <div className="backend-buttons">
          {!isMocked && !hasNoResponse && (
            <Button className="workbench-button" disabled={busy} onClick={() => runAction(mock)}>
              {translations.saveAsMock}
            </Button>
          )}
          <Button className="workbench-button" aria-expanded={editing} onClick={() => setEditing(!editing)}>
            {hasNoResponse ? translations.saveAsMock : translations.editMock}
          </Button>
          {owner && /^ca(ll|rd)-/.test(owner) && (
            <Button className="link" onClick={() => selectInInspector(owner)}>
              {exchange.ownerName ?? owner}
            </Button>
          )}
        </div>
        <ActionStatus {...status} />
        {editing && <MockForm seq={seq} />}
      </div>
      {messages && <HttpMessageView title={translations.request} message={messages.request} />}
      {messages?.response && <HttpMessageView title={translations.response} message={messages.response} />}
    </div>
  )
}
