import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { truncateSnapshot } from '../../server/conversation/log/conversation-archive.ts'
import { forkConversation } from '../../server/features/fork/fork.ts'
import { attachScriptedModel, getLastTurnEnd } from '../support/conversation.ts'
import { getPropertyOptions } from './property-options.ts'
import { createActionRunner, createActionsArbitrary, scriptedMessage } from './user-actions.ts'

async function startScriptedModels(quirks) {
  const startModel = async (protocol) => {
    const holder = {}
    const { requests } = await attachScriptedModel(holder, { protocol, quirks })
    // The property concerns requests. In a truncated or edited history, the script's blank reply can come at
    // any step.
    const respond = (request, listeners) =>
      holder.model.respond({ ...request, allowsEmptyReply: true }, listeners)
    return { model: { ...holder.model, respond }, requests }
  }
  return [await startModel('openai'), await startModel('anthropic')]
}

const edit = fc.oneof(
  fc.constant({ type: 'retry' }),
  scriptedMessage.map((text) => ({ type: 'user', text })),
  fc.record({
    type: fc.constant('step'),
    text: fc.constantFrom(' ', 'Edited'),
    calls: fc.array(
      fc.record({ name: fc.constantFrom('menu', '1 x'), arguments: fc.constantFrom('{}', '[') }),
      { minLength: 1, maxLength: 3 },
    ),
  }),
  fc
    .constantFrom([], [{ type: 'text', text: '' }], 'no list')
    .map((content) => ({ type: 'result', fields: { content } })),
)

const EDITED_EVENT = { retry: 'model', user: 'user', step: 'model', result: 'result' }

/** These events are not sent to a model, so appending one does not change the request. */
const NON_PROMPT_EVENTS = ['delivery', 'storage', 'wx', 'console', 'diagnostic', 'screen', 'toast']

test.each([false, true])(
  'every prefix and fork of a history is accepted, quirks: %s',
  { timeout: 600_000 },
  async (quirks) => {
    const { play, project } = await createActionRunner()
    const hosts = await startScriptedModels(quirks)
    const options = { project, network: 'off', answers: { '*': 'confirm' } }
    let requestCount = 0

    async function continueWithEachModel(snapshot, midTurn) {
      for (const { model } of hosts) {
        const chat = Object.assign(Conversation.from(snapshot, { ...options, midTurn }), { model })
        const decide = { decideOnly: true }
        await (chat.transcript.busy
          ? chat.developer.resumeTurn(decide)
          : chat.sendMessage('say And now?', [], decide))
        await chat.close()
        expect(getLastTurnEnd(chat), getLastTurnEnd(chat).message).toMatchObject({ outcome: 'done' })
        requestCount++
      }
    }

    const forks = fc.array(fc.tuple(fc.nat(), edit), { minLength: 3, maxLength: 3 })
    const property = fc.asyncProperty(
      scriptedMessage,
      createActionsArbitrary(8),
      forks,
      fc.nat(1),
      async (first, actions, edits, author) => {
        const { model } = hosts[author]
        const source = await play([['send', first, 'settle'], ...actions], model)
        const { events, snapshot } = source
        for (const { seq, type } of events.slice(1))
          if (!NON_PROMPT_EVENTS.includes(type))
            await continueWithEachModel(truncateSnapshot(snapshot, seq + 1), seq % 2 === 0)
        for (const [choice, change] of edits) {
          const isInTurn = ({ seq }) =>
            events.slice(0, seq + 1).findLast(({ type }) => type === 'user' || type === 'turn-end')?.type ===
            'user'
          const candidates = events.filter(
            (event) => event.type === EDITED_EVENT[change.type] && isInTurn(event),
          )
          if (!candidates.length) continue
          const { conversation, done } = forkConversation(
            source,
            candidates[choice % candidates.length].seq,
            change,
            {
              ...options,
              model,
            },
          )
          await done
          await conversation.close()
          await continueWithEachModel(conversation.snapshot, false)
        }
        expect(
          hosts.flatMap(({ requests }) => requests.splice(0).flatMap(({ rejected }) => rejected ?? [])),
        ).toEqual([])
      },
    )
    await fc.assert(property, getPropertyOptions(2 + Number(quirks), 4))
    expect(requestCount).toBeGreaterThan(100)
  },
)
