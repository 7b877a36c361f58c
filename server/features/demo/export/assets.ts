import { unescape as percentDecoded } from 'node:querystring'
import { getImageUrlKeys } from '../../../../protocol/events/visibility.ts'
import type { Storyboard } from '../../../../protocol/features/demo/storyboard.ts'
import type { Recording } from '../../../../protocol/features/recording/recording.ts'
import { isObject } from '../../../../protocol/json.ts'
import { DISPLAYABLE_TYPE_PATTERN } from '../../../conversation/asset-loader.ts'
import { isStyleKey } from '../storyboard/visible-nodes.ts'

export type DemoAsset = Omit<Recording['assets'][number], 'src'>

/** The keys whose values are URLs in a paint. */
const PAINT_URL_KEYS = ['src', 'poster', 'iconPath']

export const CSS_URL_PATTERN = /\burl\(\s*(?:"([^"]*)"|'([^']*)'|([^)]*))\s*\)/gi

export function parseDataUrlAsset(src: string): DemoAsset | undefined {
  const [head, type = '', parameters = ''] = /^data:([^;,]*)([^,]*),/i.exec(src) ?? []
  if (!head) return
  const body = percentDecoded(src.slice(head.length))
  const bytes = Buffer.from(body, /;base64$/i.test(parameters) ? 'base64' : 'utf8')
  return {
    type: /^application\/|^$/i.test(type) ? 'font/sfnt' : type.toLowerCase(),
    base64: bytes.toString('base64'),
  }
}

export const toDataUrl = ({ type, base64 }: DemoAsset): string => `data:${type};base64,${base64}`

/**
 * Replaces each URL in `storyboard` with a name such as `asset-1`, since a URL can contain a token. A name whose
 * asset was not recorded is in `missingNames`.
 */
export function extractAssets(storyboard: Storyboard, recorded: Recording['assets']) {
  const recordedBySource = new Map(recorded.map((asset) => [asset.src, asset]))
  const namesBySource = new Map<string, string>()
  const assets = new Map<string, DemoAsset>()
  const missingNames = new Set<string>()

  function registerAsset(url: string): string {
    const src = url.trim()
    if (!src || src.startsWith('#')) return src
    if (!namesBySource.has(src)) {
      const name = `asset-${namesBySource.size + 1}`
      const asset = recordedBySource.get(src) ?? parseDataUrlAsset(src)
      namesBySource.set(src, name)
      if (asset && DISPLAYABLE_TYPE_PATTERN.test(asset.type)) assets.set(name, asset)
      else if (!/^\d+$/.test(src)) missingNames.add(name)
    }
    return namesBySource.get(src) as string
  }

  function replaceUrls<Value>(value: Value, urlKeys: string[], key = ''): Value {
    if (typeof value === 'string') {
      if (urlKeys.includes(key)) return registerAsset(value) as Value
      if (!isStyleKey(key) && key !== 'styles') return value
      return value.replace(
        CSS_URL_PATTERN,
        (_, ...groups) => `url(${registerAsset(groups[0] ?? groups[1] ?? groups[2])})`,
      ) as Value
    }
    if (Array.isArray(value)) {
      const isImage = (childKey: number) => key === 'commands' && value[0] === 'drawImage' && childKey === 1
      return value.map((item, childKey) =>
        replaceUrls(item, urlKeys, isImage(childKey) ? 'src' : key),
      ) as Value
    }
    if (!isObject(value)) return value
    return Object.fromEntries(
      Object.entries(value).map(([childKey, child]) => [childKey, replaceUrls(child, urlKeys, childKey)]),
    ) as Value
  }

  const project = replaceUrls(storyboard.project, ['icon'])
  const frames = storyboard.frames.map((frame) => ({
    ...frame,
    events: frame.events.map((event) =>
      replaceUrls(event, event.type === 'user' ? ['path'] : (getImageUrlKeys(event) ?? [])),
    ),
    paints: replaceUrls(frame.paints, PAINT_URL_KEYS),
  }))
  return { storyboard: { ...storyboard, project, frames }, assets, missingNames }
}
