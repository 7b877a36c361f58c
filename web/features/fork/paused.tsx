import { useEffect, useEffectEvent, useState } from 'react'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { ResumeMode } from '../../../protocol/wire.ts'
import { Button } from '../../components/button.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { Icon } from '../../components/icon.tsx'
import { formatIndentedJson, parseJsonObjectText } from '../../components/json-text.ts'
import { callProcedure } from '../../state/procedures.ts'
import { stopTurn } from '../../state/session.ts'
import { JsonTextarea } from './json-field.tsx'
import { useForkTranslations } from './translations.ts'

/** F10 and F8 match a browser's debugger. */
const COMMAND_KEYS = { step: 'F10', continue: 'F8', stop: 'Shift+F8' }
type DebugCommand = keyof typeof COMMAND_KEYS
const COMMANDS = Object.keys(COMMAND_KEYS) as DebugCommand[]

export default function PausedCallPanel({ call }: { call: LogEvent<'call'> }) {
  const translations = useForkTranslations()
  const [json, setJson] = useState(formatIndentedJson(call.arguments))
  const [errorMessage, setErrorMessage] = useState<string>()

  function resumeCall(mode: ResumeMode) {
    try {
      callProcedure('tab/resume-call', {
        call: call.id,
        mode,
        arguments: parseJsonObjectText(json, translations.notObject(translations.arguments)),
      })
    } catch (error) {
      setErrorMessage(Object(error).message)
    }
  }
  const runCommand = (command: DebugCommand) => (command === 'stop' ? stopTurn() : resumeCall(command))

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const command = COMMANDS.find(
      (each) => COMMAND_KEYS[each] === `${event.shiftKey ? 'Shift+' : ''}${event.key}`,
    )
    if (!command) return
    event.preventDefault()
    if (!event.repeat) runCommand(command)
  })
  useEffect(() => {
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])

  return (
    <section className="fork-paused" aria-label={`${translations.paused} ${call.name}`}>
      <header aria-live="polite">
        <Icon name="paused" />
        {translations.paused} <code>{call.name}</code>
      </header>
      <JsonTextarea label={translations.arguments} value={json} onChange={setJson} />
      <ErrorMessage text={errorMessage} />
      <footer>
        {COMMANDS.map((command) => (
          <Button
            key={command}
            className="tool outlined"
            aria-keyshortcuts={COMMAND_KEYS[command]}
            onClick={() => runCommand(command)}
          >
            {translations[command]}
            <kbd>{COMMAND_KEYS[command]}</kbd>
          </Button>
        ))}
      </footer>
    </section>
  )
}
