import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useRef, useState } from 'react'
import { STORAGE_PREFIX } from '../../state/preferences.ts'

const MIN_PERCENT = 15
const MAX_PERCENT = 85
const KEY_STEP_PERCENT = 3

/**
 * By position of the resized pane: its fraction of `parent` when the divider is at (`x`, `y`), and the keys that
 * resize it.
 */
const PANES = {
  right: {
    getFraction: (x: number, _: number, parent: DOMRect) => (parent.right - x) / parent.width,
    keys: { ArrowLeft: KEY_STEP_PERCENT, ArrowRight: -KEY_STEP_PERCENT } as Record<string, number>,
    orientation: 'vertical',
  },
  above: {
    getFraction: (_: number, y: number, parent: DOMRect) => (y - parent.top) / parent.height,
    keys: { ArrowDown: KEY_STEP_PERCENT, ArrowUp: -KEY_STEP_PERCENT } as Record<string, number>,
    orientation: 'horizontal',
  },
} as const

/**
 * The divider between two panes. It sets the percentage `--NAME` on its parent and persists it. A double click
 * resets it.
 */
export function Splitter({ name, label, pane }: { name: string; label: string; pane: keyof typeof PANES }) {
  const { getFraction, keys, orientation } = PANES[pane]
  const dividerRef = useRef<HTMLHRElement>(null)
  const key = STORAGE_PREFIX + name
  const [percent, setPercent] = useState(() => Number(localStorage.getItem(key)) || undefined)

  useLayoutEffect(() => {
    dividerRef.current?.parentElement?.style.setProperty(`--${name}`, percent ? `${percent}%` : '')
    if (percent) localStorage.setItem(key, String(percent))
    else localStorage.removeItem(key)
  }, [name, key, percent])

  function moveDivider(x: number, y: number, deltaPercent = 0) {
    const parent = dividerRef.current?.parentElement?.getBoundingClientRect() as DOMRect
    setPercent(Math.min(Math.max(100 * getFraction(x, y, parent) + deltaPercent, MIN_PERCENT), MAX_PERCENT))
  }

  function onPointerMove({ currentTarget, pointerId, clientX, clientY }: PointerEvent) {
    if (currentTarget.hasPointerCapture(pointerId)) moveDivider(clientX, clientY)
  }

  function onKeyDown(event: KeyboardEvent) {
    const { x, y } = event.currentTarget.getBoundingClientRect()
    if (!keys[event.key]) return
    event.preventDefault()
    moveDivider(x, y, keys[event.key])
  }

  return (
    <hr
      ref={dividerRef}
      className="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={percent && Math.round(percent)}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={onPointerMove}
      onKeyDown={onKeyDown}
      onDoubleClick={() => setPercent(undefined)}
    />
  )
}
