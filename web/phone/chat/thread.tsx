import './thread.css'
import { useLayoutEffect, useState } from 'react'
import { listGuessDiagnostics } from '../../../protocol/diagnostics/index.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { DiagnosticList } from '../../shell/panel/diagnostics.tsx'
import { chatStore } from '../../state/chat.ts'
import { enqueueMessage, outboxStore } from '../../state/outbox.ts'
import { viewStore } from '../../state/view.ts'
import { Avatar } from './avatar.tsx'
import { HighlightableItem } from './item.tsx'
import { AppLoginFixActions } from './login-fix-actions.tsx'
import { QueuedWork, TurnProgress } from './progress.tsx'
import { INITIAL_ITEM_COUNT, useAutoScroll, useThreadWindow } from './scrolling.ts'
import { SuggestionList } from './suggestions.tsx'

function Welcome() {
  const translations = useTranslations()
  const project = chatStore.use('project')
  const offline = chatStore.use('connection') !== 'online'
  if (!project) return null
  return (
    <div className="welcome">
      <Avatar />
      <h3>{translations.greeting}</h3>
      <ul>
        {[...new Set(project.starters)].map((starter) => (
          <li key={starter}>
            <Button disabled={offline} onClick={() => enqueueMessage(starter)}>
              <span>{starter}</span>
              <Icon name="forward" />
            </Button>
          </li>
        ))}
      </ul>
    </div>
  )
}

export function ChatThread() {
  const translations = useTranslations()
  const items = chatStore.use('items')
  const guesses = listGuessDiagnostics(chatStore.use('project')?.diagnostics ?? [])
  const highlight = viewStore.use('highlight')
  const queue = outboxStore.use('queue')
  const { scroller, isScrolledUp, scrollToEnd } = useAutoScroll()
  // Scrolls to the end after each user message, whether it was typed or sent from an old card.
  const turnCount = items.filter((item) => item.type === 'user').length
  useLayoutEffect(() => {
    if (queue.length + turnCount > 0) scrollToEnd()
  }, [queue.length, turnCount, scrollToEnd])
  const { startIndex, sentinelRef } = useThreadWindow(
    items.length,
    turnCount,
    items.findIndex(({ seq }) => seq === highlight),
  )
  const [lastOffscreenSeq] = useState(items.at(-INITIAL_ITEM_COUNT - 1)?.seq ?? -1)

  return (
    <div className="thread">
      <div ref={scroller} className="scroller" data-scroller>
        <div className="messages">
          {queue.length === 0 && items.every((item) => item.type === 'diagnostic') && <Welcome />}
          {guesses.length > 0 && <DiagnosticList diagnostics={guesses} />}
          {startIndex > 0 && <div ref={sentinelRef} />}
          <div className="log" role="log" aria-label={translations.conversation}>
            {items.slice(startIndex).map((item) => (
              <HighlightableItem
                key={`${item.type}-${item.seq}`}
                isHighlighted={item.seq === highlight}
                item={item}
                isOffscreenAtOpen={item.seq <= lastOffscreenSeq}
              />
            ))}
          </div>
          <AppLoginFixActions />
          <TurnProgress />
          {queue.length > 0 ? (
            <p className="bubble user waiting">
              {queue
                .flatMap(({ text, files }) => [...files.map(({ name }) => name), text])
                .join('\n')
                .trim()}
            </p>
          ) : (
            <SuggestionList />
          )}
        </div>
      </div>
      <QueuedWork />
      {isScrolledUp && (
        <button
          type="button"
          className="scroll-to-latest"
          aria-label={translations.scrollToLatest}
          onClick={scrollToEnd}
        >
          <Icon name="down" />
        </button>
      )}
    </div>
  )
}
