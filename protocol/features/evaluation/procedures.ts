import type { Language, Translation } from '../../i18n.ts'
import type { Procedure } from '../procedure.ts'
import type { EvaluationProgress } from './results.ts'

export interface CaseDraftOptions {
  name?: string
  /** `chooses` is the expected first choice at `turn`, an index into the case's turns. */
  correction?: { turn: number; chooses: string }
}

export type CaseDraftNote = Translation

/** A conversation as a case file. */
export interface CaseDraft {
  name: string
  yaml: string
  /** Each user message, with the model's first choice. */
  decisions: { turn: number; user: string; chosen: string }[]
  /** All choices that were available to the model. */
  choices: string[]
  /** The number of masked secrets. */
  masked: number
  /** The differences between the case and the conversation. */
  notes: CaseDraftNote[]
}

/** `path` is relative to the project's root. A file that cannot be run has a `problem`. */
export interface CaseFileSummary {
  path: string
  cases: number
  problem?: string
}

export interface EvaluationProcedures {
  'evaluation/list-files': Procedure<Record<string, never>, CaseFileSummary[]>
  /** Runs with the network off, on the project's current files. */
  'evaluation/run': Procedure<
    { files: string[]; models: string[]; repeat?: number },
    undefined,
    EvaluationProgress
  >
  /** Returns the HTML report of the last finished run, compared with the previous run. */
  'evaluation/render-report': Procedure<{ language: Language }, { html?: string }>
  /** Opens one of the last run's recordings as a conversation. */
  'evaluation/open-recording': Procedure<{ recording: string }, { conversation: string }>
  'evaluation/draft-case': Procedure<CaseDraftOptions & { conversation: string }, CaseDraft>
  'evaluation/save-cases': Procedure<{ conversation: string; file: string; yaml: string }>
}
