import { expect, onTestFinished, test } from 'vitest'
import { tapText } from '../../../server/driver/headless-driver.ts'
import { createStoryboard } from '../../../server/features/demo/storyboard/index.ts'
import { takeOverConversation } from '../../../server/features/demo/take-over.ts'
import { groupFramesIntoSteps } from '../../../web/features/demo/presentation/steps.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createActionPage, startWithPages } from '../../support/pages.ts'
import { createProjectFiles } from '../../support/project.ts'

const js = `Component({ methods: { choose() {
  if (this.spent) return
  this.spent = true
  wx.modelContext.getContext(this).sendFollowUpMessage({ content: [{ type: 'text', text: 'say Chosen' }] })
} } })`

async function recordSourceConversation() {
  const source = await startConversation(
    createProjectFiles({
      apis: { menu: { card: 'menu', code: `async () => ${createResultSource("'menu'")}` } },
      components: { menu: { wxml: '<view bindtap="choose">Latte</view>', js } },
    }),
  )
  await attachScriptedModel(source)
  await source.sendMessage('call menu\nsay Here')
  await tapText(source, 'Latte')
  await source.waitUntilIdle()
  return source
}

async function takeOverFromSeq(source, seq) {
  const { conversation, done } = takeOverConversation(source, seq, {
    project: source.project,
    network: 'off',
    model: source.model,
  })
  onTestFinished(() => conversation.close())
  await done
  return conversation
}

const listReplies = ({ transcript }) =>
  transcript.items.flatMap((item) => (item.type === 'text' ? item.text : []))

test('a card that the next step taps can still be tapped after taking over', async () => {
  const source = await recordSourceConversation()
  const { length } = source.events
  const { project, events, paints } = source
  const steps = groupFramesIntoSteps(createStoryboard({ project, events, paints }).frames)
  expect(steps.map((step) => step.map(({ kind }) => kind).join())).toEqual([
    'start',
    'user,reply,card',
    'user,reply',
  ])
  const live = await takeOverFromSeq(source, steps[1].at(-1).seq + 1)
  expect(listReplies(live)).toEqual(['Here'])
  await tapText(live, 'Latte')
  await live.waitUntilIdle()
  expect(listReplies(live)).toEqual(['Here', 'Chosen'])
  expect(source.events).toHaveLength(length)
})

test('a turn in progress is rerun, and seq 0 gives an empty chat', async () => {
  const source = await recordSourceConversation()
  const call = source.events.find(({ type }) => type === 'call')
  expect(listReplies(await takeOverFromSeq(source, call.seq + 1))).toEqual(['Here'])
  expect((await takeOverFromSeq(source, 0)).transcript.items).toEqual([])
})

test('after taking over at any step, the pages are painted and the next action works', async () => {
  const pick =
    "wx.modelContext.getContext().sendFollowUpMessage({ content: [{ type: 'text', text: 'say Chosen' }] })"
  const pages = {
    a: createActionPage('a', { onward: "wx.navigateTo({ url: '/pages/b' })" }),
    b: createActionPage('b', { swap: "wx.redirectTo({ url: '/pages/c' })" }),
    c: {},
    s: createActionPage('s', { pick }),
  }
  const { chat: source } = await startWithPages(pages, { sheet: '/pages/s' })
  await attachScriptedModel(source)
  const actions = [
    (chat) => chat.sendMessage('call show {}\nsay Here'),
    (chat) => chat.input.openEntryPoint({ kind: 'home' }),
    (chat) => tapText(chat, 'onward'),
    (chat) => tapText(chat, 'swap'),
    (chat) => chat.input.performNavigation({ action: 'back' }),
    (chat) => chat.input.performNavigation({ action: 'close' }),
    (chat) => tapText(chat, 'Details'),
    (chat) => tapText(chat, 'pick'),
  ]
  const getChatState = (chat) => [
    listReplies(chat),
    chat.transcript.screen?.pages.map(({ url, surface }) => [url, chat.surfaces.has(surface)]),
  ]
  async function performAction(chat, action) {
    await action(chat)
    await chat.waitUntilInteractive()
    return getChatState(chat)
  }
  const states = []
  for (const action of actions) states.push(await performAction(source, action))

  const { project, events, paints } = source
  const steps = groupFramesIntoSteps(createStoryboard({ project, events, paints }).frames)
  for (let index = 1; index < actions.length; index++) {
    const live = await takeOverFromSeq(source, steps[index].at(-1).seq + 1)
    expect([getChatState(live), await performAction(live, actions[index])], `step ${index}`).toEqual(
      states.slice(index - 1, index + 1),
    )
  }
})
