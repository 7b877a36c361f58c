import './cloud.css'
import { useState } from 'react'
import type { CloudFunctionRunResult } from '../../../../protocol/features/workbench/cloud-procedures.ts'
import { isObject } from '../../../../protocol/json.ts'
import { submitOnCtrlEnter } from '../../../components/ctrl-enter.ts'
import { ErrorMessage } from '../../../components/error-message.tsx'
import { JsonView } from '../../../shell/panel/code.tsx'
import { ConsoleOutput } from '../../../shell/panel/console.tsx'
import { DiagnosticList } from '../../../shell/panel/diagnostics.tsx'
import { PanelSection } from '../../../shell/panel/section.tsx'
import { useAsyncAction, useProcedureResult } from '../../../state/async-state.ts'
import { chatStore } from '../../../state/chat.ts'
import { callProcedure } from '../../../state/procedures.ts'
import { CodeArea } from '../code-area.tsx'
import { useCloudTranslations } from './translations.ts'

export default function FunctionsSection() {
  const translations = useCloudTranslations()
  const conversation = chatStore.use('conversation')
  const listing = useProcedureResult(
    'workbench/list-functions',
    { conversation },
    { version: chatStore.use('project') },
  ).output
  const [selectedName, setSelectedName] = useState<string>()
  const [events, setEvents] = useState<ReadonlyMap<string, string>>(new Map())
  const [run, setRun] = useState<CloudFunctionRunResult>()
  const { busy, errorMessage, runAction } = useAsyncAction()
  if (!listing) return null
  const current = listing.functions.find(({ name }) => name === selectedName) ?? listing.functions[0]
  if (!current) return <p className="empty">{translations.noFunctions(listing.searched)}</p>
  const { name, entry } = current
  const text = events.get(name) ?? '{}'

  async function runFunction(): Promise<void> {
    setRun(undefined)
    const event: unknown = JSON.parse(text.trim() || '{}')
    if (!isObject(event)) throw new Error(translations.notObject)
    setRun(await callProcedure('workbench/run-function', { conversation, name, event }))
  }

  return (
    <>
      <form
        onKeyDown={submitOnCtrlEnter}
        onSubmit={(event) => {
          event.preventDefault()
          void runAction(runFunction)
        }}
      >
        <div className="workbench-bar">
          <select
            className="workbench-field workbench-grow"
            aria-label={translations.function}
            value={name}
            onChange={(event) => {
              setSelectedName(event.target.value)
              setRun(undefined)
            }}
          >
            {listing.functions.map((each) => (
              <option key={each.name}>{each.name}</option>
            ))}
          </select>
          <button type="submit" className="workbench-button" disabled={busy}>
            {translations.run}
          </button>
        </div>
        <div className="cloud-editor">
          <code className="location">{entry}</code>
          <CodeArea
            label={translations.event}
            aria-invalid={Boolean(errorMessage)}
            value={text}
            onChange={(newText) => setEvents(new Map(events).set(name, newText))}
          />
          <ErrorMessage text={errorMessage} />
        </div>
      </form>
      {run && (
        <div>
          <PanelSection title={translations.result} note={`${run.ms} ms`}>
            {run.ok ? <JsonView value={run.result} /> : <p className="cloud-error">{String(run.result)}</p>}
            {run.diagnostics.length > 0 && <DiagnosticList diagnostics={run.diagnostics} />}
          </PanelSection>
          <PanelSection title={translations.console}>
            <ConsoleOutput lines={run.console} />
          </PanelSection>
        </div>
      )}
    </>
  )
}
