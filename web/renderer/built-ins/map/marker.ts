import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { parseNumberAttribute } from '../../../../protocol/view/controls.ts'
import { type BuiltInHost, resolveImageUrl } from '../built-in.ts'
import { parseColor } from './shapes.ts'

export const MARKER_CSS = `
  map-marker { position: absolute; display: block; line-height: 0 }
  map-marker > img { display: block }
  map-pin { display: block; width: 24px; height: 30px }
  map-pin::before {
    content: ''; position: absolute; inset: 1px 0 5px; border-radius: 50% 50% 0; rotate: 45deg;
    background: radial-gradient(circle, #fff 4px, #fa5151 4.5px); box-shadow: 1px 1px 3px rgb(0 0 0 / 0.3);
  }
  map-callout, map-label {
    position: absolute; width: max-content; max-width: 220px; font-size: 12px; line-height: 1.35; white-space: pre-line;
  }
  map-label { top: 100%; left: 50% }
  map-callout {
    bottom: calc(100% + 8px); left: 50%; translate: -50%; z-index: 1; padding: 5px 8px; border-radius: 6px;
    background: light-dark(#fff, #3a3a3c); filter: drop-shadow(0 1px 3px rgb(0 0 0 / 0.22));
  }
  map-callout::after {
    content: ''; position: absolute; top: calc(100% - 1px); left: calc(50% - 6px); width: 12px; height: 7px;
    background: inherit; clip-path: polygon(0 0, 100% 0, 50% 100%);
  }
  map-marker:not([selected]) > map-callout:not([always]) { display: none }`

const formatPixels = (value: unknown): string =>
  parseNumberAttribute(value, -1) < 0 ? '' : `${parseNumberAttribute(value, 0)}px`

function drawText(document: Document, tag: string, text: JsonObject): HTMLElement {
  const element = document.createElement(tag)
  const background = parseColor(text.bgColor, '')
  element.textContent = String(text.content)
  Object.assign(element.style, {
    // On a background of the project's own, the theme's text colour might not show.
    color: parseColor(text.color, background && '#000'),
    background,
    fontSize: formatPixels(text.fontSize),
    padding: formatPixels(text.padding),
    borderRadius: formatPixels(text.borderRadius),
    border: text.borderWidth
      ? `${formatPixels(text.borderWidth)} solid ${parseColor(text.borderColor, '#000')}`
      : '',
    textAlign: String(text.textAlign ?? ''),
  })
  return element
}

function drawIcon(document: Document, { iconPath, width, height, rotate }: JsonObject, host: BuiltInHost) {
  const pin = document.createElement('map-pin')
  if (typeof iconPath !== 'string' || !iconPath) return pin
  const icon = Object.assign(document.createElement('img'), { alt: '', draggable: false })
  Object.assign(icon.style, {
    width: formatPixels(width),
    height: formatPixels(height),
    rotate: `${parseNumberAttribute(rotate, 0)}deg`,
  })
  icon.addEventListener('error', () => icon.replaceWith(pin))
  icon.src = resolveImageUrl(iconPath, host)
  return icon
}

/** Creates a marker's element, positioned by `left` and `top`. `onSelect` is called when its icon is tapped. */
export function drawMarker(document: Document, marker: JsonObject, host: BuiltInHost, onSelect: () => void) {
  const element = document.createElement('map-marker')
  const { id, title, label, callout, anchor } = marker
  const addTapListener = (target: HTMLElement, name: string) =>
    target.addEventListener('click', (event) => {
      event.stopPropagation()
      if (target === element) onSelect()
      host.emitEvent(name, { markerId: id })
    })

  const { x, y } = Object(anchor)
  Object.assign(element.style, {
    translate: `${-100 * parseNumberAttribute(x, 0.5)}% ${-100 * parseNumberAttribute(y, 1)}%`,
    opacity: parseNumberAttribute(marker.alpha, 1),
    zIndex: marker.zIndex === undefined ? '' : parseNumberAttribute(marker.zIndex, 0),
  })
  Object.assign(element, { role: 'button', tabIndex: 0, ariaLabel: String(title ?? `Marker ${id}`) })
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return
    event.stopPropagation()
    element.click()
  })
  element.append(drawIcon(document, marker, host))
  addTapListener(element, 'markertap')

  if (isObject(label) && label.content) {
    const text = element.appendChild(drawText(document, 'map-label', label))
    text.style.margin = `${parseNumberAttribute(label.anchorY, 0)}px 0 0 ${parseNumberAttribute(label.anchorX, 0)}px`
    if (label.textAlign === 'center') text.style.translate = '-50%'
    addTapListener(text, 'labeltap')
  }
  const bubble = isObject(callout) && callout.content ? callout : { content: title }
  if (bubble.content) {
    const text = element.appendChild(drawText(document, 'map-callout', bubble))
    text.toggleAttribute('always', bubble.display === 'ALWAYS')
    addTapListener(text, 'callouttap')
  }
  return element
}
