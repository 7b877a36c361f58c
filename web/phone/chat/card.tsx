import './card.css'
import { useEffect, useState } from 'react'
import type { CardItem } from '../../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { clampCardHeight, getCardDimensions } from '../../../protocol/wx/device.ts'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { DiagnosticSummary, LocationLabel } from '../../shell/panel/diagnostics.tsx'
import { isGuest } from '../../state/access.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram } from '../../state/pages.ts'
import { callProcedure } from '../../state/procedures.ts'
import { selectInInspector, viewStore } from '../../state/view.ts'
import { Avatar } from './avatar.tsx'
import { CardChip } from './chip.tsx'
import { SurfaceFailure } from './failure.tsx'
import { useNearScreen } from './scrolling.ts'
import { SurfaceView } from './surface.tsx'

export function CardView({
  item,
  isOffscreenAtOpen,
}: {
  item: CardItem<ChatEvent>
  isOffscreenAtOpen: boolean
}) {
  const { card, contentHeight: loggedHeight, relatedPage, expiredText, failure, editedAt } = item
  const translations = useTranslations()
  const name = chatStore.use('project')?.name
  const online = chatStore.use('connection') === 'online'
  const device = chatStore.use('device')
  const { width, minHeight, maxHeight } = getCardDimensions(device)
  const [measurement, setMeasurement] = useState<{ height: number; editedAt?: number }>()
  // Edited code gets a new renderer and a new first layout. The previous height is used until then.
  const measuredHeight = measurement?.editedAt === editedAt ? measurement?.height : undefined
  const needsMeasurement = loggedHeight === undefined
  const [frame, isNearScreen] = useNearScreen(!isOffscreenAtOpen)
  // A new card's code waits for its height, so it renders even off screen. A CLI conversation may have hundreds
  // of old unmeasured cards, which do not.
  const isRendered = isNearScreen || (needsMeasurement && !isOffscreenAtOpen)
  const expired = expiredText !== undefined
  const error = item.diagnostics.find(({ severity }) => severity === 'error')
  const height = clampCardHeight(device, loggedHeight ?? measurement?.height ?? 0)

  useEffect(() => {
    if (online && needsMeasurement && measuredHeight)
      callProcedure('tab/measure-card', { surface: card.id, contentHeight: measuredHeight })
  }, [online, needsMeasurement, measuredHeight, card.id])

  return (
    <>
      <article
        ref={frame}
        className="card"
        aria-label={name}
        data-card={card.id}
        data-painted={failure || (isRendered && measuredHeight) ? '' : undefined}
      >
        <header>
          <Avatar />
          <button
            type="button"
            className="card-name"
            disabled={isGuest}
            onClick={() => selectInInspector(card.id)}
          >
            {name}
          </button>
          {relatedPage && (
            <button type="button" onClick={() => enterMiniProgram({ kind: 'related', card: card.id })}>
              {translations.relatedPage}
              <Icon name="forward" />
            </button>
          )}
        </header>
        <div className="card-frame">
          {failure ? (
            <SurfaceFailure
              title={translations.cardFailed}
              failure={failure}
              diagnostics={item.diagnostics}
              style={{ minHeight, maxHeight }}
            />
          ) : (
            <div style={{ height }} inert={expired}>
              {isRendered && (
                <SurfaceView
                  key={editedAt}
                  id={card.id}
                  width={width}
                  height={maxHeight}
                  onMeasure={(height) => setMeasurement({ height, editedAt })}
                  onExpand={() => viewStore.set({ expandedCard: card.id })}
                />
              )}
            </div>
          )}
          {error && !failure && (
            <div className="card-error">
              <DiagnosticSummary code={error.code} />
              {error.message} <LocationLabel location={error} />
            </div>
          )}
          {expired && (
            <div className="card-expired">
              <span>{expiredText}</span>
            </div>
          )}
        </div>
      </article>
      <CardChip item={item} />
    </>
  )
}
