import { Fragment, useState } from 'react'
import {
  formatPassageSource,
  isRelevantHit,
  type KnowledgeStatus,
  type SearchHit,
} from '../../../protocol/knowledge.ts'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useProcedureResult } from '../../state/async-state.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { useKnowledgeTranslations } from './translations.ts'

const DEBOUNCE_MS = 120

function HighlightedHit({ hit: { text, marks } }: { hit: SearchHit }) {
  return (
    <p>
      {marks.map(([start, end], index) => (
        <Fragment key={start}>
          {text.slice(marks[index - 1]?.[1], start)}
          <mark>{text.slice(start, end)}</mark>
        </Fragment>
      ))}
      {text.slice(marks.at(-1)?.[1])}
    </p>
  )
}

/** Searches as `query` is typed, and again when `files` changes. */
export function RecallTest({ files }: { files: KnowledgeStatus[] }) {
  const translations = useKnowledgeTranslations()
  const language = preferenceStore.use('language')
  const [query, setQuery] = useState('')
  const hasQuery = query.trim() !== ''
  const isIndexing = files.some(({ state }) => state === 'waiting' || state === 'reading')
  const { output: hits, errorMessage } = useProcedureResult(
    'knowledge/search',
    hasQuery && !isIndexing && files.length ? { query } : undefined,
    { version: files, debounceMs: DEBOUNCE_MS, keepsPrevious: true },
  )

  const note =
    hasQuery && isIndexing
      ? translations.indexingHint
      : (errorMessage ?? (hits?.length === 0 && translations.noMatch))
  return (
    <PanelSection title={translations.recall}>
      <input
        type="search"
        className="knowledge-query"
        aria-label={translations.recall}
        placeholder={translations.queryPlaceholder}
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      {note && (
        <p className="empty" role="status">
          {note}
        </p>
      )}
      <ol className="knowledge-hits">
        {hits?.map((hit, index) => (
          <li key={index} data-relevant={isRelevantHit(hit, index, hits)}>
            <header>
              <code>{hit.score.toFixed(2)}</code>
              <span className="knowledge-name">{formatPassageSource(hit, language)}</span>
              {!isRelevantHit(hit, index, hits) && (
                <span className="muted">{translations.notSentToModel}</span>
              )}
            </header>
            <HighlightedHit hit={hit} />
          </li>
        ))}
      </ol>
    </PanelSection>
  )
}
