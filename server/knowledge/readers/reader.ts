import type { DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import type { KnowledgeSection } from '../../../protocol/knowledge.ts'

export interface ExtractedDocument {
  sections: KnowledgeSection[]
  /** The pages of a PDF that have no text. */
  blankPages?: number[]
}

/** `onProgress` receives a fraction from 0 to 1. */
export type DocumentReader = (
  bytes: Buffer,
  onProgress: (progress: number) => void,
) => ExtractedDocument | Promise<ExtractedDocument>

/** Its message is the rest of a sentence that starts with the file's name. */
export class UnreadableFileError extends Error {
  readonly code: DiagnosticCode

  constructor(code: DiagnosticCode, reason: string) {
    super(reason)
    this.code = code
  }
}

export const createEncryptedFileError = () =>
  new UnreadableFileError('knowledge-encrypted', 'needs a password. Save a copy without one.')

export const createFileTooLargeError = (reason: string) =>
  new UnreadableFileError('knowledge-too-large', `${reason}. Split it, or save it again.`)

/** Groups lines into sections by the preceding heading. */
export class SectionBuilder {
  readonly sections: KnowledgeSection[] = [{ text: '' }]

  addHeading(heading: string): void {
    const last = this.sections.at(-1) as KnowledgeSection
    // A heading with nothing under it would otherwise be in no passage.
    if (last.heading && !last.text.trim() && last.heading.length < 100) last.heading += ` › ${heading}`
    else this.sections.push({ heading, text: '' })
  }

  addLine(text: string): void {
    const last = this.sections.at(-1) as KnowledgeSection
    last.text += `${text}\n`
  }
}
