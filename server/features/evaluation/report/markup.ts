/** Escaped HTML or XML. Only `markup` and `createTrustedMarkup` create one. */
export interface Markup {
  readonly source: string
}

export type MarkupContent = Markup | string | number | undefined | false | MarkupContent[]

/** XML 1.0 cannot hold these, even as references. With the `u` flag, only a lone surrogate matches. */
const INVALID_XML_CHARACTER = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu

function serializeContent(content: MarkupContent): string {
  if (content === undefined || content === false) return ''
  if (Array.isArray(content)) return content.map(serializeContent).join('')
  if (typeof content === 'object') return content.source
  // A parser would turn a bare tab or line break in an attribute into a space.
  return String(content)
    .replace(INVALID_XML_CHARACTER, '\ufffd')
    .replace(/[&<>"'\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`)
}

/** A template tag that escapes every value that is not already `Markup`. */
export const markup = (parts: TemplateStringsArray, ...values: MarkupContent[]): Markup => ({
  source: parts.map((part, index) => part + serializeContent(values[index])).join(''),
})

/** Skips escaping. Only for mpsim's stylesheet, since character references are not decoded in `style`. */
export const createTrustedMarkup = (source: string): Markup => ({ source })
