import './fork.css'
import type { PastedMessage } from '../../../protocol/features/fork/procedures.ts'
import { Button } from '../../components/button.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { Icon } from '../../components/icon.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useAsyncAction, useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { forkStore, setPauseAt, switchConversation } from '../../state/forks.ts'
import { callProcedure } from '../../state/procedures.ts'
import { useForkTranslations } from './translations.ts'

const DEBOUNCE_MS = 150

function TranscriptPasteForm() {
  const translations = useForkTranslations()
  const text = forkStore.use('pasted')
  const model = chatStore.use('models')?.selected ?? ''
  const preview = useProcedureResult('fork/parse-transcript', text.trim() ? { text } : undefined, {
    debounceMs: DEBOUNCE_MS,
    keepsPrevious: true,
  })
  const submission = useAsyncAction(text)
  const parsed = preview.output
  const errorMessage = submission.errorMessage ?? preview.errorMessage

  function openTranscript() {
    const input = { conversation: chatStore.get().conversation, text }
    void submission.runAction(() => callProcedure('fork/import-transcript', input).then(switchConversation))
  }

  const lastMessage = parsed?.messages.at(-1)
  return (
    <>
      <PanelSection title={translations.paste} note={translations.pasteNote}>
        <div className="fork-body">
          <textarea
            className="fork-field fork-code fork-transcript"
            aria-label={translations.paste}
            placeholder={translations.example}
            spellCheck={false}
            value={text}
            onChange={({ target }) => forkStore.set({ pasted: target.value })}
          />
          <ErrorMessage
            text={errorMessage ?? (parsed && !lastMessage ? translations.noMessages : undefined)}
          />
          <div className="fork-row">
            <Button
              className="tool outlined"
              disabled={!lastMessage || submission.busy}
              onClick={openTranscript}
            >
              {translations.start}
            </Button>
            {lastMessage && (
              <span className="muted">
                {lastMessage.role === 'user'
                  ? translations.modelRequestHint(model)
                  : translations.noRequestHint}
              </span>
            )}
          </div>
        </div>
      </PanelSection>
      {parsed && (
        <PanelSection title={translations.preview} note={translations.formats[parsed.format]}>
          <div className="fork-body">
            {parsed.doubts.map(({ kind, text }, index) => (
              <p key={String(index)} className="fork-parse-warning">
                <Icon name="warning" />
                <span>{translations.parseWarnings[kind]}</span>
                <code>{text}</code>
              </p>
            ))}
            {parsed.messages.map((message, index) => (
              <PastedMessageView key={String(index)} message={message} />
            ))}
          </div>
        </PanelSection>
      )}
    </>
  )
}

function PastedMessageView({ message }: { message: PastedMessage }) {
  const translations = useForkTranslations()
  const calls = message.role === 'assistant' ? message.calls : []
  return (
    <div className="fork-message">
      <span className="muted">{translations.roles[message.role]}</span>
      <div>
        <p>{message.text}</p>
        {calls.map(({ name, arguments: args, result }, index) => (
          <div key={String(index)}>
            <code>{`${name}(${JSON.stringify(args)})`}</code>
            {result && <code className="muted">→ {JSON.stringify(result)}</code>}
          </div>
        ))}
      </div>
    </div>
  )
}

export default function DebugTab() {
  const translations = useForkTranslations()
  const skills = chatStore.use('project')?.skills ?? []
  const pauseAt = forkStore.use('pauseAt')
  return (
    <>
      <PanelSection title={translations.pause} note={translations.pauseNote}>
        <div className="fork-body">
          <label className="fork-row">
            {translations.pauseAt}
            <select
              className="fork-field"
              value={JSON.stringify(pauseAt)}
              onChange={({ target }) => setPauseAt(JSON.parse(target.value))}
            >
              <option value="false">{translations.never}</option>
              <option value="true">{translations.always}</option>
              {skills.map((skill) => (
                <optgroup key={skill.name} label={skill.name}>
                  {skill.apis.map(({ name }) => (
                    <option key={name} value={JSON.stringify(`${skill.name}/${name}`)}>
                      {name}
                    </option>
                  ))}
                </optgroup>
              ))}
            </select>
          </label>
        </div>
      </PanelSection>
      <TranscriptPasteForm />
    </>
  )
}
