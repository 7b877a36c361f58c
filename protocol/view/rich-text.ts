import { SURFACE_LIMITS } from './paint.ts'

const INLINE_TAG_NAMES =
  'a abbr b bdi bdo big cite code del em font i img ins label mark q rt ruby s small span strong sub sup td th tt u'
const BLOCK_TAG_NAMES = `address article aside blockquote br caption center col colgroup dd dir div dl dt fieldset footer h1 h2 h3
  h4 h5 h6 header hr legend li nav ol p pre section table tbody tfoot thead tr ul`
const VOID_TAGS = ['br', 'col', 'hr', 'img']

const BLOCK_TAGS = new Set(BLOCK_TAG_NAMES.split(/\s+/))

/** The tags that `rich-text` renders. As on a device, any other element is dropped with its descendants. */
export const RICH_TEXT_TAGS = new Set([...INLINE_TAG_NAMES.split(' '), ...BLOCK_TAGS])

/** None of these loads or runs anything. `class`, `style` and `src` are rewritten, and all others are dropped. */
export const RICH_TEXT_ATTRIBUTES = new Set('alt colspan dir height rowspan span start type width'.split(' '))

/** Serializes `nodes`, a markup string or an array, to HTML. Entities in a text node are kept, as on a device. */
export function serializeRichText(nodes: unknown, depth = 0): string {
  if (typeof nodes === 'string' && depth === 0) return nodes
  if (!Array.isArray(nodes) || depth > SURFACE_LIMITS.depth) return ''
  const parts = nodes.map((node) => {
    const { type, text, name, attrs, children } = Object(node)
    if (type === 'text') return String(text ?? '').replaceAll('<', '&lt;')
    const tag = String(name).toLowerCase()
    if (!RICH_TEXT_TAGS.has(tag)) return ''
    const attributes = Object.entries(Object(attrs))
      .filter(([key]) => /^\w+$/.test(key))
      .map(([key, value]) => ` ${key}="${String(value).replaceAll('"', '&quot;').replaceAll('>', '&gt;')}"`)
    return `<${tag}${attributes.join('')}>${VOID_TAGS.includes(tag) ? '' : `${serializeRichText(children, depth + 1)}</${tag}>`}`
  })
  return parts.join('')
}

const MARKUP_PATTERN =
  /<!--[\s\S]*?(?:-->|$)|<(script|style|title)\b[\s\S]*?(?:<\/\1>|$)|<\/?([a-z]\w*)[^>]*>?/gi

/** Returns the text of `nodes`, one line per block, with entities still encoded. Not safe for rendering. */
export const stripRichTextMarkup = (nodes: unknown): string =>
  serializeRichText(nodes)
    .replace(/\s+/g, ' ')
    .replace(MARKUP_PATTERN, (_, _dropped, tag = '') => {
      if (/^t[dh]$/i.test(tag)) return ' '
      return BLOCK_TAGS.has(tag.toLowerCase()) ? '\n' : ''
    })
