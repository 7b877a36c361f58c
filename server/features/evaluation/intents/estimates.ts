import { basename } from 'node:path'
import type {
  CaseAttempt,
  Evaluation,
  MetricEstimate,
} from '../../../../protocol/features/evaluation/results.ts'
import { isObject } from '../../../../protocol/json.ts'
import type { AtomicInterface, Project } from '../../../project/project.ts'
import { hasTag, type IntentFile, listEntityValues } from './intent-file.ts'
import { type IntentCheck, type IntentCheckCounts, SLOW_CALL_MS } from './run-intent.ts'

const MAX_LISTED_ITEMS = 8

const formatRatio = (part: number, total: number): string =>
  total ? `${Math.floor((100 * part) / total)}% (${part} of ${total})` : 'nothing to measure'

const formatRequirement = (value: string, isMet: boolean): string => `${value}, ${isMet ? 'met' : 'not met'}`

/** Returns a sentence to append to an estimate's `method`, or an empty string if `items` is empty. */
function formatItemList(heading: string, items: string[]): string {
  const suffix = items.length > MAX_LISTED_ITEMS ? `; and ${items.length - MAX_LISTED_ITEMS} more` : ''
  return items.length ? ` ${heading}: ${items.slice(0, MAX_LISTED_ITEMS).join('; ')}${suffix}.` : ''
}

const getParameters = ({ inputSchema: { properties } }: AtomicInterface) =>
  isObject(properties) ? properties : {}

const formatDefect = (description: string, names: unknown[]) =>
  names.length > 0 && `${description} ${names.join(', ')}`

/** WeChat's rules are not public. These rules find only the defects that can be detected mechanically. */
const DEFECT_RULES: ((api: AtomicInterface, duplicates: AtomicInterface[]) => string | false)[] = [
  ({ description }) => !description.trim() && 'has no description',
  (api, duplicates) =>
    formatDefect(
      'has the description of',
      duplicates.flatMap((other) => (other === api ? [] : other.name)).slice(0, 3),
    ),
  (api) =>
    formatDefect(
      'does not describe',
      Object.entries(getParameters(api)).flatMap(([name, schema]) =>
        Object(schema).description ? [] : name,
      ),
    ),
  (api) =>
    formatDefect(
      'requires the undeclared',
      [api.inputSchema.required ?? []]
        .flat()
        .filter((name) => !Object.hasOwn(getParameters(api), String(name))),
    ),
  ({ outputSchema }) => !outputSchema && 'has no outputSchema',
]

/** Returns one line for each atomic interface that has a defect. */
export function findDocumentationDefects(apis: AtomicInterface[]): string[] {
  const byDescription = Map.groupBy(apis, ({ description }) => description.trim())
  return apis.flatMap((api) => {
    const duplicates = byDescription.get(api.description.trim()) ?? []
    const found = DEFECT_RULES.flatMap((rule) => rule(api, duplicates) || [])
    return found.length ? `${api.name} ${found.join(' and ')}` : []
  })
}

const TAGS = ['negative', 'time', 'location', 'unregistered', 'private_data', 'product_service']

const isInRange = (value: number, min: number, max: number) => value >= min && value <= max

function checkIntentCount({ cases: { length } }: IntentFile): MetricEstimate {
  return {
    label: 'Intents',
    value: formatRequirement(String(length), isInRange(length, 50, 100)),
    method: 'The official evaluation takes 50 to 100, and a self-test 1 to 100.',
  }
}

function checkDuplicates({ cases }: IntentFile): MetricEstimate {
  const byNormalizedText = Map.groupBy(cases, ({ intent }) =>
    intent
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[\s\p{P}]/gu, ''),
  )
  const repeated = [...byNormalizedText.values()].flatMap(([, second]) => second?.intent ?? [])
  return {
    label: 'Duplicate intents',
    value: formatRequirement(String(cases.length - byNormalizedText.size), !repeated.length),
    method: `Those that differ only in case, spaces or punctuation. There must be none.${formatItemList('Repeated', repeated)}`,
  }
}

function checkEntityDiversity({ cases, entities }: IntentFile): MetricEstimate {
  // A single character or a number would match by chance.
  const values = new Set(
    entities.flatMap(listEntityValues).filter((it) => it.length > 1 && Number.isNaN(Number(it))),
  )
  const mentions = [...values].map((value) => ({
    value,
    times: cases.filter(({ intent }) => intent.includes(value)).length,
  }))
  const [top] = mentions.toSorted((a, b) => b.times - a.times)
  const types = new Set(entities.map(({ type }) => type)).size
  const times = top?.times ?? 0
  return {
    label: 'Entity diversity',
    value: top
      ? formatRequirement(
          `${types} types, the commonest value in ${formatRatio(times, cases.length)}`,
          types >= 5 && times < cases.length / 5,
        )
      : 'no entities',
    method: `At least 5 types, and no entity's value in 20% of the intents.${formatItemList('Commonest', top?.times ? [top.value] : [])}`,
  }
}

function checkTagMix({ cases }: IntentFile): MetricEstimate {
  const countTagged = (tag: string) => cases.filter((it) => hasTag(it, tag)).length
  const negative = countTagged('negative')
  const positive = cases.length - negative
  const unknown = [...new Set(cases.flatMap(({ tags = [] }) => tags))].filter((tag) => !TAGS.includes(tag))
  return {
    label: 'Mix of tags',
    value: formatRequirement(
      `${positive} positive, ${negative} negative`,
      isInRange(positive, 40, 92) && isInRange(negative, 8, 10),
    ),
    method:
      '40 to 92 positive and 8 to 10 negative. Where WeChat asks for them, also at least 4 `time` ' +
      `(here ${countTagged('time')}) and at most 2 \`unregistered\` (here ${countTagged('unregistered')}).${formatItemList('Unknown tags', unknown)}`,
  }
}

/** Runs the checks that WeChat applies to an intent file before evaluating it. */
export const checkIntentFile = (file: IntentFile): MetricEstimate[] =>
  [checkIntentCount, checkDuplicates, checkEntityDiversity, checkTagMix].map((check) => check(file))

const MIN_COVERAGE = 0.85

const CHECKS: Record<IntentCheck, [label: string, method: string]> = {
  calls: ['Good calls', `Calls that gave no error and took under ${SLOW_CALL_MS / 1000} s.`],
  replies: ['Reply present', 'Turns that ended with a reply in words.'],
  handoffs: [
    'Handoff present',
    'Turns with a successful call that also showed a handoff or an account card.',
  ],
  pages: [
    'Handoff page opens',
    'Pages that showed text or a picture, with no dialog or loading mask over it.',
  ],
}

const UNCOMPUTED_MEASURES = [
  'whether a reply answers the request, and its page matches it',
  'black screens and overlays that a page draws itself',
  'scenario coverage',
  'the share of complex cases and the kinds of time cases',
  'the overall score',
]

const labelAsEstimate = ({ label, ...rest }: MetricEstimate, subject?: string): MetricEstimate => ({
  label: `${label} (estimate${subject ? `, ${subject}` : ''})`,
  ...rest,
})

function estimateDialogues(
  attempts: CaseAttempt[],
  apis: AtomicInterface[],
  defectiveCount: number,
): MetricEstimate[] {
  // WeChat also excludes attempts that ended in an infrastructure error.
  const checkCounts = attempts.flatMap(({ verdict, measures }) =>
    verdict === 'error' ? [] : (measures as IntentCheckCounts),
  )
  const errorCount = attempts.length - checkCounts.length
  const sumCounts = (check: IntentCheck, part: 'passed' | 'of') =>
    checkCounts.reduce((all, it) => all + it[check][part], 0)
  const reached = new Set(attempts.flatMap((it) => it.reached))
  const missed = apis.map(({ skill, name }) => `${skill}/${name}`).filter((api) => !reached.has(api))
  const coveredCount = apis.length - missed.length
  const quality =
    50 * (sumCounts('calls', 'passed') / sumCounts('calls', 'of') + 1 - defectiveCount / apis.length)
  return [
    ...Object.entries(CHECKS).map(([check, [label, method]]) => ({
      label,
      value: formatRatio(sumCounts(check as IntentCheck, 'passed'), sumCounts(check as IntentCheck, 'of')),
      method:
        method + (errorCount ? ` Left out for an error: ${errorCount} of ${attempts.length} dialogues.` : ''),
    })),
    {
      label: 'Interface coverage',
      value: formatRequirement(
        formatRatio(coveredCount, apis.length),
        coveredCount / apis.length >= MIN_COVERAGE,
      ),
      method: `Interfaces that some dialogue called. WeChat asks for ${100 * MIN_COVERAGE}%.${formatItemList('Never called', missed)}`,
    },
    {
      label: 'Performance and quality',
      value: Number.isNaN(quality)
        ? formatRatio(0, 0)
        : formatRequirement(`${Math.floor(quality)} of 100`, quality >= 60),
      method:
        '50 × the share of good calls + 50 × the share of interfaces with no defect. WeChat asks for 60.',
    },
  ]
}

/**
 * Estimates WeChat's metrics locally. `userModel` is the ID of the model that simulated the user in every attempt.
 */
export function computeEstimates(
  evaluation: Evaluation,
  files: IntentFile[],
  project: Project,
  userModel?: string,
): MetricEstimate[] {
  const { models, cases } = evaluation
  const coversSkill = (skill: string) => files.some(({ skills }) => !skills.length || skills.includes(skill))
  const selectedSkills = project.skills.filter(
    ({ name, path }) => coversSkill(name) || coversSkill(basename(path)),
  )
  const apis = (selectedSkills.length ? selectedSkills : project.skills).flatMap((skill) => skill.apis)
  const defects = findDocumentationDefects(apis)
  const users = userModel ? [userModel] : models
  const hasChecklists = files.some((file) => file.cases.some(({ checklist }) => checklist))
  return [
    {
      label: 'User played by',
      value: users.join(', '),
      method: users.includes('offline')
        ? "`offline` is no LLM: it says the intent, and then the entities' values until an interface succeeds."
        : 'A model that has the intent and the entities, sees what a person sees, and may say, tap, type or finish.',
    },
    ...models.flatMap((model) => {
      const attempts = cases
        .flatMap((it) => (it.model === model ? it.attempts : []))
        .filter((it) => it.measures)
      return estimateDialogues(attempts, apis, defects.length).map((it) =>
        labelAsEstimate(it, models.length > 1 ? model : ''),
      )
    }),
    labelAsEstimate({
      label: 'Interfaces with no documentation defect',
      value: formatRatio(apis.length - defects.length, apis.length),
      method: `Only what is missing or copied in mcp.json is seen.${formatItemList('Found', defects)}`,
    }),
    ...files.flatMap((file) =>
      checkIntentFile(file).map((it) => labelAsEstimate(it, files.length > 1 ? basename(file.path) : '')),
    ),
    {
      label: 'Not computed',
      value: [...UNCOMPUTED_MEASURES, ...(hasChecklists ? ["the cases' checklists"] : [])].join('; '),
      method: "These need WeChat's own judge, or weights that it does not publish.",
    },
  ]
}
