/**
 * The scene value and form of each entry kind. Where the specification gives two scene values, this is the first.
 */
export const ENTRY_SCENES = {
  home: { scene: 1001, form: 'full' },
  related: { scene: 1442, form: 'full' },
  account: { scene: 1435, form: 'full' },
  /** Not published. In June 2026, text links had the values that account cards have now. */
  link: { scene: 1435, form: 'full' },
  /** The value that DevTools is reported to use. */
  handoff: { scene: 1454, form: 'full' },
  detail: { scene: 1433, form: 'half-screen' },
  agreement: { scene: 1433, form: 'half-screen' },
} as const

export type EntryKind = keyof typeof ENTRY_SCENES

/** What a user can tap to enter the Mini Program. */
export type EntryPoint =
  /** `path` selects the page, like a shared link or a QR code. */
  | { kind: 'home'; path?: string }
  | { kind: 'related'; card: string }
  /** A handoff card or an account card. */
  | { kind: 'entry'; entry: string }
  | { kind: 'link' | 'agreement'; path: string }

/** A user action on the controls around a page. `agent` is the capsule's button that opens the chat. */
export type NavigationAction = { action: 'back' | 'close' | 'agent' } | { action: 'tab'; index: number }

/** The owner id for Mini Program code that runs outside any page. */
export const APP_OWNER = 'app'

export const isPageSurface = (surface: string): boolean => surface.startsWith('page-')
