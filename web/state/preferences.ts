import { LANGUAGE_TAGS, LANGUAGES, type Language, localize, toLanguage } from '../../protocol/i18n.ts'
import type { Device } from '../../protocol/wx/device.ts'
import { createStore } from './store.ts'

export interface Preferences {
  language: Language
  theme: Device['theme']
  streaming: 'on' | 'off'
  suggestions: 'on' | 'off'
}

export const STORAGE_PREFIX = 'mpsim.v1.'
const darkSchemeQuery = matchMedia('(prefers-color-scheme: dark)')

const readStoredValue = <Value extends string>(key: keyof Preferences, values: readonly Value[]) =>
  values.find((value) => value === localStorage.getItem(STORAGE_PREFIX + key))

const readPreferences = (): Preferences => ({
  language: readStoredValue('language', LANGUAGES) ?? toLanguage(navigator.language),
  theme: readStoredValue('theme', ['light', 'dark']) ?? (darkSchemeQuery.matches ? 'dark' : 'light'),
  streaming: readStoredValue('streaming', ['on', 'off']) ?? 'on',
  suggestions: readStoredValue('suggestions', ['on', 'off']) ?? 'on',
})

export const preferenceStore = createStore(readPreferences())

export function setPreference<Key extends keyof Preferences>(key: Key, value: Preferences[Key]): void {
  localStorage.setItem(STORAGE_PREFIX + key, value)
  preferenceStore.set(readPreferences())
}

/** Syncs the document's language and theme with the preferences, and the preferences with the system theme. */
export function applyPreferences(): void {
  const updateDocument = () => {
    const { language, theme } = preferenceStore.get()
    document.documentElement.lang = localize(LANGUAGE_TAGS, language)
    document.documentElement.dataset.theme = theme
  }
  updateDocument()
  preferenceStore.subscribe(updateDocument)
  darkSchemeQuery.addEventListener('change', () => preferenceStore.set(readPreferences()))
}
