import type { Procedure } from '../procedure.ts'
import type { FileDiff, PromptText, PromptTextEdit } from './prompt-text.ts'
import type { SampleCounts } from './sampling.ts'

export interface SampledStep {
  seq: number
  /** One-based, like `--step`. */
  number: number
  /** The user's message that began its turn. */
  message: string
  chose: string[]
}

export interface SamplingProcedures {
  /** Returns the model step at `seq`. Without `seq`, returns the first step of the last turn, if any. */
  'sampling/get-step': Procedure<{ conversation: string; seq?: number }, SampledStep | undefined>
  /** Repeats the request of the model step at `seq`, using the project's current files with `edits` applied. */
  'sampling/run': Procedure<
    { conversation: string; seq: number; n: number; models: string[]; edits: PromptTextEdit[] },
    SampleCounts[],
    SampleCounts[]
  >
  'sampling/list-prompt-texts': Procedure<Record<string, never>, PromptText[]>
  'sampling/preview-edits': Procedure<{ edits: PromptTextEdit[] }, FileDiff[]>
  /** Writes the edits to their files, and reloads the project. */
  'sampling/write-edits': Procedure<{ edits: PromptTextEdit[] }>
}
