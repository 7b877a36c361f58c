import type { ReactNode } from 'react'

export function PanelSection({
  title,
  note,
  children,
}: {
  title: string
  note?: ReactNode
  children: ReactNode
}) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <span className="muted">{note}</span>
      </header>
      {children}
    </section>
  )
}
