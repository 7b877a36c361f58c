import { APP_OWNER } from '../../protocol/platform/entry-points.ts'
import { isLocalPath } from '../../protocol/wx/local-files.ts'
import type { Network } from '../device/network.ts'
import type { Asset } from '../store/store.ts'
import type { ConversationArchive } from './log/conversation-archive.ts'
import type { Runtime } from './runtime/runtime.ts'

export const DISPLAYABLE_TYPE_PATTERN = /^(image|font|video)\/[\w.+-]+$/

async function downloadAsset(url: string, network: Network): Promise<Asset | undefined> {
  const response = await network.fetch({ url }).catch(() => undefined)
  if (response?.status !== 200) return
  const [type = ''] = (response.headers['content-type'] ?? '').toLowerCase().split(';')
  // Object stores often serve images as octet streams, and a browser detects the raster format itself.
  if (type.endsWith('/octet-stream')) return { type: 'image/png', bytes: response.body }
  if (/^application\/(x-)?font/.test(type)) return { type: 'font/sfnt', bytes: response.body }
  return DISPLAYABLE_TYPE_PATTERN.test(type) ? { type, bytes: response.body } : undefined
}

/** Loads the images, fonts, videos and web pages that a conversation displays. */
export class AssetLoader {
  readonly #runtime: Runtime
  readonly #archive: ConversationArchive

  constructor(runtime: Runtime, archive: ConversationArchive) {
    this.#runtime = runtime
    this.#archive = archive
  }

  /** Caches the asset in the archive, so that a reopened chat looks the same offline. */
  async loadAsset(src: string): Promise<Asset | undefined> {
    const { files, project, network } = this.#runtime.context
    const path = this.#runtime.cloud.storage.getLocalPath(src) ?? src
    if (isLocalPath(path)) return files.readImageFile(path)
    const cached = this.#archive.getAsset(src)
    if (cached || project.absent) return cached
    const url = src.replace(/^\/\//, 'https://')
    const asset = /^https?:/i.test(url) ? await downloadAsset(url, network) : await project.readAsset(src)
    if (asset) this.#archive.saveAsset(src, asset)
    return asset
  }

  /** Replaces the cached copies of the project's `file`. Returns whether there were any. */
  replaceAsset(file: string, asset: Asset): boolean {
    const cachedSources = [file, `/${file}`].filter((src) => this.#archive.getAsset(src))
    for (const src of cachedSources) this.#archive.saveAsset(src, asset)
    return cachedSources.length > 0
  }

  /** Returns the HTML that a web-view's frame shows for `url`, or undefined if it cannot be loaded. */
  async loadWebPage(url: string): Promise<string | undefined> {
    const { network, log } = this.#runtime.context
    const { loadWebPage } = await import('../device/web-view/index.ts')
    const { html, diagnostics } = await loadWebPage(url, network)
    for (const diagnostic of diagnostics) log.addDiagnostic(APP_OWNER, diagnostic)
    return html
  }
}
