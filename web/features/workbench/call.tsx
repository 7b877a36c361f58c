import './call.css'
import { type FormEvent, useEffect, useRef, useState } from 'react'
import type { CallItem } from '../../../protocol/events/transcript.ts'
import type { CallableInterface } from '../../../protocol/features/workbench/procedures.ts'
import { Button } from '../../components/button.tsx'
import { isCtrlEnter } from '../../components/ctrl-enter.ts'
import { ErrorMessage } from '../../components/error-message.tsx'
import { formatIndentedJson, parseJsonObjectText, tryParseInput } from '../../components/json-text.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { CallStatus, CallSummary } from '../../shell/panel/call-status.tsx'
import { JsonView } from '../../shell/panel/code.tsx'
import { ConsoleOutput } from '../../shell/panel/console.tsx'
import { DiagnosticList } from '../../shell/panel/diagnostics.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { selectInInspector } from '../../state/view.ts'
import { CodeArea } from './code-area.tsx'
import { usePersistedText } from './persisted-text.ts'
import { SchemaForm } from './schema-form.tsx'
import { useSkillPartPicker } from './skill-part-picker.tsx'
import { useWorkbenchTranslations } from './translations.ts'

const FORM_ID = 'workbench-call'

export default function CallSection() {
  const translations = useWorkbenchTranslations()
  const { selectedPart, picker, isEmpty } = useSkillPartPicker('apis', translations.interface)
  const [busy, setBusy] = useState(false)
  useEffect(() => {
    // The picker is outside the form, and the button loses the focus while it is disabled.
    function onKeyDown(event: KeyboardEvent) {
      if (!isCtrlEnter(event) || !(event.target as Element).matches('body, .panel *')) return
      event.preventDefault()
      document.forms.namedItem(FORM_ID)?.requestSubmit()
    }
    document.addEventListener('keydown', onKeyDown)
    return () => document.removeEventListener('keydown', onKeyDown)
  }, [])
  if (!selectedPart) return isEmpty && <p className="empty">{translations.noInterfaces}</p>
  return (
    <>
      <div className="workbench-bar">
        {picker}
        <kbd className="muted">{translations.callKeys}</kbd>
        <button type="submit" form={FORM_ID} className="workbench-button" disabled={busy}>
          {translations.call}
        </button>
      </div>
      <CallForm key={selectedPart.id} api={selectedPart} onBusy={setBusy} />
    </>
  )
}

/** The JSON text is the single source of state, and the form is derived from it. */
function CallForm({ api, onBusy }: { api: CallableInterface; onBusy(busy: boolean): void }) {
  const translations = useWorkbenchTranslations()
  const [text = '{}', setText] = usePersistedText(`arguments.${api.id}`)
  const [query = '', setQuery] = usePersistedText(`query.${api.id}`)
  const { busy, errorMessage, runAction } = useAsyncAction()
  const parsed = tryParseInput(() =>
    parseJsonObjectText(text.trim() || '{}', translations.notObject(translations.arguments)),
  )
  const lastValidValue = useRef({})
  lastValidValue.current = parsed.value ?? lastValidValue.current

  async function handleSubmit(event: FormEvent) {
    event.preventDefault()
    if (!parsed.value || busy) return
    const input = { conversation: chatStore.get().conversation, name: api.id, arguments: parsed.value, query }
    onBusy(true)
    await runAction(() => callProcedure('workbench/call-interface', input))
    onBusy(false)
  }

  return (
    <form id={FORM_ID} onSubmit={handleSubmit}>
      <p className="workbench-description">{api.description}</p>
      <PanelSection title={translations.arguments} note={translations.omitted}>
        <div className="workbench-columns">
          <fieldset disabled={!parsed.value} className="workbench-fields">
            <SchemaForm
              schema={api.inputSchema}
              value={lastValidValue.current}
              onChange={(it) => setText(formatIndentedJson(it))}
            />
            {api.wantsQuery && (
              <label className="workbench-property">
                <code>context.query</code>
                <input
                  className="workbench-field"
                  placeholder={translations.queryHint}
                  value={query}
                  onChange={({ target }) => setQuery(target.value)}
                />
              </label>
            )}
          </fieldset>
          <div className="workbench-result">
            <CodeArea
              label={translations.json}
              value={text}
              onChange={setText}
              aria-invalid={!parsed.value}
            />
            <ErrorMessage text={parsed.errorMessage ?? errorMessage} />
            <LastResult api={api} />
          </div>
        </div>
      </PanelSection>
    </form>
  )
}

function LastResult({ api }: { api: CallableInterface }) {
  const translations = useWorkbenchTranslations()
  const commonTranslations = useTranslations()
  const item = chatStore
    .use('items')
    .findLast(
      (it): it is CallItem =>
        it.type === 'call' && it.call.by === 'developer' && `${it.call.skill}/${it.call.name}` === api.id,
    )
  if (!item) return null
  const note = (
    <span className="workbench-note">
      <CallStatus item={item} />
      <CallSummary item={item} />
      <Button className="link" onClick={() => selectInInspector(item.call.id)}>
        {translations.inspect}
      </Button>
    </span>
  )
  return (
    <>
      <PanelSection title={translations.result} note={note}>
        <DiagnosticList diagnostics={item.diagnostics} />
        {item.result && <JsonView value={item.result.result} />}
      </PanelSection>
      {item.console.length > 0 && (
        <PanelSection title={commonTranslations.console}>
          <ConsoleOutput lines={item.console} />
        </PanelSection>
      )}
    </>
  )
}
