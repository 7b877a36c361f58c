import type { ComponentProps } from 'react'

type CodeAreaProps = Omit<ComponentProps<'textarea'>, 'onChange'> & {
  label: string
  onChange(text: string): void
}

/** An auto-growing textarea for JSON or other code. */
export function CodeArea({ label, onChange, ...rest }: CodeAreaProps) {
  return (
    <textarea
      className="workbench-field workbench-code"
      aria-label={label}
      spellCheck={false}
      onChange={({ target }) => onChange(target.value)}
      {...rest}
    />
  )
}
