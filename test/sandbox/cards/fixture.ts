import { onTestFinished } from 'vitest'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { loadProject } from '../../../server/project/load.ts'
import { attachDriver } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const ECHO = `async (args) => ({ content: [{ type: 'text', text: 'ok' }], structuredContent: args, _meta: { secret: 7 } })`

/** Starts a conversation in which each component is the card of a same-named interface that echoes its arguments. */
export async function startCardConversation(components, files = {}) {
  const apis = Object.fromEntries(Object.keys(components).map((card) => [card, { code: ECHO, card }]))
  const root = writeProject(
    createProjectFiles({ apis: { ...apis, plain: { code: ECHO } }, components, files }),
  )
  const conversation = attachDriver(Conversation.start({ project: await loadProject(root), network: 'off' }))
  onTestFinished(() => conversation.close())

  async function show(name, args = {}) {
    await conversation.callInterface(name, args)
    const { id } = conversation.transcript.items.findLast((item) => item.type === 'card').card
    const getItem = () => conversation.transcript.getCard(id)
    const getTree = () => conversation.surfaces.get(id)
    const getNodes = () => [...getTree().nodes.values()]
    return {
      id,
      getItem,
      getTree,
      getNodes,
      getText: () => getSurfaceText(getTree()),
      getLogs: () => getItem().console.map((line) => line.text),
      getCodes: () => getItem().diagnostics.map(({ code }) => code),
      async dispatchEvent(elementId, event = 'tap', detail = undefined) {
        const node = getNodes().find((each) => each.attrs?.id === elementId)
        await conversation.input.dispatchEvent(id, { node: node.id, name: event, detail })
        await conversation.waitUntilIdle()
      },
    }
  }
  return { conversation, show }
}

export async function showCard(component, args = {}, files = {}) {
  const { conversation, show } = await startCardConversation({ card: component }, files)
  return { conversation, ...(await show('card', args)) }
}

/** Creates a component script that copies the result into its data, with the additional `members`. */
export const createResultScript = (members = '') => `Component({
  created() { wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent)) },
  ${members}
})`
