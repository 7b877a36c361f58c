import type { CSSProperties } from 'react'
import type { Diagnostic, SourceLocation } from '../../../protocol/diagnostics/index.ts'
import { Icon } from '../../components/icon.tsx'
import { DiagnosticSummary, LocationLabel } from '../../shell/panel/diagnostics.tsx'

interface SurfaceFailureProps {
  title: string
  failure: { message?: string } & SourceLocation
  /** The diagnostic with the same message as `failure` supplies its code. */
  diagnostics: readonly Diagnostic[]
  style?: CSSProperties
}

/** Rendered in place of a card or a page that failed. */
export function SurfaceFailure({ title, failure, diagnostics, style }: SurfaceFailureProps) {
  return (
    <div className="failure" style={style}>
      <strong>
        <Icon name="error" />
        {title}
      </strong>
      <DiagnosticSummary code={diagnostics.find(({ message }) => message === failure.message)?.code} />
      <p>{failure.message}</p>
      <LocationLabel location={failure} />
    </div>
  )
}
