import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { removePath } from '../../../../bin/setup/files.js'
import type { Evaluation, RunSummary } from '../../../../protocol/features/evaluation/results.ts'
import { MEGABYTE } from '../../../../protocol/wx/local-files.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { createPortableRecording } from '../../recording/record.ts'
import { type ReportOptions, renderReport } from './html.ts'
import { renderJunit } from './junit.ts'
import { RESULTS_FILE } from './previous-run.ts'

export const RECORDINGS_DIRECTORY = 'recordings'
export const RECORDING_NAME = /^failure-\d+\.json$/
const MAX_RECORDING_COUNT = 200
const MAX_RECORDED_BYTES = 100 * MEGABYTE

/** The JSON recordings of a run's failures, keyed by their paths relative to the report directory. */
export class FailureRecordings extends Map<string, string> {
  #startedCount = 0
  #totalBytes = 0

  /** Returns the recording's path, or undefined once the count or size limit is reached. */
  readonly saveRecording = async (conversation: Conversation): Promise<string | undefined> => {
    if (this.#startedCount >= MAX_RECORDING_COUNT || this.#totalBytes > MAX_RECORDED_BYTES) return undefined
    const file = `${RECORDINGS_DIRECTORY}/failure-${++this.#startedCount}.json`
    const text = `${JSON.stringify(await createPortableRecording(conversation))}\n`
    this.set(file, text)
    this.#totalBytes += Buffer.byteLength(text)
    return file
  }
}

/** The renderer of each report file, by file name. */
const REPORT_RENDERERS: Record<string, (evaluation: Evaluation, options: ReportOptions) => string> = {
  [RESULTS_FILE]: (evaluation) => `${JSON.stringify(evaluation, null, 2)}\n`,
  'junit.xml': renderJunit,
  'report.html': renderReport,
}

/**
 * Buffers recordings in memory until `writeReport`, so that an interrupted run leaves the previous report intact.
 */
export class ReportDirectory {
  readonly path: string
  readonly #recordings = new FailureRecordings()
  readonly saveRecording = this.#recordings.saveRecording

  constructor(path: string) {
    this.path = path
  }

  writeReport(evaluation: Evaluation, previousRun?: RunSummary): void {
    const recordings = this.#recordings
    const directory = join(this.path, RECORDINGS_DIRECTORY)
    mkdirSync(directory, { recursive: true })
    for (const name of readdirSync(directory))
      if (RECORDING_NAME.test(name)) removePath(join(directory, name))
    for (const [file, text] of recordings) writeFileSync(join(this.path, file), text)
    for (const [file, render] of Object.entries(REPORT_RENDERERS))
      writeFileSync(join(this.path, file), render(evaluation, { earlier: previousRun, recordings }))
  }
}
