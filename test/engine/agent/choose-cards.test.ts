import { describe, expect, it } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const data = "structuredContent: { menu: { items: ['a', 'b', 'c'] } }, _meta: { items: [1, 2, 3] }"
const handoff = "handoff: ({ result }) => ({ path: '/pages/index/index', payload: result })"
const files = createProjectFiles({
  apis: {
    list: { code: `() => ${createResultSource('"three"', data)}`, card: 'list' },
    open: { code: `() => ${createResultSource('"three"', `${data}, ${handoff}`)}` },
  },
  components: { list: { wxml: '<view>List</view>' } },
  files: { 'mpsim.config.json': { cards: 'model' } },
})

const trimScript = 'call show_card {"call":"call-1","keep":[{"list":"menu.items","indexes":[2,0,0,9]}]}'
const received = { structuredContent: { menu: { items: ['c', 'a'] } }, _meta: { items: [1, 2, 3] } }
const filterEvents = ({ events }, type) => events.filter((event) => event.type === type)

async function runMessage(message, options = {}) {
  const conversation = await startConversation(files)
  await attachScriptedModel(conversation, options)
  await conversation.sendMessage(message)
  return conversation
}

describe('cards that the model picks', () => {
  it.each(['openai', 'anthropic'])('trims what a card receives, and not _meta (%s)', async (protocol) => {
    const conversation = await runMessage(`call list {}\nsay Here\n${trimScript}`, { protocol })
    const mount = filterEvents(conversation, 'delivery').find(({ delivery }) => delivery.type === 'mount')
    expect(mount.delivery.result).toMatchObject(received)
    expect(listCalls(conversation).map(getDiagnosticCodes)).toEqual([['card-trimmed']])
    expect(listCalls(conversation)[0].result.result.structuredContent.menu.items).toHaveLength(3)
    expect(
      (await replayRecording(conversation.project, createRecording(conversation))).difference,
    ).toBeUndefined()

    const fork = Conversation.from(conversation.snapshot, { project: conversation.project, network: 'off' })
    expect(fork.transcript.getCall('call-1').choice.trims).toEqual([
      { path: ['menu', 'items'], kept: [2, 0] },
    ])
    await fork.close()
  })

  it('trims what a handoff function receives', async () => {
    const conversation = await runMessage(`call open {}\nsay Here\n${trimScript}`)
    expect(filterEvents(conversation, 'entry')[0].payload).toMatchObject(received)
  })

  it('shows no card that the model did not ask for', async () => {
    const conversation = await runMessage(
      'call list {} && list {}\nsay Here\ncall show_card {"call":"call-2"}',
    )
    expect(filterEvents(conversation, 'card').map(({ call }) => call)).toEqual(['call-2'])
    expect(listCalls(conversation).map(getDiagnosticCodes)).toEqual([['card-not-chosen'], []])
  })

  it('shows every card when the model fails to choose', async () => {
    const conversation = await runMessage('call list {}', { faults: ['none', 'none', { status: 401 }] })
    expect(getLastTurnEnd(conversation).outcome).toBe('model-error')
    expect(filterEvents(conversation, 'card')).toHaveLength(1)
  })

  it('shows every card with offline', async () => {
    const conversation = await startConversation(files)
    await conversation.sendMessage('Runs list')
    expect(filterEvents(conversation, 'card')).toHaveLength(1)
    expect(filterEvents(conversation, 'card-choice')).toEqual([])
  })
})
