import './storage.css'
import { type FormEvent, useEffect, useState } from 'react'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import type { StorageWrite } from '../../../protocol/wx/device.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { Button } from '../../components/button.tsx'
import { submitOnCtrlEnter } from '../../components/ctrl-enter.ts'
import { ErrorMessage } from '../../components/error-message.tsx'
import { formatIndentedJson } from '../../components/json-text.ts'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { useWatchedConversation } from '../../state/watched-conversation.ts'
import { CodeArea } from './code-area.tsx'
import { useWorkbenchTranslations } from './translations.ts'

interface StorageEntry {
  key: string
  json: string
  bytes: number
}

const writeStorageEntries = (writes: StorageWrite[], expected?: StorageWrite[]) =>
  callProcedure('workbench/write-storage', { conversation: chatStore.get().conversation, writes, expected })

/** Undefined until the first response. */
function useStorageEntries(): StorageEntry[] | undefined {
  const conversation = useWatchedConversation()
  const [entries, setEntries] = useState<StorageEntry[]>()
  useEffect(() => {
    if (!conversation) return
    const controller = new AbortController()
    const entriesByKey = new Map<string, StorageEntry>()
    function onProgress(writes: StorageWrite[]) {
      for (const [key, json] of writes) {
        if (json === null) entriesByKey.delete(key)
        else entriesByKey.set(key, { key, json, bytes: new TextEncoder().encode(key + json).length })
      }
      setEntries([...entriesByKey.values()])
    }
    // The chat reports a lost connection.
    callProcedure(
      'workbench/watch-storage',
      { conversation },
      { signal: controller.signal, onProgress },
    ).catch(() => {})
    return () => controller.abort()
  }, [conversation])
  return entries
}

/** Edits `entry`, tracking its value until the user types, or adds an entry whose key is not in `others`. */
function StorageEntryEditor({
  entry,
  others,
  onDone,
}: {
  entry?: StorageEntry
  others?: StorageEntry[]
  onDone(): void
}) {
  const translations = useWorkbenchTranslations()
  const [key, setKey] = useState(entry?.key ?? '')
  const [draft, setDraft] = useState<{ text: string; originalJson: string | null }>()
  const { errorMessage, runAction } = useAsyncAction()
  const currentJson = entry?.json ?? null
  const originalJson = draft?.originalJson ?? currentJson
  const text = draft?.text ?? (entry ? formatIndentedJson(JSON.parse(entry.json)) : '')

  async function saveEntry(event: FormEvent) {
    event.preventDefault()
    const saved = await runAction(() => {
      if (others?.some((other) => other.key === key)) throw new Error(translations.keyExists)
      if (originalJson !== currentJson) throw new Error(translations.valueChanged)
      return writeStorageEntries([[key, text]], [[key, originalJson]])
    })
    if (saved) onDone()
  }

  return (
    <form className="workbench-bar workbench-editor" onSubmit={saveEntry} onKeyDown={submitOnCtrlEnter}>
      {!entry && (
        <input
          required
          // biome-ignore lint/a11y/noAutofocus: the developer has just asked for this field
          autoFocus
          className="workbench-field workbench-grow"
          aria-label={translations.key}
          placeholder={translations.key}
          value={key}
          onChange={({ target }) => setKey(target.value)}
        />
      )}
      <CodeArea
        label={translations.value}
        placeholder={translations.valueHint}
        value={text}
        onChange={(newText) => setDraft({ text: newText, originalJson })}
      />
      <button type="submit" className="workbench-button">
        {translations.save}
      </button>
      <Button className="workbench-button" onClick={onDone}>
        {translations.cancel}
      </Button>
      <span className="muted workbench-grow">
        {entry && `${formatBytes(entry.bytes)} / ${formatBytes(PLATFORM_LIMITS.storageKeyBytes)}`}
      </span>
      {entry && (
        <Button
          className="workbench-button error"
          onClick={() => runAction(() => writeStorageEntries([[key, null]]))}
        >
          {translations.delete}
        </Button>
      )}
      <ErrorMessage text={errorMessage} />
    </form>
  )
}

const MAX_VISIBLE_ROWS = 300
const PREVIEW_LENGTH = 200

export default function StorageSection() {
  const translations = useWorkbenchTranslations()
  const entries = useStorageEntries()
  const [search, setSearch] = useState('')
  const [adding, setAdding] = useState(false)
  const [isConfirming, setConfirming] = useState(false)
  const { errorMessage, runAction } = useAsyncAction()
  if (!entries) return null
  const query = search.toLowerCase()
  const matches = entries.filter(({ key, json }) => !query || `${key}\n${json}`.toLowerCase().includes(query))
  const usedBytes = entries.reduce((sum, { bytes }) => sum + bytes, 0)

  function clearStorage() {
    if (isConfirming) void runAction(() => writeStorageEntries((entries ?? []).map(({ key }) => [key, null])))
    setConfirming(!isConfirming)
  }

  return (
    <>
      <div className="workbench-bar">
        <input
          type="search"
          className="workbench-field workbench-grow"
          aria-label={translations.search}
          placeholder={translations.search}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <Button className="workbench-button" onClick={() => setAdding(true)}>
          {translations.add}
        </Button>
        <Button
          className={isConfirming ? 'workbench-button error' : 'workbench-button'}
          disabled={!entries.length}
          onClick={clearStorage}
          onBlur={() => setConfirming(false)}
        >
          {isConfirming ? translations.clearAll(entries.length) : translations.clear}
        </Button>
        <ErrorMessage text={errorMessage} />
      </div>
      {adding && <StorageEntryEditor others={entries} onDone={() => setAdding(false)} />}
      <div>
        {matches.slice(0, MAX_VISIBLE_ROWS).map((entry) => (
          <StorageRow key={entry.key} entry={entry} />
        ))}
      </div>
      {!matches.length && (
        <p className="empty">{entries.length ? translations.noMatch : translations.emptyStorage}</p>
      )}
      {matches.length > MAX_VISIBLE_ROWS && (
        <p className="empty">{translations.moreKeys(matches.length - MAX_VISIBLE_ROWS)}</p>
      )}
      <p className="panel-hint workbench-usage">
        {translations.usage(
          entries.length,
          formatBytes(usedBytes),
          formatBytes(PLATFORM_LIMITS.storageBytes),
        )}
        <meter value={usedBytes} max={PLATFORM_LIMITS.storageBytes} />
      </p>
    </>
  )
}

function StorageRow({ entry }: { entry: StorageEntry }) {
  const [open, setOpen] = useState(false)
  return (
    <div className="workbench-storage-entry">
      <Button icon={open ? 'expand' : 'forward'} aria-expanded={open} onClick={() => setOpen(!open)}>
        <code className="json-key">{entry.key}</code>
        <code className="muted">{entry.json.slice(0, PREVIEW_LENGTH)}</code>
        <span className="muted">{formatBytes(entry.bytes)}</span>
      </Button>
      {open && <StorageEntryEditor entry={entry} onDone={() => setOpen(false)} />}
    </div>
  )
}
