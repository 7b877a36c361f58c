import {
  createTypingEvents,
  findTapEvent,
  findTextField,
  getSurfaceText,
} from '../../../protocol/view/surface-text.ts'
import { startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

/** Creates a project whose home page has a `log` handler, which stores each event in a hidden node. */
export const createFormFiles = (wxml, { data = {}, methods = '', files = {} } = {}) =>
  createProjectFiles({
    files: {
      'pages/index/index.wxml': `${wxml}<view id="heard" hidden aria-label="{{heard}}" />`,
      'pages/index/index.js': `const heard = []
        Page({
          data: ${JSON.stringify({ ...data, heard: '[]' })},
          log({ type, detail }) { heard.push([type, detail]); this.setData({ heard: JSON.stringify(heard) }) },
          ${methods}
        })`,
      ...files,
    },
  })

export async function openForm(wxml, options) {
  const conversation = await startConversation(createFormFiles(wxml, options))
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilIdle()
  const getSurfaceId = () => conversation.transcript.screen.pages.at(-1).surface
  const getTree = () => conversation.surfaces.get(getSurfaceId())
  const findNodeById = (id) => [...getTree().nodes.values()].find((node) => node.attrs?.id === id)
  async function sendEvent(node, name, detail) {
    await conversation.input.dispatchEvent(getSurfaceId(), { node, name, detail })
    await conversation.waitUntilIdle()
  }
  return {
    conversation,
    getTree,
    getAttributes: (id) => findNodeById(id).attrs,
    getText: () => getSurfaceText(getTree()),
    getEvents: () => JSON.parse(findNodeById('heard').attrs['aria-label']),
    dispatchEvent: (id, name = 'tap', detail = undefined) => sendEvent(findNodeById(id).id, name, detail),
    async tap(...texts) {
      for (const text of texts) await sendEvent(findTapEvent(getTree(), text).node, 'tap')
    },
    async type(label, text) {
      for (const { node, name, detail } of createTypingEvents(
        getTree(),
        findTextField(getTree(), label),
        text,
      )) {
        await sendEvent(node, name, detail)
      }
    },
  }
}
