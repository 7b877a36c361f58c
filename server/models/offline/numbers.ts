import type { SchemaField } from './fields.ts'
import { splitIdentifier } from './terms.ts'

/** A value, and the part of the message that it was extracted from. */
export interface ValueMatch<T = unknown> {
  value: T
  words: string
}

const DIGITS = '零一二三四五六七八九'
const POWERS: Record<string, number> = { 十: 10, 百: 100, 千: 1000, 万: 10000 }
const CARDINALS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ')
const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ')

export const NUMBER_PATTERN = `(?:\\d{1,12}(?:\\.\\d+)?|[${DIGITS}两十百千万]{1,9}|\\b(?:${CARDINALS.join('|')})\\b)`

export function parseNumber(text: string): number {
  if (/^\d/.test(text)) return Number(text)
  if (/^[a-z]/i.test(text)) return CARDINALS.indexOf(text.toLowerCase())
  let total = 0
  let digit = 0
  let placeValue = 1
  for (const character of text.replaceAll('两', '二')) {
    const power = POWERS[character]
    if (!power) digit = DIGITS.indexOf(character)
    else {
      total = power === 10000 ? (total + digit) * power : total + (digit || 1) * power
      digit = 0
    }
    // 三百五 is 350, and 三百零五 is 305.
    placeValue = power ? power / 10 : character === '零' ? 1 : placeValue
  }
  return total + digit * placeValue
}

/** Patterns for a field's name and label, each with the units that a message may use and their multipliers. */
const MEASURES: [RegExp, Record<string, number>][] = [
  [/\bml\b|毫升/, { '毫升|ml': 1, '升|l\\b|lit(?:er|re)s?': 1000 }],
  [/\bdays?\b|天数/, { '天|日|days?': 1, '周|个?星期|weeks?': 7, '个月|months?': 30 }],
  [/\bminutes?\b|分钟/, { '分钟|min(?:ute)?s?': 1, '个?小时|hours?': 60 }],
  [/\bhours?\b|小时/, { '个?小时|hours?': 1 }],
  [/\bnights?\b|晚数/, { '晚|nights?': 1 }],
  [/people|party|guests?|persons?|passengers?|人数/, { '个?人|位|people|persons?|guests?': 1 }],
  [/price|amount|budget|cost|金额|价|预算/, { '元|块钱?|yuan|rmb|dollars?': 1 }],
  [/\bpage( no| num| number)?\b(?! size)|页码/, { 页: 1 }],
  [/limit|size|条数|上限/, { '[条篇款]|个(?![人月小星])|items?|results?': 1 }],
  [
    /quantity|count|qty|\bnum|数量|[个份杯]数/,
    { '[杯份件张条篇瓶本款只]|个(?![人月小星])|cups?|items?|results?': 1 },
  ],
]
const UNITS = MEASURES.map(([subject, units]) => ({
  about: subject,
  units: Object.entries(units).map(([unit, size]) => ({
    size,
    pattern: new RegExp(`(?<!第)(${NUMBER_PATTERN}|半)\\s*(?:${unit})`, 'i'),
  })),
}))
const BARE_NUMBER = new RegExp(
  `(?<![\\w第.:-])(?![${DIGITS}两十百千万]+[^${DIGITS}两十百千万])(?<!(?:the|that|this|first|second|third|last) )${NUMBER_PATTERN}(?![\\w:点月号-])`,
  'i',
)
const RANGE = new RegExp(
  `第?(${NUMBER_PATTERN})[^\\d\\s]?\\s*(?:到|至|[-~]|to)\\s*第?(${NUMBER_PATTERN})`,
  'i',
)
const COUNT_FIELD_PATTERN = /quantity|qty|数量|people|party|人数/

/** Finds a number with the unit of `field`. A number without a unit is accepted if `isRequired`, or for a count. */
export function findNumber(
  text: string,
  field: SchemaField,
  isRequired: boolean,
): ValueMatch<number> | undefined {
  const subject = `${splitIdentifier(field.name)} ${field.label.toLowerCase()}`
  const bound = /\b(?:(start|from|min)|end|to|max)\b/.exec(subject)
  const range = bound && RANGE.exec(text)
  // The lower bound is extracted first, so it does not consume the text that the upper bound needs.
  if (range) return { value: parseNumber(range[bound[1] ? 1 : 2] ?? ''), words: bound[1] ? '' : range[0] }
  for (const { pattern, size } of UNITS.find((measure) => measure.about.test(subject))?.units ?? []) {
    const [words, number] = pattern.exec(text) ?? []
    // 推荐一个 and 找一篇 are articles, not limits.
    if (words && number && !(number === '一' && /limit|size/.test(subject))) {
      return { words, value: (number === '半' ? 0.5 : parseNumber(number)) * size }
    }
  }
  const words = isRequired || COUNT_FIELD_PATTERN.test(subject) ? BARE_NUMBER.exec(text)?.[0] : undefined
  return words ? { words, value: parseNumber(words) } : undefined
}

const POSITION = new RegExp(
  `第\\s*(${NUMBER_PATTERN})\\s*[个款家条项杯篇笔张位场]?|(?:#|\\bnumber |\\bno\\. ?)(\\d+)|\\b(\\d+)(?:st|nd|rd|th)\\b|^(\\d\\d?)$`,
  'i',
)
const NAMED_POSITION = new RegExp(
  `\\b(${ORDINALS.join('|')}|last(?= one|$))\\b|最后一?[个款家条项杯篇笔张]`,
  'i',
)

/** The index that 第二个 or "the last one" means, as `Array.at` takes it. */
export function findPosition(text: string): ValueMatch<number> | undefined {
  const [words, ...groups] = POSITION.exec(text) ?? []
  const position = parseNumber(groups.find(Boolean) ?? '0')
  if (words && position > 0) return { words, value: text.includes('倒数') ? -position : position - 1 }
  const named = NAMED_POSITION.exec(text)?.[0]
  return named ? { words: named, value: ORDINALS.indexOf(named.toLowerCase()) } : undefined
}
