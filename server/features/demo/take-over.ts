import type { LogEvent } from '../../../protocol/events/events.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { type ConversationSnapshot, truncateSnapshot } from '../../conversation/log/conversation-archive.ts'
import { requireProject } from '../../conversation/runtime/project-versions.ts'
import type { ConversationOptions } from '../../conversation/setup.ts'
import type { Model } from '../../models/model.ts'
import { forkConversation } from '../fork/fork.ts'
import { isVisibleEvent } from './storyboard/visible-events.ts'

/**
 * A step ends just before a `screen` event, after the delivery that unloaded the page. Returns the `seq` from
 * before that delivery.
 */
function rewindBeforeRouting(events: readonly LogEvent[], seq: number): number {
  const next = events.slice(seq).find(({ type }) => type === 'screen' || type === 'delivery')
  const cause = events.slice(0, seq).findLast(({ type }) => type === 'delivery' || type === 'screen')
  if (next?.type !== 'screen' || cause?.type !== 'delivery' || cause.realm !== 'app') return seq
  return events[cause.seq - 1]?.type === 'entered' ? cause.seq - 1 : cause.seq
}

/** A tap with no visible effect yet belongs to the next step. Keeping it could leave its card in a used state. */
function getCutSeq({ events, paints }: ConversationSnapshot, seq: number): number {
  const last = events.slice(0, seq).findLast((event) => isTapDelivery(event) || isVisibleEvent(event))
  const isTapUnpainted =
    last && isTapDelivery(last) && !paints.some((paint) => paint.seq >= last.seq && paint.seq < seq)
  // The first two events, with the device and the project, are always kept.
  return Math.max(isTapUnpainted && seq < events.length ? last.seq : seq, 2)
}

const isTapDelivery = (event: LogEvent) =>
  event.type === 'delivery' && event.delivery.type === 'event' && event.delivery.name === 'tap'

/**
 * Forks `source` with the events before `seq`, so that `source` can be presented again. A turn in progress at
 * `seq`, such as one that waits for a dialog, cannot be resumed, and is rerun from its user message.
 */
export function takeOverConversation(
  source: Conversation,
  seq: number,
  options: ConversationOptions & { model: Model },
): ReturnType<typeof forkConversation> {
  requireProject(source.project)
  const snapshot = truncateSnapshot(
    source.snapshot,
    getCutSeq(source.snapshot, rewindBeforeRouting(source.events, seq)),
  )
  const last = snapshot.events.findLast(({ type }) => type === 'user' || type === 'turn-end')
  if (last?.type === 'user') return forkConversation(source, last.seq, { type: 'retry' }, options)
  const turn = snapshot.events.filter(({ type }) => type === 'user').length + 1
  const conversation = Conversation.from(snapshot, options)
  conversation.model = options.model
  return { conversation, done: conversation.developer.startFork({ of: source.id, turn }) }
}
