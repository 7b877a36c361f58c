import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { DemoExportResult } from '../../../../protocol/features/demo/procedures.ts'
import {
  DEMO_ELEMENT_ID,
  type DemoData,
  type Storyboard,
} from '../../../../protocol/features/demo/storyboard.ts'
import type { Recording } from '../../../../protocol/features/recording/recording.ts'
import { getDistPath } from '../../../install.ts'
import { createStoryboard } from '../storyboard/index.ts'
import { Redaction } from '../storyboard/redaction.ts'
import { type DemoAsset, extractAssets, toDataUrl } from './assets.ts'
import { cleanAsset } from './clean-asset.ts'
import { CodeRedaction } from './code-redaction.ts'
import { removeInvisibleContent } from './invisible-content.ts'
import { assertRedacted } from './redaction-check.ts'

/** Excludes images. */
const MAX_EXPORT_BYTES = 1_000_000
const MARKUP_BYTES = 2000

const buildContentSecurityPolicy = (script: string) =>
  [
    "default-src 'none'",
    `script-src 'sha256-${hash('sha256', script, 'base64')}'`,
    "style-src 'unsafe-inline'",
    ...['img', 'font', 'media', 'connect'].map((kind) => `${kind}-src data: blob:`),
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ')

/** The player and its data element, which is the only location of conversation content. */
function buildHtml(script: string, css: string, demo: DemoData): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${buildContentSecurityPolicy(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>mpsim</title>
<style>${css}</style>
</head>
<body>
<noscript>Open this file in a browser to play it. 请用浏览器打开此文件。</noscript>
<div id="root"></div>
<script type="application/json" id="${DEMO_ELEMENT_ID}">${JSON.stringify(demo).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`
}

/** The storyboard and the assets of an export, with its text redacted. */
export interface DemoContent {
  storyboard: Storyboard
  assets: Map<string, DemoAsset>
  missingNames: Set<string>
}

const readPlayer = () => ({
  // Inside a script element, `<!--` would start an HTML parser state in which the end tag is missed.
  script: readFileSync(getDistPath('player.js'), 'utf8').replaceAll('<!--', '\\x3C!--'),
  css: readFileSync(getDistPath('player.css'), 'utf8'),
  // Separate from `script`, whose words `CodeRedaction` does not redact, because it contains personal names.
  notice: readFileSync(getDistPath('player-notice.js'), 'utf8'),
})

function createContent(recording: Recording, code: CodeRedaction): DemoContent {
  const { storyboard, assets, missingNames } = extractAssets(
    createStoryboard(recording, code.redaction),
    recording.assets,
  )
  if (storyboard.frames.length < 2) throw new MpsimError('demo-empty')
  for (const [name, asset] of assets) assets.set(name, cleanAsset(asset, code))
  return { storyboard: code.redactStoryboard(storyboard), assets, missingNames }
}

/** Exports `recording` without a browser. Content that only layout hides stays in the file. */
export function exportDemo(recording: Recording, redactTerms: readonly string[] = []): DemoExportResult {
  const player = readPlayer()
  const code = new CodeRedaction(new Redaction(redactTerms), player.script + player.css)
  return createPage(createContent(recording, code), player, code)
}

/** Exports only what a viewer can see of `recording` in the player. Its cards and pages are laid out in a browser. */
export async function exportVisibleDemo(
  recording: Recording,
  redactTerms: readonly string[] = [],
): Promise<DemoExportResult> {
  const player = readPlayer()
  const code = new CodeRedaction(new Redaction(redactTerms), player.script + player.css)
  const content = createContent(recording, code)
  return createPage({ ...content, storyboard: await removeInvisibleContent(content) }, player, code)
}

function createPage(
  content: DemoContent,
  { script, css, notice }: ReturnType<typeof readPlayer>,
  code: CodeRedaction,
): DemoExportResult {
  const { storyboard } = content
  const availableBytes = MAX_EXPORT_BYTES - MARKUP_BYTES - Buffer.byteLength(script + notice + css)

  // Uncompressed if it fits, so that users can search the file for sensitive text.
  const json = JSON.stringify(storyboard)
  const fitsUncompressed = Buffer.byteLength(json.replaceAll('<', '\\u003c')) <= availableBytes
  const packed = fitsUncompressed ? storyboard : gzipSync(json).toString('base64')
  if (typeof packed === 'string' && packed.length > availableBytes) {
    throw new MpsimError('demo-too-large', { frameCount: storyboard.frames.length })
  }
  const usedNames = new Set(json.match(/asset-\d+/g))
  const assets = [...content.assets].flatMap(([name, asset]) =>
    usedNames.has(name) ? [[name, toDataUrl(asset)]] : [],
  )
  const html = buildHtml(script + notice, css, { storyboard: packed, assets: Object.fromEntries(assets) })
  assertRedacted(html, code)
  return {
    html,
    profile: storyboard.profile,
    frames: storyboard.frames.length - 1,
    missingImages: content.missingNames.intersection(usedNames).size,
    unmatched: [...code.redaction.unmatched],
  }
}
