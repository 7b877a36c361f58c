import type { SampledStep } from '../../../protocol/features/sampling/procedures.ts'
import type { PromptTextEdit } from '../../../protocol/features/sampling/prompt-text.ts'
import type { SampleCounts } from '../../../protocol/features/sampling/sampling.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'
import {
  draftStore,
  findEditorSubject,
  getTextFingerprint,
  openPromptTextEditor,
  reloadPromptTexts,
} from './drafts.ts'

export interface SamplingRun {
  requestedCount: number
  modelCounts: SampleCounts[]
  /** Identifies the sampled texts. The run is stale once the editors hold other texts. */
  fingerprint: string
}

interface SamplingState {
  step?: SampledStep & { conversation: string }
  sampleCount: number
  /** Defaults to the chat's model until the user changes it. */
  models?: string[]
  /** `before` samples the files on disk, and `after` samples them with the edits applied. */
  before?: SamplingRun
  after?: SamplingRun
  /** The cache key of a complete `before` run. While it matches, those model requests are not repeated. */
  baseline?: string
  running?: AbortController
  error?: string
}

export const samplingStore = createStore<SamplingState>({ sampleCount: 20 })

export const stopSampling = () => samplingStore.get().running?.abort()

/** `seq` defaults to the first model step of the last turn. */
export async function selectSampledStep(seq?: number): Promise<void> {
  const { conversation } = chatStore.get()
  try {
    const [step, promptTexts] = await Promise.all([
      callProcedure('sampling/get-step', { conversation, seq }),
      reloadPromptTexts(),
    ])
    const previousStep = samplingStore.get().step
    if (previousStep?.conversation === conversation && previousStep.seq === step?.seq) return
    stopSampling()
    const cleared = { before: undefined, after: undefined, baseline: undefined, error: undefined }
    samplingStore.set({ ...cleared, step: step && { ...step, conversation } })
    for (const subject of step?.chose.flatMap((name) => findEditorSubject(promptTexts, name) ?? []) ?? [])
      openPromptTextEditor(subject)
  } catch (error) {
    samplingStore.set({ error: (error as Error).message })
  }
}

/** With edits, it first samples the unedited files, unless `baseline` shows that result to be current. */
export async function startSampling(models: string[]): Promise<void> {
  const { step, sampleCount } = samplingStore.get()
  const { edits } = draftStore.get()
  if (!step || samplingStore.get().running) return
  const running = new AbortController()
  const { signal } = running
  const request = { conversation: step.conversation, seq: step.seq, n: sampleCount, models }

  async function sampleSide(side: 'before' | 'after', edits: PromptTextEdit[]): Promise<boolean> {
    const fingerprint = getTextFingerprint(draftStore.get().promptTexts, edits)
    const showCounts = (modelCounts: SampleCounts[]) =>
      samplingStore.set({ [side]: { requestedCount: sampleCount, modelCounts, fingerprint } })
    showCounts(models.map((model) => ({ model, n: 0, errors: 0, choices: [] })))
    const modelCounts = await callProcedure(
      'sampling/run',
      { ...request, edits },
      { signal, onProgress: showCounts },
    )
    showCounts(modelCounts)
    return modelCounts.every((counts) => counts.n === sampleCount)
  }

  samplingStore.set({ running, after: undefined, error: undefined })
  try {
    const baseline = JSON.stringify([
      request,
      [...new Set((await reloadPromptTexts()).map(({ version }) => version))],
    ])
    signal.throwIfAborted()
    if (!edits.length || baseline !== samplingStore.get().baseline) {
      samplingStore.set({ baseline: undefined })
      if (await sampleSide('before', [])) samplingStore.set({ baseline })
    }
    if (edits.length) await sampleSide('after', edits)
  } catch (error) {
    if (!signal.aborted) samplingStore.set({ error: (error as Error).message })
  } finally {
    samplingStore.set({ running: undefined })
  }
}
