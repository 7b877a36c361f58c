import { createDiagnostic, type Diagnostic, type SourceLocation } from '../../protocol/diagnostics/index.ts'

/** A file's text, or a diagnostic if it is unreadable. */
export type SourceText = string | Diagnostic

export interface SourceTableData {
  /** By file. */
  sources: Map<string, SourceText>
  /** Directories that were not read, each with the reason. */
  closedDirectories: Map<string, Diagnostic>
}

/** Sources in memory, by their path from the project's root. */
export class SourceTable {
  protected readonly sources: SourceTableData['sources']
  protected readonly closedDirectories: SourceTableData['closedDirectories']

  constructor({ sources, closedDirectories }: SourceTableData) {
    this.sources = sources
    this.closedDirectories = closedDirectories
  }

  has(file: string): boolean {
    return this.sources.has(file)
  }

  /** `referenceLocation` is the location of the diagnostic if `file` does not exist. */
  read(file: string, referenceLocation?: SourceLocation): SourceText {
    return (
      this.sources.get(file) ??
      createDiagnostic(
        'file-missing',
        `${file} does not exist.${this.explainAbsence([file])}`,
        referenceLocation,
      )
    )
  }

  /** A sentence on why none of `files` exists: an unreadable directory, wrong letter case, or a wrong path. */
  explainAbsence(files: string[]): string {
    for (const [directory, { message }] of this.closedDirectories)
      if (files.some((file) => file.startsWith(`${directory}/`))) return ` ${message}`
    const lowerCaseFiles = new Set(files.map((file) => file.toLowerCase()))
    const caseVariant = [...this.sources.keys()].find((file) => lowerCaseFiles.has(file.toLowerCase()))
    return caseVariant ? ` There is ${caseVariant}, but upper and lower case must match.` : ' Check the path.'
  }

  /** The data for a table of the files that match `pattern`. It can be sent to a worker thread. */
  selectFiles(pattern: RegExp): SourceTableData {
    const sources = new Map([...this.sources].filter(([file]) => pattern.test(file)))
    return { sources, closedDirectories: this.closedDirectories }
  }
}
