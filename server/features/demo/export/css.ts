import type { AtRule, Declaration, Root, Rule } from 'postcss'
import {
  type CssFeatures,
  unescapeCss,
  type VisibilityReport,
} from '../../../../protocol/features/demo/visibility.ts'
import { isObject } from '../../../../protocol/json.ts'
import { parseCss } from '../storyboard/stylesheet.ts'
import { isStyleKey } from '../storyboard/visible-nodes.ts'

export const CSS_STRING = /"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'/gs
const CUSTOM_PROPERTY = /--[\w\u0080-\uffff-]+/g
const IDENTIFIER = /[\w\u0080-\uffff-]+/g

/** More than two lines of a card, so that an ellipsis or a line clamp still appears. */
const MAX_BLANK_LENGTH = 120

/** Blank text of about the width of `text`. It wraps anywhere, and unlike a space it does not collapse. */
export const createBlank = (text: string): string =>
  [...text.replace(/\s+/g, ' ')]
    .slice(0, MAX_BLANK_LENGTH)
    .map((character) => `\u200b${'\u00a0'.repeat(character > '\u2e7f' ? 4 : 2)}`)
    .join('')

/** Returns a copy of `value` with each string replaced by `mapString`. An array's items get the array's `key`. */
export function mapStrings<Value>(
  value: Value,
  mapString: (text: string, key: string) => string,
  key = '',
): Value {
  if (typeof value === 'string') return mapString(value, key) as Value
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, mapString, key)) as Value
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([name, child]) => [name, mapStrings(child, mapString, name)]),
  ) as Value
}

/** Whether a string under `key` in a paint is a stylesheet or an inline style. */
export const isCssKey = (key: string): boolean => key === 'styles' || isStyleKey(key)

/** The selector of the rule that holds an inline style's declarations while it is edited. */
const INLINE_SELECTOR = ':scope'

/** Applies `edit` to the stylesheet or inline style under `key`, and serializes it without comments. */
export function editCss(css: string, key: string, edit: (root: Root) => void): string {
  // A browser skips a malformed declaration of an inline style, and postcss rejects the whole.
  const declarations = () => css.match(/(?:"[^"]*"|'[^']*'|\/\*.*?\*\/|\([^)]*\)|[^;])+/gs) ?? []
  const root = parseCss(key === 'styles' ? css : `${INLINE_SELECTOR}{}`)
  const inlineRule = key === 'styles' ? undefined : (root.first as Rule)
  for (const text of inlineRule ? declarations() : []) {
    const nodes = (parseCss(`a{${text}}`).first as Rule | undefined)?.nodes ?? []
    inlineRule?.append(nodes.filter(({ type }) => type === 'decl'))
  }
  root.walkComments((comment) => void comment.remove())
  root.walkDecls((declaration) => {
    declaration.raws = { before: '', between: ':' }
    declaration.value = declaration.value.replace(/("[^"]*"|'[^']*')|\/\*.*?\*\//gs, '$1')
  })
  root.walkAtRules((rule) => {
    rule.raws = { before: '', afterName: rule.params && ' ', between: '', after: '' }
  })
  edit(root)
  return inlineRule ? inlineRule.nodes.join(';') : root.toString().trim()
}

const isKeyframe = ({ parent }: Rule) => /keyframes$/i.test((parent as AtRule | undefined)?.name ?? '')

const formatDeclaration = ({ prop, value }: Declaration) => `${prop}:${value}`

const formatCondition = ({ name, params }: AtRule) =>
  /^(media|supports)$/i.test(name) ? `@${name.toLowerCase()} ${params}` : undefined

/** Removes the CSS that has no visible effect. Call `listFeatures` for each state, then `addUsage`, then `prunePaints`. */
export class CssPruner {
  readonly #used = {
    selectors: new Set([INLINE_SELECTOR]),
    conditions: new Set<string>(),
    declarations: new Set<string>(),
  }
  readonly #features = new Map<string, CssFeatures>()
  readonly #invalidDeclarations = new Set<string>()
  readonly #strings = new Set<string>()
  readonly #assets = new Set<string>()

  /** The features of the CSS in `paint` that are not yet known to be used. */
  listFeatures(paint: unknown): CssFeatures {
    const all = new Set<CssFeatures>()
    mapStrings(paint, (css, key) => {
      if (isCssKey(key)) all.add(this.#readFeatures(css, key))
      return css
    })
    const listUnused = (kind: keyof CssFeatures) => [
      ...new Set([...all].flatMap((features) => features[kind])).difference(this.#used[kind]),
    ]
    return {
      selectors: listUnused('selectors'),
      conditions: listUnused('conditions'),
      declarations: listUnused('declarations'),
    }
  }

  addUsage(requested: CssFeatures, { css, strings, assets }: VisibilityReport): void {
    for (const kind of ['selectors', 'conditions', 'declarations'] as const)
      for (const feature of css[kind]) this.#used[kind].add(feature)
    // Safari, where an export may be played, has prefixed properties that Chromium lacks.
    for (const declaration of requested.declarations)
      if (this.#used.declarations.has(declaration)) this.#invalidDeclarations.delete(declaration)
      else if (!declaration.startsWith('-webkit-')) this.#invalidDeclarations.add(declaration)
    for (const text of strings) this.#strings.add(text)
    for (const name of assets) this.#assets.add(name)
  }

  prunePaints<Paints>(paints: Paints): Paints {
    /** For each custom property, the identifiers in its values. Those of all other declarations are under ''. */
    const references = new Map<string, Set<string>>()
    const pruned = this.#editAll(paints, (root) => {
      this.#removeUnused(root)
      root.walkDecls(({ prop, value, parent }) => {
        if (parent?.type === 'atrule') return
        const owner = prop.startsWith('--') ? prop : ''
        const names = references.get(owner) ?? new Set()
        for (const name of [...(value.match(IDENTIFIER) ?? []), ...(value.match(CUSTOM_PROPERTY) ?? [])])
          names.add(name)
        references.set(owner, names)
      })
    })
    // A Set's iterator also visits the names that are added during the iteration.
    const usedNames = new Set([''])
    for (const name of usedNames) for (const other of references.get(name) ?? []) usedNames.add(other)
    return this.#editAll(pruned, (root) => {
      root.walkDecls(/^--/, (declaration) => void (usedNames.has(declaration.prop) || declaration.remove()))
      root.walkAtRules(
        /keyframes$|^(property|counter-style)$/i,
        (rule) => void (usedNames.has(rule.params) || rule.remove()),
      )
      root.walkRules((rule) => void (rule.nodes.length || rule.remove()))
      root.walkAtRules((rule) => void (rule.nodes?.length || rule.remove()))
    })
  }

  #editAll<Paints>(paints: Paints, edit: (root: Root) => void): Paints {
    const cache = new Map<string, string>()
    return mapStrings(paints, (css, key) => {
      if (!isCssKey(key)) return css
      const edited = cache.get(key + css) ?? editCss(css, key, edit)
      cache.set(key + css, edited)
      return edited
    })
  }

  #readFeatures(css: string, key: string): CssFeatures {
    const cached = this.#features.get(key + css)
    if (cached) return cached
    const features: CssFeatures = { selectors: [], conditions: [], declarations: [] }
    editCss(css, key, (root) =>
      root.walk((node) => {
        if (node.type === 'rule' && !isKeyframe(node)) features.selectors.push(...node.selectors)
        if (node.type === 'decl') features.declarations.push(formatDeclaration(node))
        const condition = node.type === 'atrule' && formatCondition(node)
        if (condition) features.conditions.push(condition)
      }),
    )
    this.#features.set(key + css, features)
    return features
  }

  #isAtRuleUsed(rule: AtRule): boolean {
    const condition = formatCondition(rule)
    if (condition) return this.#used.conditions.has(condition)
    if (rule.name.toLowerCase() !== 'font-face')
      return /keyframes$|^(layer|container|property|counter-style)$/i.test(rule.name)
    const usedFamilies = new Set(this.#strings.values().map((text) => text.toLowerCase()))
    return rule.some(
      (node) =>
        node.type === 'decl' &&
        node.prop === 'font-family' &&
        usedFamilies.has(unescapeCss(node.value.replace(/^["']|["']$/g, '')).toLowerCase()),
    )
  }

  #removeUnused(root: Root): void {
    root.walkAtRules((rule) => void (this.#isAtRuleUsed(rule) || rule.remove()))
    root.walkRules((rule) => {
      if (isKeyframe(rule)) return
      rule.selectors = rule.selectors.filter((selector) => this.#used.selectors.has(selector))
      if (!rule.selector) rule.remove()
    })
    root.walkDecls((declaration) => {
      if (declaration.parent?.type === 'atrule') return
      if (this.#invalidDeclarations.has(formatDeclaration(declaration))) return void declaration.remove()
      if (declaration.prop.startsWith('grid')) return
      declaration.value = declaration.value
        .replace(/url\((asset-\d+)\)/g, (url, name) => (this.#assets.has(name) ? url : 'url()'))
        .replace(CSS_STRING, (literal, double?: string, single?: string) => {
          const text = unescapeCss(double ?? single ?? '')
          return this.#isStringUsed(text) ? literal : `"${createBlank(text)}"`
        })
    })
  }

  /** A computed `content` joins adjacent strings, so `text` may be a part of a used string. */
  #isStringUsed(text: string): boolean {
    return this.#strings.has(text) || this.#strings.values().some((used) => used.includes(text))
  }
}
