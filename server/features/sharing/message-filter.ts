import { formatErrorMessage } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { type PublicEvent, toPublicEvent } from '../../../protocol/events/visibility.ts'
import type { Paint } from '../../../protocol/view/paint.ts'
import type { ProjectInfo, ServerMessage } from '../../../protocol/wire.ts'
import { BUDGET_EXHAUSTED_MESSAGE } from './budget.ts'

const passThrough = <Data>(data: Data) => data

const toGuestEvents = (events: LogEvent[]): PublicEvent[] =>
  events.flatMap((event) => {
    const publicEvent = toPublicEvent(event)
    // A guest must know that the budget is exhausted. Any other message may name the model or its account.
    const isOverBudget = event.type === 'turn-end' && event.message?.includes(BUDGET_EXHAUSTED_MESSAGE)
    if (isOverBudget && publicEvent?.type === 'turn-end') publicEvent.message = BUDGET_EXHAUSTED_MESSAGE
    return publicEvent ?? []
  })

const toGuestProject = ({ name, icon, starters }: ProjectInfo): ProjectInfo => ({
  name,
  icon,
  starters,
  skills: [],
  diagnostics: [],
})

const toGuestPaint = (paint: Paint): Paint => ({
  ...paint,
  nodes: paint.nodes.map((node) =>
    'component' in node && node.component ? { ...node, component: '/' } : node,
  ),
})

type MessageByType<Type, Event> = Extract<ServerMessage<Event>, { type: Type }>

const MESSAGE_FILTERS: {
  [Type in ServerMessage['type']]?: (
    message: MessageByType<Type, LogEvent>,
  ) => MessageByType<Type, PublicEvent>
} = {
  hello: ({ type, conversation, project, events, paints, draft }) => ({
    type,
    conversation,
    draft,
    project: toGuestProject(project),
    models: { selected: '', providers: [] },
    events: toGuestEvents(events),
    paints: paints.map(toGuestPaint),
  }),
  events: ({ type, events }) => ({ type, events: toGuestEvents(events) }),
  text: passThrough,
  retry: ({ type, ms }) => ({ type, ms, reason: '' }),
  activity: ({ type, activity: { queuedFollowUps, modelWait } }) => ({
    type,
    activity: {
      queuedFollowUps,
      isReloadPending: false,
      modelWait: modelWait && { ...modelWait, model: '' },
    },
  }),
  paint: ({ type, paint }) => ({ type, paint: toGuestPaint(paint) }),
  layout: passThrough,
  project: ({ type, project }) => ({ type, project: toGuestProject(project) }),
  assets: passThrough,
  suggestions: passThrough,
  error: ({ type }) => ({ type, message: formatErrorMessage('guest-request-failed') }),
}

/** Reduces `message` to the fields that the phone renders. Returns undefined if nothing is to be sent. */
export function toGuestMessage(message: ServerMessage): ServerMessage<PublicEvent> | undefined {
  const filtered = MESSAGE_FILTERS[message.type]?.(message as never)
  return filtered?.type === 'events' && filtered.events.length === 0 ? undefined : filtered
}
