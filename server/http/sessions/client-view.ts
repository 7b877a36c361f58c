import type { LogEvent } from '../../../protocol/events/events.ts'
import { isServerOnlyEvent } from '../../../protocol/events/visibility.ts'
import type { ModelChoice, ProjectInfo, ServerMessage } from '../../../protocol/wire.ts'
import type { Conversation } from '../../conversation/conversation.ts'
import type { Project } from '../../project/project.ts'

function stripEvent(event: LogEvent): LogEvent {
  if (event.type === 'start') return { ...event, storage: {} }
  if (event.type === 'model') return { ...event, reply: { ...event.reply, echo: undefined } }
  return event
}

/** Returns the subset of `events` that is sent to a browser. */
export const toClientEvents = (events: readonly LogEvent[]): LogEvent[] =>
  events.filter((event) => !isServerOnlyEvent(event)).map(stripEvent)

export function describeProject(project: Project): ProjectInfo {
  const { name, absent, icon, config, skills, starters, diagnostics } = project
  return {
    name,
    absent,
    icon,
    device: config.device,
    skills: skills.map(({ name, description, apis }) => ({
      name,
      description,
      apis: apis.map(({ name, description }) => ({ name, description })),
    })),
    starters,
    diagnostics,
  }
}

export function createHelloMessage(conversation: Conversation, models: ModelChoice): ServerMessage {
  return {
    type: 'hello',
    conversation: conversation.id,
    project: describeProject(conversation.project),
    models,
    events: toClientEvents(
      conversation.events.slice(0, conversation.events.length - conversation.status.backlog.size),
    ),
    paints: [...conversation.surfaces.values()].map((tree) => tree.toPaint()),
    draft: conversation.status.draft,
  }
}
