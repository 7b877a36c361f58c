import './fork.css'

interface JsonTextareaProps {
  label: string
  value: string
  onChange(value: string): void
}

export function JsonTextarea({ label, value, onChange }: JsonTextareaProps) {
  return (
    <textarea
      className="fork-field fork-code"
      aria-label={label}
      spellCheck={false}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  )
}
