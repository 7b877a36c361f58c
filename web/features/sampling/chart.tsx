import {
  computeChoiceInterval,
  computeProportionChange,
  formatInterval,
  formatPercent,
  getChoiceCount,
  type SampleCounts,
} from '../../../protocol/features/sampling/sampling.ts'
import { Button } from '../../components/button.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { draftStore, findEditorSubject, openPromptTextEditor } from './drafts.ts'
import type { SamplingRun } from './runs.ts'
import { useSamplingTranslations } from './translations.ts'

const MAX_VISIBLE_VARIANTS = 3

interface ComparedCounts {
  before: SampleCounts
  after?: SampleCounts
}

/** One section for each model, side by side if the width allows. */
export function SamplingChart({ before, after }: { before: SamplingRun; after?: SamplingRun }) {
  const translations = useSamplingTranslations()
  return (
    <div className="sampling-charts">
      {before.modelCounts.map((counts, index) => {
        const edited = after?.modelCounts[index]
        const names = [...new Set([...counts.choices, ...(edited?.choices ?? [])].map(({ name }) => name))]
        const errors = counts.errors + (edited?.errors ?? 0)
        const intervalNote = counts.model === 'offline' ? translations.noIntervals : translations.intervals
        const note = `${translations.responseCount((edited ?? counts).n, before.requestedCount)} · ${intervalNote}`
        return (
          <PanelSection key={counts.model} title={counts.model} note={note}>
            {counts.n > 0 &&
              names.map((name) => <ChoiceRow key={name} name={name} before={counts} after={edited} />)}
            {errors > 0 && (
              <p role="alert" className="sampling-note error">
                {translations.errors(errors)} {edited?.error ?? counts.error}
              </p>
            )}
          </PanelSection>
        )
      })}
    </div>
  )
}

function ChoiceRow({ name, before, after }: ComparedCounts & { name: string }) {
  const translations = useSamplingTranslations()
  const subject = findEditorSubject(draftStore.use('promptTexts'), name)
  const choice = (after ?? before).choices.find((it) => it.name === name)
  const variants = choice?.variants.some(({ value }) => value !== '{}') ? choice.variants : []
  return (
    <figure className="choice" aria-label={name}>
      <figcaption>
        {subject ? (
          <Button
            className="link"
            title={translations.edit(name)}
            onClick={() => openPromptTextEditor(subject)}
          >
            {name}
          </Button>
        ) : (
          <code>{name}</code>
        )}
        {choice?.unknown && <span className="warning">{translations.notOffered}</span>}
        {after && after.n > 0 && <ChoiceDelta name={name} before={before} after={after} />}
      </figcaption>
      <ChoiceBar
        counts={before}
        name={name}
        label={after && translations.before}
        isBaseline={Boolean(after)}
      />
      {after && after.n > 0 && <ChoiceBar counts={after} name={name} label={translations.after} />}
      {variants.slice(0, MAX_VISIBLE_VARIANTS).map(({ value, count }) => (
        <p key={value} className="choice-variant" title={value}>
          {count}× {value}
        </p>
      ))}
      {variants.length > MAX_VISIBLE_VARIANTS && (
        <p className="choice-variant">{translations.others(variants.length - MAX_VISIBLE_VARIANTS)}</p>
      )}
    </figure>
  )
}

function ChoiceBar({
  counts,
  name,
  label,
  isBaseline,
}: {
  counts: SampleCounts
  name: string
  label?: string
  isBaseline?: boolean
}) {
  const count = getChoiceCount(counts, name)
  const interval = computeChoiceInterval(counts, count)
  return (
    <div className="choice-bar" data-baseline={isBaseline || undefined}>
      {label && <span className="choice-side">{label}</span>}
      <span className="choice-track">
        <span className="choice-fill" style={{ width: formatPercent(count / counts.n) }} />
        {interval && (
          <span
            className="choice-whisker"
            style={{ left: formatPercent(interval[0]), right: formatPercent(1 - interval[1]) }}
          />
        )}
      </span>
      <strong>{formatPercent(count / counts.n)}</strong>
      <span className="choice-count">
        {count}/{counts.n}
      </span>
      {interval && <span className="choice-interval">{formatInterval(interval)}</span>}
    </div>
  )
}

const signedFormat = new Intl.NumberFormat('en', { signDisplay: 'exceptZero', maximumFractionDigits: 0 })
const formatPoints = (proportion: number) => signedFormat.format(proportion * 100).replace('-', '−')

function ChoiceDelta({ name, before, after }: Required<ComparedCounts> & { name: string }) {
  const translations = useSamplingTranslations()
  const { change, interval } = computeProportionChange(before, after, name)
  const isInconclusive = interval && change !== 0 && interval[0] <= 0 && interval[1] >= 0
  return (
    <span className="choice-change">
      <strong>
        {formatPoints(change)} {translations.percentagePoints}
      </strong>
      {interval && ` (${interval.map(formatPoints).join(' … ')})`}
      {isInconclusive && `, ${translations.notSignificant}`}
    </span>
  )
}
