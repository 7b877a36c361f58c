import { GUEST_PATH, PAGE_KEY } from '../../protocol/wire.ts'

const STORAGE_KEY = 'mpsim.v1.page-key'

/** Moves the key that the sign-in redirect put in the URL's fragment into this origin's storage. */
export function savePageKey(): void {
  const key = new URLSearchParams(location.hash.slice(1)).get(PAGE_KEY)
  if (!key) return
  localStorage.setItem(STORAGE_KEY, key)
  history.replaceState(null, '', location.pathname + location.search)
}

export const getPageKey = (): string => localStorage.getItem(STORAGE_KEY) ?? ''

/** Affects rendering only. The server enforces what a guest can access. */
export const isGuest = location.pathname === GUEST_PATH
