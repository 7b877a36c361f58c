import './model-picker.css'
import { Dialog } from '@base-ui/react/dialog'
import { type SubmitEvent, useEffect, useId, useRef, useState } from 'react'
import type { Procedures } from '../../../protocol/features/index.ts'
import type { ModelProcedures } from '../../../protocol/features/models/procedures.ts'
import type { ModelChoice, ProviderInfo } from '../../../protocol/wire.ts'
import { Button } from '../../components/button.tsx'
import { Datalist } from '../../components/datalist.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { viewStore } from '../../state/view.ts'
import { usePickerTranslations } from './translations.ts'

const OFFLINE = 'offline'

function closePicker(): void {
  viewStore.set({ modelPickerOpen: false })
  chatStore.set({ errorMessage: undefined })
}

export default function ModelPicker({ models }: { models: ModelChoice }) {
  const translations = useTranslations()
  const errorMessage = chatStore.use('errorMessage')
  const connection = chatStore.use('connection')
  const [selectedId, ...selectedName] = models.selected.split('/')
  const [id, setId] = useState(selectedId)
  const provider = models.providers.find((each) => each.id === id)

  // The server confirms a choice by sending a new `models` value, and otherwise sends an error.
  const [modelsAtSubmit, setModelsAtSubmit] = useState<ModelChoice>()
  useEffect(() => {
    if (modelsAtSubmit && modelsAtSubmit !== models) closePicker()
  }, [modelsAtSubmit, models])

  function handleSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    const readField = (name: string) => String(form.get(name) ?? '').trim() || undefined
    const model = provider ? `${provider.id}/${readField('model') ?? ''}` : OFFLINE
    callProcedure('tab/select-model', { model, key: readField('key'), baseUrl: readField('baseUrl') })
    setModelsAtSubmit(models)
  }

  return (
    <Dialog.Root open onOpenChange={closePicker}>
      <Dialog.Portal>
        <Dialog.Backdrop className="picker-backdrop" />
        <Dialog.Popup className="picker model-picker">
          <Dialog.Title>{translations.model}</Dialog.Title>
          <form onSubmit={handleSubmit}>
            <fieldset className="providers">
              <legend>{translations.provider}</legend>
              {[{ id: OFFLINE, label: translations.offline }, ...models.providers].map((each) => (
                <label key={each.id}>
                  <input
                    type="radio"
                    name="provider"
                    checked={each.id === id}
                    onChange={() => setId(each.id)}
                  />
                  {each.label}
                </label>
              ))}
            </fieldset>
            {provider ? (
              <ProviderFields
                key={provider.id}
                provider={provider}
                model={id === selectedId ? selectedName.join('/') : provider.models[0]}
                isInUse={id === selectedId}
              />
            ) : (
              <p className="offline-hint">{translations.offlineHint}</p>
            )}
            {errorMessage && (
              <p role="alert" className="picker-error">
                {errorMessage}
              </p>
            )}
            <footer>
              {id === selectedId && provider?.key === 'saved' && (
                <Button
                  className="tool delete-key"
                  onClick={() => void callProcedure('tab/select-model', { model: models.selected, key: '' })}
                >
                  {translations.deleteKey}
                </Button>
              )}
              <Dialog.Close className="tool outlined">{translations.cancel}</Dialog.Close>
              <button type="submit" className="tool primary" disabled={connection !== 'online'}>
                {translations.useModel}
              </button>
            </footer>
          </form>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  )
}

interface ProviderFieldsProps {
  provider: ProviderInfo
  model?: string
  isInUse: boolean
}

function ProviderFields({ provider, model = '', isInUse }: ProviderFieldsProps) {
  const translations = useTranslations()
  const pickerTranslations = usePickerTranslations()
  const datalistId = useId()
  const [name, setName] = useState(model)
  const [baseUrl, setBaseUrl] = useState(provider.baseUrl)
  const [key, setKey] = useState('')
  const connection = { provider: provider.id, baseUrl, key: key.trim() || undefined }

  // Typing sends nothing: a key could reach a URL that the user is about to change.
  const hasStoredKey = provider.key === 'saved' || provider.key === 'environment'
  const list = useConnectionRequest('models/list', connection, isInUse || hasStoredKey)
  const test = useConnectionRequest('models/test', { ...connection, name })
  const listedModels = list.output?.models
  const listFailure = test.isRequested ? undefined : list.failure

  const statusRef = useRef<HTMLDivElement>(null)
  const status = test.output ?? listFailure
  useEffect(() => {
    if (status) statusRef.current?.scrollIntoView({ block: 'nearest' })
  }, [status])

  return (
    <div className="fields">
      <label className="field">
        {translations.baseUrl}
        <input
          name="baseUrl"
          type="url"
          required
          value={baseUrl}
          onChange={({ target }) => setBaseUrl(target.value)}
          autoComplete="off"
        />
      </label>
      <label className="field">
        {translations.key}
        <input
          name="key"
          type="password"
          value={key}
          onChange={({ target }) => setKey(target.value)}
          placeholder={translations.keyStates[baseUrl === provider.baseUrl ? provider.key : 'missing']}
          autoComplete="new-password"
        />
      </label>
      <p className="muted">{translations.keyHint}</p>
      <label className="field">
        {translations.modelName}
        <input
          name="model"
          required
          value={name}
          onChange={({ target }) => setName(target.value)}
          list={datalistId}
          autoComplete="off"
          spellCheck={false}
        />
      </label>
      <Datalist id={datalistId} values={listedModels ?? provider.models} />
      <div className="connection-actions">
        {listedModels && (
          <select
            aria-label={pickerTranslations.availableModels}
            value=""
            onChange={({ target }) => setName(target.value)}
          >
            <option value="" disabled>
              {pickerTranslations.modelCount(listedModels.length)}
            </option>
            {listedModels.map((listedName) => (
              <option key={listedName}>{listedName}</option>
            ))}
          </select>
        )}
        <Button
          className="tool outlined"
          disabled={list.isPending || !baseUrl}
          onClick={() => {
            test.reset()
            list.send()
          }}
        >
          {list.isPending ? pickerTranslations.listing : pickerTranslations.listModels}
        </Button>
        <Button
          className="tool outlined"
          disabled={test.isPending || !baseUrl || !name.trim()}
          onClick={test.send}
        >
          {test.isPending ? pickerTranslations.testing : pickerTranslations.testConnection}
        </Button>
      </div>
      <div ref={statusRef} role="status" className="connection-status">
        {test.output && !test.failure && (
          <div className="connection-passed">{pickerTranslations.testPassed}</div>
        )}
        {test.failure && (
          <FailureMessage summary={pickerTranslations.failures[test.failure.cause]} {...test.failure} />
        )}
        {listFailure && (
          <FailureMessage
            // Some providers serve chat requests and have no /models.
            summary={
              listFailure.cause === 'url'
                ? pickerTranslations.listUnavailable
                : pickerTranslations.failures[listFailure.cause]
            }
            detail={listFailure.detail}
          />
        )}
      </div>
    </div>
  )
}

const FailureMessage = ({ summary, detail }: { summary: string; detail: string }) => (
  <div className="picker-error">
    {summary}
    <small lang="en">{detail}</small>
  </div>
)

/** Calls procedure `name` on `send`. A change of `input` aborts the call and hides its result. */
function useConnectionRequest<Name extends keyof ModelProcedures>(
  name: Name,
  input: Procedures[Name]['input'],
  sendsOnMount = false,
) {
  const inputJson = JSON.stringify(input)
  const [request, setRequest] = useState(sendsOnMount ? { inputJson } : undefined)
  const [response, setResponse] = useState<{ request: object; output: Procedures[Name]['output'] }>()
  if (request && request.inputJson !== inputJson) setRequest(undefined)

  useEffect(() => {
    if (!request) return
    const controller = new AbortController()
    callProcedure(name, JSON.parse(request.inputJson), controller)
      .catch((error: Error) => ({ failure: { cause: 'unknown' as const, detail: error.message } }))
      .then((output) => controller.signal.aborted || setResponse({ request, output }))
    return () => controller.abort()
  }, [name, request])

  const output = request && response?.request === request ? response.output : undefined
  return {
    output,
    failure: output?.failure,
    isRequested: Boolean(request),
    isPending: Boolean(request && !output),
    send: () => setRequest({ inputJson }),
    reset: () => setRequest(undefined),
  }
}
