import { getSliderRange, roundToSliderStep } from '../../../protocol/view/controls.ts'
import type { BuiltIn } from './built-in.ts'

/** A control that a tap checks. The realm holds its state; its mark is drawn before its children. */
const createCheckable = (role: string, css: string): BuiltIn => ({
  css,
  reflectedAttributes: ['checked', 'disabled', 'type'],
  create: (element) => (attrs) => {
    element.role = role
    element.ariaChecked = String(Boolean(attrs.checked))
    element.style.setProperty('--mark', String(attrs.color || '#07c160'))
  },
})

const CHECK_MARK_PATH = 'polygon(4% 54%, 13% 45%, 37% 68%, 87% 17%, 96% 26%, 37% 86%)'
const BOX_SELECTOR = ":is(wx-checkbox, wx-radio, wx-switch[type='checkbox'])"
const TRACK_SELECTOR = "wx-switch:not([type='checkbox'])"

export const checkbox = createCheckable(
  'checkbox',
  `
    wx-checkbox, wx-radio, wx-switch { position: relative; display: inline-flex; align-items: center; vertical-align: middle }
    :is(wx-checkbox, wx-radio, wx-switch, wx-slider)[disabled] { opacity: 0.45 }
    ${BOX_SELECTOR}::before {
      content: ''; flex: none; box-sizing: border-box; width: 24px; height: 24px; margin-right: 5px;
      border: 1px solid light-dark(#d1d1d1, #5e5e5e); border-radius: 3px; background: light-dark(#fff, transparent);
    }
    ${BOX_SELECTOR}[checked]::after {
      content: ''; position: absolute; left: 4px; width: 16px; height: 16px; background: var(--mark); clip-path: ${CHECK_MARK_PATH};
    }`,
)

export const radio = createCheckable(
  'radio',
  `
    wx-radio${BOX_SELECTOR}::before { border-radius: 50% }
    wx-radio${BOX_SELECTOR}[checked]::before { border-color: var(--mark); background: var(--mark) }
    wx-radio${BOX_SELECTOR}[checked]::after { background: #fff }`,
)

export const switchControl = createCheckable(
  'switch',
  `
    ${TRACK_SELECTOR}::before {
      content: ''; flex: none; width: 52px; height: 32px; margin-right: 5px; border-radius: 16px;
      background: light-dark(#e5e5e5, #3a3a3a); transition: background 0.15s;
    }
    ${TRACK_SELECTOR}::after {
      content: ''; position: absolute; left: 2px; width: 28px; height: 28px; border-radius: 50%;
      background: #fff; box-shadow: 0 1px 3px rgb(0 0 0 / 0.3); transition: left 0.15s;
    }
    ${TRACK_SELECTOR}[checked]::before { background: var(--mark) }
    ${TRACK_SELECTOR}[checked]::after { left: 22px }`,
)

const THUMB_CSS = `
  appearance: none; width: var(--size); height: var(--size); border: 0; border-radius: 50%;
  background: var(--block); box-shadow: 0 0 4px rgb(0 0 0 / 0.3);`

export const slider: BuiltIn = {
  isLeaf: true,
  reflectedAttributes: ['disabled'],
  css: `
    wx-slider { display: flex; align-items: center; gap: 12px; margin: 10px 18px }
    wx-slider > input {
      appearance: none; flex: 1; min-width: 0; height: 28px; margin: 0; cursor: pointer;
      background: linear-gradient(to right, var(--active) var(--part), var(--rest) var(--part)) center / 100% 2px no-repeat;
    }
    wx-slider > input::-webkit-slider-thumb { ${THUMB_CSS} }
    wx-slider > input::-moz-range-thumb { ${THUMB_CSS} }
    wx-slider > output { min-width: 3ch; font-size: 14px; text-align: center; color: #888 }`,

  create(element, host) {
    const range = element.appendChild(element.ownerDocument.createElement('input'))
    const valueOutput = element.appendChild(element.ownerDocument.createElement('output'))
    range.type = 'range'
    let isDragging = false
    const drawSlider = () => {
      const fraction =
        (range.valueAsNumber - Number(range.min)) / (Number(range.max) - Number(range.min) || 1)
      range.style.setProperty('--part', `${fraction * 100}%`)
      valueOutput.textContent = range.value
    }
    range.addEventListener('input', () => {
      drawSlider()
      host.emitEvent('changing', { value: range.valueAsNumber })
    })
    range.addEventListener('change', () => host.emitEvent('change', { value: range.valueAsNumber }))
    for (const name of ['pointerdown', 'pointerup', 'pointercancel']) {
      range.addEventListener(name, () => {
        isDragging = name === 'pointerdown'
      })
    }

    return (attrs) => {
      Object.assign(range, getSliderRange(attrs), { disabled: Boolean(attrs.disabled) })
      range.ariaLabel = String(attrs['aria-label'] ?? attrs.name ?? 'slider')
      // Paints lag behind a drag.
      if (!isDragging) range.valueAsNumber = roundToSliderStep(attrs, attrs.value)
      valueOutput.hidden = !attrs['show-value']
      const cssVariables = {
        '--active': attrs.activeColor ?? attrs['active-color'] ?? attrs['selected-color'] ?? '#07c160',
        '--rest':
          attrs.backgroundColor ?? attrs['background-color'] ?? attrs.color ?? 'light-dark(#e9e9e9, #3a3a3a)',
        '--block': attrs['block-color'] ?? '#fff',
        '--size': `${roundToSliderStep({ min: 12, max: 28 }, attrs['block-size'] ?? 28)}px`,
      }
      for (const [name, value] of Object.entries(cssVariables)) range.style.setProperty(name, String(value))
      drawSlider()
    }
  },
}
