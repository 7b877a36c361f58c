import type { CaseFileSummary } from '../../../protocol/features/evaluation/procedures.ts'
import type { EvaluationProgress } from '../../../protocol/features/evaluation/results.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'

interface EvaluationState {
  files?: CaseFileSummary[]
  /** Paths of the case files to skip. It is a deny list, so that a new file runs by default. */
  skipped: string[]
  /** Defaults to the chat's model. */
  models?: string[]
  repeat: string
  run?: AbortController
  progress?: EvaluationProgress
  /** A change reloads the report. */
  finishedRunCount: number
  error?: string
}

/** Outlives the tab's components, so a run continues while another tab is open. */
export const evaluationStore = createStore<EvaluationState>({ skipped: [], repeat: '', finishedRunCount: 0 })

export const showEvaluationError = ({ name, message }: Error) =>
  name !== 'AbortError' && evaluationStore.set({ error: message })

export const loadCaseFileList = () =>
  callProcedure('evaluation/list-files', {}).then(
    (files) => evaluationStore.set({ files }),
    showEvaluationError,
  )

export async function startEvaluationRun(files: string[], models: string[]): Promise<void> {
  const run = new AbortController()
  const repeat = Number(evaluationStore.get().repeat) || undefined
  evaluationStore.set({ run, progress: undefined, error: undefined })
  const onProgress = (progress: EvaluationProgress) => evaluationStore.set({ progress })
  await callProcedure('evaluation/run', { files, models, repeat }, { signal: run.signal, onProgress }).catch(
    showEvaluationError,
  )
  evaluationStore.set({ run: undefined, finishedRunCount: evaluationStore.get().finishedRunCount + 1 })
}

export const openAttemptRecording = (recording: string) =>
  callProcedure('evaluation/open-recording', { recording }).then(
    ({ conversation }) => void callProcedure('tab/open-conversation', { conversation }),
    showEvaluationError,
  )
