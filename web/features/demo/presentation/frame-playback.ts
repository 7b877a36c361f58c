import type { StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'
import { applyServerMessage, chatStore } from '../../../state/chat.ts'

const PLAYBACK_TIMING = { thinkingMs: 900, gapMs: 450, tickMs: 35, charactersPerTick: 2, maxTicks: 120 }

const getReplyText = ({ events: [first] }: StoryboardFrame) =>
  first?.type === 'model' ? first.reply.text : ''

export function applyFrame({ paints, events }: StoryboardFrame): void {
  for (const paint of paints) applyServerMessage({ type: 'paint', paint })
  applyServerMessage({ type: 'events', events })
}

/** Resets the phone to its state after `frames`, by applying a synthetic `hello` message. */
export function resetToFrames(frames: readonly StoryboardFrame[]): void {
  const { conversation, project, models } = chatStore.get()
  if (!project || !models) return
  const events = frames.flatMap((frame) => frame.events)
  const paints = frames.flatMap((frame) => frame.paints)
  applyServerMessage({ type: 'hello', conversation, project, models, events, paints, draft: '' })
}

/** Plays `step`, yielding each delay in ms. Draining the generator applies the whole step at once. */
export function* playStep(step: readonly StoryboardFrame[]): Generator<number, void> {
  for (const [index, frame] of step.entries()) {
    if (index > 0) yield step[index - 1]?.kind === 'user' ? PLAYBACK_TIMING.thinkingMs : PLAYBACK_TIMING.gapMs
    const characters = [...getReplyText(frame)]
    const stride = Math.max(
      PLAYBACK_TIMING.charactersPerTick,
      Math.ceil(characters.length / PLAYBACK_TIMING.maxTicks),
    )
    for (let offset = 0; offset < characters.length; offset += stride) {
      applyServerMessage({ type: 'text', delta: characters.slice(offset, offset + stride).join('') })
      yield PLAYBACK_TIMING.tickMs
    }
    applyFrame(frame)
  }
}
