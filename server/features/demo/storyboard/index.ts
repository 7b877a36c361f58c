import type { LogEvent } from '../../../../protocol/events/events.ts'
import {
  STORYBOARD_VERSION,
  type Storyboard,
  type StoryboardFrame,
} from '../../../../protocol/features/demo/storyboard.ts'
import type { Recording } from '../../../../protocol/features/recording/recording.ts'
import { FrameDiffer } from './frame-differ.ts'
import { FrameSegmenter } from './frame-segmenter.ts'
import { Redaction } from './redaction.ts'
import { createVisibleEventMapper, toVisibleDevice } from './visible-events.ts'

type StoryboardSource = Pick<Recording, 'events' | 'paints'> & { project: Storyboard['project'] }

/** Converts a recording or a conversation snapshot to frames. No project code runs. */
export function createStoryboard(
  { project, events, paints }: StoryboardSource,
  redaction = new Redaction(),
): Storyboard {
  const { profile, device } = events[0] as LogEvent<'start'>
  const toVisibleEvents = createVisibleEventMapper(redaction)
  const segmenter = new FrameSegmenter()
  const differ = new FrameDiffer(redaction)
  const paintsAfter = Map.groupBy(paints, ({ seq }) => seq)
  const frames: StoryboardFrame[] = []

  function finishFrame(): void {
    const last = frames.at(-1)
    if (!last) return
    last.paints = differ.takeFramePaints(last.events)
    if (last.paints.length || last.kind !== 'update' || last.events.length) return
    frames.pop()
    Object.assign(frames.at(-1) as StoryboardFrame, { seq: last.seq })
  }

  for (const event of events) {
    const { seq } = event
    const visibleEvents = toVisibleEvents(event)
    const boundary = segmenter.findBoundary(event, visibleEvents[0], paintsAfter.has(seq))
    if (boundary) {
      finishFrame()
      frames.push({ ...boundary, seq, events: [], paints: [] })
    }
    const frame = frames.at(-1) as StoryboardFrame
    frame.seq = seq
    frame.events.push(...visibleEvents)
    for (const paint of paintsAfter.get(seq) ?? []) differ.applyPaint(paint)
  }
  finishFrame()
  differ.trimStyles()
  return {
    version: STORYBOARD_VERSION,
    project: { name: redaction.redactText(project.name), icon: project.icon },
    profile,
    device: toVisibleDevice(device),
    frames,
  }
}
