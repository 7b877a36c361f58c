import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { RunSummary } from '../../../../protocol/features/evaluation/results.ts'
import { readRunOutputFile } from '../run-output-file.ts'

export const RESULTS_FILE = 'results.json'

const previousRunSchema = z.object({
  format: z.literal('mpsim-evaluation'),
  version: z.literal(1),
  startedAt: z.number().check(z.gte(0), z.lte(8e15)),
  cases: z.array(
    z.object({
      name: z.string(),
      model: z.string(),
      verdict: z.enum(['passed', 'failed', 'error']),
      passes: z.int(),
      attempts: z.array(z.object({})),
    }),
  ),
})

/** `path` is a results file or a report directory. */
export function readPreviousRun(path: string): RunSummary {
  const file = existsSync(path) && statSync(path).isDirectory() ? join(path, RESULTS_FILE) : path
  try {
    return readRunOutputFile(file, previousRunSchema)
  } catch (cause) {
    throw new MpsimError('previous-run-unreadable', { file, cause })
  }
}
