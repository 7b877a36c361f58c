import { getAssetUrl as servedUrl } from '../../protocol/wire.ts'
import { chatStore } from './chat.ts'

/** Returns a function that resolves an image `src` from project code to a browser URL. */
export function useImageUrl(): (src: string) => string {
  const conversation = chatStore.use('conversation')
  return (src) => (/^data:image\//i.test(src) ? src : resolveAssetUrl(conversation, src))
}

/** Fails to load at once, without a request. */
const EMPTY_DATA_URL = 'data:,'

let embeddedAssets: Map<string, string> | undefined

/** For an exported page, which has no server and embeds `assets` as data URLs. */
export function setEmbeddedAssets(assets: Record<string, string>): void {
  embeddedAssets = new Map(Object.entries(assets))
}

/** `editedAt` busts the browser's cache after a file is edited. */
export function resolveAssetUrl(conversation: string, src: string, editedAt?: number): string {
  if (embeddedAssets) return embeddedAssets.get(src) ?? EMPTY_DATA_URL
  return servedUrl(conversation, src) + (editedAt ? `&edited=${editedAt}` : '')
}
