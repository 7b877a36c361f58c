import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
  type SourceLocation,
} from '../../../protocol/diagnostics/index.ts'

const MAX_LISTED_NAMES = 6

export function formatNameList(names: Iterable<string>): string {
  const uniqueNames = [...new Set(names)]
  const omittedCount = uniqueNames.length - MAX_LISTED_NAMES
  return (
    uniqueNames.slice(0, MAX_LISTED_NAMES).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '')
  )
}

/** One diagnostic per file in `occurrences`, at the file's first occurrence, so that notes do not obscure errors. */
export function summarizeByFile(
  code: DiagnosticCode,
  occurrences: { name: string; location: SourceLocation }[],
  formatMessage: (list: string) => string,
): Diagnostic[] {
  return Array.from(Map.groupBy(occurrences, ({ location }) => location.file).values(), (group) =>
    createDiagnostic(code, formatMessage(formatNameList(group.map(({ name }) => name))), group[0]?.location),
  )
}
