import type * as z from 'zod/mini'
import type { apiCallSchema, apiResultSchema, cardChoiceSchema, pageLinkSchema } from './value-schemas.ts'

export type ApiCall = z.infer<typeof apiCallSchema>
export type ApiResult = z.infer<typeof apiResultSchema>
export type TextContent = ApiResult['content'][number]
export type PageLink = z.infer<typeof pageLinkSchema>
export type CardChoice = z.infer<typeof cardChoiceSchema>
export type ListTrim = CardChoice['trims'][number]

/** Whether a successful result always shows its card, or the model decides, as on the platform. */
export const CARD_POLICIES = ['always', 'model'] as const

export type CardPolicy = (typeof CARD_POLICIES)[number]

function trimListAtPath(value: unknown, [key, ...rest]: string[], kept: number[]): unknown {
  if (key === undefined) return Array.isArray(value) ? kept.map((index) => value[index]) : value
  return { ...Object(value), [key]: trimListAtPath(Object(value)[key], rest, kept) }
}

export const applyListTrims = <Data>(data: Data, trims: ListTrim[]): Data =>
  trims.reduce((rest, { path, kept }) => trimListAtPath(rest, path, kept) as Data, data)

/** Models and Markdown parsers both drop or add a leading slash, and encode or decode a path. */
function normalizeLinkPath(path: string): string {
  return path.replace(/^\//, '').replace(/(%[\da-f]{2})+/gi, (encoded) => {
    try {
      return decodeURIComponent(encoded)
    } catch {
      return encoded
    }
  })
}

/** Finds the `page-link` for a Markdown link's `target`. A path that no result returned is not a link. */
export function findPageLink(links: ReadonlyMap<string, string>, target: string): PageLink | undefined {
  const exact = links.get(target)
  if (exact !== undefined) return { path: target, text: exact }
  const normalizedTarget = normalizeLinkPath(target)
  for (const [path, text] of links) if (normalizeLinkPath(path) === normalizedTarget) return { path, text }
  return undefined
}

export const MARKDOWN_LINK = /(\[[^[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*\))/

/** Returns the text of a `MARKDOWN_LINK` match, and the `page-link` for its target. */
export function parseMarkdownLink(markdown: string, links: ReadonlyMap<string, string>) {
  const [words = '', target = ''] = markdown.slice(1, -1).split('](')
  return { words, link: findPageLink(links, target.trim().replace(/^<(.*)>$/, '$1')) }
}

export const findPageLinks = (reply: string, links: ReadonlyMap<string, string>): PageLink[] =>
  reply
    .split(MARKDOWN_LINK)
    .flatMap((part, index) => (index % 2 && parseMarkdownLink(part, links).link) || [])

/** WeChat's label for a page link, which is the same in every language. */
export const formatPageLinkLabel = (miniProgram: string, { text }: PageLink): string =>
  `#小程序：${miniProgram}${text && `/${text}`}`

/** The value of `handoff` when it is a function, which cannot leave its realm. */
export const DEFERRED_HANDOFF = 'function'

/** The part of a result that a card or a handoff function receives. */
export const toComponentResult = (
  { isError, content, structuredContent, _meta }: ApiResult,
  choice?: CardChoice,
): ApiResult => ({
  isError,
  content,
  structuredContent: applyListTrims(structuredContent, choice?.trims ?? []),
  _meta,
})

export const createTextResult = (text: string): ApiResult => ({
  isError: false,
  content: [{ type: 'text', text }],
})

export const createErrorResult = (text: string): ApiResult => ({ ...createTextResult(text), isError: true })

export const joinTextContent = (content: TextContent[]): string =>
  content.map((block) => block.text).join('\n')
