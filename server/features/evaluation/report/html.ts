import { hash } from 'node:crypto'
import { basename } from 'node:path'
import type { LogEvent } from '../../../../protocol/events/events.ts'
import { joinTextContent } from '../../../../protocol/events/result.ts'
import {
  CASE_CHANGE_KINDS,
  type CaseChange,
  type CaseResult,
  type CaseSummary,
  compareRuns,
  computeInterfaceCoverage,
  countCaseVerdicts,
  createConfusionMatrix,
  type Evaluation,
  groupCasesByModel,
  type RunSummary,
} from '../../../../protocol/features/evaluation/results.ts'
import type { Recording } from '../../../../protocol/features/recording/recording.ts'
import { LANGUAGE_TAGS, type Language, localize } from '../../../../protocol/i18n.ts'
import { MEGABYTE } from '../../../../protocol/wx/local-files.ts'
import { extractUserActions } from '../capture/user-actions.ts'
import { createTrustedMarkup, type MarkupContent, markup } from './markup.ts'
import { REPORT_STYLE } from './style.ts'
import { REPORT_TRANSLATIONS, type ReportTranslations } from './translations.ts'

const MAX_DIALOGUE_LINES = 40
const MAX_LINE_LENGTH = 500

type DialogueLine = [speaker: keyof ReportTranslations['speakers'], text?: string]

function toDialogueLines(event: LogEvent): DialogueLine[] {
  switch (event.type) {
    case 'user':
      return [['user', event.text]]
    case 'model':
      return [['model', event.reply.text]]
    case 'call':
      return [['call', `${event.name} ${JSON.stringify(event.arguments)}`]]
    case 'result':
      return [['result', joinTextContent(event.result.content)]]
    case 'entered':
      return [['page', event.url]]
    default:
      return []
  }
}

/** Renders the last `MAX_DIALOGUE_LINES` lines of `recording`, since a case ends at its failure. */
export function renderDialogue(recording: Recording, translations: ReportTranslations) {
  const actionsBySeq = Map.groupBy(extractUserActions(recording).actions, ({ seq }) => seq)
  const lines = recording.events
    .flatMap((event): DialogueLine[] => [
      ...(actionsBySeq.get(event.seq) ?? []).map(
        ({ turn }): DialogueLine => (turn.tap ? ['tap', turn.tap] : ['type', turn.type]),
      ),
      ...toDialogueLines(event),
    ])
    .filter(([, text]) => text)
  const rows = lines.slice(-MAX_DIALOGUE_LINES).map(([speaker, text = '']) => {
    const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text
    return markup`<dt>${translations.speakers[speaker]}</dt><dd class="${speaker}">${shown}</dd>`
  })
  const omittedCount = lines.length - rows.length
  return markup`${omittedCount > 0 && markup`<p class="muted">${translations.more(omittedCount)}</p>`}<dl class="dialogue">${rows}</dl>`
}

/** Limits on embedded recordings, which keep a report small enough to e-mail and open. */
const EMBEDDING_LIMITS = { maxFileBytes: 4 * MEGABYTE, maxTotalBytes: 20 * MEGABYTE }
/** The number of cases in a list that are initially expanded. */
const EXPANDED_CASE_COUNT = 3

export const renderScore = ({ verdict, passes, attempts }: CaseSummary) =>
  markup`<span class="score ${verdict}">${passes}/${attempts.length}</span>`

/** Renders lists of cases, and embeds their recordings up to `EMBEDDING_LIMITS`. */
export class CaseListRenderer {
  readonly #translations: ReportTranslations
  readonly #recordings: ReadonlyMap<string, string>
  readonly #showModels: boolean
  #embeddedBytes = 0

  constructor(
    translations: ReportTranslations,
    recordings: ReadonlyMap<string, string>,
    showModels: boolean,
  ) {
    this.#translations = translations
    this.#recordings = recordings
    this.#showModels = showModels
  }

  renderLabel({ name, model }: CaseChange) {
    return markup`<span class="name">${name}</span>${this.#showModels && markup`<code class="muted">${model}</code>`}`
  }

  renderList(cases: CaseResult[]) {
    return markup`<ul class="rows">${cases.map((it) => markup`<li>${this.renderLabel(it)}${renderScore(it)}</li>`)}</ul>`
  }

  renderDetails(cases: CaseResult[]) {
    const translations = this.#translations
    return cases.map((result, index) => {
      const { flaky, needed, attempts, recording } = result
      const problems = attempts.flatMap(({ problem }) =>
        problem ? `${translations.turn(problem.turn)}: ${problem.message}` : [],
      )
      const reasons = [...Map.groupBy(problems, String)].map(
        ([text, { length }]) =>
          markup`<p class="reason">${length > 1 && markup`<b>${length}×</b> `}${text}</p>`,
      )
      return markup`<details class="case" ${index < EXPANDED_CASE_COUNT && 'open'}><summary>${this.renderLabel(result)}
${flaky && markup`<span class="tag flaky">${translations.flaky}</span>`}
${attempts.length > 1 && markup`<small>${translations.needed(needed)}</small>`}${renderScore(result)}</summary>
<div>${reasons}${recording && this.#renderRecording(recording)}</div></details>`
    })
  }

  #renderRecording(file: string) {
    const translations = this.#translations
    const notEmbedded = markup`<span class="muted on-disk">${translations.notEmbedded(file)}</span>`
    const json = this.#recordings.get(file)
    if (json === undefined) return notEmbedded
    const size = Buffer.byteLength(json)
    const canEmbed =
      size <= EMBEDDING_LIMITS.maxFileBytes && this.#embeddedBytes + size <= EMBEDDING_LIMITS.maxTotalBytes
    if (canEmbed) this.#embeddedBytes += size
    const download = canEmbed
      ? markup`<a download="${basename(file)}" href="data:application/json;base64,${Buffer.from(json).toString('base64')}">${translations.download}</a>`
      : notEmbedded
    return markup`${renderDialogue(JSON.parse(json), translations)}
<p class="actions"><button type="button" data-recording="${file}">${translations.open}</button>${download}</p>`
  }
}

export interface ReportOptions {
  earlier?: RunSummary
  /** The JSON of each recording, keyed by the `recording` of its case. */
  recordings?: ReadonlyMap<string, string>
  language?: Language
}

/** The report has no script, and its only stylesheet is allowed by hash. */
const CONTENT_SECURITY_POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', REPORT_STYLE, 'base64')}'; base-uri 'none'; form-action 'none'`
/** A longer list of changes is initially collapsed. */
const MAX_EXPANDED_CHANGES = 10
const SHADE_COUNT = 4

const formatUtcTime = (ms: number) => `${new Date(ms).toISOString().slice(0, 16).replace('T', ' ')} UTC`
const formatDuration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)
const renderSection = (title: string, aside: MarkupContent, body: MarkupContent) =>
  markup`<section><h2>${title} <small>${aside}</small></h2>${body}</section>\n`
const renderTable = (headers: string[], rows: MarkupContent[][]) =>
  markup`<div class="scroll"><table><tr>${headers.map((header) => markup`<th scope="col">${header}</th>`)}</tr>
${rows.map(([header, ...cells]) => markup`<tr><th scope="row">${header}</th>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`)}</table></div>`

function renderBar(total: number, ...parts: [tone: string, count: number][]) {
  const rects = parts.map(([tone, count], index) => {
    const x = parts.slice(0, index).reduce((sumValues, [, each]) => sumValues + each, 0)
    return markup`<rect class="${tone}" x="${x}" width="${count}" height="1"/>`
  })
  return markup`<svg class="bar" viewBox="0 0 ${total || 1} 1" preserveAspectRatio="none" aria-hidden="true">${rects}</svg>`
}

function renderOverview(evaluation: Evaluation, translations: ReportTranslations) {
  const countVerdicts = (cases: CaseResult[]) => {
    const { passed, failed, errors } = countCaseVerdicts(cases)
    return { passed, failed, error: errors, flaky: cases.filter(({ flaky }) => flaky).length }
  }
  const totals = countVerdicts(evaluation.cases)
  const tones = Object.keys(totals) as (keyof typeof totals)[]
  const rows = groupCasesByModel(evaluation).map(([model, cases]) => {
    const attempts = cases.flatMap((it) => it.attempts)
    const sumValues = (field: 'ms' | 'tokens') => attempts.reduce((total, it) => total + it[field], 0)
    const passes = cases.reduce((total, it) => total + it.passes, 0)
    const cost = [formatDuration(sumValues('ms') / attempts.length), sumValues('tokens').toLocaleString('en')]
    return [model, ...Object.values(countVerdicts(cases)), `${passes}/${attempts.length}`, ...cost]
  })
  const notes = [
    ...evaluation.warnings,
    ...(evaluation.models.includes('offline') ? [translations.offline] : []),
  ]
  return markup`<section><div class="tiles">
${tones.map((tone) => markup`<p><b class="${totals[tone] ? tone : 'muted'}">${totals[tone]}</b>${translations[tone]}</p>`)}</div>
${renderBar(evaluation.cases.length, ['passed', totals.passed], ['failed', totals.failed], ['error', totals.error])}
${renderTable([translations.model, ...tones.map((tone) => translations[tone]), translations.attemptsPassed, translations.meanTime, translations.tokens], rows)}
${[...new Set(notes)].map((note) => markup`<p class="note">${note}</p>`)}</section>\n`
}

function renderComparison(
  evaluation: Evaluation,
  earlier: RunSummary,
  listRenderer: CaseListRenderer,
  translations: ReportTranslations,
) {
  const changes = compareRuns(earlier, evaluation)
  const groups = CASE_CHANGE_KINDS.filter((change) => changes[change].length).map((change) => {
    const rows = changes[change].map(({ before, after, ...caseKey }) => {
      return markup`<li>${listRenderer.renderLabel(caseKey)}${before && renderScore(before)}${before && after && '→'}${after && renderScore(after)}</li>`
    })
    return markup`<details ${rows.length <= MAX_EXPANDED_CHANGES && 'open'}><summary><b class="${change}">${translations[change]}</b>
<small>${rows.length}</small></summary><ul class="rows">${rows}</ul></details>`
  })
  const body = groups.length ? groups : markup`<p class="muted">${translations.unchanged}</p>`
  return renderSection(translations.comparison(formatUtcTime(earlier.startedAt)), '', body)
}

function renderConfusionMatrix([model, cases]: [string, CaseResult[]], translations: ReportTranslations) {
  const { expected, chosen, count } = createConfusionMatrix(cases)
  const rows = expected.map((row) => {
    const total = chosen.reduce((sumValues, column) => sumValues + count(row, column), 0)
    const cells = chosen.map((column) => {
      const cellCount = count(row, column)
      if (!cellCount) return markup`<td></td>`
      const className = `${row === column ? 'passed' : 'failed'} shade-${Math.ceil((SHADE_COUNT * cellCount) / total)}`
      return markup`<td class="${className}" title="${row} → ${column}">${cellCount}</td>`
    })
    return markup`<tr><th scope="row">${row}</th>${cells}<td class="rate">${Math.floor((100 * count(row, row)) / total)}%</td></tr>`
  })
  const headers = chosen.map((label) => markup`<th scope="col"><span>${label}</span></th>`)
  const body = markup`<div class="scroll"><table class="matrix"><tr><td class="axes">${translations.axes}</td>${headers}</tr>${rows}</table></div>`
  return rows.length > 0 && renderSection(translations.confusion, model, body)
}

function renderCoverage(evaluation: Evaluation, translations: ReportTranslations) {
  const totals = computeInterfaceCoverage(evaluation)
  const { covered = [], uncovered = [] } = Object.groupBy(totals, ([, cases]) =>
    cases ? 'covered' : 'uncovered',
  )
  const renderApiList = (kind: 'covered' | 'uncovered', apis: typeof totals) =>
    apis.length > 0 &&
    markup`<h3>${translations[kind]}</h3><ul class="chips ${kind}">${apis.map(([api, cases]) => markup`<li>${api} ${cases > 0 && markup`<b>${cases}</b>`}</li>`)}</ul>`
  const body = [
    renderBar(totals.length, ['passed', covered.length]),
    renderApiList('uncovered', uncovered),
    renderApiList('covered', covered),
  ]
  return renderSection(translations.coverage, `${covered.length}/${totals.length}`, body)
}

function renderEstimates({ estimates: renderEstimates }: Evaluation, translations: ReportTranslations) {
  const rows = renderEstimates?.map(
    ({ label, value, method }) =>
      markup`<li><span class="name">${label}<br><small>${method}</small></span><b>${value}</b></li>`,
  )
  return (
    rows &&
    renderSection(
      translations.estimates,
      translations.estimatesHint,
      markup`<ul class="rows estimates">${rows}</ul>`,
    )
  )
}

/** Renders one self-contained document, for both the report directory and the evaluation tab. */
export function renderReport(evaluation: Evaluation, options: ReportOptions = {}): string {
  const { earlier, recordings = new Map(), language = 'en' } = options
  const { project, profile, startedAt, ms, cases, models } = evaluation
  const translations = localize(REPORT_TRANSLATIONS, language)
  const listRenderer = new CaseListRenderer(translations, recordings, models.length > 1)
  const groups = Object.groupBy(cases, ({ verdict, flaky }) =>
    verdict === 'passed' && flaky ? 'flaky' : verdict,
  )
  const detailSections = (['failed', 'error', 'flaky'] as const).map((kind) => {
    const group = groups[kind]
    const aside = [group?.length, kind === 'error' && ` · ${translations.errorHint}`]
    return group && renderSection(translations[kind], aside, listRenderer.renderDetails(group))
  })
  const passed =
    groups.passed &&
    markup`<section><details><summary><h2>${translations.passed} <small>${groups.passed.length}</small></h2></summary>${listRenderer.renderList(groups.passed)}</details></section>`

  return markup`<!doctype html>
<html lang="${localize(LANGUAGE_TAGS, language)}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${project} · ${translations.title}</title><style>${createTrustedMarkup(REPORT_STYLE)}</style></head>
<body><header><h1>${project}</h1><p class="muted">mpsim · ${translations.title} · ${profile} · ${formatUtcTime(startedAt)} · ${formatDuration(ms)}</p></header>
<main>${renderOverview(evaluation, translations)}${detailSections}${renderEstimates(evaluation, translations)}${earlier && renderComparison(evaluation, earlier, listRenderer, translations)}
${groupCasesByModel(evaluation).map((group) => renderConfusionMatrix(group, translations))}${renderCoverage(evaluation, translations)}${passed}</main></body></html>\n`
    .source
}
