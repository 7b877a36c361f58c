import { expect, test } from 'vitest'
import { formatCaveat } from '../../../protocol/features/demo/caveats.ts'
import { listCaveats } from '../../../server/features/demo/caveats.ts'
import { createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const createFiles = () =>
  createProjectFiles({
    apis: {
      menu: { card: 'menu', code: `async () => ${createResultSource("'menu'")}` },
      pay: {
        card: 'menu',
        code: `async () => { await wx.requestPayment({}); return ${createResultSource("'paid'")} }`,
      },
    },
    components: { menu: { wxml: '<view>Menu</view>', js: 'Component({})' } },
    files: { 'pages/index/index.js': 'Page({ ask() { wx.openAgent({}) } })' },
  })

async function listProfileCaveats(profile) {
  const conversation = await startConversation(createFiles(), { profile })
  await conversation.callInterface('menu')
  return listCaveats(conversation.events, conversation.project)
}

test('each profile gets caveats for the features that the shipped profile lacks', async () => {
  const cards = [
    { kind: 'cards', names: ['menu'] },
    { kind: 'other-cards', names: ['pay'] },
  ]
  const agent = { kind: 'agent', names: ['wx.openAgent'] }
  expect(await listProfileCaveats('latest')).toEqual([...cards, agent])
  expect(await listProfileCaveats('2026-06')).toEqual([
    ...cards,
    { kind: 'panels', names: ['wx.requestPayment'] },
    agent,
  ])
  expect(await listProfileCaveats('xiaowei')).toEqual([])
})

test('without a project only the log is used, and offline replies get a caveat', async () => {
  const conversation = await startConversation(createFiles())
  await conversation.callInterface('menu')
  await conversation.sendMessage('hello')
  const caveats = await listCaveats(conversation.events)
  expect(caveats.map(({ kind }) => kind)).toEqual(['cards', 'offline'])
  expect(formatCaveat(caveats[0])).toMatch(/: menu\.$/)
})
