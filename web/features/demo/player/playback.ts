import type { Storyboard, StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'
import { chatStore } from '../../../state/chat.ts'
import { createStore } from '../../../state/store.ts'
import { viewStore } from '../../../state/view.ts'
import { applyFrame, resetToFrames } from '../presentation/frame-playback.ts'

/** Feeds a storyboard to the chat's stores, as a server would. */
export class Playback {
  readonly storyboard: Storyboard
  readonly lastIndex: number
  readonly state = createStore({ frameIndex: 0, playing: false })
  #timer?: ReturnType<typeof setTimeout>

  constructor(storyboard: Storyboard) {
    this.storyboard = storyboard
    this.lastIndex = storyboard.frames.length - 1
    chatStore.set({
      project: { ...storyboard.project, skills: [], starters: [], diagnostics: [] },
      models: { selected: '', providers: [] },
    })
    this.#displayFrame(0)
  }

  togglePlayback(): void {
    const { frameIndex, playing } = this.state.get()
    if (playing) return this.seekTo(frameIndex)
    if (frameIndex === this.lastIndex) this.#displayFrame(0)
    this.#advanceFrame()
  }

  seekBy(offset: number): void {
    this.seekTo(this.state.get().frameIndex + offset)
  }

  /** Pauses at `targetIndex`, clamped to the storyboard. */
  seekTo(targetIndex: number): void {
    const frameIndex = Math.min(Math.max(targetIndex, 0), this.lastIndex)
    clearTimeout(this.#timer)
    this.state.set({ playing: false })
    if (frameIndex !== this.state.get().frameIndex) this.#displayFrame(frameIndex)
  }

  #advanceFrame(): void {
    const frameIndex = this.state.get().frameIndex + 1
    const { ms } = this.#displayFrame(frameIndex)
    this.state.set({ playing: frameIndex < this.lastIndex })
    if (frameIndex < this.lastIndex) this.#timer = setTimeout(() => this.#advanceFrame(), ms)
  }

  #displayFrame(frameIndex: number): StoryboardFrame {
    const frame = this.storyboard.frames[frameIndex] as StoryboardFrame
    if (frameIndex !== this.state.get().frameIndex + 1)
      resetToFrames(this.storyboard.frames.slice(0, frameIndex))
    viewStore.set({ toast: undefined, expandedCard: undefined })
    applyFrame(frame)
    // Otherwise the typing indicator would stay under a reply for the duration of its frame.
    chatStore.set({ busy: frame.kind === 'user' && frameIndex < this.lastIndex })
    this.state.set({ frameIndex })
    return frame
  }
}
