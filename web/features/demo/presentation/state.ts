import type { StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'
import type { PauseCondition } from '../../../../protocol/wire.ts'
import { chatStore } from '../../../state/chat.ts'
import { forkStore, sendPauseSetting } from '../../../state/forks.ts'
import { callProcedure } from '../../../state/procedures.ts'
import { setSocketSuspended } from '../../../state/socket.ts'
import { createStore } from '../../../state/store.ts'
import { setPresenting } from '../../../state/view.ts'
import { playStep, resetToFrames } from './frame-playback.ts'

interface PresentationState {
  phase: 'briefing' | 'stepping' | 'live'
  /** The id of the conversation that `steps` come from. */
  source: string
  steps: readonly StoryboardFrame[][]
  stepIndex: number
  takingOver: boolean
  error?: string
}

const INITIAL_STATE: PresentationState = {
  phase: 'briefing',
  source: '',
  steps: [],
  stepIndex: 0,
  takingOver: false,
  error: undefined,
}

export const presentation = createStore(INITIAL_STATE)

let activeStep: Generator<number, void> | undefined
let timer: ReturnType<typeof setTimeout> | undefined

function advancePlayback(): void {
  const delayMs = activeStep?.next().value
  if (delayMs) timer = setTimeout(advancePlayback, delayMs)
  else activeStep = undefined
}

/** Completes the playing step at once. Returns whether there was one. */
function finishStep(): boolean {
  clearTimeout(timer)
  const remainingDelays = activeStep && [...activeStep]
  activeStep = undefined
  return Boolean(remainingDelays)
}

export function goToStep(step: number): void {
  const { steps, takingOver } = presentation.get()
  if (takingOver) return
  finishStep()
  const stepIndex = Math.max(0, Math.min(step, steps.length - 1))
  presentation.set({ stepIndex, error: undefined })
  resetToFrames(steps.slice(0, stepIndex + 1).flat())
}

export function playNextStep(): void {
  const { steps, stepIndex, takingOver } = presentation.get()
  const step = steps[stepIndex + 1]
  if (finishStep() || !step || takingOver) return
  presentation.set({ stepIndex: stepIndex + 1, error: undefined })
  activeStep = playStep(step)
  advancePlayback()
}

export const goToPreviousStep = () => goToStep(presentation.get().stepIndex - 1)

export function startPresentation(steps: StoryboardFrame[][]): void {
  const source = chatStore.get().conversation
  if (steps.length < 2) return presentation.set({ phase: 'live', source, steps })
  setSocketSuspended(true)
  presentation.set({ phase: 'stepping', source, steps })
  goToStep(0)
}

function resumeLiveConversation(conversation: string): void {
  finishStep()
  setSocketSuspended(false)
  callProcedure('tab/open-conversation', { conversation })
}

export async function takeOverPresentation(): Promise<void> {
  const { source, steps, stepIndex, takingOver } = presentation.get()
  if (takingOver) return
  finishStep()
  presentation.set({ takingOver: true })
  const seq = (steps[stepIndex]?.at(-1)?.seq ?? 0) + 1
  const result = await callProcedure('demo/take-over', { conversation: source, seq }).catch(
    (error: Error) => error,
  )
  // The presentation may have been exited during the request.
  if (!presentation.get().takingOver) return
  if (typeof result !== 'string') return presentation.set({ takingOver: false, error: result.message })
  resumeLiveConversation(result)
  presentation.set({ phase: 'live', takingOver: false, error: undefined })
}

export function exitPresentation(): void {
  const { phase, source } = presentation.get()
  if (phase === 'stepping') resumeLiveConversation(source)
  presentation.set(INITIAL_STATE)
  setPresenting(false)
}

/**
 * Disables pausing at calls, since a presentation hides the controls that resume one. Returns a function that
 * restores the setting.
 */
export function suspendPauses(): () => void {
  const applyPauseSetting = (pauseAt: PauseCondition) => {
    forkStore.set({ pauseAt })
    sendPauseSetting()
  }
  const { pauseAt } = forkStore.get()
  applyPauseSetting(false)
  return () => applyPauseSetting(pauseAt)
}
