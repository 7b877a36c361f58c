import './cards.css'
import { type FocusEvent, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react'
import { PREVIEW_VARIANTS, type PreviewVariant } from '../../../protocol/features/workbench/procedures.ts'
import { clampCardHeight, getCardDimensions } from '../../../protocol/wx/device.ts'
import { Button } from '../../components/button.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { Icon } from '../../components/icon.tsx'
import { formatIndentedJson, parseJsonObjectText, tryParseInput } from '../../components/json-text.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { Avatar } from '../../phone/chat/avatar.tsx'
import { SurfaceFailure } from '../../phone/chat/failure.tsx'
import { createRenderer } from '../../renderer/index.ts'
import { ConsoleOutput } from '../../shell/panel/console.tsx'
import { DiagnosticList } from '../../shell/panel/diagnostics.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { resolveAssetUrl } from '../../state/assets.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { CodeArea } from './code-area.tsx'
import { useCardPreview, type VariantRun } from './preview-run.ts'
import { useSkillPartPicker } from './skill-part-picker.tsx'
import { useWorkbenchTranslations } from './translations.ts'

interface VariantViewProps {
  variant: PreviewVariant
  run: VariantRun
  selected: boolean
  onSelect(): void
}

const useVariantCaption = ({ screenWidth, theme }: PreviewVariant) =>
  `${screenWidth} · ${useWorkbenchTranslations().themes[theme]}`

/** A browser does not scroll to a focused control that is partly visible. */
function scrollFocusIntoView({ target }: FocusEvent) {
  if (target.matches(':focus-visible')) target.scrollIntoView({ block: 'nearest', inline: 'nearest' })
}

/** Renders the card at the screen width and theme of `variant`. */
function VariantView({ variant, run, selected, onSelect }: VariantViewProps) {
  const translations = useWorkbenchTranslations()
  const commonTranslations = useTranslations()
  const caption = useVariantCaption(variant)
  const name = chatStore.use('project')?.name
  const assetsEditedAt = chatStore.use('assetsEditedAt')
  const card = run.state.use('card')
  const container = useRef<HTMLDivElement>(null)
  // The previous run's height is used until this run is measured.
  const [height, setHeight] = useState(0)
  const { width, minHeight, maxHeight } = getCardDimensions(variant)
  const onSelectRef = useRef(onSelect)
  onSelectRef.current = onSelect

  useLayoutEffect(() => {
    const renderer = createRenderer(container.current as HTMLDivElement, {
      ...variant,
      width,
      height: maxHeight,
      assetUrl: (src) => resolveAssetUrl(chatStore.get().conversation, src, assetsEditedAt),
      onEvent(node, name, detail) {
        if (name === 'tap') onSelectRef.current()
        run.sendAction({ type: 'event', node, name, detail })
      },
      onMeasure(contentHeight) {
        setHeight(contentHeight)
        run.sendAction({ type: 'measure', contentHeight })
      },
    })
    run.attachRenderer(renderer)
    return () => renderer.destroy()
  }, [run, variant, width, maxHeight, assetsEditedAt])

  const overflowPx = Math.round(height - maxHeight)
  const primaryDiagnostic = card?.diagnostics.find((it) => it.severity === 'error') ?? card?.diagnostics[0]
  return (
    <figure className="workbench-variant" aria-label={caption}>
      <Button aria-pressed={selected} onClick={onSelect} onFocus={scrollFocusIntoView}>
        <span className="workbench-grow">{caption}</span>
        {primaryDiagnostic && (
          <span className={primaryDiagnostic.severity}>
            <Icon name={primaryDiagnostic.severity} />
          </span>
        )}
        {height > 0 && !card?.failure && (
          <span className={overflowPx > 0 ? 'error' : 'muted'} title={translations.heightHint}>
            {Math.round(height)} / {maxHeight} px
            {overflowPx > 0 && ` · ${translations.clippedHeight(overflowPx)}`}
          </span>
        )}
      </Button>
      <div className="workbench-card-background" data-theme={variant.theme}>
        <article className="card" style={{ width }}>
          <header>
            <Avatar />
            {name}
          </header>
          {card?.failure && (
            <SurfaceFailure
              title={commonTranslations.cardFailed}
              failure={card.failure}
              diagnostics={card.diagnostics}
              style={{ minHeight }}
            />
          )}
          <div
            ref={container}
            hidden={Boolean(card?.failure)}
            style={{ height: clampCardHeight(variant, height) }}
          />
        </article>
      </div>
    </figure>
  )
}

interface CardDataTexts {
  input: string
  result: string
  source: 'real' | 'sample' | 'edited'
}

/** Keyed by card id. Edits persist when another card or tab is selected. */
const editsByCard = new Map<string, CardDataTexts>()

export default function CardsSection() {
  const translations = useWorkbenchTranslations()
  const { selectedPart, picker, isEmpty } = useSkillPartPicker('cards', translations.card)
  const [mountCount, setMountCount] = useState(0)
  if (!selectedPart) return isEmpty && <p className="empty">{translations.noCards}</p>
  const remountCard = () => setMountCount(mountCount + 1)
  const resetCardData = () => {
    editsByCard.delete(selectedPart.id)
    remountCard()
  }
  return (
    <>
      <div className="workbench-bar">
        {picker}
        <Button className="workbench-button" onClick={remountCard}>
          {translations.remount}
        </Button>
        <Button className="workbench-button" onClick={resetCardData}>
          {translations.resetData}
        </Button>
      </div>
      <CardPreview key={`${mountCount} ${selectedPart.id}`} card={selectedPart.id} />
    </>
  )
}

function CardPreview({ card }: { card: string }) {
  const translations = useWorkbenchTranslations()
  const [texts, setTexts] = useState(editsByCard.get(card))
  const [loadError, setLoadError] = useState<string>()
  const [selected, setSelected] = useState(0)
  useEffect(() => {
    if (editsByCard.has(card)) return
    callProcedure('workbench/get-card-data', { conversation: chatStore.get().conversation, card }).then(
      ({ input, result, real }) =>
        setTexts({
          input: formatIndentedJson(input),
          result: formatIndentedJson(result),
          source: real ? 'real' : 'sample',
        }),
      ({ message }) => setLoadError(message),
    )
  }, [card])
  const parsed = useMemo(() => {
    const parsePart = (part: 'input' | 'result') =>
      parseJsonObjectText(texts?.[part] ?? '', translations.notObject(translations[part]))
    return texts && tryParseInput(() => ({ input: parsePart('input'), result: parsePart('result') }))
  }, [texts, translations])
  const { runs, errorMessage } = useCardPreview(card, parsed?.value)
  if (!texts) return <ErrorMessage text={loadError} />

  const editTexts = (change: Partial<CardDataTexts>) => {
    editsByCard.set(card, { ...texts, ...change, source: 'edited' })
    setTexts(editsByCard.get(card))
  }
  const displayedError = parsed?.errorMessage ?? errorMessage
  return (
    <>
      <details className="workbench-data" open>
        <summary>
          <Icon name="forward" />
          <strong>{translations.data}</strong>
          <span className="muted">{translations.sources[texts.source]}</span>
        </summary>
        <div className="workbench-columns">
          {(['input', 'result'] as const).map((part) => (
            <div key={part}>
              <span className="muted">{translations[part]}</span>
              <CodeArea
                label={translations[part]}
                value={texts[part]}
                onChange={(text) => editTexts({ [part]: text })}
              />
            </div>
          ))}
          <ErrorMessage text={displayedError} />
        </div>
      </details>
      <div className="workbench-variants" inert={Boolean(displayedError)}>
        {runs.map((run, index) => {
          const variant = PREVIEW_VARIANTS[index] as PreviewVariant
          return (
            <VariantView
              key={variant.screenWidth + variant.theme}
              variant={variant}
              run={run}
              selected={index === selected}
              onSelect={() => setSelected(index)}
            />
          )
        })}
      </div>
      {runs[selected] && (
        <VariantOutput run={runs[selected]} variant={PREVIEW_VARIANTS[selected] as PreviewVariant} />
      )}
    </>
  )
}

function VariantOutput({ run, variant }: { run: VariantRun; variant: PreviewVariant }) {
  const translations = useWorkbenchTranslations()
  const commonTranslations = useTranslations()
  const caption = useVariantCaption(variant)
  const attempts = run.state.use('attempts')
  const { diagnostics = [], console: lines = [] } = run.state.use('card') ?? {}
  return (
    <div className="workbench-card-notes">
      <PanelSection title={translations.attempts} note={caption}>
        {attempts.length === 0 && <p className="empty">{translations.noAttempts}</p>}
        <ol className="console">
          {attempts.toReversed().map(({ id, name, detail }) => (
            <li key={id}>
              <pre>
                <span className="json-key">{name}</span> {JSON.stringify(detail)}
              </pre>
            </li>
          ))}
        </ol>
      </PanelSection>
      {diagnostics.length > 0 && (
        <PanelSection title={commonTranslations.diagnostics} note={diagnostics.length}>
          <DiagnosticList diagnostics={diagnostics} />
        </PanelSection>
      )}
      {lines.length > 0 && (
        <PanelSection title={commonTranslations.console} note={lines.length}>
          <ConsoleOutput lines={lines} />
        </PanelSection>
      )}
    </div>
  )
}
