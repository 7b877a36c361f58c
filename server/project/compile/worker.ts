// The entry of the worker threads in threads.ts. Each compiler is imported by the first job that needs it.
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { serveJobs } from '../../worker-thread.ts'
import { SourceTable, type SourceTableData } from '../source-table.ts'
import type { PreprocessJob } from './preprocessor.ts'
import type { StylesheetInput } from './stylesheet.ts'

export interface CompileResult {
  /** Absent after an error. */
  code?: string
  diagnostics: Diagnostic[]
}

const JOBS = {
  preprocess: async (input: PreprocessJob) => (await import('./preprocessor.ts')).preprocessStylesheet(input),
  template: async ({ sources, input }: { sources: SourceTableData; input: string }) =>
    (await import('./template-group.ts')).compileTemplateGroup(new SourceTable(sources), input),
  stylesheet: async ({ sources, input }: { sources: SourceTableData; input: StylesheetInput }) =>
    (await import('./stylesheet.ts')).compileStylesheet(new SourceTable(sources), input),
}

export type CompileJobs = typeof JOBS

serveJobs(JOBS)
