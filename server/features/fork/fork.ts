import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent, NewEvent } from '../../../protocol/events/events.ts'
import type {
  EditableFields,
  EditableModelStep,
  ForkEdit,
} from '../../../protocol/features/fork/procedures.ts'
import { parseEditedResult } from '../../agent/result.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import { Conversation } from '../../conversation/conversation.ts'
import type { ForkContinuation } from '../../conversation/developer-operations.ts'
import { type ConversationSnapshot, truncateSnapshot } from '../../conversation/log/conversation-archive.ts'
import type { ConversationOptions } from '../../conversation/setup.ts'
import { checkMessage } from '../../conversation/turn/turn-queue.ts'
import type { Model } from '../../models/model.ts'

/** The snapshot that a fork inherits, and how its turn continues. */
interface ForkPlan {
  snapshot: ConversationSnapshot
  continuation: ForkContinuation
}

/** Finds the message or model step that caused the event at `seq`, and the call that the event belongs to. */
function locateForkPoint({ events, transcript }: Conversation, seq: number) {
  const event = events[seq]
  const before = events.slice(0, seq + 1)
  const cause = before.findLast((each) => each.type === 'user' || each.type === 'model')
  const turnInput = before.findLast((each) => each.type === 'user')
  const ended = before.findLast((each) => each.type === 'turn-end' && each !== event)
  if (!event || !cause || !turnInput || (ended && ended.seq > turnInput.seq))
    throw new MpsimError('fork-point-invalid', { seq })
  const id = event.type === 'call' ? event.id : event.type === 'result' ? event.call : ''
  return { cause, item: transcript.getCall(id) }
}

export function getEditableFields(source: Conversation, seq: number): EditableFields {
  const { cause, item } = locateForkPoint(source, seq)
  const { apis, pages } = ToolRegistry.of(source.project)
  const editable = { result: item?.result?.result, tools: [...apis.keys(), ...pages.keys()] }
  if (cause.type === 'user') return { ...editable, user: cause.text }
  const calls = cause.reply.calls.map(({ name, arguments: args }) => ({ name, arguments: args }))
  return { ...editable, step: { text: cause.reply.text, calls } }
}

function planMessageFork(source: Conversation, message: LogEvent<'user'>, text = message.text): ForkPlan {
  const { type, seq, time, ...original } = message
  const { attachments } = message
  checkMessage(text, attachments)
  // The call that a card attached belongs to the original text, so an edit drops it.
  const turnInput = text === message.text ? original : { text, attachments, edited: true as const }
  return {
    snapshot: truncateSnapshot(source.snapshot, seq),
    continuation: { type: 'message', input: turnInput },
  }
}

function createEditedStep(
  { model, reply }: LogEvent<'model'>,
  { text, calls }: EditableModelStep,
): NewEvent<'model'> {
  if (!text.trim() && !calls.length) throw new MpsimError('fork-step-empty')
  // A reasoning model rejects its own calls without their reasoning, but accepts another model's calls as text.
  const keepsModelId = !reply.echo && (reply.calls.length > 0 || !calls.length)
  return {
    type: 'model',
    model: keepsModelId ? model : 'edited',
    reply: { text, calls: calls.map((call, index) => ({ id: reply.calls[index]?.id ?? '', ...call })) },
    ms: 0,
    edited: true,
  }
}

function planStepFork(source: Conversation, original: LogEvent<'model'>, edit?: EditableModelStep): ForkPlan {
  const snapshot = truncateSnapshot(source.snapshot, original.seq)
  const offer = snapshot.events.findLast((event) => event.type === 'offer')?.offer
  const given = edit && offer && { step: createEditedStep(original, edit), offer }
  return { snapshot, continuation: { type: 'step', given } }
}

/** Returns the seq after a result's step, including its parallel and chained calls, so that none runs again. */
function findStepEnd({ events, transcript }: Conversation, seq: number): number {
  const next = events.slice(seq).find(({ type }) => type === 'model' || type === 'turn-end')
  const precedingEvents = events.slice(0, next?.seq)
  if (precedingEvents.some((event) => event.type === 'call' && !transcript.getCall(event.id)?.result))
    throw new MpsimError('fork-call-running', { seq })
  return precedingEvents.findLastIndex(({ type }) => type === 'result') + 1
}

function planResultFork(source: Conversation, seq: number, edit: ForkEdit & { type: 'result' }): ForkPlan {
  const { call, result: original } = locateForkPoint(source, seq).item ?? {}
  if (!call || !original) throw new MpsimError('fork-result-not-found', { seq })
  const api = ToolRegistry.of(source.project).apis.get(call.tool) ?? { name: call.name, inputSchema: {} }
  const { handoff, apiCalls } = original.result
  const completion = parseEditedResult(api, { ...edit.fields, handoff, apiCalls })
  const { diagnostics, ...outcome } = completion
  const { time, ms, real = { result: original.result, failed: original.failed } } = original
  const edited = { type: 'result', seq: original.seq, time, call: call.id, ms, ...outcome, real } as const
  const snapshot = truncateSnapshot(source.snapshot, findStepEnd(source, original.seq))
  return {
    snapshot: { ...snapshot, events: snapshot.events.with(original.seq, edited) },
    continuation: { type: 'result', api, callId: call.id, completion },
  }
}

function planFork(source: Conversation, seq: number, edit: ForkEdit): ForkPlan {
  if (edit.type === 'result') return planResultFork(source, seq, edit)
  const { cause } = locateForkPoint(source, seq)
  if (cause.type === 'user' && edit.type !== 'step')
    return planMessageFork(source, cause, edit.type === 'user' ? edit.text : undefined)
  if (cause.type === 'model' && edit.type !== 'user')
    return planStepFork(source, cause, edit.type === 'step' ? edit : undefined)
  throw new MpsimError('fork-edit-mismatch', { seq, editType: edit.type })
}

/**
 * Creates a conversation that copies `source` up to `seq` and continues with `edit`. `done` resolves when its turn
 * ends.
 */
export function forkConversation(
  source: Conversation,
  seq: number,
  edit: ForkEdit,
  options: ConversationOptions & { model: Model },
): { conversation: Conversation; done: Promise<void> } {
  const { snapshot, continuation } = planFork(source, seq, edit)
  const turn = source.events.filter((event) => event.type === 'user' && event.seq <= seq).length
  const conversation = Conversation.from(snapshot, { ...options, midTurn: true })
  conversation.model = options.model
  conversation.developer.breakpoints.condition = source.developer.breakpoints.condition
  const done = conversation.developer.startFork({ of: source.id, turn }, continuation)
  return { conversation, done }
}
