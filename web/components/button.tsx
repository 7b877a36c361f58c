import { type ComponentProps, type MouseEvent, useRef, useState } from 'react'
import { Icon, type IconName } from './icon.tsx'

type FileButtonProps = ComponentProps<typeof Button> & Pick<ComponentProps<'input'>, 'accept' | 'multiple'>

/** Opens the browser's file dialog. `onFiles` receives at least one file. */
export function FileButton({
  accept,
  multiple,
  onFiles,
  ...button
}: FileButtonProps & { onFiles(files: [File, ...File[]]): void }) {
  const input = useRef<HTMLInputElement>(null)
  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        accept={accept}
        multiple={multiple}
        hidden
        onChange={({ target }) => {
          const [first, ...others] = target.files ?? []
          // Without the reset, selecting the same file again fires no `change` event.
          target.value = ''
          if (first) onFiles([first, ...others])
        }}
      />
    </>
  )
}

interface ButtonProps extends ComponentProps<'button'> {
  /** Rendered before `children`. */
  icon?: IconName
  /** The accessible name and tooltip of a button without text. */
  label?: string
}

/**
 * Unlike a native button, `type` defaults to `button`, so it does not submit a form. `className` supplies the
 * style. If `onClick` returns a promise, the button shows as busy and ignores clicks until that settles.
 */
export function Button({ icon, label, children, onClick, ...rest }: ButtonProps) {
  const isPending = useRef(false)
  const [isBusy, setBusy] = useState(false)

  function setPending(pending: boolean): void {
    isPending.current = pending
    setBusy(pending)
  }

  function handleClick(event: MouseEvent<HTMLButtonElement>): void {
    if (isPending.current) return
    const result: unknown = onClick?.(event)
    if (!(result instanceof Promise)) return
    setPending(true)
    void result.finally(() => setPending(false))
  }

  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      aria-busy={isBusy || undefined}
      onClick={handleClick}
      {...rest}
    >
      {icon && <Icon name={isBusy ? 'running' : icon} />}
      {children}
    </button>
  )
}
