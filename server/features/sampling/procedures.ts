import * as z from 'zod'
import {
  MAX_SAMPLE_COUNT,
  MAX_SAMPLED_MODELS,
  type SampleCounts,
} from '../../../protocol/features/sampling/sampling.ts'
import {
  applyPromptEdits,
  findPromptTexts,
  previewPromptEdits,
  writePromptEdits,
} from '../../project/prompt-text.ts'
import { defineProcedure } from '../procedure.ts'
import type { SessionService } from '../sessions.ts'
import { findModelStep, getLastDecision, sampleModelStep } from './sample.ts'

const PROGRESS_INTERVAL_MS = 100

const edits = z.array(z.object({ id: z.string(), version: z.string(), text: z.string() })).max(1000)

const runSchema = z.object({
  conversation: z.string(),
  seq: z.int(),
  n: z.int().min(1).max(MAX_SAMPLE_COUNT),
  models: z.array(z.string()).min(1).max(MAX_SAMPLED_MODELS),
  edits,
})

/** Reloads the project from disk, since open conversations may still use an older version. */
const loadCurrentProject = ({ options }: SessionService) => options.reload?.() ?? options.project

export default [
  defineProcedure(
    'sampling/get-step',
    z.object({ conversation: z.string(), seq: z.int().optional() }),
    (input, { sessions }) => {
      const { events, project } = sessions.get(input.conversation).conversation
      const steps = events.filter(({ type }) => type === 'model')
      if (!steps.length) return undefined
      const stepNumber =
        input.seq === undefined ? undefined : steps.findIndex(({ seq }) => seq === input.seq) + 1
      const { step, number, message } = findModelStep(events, stepNumber)
      const chose = getLastDecision(events.slice(0, step.seq + 1), project).map(({ name }) => name)
      return { seq: step.seq, number, message, chose }
    },
  ),
  defineProcedure('sampling/run', runSchema, async (input, { sessions, models, signal, report }) => {
    const project = applyPromptEdits(await loadCurrentProject(sessions), input.edits)
    const selectedModels = [...new Set(input.models)].map((name) => models.getModel(name))
    const { snapshot } = sessions.get(input.conversation).conversation
    let unreported: SampleCounts[] | undefined
    const timer = setInterval(() => {
      if (unreported) report(unreported)
      unreported = undefined
    }, PROGRESS_INTERVAL_MS)
    const onProgress = (counts: SampleCounts[]) => {
      unreported = counts
    }
    try {
      return await sampleModelStep(snapshot, input.seq, {
        project,
        models: selectedModels,
        n: input.n,
        signal,
        onProgress,
      })
    } finally {
      clearInterval(timer)
    }
  }),
  defineProcedure('sampling/list-prompt-texts', z.object({}), async (_, { sessions }) =>
    findPromptTexts(await loadCurrentProject(sessions)).map(({ wording }) => wording),
  ),
  defineProcedure('sampling/preview-edits', z.object({ edits }), async (input, { sessions }) =>
    previewPromptEdits(await loadCurrentProject(sessions), input.edits),
  ),
  defineProcedure('sampling/write-edits', z.object({ edits }), async (input, { sessions }) => {
    writePromptEdits(await loadCurrentProject(sessions), input.edits)
    await sessions.reload()
    return undefined
  }),
]
