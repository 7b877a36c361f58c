import * as z from 'zod'
import type { Conversation } from '../../conversation/conversation.ts'
import { defineProcedure } from '../procedure.ts'
import { rebuildStepRequest } from './request.ts'
import { Timeline } from './timeline.ts'

const eventReference = z.object({ conversation: z.string(), seq: z.int().nonnegative() })

const timelines = new WeakMap<Conversation, Timeline>()

function getTimeline(conversation: Conversation): Timeline {
  const timeline = timelines.get(conversation) ?? new Timeline(conversation.events)
  timelines.set(conversation, timeline)
  return timeline
}

export default [
  defineProcedure('inspector/list-rows', eventReference, ({ conversation, seq }, { sessions }) =>
    getTimeline(sessions.get(conversation).conversation).getRowsSince(seq),
  ),
  defineProcedure('inspector/get-row-events', eventReference, ({ conversation, seq }, { sessions }) =>
    getTimeline(sessions.get(conversation).conversation).getRowEvents(seq),
  ),
  defineProcedure('inspector/get-request', eventReference, ({ conversation, seq }, { sessions }) =>
    rebuildStepRequest(sessions.get(conversation).conversation.events, seq),
  ),
]
