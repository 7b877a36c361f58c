/** Gives a dialog or a layer time to set the focus first. */
const RESTORE_DELAY_MS = 100
const MAX_FOCUS_HISTORY = 100

/**
 * A browser drops the focus when its control is removed or disabled. For keyboard users, this restores it to that
 * control once it is enabled, or to the most recently focused one that still exists. Returns a cleanup function.
 */
export function installFocusRestorer(): () => void {
  const controller = new AbortController()
  const listenerOptions = { capture: true, signal: controller.signal }
  let focusHistory: HTMLElement[] = []
  let usesKeyboard = false
  let timer: number | undefined
  const isFocusLost = () => usesKeyboard && document.activeElement === document.body

  function recordFocus({ target }: FocusEvent) {
    if (!(target instanceof HTMLElement)) return
    focusHistory = [target, ...focusHistory.filter((earlier) => earlier !== target)].slice(
      0,
      MAX_FOCUS_HISTORY,
    )
  }

  function restoreFocus() {
    timer = undefined
    // `document.body` is also the active element while the browser's own UI has the focus.
    if (!document.hasFocus() || focusHistory[0]?.matches('body :disabled')) return
    for (const control of focusHistory) if (isFocusLost()) control.focus({ preventScroll: true })
  }

  const observer = new MutationObserver(() => {
    if (isFocusLost()) timer ??= window.setTimeout(restoreFocus, RESTORE_DELAY_MS)
  })
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['disabled'] })
  addEventListener('focusin', recordFocus, listenerOptions)
  for (const type of ['keydown', 'pointerdown']) {
    addEventListener(
      type,
      () => {
        usesKeyboard = type === 'keydown'
      },
      listenerOptions,
    )
  }

  return () => {
    controller.abort()
    observer.disconnect()
    clearTimeout(timer)
  }
}
