import { unescape as percentDecode } from 'node:querystring'
import { MpsimError } from '../../../../protocol/errors/index.ts'

const REDACTION_CHARACTER = '█'
/** Each term becomes a regular expression, and a huge one takes seconds to compile. */
const MAX_TERM_LENGTH = 1000

/** Allowed between the characters of a term, like whitespace: hyphens and Markdown punctuation. */
const GAP_CHARACTERS = [...'-*_~[]()`\\']

const escapeCodePoint = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`

const NAMED_ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' }
const ENCODED_GAPS = '%(?:25)*(?:20|2d|5f)|&(?:amp;)*(?:nbsp|ensp|emsp|shy|#0*(?:32|160)|#x0*(?:20|a0));'
const BASE64_PAYLOAD = /(?<=;base64,)[\w+/=%-]+/gi
const MAX_BASE64_DEPTH = 4

/** A pattern for `character` in either letter case: literal, full-width, URL-encoded, as an entity or as an escape. */
function createCharacterPattern(character: string): string {
  const fullWidth = /[!-~]/.test(character) ? [String.fromCharCode(character.charCodeAt(0) + 0xfee0)] : []
  const cases = new Set(
    [character, character.toLowerCase(), character.toUpperCase()].filter((it) => [...it].length === 1),
  )
  const encodings = [...cases].flatMap((variant) => {
    const codePoint = variant.codePointAt(0) as number
    const hex = codePoint.toString(16)
    const units = variant.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'))
    return [
      Buffer.from(variant).toString('hex').replace(/../g, '%(?:25)*$&'),
      `&(?:amp;)*#(?:0*${codePoint}|x0*${hex});?`,
      String.raw`\\(?:u\{0*${hex}\}|(?:x|0*)${hex} ?)`,
      units.map((unit) => String.raw`[\\%]u${unit}`).join(''),
    ]
  })
  const entity = NAMED_ENTITIES[character] ? [`&(?:amp;)*${NAMED_ENTITIES[character]};`] : []
  return `(?:${[...entity, ...encodings, ...[character, ...fullWidth].map(escapeCodePoint)].join('|')})`
}

/** An occurrence of `term` at the offsets `[start, end)` of a text. */
export interface Occurrence {
  term: string
  start: number
  end: number
}

/** Redacts `terms` regardless of case, spacing and encoding. It preserves lengths, and so the layout. */
export class Redaction {
  /** The terms with no occurrence so far. */
  readonly unmatched: Set<string>
  readonly #patterns: Map<string, { whole: RegExp; letter: RegExp }>

  constructor(terms: readonly string[] = []) {
    if (terms.some(({ length }) => length > MAX_TERM_LENGTH))
      throw new MpsimError('redaction-term-too-long', { max: MAX_TERM_LENGTH })
    this.unmatched = new Set(terms.filter((term) => term.trim()))
    this.#patterns = new Map(
      [...this.unmatched].map((term) => {
        const gap = `\\s\\p{Cf}${GAP_CHARACTERS.filter((mark) => !term.includes(mark))
          .map(escapeCodePoint)
          .join('')}`
        const characters = [...term.replace(/\s/g, '').replace(/[！-～]/g, (it) => it.normalize('NFKC'))]
        // A form encodes a space as a plus sign.
        const gapPattern = `(?:[${gap}${/\S\s+\S/.test(term) && !term.includes('+') ? '+' : ''}]|${ENCODED_GAPS})*`
        const whole = new RegExp(characters.map(createCharacterPattern).join(gapPattern), 'giu')
        return [term, { whole, letter: new RegExp(`[^${gap}]`, 'u') }]
      }),
    )
  }

  get terms(): string[] {
    return [...this.#patterns.keys()]
  }

  /** The occurrences in `text`. One inside a base64 data URL covers the URL's whole payload. With `marksMatched`, their terms leave `unmatched`. */
  findOccurrences(text: string, { marksMatched = true, depth = 0 } = {}): Occurrence[] {
    const occurrences: Occurrence[] = []
    if (!this.#patterns.size) return occurrences
    const add = (term: string, { 0: match, index }: RegExpExecArray) => {
      if (marksMatched) this.unmatched.delete(term)
      occurrences.push({ term, start: index, end: index + match.length })
    }
    for (const [term, { whole }] of this.#patterns) for (const match of text.matchAll(whole)) add(term, match)
    for (const match of depth < MAX_BASE64_DEPTH ? text.matchAll(BASE64_PAYLOAD) : []) {
      const [inner] = this.findOccurrences(Buffer.from(percentDecode(match[0]), 'base64').toString(), {
        marksMatched,
        depth: depth + 1,
      })
      if (inner) add(inner.term, match)
    }
    return occurrences
  }

  redactText(text: string, occurrences = this.findOccurrences(text)): string {
    if (!occurrences.length) return text
    const units = text.split('')
    for (const { term, start, end } of occurrences)
      for (let index = start; index < end; index++)
        if (this.#patterns.get(term)?.letter.test(text.charAt(index))) units[index] = REDACTION_CHARACTER
    return units.join('')
  }

  /** Redacts `segments` in place, as one continuous text. */
  redactSegments(segments: { text: string }[]): void {
    const whole = this.redactText(segments.map(({ text }) => text).join(''))
    let start = 0
    for (const segment of segments) {
      segment.text = whole.slice(start, start + segment.text.length)
      start += segment.text.length
    }
  }
}
