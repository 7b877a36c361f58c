import type { CatalogInterface } from './catalog.ts'
import { flattenFields, type SchemaField } from './fields.ts'
import { NUMBER_PATTERN } from './numbers.ts'
import {
  ACTION_TERMS,
  ENTITY_TERMS,
  extractTerms,
  findQuotations,
  getConcepts,
  isChinese,
  STOP_WORDS,
  translateValue,
} from './terms.ts'

interface Word {
  text: string
  index: number
  /** The word is part of the request's phrasing, not of its topic. */
  framing: boolean
}

let segmenter: Intl.Segmenter | undefined
const segmentCache = new Map<string, Intl.SegmentData[]>()

/** Cached: ranking fills several interfaces from one message, and segmentation is the most expensive part. */
function segmentText(text: string): Intl.SegmentData[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' })
  if (segmentCache.size > 32) segmentCache.clear()
  const segments =
    segmentCache.get(text) ?? [...segmenter.segment(text)].filter((part) => part.segment.trim())
  segmentCache.set(text, segments)
  return segments
}

const isAction = (word: string) => getConcepts(word).some((concept) => ACTION_TERMS.has(concept))
const isStopWord = (word: string) => STOP_WORDS.has(word.toLowerCase())

const GENERIC_CONCEPTS = ['#nearby', '#menu', '#venue', '#latest']

function isFraming(word: string, api: CatalogInterface): boolean {
  if (
    isStopWord(word) ||
    isAction(word) ||
    getConcepts(word).some(
      (concept) =>
        GENERIC_CONCEPTS.includes(concept) ||
        api.subject.has(concept) ||
        (ENTITY_TERMS.has(concept) && api.siblings.some(({ subject }) => subject.has(concept))),
    )
  )
    return true
  if (!isChinese(word)) return [...extractTerms(word)].some((term) => api.subject.has(term))
  if (/^[想要]./.test(word) && isFraming(word.slice(1), api)) return true
  // The segmenter joins words such as 我想 and 找个.
  return (
    (word.length > 1 && api.title.includes(word)) ||
    [...word].every((character) => isStopWord(character) || isAction(character))
  )
}

function tokenizeMessage(text: string, api: CatalogInterface): Word[] {
  const words = segmentText(text).map(
    ({ segment, index, isWordLike }): Word => ({
      text: segment,
      index: index,
      framing: !isWordLike || segment.split(/['’]/).every((part) => isFraming(part, api)),
    }),
  )
  // It also splits words that it does not know, such as 待办.
  for (const [position, word] of words.entries()) {
    const next = words[position + 1]
    const pair = word.text + next?.text
    if (
      next &&
      isChinese(pair) &&
      (isStopWord(pair) ||
        (word.framing && isStopWord(pair.slice(word.text.length - 1))) ||
        api.title.includes(pair) ||
        (getConcepts(pair).length && isFraming(pair, api)))
    )
      word.framing = next.framing = true
    else if (next && pair.length === 2 && !word.framing && !isStopWord(next.text) && api.weights.has(pair))
      next.framing = false
    // After a noun, 杯 is a suffix (保温杯) and not a measure word.
    else if (next?.text === '杯' && !word.framing && word.text.length > 1) next.framing = false
  }
  return words
}

const sliceWords = (text: string, words: Word[]): string => {
  const last = words.at(-1)
  return last ? text.slice(words[0]?.index, last.index + last.text.length) : ''
}

const QUANTITY = new RegExp(`第?${NUMBER_PATTERN}\\s*(?:个人?|[位杯份瓶张篇条]|cups?|people)`, 'gi')

/** Returns the spans of `text` that remain after removing the framing words. */
export function extractTopics(text: string, api: CatalogInterface): string[] {
  const runs: Word[][] = [[]]
  for (const word of tokenizeMessage(
    text.replace(QUANTITY, (words) => '，'.repeat(words.length)),
    api,
  )) {
    if (!word.framing || /^[-+.&]$/.test(word.text)) runs.at(-1)?.push(word)
    else runs.push([])
  }
  return runs
    .map((run) => sliceWords(text, run).replace(/^[-+.&\s]+|[-.&\s]+$/g, ''))
    .filter((topic) => topic.length > 1 || getConcepts(topic).length)
}

export function findKeyword(text: string, field: SchemaField, api: CatalogInterface): string | undefined {
  const quoted = findQuotations(text)[0]
  if (quoted) return quoted
  const topics = extractTopics(text, api).map((topic) => removeOptionLabels(topic, api))
  const scoreTopic = (topic: string) =>
    /^\d+$/.test(topic) ? -1 : Number(field.examples.some((example) => topic.includes(example)))
  const topic = topics.toSorted((a, b) => scoreTopic(b) - scoreTopic(a) || b.length - a.length)[0]
  if (!topic || api.chinese === undefined || isChinese(topic) === api.chinese) return topic
  const translated = topic
    .split(' ')
    .flatMap((word) => translateValue(word, api.chinese) ?? [])
    .at(-1)
  // An English word other than a brand name would match nothing in Chinese data.
  return (
    translated ??
    (field.required || /[A-Z\d]/.test(topic) || !api.chinese || isChinese(text) ? topic : undefined)
  )
}

/** 大杯热美式 is a search for 美式: the rest are options of a later interface. */
function removeOptionLabels(topic: string, api: CatalogInterface): string {
  const options = api.siblings
    .filter(({ actions }) => actions)
    .flatMap(({ fields }) => flattenFields(fields))
    .flatMap(({ choices }) => choices)
    .flatMap(({ labels }) => labels)
  const option = options.find(
    (label) => topic.startsWith(isChinese(label) ? label : `${label} `) && topic.length - label.length > 1,
  )
  return option ? removeOptionLabels(topic.slice(option.length).trim(), api) : topic
}

/** Returns quoted text, or the text after a colon, or else `text` without its leading and trailing framing words. */
export function findFreeText(text: string, api: CatalogInterface): string | undefined {
  const marked =
    findQuotations(text)[0] ??
    /(?:：|:(?!\d|\/)|叫做?|名为|\b(?:called|named|titled) )\s*(.+)/s.exec(text)?.[1]
  if (marked) return marked.trim()
  const words = tokenizeMessage(text, api)
  const first = words.findIndex(({ framing }) => !framing)
  if (first < 0) return undefined
  // In "add a todo buy milk", all that follows the subject is content, verbs included.
  const subject = words
    .slice(0, first)
    .findLastIndex(
      (word) =>
        !isStopWord(word.text) &&
        (api.title.includes(word.text) || [...extractTerms(word.text)].some((term) => api.subject.has(term))),
    )
  const verb = words.findIndex(
    (word, position) => position > subject && subject >= 0 && position < first && isAction(word.text),
  )
  return sliceWords(
    text,
    words.slice(verb < 0 ? first : verb, words.findLastIndex(({ framing }) => !framing) + 1),
  )
}

export const removeCourtesyPrefix = (text: string): string =>
  text.replace(/^(?:(?:请问?|麻烦|帮我|给我|please|can you|could you)[\s,，]*)+/i, '')
