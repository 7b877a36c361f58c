import { isObject } from '../../../protocol/json.ts'

/** A string of at least this length matches anywhere, also inside a word. */
export const MIN_SUBSTRING_LENGTH = 6
/** A shorter string, and a short number, matches only as a whole token. */
export const MIN_TOKEN_LENGTH = 4

const SHORT_NUMBER = /^\d{1,10}$/
/** A percent escape or a JSON escape ends in a letter or digit, and is still a boundary. */
const TOKEN_START = /(?<=^|[^\da-z.]|(?<!\d)\.|%(?:25)?[\da-f]{2}|\\[nrt])/iy
const TOKEN_END = /(?![\da-z]|\.\d)/iy

function isToken(text: string, start: number, end: number): boolean {
  TOKEN_START.lastIndex = start
  TOKEN_END.lastIndex = end
  return TOKEN_START.test(text) && TOKEN_END.test(text)
}

const hashPrefix = (text: string, offset: number): number => {
  let hash = 0
  for (let index = offset; index < offset + MIN_TOKEN_LENGTH; index++)
    hash = (hash * 31 + text.charCodeAt(index)) | 0
  return hash & 0x3fffffff
}

/** Finds any of many strings in one pass. A regular expression alternation would try each in turn. */
export class MultiStringMatcher {
  readonly #texts: Set<string>
  /** The strings' lengths, longest first, keyed by `hashPrefix`. */
  readonly #lengths = new Map<number, number[]>()

  constructor(texts: Iterable<string>) {
    this.#texts = new Set([...texts].filter(({ length }) => length >= MIN_TOKEN_LENGTH))
    for (const text of [...this.#texts].sort((a, b) => b.length - a.length)) {
      const lengths = this.#lengths.get(hashPrefix(text, 0)) ?? []
      if (lengths.at(-1) !== text.length) lengths.push(text.length)
      this.#lengths.set(hashPrefix(text, 0), lengths)
    }
  }

  /** Splits `text` at the matches, which are at the odd indexes of the result. */
  split(text: string): string[] {
    const parts: string[] = []
    let start = 0
    for (let offset = 0; this.#texts.size && offset <= text.length - MIN_TOKEN_LENGTH; offset++) {
      const length = this.#lengths
        .get(hashPrefix(text, offset))
        ?.find((it) => this.#isMatch(text, offset, offset + it))
      if (!length) continue
      parts.push(text.slice(start, offset), text.slice(offset, offset + length))
      start = offset + length
      offset = start - 1
    }
    return [...parts, text.slice(start)]
  }

  /** The texts that occur in `text`. */
  findAll(text: string): Set<string> {
    return new Set(this.split(text).filter((_, index) => index % 2))
  }

  replace(text: string, replacer: (found: string) => string): string {
    return this.split(text)
      .map((part, index) => (index % 2 ? replacer(part) : part))
      .join('')
  }

  #isMatch(text: string, start: number, end: number): boolean {
    const candidate = text.slice(start, end)
    if (end > text.length || !this.#texts.has(candidate)) return false
    return (
      (candidate.length >= MIN_SUBSTRING_LENGTH && !SHORT_NUMBER.test(candidate)) || isToken(text, start, end)
    )
  }
}

/**
 * These fields, and all keys, may hold the log's own identifiers, which a password such as `interfaces` must not
 * change.
 */
const STRUCTURAL_FIELDS = new Set(
  'type realm kind id call card owner surface prompt tag name api outcome profile code severity entry hash route'.split(
    ' ',
  ),
)
/** The log's fields that hold the project's data. A number anywhere else is the log's own, such as a `seq`. */
const DATA_FIELDS = new Set(
  'arguments structuredContent _meta handoff payload options value input detail attrs put removed ids event request'.split(
    ' ',
  ),
)
const STYLE_FIELDS = new Set(['style', 'styles', 'class'])
const MIN_NON_WORD_LENGTH = 16

/**
 * Creates a function that copies events or paints with each key of `replacements` replaced by its value, in strings,
 * in keys and in the numbers of the project's data.
 */
export function createDeepReplacer(
  replacements: ReadonlyMap<string, string>,
): <Value>(value: Value) => Value {
  const texts = [...replacements.keys()]
  const allMatcher = new MultiStringMatcher(texts)
  const longMatcher = new MultiStringMatcher(texts.filter(({ length }) => length >= MIN_NON_WORD_LENGTH))
  const replaceText = (text: string, matcher: MultiStringMatcher) =>
    matcher.replace(text, (it) => replacements.get(it) as string)
  const replaceInKey = (key: string) => replaceText(key, /^[a-z_-]+$/i.test(key) ? longMatcher : allMatcher)

  function replaceInValue(value: unknown, key: string, isData: boolean): unknown {
    if (typeof value === 'number') {
      const replacement = isData ? Number(replacements.get(String(value))) : Number.NaN
      return Number.isNaN(replacement) ? value : replacement
    }
    if (typeof value === 'string') {
      if (key === 'keys' && !isData) return replaceInKey(value)
      const isStructure = STRUCTURAL_FIELDS.has(key) && /^[a-z-]+(-[\d-]+)?$/i.test(value)
      return replaceText(
        value,
        isStructure || (STYLE_FIELDS.has(key) && !isData && !value.includes('url('))
          ? longMatcher
          : allMatcher,
      )
    }
    if (Array.isArray(value)) return value.map((item) => replaceInValue(item, key, isData))
    if (!isObject(value)) return value
    // A paint's `removed` lists nodes, and a response's `request` is a `seq`.
    const isLogField = (name: string) =>
      (name === 'removed' && 'surface' in value) || (name === 'request' && typeof value[name] === 'number')
    return Object.fromEntries(
      Object.entries(value).map(([name, child]) => [
        replaceInKey(name),
        replaceInValue(child, name, isData || (DATA_FIELDS.has(name) && !isLogField(name))),
      ]),
    )
  }
  return (value) => (replacements.size ? (replaceInValue(value, '', false) as typeof value) : value)
}
