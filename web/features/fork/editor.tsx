import '../models/model-picker.css'
import { Dialog } from '@base-ui/react/dialog'
import { type SubmitEvent, useEffect, useId, useRef, useState } from 'react'
import { toComponentResult } from '../../../protocol/events/result.ts'
import type {
  EditableFields,
  EditableModelStep,
  ForkEdit,
} from '../../../protocol/features/fork/procedures.ts'
import { Button } from '../../components/button.tsx'
import { submitOnCtrlEnter } from '../../components/ctrl-enter.ts'
import { Datalist } from '../../components/datalist.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { formatIndentedJson, parseJsonObjectText } from '../../components/json-text.ts'
import { useAsyncAction, useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { forkStore, switchConversation } from '../../state/forks.ts'
import { callProcedure } from '../../state/procedures.ts'
import { JsonTextarea } from './json-field.tsx'
import { useForkTranslations } from './translations.ts'

interface StepFieldsProps {
  step: EditableModelStep
  tools: string[]
  onChange(step: EditableModelStep): void
}

function StepFields({ step, tools, onChange }: StepFieldsProps) {
  const translations = useForkTranslations()
  const datalistId = useId()
  const { text, calls } = step
  const setCalls = (next: EditableModelStep['calls']) => onChange({ text, calls: next })
  return (
    <>
      <textarea
        className="fork-field"
        aria-label={translations.text}
        placeholder={translations.text}
        value={text}
        onChange={({ target }) => onChange({ text: target.value, calls })}
      />
      <Datalist id={datalistId} values={tools} />
      {calls.map((call, index) => (
        <div className="fork-call" key={String(index)}>
          <input
            className="fork-field fork-code"
            aria-label={translations.tool}
            placeholder={translations.tool}
            list={datalistId}
            required
            spellCheck={false}
            value={call.name}
            onChange={({ target }) => setCalls(calls.with(index, { ...call, name: target.value }))}
          />
          <Button
            icon="close"
            className="tool"
            aria-label={translations.removeCall}
            onClick={() => setCalls(calls.toSpliced(index, 1))}
          />
          <JsonTextarea
            label={translations.arguments}
            value={call.arguments}
            onChange={(json) => setCalls(calls.with(index, { ...call, arguments: json }))}
          />
        </div>
      ))}
      <Button
        icon="plus"
        className="tool fork-add"
        onClick={() => setCalls([...calls, { name: '', arguments: '{}' }])}
      >
        {translations.addCall}
      </Button>
    </>
  )
}

const EDITABLE_PARTS = ['result', 'step', 'user'] as const

const closeEditor = () => forkStore.set({ editing: undefined })

export default function ForkEditor({ seq }: { seq: number }) {
  const translations = useForkTranslations()
  const conversation = chatStore.use('conversation')
  const { output: editable, errorMessage } = useProcedureResult('fork/get-editable-fields', {
    conversation,
    seq,
  })

  return (
    <Dialog.Root open onOpenChange={closeEditor} disablePointerDismissal={Boolean(editable)}>
      <Dialog.Portal>
        <Dialog.Backdrop className="picker-backdrop" />
        <Dialog.Popup className="picker fork-editor" initialFocus={false}>
          <Dialog.Title>{translations.editTitle}</Dialog.Title>
          <Dialog.Description className="muted">{translations.editHint}</Dialog.Description>
          <ErrorMessage text={errorMessage} />
          {editable && (
            <ForkEditForm
              editable={editable}
              startFork={(edit) => callProcedure('fork/start', { conversation, seq, edit })}
            />
          )}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  )
}

function ForkEditForm({
  editable,
  startFork,
}: {
  editable: EditableFields
  startFork(edit: ForkEdit): Promise<string>
}) {
  const translations = useForkTranslations()
  const parts = EDITABLE_PARTS.filter((part) => editable[part] !== undefined)
  const [part, setPart] = useState(parts[0] ?? 'user')
  const [text, setText] = useState(editable.user ?? '')
  const [step, setStep] = useState<EditableModelStep>(editable.step ?? { text: '', calls: [] })
  const [result, setResult] = useState(
    formatIndentedJson(editable.result ? toComponentResult(editable.result) : {}),
  )
  const { busy, errorMessage, runAction } = useAsyncAction()
  const form = useRef<HTMLFormElement>(null)
  useEffect(() => form.current?.querySelector('textarea')?.focus(), [])

  function readEdit(): ForkEdit {
    if (part === 'user') return { type: 'user', text }
    if (part === 'step') return { type: 'step', ...step }
    return {
      type: 'result',
      fields: parseJsonObjectText(result, translations.notObject(translations.parts.result)),
    }
  }

  function handleSubmit(event: SubmitEvent) {
    event.preventDefault()
    if (!busy) void runAction(() => startFork(readEdit()).then(switchConversation))
  }

  return (
    <form ref={form} onSubmit={handleSubmit} onKeyDown={submitOnCtrlEnter}>
      <div className="fork-parts">
        {parts.map((each) => (
          <Button key={each} className="tool" aria-pressed={each === part} onClick={() => setPart(each)}>
            {translations.parts[each]}
          </Button>
        ))}
        <span className="muted">{translations.partHints[part]}</span>
      </div>
      {part === 'user' && (
        <textarea
          className="fork-field"
          aria-label={translations.parts.user}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      {part === 'step' && <StepFields step={step} tools={editable.tools} onChange={setStep} />}
      {part === 'result' && (
        <JsonTextarea label={translations.parts.result} value={result} onChange={setResult} />
      )}
      <ErrorMessage text={errorMessage} />
      <footer>
        <Button className="tool outlined" onClick={closeEditor}>
          {translations.cancel}
        </Button>
        <button type="submit" className="tool primary" title="Ctrl/⌘ Enter" disabled={busy}>
          {translations.fork}
        </button>
      </footer>
    </form>
  )
}
