import { createDiagnostic } from '../../protocol/diagnostics/index.ts'
import type { NewEvent } from '../../protocol/events/events.ts'
import type { Tool } from '../../protocol/events/reply.ts'
import type { CardChoice, ListTrim } from '../../protocol/events/result.ts'
import type { CallItem } from '../../protocol/events/transcript.ts'
import { isObject, type JsonObject, listArrayObjects } from '../../protocol/json.ts'
import type { AgentContext } from './agent-context.ts'
import { parseArguments } from './calls.ts'
import { type TurnEnding, toTurnEnding } from './loop.ts'
import { ToolRegistry } from './tool-registry.ts'

const MAX_LISTS = 20

const SHOW_CARD_TOOL: Tool = {
  name: 'show_card',
  description: "Shows the user a call's result as a card below your reply.",
  inputSchema: {
    type: 'object',
    properties: {
      call: { type: 'string', description: 'The call, such as call-1' },
      keep: {
        type: 'array',
        description: 'Lists to trim to the items that the user wants. A list that is not named stays whole.',
        items: {
          type: 'object',
          properties: {
            list: { type: 'string', description: "The list's name" },
            indexes: { type: 'array', items: { type: 'integer' }, description: 'The items to keep, from 0' },
          },
          required: ['list', 'indexes'],
        },
      },
    },
    required: ['call'],
  },
}

interface ResultList {
  name: string
  path: string[]
  length: number
}

interface CardCandidate {
  call: CallItem['call']
  lists: ResultList[]
}

function findLists(value: unknown, path: string[] = []): ResultList[] {
  if (Array.isArray(value)) return [{ name: path.join('.'), path, length: value.length }]
  return isObject(value)
    ? Object.entries(value).flatMap(([key, child]) => findLists(child, [...path, key]))
    : []
}

function buildCardChoicePrompt(candidates: CardCandidate[]): string {
  const lines = candidates.map(({ call, lists }) => {
    const named = lists.map(({ name, length }) => `list ${JSON.stringify(name)} has ${length} items`)
    return [`- ${call.id}: ${call.tool} ${JSON.stringify(call.arguments)}`, ...named].join('; ')
  })
  const task = `Choose the cards to go with your reply. Call ${SHOW_CARD_TOOL.name} for each of these results that the user should see, and write nothing else.`
  return [task, ...lines].join('\n')
}

/** A model can only omit and reorder items. Unknown lists and indexes are ignored. */
function createCardChoice({ call, lists }: CardCandidate, selections: JsonObject[]): CardChoice {
  const selection = selections.find((each) => each.call === call.id || each.call === call.tool)
  const trims = lists.flatMap(({ name, path, length }): ListTrim[] => {
    const indexes = listArrayObjects(selection?.keep).find(({ list }) => list === name)?.indexes
    if (!Array.isArray(indexes)) return []
    const kept = [...new Set(indexes)].filter(
      (index) => Number.isInteger(index) && index >= 0 && index < length,
    )
    return kept.length === length && kept.every((index, position) => index === position)
      ? []
      : [{ path, kept }]
  })
  return { call: call.id, shown: Boolean(selection), trims }
}

function diagnoseCardChoice({ call, lists }: CardCandidate, { shown, trims }: CardChoice): NewEvent[] {
  const diagnostics = trims.map(({ path, kept }) => {
    const { name, length } = lists.find((list) => list.path === path) as ResultList
    const message = `The model selected ${kept.length} of the ${length} items of structuredContent.${name}: [${kept.join(', ')}]. _meta is not trimmed, so match the two by ID and not by position.`
    return createDiagnostic('card-trimmed', message)
  })
  if (!shown) {
    const message = `The card of ${call.name} was not shown: the model did not ask. Say in content or SKILL.md that it should be.`
    diagnostics.push(createDiagnostic('card-not-chosen', message))
  }
  return diagnostics.map((each) => ({ type: 'diagnostic', owner: call.id, diagnostic: each }))
}

/** Lets the model select the results and list items to show, in a separate step as on the platform. */
export async function chooseCards(agent: AgentContext, calls: CallItem[]): Promise<TurnEnding> {
  const { project, model, history, signal } = agent
  const candidates = calls.flatMap(({ call, result: finished }): CardCandidate[] => {
    const result = finished?.result
    if (!result || result.isError || !(result.handoff || ToolRegistry.of(project).apis.get(call.tool)?.card))
      return []
    return [{ call, lists: findLists(result.structuredContent).slice(0, MAX_LISTS) }]
  })
  if (!candidates.length || !history.lastOffer || model.id === 'offline') return { outcome: 'done' }

  const question = buildCardChoicePrompt(candidates)
  const messages = [...history.getMessages(history.lastStep?.from), { role: 'user', text: question } as const]
  const startTime = performance.now()
  try {
    const request = { ...history.lastOffer.offer, tools: [SHOW_CARD_TOOL], messages, allowsEmptyReply: true }
    const reply = await model.respond(request, { signal, onText() {}, onRetry() {} })
    const ms = Math.round(performance.now() - startTime)
    const selections = listArrayObjects(
      reply.calls.map((it) => it.name === SHOW_CARD_TOOL.name && parseArguments(it.arguments)),
    )
    const choices = candidates.map((candidate) => createCardChoice(candidate, selections))
    const diagnosticEvents = candidates.flatMap((candidate, index) =>
      diagnoseCardChoice(candidate, choices[index] as CardChoice),
    )
    agent.append({ type: 'card-choice', model: model.id, question, reply, ms, choices }, ...diagnosticEvents)
    return { outcome: 'done' }
  } catch (error) {
    return toTurnEnding(error, signal)
  }
}
