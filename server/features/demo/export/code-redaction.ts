import type { Root } from 'postcss'
import selectorParser from 'postcss-selector-parser'
import type { Storyboard } from '../../../../protocol/features/demo/storyboard.ts'
import { unescapeCss } from '../../../../protocol/features/demo/visibility.ts'
import { TAG_PREFIX } from '../../../../protocol/realm/resources.ts'
import { BUILT_INS } from '../../../../protocol/view/built-ins.ts'
import type { Occurrence, Redaction } from '../storyboard/redaction.ts'
import { CSS_STRING, editCss, isCssKey, mapStrings } from './css.ts'

/** A shorter term occurs by chance inside keywords, as "Lin" does in `linear`. */
const MIN_DISTINCT_LETTERS = 4
/** A shorter number occurs by chance in lengths and coordinates. */
const MIN_DISTINCT_DIGITS = 7
/** Limits the search for the word around an occurrence. */
const MAX_WORD_LENGTH = 40

/** The keys, in a paint, of the names that a selector can refer to. */
const NAME_KEY = /^(id|slot|class|class-prefixes|.*-class)$/
const GENERIC_FONT = /^(sans-serif|serif|monospace|cursive|fantasy|system-ui|inherit|initial|unset)$/
/** In a CSS value: a string, a reference to an id, a custom property's name, or a run of anything else. */
const VALUE_PART = new RegExp(
  String.raw`url\(\s*["']?#[^)]*\)|${CSS_STRING.source}|--(?:[\w\u0080-\uffff-]|\\[\da-f]{1,6} ?)+|(?:(?!--|url\(\s*["']?#)[^"'])+`,
  'gis',
)

const listWords = (code: string) =>
  code.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)?.map((word) => word.toLowerCase()) ?? []

const isBuiltInTag = (tag: string) =>
  BUILT_INS.has(tag) || /^(root|card|collapsible-view|picker-\w+)$/.test(tag)

/** Redacts what is not displayed as text: names, styles, attributes and drawing commands. They keep their effect. */
export class CodeRedaction {
  readonly redaction: Redaction
  readonly #playerWords: Set<string>
  /** The replacement of each spelling of a term in a name. Distinct names stay distinct. */
  readonly #aliases = new Map<string, string>()

  /** The words of `playerSource`, such as `flex` and `card`, are in every export and so disclose nothing. */
  constructor(redaction: Redaction, playerSource: string) {
    this.redaction = redaction
    this.#playerWords = new Set(redaction.terms.length ? listWords(playerSource) : [])
  }

  /** The occurrences in `code` that are not part of a keyword, a color or a number. */
  findOccurrences(code: string): Occurrence[] {
    return this.redaction.findOccurrences(code, { marksMatched: false }).filter(({ start, end }) => {
      const match = code.slice(start, end)
      const before = /#?[a-z\d]*$/i.exec(code.slice(Math.max(start - MAX_WORD_LENGTH, 0), start))?.[0] ?? ''
      const after = /^[a-z\d]*/i.exec(code.slice(end, end + MAX_WORD_LENGTH))?.[0] ?? ''
      const token = before + match + after
      if (/^#[\da-f]{3,8}$/i.test(token)) return false
      if (/^[\d\s.-]+$/.test(match)) return /^\d+$/.test(match) && match.length >= MIN_DISTINCT_DIGITS
      if (!/^[a-z\s_-]+$/i.test(match)) return true
      if (match.length < MIN_DISTINCT_LETTERS && token !== match) return false
      return !listWords(token).every((word) => this.#playerWords.has(word))
    })
  }

  redactCode(code: string): string {
    const occurrences = this.findOccurrences(code)
    for (const { term } of occurrences) this.redaction.unmatched.delete(term)
    return this.redaction.redactText(code, occurrences)
  }

  /** Replaces each occurrence in a class, id or other name with an alias that is valid in an identifier. */
  redactName(name: string): string {
    let result = ''
    let index = 0
    for (const { start, end } of this.redaction.findOccurrences(name).sort((a, b) => a.start - b.start)) {
      if (end <= index) continue
      const spelling = name.slice(start, end)
      if (!this.#aliases.has(spelling)) this.#aliases.set(spelling, `_${this.#aliases.size}_`)
      result += name.slice(index, Math.max(start, index)) + this.#aliases.get(spelling)
      index = end
    }
    return result + name.slice(index)
  }

  /** Redacts each of the space-separated `names`. Reversing the order separates a term that spans two of them. */
  redactNames(names: string): string {
    const list = names.split(' ').map((name) => this.redactName(name))
    return this.redaction.findOccurrences(list.join(' ')).length ? list.reverse().join(' ') : list.join(' ')
  }

  /** Redacts the `value` of a CSS `property` or of an SVG attribute. */
  redactValue(property: string, value: string): string {
    return value.replace(VALUE_PART, (part, double?: string, single?: string) => {
      const content = double ?? single
      if (content !== undefined) {
        const text = unescapeCss(content)
        const redacted = this.redaction.redactText(text)
        return redacted === text ? part : `"${redacted.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\a ')}"`
      }
      if (part.startsWith('--')) return `--${this.redactName(part.slice(2))}`
      if (/^url\(\s*["']?#/i.test(part)) return part.replace(/(?<=#)[^"')]*/, (id) => this.redactName(id))
      if (property !== 'font-family') return this.redactCode(part)
      return part.replace(/[^,]+/g, (family) =>
        GENERIC_FONT.test(family.trim()) ? family : this.redaction.redactText(family),
      )
    })
  }

  /** Redacts the stylesheet or inline style under `key`, and removes its comments. */
  redactCss(css: string, key: string): string {
    return editCss(css, key, (root) => this.redaction.terms.length && this.#redactRules(root))
  }

  redactStoryboard(storyboard: Storyboard): Storyboard {
    const cache = new Map<string, string>()
    const redactString = (text: string, key: string): string => {
      if (isCssKey(key)) {
        if (!cache.has(key + text)) cache.set(key + text, this.redactCss(text, key))
        return cache.get(key + text) as string
      }
      if (key === 'tag') return this.#redactTag(text)
      if (NAME_KEY.test(key)) return this.redactNames(text)
      return key === 'surface' ? text : this.redactCode(text)
    }
    const frames = storyboard.frames.map((frame) => ({
      ...frame,
      paints: mapStrings(frame.paints, redactString),
    }))
    return { ...storyboard, frames }
  }

  #redactTag(tag: string): string {
    return isBuiltInTag(tag) ? tag : this.redactName(tag)
  }

  #redactRules(root: Root): void {
    root.walkRules((rule) => {
      try {
        rule.selector = this.#redactSelector(rule.selector)
      } catch {
        rule.remove()
      }
    })
    root.walkAtRules((rule) => {
      rule.params = this.redactValue('', rule.params)
      // A font file holds its own name, compressed, where it cannot be redacted.
      if (rule.name === 'font-face' && this.findOccurrences(rule.toString()).length) rule.remove()
    })
    root.walkDecls((declaration) => {
      declaration.value = this.redactValue(declaration.prop, declaration.value)
      declaration.prop = this.redactValue('', declaration.prop)
    })
  }

  #redactSelector(selector: string): string {
    return selectorParser((selectors) =>
      selectors.walk((node) => {
        if (node.type === 'attribute') {
          node.attribute = this.redactCode(node.attribute)
          const value = node.value && this.redactName(node.value)
          if (value && value !== node.value) node.setValue(value, { quoteMark: '"' })
        } else if (node.type === 'class' || node.type === 'id') {
          const name = this.redactName(node.value)
          const escaped = name.replace(/[^\w\u0080-\uffff-]/g, '\\$&')
          if (name !== node.value) node.setPropertyAndEscape('value', name, escaped)
        } else if (node.type === 'tag' && node.value.startsWith(TAG_PREFIX))
          node.value = TAG_PREFIX + this.#redactTag(node.value.slice(TAG_PREFIX.length))
      }),
    ).processSync(selector)
  }
}
