import type { NewEvent } from '../../../protocol/events/events.ts'
import { createTextResult } from '../../../protocol/events/result.ts'
import {
  PASTED_MODEL_ID,
  type PastedCall,
  type PastedMessage,
} from '../../../protocol/features/fork/procedures.ts'
import { parseEditedResult } from '../../agent/result.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import type { RuntimeContext } from '../runtime/context.ts'
import { runTurn, type Turn } from './turn.ts'

const UNKNOWN_RESULT = createTextResult('(The result of this call is not known.)')

function logStep({ project, log }: RuntimeContext, text: string, pastedCalls: PastedCall[]): void {
  const appendEvents = (...events: NewEvent[]) =>
    log.append(...events, ...log.behaviorChecker.checkEvents(events))
  const firstCallNumber = log.listEvents('call').length + 1
  const resolvedCalls = pastedCalls.map((call, index) => ({
    ...call,
    id: `call-${firstCallNumber + index}`,
    api: ToolRegistry.of(project).apis.get(call.name),
  }))
  const calls = pastedCalls.map(({ name, arguments: args }) => ({
    id: '',
    name,
    arguments: JSON.stringify(args),
  }))
  appendEvents(
    // As another model's calls, these are sent as text, which every provider accepts without reasoning.
    { type: 'model', model: PASTED_MODEL_ID, reply: { text, calls }, ms: 0 },
    ...resolvedCalls.map(
      ({ id, name, api, arguments: args }): NewEvent => ({
        type: 'call',
        id,
        by: 'model',
        tool: name,
        skill: api?.skill,
        name: api?.name ?? name,
        arguments: args,
      }),
    ),
  )
  for (const { id, name, api = { name, inputSchema: {} }, result = UNKNOWN_RESULT } of resolvedCalls) {
    const { diagnostics = [], ...completion } = parseEditedResult(api, result)
    for (const found of diagnostics) log.addDiagnostic(id, found)
    appendEvents({ type: 'result', call: id, ...completion, ms: 0 })
  }
}

/** Logs `messages` as a new conversation's history without running any call. A final user message starts a turn. */
export async function importTranscript(turn: Turn, messages: PastedMessage[]): Promise<void> {
  const { context } = turn.runtime
  const { log, project } = context
  const endTurn = () => log.transcript.busy && log.append({ type: 'turn-end', outcome: 'done' })
  const last = messages.at(-1)
  log.append({ type: 'origin' }, { type: 'offer', ...ToolRegistry.of(project).getFullPrefix() })
  for (const message of last?.role === 'user' ? messages.slice(0, -1) : messages) {
    if (message.role === 'assistant') logStep(context, message.text, message.calls)
    else {
      endTurn()
      log.append({ type: 'user', text: message.text })
    }
  }
  endTurn()
  if (last?.role === 'user') await runTurn(turn, { text: last.text })
}
