import './evaluation.css'
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from 'react'
import { Button } from '../../components/button.tsx'
import { Datalist } from '../../components/datalist.tsx'
import { startBrowserDownload } from '../../components/download.ts'
import { Icon } from '../../components/icon.tsx'
import { chatStore } from '../../state/chat.ts'
import { listUsableModels } from '../../state/models.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { callProcedure } from '../../state/procedures.ts'
import SaveAsTest from './save-as-test.tsx'
import {
  evaluationStore,
  loadCaseFileList,
  openAttemptRecording,
  showEvaluationError,
  startEvaluationRun,
} from './state.ts'
import { useEvaluationTranslations } from './translations.ts'

/**
 * Embeds report.html. Scripts are disabled in the iframe, so this component sets its theme and handles its buttons.
 */
function ReportFrame({ html, stale }: { html: string; stale: boolean }) {
  const translations = useEvaluationTranslations()
  const theme = preferenceStore.use('theme')
  const [root, setRoot] = useState<HTMLElement>()
  useEffect(() => root?.style.setProperty('color-scheme', theme), [root, theme])

  function initializeFrame({ contentDocument: page }: HTMLIFrameElement) {
    page?.documentElement.classList.add('embedded')
    for (const button of page?.querySelectorAll<HTMLElement>('[data-recording]') ?? [])
      button.addEventListener('click', () => openAttemptRecording(button.dataset.recording ?? ''))
    setRoot(page?.documentElement)
  }

  return (
    <iframe
      title={translations.report}
      sandbox="allow-same-origin allow-downloads"
      srcDoc={html}
      data-visible={Boolean(root)}
      data-stale={stale}
      onLoad={({ currentTarget }) => initializeFrame(currentTarget)}
    />
  )
}

const toggleItem = (datalistId: string[], item: string) =>
  datalistId.includes(item) ? datalistId.filter((it) => it !== item) : [...datalistId, item]

/** `children` are additional buttons for the last row. */
function RunForm({ children }: { children: ReactNode }) {
  const translations = useEvaluationTranslations()
  const [files, skipped] = [evaluationStore.use('files'), evaluationStore.use('skipped')]
  const [repeat, run] = [evaluationStore.use('repeat'), evaluationStore.use('run')]
  const selected = chatStore.use('models')?.selected ?? 'offline'
  const models = evaluationStore.use('models') ?? [selected]
  const selectedValues = (files ?? []).flatMap(({ path, problem }) =>
    problem || skipped.includes(path) ? [] : path,
  )

  return (
    <form
      className="evaluation-form"
      onSubmit={(event) => {
        event.preventDefault()
        if (run) run.abort()
        else void startEvaluationRun(selectedValues, models)
      }}
    >
      <span className="muted">{translations.files}</span>
      <fieldset aria-label={translations.files} disabled={Boolean(run)}>
        {files?.length === 0 && <p className="muted">{translations.noFiles}</p>}
        {files?.map(({ path, cases, problem }) => (
          <label key={path}>
            <input
              type="checkbox"
              disabled={Boolean(problem)}
              checked={selectedValues.includes(path)}
              onChange={() => evaluationStore.set({ skipped: toggleItem(skipped, path) })}
            />
            <code>{path}</code>
            <small className={problem ? 'error' : 'muted'}>{problem ?? translations.caseCount(cases)}</small>
          </label>
        ))}
      </fieldset>
      <span className="muted">{translations.models}</span>
      <fieldset aria-label={translations.models} disabled={Boolean(run)}>
        <ModelCheckboxes
          availableModels={[...new Set([selected, 'offline', ...models])]}
          selectedValues={models}
        />
      </fieldset>
      <span className="muted">{translations.repeat}</span>
      <fieldset disabled={Boolean(run)}>
        <input
          className="evaluation-field"
          type="number"
          min={1}
          max={1000}
          aria-label={translations.repeat}
          placeholder={translations.repeatPerCase}
          value={repeat}
          onChange={({ target }) => evaluationStore.set({ repeat: target.value })}
        />
        <small className="muted">{translations.networkOff}</small>
      </fieldset>
      <div className="evaluation-buttons">
        <button
          type="submit"
          className="tool primary evaluation-run"
          disabled={!run && !(selectedValues.length && models.length)}
        >
          {run && <Icon name="stop" />}
          {run ? translations.stop : translations.run}
        </button>
        {children}
      </div>
    </form>
  )
}

function ModelCheckboxes({
  availableModels,
  selectedValues,
}: {
  availableModels: string[]
  selectedValues: string[]
}) {
  const translations = useEvaluationTranslations()
  const datalistId = useId()
  const providers = chatStore.use('models')?.providers

  function addModel(input: HTMLInputElement) {
    const model = input.value.trim()
    if (model) evaluationStore.set({ models: [...new Set([...selectedValues, model])] })
    input.value = ''
  }

  function addOnEnter(event: KeyboardEvent<HTMLInputElement>) {
    if (event.key !== 'Enter') return
    event.preventDefault()
    addModel(event.currentTarget)
  }

  return (
    <>
      {availableModels.map((model) => (
        <label key={model}>
          <input
            type="checkbox"
            checked={selectedValues.includes(model)}
            onChange={() => evaluationStore.set({ models: toggleItem(selectedValues, model) })}
          />
          <code>{model}</code>
        </label>
      ))}
      <input
        className="evaluation-field"
        list={datalistId}
        aria-label={translations.addModel}
        placeholder={translations.addModel}
        onKeyDown={addOnEnter}
        onBlur={({ target }) => addModel(target)}
      />
      <Datalist id={datalistId} values={listUsableModels(providers)} />
    </>
  )
}

export default function EvaluationTab() {
  const translations = useEvaluationTranslations()
  const language = preferenceStore.use('language')
  const [finishedRunCount, error, run] = [
    evaluationStore.use('finishedRunCount'),
    evaluationStore.use('error'),
    evaluationStore.use('run'),
  ]
  const [html, setHtml] = useState<string>()
  useEffect(() => {
    const controller = new AbortController()
    void loadCaseFileList()
    callProcedure('evaluation/render-report', { language }, controller).then(
      (report) => setHtml(report.html),
      showEvaluationError,
    )
    return () => controller.abort()
  }, [language, finishedRunCount])

  return (
    <div className="evaluation">
      <RunForm>
        <SaveAsTest />
        {html && (
          <Button
            icon="down"
            className="tool outlined"
            onClick={() => startBrowserDownload('report.html', html)}
          >
            {translations.downloadReport}
          </Button>
        )}
      </RunForm>
      {run && <RunProgress />}
      {error && (
        <p role="alert" className="evaluation-error error">
          {error}
        </p>
      )}
      {html && <ReportFrame html={html} stale={Boolean(run)} />}
    </div>
  )
}

function RunProgress() {
  const translations = useEvaluationTranslations()
  const { done, total, passed = 0, failed = 0, errors = 0, latest } = evaluationStore.use('progress') ?? {}
  return (
    <div className="evaluation-progress">
      <progress value={done} max={total} aria-label={translations.run} />
      <span>
        {total && `${done}/${total} · `}
        {translations.progress(passed, failed, errors)}
      </span>
      <span className="muted">{latest?.name}</span>
    </div>
  )
}
