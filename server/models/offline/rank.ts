import type { PromptSkill } from '../../../protocol/events/reply.ts'
import {
  type CatalogInterface,
  findSourceInterfaces,
  getInterfaceName,
  type InterfaceCatalog,
} from './catalog.ts'
import type { ChatState } from './chat-state.ts'
import type { FieldKind } from './fields.ts'
import { acceptsAttachments, type FilledArguments, fillArguments } from './fill-arguments.ts'
import { extractTopics } from './phrases.ts'
import { DEMONSTRATIVE_PATTERN } from './references.ts'
import { ACTION_TERMS, extractTerms, findPhrase, isChinese } from './terms.ts'
import { MAX_SCAN_LENGTH } from './value-finders.ts'

export interface InterfaceMatch {
  api: CatalogInterface
  filled: FilledArguments
  score: number
  /** The message gave an order's options but did not say to place it. */
  unconfirmed?: boolean
}

/** A message that scores lower does not match the interface. */
export const MIN_MATCH_SCORE = 1
const MAX_CANDIDATES = 6

const QUESTION_PATTERN =
  /[吗么?？]\s*$|多少|多久|怎[么样]|如何|是否|是不是|有没有|哪些|哪[了里儿]|了没|^(how|what|when|where|which|why|is|are|did|do|does|has|have|should)\b/i
const SEARCH_INTENT_PATTERN =
  /有没有|有.+吗|想[买学要喝吃看]|[找搜]|来[一两]?[杯份个]|\b(search|find|looking for|do you have|i want|i'd like|get me)\b/i
const POLITE_REQUEST_PATTERN = /^(请|麻烦)?(能不能|能否|可以|能)(帮|给)|^(can|could|would|will) you/i
const NEGATED_CLAUSE_PATTERN =
  /(?:不要|已经(?![做完])|不想|不用|先不|暂不|不需要|(?<![特分类级性区个识告])别|还没有?|没有?(?=[交付缴做])|\b(?:don['’]t|do not|never|not|won['’]t|already)\b)[^，,。;；]*/gi

/** The score added to an interface for each kind of value that the message provides. */
const VALUE_BONUSES: Partial<Record<FieldKind, number>> = {
  id: 1.6,
  array: 1.2,
  phone: 1.5,
  url: 2,
  file: 2,
  address: 1.2,
  number: 0.8,
  choice: 0.4,
  origin: 0.8,
  destination: 0.5,
  date: 0.3,
  time: 0.3,
  place: 0.4,
}

function scoreRelevance(terms: Map<string, number>, weights: Map<string, number>): number {
  let score = 0
  for (const [term, value] of terms) score += value * (weights.get(term) ?? 0)
  return score
}

function computeQueryWeights(text: string, catalog: InterfaceCatalog): Map<string, number> {
  const getBaseWeight = (term: string) =>
    term === '#view' || term === '#search' ? 0.35 : isChinese(term) ? 0.6 : term.startsWith('#') ? 1 : 0.7
  return new Map(
    [...extractTerms(text)].map((term) => [term, getBaseWeight(term) * catalog.getTermRarity(term)]),
  )
}

const normalizePhrase = (text: string): string =>
  text.toLowerCase().replace(/[\s\p{P}~]|[吧啊呀](?=\p{P}?$)/gu, '')

const matchesAnyPhrase = (phrases: string[], text: string): boolean =>
  phrases.map(normalizePhrase).includes(normalizePhrase(text) || ' ')

/** A short example can be a substring by chance, so it must match the whole message. */
const matchesExample = ({ examples }: CatalogInterface, text: string): boolean =>
  examples.some((example) => example.length > 3 && findPhrase(text, example)) ||
  matchesAnyPhrase(examples, text)

/** If `message` is a skill's trigger phrase, matches its first read-only interface with no required field. */
function findTriggerMatch(
  message: string,
  { apis }: InterfaceCatalog,
  history: ChatState,
): InterfaceMatch | undefined {
  const text = message.slice(0, MAX_SCAN_LENGTH)
  const api = apis
    .values()
    .find(
      ({ actions, fields, triggers }) =>
        !actions && !fields.some((it) => it.required) && matchesAnyPhrase(triggers, text),
    )
  return api && { api, filled: fillArguments(api, message, history), score: MIN_MATCH_SCORE }
}

/** Whether `text` requests the write operation of `api`, rather than asking about it or declining it. */
function isWriteRequested(api: CatalogInterface, text: string): boolean {
  if (QUESTION_PATTERN.test(text) && !POLITE_REQUEST_PATTERN.test(text)) return false
  const affirmativeText = text.replace(NEGATED_CLAUSE_PATTERN, ' ')
  const terms = extractTerms(
    affirmativeText.replace(
      /\b(my|the|this|that|an?) (order|booking|payment|appointment|reservation)s?\b|(挂号|缴费|支付|打车|预约|购买|付款)(记录|历史|状态)/gi,
      ' ',
    ),
  )
  if (
    /^\s*(帮我|我想|我要|请)?(查|看)|^(show|check|view|list|see)\b(?! out)/i.test(affirmativeText) &&
    api.isHighRisk
  )
    return false
  const first = [...terms].find((term) => ACTION_TERMS.has(term))
  const isDestructiveAction = (term?: string) => term === '#cancel' || term === '#delete'
  // 删掉那个买牛奶的 buys nothing, and 添加待办：删除旧文件 deletes nothing.
  if (
    api.actions?.some(isDestructiveAction)
      ? first === '#create'
      : api.isHighRisk
        ? [...terms].some(isDestructiveAction)
        : isDestructiveAction(first)
  )
    return false
  return (
    api.actions?.some((action) => terms.has(action)) ||
    matchesExample(api, affirmativeText) ||
    findPhrase(affirmativeText, getInterfaceName(api.tool)) !== undefined
  )
}

const isDeclined = (api: CatalogInterface, text: string): boolean =>
  text
    .match(NEGATED_CLAUSE_PATTERN)
    ?.some((negatedClause) => isWriteRequested(api, negatedClause.slice(2).replace(/^\w*['’]?t\b/, ''))) ??
  false

/** Returns the interfaces that may match `message`, highest score first. */
export function rankInterfaces(
  message: string,
  catalog: InterfaceCatalog,
  history: ChatState,
): InterfaceMatch[] {
  const text = message.slice(0, MAX_SCAN_LENGTH)
  const terms = computeQueryWeights(text, catalog)
  const last = history.recentResults.find((source) => typeof source !== 'string')
  const current = last && catalog.apis.get(last.tool)
  // A request for an item that the project never mentions goes to its search interface, if there is exactly one.
  const searches = (current?.siblings ?? [...catalog.apis.values()]).filter(({ fields }) =>
    fields.some(({ kind }) => kind === 'keyword'),
  )
  const fallbackSearch = SEARCH_INTENT_PATTERN.test(text) && searches.length === 1 ? searches[0] : undefined
  const scored = [...catalog.apis.values()]
    .map((api) => {
      const topical = [...terms.keys()].some(
        (term) => !ACTION_TERMS.has(term) && (api.weights.get(term) ?? 0) > 0,
      )
      const ongoing = api.siblings === current?.siblings
      const quoted = matchesExample(api, text)
      const isNamed =
        /[A-Z_]/.test(getInterfaceName(api.tool)) && findPhrase(text, getInterfaceName(api.tool))
      const score =
        scoreRelevance(terms, api.weights) *
          (ongoing ? 1.3 : topical ? 1 : 0.7) *
          getQualifierFactor(api, terms) +
        (quoted ? 1.5 : 0) +
        (acceptsAttachments(api, history) ? MIN_MATCH_SCORE : 0) +
        (isNamed ? 20 : 0)
      return { api, score, ongoing }
    })
    .toSorted((a, b) => b.score - a.score)
  const matches = scored
    .filter(
      ({ api, score, ongoing }, index) =>
        (index < MAX_CANDIDATES && score > 0) || ongoing || api === fallbackSearch,
    )
    .flatMap(({ api, score, ongoing }): InterfaceMatch[] => {
      const isRequested = !api.actions || isWriteRequested(api, text)
      if (!isRequested && isDeclined(api, text)) return []
      const filled = fillArguments(api, message, history)
      if (!isRequested && api.isHighRisk) {
        const options = filled.provided.filter(
          ({ kind }) => kind === 'choice' || kind === 'number' || kind === 'array',
        )
        const ready = ongoing && options.length && !filled.missing.length && !QUESTION_PATTERN.test(text)
        return ready
          ? [{ api, filled, score: score + MIN_MATCH_SCORE * options.length, unconfirmed: true }]
          : []
      }
      const valueBonus = filled.provided.reduce(
        (sum, { kind }) =>
          sum +
          (kind !== 'keyword'
            ? (VALUE_BONUSES[kind] ?? 0)
            : api === fallbackSearch
              ? MIN_MATCH_SCORE
              : Math.min(score, 0.5)),
        0,
      )
      // 我喝了300毫升 states a value to record, with no imperative verb.
      const stated =
        !QUESTION_PATTERN.test(text) &&
        filled.provided.some(({ kind, required }) => required && (kind === 'number' || kind === 'phone'))
      const intent = !api.actions ? 1 : isRequested || stated ? 1.25 : 0.55
      const referenceBonus =
        ongoing && !api.actions && DEMONSTRATIVE_PATTERN.test(text) && filled.missing[0]?.kind === 'id'
          ? 1.5
          : 0
      const repeats =
        last?.tool === api.tool.name && JSON.stringify(last.arguments) === JSON.stringify(filled.arguments)
      return [
        {
          api,
          filled,
          score:
            (score + valueBonus + referenceBonus) *
            getReadinessFactor(api, filled, text) *
            intent *
            (repeats ? 0.8 : 1),
        },
      ]
    })
    .toSorted((a, b) => b.score - a.score)
  const fallback = (matches[0]?.score ?? 0) < MIN_MATCH_SCORE && findTriggerMatch(message, catalog, history)
  return fallback ? [fallback] : matches
}

const QUALIFIERS = ['#history', '#status', '#detail']

/** Penalizes an interface such as `getOrderHistory` if the message lacks its qualifier term. */
function getQualifierFactor(api: CatalogInterface, terms: Map<string, number>): number {
  const own = api.actions ? [] : QUALIFIERS.filter((term) => api.subject.has(term))
  return own.some((term) => terms.has(term)) ? 1.25 : own.length ? 0.8 : 1
}

function getReadinessFactor(
  api: CatalogInterface,
  { missing, arguments: values }: FilledArguments,
  text: string,
): number {
  const ids = missing.filter(({ kind }) => kind === 'id')
  if (ids.some((field) => findSourceInterfaces(api, field).every(({ actions }) => actions))) return 0.5
  if (missing.some(({ kind }) => kind === 'keyword')) return 0.55
  // An ID can be looked up when the message names the thing.
  if (ids.length) return extractTopics(text, api).length ? 0.9 : 0.75
  if (missing.length) return 0.85
  // Boost an interface that uses an ID from an earlier result.
  return api.fields.some(({ kind, name }) => kind === 'id' && name in values) ? 1.15 : 1
}

/** Returns an unloaded skill that matches `text` well enough to compete with `bestInterfaceScore`. */
export function findSkillToLoad(
  text: string,
  catalog: InterfaceCatalog,
  bestInterfaceScore: number,
): PromptSkill | undefined {
  const terms = computeQueryWeights(text.slice(0, MAX_SCAN_LENGTH), catalog)
  const best = catalog.unloaded
    .map(({ skill, weights }) => ({ skill, score: scoreRelevance(terms, weights) }))
    .toSorted((a, b) => b.score - a.score)[0]
  return best && best.score > Math.max(bestInterfaceScore * 0.8, MIN_MATCH_SCORE / 2) ? best.skill : undefined
}
