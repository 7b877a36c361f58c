import { getImageUrlKeys } from '../../../protocol/events/visibility.ts'
import { mapStrings } from '../../../protocol/json.ts'
import type { Conversation } from '../../conversation/conversation.ts'

/** Matches `url(` in a stylesheet and `src=` in the HTML of a rich-text. */
const IMAGE_REFERENCE = /(?:\burl\(|\bsrc=)\s{0,9}["']?([^"'()<>]{1,1024})/gi
const PROJECT_FILE = /^(?![a-z][a-z\d+.-]*:|\/\/).{1,1024}\.[a-z\d]{3,5}$/i

export const isProjectFile = (src: string): boolean => PROJECT_FILE.test(src)

/**
 * Loads each project image that `conversation` displays into its assets. A browser has already requested the images
 * that it rendered, but a terminal chat has not. Nothing is fetched from the network.
 */
export async function cacheImages(conversation: Conversation): Promise<void> {
  const { project, paints, events } = conversation
  const sources = new Set<string>()
  mapStrings([project.icon, paints, events.filter(getImageUrlKeys)], (text) => {
    const references = [...text.matchAll(IMAGE_REFERENCE)].map(([, src = '']) => src.trim())
    for (const src of [text, ...references]) if (isProjectFile(src)) sources.add(src)
    return text
  })
  for (const src of sources) await conversation.assets.loadAsset(src)
}
