import type { MaskedSecret } from '../../../protocol/features/recording/recording.ts'
import type { OffsetMapper } from './file-chunks.ts'
import { MIN_SUBSTRING_LENGTH } from './string-replacement.ts'

/** Returns placeholder candidate number `attempt`, counted from 0, or undefined if that candidate is invalid. */
export type PlaceholderFormat = (attempt: number) => string | undefined

const DAY_MS = 86_400_000

const replaceMiddle = (number: string, prefixLength: number, middle: string | number) =>
  number.slice(0, prefixLength) +
  String(middle).padStart(number.length - prefixLength - 4, '0') +
  number.slice(-4)

/** The weighted sum of GB 11643, from which the last character of a resident ID number follows. */
const getResidentIdChecksum = (id: string) =>
  [...id.slice(0, 17)].reduce((sum, digit, index) => sum + Number(digit) * 2 ** (17 - index), 0) % 11

const getLuhnChecksum = (number: string) =>
  [...number].reverse().reduce((sum, digit, index) => {
    const value = Number(digit) * (index % 2 ? 2 : 1)
    return sum + (value > 9 ? value - 9 : value)
  }, 0) % 10

/** Generates numbers of the same length, with no leading zero or repeated digit that a PIN rule would reject. */
export const createDigitsFormat =
  ({ length }: string): PlaceholderFormat =>
  (attempt) =>
    String(BigInt('7391482605'.repeat(Math.ceil(length / 10)).slice(0, length)) + BigInt(attempt))

interface PersonalDataKind {
  /** Used as the mask's `name`. */
  name: string
  pattern: RegExp
  isValid?(value: string): boolean
  /** A placeholder passes the same validation as `value`, and has the parts that an app shows around asterisks. */
  createPlaceholder(value: string, attempt: number): string | undefined
}

/** Matches a number that is not part of a longer number, a fraction or a hash. It may follow a percent escape. */
const createNumberPattern = ({ source }: RegExp) =>
  new RegExp(
    `(?=\\d)(?:(?<!\\d|\\d\\.|\\d[a-f]{1,6})|(?<=%[\\dA-F]{2}|(?<!\\d)(?:00|%2B)?86))(?:${source})(?!\\d|[a-f]{1,6}\\d)`,
    'g',
  )

export const PERSONAL_DATA: PersonalDataKind[] = [
  {
    name: 'resident ID number',
    pattern: createNumberPattern(
      /[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dXx]/,
    ),
    createPlaceholder(id, attempt) {
      const birthDate = new Date(Date.UTC(1980, 0, 1) + attempt * DAY_MS).toISOString().slice(0, 10)
      const candidate = replaceMiddle(id, 6, birthDate.replaceAll('-', ''))
      return getResidentIdChecksum(candidate) === getResidentIdChecksum(id) ? candidate : undefined
    },
  },
  {
    name: 'bank card number',
    pattern: createNumberPattern(
      /[3-6]\d{15,18}|(?<!\d[ -])[3-6]\d{3}(?:[ -]\d{4}){3}(?:[ -]\d{1,3})?(?![ -]\d)/,
    ),
    // UnionPay's prefix is enough, since test data seldom has a valid check digit.
    isValid: (number) => number.startsWith('62') || getLuhnChecksum(number) === 0,
    createPlaceholder(number, attempt) {
      const candidate = replaceMiddle(number, 6, attempt)
      return getLuhnChecksum(candidate) === getLuhnChecksum(number) ? candidate : undefined
    },
  },
  {
    name: 'mobile number',
    pattern: createNumberPattern(/1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})/),
    createPlaceholder: (number, attempt) => replaceMiddle(number, 3, attempt),
  },
  {
    name: 'e-mail address',
    // `icon@2x.png` is a file, and `https://user:password@host` has its own rule.
    pattern:
      /(?<![\w.+%-]|:\/\/[^\s/"]{0,200})[\w.+-]{1,64}@(?!\dx\.)(?:[a-z\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp|js)\b)[a-z]{2,24}\b/gi,
    createPlaceholder: (address, attempt) =>
      `${address[0]}.masked${attempt + 1}${address.slice(address.indexOf('@'))}`,
  },
]

/** Whether `text` has the prefix and suffix that the format-preserving `placeholder` retained from its secret. */
export function hasSamePreservedParts(placeholder: string, text: string): boolean {
  if (placeholder.includes('@'))
    return text[0] === placeholder[0] && text.endsWith(placeholder.slice(placeholder.indexOf('@')))
  if (text.length !== placeholder.length || !/^\d+X?$/i.test(text)) return false
  const isPersonal = PERSONAL_DATA.some(({ pattern }) => placeholder.match(pattern))
  return !isPersonal || (text.startsWith(placeholder.slice(0, 3)) && text.endsWith(placeholder.slice(-4)))
}

/** Writes the characters of `digits` into `layout`, keeping its spaces and hyphens. */
export function applyGrouping(layout: string, digits: string): string {
  let index = 0
  return layout.replace(/[^ -]/g, () => digits[index++] ?? '')
}

export const createSecretPlaceholder = (secret: string, number: number): string =>
  `MASKED${number}x`.padEnd(secret.length, 'x')
/** Identifies a placeholder whose length can differ from its secret's. */
const PLACEHOLDER_PREFIX = /MASKED\d+x|[\w.+-]\.masked\d+@/g

const decodeQueryValue = (text: string) =>
  new URLSearchParams(`v=${text.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('v') as string
const encodeQueryValue = (text: string) => encodeURIComponent(text.toWellFormed())
const escapeJson = (text: string) => JSON.stringify(text).slice(1, -1)

function groupDigits(text: string): string {
  if (/^\d{11}$/.test(text)) return applyGrouping('000 0000 0000', text)
  return /^\d{16,19}$/.test(text) ? text.replace(/\d{4}(?=\d)/g, '$& ') : text
}

/** The encodings in which project code may propagate a secret. */
const ENCODINGS: ((text: string) => string)[] = [
  (text) => text,
  decodeQueryValue,
  encodeQueryValue,
  (text) => encodeQueryValue(encodeQueryValue(text)),
  (text) => new URLSearchParams({ v: text }).toString().slice(2),
  escapeJson,
  (text) => escapeJson(escapeJson(text)),
  (text) => encodeQueryValue(escapeJson(text)),
  (text) => escapeJson(text).replaceAll('/', '\\/'),
  (text) => (text.length < MIN_SUBSTRING_LENGTH ? text : Buffer.from(text).toString('base64')),
  ...[' ', '-', '%20'].map((separator) => (text: string) => groupDigits(text).replaceAll(' ', separator)),
]

/** Each encoding of `original`, with the same encoding of `replacement`. A plain copy maps to a plain one. */
export const pairEncodings = (original: string, replacement: string): [string, string][] =>
  ENCODINGS.toReversed().map((encode) => [encode(original), encode(replacement)])

export const listEncodings = (secret: string): string[] => ENCODINGS.map((encode) => encode(secret))

/** The secrets of which `text` can be an encoding, and its own encodings. */
export const listDecodings = (text: string): string[] => [
  text,
  decodeQueryValue(text),
  encodeQueryValue(text),
  text.replace(/\\(.)/g, '$1'),
]

/** Whether `placeholder` has the format of its secret, as those of numbers and e-mail addresses do. */
export const isFormatPreserving = (placeholder: string): boolean => !placeholder.startsWith('MASKED')

/**
 * Offsets shift because a placeholder has more bytes than a short secret, and may have fewer than an encoded one.
 */
export function createOffsetMapper(masks: ReadonlyMap<string, MaskedSecret>): OffsetMapper {
  const replacements = new Map(
    [...masks].map(([secret, { placeholder }]) => {
      const encodings = listEncodings(secret).map((it) => Buffer.from(it).toString('latin1'))
      encodings.sort((a, b) => b.length - a.length)
      return [placeholder.match(PLACEHOLDER_PREFIX)?.[0], { placeholder, spellings: encodings }]
    }),
  )
  return (positions, before, after) => {
    let shift = 0
    let moved = positions
    for (const { 0: prefix, index } of after.matchAll(PLACEHOLDER_PREFIX)) {
      const start = index - shift
      const replacement = replacements.get(prefix)
      const secret = replacement?.spellings.find((it) => before.startsWith(it, start))
      if (!replacement || !secret || secret.length === replacement.placeholder.length) continue
      shift += replacement.placeholder.length - secret.length
      moved = positions.map((it, positionIndex) =>
        it >= start + secret.length ? it + shift : (moved[positionIndex] as number),
      )
    }
    return moved
  }
}
