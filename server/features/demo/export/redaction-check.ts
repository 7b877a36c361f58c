import { gunzipSync } from 'node:zlib'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import {
  DEMO_ELEMENT_ID,
  type DemoData,
  type Storyboard,
} from '../../../../protocol/features/demo/storyboard.ts'
import { parseDataUrlAsset } from './assets.ts'
import type { CodeRedaction } from './code-redaction.ts'
import { mapStrings } from './css.ts'

/** The keys whose values are displayed as text, where even a common word is an occurrence. */
const TEXT_KEY = /^(text|title|content|placeholder|label|badge|zh|en)$/
/** In compressed image data, a shorter sequence of bytes occurs by chance. */
const MIN_BINARY_TERM_BYTES = 6
/** Metadata is a run of printable characters, which compressed data rarely has. */
const PRINTABLE_RUN = /[ -~]{16,}/g
const BASE64_DATA_URL = /data:[^,\s"]*;base64,[\w+/=]*/gi

function searchAsset(url: string, code: CodeRedaction): void {
  const { type = '', base64 = '' } = parseDataUrlAsset(url) ?? {}
  const bytes = Buffer.from(base64, 'base64')
  const asset = { type, byteCount: bytes.length }
  if (type.includes('svg')) {
    const svg = bytes.toString()
    for (const [nested] of svg.matchAll(BASE64_DATA_URL)) searchAsset(nested, code)
    const [occurrence] = code.findOccurrences(svg.replace(BASE64_DATA_URL, ''))
    if (occurrence) throw new MpsimError('redaction-failed-in-asset', { term: occurrence.term, ...asset })
    return
  }
  // Without its NUL bytes, ASCII in UTF-16 is ASCII.
  const text = bytes.toString('latin1').replaceAll('\0', '').toLowerCase()
  const printable = text.match(PRINTABLE_RUN)?.filter((run) => /[a-z]{3} [a-z]{2}/.test(run)) ?? []
  const unredactedTerm =
    code.findOccurrences(printable.join('\n'))[0]?.term ??
    code.redaction.terms.find((term) => {
      const encoded = Buffer.from(term).toString('latin1').toLowerCase()
      return encoded.length >= MIN_BINARY_TERM_BYTES && text.includes(encoded)
    })
  if (unredactedTerm) throw new MpsimError('redaction-failed-in-asset', { term: unredactedTerm, ...asset })
}

/** Reads the data back from the finished `html`, and throws if a redacted term is left in it in any encoding. */
export function assertRedacted(html: string, code: CodeRedaction): void {
  if (!code.redaction.terms.length) return
  const start = html.indexOf('>', html.indexOf(`id="${DEMO_ELEMENT_ID}"`)) + 1
  const demo: DemoData = JSON.parse(html.slice(start, html.indexOf('</script>', start)))
  const { frames, project }: Storyboard =
    typeof demo.storyboard === 'string'
      ? JSON.parse(gunzipSync(Buffer.from(demo.storyboard, 'base64')).toString())
      : demo.storyboard
  const searched = new Set<string>()
  for (const [index, frame] of [project, ...frames].entries())
    mapStrings(frame, (text, key) => {
      if (searched.has(key + text)) return text
      searched.add(key + text)
      const [occurrence] = (TEXT_KEY.test(key) ? code.redaction : code).findOccurrences(text)
      if (occurrence)
        throw new MpsimError('redaction-failed-in-field', {
          term: occurrence.term,
          key,
          frameIndex: index ? index - 1 : undefined,
        })
      return text
    })
  for (const url of Object.values(demo.assets)) searchAsset(url, code)
}
