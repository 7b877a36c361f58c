import type { AtRule, Declaration, Node, Root, Rule } from 'postcss'
import postcss, { CssSyntaxError } from 'postcss'
import selectorParser, { type Node as SelectorNode } from 'postcss-selector-parser'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { CARD_CSS } from '../../../protocol/platform/css.ts'
import { STYLE_SCOPE_PLACEHOLDER, TAG_PREFIX } from '../../../protocol/realm/resources.ts'
import { resolveFromFile } from '../paths.ts'
import type { SourceReader } from './inline.ts'
import type { CompileResult } from './worker.ts'

const SUPPORTED_PROPERTY = new RegExp(`^(${CARD_CSS.properties.join('|')})$`)
const SCROLLING_OVERFLOW = /^(auto|scroll|overlay)$/i
const MAX_LISTED = 12

const MESSAGE_FORMATTERS = {
  'style-removed': (list: string) =>
    `Cards neither animate nor scroll vertically, so this was removed: ${list}.`,
  'style-unsupported': (list: string) =>
    `This is outside the platform's WXSS for cards. mpsim draws it, but a device may not: ${list}.`,
}

/** Removes forbidden CSS from `sheet`. Returns one diagnostic for removed features and one for unsupported ones. */
function applyCardRules(sheet: Root, file: string): Diagnostic[] {
  const featureLines = {
    'style-removed': new Map<string, number>(),
    'style-unsupported': new Map<string, number>(),
  }
  const recordFeatures = (code: keyof typeof featureLines, node: Node, ...features: string[]) => {
    for (const feature of features)
      if (!featureLines[code].has(feature)) featureLines[code].set(feature, node.source?.start?.line ?? 1)
  }

  sheet.walkAtRules((rule) => {
    const name = rule.name.toLowerCase()
    if (CARD_CSS.motion.test(name)) {
      recordFeatures('style-removed', rule, `@${name}`)
      rule.remove()
    } else if (![...CARD_CSS.atRules, 'import', 'charset'].includes(name))
      recordFeatures('style-unsupported', rule, `@${name}`)
  })
  sheet.walkRules((rule) => {
    const selector = rule.selector.replace(/\[[^[\]]*\]/g, '[…]')
    recordFeatures(
      'style-unsupported',
      rule,
      ...(selector.match(/\[…\]|::?[\w-]+|[>+~*]/g) ?? []).map((part) => `selector ${part}`),
    )
  })
  sheet.walkDecls((declaration) => {
    const { parent, value } = declaration
    const property = declaration.prop.toLowerCase()
    if (parent?.type === 'atrule' && parent.name === 'font-face') return
    if (CARD_CSS.motion.test(property)) {
      recordFeatures('style-removed', declaration, property)
      declaration.remove()
    } else if (stopVerticalScrolling(declaration, property))
      recordFeatures('style-removed', declaration, `${property}: ${value}`)
    else
      recordFeatures(
        'style-unsupported',
        declaration,
        ...findUnsupportedFeatures(property, value.toLowerCase()),
      )
  })

  return (['style-removed', 'style-unsupported'] as const).flatMap((code) => {
    const found = [...featureLines[code]].sort(([, a], [, b]) => a - b)
    const list = found.slice(0, MAX_LISTED).map(([feature, line]) => `${feature} (line ${line})`)
    if (found.length > MAX_LISTED) list.push(`and ${found.length - MAX_LISTED} more`)
    return found[0]
      ? createDiagnostic(code, MESSAGE_FORMATTERS[code](list.join(', ')), { file, line: found[0][1] })
      : []
  })
}

/** Disables vertical scrolling in `declaration`, and returns whether it was requested. */
function stopVerticalScrolling(declaration: Declaration, property: string): boolean {
  if (!/^overflow(-[xy])?$/.test(property)) return false
  const [x = '', y = x] = declaration.value.split(/\s+/)
  if (!SCROLLING_OVERFLOW.test(x) && !SCROLLING_OVERFLOW.test(y)) return false
  // Once one axis scrolls, a browser lets the other scroll too unless it is hidden.
  if (property === 'overflow-x') declaration.prop = 'overflow'
  declaration.value = property === 'overflow-y' ? 'hidden' : `${x} hidden`
  return property !== 'overflow-x' && SCROLLING_OVERFLOW.test(y)
}

function findUnsupportedFeatures(property: string, value: string): string[] {
  if (property.startsWith('--')) return ['custom properties']
  if (Object.hasOwn(CARD_CSS.keywords, property))
    return CARD_CSS.keywords[property]?.includes(value) ? [] : [`${property}: ${value}`]
  if (!SUPPORTED_PROPERTY.test(property)) return [property]
  const strippedValue = value.replace(/url\([^)]*\)?|"[^"]*"|'[^']*'|#\w+/g, '')
  const units = Array.from(
    strippedValue.matchAll(/(?<![\w.])[\d.]+([a-z]+)\b/g),
    ([, unit]) => unit as string,
  )
  return [
    ...units.filter((unit) => !CARD_CSS.units.includes(unit)).map((unit) => `unit ${unit}`),
    ...(strippedValue.match(CARD_CSS.unsupportedValues) ?? []).map((part) => `value ${part}`),
  ]
}

export interface StylesheetUsage {
  /** Whether the component is the root of a card. */
  isCard: boolean
  /** Whether it is drawn by the card renderer. */
  inCard: boolean
}

export interface StylesheetInput {
  file: string
  /** The text of `file`, after Sass or Less. */
  css: string
  usage: StylesheetUsage
}

const MAX_IMPORTS = 200
const MAX_REPAIRS = 20
const ROOT_TAG = `${TAG_PREFIX}root`

/** Comments, strings and URLs are matched first, so that `//` inside them is not treated as a comment. */
const LINE_COMMENT =
  /\/\*[\s\S]*?(?:\*\/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|url\(\s*[^\s"')][^)\n]*\)?|(\/\/.*)/gi
const RELATIVE_URL = /\burl\(\s*(["']?)(?![\s"'/#]|[a-z][\w+.-]*:)([^"'()]+)\1\s*\)/gi

/** Scopes the selectors of `input.css`, and inlines its imports. */
export function compileStylesheet(sources: SourceReader, input: StylesheetInput): CompileResult {
  const { usage } = input
  const diagnostics: Diagnostic[] = []
  let importCount = 0
  const reportWarning = (message: string, file: string, line?: number) =>
    void diagnostics.push(createDiagnostic('style-invalid', message, { file, line }))

  function compileSheet(file: string, source: string, importStack: string[]): Root {
    const sheet = parseTolerantly(source, (message, line) => reportWarning(message, file, line))
    if (usage.inCard) diagnostics.push(...applyCardRules(sheet, file))
    sheet.walkComments((comment) => void comment.remove())
    sheet.walkDecls((declaration) => {
      declaration.value = declaration.value.replace(
        RELATIVE_URL,
        (_, __, url) => `url("/${resolveFromFile(file, url.trim())}")`,
      )
    })
    sheet.walkRules((rule) => {
      try {
        scopeSelector(rule, usage)
      } catch {
        reportWarning(
          `The selector ${rule.selector} cannot be parsed, so its rule is left out.`,
          file,
          rule.source?.start?.line,
        )
        rule.remove()
      }
    })
    const rules: AtRule[] = []
    sheet.walkAtRules('import', (rule) => void rules.push(rule))
    for (const rule of rules) rule.replaceWith(inlineImport(rule, file, [...importStack, file])?.nodes ?? [])
    return sheet
  }

  function inlineImport(rule: AtRule, from: string, importStack: string[]): Root | undefined {
    const specifier = rule.params
      .replace(/^url\(|\)$/g, '')
      .replace(/["']/g, '')
      .trim()
    const skipImport = (reason: string) =>
      reportWarning(`@import ${specifier} is left out. ${reason}`, from, rule.source?.start?.line)
    if (/^(https?:)?\/\//.test(specifier)) return skipImport('Only files of the project can be imported.')
    const file = resolveFromFile(from, /\.(wxss|css)$/.test(specifier) ? specifier : `${specifier}.wxss`)
    if (importStack.includes(file)) return skipImport('The file imports itself.')
    if (++importCount > MAX_IMPORTS) return skipImport(`A stylesheet may import ${MAX_IMPORTS} files in all.`)
    const source = sources.read(file)
    return typeof source === 'string' ? compileSheet(file, source, importStack) : skipImport(source.message)
  }

  return { code: compileSheet(input.file, input.css, []).toString(), diagnostics }
}

/** Removes unparsable parts of `source`, as a browser does, and preserves line numbers. */
function parseTolerantly(source: string, reportWarning: (message: string, line?: number) => void): Root {
  let css = source
    .replace(LINE_COMMENT, (token, comment) => (comment ? '' : token))
    // Icon fonts use the same private-use code point as `STYLE_SCOPE_PLACEHOLDER`.
    .replaceAll(STYLE_SCOPE_PLACEHOLDER, `\\${STYLE_SCOPE_PLACEHOLDER.charCodeAt(0).toString(16)} `)
  for (let repairCount = 0; repairCount < MAX_REPAIRS; repairCount++) {
    try {
      // Otherwise postcss reads any file that a sourceMappingURL comment names.
      return postcss.parse(css, { map: false })
    } catch (error) {
      if (!(error instanceof CssSyntaxError)) throw error
      reportWarning(
        `The WXSS has a syntax error, and the invalid part is skipped: ${error.reason}.`,
        error.line,
      )
      const offset = error.input?.offset ?? 0
      if (error.reason === 'Unclosed block') css += '}'
      else if (error.reason === 'Unclosed comment') css = css.slice(0, offset)
      else
        css =
          css.slice(0, offset) +
          css.slice(offset).replace(/^(\}|.[^;{}]*)/s, (removed) => removed.replace(/./g, ''))
    }
  }
  reportWarning(`The stylesheet has ${MAX_REPAIRS} syntax errors or more, and is skipped.`)
  return postcss.root()
}

/** The text of `node` with its class names scoped and its tags prefixed. */
function formatScopedSelector(node: SelectorNode, usage: StylesheetUsage): string {
  if (node.type === 'class') return `.${STYLE_SCOPE_PLACEHOLDER}${String(node).slice(1)}`
  // The parser classifies the `odd` of :nth-child(odd) as a tag.
  if (node.type === 'tag' && !/^:(nth-|lang|dir)/.test(node.parent?.parent?.value ?? ''))
    return node.value === 'page' ? ROOT_TAG : TAG_PREFIX + String(node)
  if (!('nodes' in node)) return String(node)
  // The parser's `replaceWith` takes time linear in the number of siblings, so the tree is not edited.
  const children = node.nodes.map((child) => formatScopedSelector(child, usage))
  if (node.type !== 'pseudo') return children.join(node.type === 'root' ? ',' : '')
  const parameters = children.length ? `(${children.join()})` : ''
  if (node.value !== ':host') return node.value + parameters
  return (usage.isCard ? ROOT_TAG : `.${STYLE_SCOPE_PLACEHOLDER}-host`) + (parameters && `:is${parameters}`)
}

function scopeSelector(rule: Rule, usage: StylesheetUsage) {
  if (rule.parent?.type === 'atrule' && /keyframes$/i.test(rule.parent.name)) return
  const root = selectorParser().astSync(rule.selector, { lossless: false })
  rule.selector =
    formatScopedSelector(root, usage) + ('trailingComma' in root && root.trailingComma ? ',' : '')
}
