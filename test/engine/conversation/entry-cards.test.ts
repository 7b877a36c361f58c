import { expect, test } from 'vitest'
import { parsePageUrl } from '../../../protocol/wx/page-url.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const PAGE = '/pages/index/index'
const listEntryCards = (chat) => chat.events.filter(({ type }) => type === 'entry')

async function runHandoff(handoff, _meta = { ui: { pagePath: PAGE } }) {
  const code = `() => ${createResultSource("'ok'", `structuredContent: { n: 7 }, _meta: { m: 1 }, handoff: ${handoff}`)}`
  const files = { 'pages/index/index.json': { navigationBarTitleText: '首页' } }
  const chat = await startConversation(createProjectFiles({ apis: { run: { code, _meta } }, files }))
  const server = await attachScriptedModel(chat)
  await chat.sendMessage('call run')
  return { chat, server, entries: listEntryCards(chat), codes: getDiagnosticCodes(listCalls(chat)[0]) }
}

test.each([
  ["{ query: 'a=%E8%8C%B6', payload: { secret: 7 } }"],
  [
    "({ result }) => ({ query: 'a=%E8%8C%B6', payload: { secret: result.structuredContent.n * result._meta.m } })",
  ],
  [
    "async () => { await new Promise((r) => setTimeout(r, 5)); return { query: '?a=%E8%8C%B6', payload: { secret: 7 } } }",
  ],
])('handoff %s shows an entry card after the text, and is not sent to the model', async (handoff) => {
  const { chat, server, entries, codes } = await runHandoff(handoff)
  expect(entries).toMatchObject([
    { kind: 'handoff', url: `${PAGE}?a=%E8%8C%B6`, title: '首页', payload: { secret: 7 } },
  ])
  expect([codes, chat.transcript.items.map(({ type }) => type)]).toEqual([
    [],
    ['user', 'call', 'text', 'entry'],
  ])
  await chat.sendMessage('again')
  expect(JSON.stringify(server.requests)).not.toContain('secret')
})

test('a path overrides pagePath, and a query object is encoded with a warning', async () => {
  const { entries, codes } = await runHandoff(
    `{ path: '${PAGE}', query: { q: '茶 1' }, card: { title: 'Tea' } }`,
    {},
  )
  expect(entries).toMatchObject([{ url: `${PAGE}?q=%E8%8C%B6%201`, title: 'Tea' }])
  expect(codes).toEqual(['handoff-query-object'])
})

test.each([
  ["{ path: '/pages/gone' }", 'no-such-page'],
  ["{ path: '../../pages/index/index' }", 'no-such-page'],
  ["{ path: 'https://example.com/pages/index/index' }", 'no-such-page'],
  ["() => { throw new Error('boom') }", 'handoff-invalid'],
  ["() => ({ payload: 'x'.repeat(3e5) })", 'handoff-invalid'],
  ['7', 'handoff-invalid'],
  ['undefined', 'handoff-missing'],
])('handoff %s shows no entry card, and reports %s', async (handoff, code) => {
  const { entries, codes } = await runHandoff(handoff)
  expect([entries, codes]).toEqual([[], [code]])
})

async function startWithPageMetadata() {
  const files = createProjectFiles({
    apis: { getWeather: { code: `() => ${createResultSource(1)}`, description: '查询天气' } },
  })
  const query = {
    type: 'object',
    properties: { city: { type: 'string', description: '城市' } },
    required: ['city'],
  }
  files['app.json'].agent.pageMetadata = 'page-meta.json'
  files['page-meta.json'] = {
    pages: [{ path: 'pages/index/index?from=ai', name: '会员中心', description: '积分与优惠券', query }],
  }
  return startConversation(files)
}

test('a model picks an account card from page-meta.json, and its query is checked', async () => {
  const chat = await startWithPageMetadata()
  await attachScriptedModel(chat)
  await chat.sendMessage('call page_index {"city": 3}\ncall page_index {"city": "北京"}')
  expect(getResultText(listCalls(chat)[0])).toContain('city must be string')
  expect(listEntryCards(chat)).toMatchObject([
    { kind: 'account', title: '会员中心', url: 'pages/index/index?from=ai&city=%E5%8C%97%E4%BA%AC' },
  ])
})

test('the offline model offers a page only when no interface matches, and requests its query', async () => {
  const chat = await startWithPageMetadata()
  await chat.sendMessage('查询天气')
  await chat.sendMessage('我的优惠券和积分')
  expect(listEntryCards(chat)).toEqual([])
  await chat.sendMessage('上海')
  expect(listCalls(chat).map(({ call }) => call.tool)).toEqual(['getWeather', 'page_index'])
  expect(chat.transcript.items.at(-2).text).toBe('点下面的卡片进入「会员中心」。')
})

test('an entry point that the chat does not have is rejected', async () => {
  const chat = await startWithPageMetadata()
  await expect(chat.input.openEntryPoint({ kind: 'link', path: PAGE })).rejects.toThrow(
    expect.objectContaining({ code: 'entry-point-not-found' }),
  )
  await chat.input.openEntryPoint({ kind: 'agreement', path: 'pages/gone' })
  expect([chat.transcript.screen, chat.transcript.items[0].diagnostic.code]).toEqual([
    undefined,
    'no-such-page',
  ])
})

test.each([
  ['/pages/a/b?x=1&y=%20#top', '', { path: 'pages/a/b', query: 'x=1&y=%20' }],
  ['../c/d.html', 'pages/a/b', { path: 'pages/c/d', query: '' }],
  ['./e', 'pages/a/b', { path: 'pages/a/e', query: '' }],
  ['../../../x', 'pages/a/b', undefined],
  ['//host/pages/a', '', undefined],
])('parsePageUrl resolves %s from %j', (url, from, page) => {
  expect(parsePageUrl(url, from)).toEqual(page)
})

test('a page that shows an undecoded query gets query-not-decoded', async () => {
  const files = {
    'pages/index/index.js': 'Page({ onLoad(query) { this.setData(query) } })',
    'pages/index/index.wxml': '<view>{{q}}</view>',
  }
  const chat = await startConversation(createProjectFiles({ files }))
  await chat.input.openEntryPoint({ kind: 'agreement', path: `${PAGE}?q=%E8%8C%B6` })
  expect(getDiagnosticCodes(chat.transcript.app)).toEqual(['query-not-decoded'])
})
