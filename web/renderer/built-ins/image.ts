import { type BuiltIn, resolveImageUrl } from './built-in.ts'

const CROP_MODES = [
  'top',
  'bottom',
  'center',
  'left',
  'right',
  'top left',
  'top right',
  'bottom left',
  'bottom right',
]

export const image: BuiltIn = {
  isLeaf: true,
  reflectedAttributes: ['mode'],
  css: `
    wx-image { display: inline-block; width: 320px; height: 240px; overflow: hidden }
    wx-image > img { display: block; width: 100%; height: 100% }
    wx-image:not([loaded]) > img { display: none }
    wx-image[broken] { background-color: rgb(128 128 128 / 0.14) }
    wx-image[mode='aspectFit'] > img { object-fit: contain }
    wx-image[mode='aspectFill'] > img { object-fit: cover }
    wx-image[loaded][mode='widthFix'], wx-image[mode='widthFix'] > img { height: auto !important }
    wx-image[loaded][mode='heightFix'] { width: fit-content !important }
    wx-image[mode='heightFix'] > img { width: auto }
    ${CROP_MODES.map((crop) => `wx-image[mode='${crop}'] > img { object-fit: none; object-position: ${crop} }`).join('\n')}`,

  create(element, host) {
    const img = element.appendChild(element.ownerDocument.createElement('img'))
    img.alt = ''
    img.draggable = false
    let src = ''
    const setLoadState = (state?: 'loaded' | 'broken') => {
      element.toggleAttribute('loaded', state === 'loaded')
      element.toggleAttribute('broken', state === 'broken')
    }
    img.addEventListener('load', () => {
      setLoadState('loaded')
      host.emitEvent('load', { width: img.naturalWidth, height: img.naturalHeight })
    })
    img.addEventListener('error', () => {
      setLoadState('broken')
      host.emitEvent('error', { errMsg: `GET ${src.slice(0, 500)} failed` })
    })

    return (attrs) => {
      const next = typeof attrs.src === 'string' ? attrs.src.trim() : ''
      if (next === src) return
      src = next
      if (!src) {
        img.removeAttribute('src')
        return setLoadState()
      }
      img.src = resolveImageUrl(src, host)
      if (attrs.mode !== 'widthFix' && attrs.mode !== 'heightFix') return
      host.waitForSize(
        new Promise((resolve) => {
          for (const name of ['load', 'error']) img.addEventListener(name, resolve, { once: true })
        }),
      )
    }
  },
}
