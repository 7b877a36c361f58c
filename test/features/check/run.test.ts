import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { launchBrowser } from '../../../server/browser.ts'
import { formatCheckTotals } from '../../../server/cli/check/check.ts'
import { formatCheckRun } from '../../../server/cli/check/run.ts'
import { runProject } from '../../../server/features/check/run/index.ts'
import { examplesPath } from '../../../server/install.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const runFiles = async (files, options = {}) =>
  runProject({ project: await loadProject(writeProject(files)), network: 'off', ...options })
const createRequiredSchema = (name) => ({
  type: 'object',
  properties: { [name]: { type: 'string' } },
  required: [name],
})
const SHOW_RESULT_SCRIPT =
  "Component({ created() { wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent)) } })"
const listCodes = ({ diagnostics }) => diagnostics.map(({ code }) => code)

test('IDs come from earlier results, whatever the order of declaration, and a deletion comes last', async () => {
  const ifKnown = `({ orderId }) => ${createResultSource(1, "isError: orderId !== wx.getStorageSync('id')")}`
  const apis = {
    deleteOrder: {
      code: `(args) => { const result = (${ifKnown})(args); wx.clearStorageSync(); return result }`,
      inputSchema: createRequiredSchema('orderId'),
    },
    pay: { code: ifKnown, inputSchema: createRequiredSchema('orderId') },
    list: {
      code: `() => { const id = 'o' + Math.random(); wx.setStorageSync('id', id); return ${createResultSource(1, 'structuredContent: { orders: [{ id }] }')} }`,
    },
  }
  const result = await runFiles(createProjectFiles({ apis }))
  expect([result.run.apis, result.diagnostics]).toEqual([
    { total: 3, ok: 3, succeeded: 3, onlyErrors: 0, empty: 0, failed: 0 },
    [],
  ])
})

test('an isError result counts as ok, and an exception or a timeout does not', async () => {
  const apis = {
    refuses: { code: `() => ${createResultSource("'no'", 'isError: true')}` },
    silent: { code: '() => ({ content: [] })' },
    throws: { code: "() => { throw new Error('boom') }" },
    hangs: { code: '() => new Promise((done) => setTimeout(done, 1e6))' },
  }
  const result = await runFiles(createProjectFiles({ apis }), { timeoutMs: 1500 })
  expect([result.run.apis, listCodes(result)]).toEqual([
    { total: 4, ok: 2, succeeded: 0, onlyErrors: 1, empty: 1, failed: 2 },
    ['api-only-refused', 'api-threw', 'api-timeout'],
  ])
})

test('every card is mounted, bound or not, and every target page is opened', async () => {
  const apis = {
    go: {
      code: `() => ${createResultSource(1, 'handoff: {}')}`,
      card: 'good',
      _meta: { ui: { componentPath: 'components/good/index', pagePath: '/pages/bad' } },
    },
  }
  const components = {
    good: { wxml: 'a' },
    unbound: { wxml: 'b' },
    broken: { wxml: 'c', js: 'throw new Error("boom")' },
  }
  const files = createProjectFiles({
    apis,
    components,
    files: { 'pages/bad.js': 'throw new Error("boom")', 'pages/bad.wxml': '' },
  })
  files['app.json'].pages.push('pages/bad')
  const result = await runFiles(files)
  expect(result.run).toMatchObject({ cards: { total: 3, ok: 2 }, pages: { total: 2, ok: 1 } })
  expect(listCodes(result)).toEqual(['card-failed', 'page-failed'])
})

test('cards are counted by outcome without a browser', async () => {
  const code = `() => ${createResultSource(1, "structuredContent: { word: 'hi' }")}`
  const components = {
    fine: { wxml: '{{word}}', js: SHOW_RESULT_SCRIPT },
    blank: { wxml: '<view>{{other}}</view><image src="{{other}}" />', js: SHOW_RESULT_SCRIPT },
    throws: { wxml: 'a', js: 'Component({ ready() { Promise.reject(new Error("boom")) } })' },
  }
  const apis = Object.fromEntries(Object.keys(components).map((card) => [card, { code, card }]))
  const result = await runFiles(
    createProjectFiles({ apis, components: { ...components, unbound: { wxml: 'a' } } }),
  )
  expect(result.run.cards).toEqual({ total: 4, ok: 4, succeeded: 1, sampleOnly: 1, empty: 1, failed: 1 })
  expect(formatCheckRun(result)).toContain(
    'Ran 4 cards: 1 succeeded, 1 drew only sample data, 1 empty, 1 failed',
  )
  expect(formatCheckTotals({ skills: [] }, [], true)).not.toContain('✓')
})

test('pages that a card opens are opened, with the query of a tap, and counted by outcome', async () => {
  const formatOpenCall = (url) => `wx.modelContext.getViewContext(this).openDetailPage({ url: ${url} })`
  const js = `Component({ data: { id: 7, name: 'fine' }, methods: {
    a() { ${formatOpenCall("'/pages/' + this.data.name + '?id=' + this.data.id")} },
    b() { ${formatOpenCall("'/pages/throws'")} },
    c() { ${formatOpenCall("'/pages/blank?id=' + this.data.id")} },
    d() { ${formatOpenCall("'/pages/absent'")} } } })`
  const wxml = '<view bindtap="a">a</view><view bindtap="b">b</view><view wx:if="{{no}}" bindtap="c" />'
  const files = createProjectFiles({
    apis: { go: { code: `() => ${createResultSource(1)}`, card: 'c' } },
    components: { c: { js, wxml } },
    files: {
      'pages/fine.js': 'Page({ onLoad({ id }) { this.setData({ id }) } })',
      'pages/fine.wxml': '{{id}}',
      'pages/throws.js': 'Page({ onShow() { throw new Error("boom") } })',
      'pages/throws.wxml': 'a',
      'pages/blank.js': 'Page({})',
      'pages/blank.wxml': '<view />',
    },
  })
  files['app.json'].pages.push('pages/fine', 'pages/throws', 'pages/blank')
  const result = await runFiles(files)
  expect(result.run.pages).toEqual({ total: 5, ok: 4, succeeded: 2, empty: 1, failed: 2 })
  expect(result.diagnostics).toMatchObject([
    { code: 'uncaught-error', severity: 'error', file: 'pages/throws.js' },
    { code: 'page-blank', file: 'pages/blank.wxml' },
    { code: 'no-such-page', file: 'skills/demo/components/c/index.js', line: 5 },
  ])
})

test('a browser finds overflow and blank cards, and saves a contact sheet', async () => {
  const code = `() => ${createResultSource(1, "structuredContent: { word: 'hi' }")}`
  const components = {
    fine: { wxml: '<view>{{word}}</view>', js: SHOW_RESULT_SCRIPT },
    tall: { wxml: '<view style="height: 500px">{{word}}</view>', js: SHOW_RESULT_SCRIPT },
    blank: { wxml: '<view style="height: 90px">{{other}}</view>', js: SHOW_RESULT_SCRIPT },
  }
  const apis = Object.fromEntries(Object.keys(components).map((card) => [card, { code, card }]))
  const sheet = { browser: launchBrowser(), file: join(writeProject({}), 'cards.png') }
  const result = await runFiles(createProjectFiles({ apis, components }), { sheet }).finally(async () =>
    (await sheet.browser).close(),
  )
  expect(result.diagnostics.map(({ code, file }) => `${code} ${file.split('/').at(-2)}`)).toEqual([
    'card-overflow tall',
    'card-blank blank',
  ])
  expect(readFileSync(sheet.file).subarray(1, 4).toString()).toBe('PNG')
})

test('every interface, card and page of the examples succeeds, with no warning', async () => {
  const result = await runProject({ project: await loadProject(examplesPath), network: 'off' })
  for (const { succeeded, total } of Object.values(result.run))
    expect([succeeded, total > 0]).toEqual([total, true])
  expect(result.diagnostics.filter(({ severity }) => severity !== 'info')).toEqual([])
})
