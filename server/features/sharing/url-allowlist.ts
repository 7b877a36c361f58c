import { getImageUrlKeys, type PublicEvent } from '../../../protocol/events/visibility.ts'
import type { Paint } from '../../../protocol/view/paint.ts'
import type { ServerMessage } from '../../../protocol/wire.ts'
import { isLocalPath } from '../../../protocol/wx/local-files.ts'

/** A URL within a stylesheet, or within the HTML of a rich-text. */
const EMBEDDED_URL_PATTERN = /(?:url\(|\bsrc\s*=)\s*(?:"([^"]*)"|'([^']*)'|([^\s"')>]+))/gi

/**
 * The URLs that the project has displayed to a guest. mpsim loads no others for the guest, who could otherwise
 * browse the project's images and, with the network on, the owner's network.
 */
export class GuestUrlAllowlist {
  readonly #assets = new Set<string>()
  readonly #origins = new Set<string>()

  hasAsset(src: string): boolean {
    return isLocalPath(src) || this.#assets.has(src)
  }

  /** Compares origins, since a web-view's page may link to others of its site. */
  hasWebPage(url: string): boolean {
    return this.#origins.has(URL.parse(url)?.origin ?? '')
  }

  addMessageUrls(message: ServerMessage<PublicEvent>): void {
    if ('project' in message) this.#collectUrls(message.project.icon)
    if ('events' in message) this.#collectUrls(message.events.filter(getImageUrlKeys))
    if (message.type === 'hello') for (const paint of message.paints) this.#addPaintUrls(paint)
    if (message.type === 'paint') this.#addPaintUrls(message.paint)
    if (message.type === 'layout') this.#collectUrls(message.question)
  }

  #addPaintUrls({ nodes, styles }: Paint): void {
    this.#collectUrls(styles)
    for (const node of nodes) {
      if (!('tag' in node)) continue
      this.#collectUrls([node.style, node.attrs])
      const page = node.tag === 'web-view' && URL.parse(String(node.attrs?.src))
      if (page) this.#origins.add(page.origin)
    }
  }

  #collectUrls(value: unknown): void {
    if (typeof value === 'string' && /[./]/.test(value) && !value.startsWith('data:')) {
      this.#assets.add(value)
      for (const [, double, single, bare] of value.matchAll(EMBEDDED_URL_PATTERN)) {
        const src = (double ?? single ?? bare) as string
        this.#assets.add(src).add(src.replaceAll('&amp;', '&'))
      }
    }
    if (typeof value !== 'object' || !value) return
    // `value` fields contain the guest's input.
    for (const [key, child] of Object.entries(value)) if (key !== 'value') this.#collectUrls(child)
  }
}
