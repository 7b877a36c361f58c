import * as z from 'zod'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { Evaluation } from '../../../protocol/features/evaluation/results.ts'
import { LANGUAGES } from '../../../protocol/i18n.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { defineProcedure } from '../procedure.ts'
import { convertRecordingToSnapshot } from '../recording/record.ts'
import type { SessionService } from '../sessions.ts'
import { draftCase } from './capture/draft.ts'
import { saveCases } from './capture/save.ts'
import { MAX_REPEAT_COUNT } from './cases/schema.ts'
import { evaluateFiles, findCaseFiles, resolveCaseFilePath } from './cases/suite.ts'
import { FailureRecordings } from './report/directory.ts'
import { renderReport } from './report/html.ts'

const CONCURRENCY = 8
const MAX_MODEL_COUNT = 16

const lastRuns = new WeakMap<
  SessionService,
  { evaluation: Evaluation; earlier?: Evaluation; recordings: FailureRecordings }
>()
const runningSessions = new WeakSet<SessionService>()

const text = z.string().min(1)
const runSchema = z.object({
  files: z.array(text).min(1),
  models: z.array(text).min(1).max(MAX_MODEL_COUNT),
  repeat: z.int().min(1).max(MAX_REPEAT_COUNT).optional(),
})
const draftSchema = z.object({
  conversation: text,
  name: z.string().optional(),
  correction: z.object({ turn: z.int(), chooses: text }).optional(),
})

export default [
  defineProcedure('evaluation/list-files', z.object({}), (_, { sessions }) =>
    findCaseFiles(sessions.options.project),
  ),

  defineProcedure('evaluation/run', runSchema, async (input, { sessions, models, signal, report }) => {
    if (runningSessions.has(sessions)) throw new MpsimError('evaluation-running')
    runningSessions.add(sessions)
    try {
      const { reload, timeoutMs, ownPorts } = sessions.options
      const project = (await reload?.()) ?? sessions.options.project
      const files = input.files.map((file) => resolveCaseFilePath(project, file))
      const recordings = new FailureRecordings()
      const evaluation = await evaluateFiles(files, {
        project,
        timeoutMs,
        ownPorts,
        network: 'off',
        models: [...new Set(input.models)].map((id) => models.getModel(id)),
        repeat: input.repeat,
        concurrency: CONCURRENCY,
        saveRecording: recordings.saveRecording,
        signal,
        onProgress: report,
      })
      const earlier = lastRuns.get(sessions)?.evaluation
      if (!evaluation.interrupted) lastRuns.set(sessions, { evaluation, earlier, recordings })
      return undefined
    } finally {
      runningSessions.delete(sessions)
    }
  }),

  defineProcedure(
    'evaluation/render-report',
    z.object({ language: z.enum(LANGUAGES) }),
    ({ language }, { sessions }) => {
      const lastRun = lastRuns.get(sessions)
      return { html: lastRun && renderReport(lastRun.evaluation, { ...lastRun, language }) }
    },
  ),

  defineProcedure(
    'evaluation/open-recording',
    z.object({ recording: text }),
    ({ recording }, { sessions }) => {
      const json = lastRuns.get(sessions)?.recordings.get(recording)
      if (!json) throw new MpsimError('evaluation-recording-not-found', { recording })
      const { conversation } = sessions.addConversation(
        Conversation.from(convertRecordingToSnapshot(JSON.parse(json)), sessions.options),
      )
      return { conversation: conversation.id }
    },
  ),

  defineProcedure('evaluation/draft-case', draftSchema, (input, { sessions }) =>
    draftCase(sessions.get(input.conversation).conversation, input),
  ),

  defineProcedure(
    'evaluation/save-cases',
    z.object({ conversation: text, file: text, yaml: text }),
    (input, { sessions }) => {
      const validatePath = (path: string) => resolveCaseFilePath(sessions.options.project, path)
      return void saveCases(
        validatePath(input.file),
        input.yaml,
        sessions.get(input.conversation).conversation,
        validatePath,
      )
    },
  ),
]
