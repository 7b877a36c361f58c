import type { BuiltIn } from './built-in.ts'

const BUTTON_SELECTOR = "wx-collapsible-view > [slot='button']"

/** In a card, keeps as many of its first children as let the whole card fit its frame. */
export const collapsibleView: BuiltIn = {
  css: `
    wx-collapsible-view { display: block }
    [collapsed], html:not([kind='card']) ${BUTTON_SELECTOR} { display: none !important }`,

  create(element, host) {
    const { kind, height, onExpand } = host.surface
    if (kind !== 'card') return () => {}
    const { body } = element.ownerDocument

    function collapseOverflow(): void {
      if (height === undefined) return
      const items = [...element.children].filter(({ slot }) => slot !== 'button')
      const tryVisibleCount = (count: number) => {
        for (const [index, item] of items.entries()) item.toggleAttribute('collapsed', index >= count)
        return body.getBoundingClientRect().height <= height
      }
      let [lowerBound, upperBound] = [0, items.length + 1]
      while (upperBound - lowerBound > 1) {
        const count = Math.floor((lowerBound + upperBound) / 2)
        if (tryVisibleCount(count)) lowerBound = count
        else upperBound = count
      }
      tryVisibleCount(lowerBound)
    }

    host.afterPaint(() => {
      for (const button of element.querySelectorAll(BUTTON_SELECTOR)) {
        Object.assign(button, { role: 'button', tabIndex: 0 })
      }
      collapseOverflow()
    })
    // An image may change its height when it loads.
    element.addEventListener('load', () => setTimeout(collapseOverflow), { capture: true })
    const handleExpand = ({ target }: Event) => (target as Element).closest(BUTTON_SELECTOR) && onExpand?.()
    element.addEventListener('click', handleExpand)
    element.addEventListener('keydown', (event) => ['Enter', ' '].includes(event.key) && handleExpand(event))
    return () => {}
  },
}
