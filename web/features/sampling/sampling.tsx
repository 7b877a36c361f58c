import './sampling.css'
import { type KeyboardEvent, type SubmitEvent, useEffect, useId, useState } from 'react'
import { MAX_SAMPLE_COUNT, MAX_SAMPLED_MODELS } from '../../../protocol/features/sampling/sampling.ts'
import { Button } from '../../components/button.tsx'
import { Datalist } from '../../components/datalist.tsx'
import { Icon } from '../../components/icon.tsx'
import { chatStore } from '../../state/chat.ts'
import { listUsableModels } from '../../state/models.ts'
import { SamplingChart } from './chart.tsx'
import { draftStore, getTextFingerprint } from './drafts.ts'
import { PromptTextEditors } from './editors.tsx'
import { samplingStore, selectSampledStep, startSampling, stopSampling } from './runs.ts'
import { useSamplingTranslations } from './translations.ts'

function SamplingControls() {
  const translations = useSamplingTranslations()
  const datalistId = useId()
  const { selected = 'offline', providers } = chatStore.use('models') ?? {}
  const models = samplingStore.use('models') ?? [selected]
  const running = samplingStore.use('running')
  const hasEdits = draftStore.use('edits').length > 0
  const [modelInput, setModelInput] = useState('')
  const suggestions = [selected, 'offline', ...listUsableModels(providers)]

  function addTypedModel(): string[] {
    const all = [...new Set([...models, modelInput.trim()])].filter(Boolean)
    if (modelInput) samplingStore.set({ models: all })
    setModelInput('')
    return all
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || !modelInput || event.nativeEvent.isComposing) return
    event.preventDefault()
    addTypedModel()
  }
  function onSubmit(event: SubmitEvent) {
    event.preventDefault()
    if (running) stopSampling()
    else void startSampling(addTypedModel())
  }

  return (
    <form className="sampling-controls" onSubmit={onSubmit} noValidate={Boolean(running)}>
      {models.map((model) => (
        <span key={model} className="sampling-model">
          {model}
          <Button
            icon="close"
            aria-label={translations.remove(model)}
            onClick={() => samplingStore.set({ models: models.filter((other) => other !== model) })}
          />
        </span>
      ))}
      <input
        list={datalistId}
        value={modelInput}
        aria-label={translations.addModel}
        placeholder={translations.addModel}
        title="PROVIDER/MODEL"
        required={!models.length}
        disabled={models.length >= MAX_SAMPLED_MODELS}
        spellCheck={false}
        onChange={({ target }) => setModelInput(target.value)}
        onKeyDown={onKeyDown}
      />
      <Datalist id={datalistId} values={suggestions.filter((name) => !models.includes(name))} />
      <label className="muted">
        {translations.sampleCount}
        <input
          type="number"
          required
          min={1}
          max={MAX_SAMPLE_COUNT}
          defaultValue={samplingStore.get().sampleCount}
          onChange={({ target }) =>
            target.validity.valid && samplingStore.set({ sampleCount: target.valueAsNumber })
          }
        />
      </label>
      <button type="submit" className={running ? 'tool outlined' : 'tool primary'}>
        {running && <Icon name="running" />}
        {running ? translations.stop : hasEdits ? translations.sampleEdits : translations.sample}
      </button>
    </form>
  )
}

export default function SamplingTab() {
  const translations = useSamplingTranslations()
  const [conversation, busy] = [chatStore.use('conversation'), chatStore.use('busy')]
  const [step, before, after, error] = [
    samplingStore.use('step'),
    samplingStore.use('before'),
    samplingStore.use('after'),
    samplingStore.use('error'),
  ]
  const [promptTexts, edits] = [draftStore.use('promptTexts'), draftStore.use('edits')]
  const isAfterCurrent = after?.fingerprint === getTextFingerprint(promptTexts, edits)
  const isBeforeStale =
    before && !isAfterCurrent && before.fingerprint !== getTextFingerprint(promptTexts, [])
  const staleNote = isBeforeStale
    ? translations.staleBefore
    : after && !isAfterCurrent && translations.staleAfter
  const hasStep = step?.conversation === conversation
  const [searched, setSearched] = useState(false)
  useEffect(() => {
    if (conversation && !hasStep && !busy) void selectSampledStep().then(() => setSearched(true))
  }, [conversation, hasStep, busy])

  if (!hasStep) return (searched || busy) && <p className="empty">{error ?? translations.noStep}</p>
  return (
    <div className="sampling">
      <header>
        <strong>{translations.step(step.number)}</strong>
        <q title={step.message}>{step.message}</q>
        <span className="muted">
          {translations.recorded} <code>{step.chose.join(', ')}</code>
        </span>
        <Button className="sampling-latest tool muted" onClick={() => selectSampledStep()}>
          {translations.latest}
        </Button>
      </header>
      <SamplingControls />
      {error && (
        <p role="alert" className="sampling-note error">
          {error}
        </p>
      )}
      {staleNote && (
        <p role="status" className="sampling-note warning">
          {staleNote}
        </p>
      )}
      {before && <SamplingChart before={before} after={isAfterCurrent ? after : undefined} />}
      <PromptTextEditors />
    </div>
  )
}
