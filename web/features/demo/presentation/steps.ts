import type { FrameKind, StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'

/** Frames of user actions start a step, and wait for the presenter. The response frames play automatically. */
const STEP_START_KINDS: FrameKind[] = ['start', 'user', 'screen', 'update']

/** Groups `frames` by the key press that plays them. The first step is the empty chat. */
export function groupFramesIntoSteps(frames: readonly StoryboardFrame[]): StoryboardFrame[][] {
  const steps: StoryboardFrame[][] = []
  for (const frame of frames) {
    if (STEP_START_KINDS.includes(frame.kind)) steps.push([])
    steps.at(-1)?.push(frame)
  }
  return steps
}
