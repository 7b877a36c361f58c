import type {
  ContactSheetCard,
  ContactSheetMeasurement,
} from '../../../protocol/features/check/contact-sheet.ts'
import { clampCardHeight, getCardDimensions } from '../../../protocol/wx/device.ts'
import { createRenderer } from '../../renderer/index.ts'

/** A card with zero height never triggers `onMeasure`. */
const MEASURE_TIMEOUT_MS = 2000
const BACKGROUND_COLORS = { light: '#fff', dark: '#1c1c1e' }

async function drawCard(
  { caption, paint }: ContactSheetCard,
  index: number,
  theme: 'light' | 'dark',
  screenWidth: number,
) {
  const { width, minHeight, maxHeight } = getCardDimensions({ screenWidth })
  const figure = document.body.appendChild(document.createElement('div'))
  const label = figure.appendChild(document.createElement('p'))
  const frame = figure.appendChild(document.createElement('div'))
  frame.style.cssText = `width: ${width}px; height: ${minHeight}px; border-radius: 8px; overflow: hidden; background: ${BACKGROUND_COLORS[theme]}`

  const contentHeight = await new Promise<number>((onMeasure) => {
    const getAssetUrl = (src: string) => `/${index}?src=${encodeURIComponent(src.toWellFormed())}`
    const options = { width, height: maxHeight, screenWidth, theme, assetUrl: getAssetUrl, onMeasure }
    createRenderer(frame, { ...options, onEvent() {} }).paint(paint)
    setTimeout(onMeasure, MEASURE_TIMEOUT_MS, 0)
  })
  frame.style.height = `${clampCardHeight({ screenWidth }, contentHeight)}px`
  label.textContent = `${caption} · ${contentHeight} px${contentHeight > maxHeight ? ', cut off' : ''}`
  const body = frame.querySelector('iframe')?.contentDocument?.body
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText leaves out what a stylesheet hides
  const blank = !body?.innerText.trim() && !body?.querySelector('wx-image, wx-canvas, wx-map')
  return { contentHeight, blank }
}

/** Draws each card in both themes, side by side. */
async function drawSheet(cards: ContactSheetCard[], screenWidth: number): Promise<ContactSheetMeasurement[]> {
  document.body.style.cssText =
    'display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 0; padding: 4px 0 16px 16px; background: #ededed; font: 12px sans-serif'
  const pairs = cards.map((card, index) =>
    Promise.all([drawCard(card, index, 'light', screenWidth), drawCard(card, index, 'dark', screenWidth)]),
  )
  return (await Promise.all(pairs)).map(([light]) => light)
}

Object.assign(window, { drawSheet })
