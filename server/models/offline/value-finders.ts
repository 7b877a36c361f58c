import type { CatalogInterface } from './catalog.ts'
import type { ChatState } from './chat-state.ts'
import { findDate, findTime } from './dates.ts'
import type { EnumChoice, FieldKind, SchemaField } from './fields.ts'
import { findNumber, type ValueMatch } from './numbers.ts'
import { extractTopics, findFreeText, findKeyword, removeCourtesyPrefix } from './phrases.ts'
import { CITIES, extractTerms, findPhrase, getConcepts, isChinese, translateValue } from './terms.ts'

const ZH_END = '(?=的|要|大概|需要|多少|多久|怎么|打车|叫车|[，。？！,?!\\s吧吗呢]|$)'
const EN_END = '(?= (?:from|to|on|at|for|by|please|cost|take|today|tomorrow)\\b|\\s*[,.?!，]|$)'

/** The patterns for each kind of value. The first group captures the value. */
const VALUE_PATTERNS: Partial<Record<FieldKind, RegExp[]>> = {
  phone: [
    /(?:(?:手机号?|电话|phone(?: number)?)(?:号码)?\s*(?:是|is|[:：])?\s*)?(?<!\d)(1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}|\+\d[\d -]{7,16}\d)(?!\d)/i,
  ],
  email: [/([\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)/],
  url: [/((?:https?|cloud|wxfile):\/\/[\w\-./?%&=#:~+@]+)/],
  origin: [
    /从(.{1,30}?)(?=出发|打车|叫车|坐|飞|到|去|至|[，,]|$)/,
    /我在(.{2,30}?)(?=[，,]|想|要|去|$)/,
    new RegExp(`\\bfrom (.{2,40}?)${EN_END}`, 'i'),
    /^([一-鿿\w]{2,8}?)(?<!车|我要|我想|送|飞)到(?!哪)/,
  ],
  destination: [
    new RegExp(`(?:前往|飞往|[到去至飞])(?!哪)([^，,。]{2,30}?)${ZH_END}`),
    new RegExp(`.*(?<!want|like|need|how)\\bto (?!go\\b|get\\b)(?:the )?(.{2,40}?)${EN_END}`, 'di'),
  ],
  address: [
    /(?:地址\s*(?:是|为|改成|[:：])|送到|寄到)\s*([^，,。;；\s]{4}[^，,。;；]{0,76})/,
    /(?:address(?: is|:)|(?:deliver|ship)(?: it)? to)\s*([^，,。;；]{3,80})/i,
    /(?:地址)?([一-鿿\w]{2,30}[省市区县路街道巷村][一-鿿\w-]{0,40}[号室楼栋座层园厦\d])/,
    /(\d+ [\w ]{2,40} (?:street|st|road|rd|avenue|ave)\b)/i,
  ],
  person: [
    /(?:收[货件]人|联系人|姓名|名字|患者|我叫)\s*(?:是|叫|[:：])?\s*([一-鿿]{2,4})/,
    /(?:name is|name:|I am|I'm) ([A-Z][a-z]+(?: [A-Z][a-z]+)?)/,
  ],
  note: [/(?:备注|留言|原因|\bnote|\breason)\s*(?:是|为|[:：])?\s*(.+)/i],
  place: [
    /(?:地点|城市)\s*(?:是|在|[:：])\s*([^，,。\s]{2,20})/,
    /\b(?:in|at|for) ([A-Z][a-z]+(?: [A-Z][a-z]+)*)/,
  ],
}

function findPattern(text: string, kind: FieldKind): ValueMatch<string> | undefined {
  for (const pattern of VALUE_PATTERNS[kind] ?? []) {
    const [matchedText, value] = pattern.exec(text) ?? []
    if (!matchedText || !value) continue
    return {
      words: pattern.source.startsWith('.*') ? value : matchedText,
      value: kind === 'phone' ? value.replace(/(?<=^1[\d -]*)[ -]/g, '') : value.trim(),
    }
  }
  return undefined
}

const CITY = new RegExp(
  CITIES.flat()
    .map((name) => (isChinese(name) ? name : `\\b${name}\\b`))
    .join('|'),
  'gi',
)

export const findCities = (text: string): string[] => [...new Set(text.match(CITY))]

const findCity = (text: string, chinese: boolean | undefined): ValueMatch<string> | undefined => {
  const [words] = findCities(text)
  return words ? { words, value: translateValue(words, chinese) ?? words } : undefined
}

const isNegated = (text: string, words: string): boolean =>
  /(不要|不加|不用|不|别|去|无|免|\b(no|not|without) )$/i.test(text.slice(0, text.indexOf(words)))

/** Returns the `choices` that `text` mentions, longest match first: 超大杯 is not 大杯. */
export function findChoices(text: string, choices: EnumChoice[]): ValueMatch[] {
  const words = text.match(/[a-z]+/gi) ?? []
  const found = choices.flatMap(({ value, labels }) => {
    const direct = labels
      .filter((label) => !/^\d+$/.test(label))
      .flatMap((label) =>
        [label, translateValue(label, !isChinese(label)) ?? ''].flatMap(
          (form) => findPhrase(text, form) ?? findPhrase(text, form.replace('已', '已经')) ?? [],
        ),
      )
    const named =
      direct.toSorted((a, b) => b.length - a.length)[0] ??
      words.find(
        (word) =>
          translateValue(word, true) && getConcepts(word).at(-1) === getConcepts(String(value)).at(-1),
      )
    return named && !isNegated(text, named) ? [{ value, words: named }] : []
  })
  return found.toSorted((a, b) => b.words.length - a.words.length)
}

function findBoolean(
  text: string,
  field: SchemaField,
  wasRequested: boolean,
): ValueMatch<boolean> | undefined {
  if (wasRequested && /^(不|否|别|no)/i.test(text)) return { words: text, value: false }
  if (wasRequested && /^(是|要|好|对|可以|需要|yes|ok|sure)/i.test(text)) return { words: text, value: true }
  const subject = extractTerms(
    `${field.name} ${field.label}`.replace(/是否|需要|只看|仅|whether|only|include/gi, ' '),
  )
  const words = [...text.matchAll(/(?=([一-鿿]{2}))|[a-z]+/gi)]
    .map((match) => match[1] ?? match[0])
    .find((word) => [...extractTerms(word)].some((term) => subject.has(term) && !term.startsWith('#')))
  return words ? { words, value: !isNegated(text, words) } : undefined
}

/** Only this many leading characters are searched for values. A prompt field still gets the full message. */
export const MAX_SCAN_LENGTH = 400

/** The state of extracting one interface's arguments from a message. */
export interface Utterance {
  api: CatalogInterface
  history: ChatState
  text: string
  /** `text` without the parts that have been consumed as values. */
  remainingText: string
  /** The field that the user was asked for. */
  requestedField?: string
  /** The fields that the message has provided so far. */
  provided: SchemaField[]
}

type ValueFinder = (field: SchemaField, utterance: Utterance) => ValueMatch | undefined

export const toWholeMatch = (value?: string): ValueMatch | undefined =>
  value ? { value, words: value } : undefined
const findByPattern: ValueFinder = ({ kind }, { remainingText }) => findPattern(remainingText, kind)
const findRoutePoint: ValueFinder = (field, { remainingText, api }) => {
  const found = findPattern(remainingText, field.kind)
  return found && { ...found, value: translateValue(found.value, api.chinese) ?? found.value }
}

const VALUE_FINDERS: Partial<Record<FieldKind, ValueFinder>> = {
  origin: findRoutePoint,
  destination: findRoutePoint,
  date: (_, { remainingText, history }) => findDate(remainingText, history.today),
  time: (field, { remainingText, history }) => {
    const time = findTime(remainingText)
    const date = /YYYY|ISO|date-time/i.test(`${field.description} ${field.schema.format}`)
      ? findDate(`${remainingText} today`, history.today)
      : undefined
    return time && date
      ? {
          words: time.words,
          value: `${date.value}${/DD H/i.test(field.description) ? ` ${time.value}` : `T${time.value}:00`}`,
        }
      : time
  },
  choice: (field, { remainingText, history, api }) => {
    const number = field.choices.every(({ value }) => typeof value === 'number')
      ? findNumber(remainingText, field, field.required)
      : undefined
    if (field.choices.some(({ value }) => value === number?.value)) return number
    const earlier = api.actions
      ? history.thread.flatMap((text) => findChoices(text, field.choices))[0]
      : undefined
    return findChoices(remainingText, field.choices)[0] ?? (earlier && { ...earlier, words: '' })
  },
  number: (field, { remainingText }) => {
    const found = findNumber(remainingText, field, field.required)
    const { minimum, maximum, type } = field.schema
    return !found ||
      found.value < Number(minimum) ||
      found.value > Number(maximum) ||
      (type === 'integer' && found.value % 1)
      ? undefined
      : found
  },
  boolean: (field, { remainingText, requestedField }) =>
    findBoolean(remainingText, field, requestedField === field.name),
  place: (field, { remainingText, api }) =>
    findCity(remainingText, api.chinese) ??
    findPattern(remainingText, 'place') ??
    toWholeMatch(
      field.required || /^city/i.test(field.name)
        ? extractTopics(remainingText, api).find(
            (topic) =>
              ![...topic.matchAll(/(?=(..))/g)].some(([, pair = '']) => api.weights.has(pair)) &&
              (field.required || /[市县州]$/.test(topic)),
          )
        : undefined,
    ),
  person: (_, { remainingText, api, provided }) =>
    findPattern(remainingText, 'person') ??
    toWholeMatch(
      provided.length
        ? extractTopics(remainingText, api).find(
            (topic) =>
              /^([一-鿿]{2,4}|[A-Z][a-z]+( [A-Z][a-z]+)?)$/.test(topic) &&
              provided.some(({ kind }) => kind === 'phone'),
          )
        : undefined,
    ),
  keyword: (field, { remainingText, text, api }) =>
    toWholeMatch(findKeyword(remainingText, field, api)) ??
    // Unlike a keyword, a query may be a sentence.
    (field.required && field.name === 'query' && text.length > 6
      ? { value: removeCourtesyPrefix(text), words: '' }
      : undefined),
  prompt: (field, { text, api }) =>
    field.required && !api.isHighRisk && extractTopics(text.slice(0, MAX_SCAN_LENGTH), api).length
      ? { value: removeCourtesyPrefix(text), words: '' }
      : undefined,
  text: (field, { remainingText, api, requestedField }) => {
    const listed = [
      ...field.examples,
      ...(/[:：如](.*)/.exec(field.description)?.[1]?.split(/[/、，。,\s]+/) ?? []),
    ].find((example) => example.length > 1 && remainingText.includes(example))
    const kind = /(..)名称?$/.exec(field.label)?.[1]
    // A field labelled 校区名称 takes 东湖校区.
    const named =
      kind && remainingText.includes(kind)
        ? extractTopics(remainingText.slice(0, remainingText.indexOf(kind)), api).findLast((topic) =>
            remainingText.includes(topic + kind),
          )
        : undefined
    if (named) return toWholeMatch(named + kind)
    if (!field.required || requestedField) return toWholeMatch(listed)
    return toWholeMatch(
      api.actions || field.name === 'text'
        ? findFreeText(remainingText, api)
        : findKeyword(remainingText, field, api),
    )
  },
}

/** Finds the value of a scalar `field` in the message. */
export const findValue: ValueFinder = (field, utterance) =>
  (VALUE_FINDERS[field.kind] ?? findByPattern)(field, utterance)
