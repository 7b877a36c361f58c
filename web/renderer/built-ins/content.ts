import { SURFACE_LIMITS } from '../../../protocol/view/paint.ts'
import { RICH_TEXT_ATTRIBUTES, RICH_TEXT_TAGS, serializeRichText } from '../../../protocol/view/rich-text.ts'
import { type BuiltIn, type BuiltInHost, resolveImageUrl, toPixels } from './built-in.ts'
import { image } from './image.ts'
import { swiper } from './swiper.ts'
import { video } from './video.ts'

const RING = 'M12 1a11 11 0 1 0 .01 0'
const CHECK = 'M6.5 12.5l3.5 3.5 7.5-8'
const CROSS = 'M8 8l8 8M16 8l-8 8'
const INFO = 'M12 7v.01M12 11v6.5'

/** Each type's colour and strokes, in a box of 24. On a disc, the strokes are white. */
const ICONS = new Map<string, [color: string, strokes: string, disc?: 'disc']>([
  ['success', ['#09bb07', CHECK, 'disc']],
  ['success_circle', ['#09bb07', RING + CHECK]],
  ['success_no_circle', ['#09bb07', 'M2 13l6.5 6.5L22 5']],
  ['info', ['#10aeff', INFO, 'disc']],
  ['info_circle', ['#09bb07', RING + INFO]],
  ['warn', ['#f76260', 'M12 6v7.5M12 17.5v.01', 'disc']],
  ['waiting', ['#10aeff', 'M11.5 6v7H17', 'disc']],
  ['waiting_circle', ['#09bb07', `${RING}M11.5 6v7H17`]],
  ['cancel', ['#f43530', RING + CROSS]],
  ['download', ['#09bb07', 'M12 6v11M7.5 13l4.5 4.5 4.5-4.5', 'disc']],
  ['search', ['#b2b2b2', 'M10 2a8 8 0 1 0 .01 0M16 16l6 6']],
  ['clear', ['#b2b2b2', CROSS, 'disc']],
  ['circle', ['#c9c9c9', RING]],
])

const icon: BuiltIn = {
  isLeaf: true,
  reflectedAttributes: ['type'],
  css: 'wx-icon { display: inline-block; font-size: 0 } wx-icon > svg { vertical-align: middle }',
  create: (element, host) => (attrs) => {
    const [color = '', strokes = '', disc] = ICONS.get(String(attrs.type)) ?? []
    const size = toPixels(attrs.size, host, 23)
    element.innerHTML = `<svg viewBox="0 0 24 24" width="${size}" height="${size}" fill="none" stroke-width="1.8" stroke-linecap="round"
      >${disc ? '<circle cx="12" cy="12" r="12" fill="currentColor"/>' : ''}<path d="${strokes}" stroke="${disc ? '#fff' : 'currentColor'}"/></svg>`
    ;(element.firstChild as SVGElement).style.color = String(attrs.color || color)
  },
}

const progress: BuiltIn = {
  isLeaf: true,
  css: `
    wx-progress { display: flex; align-items: center }
    wx-progress > div { flex: 1; overflow: hidden }
    wx-progress > div > div { height: 100% }
    wx-progress > span:not(:empty) { min-width: 2em; margin-left: 15px }`,

  create(element, host) {
    element.innerHTML = '<div role="progressbar"><div></div></div><span></span>'
    const [track, bar, info] = [...element.querySelectorAll('*')] as [HTMLElement, HTMLElement, HTMLElement]
    let previousPercent = 0
    return (attrs) => {
      const percent = Math.min(100, Math.max(0, Number(attrs.percent) || 0))
      track.ariaValueNow = String(percent)
      track.ariaLabel = String(attrs['aria-label'] ?? 'progress')
      track.style.height = `${toPixels(attrs['stroke-width'], host, 6)}px`
      track.style.borderRadius = `${toPixels(attrs['border-radius'], host)}px`
      track.style.backgroundColor = String(attrs.backgroundColor ?? attrs['background-color'] ?? '#ebebeb')
      bar.style.backgroundColor = String(
        attrs.activeColor ?? attrs['active-color'] ?? attrs.color ?? '#09bb07',
      )
      bar.style.width = `${percent}%`
      info.style.fontSize = `${toPixels(attrs['font-size'], host, 16)}px`
      info.textContent = attrs['show-info'] ? `${percent}%` : ''
      if (attrs.active && percent !== previousPercent) {
        const from = attrs['active-mode'] === 'forwards' ? previousPercent : 0
        const duration = Math.abs((percent - from) * (Number(attrs.duration) || 30))
        bar.animate({ width: [`${from}%`, `${percent}%`] }, duration).onfinish = () =>
          host.emitPassiveEvent('activeend', { curPercent: percent })
      }
      previousPercent = percent
    }
  },
}

function copyAllowedNode(
  source: Node,
  parent: HTMLElement,
  host: BuiltInHost,
  prefixes: string[],
  depth: number,
): void {
  if (source instanceof Text) parent.append(source.data)
  if (
    !(source instanceof HTMLElement) ||
    !RICH_TEXT_TAGS.has(source.localName) ||
    depth > SURFACE_LIMITS.depth
  )
    return
  const element = parent.appendChild(parent.ownerDocument.createElement(source.localName))
  for (const { name, value } of source.attributes) {
    if (RICH_TEXT_ATTRIBUTES.has(name)) element.setAttribute(name, value)
    if (name === 'style') element.style.cssText = host.adaptCss(value)
    if (name === 'src' && source.localName === 'img') {
      element.setAttribute(name, resolveImageUrl(value, host))
    }
  }
  for (const name of source.classList) element.classList.add(...prefixes.map((prefix) => prefix + name))
  for (const child of source.childNodes) copyAllowedNode(child, element, host, prefixes, depth + 1)
}

/** The markup is parsed in an inert template, and only what is allowed is copied out of it. */
const richText: BuiltIn = {
  isLeaf: true,
  css: 'wx-rich-text { display: block } wx-rich-text[space] { white-space: pre-wrap }',
  reflectedAttributes: ['space'],

  create(element, host) {
    let previousHtml = ''
    return ({ nodes, 'class-prefixes': prefixes }) => {
      const html = serializeRichText(nodes)
      if (html === previousHtml) return
      previousHtml = html
      const template = document.createElement('template')
      template.innerHTML = html
      element.replaceChildren()
      for (const child of template.content.childNodes) {
        copyAllowedNode(child, element, host, String(prefixes ?? '').split(' '), 0)
      }
    }
  },
}

/** The top layer escapes its ancestors' transforms and clipping, while events still bubble through them. */
const rootPortal: BuiltIn = {
  css: `
    wx-root-portal { display: contents }
    wx-root-portal[popover] {
      display: block; position: absolute; inset: 0 0 auto; width: auto; height: 0; margin: 0; padding: 0;
      overflow: visible; border: 0; color: inherit; background: none;
    }`,
  create(element, host) {
    host.afterPaint(() => element.popover && element.isConnected && element.togglePopover(true))
    return ({ enable }) => {
      element.popover = enable === false ? null : 'manual'
    }
  },
}

const pageMeta: BuiltIn = {
  isLeaf: true,
  css: 'wx-page-meta { display: none }',
  create:
    ({ ownerDocument: { body, documentElement } }, host) =>
    (attrs) => {
      body.style.cssText = host.adaptCss(String(attrs['page-style'] ?? ''))
      documentElement.style.fontSize = host.adaptCss(String(attrs['root-font-size'] ?? ''))
      documentElement.style.overflowY = body.style.overflowY
    },
}

const coverImage: BuiltIn = {
  ...image,
  css: `
    wx-cover-image { display: block; width: 100%; overflow: hidden }
    wx-cover-image > img { display: block; width: 100%; height: 100% }
    wx-cover-image:not([loaded]) > img { display: none }`,
}

/** The built-ins for layout and content that pages have and cards lack. */
export const CONTENT_BUILT_INS = new Map<string, BuiltIn>([
  ['swiper', swiper],
  ['swiper-item', { css: '' }],
  ['icon', icon],
  ['progress', progress],
  ['rich-text', richText],
  ['video', video],
  [
    'cover-view',
    { css: 'wx-cover-view { display: block; overflow: hidden; line-height: 1.2; white-space: nowrap }' },
  ],
  ['cover-image', coverImage],
  ['root-portal', rootPortal],
  ['page-meta', pageMeta],
])
