import type { BuiltIn } from './built-in.ts'

const ROW_HEIGHT_PX = 44
/** Delay after the last scroll event before the middle row is selected. */
const SCROLL_END_DELAY_MS = 90
const KEY_STEPS = new Map([
  ['ArrowUp', -1],
  ['ArrowDown', 1],
  ['PageUp', -10],
  ['PageDown', 10],
])

const picker: BuiltIn = {
  css: 'wx-picker { display: block }',
  reflectedAttributes: ['disabled'],
  create(element) {
    element.ariaHasPopup = 'dialog'
    return ({ open }) => {
      if (!open && element.ariaExpanded === 'true') element.focus({ preventScroll: true })
      element.ariaExpanded = String(Boolean(open))
    }
  },
}

const sheet: BuiltIn = {
  css: `
    wx-picker-sheet {
      position: fixed; inset: 0; z-index: 2147483647; flex-direction: column; justify-content: end;
      /* The root's other child, the page, has no box. */
      display: flex !important;
      background: rgb(0 0 0 / 0.5); color: light-dark(#191919, #d1d1d1); font-size: 17px; line-height: 1.4; text-align: center;
    }
    wx-picker-sheet > * { display: flex; background: light-dark(#fff, #232323) }
    wx-picker-bar { align-items: center; justify-content: space-between; border-radius: 12px 12px 0 0 }
    wx-picker-cancel, wx-picker-confirm { padding: 16px 20px; color: #888 }
    wx-picker-confirm { color: #07c160; font-weight: 500 }
    wx-picker-columns { position: relative; padding-inline: 16px }
    wx-picker-columns::before {
      content: ''; position: absolute; inset: ${2 * ROW_HEIGHT_PX}px 16px; border-radius: 8px; background: rgb(128 128 128 / 0.12);
    }
    wx-picker-blanks { gap: 8px; padding: 8px 16px 34px }
    wx-picker-blanks > wx-input { flex: 1; height: ${ROW_HEIGHT_PX}px; border-radius: 8px; background: rgb(128 128 128 / 0.12) }`,

  create(element, host) {
    element.addEventListener('click', ({ target }) => target === element && host.emitEvent('cancel', {}))
    element.addEventListener(
      'keydown',
      ({ key, isComposing }) => key === 'Escape' && !isComposing && host.emitEvent('cancel', {}),
    )
    // The page behind stays still.
    element.addEventListener('wheel', (event) => event.target === element && event.preventDefault())
    queueMicrotask(() =>
      element.querySelector<HTMLElement>('wx-picker-column')?.focus({ preventScroll: true }),
    )
    return () => {
      element.role = 'dialog'
    }
  },
}

const column: BuiltIn = {
  css: `
    wx-picker-column {
      flex: 1; min-width: 0; box-sizing: border-box; height: ${5 * ROW_HEIGHT_PX}px; padding-block: ${2 * ROW_HEIGHT_PX}px; outline: 0;
      overflow-y: auto; overscroll-behavior: contain; scroll-snap-type: y mandatory; scrollbar-width: none;
      mask: linear-gradient(#0003, #000 40% 60%, #0003);
    }
    wx-picker-column:focus-visible > [aria-selected='true'] { color: #07c160 }`,

  create(element, host) {
    let index = 0
    let scrollEndTimer: ReturnType<typeof setTimeout> | undefined
    const showSelection = () => {
      element.scrollTop = index * ROW_HEIGHT_PX
      for (const [row, option] of [...element.children].entries()) option.ariaSelected = String(row === index)
    }
    const selectRow = (to: number) => {
      const next = Math.max(0, Math.min(to, element.childElementCount - 1))
      if (next === index) return
      index = next
      showSelection()
      host.emitEvent('turn', { index })
    }
    element.addEventListener('scroll', () => {
      clearTimeout(scrollEndTimer)
      scrollEndTimer = setTimeout(
        () => selectRow(Math.round(element.scrollTop / ROW_HEIGHT_PX)),
        SCROLL_END_DELAY_MS,
      )
    })
    element.addEventListener('keydown', (event) => {
      const step = KEY_STEPS.get(event.key)
      if (step) selectRow(index + step)
      else if (event.key === 'Enter' && !event.repeat) host.emitEvent('confirm', {})
      else return
      event.preventDefault()
    })
    return ({ value }) => {
      element.role = 'listbox'
      element.tabIndex = 0
      index = Number(value) || 0
      // The options are inserted after this update.
      queueMicrotask(showSelection)
    }
  },
}

const option: BuiltIn = {
  css: `wx-picker-option {
    display: block; overflow: hidden; line-height: ${ROW_HEIGHT_PX}px; height: ${ROW_HEIGHT_PX}px; white-space: nowrap; text-overflow: ellipsis;
    scroll-snap-align: center; cursor: pointer;
  }`,
  create: (element) => () => {
    element.role = 'option'
    element.removeAttribute('tabindex')
  },
}

/** A picker, and the parts of the sheet that the realm paints while it is open. */
export const PICKER_BUILT_INS: [tag: string, BuiltIn][] = [
  ['picker', picker],
  ['picker-sheet', sheet],
  ['picker-column', column],
  ['picker-option', option],
  ...['bar', 'cancel', 'confirm', 'columns', 'blanks'].map((part): [string, BuiltIn] => [
    `picker-${part}`,
    { css: '' },
  ]),
]
