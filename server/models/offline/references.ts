import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { memoize } from '../memoize.ts'
import type { ToolResult } from '../model.ts'
import { type CatalogInterface, findSourceInterfaces } from './catalog.ts'
import type { ChatState } from './chat-state.ts'
import type { SchemaField } from './fields.ts'
import { findPosition } from './numbers.ts'
import { extractTopics } from './phrases.ts'
import { extractTerms, findPhrase, isChinese, splitIdentifier, translateValue } from './terms.ts'

/** An object in an earlier result: something that the user may refer to. */
export interface ResultItem {
  properties: JsonObject
  parent?: ResultItem
  /** The array that holds it. */
  list?: unknown[]
  /** The key that it, or its array, is under. */
  key: string
  source: ToolResult | string
}

const MAX_ITEMS = 400
const MAX_ITEM_DEPTH = 6
const NAME_KEY = /(name|title|label|subject)$/i

function collectResultItems(source: ToolResult | string): ResultItem[] {
  if (typeof source === 'string') {
    const pairs = [...source.slice(0, 2000).matchAll(/\b(\w+)"?\s*[=:：]\s*"?([^\s",，;；。)）}]+)/g)]
    return [{ properties: Object.fromEntries(pairs.map(([, key, value]) => [key, value])), key: '', source }]
  }
  const items: ResultItem[] = []
  const visitValue = (value: unknown, key: string, depth: number, parent?: ResultItem, list?: unknown[]) => {
    if (depth > MAX_ITEM_DEPTH || items.length >= MAX_ITEMS) return
    if (Array.isArray(value))
      for (const entry of value.slice(0, MAX_ITEMS)) visitValue(entry, key, depth + 1, parent, value)
    else if (isObject(value)) {
      const item: ResultItem = { properties: value, parent, list, key, source }
      items.push(item)
      for (const [name, child] of Object.entries(value)) visitValue(child, name, depth + 1, item)
    }
  }
  visitValue({ ...source.arguments, ...source.structuredContent }, '', 0)
  return items
}

export const getItemAndAncestors = (item?: ResultItem): ResultItem[] =>
  item ? [item, ...getItemAndAncestors(item.parent)] : []

export function getItemName(properties: JsonObject): string | undefined {
  const texts = Object.entries(properties).filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string' && entry[1] !== '',
  )
  return (texts.find(([key]) => /^(name|title)$/.test(key)) ??
    texts.find(([key]) => NAME_KEY.test(key)) ??
    texts.find(([key]) => /(text|content)$/i.test(key)))?.[1]
}

/**
 * Scores how well `text` refers to an object: above 2 for its full name, above 1 for part of it, less for another
 * property.
 */
function scoreItemMatch(properties: JsonObject, text: string, topics: string[]): number {
  const name = getItemName(properties)
  let best = 0
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value !== 'string' || value.length < 2 || value.length > 80) continue
    const isNameKey = NAME_KEY.test(key) || value === name
    if (!isNameKey && !/(type|text|time|date|category|city)$/i.test(key)) continue
    const exactScore = findPhrase(text, value) ? 2 + value.length / 100 : 0
    const score = exactScore || Math.max(0, ...topics.map((topic) => scorePartialMatch(value, topic)))
    best = Math.max(best, isNameKey ? score : score / 3)
  }
  return best
}

function scorePartialMatch(name: string, topic: string): number {
  const translated = translateValue(topic, isChinese(name)) ?? topic
  if (findPhrase(name, translated)) return translated.length === name.length ? 1.9 : 1.5
  const topicTerms = [...extractTerms(topic)].filter(
    (term) => (isChinese(name) === isChinese(topic)) !== term.startsWith('#'),
  )
  if (!topicTerms.length) return 0
  const terms = extractTerms(name)
  const overlap = topicTerms.filter((term) => terms.has(term)).length / topicTerms.length
  return overlap >= 0.6 ? 1 + overlap / 3 : 0
}

export interface IdCandidate {
  value: unknown
  item: ResultItem
}

export interface IdResolution {
  /** Best first. Only an array takes more than one. */
  chosen: IdCandidate[]
  /** The text that made the selection, if the message itself did. */
  words?: string
  /** What the user could choose from, when nothing is chosen. */
  options: IdCandidate[]
}

const getRecentItems = memoize((history: ChatState) =>
  history.recentResults.slice(0, 12).flatMap(collectResultItems),
)

const deduplicateCandidates = (candidates: IdCandidate[]): IdCandidate[] =>
  [...Map.groupBy(candidates, ({ value }) => String(value)).values()].flatMap((group) => group.slice(0, 1))

/** Every recent object that holds this ID, newest result first. */
function findIdCandidates(field: SchemaField, api: CatalogInterface, history: ChatState): IdCandidate[] {
  const sourceInterfaces = findSourceInterfaces(api, field)
  const noun = splitIdentifier(field.name).replace(/ ?id$/, '')
  return getRecentItems(history).flatMap((item) => {
    const tool = typeof item.source === 'string' ? undefined : item.source.tool
    // Two skills' `storeId`s are unrelated, unless this skill has no interface that returns its own.
    const isOtherSkill = tool !== undefined && !api.siblings.some((sibling) => sibling.tool.name === tool)
    if (
      isOtherSkill &&
      (!noun ||
        sourceInterfaces.some(
          (sourceInterface) => !sourceInterface.fields.some(({ name }) => name === field.name),
        ))
    )
      return []
    const isFromSourceInterface =
      sourceInterfaces.some((sourceInterface) => sourceInterface.tool.name === tool) &&
      !getItemAndAncestors(item.parent).some(({ list }) => list)
    const acceptsGenericId =
      !isOtherSkill && (isFromSourceInterface || (noun !== '' && splitIdentifier(item.key).includes(noun)))
    const value =
      item.properties[field.name] ??
      (acceptsGenericId ? (item.properties.id ?? item.properties._id) : undefined)
    return (typeof value === 'string' && value) || typeof value === 'number' ? [{ value, item }] : []
  })
}

const SUPERLATIVES: [RegExp, RegExp, number][] = [
  [/最便宜|cheapest/i, /price/i, 1],
  [/最贵|most expensive/i, /price/i, -1],
  [/评分最高|(best|top|highest)[ -]rated/i, /rating|score/i, -1],
]

/** Resolves the ID `field` from earlier results. It never generates an ID. */
export function resolveId(
  field: SchemaField,
  api: CatalogInterface,
  text: string,
  chosen: JsonObject,
  history: ChatState,
): IdResolution {
  const matchesChosenIds = ({ item }: IdCandidate) =>
    getItemAndAncestors(item).every(({ properties }) =>
      Object.entries(chosen).every(
        ([key, value]) =>
          !/.id$/i.test(key) || properties[key] === undefined || String(properties[key]) === String(value),
      ),
    )
  const all = findIdCandidates(field, api, history).filter(matchesChosenIds)
  const newest = all.filter(({ item }) => item.source === all[0]?.item.source)
  const list = all.find(({ item }) => item.list)?.item
  const options = deduplicateCandidates(all.filter(({ item }) => item.list && item.source === list?.source))
  const unresolved = { chosen: [], options }

  const literal = all.find(
    ({ value }) =>
      String(value).length > 2 &&
      /\D\d|\d\D|\d{5}|\w[-_]\w/.test(String(value)) &&
      findPhrase(text, String(value)),
  )
  if (literal) return { chosen: [literal], words: String(literal.value), options }

  // Once a position has selected from an earlier list, it cannot refer to a list that the user has not seen.
  const isPositionConsumed =
    Object.keys(chosen).some((key) => /id$/i.test(key)) &&
    history.turnResults.some((outcome) => outcome === list?.source)
  const position = isPositionConsumed ? undefined : findPosition(text)
  if (position && list && !refersToNewerList(field, api, list, history)) {
    const candidate = options.at(position.value)
    return candidate ? { chosen: [candidate], words: position.words, options } : unresolved
  }
  for (const [pattern, keyPattern, sign] of SUPERLATIVES) {
    const words = pattern.exec(text)?.[0]
    const getSortValue = ({ item }: IdCandidate) =>
      sign * Number(Object.entries(item.properties).find(([key]) => keyPattern.test(key))?.[1])
    const best =
      words &&
      options
        .filter((option) => !Number.isNaN(getSortValue(option)))
        .toSorted((a, b) => getSortValue(a) - getSortValue(b))[0]
    if (best) return { chosen: [best], words, options }
  }

  const topics = extractTopics(text, api)
  // 香草拿铁 is not the list's 拿铁. Asking is safer than ordering the wrong item.
  const hasNameQualifier = ({ item }: IdCandidate) =>
    topics.some(
      (topic) =>
        topic !== getItemName(item.properties) && topic.endsWith(getItemName(item.properties) ?? '\n'),
    )
  const named = resolveByName(
    api.isHighRisk ? all.filter((candidate) => !hasNameQualifier(candidate)) : all,
    text,
    topics,
  )
  if (named) return named

  const focus = deduplicateCandidates(
    newest.some(({ item }) => !item.list) ? newest.filter(({ item }) => !item.list) : newest,
  )
  const source = focus[0]?.item.source
  const card = history.recentResults[0]
  if (api.isHighRisk && focus.some(hasNameQualifier)) return unresolved
  if (focus.length !== 1) return (typeof card === 'string' && resolveByName(all, card, [])) || unresolved
  // Never pay for or delete the same item twice implicitly.
  const isOneTimeAction = api.actions?.some((action) => action === '#pay' || action === '#delete')
  if (
    isOneTimeAction &&
    history.recentResults.some(
      (done) =>
        typeof done !== 'string' &&
        done.tool === api.tool.name &&
        done.arguments[field.name] === focus[0]?.value,
    )
  )
    return unresolved
  const isFromCurrentTurn = typeof source === 'object' && history.turnResults.includes(source)
  // The user has not seen this turn's results, so only a read-only interface may select from them.
  if (isFromCurrentTurn) return api.actions ? unresolved : { chosen: focus, options }
  const hasUnknownTopic = topics.some(
    (topic) =>
      ![...extractTerms(topic)].some(
        (term) => api.weights.has(term) && !/^#[A-Z]/.test(term) && !matchesKeywordExample(api, topic),
      ),
  )
  const searchable = findSourceInterfaces(api, field).some(({ actions }) => !actions)
  return hasUnknownTopic &&
    searchable &&
    !DEMONSTRATIVE_PATTERN.test(text) &&
    !api.fields.some(({ kind, required }) => required && kind === 'array')
    ? unresolved
    : { chosen: focus, options }
}

export const DEMONSTRATIVE_PATTERN = /[这那][个家款杯条篇里儿]|它|\b(it|this|that|there)\b/i

/** A search field's example keywords are item names, although they occur in the project's text. */
const matchesKeywordExample = (api: CatalogInterface, topic: string): boolean =>
  api.siblings.some(({ fields }) =>
    fields.some(
      ({ kind, examples }) => kind === 'keyword' && examples.some((example) => topic.includes(example)),
    ),
  )

/** In "the second slot", the position is that of the newest list, and not of an older one that another ID came from. */
function refersToNewerList(
  field: SchemaField,
  api: CatalogInterface,
  list: ResultItem,
  history: ChatState,
): boolean {
  const getResultAge = (item?: ResultItem) =>
    item ? history.recentResults.indexOf(item.source) : Number.POSITIVE_INFINITY
  return api.fields
    .flatMap((other) => (other.kind === 'array' ? (other.children[0]?.children ?? []) : [other]))
    .some(
      (other) =>
        other !== field &&
        other.kind === 'id' &&
        getResultAge(findIdCandidates(other, api, history).find(({ item }) => item.list)?.item) <
          getResultAge(list),
    )
}

function resolveByName(all: IdCandidate[], text: string, topics: string[]): IdResolution | undefined {
  const scored = all
    .map((candidate) => ({ ...candidate, score: scoreItemMatch(candidate.item.properties, text, topics) }))
    .filter(({ score }) => score > 0)
    .toSorted((a, b) => b.score - a.score)
  const best = scored[0]
  if (!best) return undefined
  const tied = deduplicateCandidates(
    scored.filter(({ score, item }) => score === best.score && item.source === best.item.source),
  )
  const exactMatches = scored.filter(({ score }) => score > 2)
  if (tied.length > 1 && !exactMatches.length) return { chosen: [], options: tied }
  const words = Object.values(best.item.properties).find(
    (value) => typeof value === 'string' && value.length > 1 && text.includes(value),
  )
  return {
    chosen: deduplicateCandidates([best, ...exactMatches]),
    words:
      typeof words === 'string'
        ? words
        : (topics.find((topic) => scoreItemMatch(best.item.properties, '', [topic])) ?? ''),
    options: tied,
  }
}
