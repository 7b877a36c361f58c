import { type Catalog, type Localized, type LocalizedText, localize } from '../../protocol/i18n.ts'
import { preferenceStore } from '../state/preferences.ts'

/**
 * Creates a hook that returns `catalog` in the selected language. Each lazily loaded feature has its own catalog,
 * which keeps its text out of the first screen.
 */
export function createTranslationHook<Node extends object>(catalog: Node & NoInfer<Catalog<Node>>) {
  const localized = { en: localize<Node>(catalog, 'en'), zh: localize<Node>(catalog, 'zh') }
  return (): Localized<Node> => localized[preferenceStore.use('language')]
}

/** Returns a function that resolves text from the server, such as a dialog's, in the selected language. */
export function useLocalizer(): (text?: LocalizedText) => string {
  const language = preferenceStore.use('language')
  return (text = '') => localize(text, language)
}
