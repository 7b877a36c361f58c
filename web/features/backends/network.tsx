import './backends.css'
import { type KeyboardEvent, useEffect, useMemo, useState } from 'react'
import type { EnvironmentList, NetworkLogRow } from '../../../protocol/features/backends/procedures.ts'
import { MODEL_HOST } from '../../../protocol/wire.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useAsyncAction, useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { useWatchedConversation } from '../../state/watched-conversation.ts'
import { ActionStatus } from './action-status.tsx'
import { ExchangeDetails } from './exchange.tsx'
import { LoginMethods } from './login.tsx'
import { useBackendTranslations } from './translations.ts'

/** The private hosts that the user has allowed or denied, each with the button that reverses it. */
function AllowedHosts() {
  const translations = useBackendTranslations()
  const consentRequests = chatStore.use('consentRequests')
  const [changeCount, setChangeCount] = useState(0)
  const version = useMemo(() => [consentRequests, changeCount], [consentRequests, changeCount])
  const { output, errorMessage } = useProcedureResult('backends/list-hosts', {}, { version })
  const { allowed = [], denied = [] } = output ?? {}
  const { runAction, ...status } = useAsyncAction<string | undefined>()
  if (!errorMessage && allowed.length + denied.length === 0) return null

  const changeHost = (host: string, action: 'allow' | 'revoke') =>
    runAction(async () => {
      await callProcedure('backends/update-host', { host, action })
      return void setChangeCount((count) => count + 1)
    })
  return (
    <section className="backend-login" aria-label={translations.privateHosts}>
      {[...allowed, ...denied].map((host) => {
        const action = allowed.includes(host) ? 'revoke' : 'allow'
        return (
          <div key={host} className="backend-actions">
            <span className="muted">
              {action === 'revoke' ? translations.hostAllowed : translations.hostDenied}
            </span>
            <code>{host === MODEL_HOST ? translations.yourModel : host}</code>
            <Button className="link" onClick={() => changeHost(host, action)}>
              {translations[action]}
            </Button>
          </div>
        )
      })}
      <ActionStatus errorMessage={errorMessage} />
      <ActionStatus {...status} />
    </section>
  )
}

/** Each choice shows its targets, since a project's config may send requests anywhere. */
function EnvironmentPicker() {
  const translations = useBackendTranslations()
  const project = chatStore.use('project')
  const [{ all, chosen }, setEnvironments] = useState<EnvironmentList>({ all: {} })
  const { runAction, ...status } = useAsyncAction<string | undefined>()
  useEffect(() => {
    if (project) callProcedure('backends/list-environments', {}).then(setEnvironments, () => {})
  }, [project])

  const environmentEntries = Object.entries({ ...(chosen && { [chosen]: {} }), ...all })
  if (!environmentEntries.length) return null
  const selectEnvironment = (environment?: string) =>
    runAction(async () => {
      await callProcedure('backends/select-environment', { environment })
      return void setEnvironments({ all, chosen: environment })
    })
  return (
    <>
      <select
        className="workbench-field backend-environment"
        aria-label={translations.environment}
        value={chosen ?? ''}
        onChange={(event) => selectEnvironment(event.target.value || undefined)}
      >
        <option value="">{translations.noEnvironment}</option>
        {environmentEntries.map(([name, rewrite]) => (
          <option key={name} value={name}>
            {name} → {[...new Set(Object.values(rewrite))].join(', ')}
          </option>
        ))}
      </select>
      <ActionStatus {...status} />
    </>
  )
}

const MAX_VISIBLE_EXCHANGES = 500

function useExchanges(): NetworkLogRow[] {
  const conversation = useWatchedConversation()
  const [exchanges, setExchanges] = useState<NetworkLogRow[]>([])
  useEffect(() => {
    if (!conversation) return
    const controller = new AbortController()
    const exchangesBySeq = new Map<number, NetworkLogRow>()
    function onProgress(changed: NetworkLogRow[]) {
      for (const exchange of changed) exchangesBySeq.set(exchange.seq, exchange)
      setExchanges([...exchangesBySeq.values()])
    }
    // The chat reports a lost connection, and reconnecting reruns this effect.
    callProcedure('backends/watch-log', { conversation }, { signal: controller.signal, onProgress }).catch(
      () => {},
    )
    return () => controller.abort()
  }, [conversation])
  return exchanges
}

function ExchangeStatus({ exchange: { ms, status, error } }: { exchange: NetworkLogRow }) {
  const translations = useBackendTranslations()
  if (ms === undefined) return <Icon name="running" />
  if (error !== undefined) return <span className="error">{translations.failed}</span>
  return <span className={Number(status) >= 400 ? 'error' : 'ok'}>{status ?? 'ok'}</span>
}

function handleArrowKey({ key, currentTarget }: KeyboardEvent) {
  const next = { ArrowDown: currentTarget.nextElementSibling, ArrowUp: currentTarget.previousElementSibling }[
    key
  ]
  if (!(next instanceof HTMLButtonElement)) return
  next.focus()
  next.click()
}

function NetworkLog() {
  const translations = useBackendTranslations()
  const exchanges = useExchanges()
  const [filter, setFilter] = useState('')
  const [selectedSeq, setSelectedSeq] = useState<number>()
  const [isLoginOpen, setLoginOpen] = useState(false)
  const terms = filter.toLowerCase().split(/\s+/)
  const matches = exchanges.filter(({ method, url, sent, status, error, route, owner, ownerName }) => {
    const text = [
      method,
      url,
      sent?.url,
      status,
      error && translations.failed,
      translations.routes[route],
      owner,
      ownerName,
    ]
    return terms.every((term) => text.join(' ').toLowerCase().includes(term))
  })
  const selected = matches.find(({ seq }) => seq === selectedSeq)

  return (
    <>
      <div className="workbench-bar">
        <input
          type="search"
          className="workbench-field workbench-grow"
          aria-label={translations.filter}
          placeholder={translations.filter}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
        <EnvironmentPicker />
        <Button
          className="workbench-button"
          aria-expanded={isLoginOpen}
          onClick={() => setLoginOpen(!isLoginOpen)}
        >
          {translations.logIn}
        </Button>
      </div>
      {isLoginOpen && (
        <div className="backend-login">
          <LoginMethods methods={['storage', 'code']} />
        </div>
      )}
      <AllowedHosts />
      <div className="exchanges">
        {matches.length === 0 && (
          <p className="empty">{exchanges.length ? translations.noMatch : translations.noRequests}</p>
        )}
        {matches.length > MAX_VISIBLE_EXCHANGES && (
          <p className="empty">{translations.hiddenRequestCount(matches.length - MAX_VISIBLE_EXCHANGES)}</p>
        )}
        {matches.slice(-MAX_VISIBLE_EXCHANGES).map((exchange) => (
          <Button
            key={exchange.seq}
            aria-current={exchange === selected}
            onClick={() => setSelectedSeq(exchange.seq)}
            onKeyDown={handleArrowKey}
          >
            <ExchangeStatus exchange={exchange} />
            <code className="muted">{exchange.method}</code>
            <code title={exchange.url}>
              {exchange.url.replace(/^https?:\/\//, '')}
              {exchange.sent && <span className="muted"> → {exchange.sent.environment}</span>}
            </code>
            <span className="muted">{exchange.ownerName ?? exchange.owner}</span>
            <span data-route={exchange.route}>{translations.routes[exchange.route]}</span>
            <span className="muted">{exchange.ms !== undefined && `${exchange.ms} ms`}</span>
          </Button>
        ))}
      </div>
      {selected && <ExchangeDetails key={selected.seq} exchange={selected} />}
    </>
  )
}

export default function NetworkSection() {
  const conversation = chatStore.use('conversation')
  return <NetworkLog key={conversation} />
}
