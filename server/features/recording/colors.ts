/// <reference path="./color-names.d.ts" />
import colorNames from 'less/lib/less/data/colors.js'
import { type Container, parse, type Root } from 'postcss'
import { isObject } from '../../../protocol/json.ts'
import type { PaintElement, PaintNode, SurfaceTree } from '../../../protocol/view/paint.ts'
import type { Screen } from '../../../protocol/view/screen.ts'
import { type ResolvedNode, resolveNodeTree } from '../../../protocol/view/surface-text.ts'

const COLOR_FUNCTION = /(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch))\((?:[^()]|\([^()]*\))*\)/
/** Strings and URLs are matched whole, so that no word inside them is taken for a color. */
const TOKEN = new RegExp(`"[^"]*"|'[^']*'|url\\([^)]*\\)|${COLOR_FUNCTION.source}|#?[\\w-]+`, 'gi')
const COLOR_LITERAL = new RegExp(
  `^(?:#[\\da-f]{3,8}|currentcolor|transparent|${COLOR_FUNCTION.source})$`,
  'i',
)
const TRANSPARENT =
  /^(?:transparent|#[\da-f]{3}0|#[\da-f]{6}00|\w+\((?:(?:[^,]*,){3}|[^/]*\/)\s*(?:0*\.)?0+%?\s*\))$/i
const PROPERTY_WITH_COLOR = /^--|color|background|border|outline|shadow|fill|stroke|decoration|rule/i
/** A transparent value of these hides text or a shape. A custom property can be used in any of them. */
const FOREGROUND_PROPERTY = /^(?:--.*|color|-webkit-text-fill-color|fill)$/i
const COLOR_KEY = /colou?r$/i
const MARKUP_COLOR = /\s(?:fill|stroke|(?:stop-|flood-|bg)?color)=(?:"([^"]*)"|'([^']*)')/gi
const MARKUP_STYLE = /\sstyle=(?:"([^"]*)"|'([^']*)')/gi

const isColor = (token: string) => COLOR_LITERAL.test(token) || Object.hasOwn(colorNames, token.toLowerCase())

function parseCss(css: string): Root | undefined {
  try {
    return parse(css, { map: false })
  } catch {
    return undefined
  }
}

const collapseWhitespace = (text: string) => text.replace(/\s+/g, ' ').trim()

/** Returns `value` with `<color>` for each color, or nothing if the declaration sets only a visible color. */
function stripDeclaration(property: string, value: string): string | undefined {
  if (!PROPERTY_WITH_COLOR.test(property)) return value
  const hidesContent = (color: string) => FOREGROUND_PROPERTY.test(property) && TRANSPARENT.test(color)
  const stripped = value.replace(TOKEN, (token) =>
    isColor(token) && !hidesContent(token) ? '<color>' : token,
  )
  const setsOnlyColor = stripped === '<color>' || (COLOR_KEY.test(property) && !property.startsWith('--'))
  return setsOnlyColor && !hidesContent(value) ? undefined : stripped
}

function listStatements(container: Container): string[] {
  return (container.nodes ?? []).flatMap((node) => {
    if (node.type === 'comment') return []
    if (node.type === 'decl') {
      const value = stripDeclaration(node.prop, collapseWhitespace(node.value))
      return value === undefined ? [] : `${node.prop}: ${value}${node.important ? ' !important' : ''}`
    }
    const prelude = node.type === 'rule' ? node.selectors.join(', ') : `@${node.name} ${node.params}`
    if (!node.nodes) return collapseWhitespace(prelude)
    const body = listStatements(node).join('; ')
    return body ? `${collapseWhitespace(prelude)} { ${body} }` : []
  })
}

/** The rules of a stylesheet, or the declarations of a `style` attribute, without colors, comments and formatting. */
export function stripCssColors(css: string): string[] {
  const root = parseCss(css)
  return root ? listStatements(root) : [css]
}

/** For an SVG file, and the HTML of a `rich-text`. */
export const stripMarkupColors = (markup: string): string =>
  markup
    .replace(/<!--.*?-->/gs, '')
    .replace(MARKUP_COLOR, (attribute, double, single) =>
      isColor(double ?? single) && !TRANSPARENT.test(double ?? single) ? '' : attribute,
    )
    .replace(MARKUP_STYLE, (_, double, single) => {
      const style = stripCssColors(double ?? single).join('; ')
      return style && ` style="${style}"`
    })

/** Removes fields such as `confirmColor` and `indicator-color`, and the colors in `style` fields, at any depth. */
export function stripFieldColors(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(stripFieldColors)
  if (!isObject(value)) return value
  const entries = Object.entries(value).flatMap(([key, field]) => {
    if (typeof field !== 'string') return [[key, stripFieldColors(field)]]
    if (COLOR_KEY.test(key) && isColor(field) && !TRANSPARENT.test(field)) return []
    if (key === 'nodes') return [[key, stripMarkupColors(field)]]
    const stripped = /style$/i.test(key) ? stripCssColors(field).join('; ') : field
    return stripped || !/style$/i.test(key) ? [[key, stripped]] : []
  })
  return entries.length ? Object.fromEntries(entries) : undefined
}

export const stripNodeColors = (node: PaintNode): unknown => ('text' in node ? node : stripFieldColors(node))

export const stripScreenColors = (screen?: Screen): unknown =>
  screen && {
    ...screen,
    pages: screen.pages.map(({ background: _, textStyle: __, navigationBar, ...page }) => ({
      ...page,
      navigationBar: navigationBar && { ...navigationBar, background: undefined },
    })),
    tabBar: screen.tabBar && { selected: screen.tabBar.selected, tabs: screen.tabBar.tabs },
  }

/** Returns `#rrggbb` for an opaque hexadecimal, `rgb()` or named color, and any other value unchanged. */
function normalizeColor(value: string): string {
  const color = value.toLowerCase().replace(/\s+/g, '')
  if (Object.hasOwn(colorNames, color)) return colorNames[color] as string
  if (/^#\w{3}$/.test(color)) return color.replace(/\w/g, '$&$&')
  const channels = /^rgba?\((\d+),(\d+),(\d+)(?:,1)?\)$/.exec(color)?.slice(1)
  return channels ? `#${Buffer.from(channels.map(Number)).toString('hex')}` : color
}

interface Colors {
  foreground?: string
  background?: string
}

function readColors(container?: Container): Colors {
  const colors: Colors = {}
  container?.walkDecls(/^(color|background(-color|-image)?)$/, ({ prop, value }) => {
    if (prop === 'color') colors.foreground = normalizeColor(value)
    else if (value !== 'none' && !TRANSPARENT.test(value)) colors.background = normalizeColor(value)
  })
  return colors
}

/** Lists the top-level rules whose selectors have only tags and classes, in ascending specificity. */
function listColorRules(styles: readonly string[]) {
  const rules = styles.flatMap((css) => parseCss(css)?.nodes.filter((node) => node.type === 'rule') ?? [])
  return rules
    .flatMap((rule) =>
      rule.selectors
        .filter((selector) => /^[\w\s.>-]+$/.test(selector))
        .map((selector) => ({
          compounds: selector.split(/[\s>]+/).map((compound) => compound.split(/(?=\.)/)),
          specificity: selector.split('.').length,
          colors: readColors(rule),
        })),
    )
    .filter(({ colors }) => colors.foreground || colors.background)
    .sort((a, b) => a.specificity - b.specificity)
}

/** Lists the texts whose color equals their background's, which is white unless a rule sets it. */
export function findInvisibleTexts(surfaceTree: SurfaceTree): string[] {
  const rules = listColorRules(surfaceTree.styles)
  function visitNode({ node, children }: ResolvedNode, inherited: Colors, ancestorNames: string[]): string[] {
    if ('text' in node)
      return inherited.foreground === inherited.background && node.text.trim() ? [node.text] : []
    const names = listSelectorNames(node)
    const matching = rules.filter(({ compounds }) =>
      compounds.every((compound, index) =>
        compound.every((name) => (index === compounds.length - 1 ? names : ancestorNames).includes(name)),
      ),
    )
    const inline = readColors(node.style ? parseCss(node.style) : undefined)
    const colors: Colors = Object.assign({ ...inherited }, ...matching.map((rule) => rule.colors), inline)
    return children.flatMap((child) => visitNode(child, colors, [...ancestorNames, ...names]))
  }
  const tree = resolveNodeTree(surfaceTree)
  return tree ? visitNode(tree, { background: '#ffffff' }, []) : []
}

const listSelectorNames = (node: PaintElement) => [
  `wx-${node.tag}`,
  ...(node.class?.split(' ') ?? []).map((name) => `.${name}`),
]
