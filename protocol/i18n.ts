export const LANGUAGES = ['zh', 'en'] as const

export type Language = (typeof LANGUAGES)[number]

/** One message in every language: strings, or functions that format their parameters. */
export type Translation<Message = string> = Record<Language, Message>

/** A string from the project, or the device's own text. Events store it in this form. */
export type LocalizedText = string | Translation

/**
 * A translation, or a nested group of them. It is `never` where a language is missing, or where the languages
 * declare different parameters. The linter reports a parameter that one language leaves unused.
 */
export type Catalog<Node> = Node extends Translation
  ? Node
  : Node extends { en(...args: infer English): string; zh(...args: infer Chinese): string }
    ? [English, Chinese] extends [Chinese, English]
      ? Node
      : never
    : Node extends string | ((...args: never) => unknown)
      ? never
      : { [Key in keyof Node]: Catalog<Node[Key]> }

/** `Node` with each translation replaced by its message in one language. */
export type Localized<Node> = Node extends string
  ? string
  : Node extends Translation<unknown>
    ? Node['en']
    : { [Key in keyof Node]: Localized<Node[Key]> }

/** Type-checks `catalog`, and returns it unchanged. */
export const defineTranslations = <Node>(catalog: Node & NoInfer<Catalog<Node>>): Node => catalog

/** Converts a locale such as `zh_CN` or `en-US`. Every locale that is not Chinese gives English. */
export const toLanguage = (locale: string): Language => (locale.startsWith('zh') ? 'zh' : 'en')

/** The values of HTML's `lang` attribute. */
export const LANGUAGE_TAGS: Translation = { en: 'en', zh: 'zh-CN' }

/** Resolves a translation, or all those of a catalog, for `locale`. A plain string is returned unchanged. */
export function localize<Node extends string | object>(node: Node, locale: string): Localized<Node>
export function localize(node: string | object, locale: string): unknown {
  if (typeof node === 'string') return node
  if ('en' in node && 'zh' in node) return node[toLanguage(locale)]
  return Object.fromEntries(Object.entries(node).map(([key, child]) => [key, localize(child, locale)]))
}

/** Formats an English count, such as `2 files`. `noun` must have a regular plural. */
export const formatCount = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`
