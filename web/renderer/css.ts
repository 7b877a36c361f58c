import type { Device } from '../../protocol/wx/device.ts'

/** An expanded card is a card in its half-screen form: the same engine draws it, and it scrolls. */
export type SurfaceKind = 'card' | 'expanded-card' | 'page'

export type Insets = Partial<Record<'top' | 'bottom', number>>

export interface CssContext {
  kind?: SurfaceKind
  /** How far the phone's notch and home bar reach into the surface. */
  safeArea?: Insets
  theme: Device['theme']
  screenWidth: number
  assetUrl(src: string): string
}

const STRING = String.raw`"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`
const URL_CALL = String.raw`\burl\(\s*(${STRING}|[^)]*)\s*\)?`
const COMMENT = String.raw`/\*[^]*?(?:\*/|$)`

/** Comments, strings and URLs are matched only so that the punctuation inside them is passed over. */
const BOUNDARY = new RegExp(String.raw`${COMMENT}|${URL_CALL}|${STRING}|\\[^]|[{};]|$`, 'gi')
const VALUE_PART = new RegExp(
  String.raw`${URL_CALL}|${STRING}|(?<![\w.#])(\d+(?:\.\d+)?|\.\d+)rpx\b|\b(?:env|constant)\(\s*safe-area-inset-(\w+)\s*(?:,(?:[^()]|\([^()]*\))*)?\)`,
  'gi',
)

const disableScrolling = (value: string): string => value.replace(/\b(auto|scroll|overlay)\b/gi, 'hidden')

/** Declarations that the card engine reads differently from a browser. */
const DECLARATIONS: [property: RegExp, rewrite: (value: string, declaration: string) => string][] = [
  [/^(-webkit-)?(animation|transition)/, () => ''],
  [/^overflow-(y|block)$/, (value) => `overflow-y:${disableScrolling(value)}`],
  [
    /^overflow(-x)?$/,
    (value, original) => (disableScrolling(value) === value ? original : `${original};overflow-y:hidden`),
  ],
  [
    /^text-overflow$/,
    (value, original) => (value.includes('ellipsis') ? `${original};overflow:hidden` : original),
  ],
  [
    /^-wx-line-clamp$/,
    (value) => `display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:${value};overflow:hidden`,
  ],
]

function adaptValue(value: string, { screenWidth, safeArea, assetUrl }: CssContext): string {
  return value.replace(VALUE_PART, (part, url?: string, rpx?: string, side?: string) => {
    if (side) return `${safeArea?.[side.toLowerCase() as keyof Insets] ?? 0}px`
    if (rpx) return `${Number(((Number(rpx) * screenWidth) / 750).toFixed(4))}px`
    if (url === undefined) return part
    const src = url.trim().replace(/^["']|["']$/g, '')
    return /^(data:|#|$)/i.test(src) ? part : `url(${JSON.stringify(assetUrl(src))})`
  })
}

/** The phone's theme decides, since not every browser lets an iframe have its own `prefers-color-scheme`. */
function adaptAtRule(prelude: string, context: CssContext): string {
  return adaptValue(prelude, context).replace(/\(\s*prefers-color-scheme\s*:\s*(\w+)\s*\)/gi, (_, theme) =>
    theme.toLowerCase() === context.theme ? '(min-width:0)' : '(max-width:0)',
  )
}

/** The body stands for `page`, as on a device, so that its background fills the screen. */
const adaptSelector = (selector: string): string => selector.replace(/(?<![\w.#-])wx-root(?![\w-])/g, 'body')

function adaptDeclaration(declaration: string, context: CssContext): string {
  const adapted = adaptValue(declaration, context)
  if (context.kind === 'page') return adapted
  const colon = adapted.indexOf(':')
  const property = adapted.slice(0, colon).trim().toLowerCase()
  const rewrite = DECLARATIONS.find(([pattern]) => pattern.test(property))?.[1]
  return rewrite ? rewrite(adapted.slice(colon + 1).trim(), adapted) : adapted
}

/** Turns WXSS, a whole sheet or an inline style, into the CSS that draws it as its kind of surface would. */
export function adaptCss(css: string, context: CssContext): string {
  let output = ''
  let statement = ''
  let position = 0
  for (const { 0: token, index } of css.matchAll(BOUNDARY)) {
    statement += css.slice(position, index)
    position = index + token.length
    if (token.length > 1 || /["']/.test(token)) {
      if (!token.startsWith('/*')) statement += token
      continue
    }
    if (token !== '{') output += adaptDeclaration(statement, context)
    else if (statement.trimStart().startsWith('@')) output += adaptAtRule(statement, context)
    else output += context.kind === 'page' ? adaptSelector(statement) : statement
    output += token
    statement = ''
  }
  return output
}
