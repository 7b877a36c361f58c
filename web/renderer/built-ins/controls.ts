import type { BuiltIn } from './built-in.ts'
import { checkbox, radio, slider, switchControl } from './choices.ts'
import { PICKER_BUILT_INS } from './picker.ts'
import { input, textarea } from './text-field.ts'
import { webView } from './web-view.ts'

export const button: BuiltIn = {
  reflectedAttributes: ['type', 'size', 'plain', 'disabled', 'loading'],
  hover: { start: 20, stay: 70 },
  css: `
    wx-button {
      position: relative; display: block; box-sizing: border-box; margin-inline: auto; padding-inline: 14px; overflow: hidden;
      border-radius: 5px; font-size: 18px; line-height: 2.55555556; text-align: center;
      color: light-dark(#000, rgb(255 255 255 / 0.8)); background-color: light-dark(#f8f8f8, #343434);
    }
    wx-button::after {
      content: ''; position: absolute; top: 0; left: 0; width: 200%; height: 200%; box-sizing: border-box;
      border: 1px solid rgb(0 0 0 / 0.2); border-radius: 10px;
      transform: scale(0.5); transform-origin: 0 0; pointer-events: none;
    }
    wx-button[size='mini'] { display: inline-block; padding-inline: 1.34em; font-size: 13px; line-height: 2.3 }
    wx-button[type='primary'] { color: #fff; background-color: #07c160 }
    wx-button[type='warn'] { color: #fff; background-color: #e64340 }
    wx-button[plain] { color: light-dark(#353535, #d1d1d1); border: 1px solid; background-color: transparent }
    wx-button[plain]::after { border-width: 0 }
    wx-button[plain][type='primary'] { color: #07c160 }
    wx-button[plain][type='warn'] { color: #e64340 }
    wx-button[disabled] { opacity: 0.45; cursor: default }
    wx-button[pressed] { filter: brightness(0.9) }
    wx-button[loading]::before {
      content: ''; display: inline-block; width: 0.8em; height: 0.8em; margin: -0.15em 0.35em 0 0;
      border: 2px solid; border-right-color: transparent; border-radius: 50%; opacity: 0.6; vertical-align: middle;
    }`,
}

const CONTROL_SELECTOR = 'wx-checkbox, wx-radio, wx-switch, wx-input, wx-textarea, wx-slider'

/** Gives its text to its control as a name. It has no role, since that control takes the keys. */
const label: BuiltIn = {
  css: 'wx-label { cursor: pointer }',
  create(element, host) {
    let id = ''
    host.afterPaint(() => {
      const control = id ? element.ownerDocument.getElementById(id) : element.querySelector(CONTROL_SELECTOR)
      const name = element.textContent.trim()
      if (!control?.matches(CONTROL_SELECTOR) || !name) return
      const focusable = control.querySelector('input, textarea') ?? control
      focusable.ariaLabel = name
    })
    return (attrs) => {
      id = String(attrs.for ?? '')
      for (const name of ['role', 'tabindex']) element.removeAttribute(name)
    }
  },
}

const createContainer = (css: string, role: string): BuiltIn => ({
  css,
  create: (element) => () => {
    element.role = role
  },
})

/** The form controls of pages, and the web-view. Their behavior is implemented in the realm. */
export const CONTROL_BUILT_INS = new Map<string, BuiltIn>([
  ['input', input],
  ['textarea', textarea],
  ['checkbox', checkbox],
  ['radio', radio],
  ['switch', switchControl],
  ['slider', slider],
  ...PICKER_BUILT_INS,
  ['web-view', webView],
  ['checkbox-group', createContainer('wx-checkbox-group { display: block }', 'group')],
  ['radio-group', createContainer('wx-radio-group { display: block }', 'radiogroup')],
  ['label', label],
  ['form', createContainer('', 'form')],
  [
    'navigator',
    {
      ...createContainer(
        'wx-navigator { display: block } wx-navigator[pressed] { background-color: rgb(0 0 0 / 0.1); opacity: 0.7 }',
        'link',
      ),
      hover: { start: 50, stay: 600 },
    },
  ],
])
