import { expect, onTestFinished } from 'vitest'
import { getSurfaceText } from '../../protocol/view/surface-text.ts'
import { Conversation } from '../../server/conversation/conversation.ts'
import { examplesPath } from '../../server/install.ts'
import { loadProject } from '../../server/project/load.ts'
import { attachDriver } from '../support/conversation.ts'

export const createPaidOrders = (secondsAgo) => [
  {
    orderId: 'RS1',
    drinkId: 'cocoa',
    name: '可可',
    options: '中杯 · 热',
    quantity: 1,
    total: 22,
    pickupCode: 'A123',
    paidAt: Date.now() - secondsAgo * 1000,
  },
]

/** Starts a conversation with the examples. The test fails on any warning or error diagnostic. */
export async function startExampleChat(orders = []) {
  const project = await loadProject(examplesPath)
  const storage = { 'coffee.orders': JSON.stringify(orders) }
  const conversation = attachDriver(Conversation.start({ project, storage, network: 'off' }))
  onTestFinished(async () => {
    await conversation.close()
    const logged = conversation.events.flatMap((event) =>
      event.type === 'diagnostic' ? [event.diagnostic] : [],
    )
    expect([...project.diagnostics, ...logged].filter(({ severity }) => severity !== 'info')).toEqual([])
  })

  const listItems = (type) => conversation.transcript.items.filter((item) => item.type === type)
  const getPage = () => conversation.transcript.screen?.pages.at(-1)
  return {
    conversation,
    getPage,
    getPageText: () => getSurfaceText(conversation.surfaces.get(getPage().surface)),
    /** Opens `entryPoint`, by default the newest handoff or account card. */
    async enter(entryPoint = { kind: 'entry', entry: listItems('entry').at(-1).entry.id }) {
      await conversation.input.openEntryPoint(entryPoint)
      await conversation.waitUntilIdle()
    },
    listCalls: () => listItems('call').map(({ call }) => [call.name, call.arguments]),
    listCards: () => listItems('card'),
    getReply: () => listItems('text').at(-1).text,
    getCardText: () => getSurfaceText(conversation.surfaces.get(listItems('card').at(-1).card.id)),
    callInterface: async (api, args = {}) => (await conversation.callInterface(api, args)).result.result,
  }
}
