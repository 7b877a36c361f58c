import type { JsonObject } from '../../../protocol/json.ts'
import { parseMaxLength, parseNumberAttribute } from '../../../protocol/view/controls.ts'
import type { BuiltIn, BuiltInHost } from './built-in.ts'

/** How long after an edit a page's `setData` of the same text counts as its echo. */
const ECHO_WINDOW_MS = 1000

type TextFieldElement = HTMLInputElement | HTMLTextAreaElement

/**
 * Reconciles typed text with painted values. Paints lag behind typing, and setting a value ends an IME composition,
 * so the field keeps its own text until the realm has acknowledged the last edit.
 */
class TextFieldSync {
  readonly #field: TextFieldElement
  readonly #onChange: () => void
  #isComposing = false
  #lastSentEdit = 0
  #painted = { value: '', edit: 0 }
  /** Recently sent values, which a page may still echo from a timer or a request. */
  readonly #recentValues = new Set<string>()
  #echoTimer?: ReturnType<typeof setTimeout>

  constructor(field: TextFieldElement, sendEdit: (edit: number) => void, onChange: () => void) {
    this.#field = field
    this.#onChange = onChange
    const commitEdit = () => {
      onChange()
      if (this.#isComposing) return
      this.#addRecentValue(field.value)
      sendEdit(++this.#lastSentEdit)
    }
    field.addEventListener('input', commitEdit)
    field.addEventListener('compositionstart', () => {
      this.#isComposing = true
    })
    field.addEventListener('compositionend', () => {
      this.#isComposing = false
      commitEdit()
    })
  }

  /** `edit` is the last edit that the realm had received when it painted `value`. */
  applyPaint(value: string, edit: number): void {
    const isEcho = edit === this.#painted.edit && this.#recentValues.has(value)
    this.#painted = { value, edit }
    this.#lastSentEdit = Math.max(this.#lastSentEdit, edit)
    if (!isEcho) this.#applyPaintedValue()
  }

  #addRecentValue(value: string): void {
    // An empty value is never treated as an echo, since pages often clear a field.
    if (value) this.#recentValues.add(value)
    clearTimeout(this.#echoTimer)
    this.#echoTimer = setTimeout(() => {
      this.#recentValues.clear()
      this.#applyPaintedValue()
    }, ECHO_WINDOW_MS)
  }

  #applyPaintedValue(): void {
    const field = this.#field
    const { value, edit } = this.#painted
    if (this.#isComposing || edit < this.#lastSentEdit || field.value === value) return
    const offsetFromEnd = field.value.length - (field.selectionEnd ?? 0)
    field.value = value
    const cursor = Math.max(0, value.length - offsetFromEnd)
    if (field.matches(':focus')) field.setSelectionRange(cursor, cursor)
    this.#onChange()
  }
}

/** Each `type` is a keypad on a phone, which has no other keys. */
const KEYPADS = new Map<unknown, [inputMode: string, refused: RegExp]>([
  ['number', ['numeric', /\D/]],
  ['digit', ['decimal', /[^\d.]/]],
  ['idcard', ['text', /[^\dXx]/]],
])

function createField(tag: 'input' | 'textarea', element: HTMLElement, host: BuiltInHost) {
  const document = element.ownerDocument
  const field: HTMLInputElement | HTMLTextAreaElement = document.createElement(tag)
  const box = document.createElement('field-box')
  const placeholder = document.createElement('field-placeholder')
  placeholder.ariaHidden = 'true'
  field.autocomplete = 'off'
  field.spellcheck = false
  box.append(field, placeholder)
  element.append(box)
  let attrs: JsonObject = {}

  const getCursor = () => ({ cursor: field.selectionEnd ?? 0 })
  const sync = new TextFieldSync(
    field,
    (edit) => host.emitEvent('input', { value: field.value, ...getCursor(), edit }),
    () => {
      placeholder.hidden = field.value !== ''
      if (tag === 'textarea') box.dataset.text = field.value
    },
  )
  const target: HTMLElement = field
  target.addEventListener('focus', () => host.emitEvent('focus', {}))
  target.addEventListener('blur', () => host.emitEvent('blur', getCursor()))
  target.addEventListener('beforeinput', (event) => {
    if (KEYPADS.get(attrs.type)?.[1].test(event.data ?? '')) event.preventDefault()
  })
  target.addEventListener('keydown', (event) => {
    // Safari ends a composition before the key that ends it, which then has this code.
    if (event.key !== 'Enter' || event.isComposing || event.keyCode === 229) return
    if (tag === 'textarea' && (event.shiftKey || (attrs['confirm-type'] ?? 'return') === 'return')) return
    event.preventDefault()
    host.emitEvent('confirm', {})
    if (!attrs['confirm-hold']) field.blur()
  })

  return (next: JsonObject) => {
    const requestsFocus = (each: JsonObject) => Boolean(each.focus || each['auto-focus'])
    // A new element is not in the document yet.
    if (requestsFocus(next) && !requestsFocus(attrs))
      queueMicrotask(() => field.focus({ preventScroll: true }))
    if (attrs.focus && next.focus === false) field.blur()
    attrs = next
    const type = attrs.password || attrs.type === 'password' ? 'password' : 'text'
    if (tag === 'input' && field.type !== type) field.setAttribute('type', type)
    field.disabled = Boolean(attrs.disabled)
    field.inputMode = KEYPADS.get(attrs.type)?.[0] ?? 'text'
    field.enterKeyHint = String(attrs['confirm-type'] ?? '')
    field.setAttribute('maxlength', String(parseMaxLength(attrs.maxlength) ?? ''))
    field.ariaLabel = String(attrs['aria-label'] ?? attrs.placeholder ?? attrs.name ?? '')
    placeholder.textContent = String(attrs.placeholder ?? '')
    placeholder.className = String(attrs['placeholder-class'] ?? '')
    placeholder.style.cssText = host.adaptCss(String(attrs['placeholder-style'] ?? ''))
    sync.applyPaint(String(attrs.value ?? ''), parseNumberAttribute(attrs.edit, 0))
    // The field inside is what takes focus, even when the page listens for taps.
    for (const name of ['role', 'tabindex']) element.removeAttribute(name)
  }
}

export const input: BuiltIn = {
  isLeaf: true,
  reflectedAttributes: ['disabled'],
  css: `
    wx-input { display: block; height: 1.4em; min-height: 1.4em; overflow: hidden; white-space: nowrap }
    field-box { display: grid; grid-template: 100% / 100%; height: 100%; min-height: inherit }
    field-box > *, field-box::after { grid-area: 1 / 1; min-width: 0 }
    field-box > :is(input, textarea) {
      width: 100%; margin: 0; padding: 0; border: 0; outline: 0; background: none; resize: none;
      font: inherit; color: inherit; letter-spacing: inherit; text-align: inherit; caret-color: #07c160;
      -webkit-user-select: text; user-select: text; scrollbar-width: none;
    }
    field-box > :disabled, field-placeholder { pointer-events: none }
    field-placeholder { overflow: hidden; color: #808080 }
    wx-input field-placeholder { align-self: center }`,
  create: (element, host) => createField('input', element, host),
}

export const textarea: BuiltIn = {
  isLeaf: true,
  reflectedAttributes: ['disabled', 'auto-height'],
  css: `
    wx-textarea { display: block; width: 300px; height: 150px }
    wx-textarea[auto-height] { height: auto !important }
    wx-textarea[auto-height] field-box { grid-template-rows: auto }
    wx-textarea[auto-height] textarea { height: 0; min-height: 100% }
    /* An unseen copy of the text gives the box its height. */
    wx-textarea[auto-height] field-box::after { content: attr(data-text) ' '; white-space: pre-wrap; visibility: hidden }`,
  create: (element, host) => createField('textarea', element, host),
}
