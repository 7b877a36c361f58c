import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef } from 'react'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'

export function CloseButton({ onClick }: { onClick(): void }) {
  return (
    <Button
      icon="close"
      className="half-screen-close"
      aria-label={useTranslations().close}
      onClick={onClick}
    />
  )
}

interface LayerProps {
  form: 'full' | 'half-screen' | 'menu' | 'modal' | 'action-sheet' | 'preview' | 'sheet'
  label?: string
  open: boolean
  /** When this changes, the focused element may have been removed, so the layer takes the focus again. */
  contentKey?: string
  /** Called on Escape, and on a tap on the mask. */
  onDismiss(): void
  children: ReactNode
}

/** Returns the active element inside a focused iframe, since refocusing only the iframe would lose it. */
function getFocusedElement(): HTMLElement {
  const outer = document.activeElement
  return ((outer instanceof HTMLIFrameElement && outer.contentDocument?.activeElement) ||
    outer) as HTMLElement
}

/**
 * Covers the phone's screen, takes the focus, and restores it on close. It is not modal, so the tools stay usable.
 */
export function Layer({ form, label, open, contentKey = '', onDismiss, children }: LayerProps) {
  const body = useRef<HTMLDivElement>(null)
  const opener = useRef<HTMLElement>(null)

  useLayoutEffect(() => {
    if (open) opener.current = getFocusedElement()
  }, [open])

  // A passive effect, because `opener` is inert until the commit ends.
  useEffect(() => {
    if (open) return () => opener.current?.focus({ preventScroll: true })
  }, [open])

  useEffect(() => {
    const focused = document.activeElement
    const isFocusLost =
      focused === document.body || getFocusedElement() === opener.current || focused?.closest('[inert]')
    if (open && isFocusLost) body.current?.focus({ preventScroll: true })
  }, [open, contentKey])

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || event.nativeEvent.isComposing) return
    event.stopPropagation()
    onDismiss()
  }

  return (
    <div className="layer" data-form={form} data-open={open} inert={!open}>
      <div className="layer-mask" aria-hidden="true" onClick={onDismiss} />
      <div
        ref={body}
        className="layer-body"
        role="dialog"
        aria-label={label}
        tabIndex={-1}
        onKeyDown={onKeyDown}
      >
        {children}
      </div>
    </div>
  )
}
