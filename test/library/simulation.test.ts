import { expect, onTestFinished, test } from 'vitest'
import { examplesPath } from '../../server/install.ts'
import { loadProject } from '../../server/library/index.ts'
import { createResultSource } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

const createWxCallSource = (api, options) =>
  `await new Promise((complete) => wx.${api}({ ${options}, complete }))`

const SKILL = {
  apis: {
    show: {
      code: `() => { console.warn('hi'); return ${createResultSource("'ok'", 'structuredContent: { list: [2, 1] }')} }`,
      card: 'note',
    },
    boom: { code: `() => { throw new Error('broken') }` },
    fetch: {
      code: `async () => ${createResultSource(`(${createWxCallSource('request', "url: 'https://shop.example/a'")}).data`)}`,
    },
    read: {
      code: `() => ${createResultSource("wx.getStorageSync('k') + ' ' + new Date().getUTCFullYear()")}`,
    },
    nap: {
      code: `async () => { await new Promise((done) => setTimeout(done, 50)); return ${createResultSource("'awake'")} }`,
    },
  },
  components: {
    note: { wxml: '<view>A note</view>', js: `Component({ attached() { console.log('here') } })` },
  },
}

async function startSimulation(options) {
  const simulation = (await loadProject(writeProject(createProjectFiles(SKILL)))).start(options)
  onTestFinished(() => simulation.close())
  return simulation
}

test('a call returns copies of its result, its card and the console output of both', async () => {
  const simulation = await startSimulation()
  const { result, card, console } = await simulation.call('demo/show')
  expect(card.text).toBe('A note')
  expect(console.map(({ text }) => text)).toEqual(['hi', 'here'])
  result.structuredContent.list.sort()
  expect(
    (await simulation.recording()).events.find(({ type }) => type === 'result').result.structuredContent.list,
  ).toEqual([2, 1])
  expect((await simulation.open(card)).page).toMatchObject({ text: 'Home' })
  expect((await simulation.closePage()).page).toBeUndefined()
})

test('an exception is a result with a diagnostic, and concurrent calls keep separate diagnostics', async () => {
  const simulation = await startSimulation()
  const [boom, nap] = await Promise.all([simulation.call('boom'), simulation.call('nap')])
  expect(boom.result.isError).toBe(true)
  expect(boom.diagnostics[0].message).toContain('broken')
  expect(nap).toMatchObject({ result: { text: 'awake' }, diagnostics: [] })
})

test('storage, time and mocks are as given, and the network is off', async () => {
  const mocks = [{ url: 'https://shop.example/*', body: 'mocked' }]
  const simulation = await startSimulation({
    storage: { k: 'v', gone: undefined },
    time: '2031-06-01',
    mocks,
  })
  expect((await simulation.call('read')).result.text).toBe('v 2031')
  expect(simulation.storage).toEqual({ k: 'v' })
  expect((await simulation.call('fetch')).result.text).toBe('mocked')
  expect((await (await startSimulation()).call('fetch')).diagnostics.map(({ code }) => code)).toContain(
    'request-refused',
  )
})

test("a call's dialogs use `answers` or are cancelled", async () => {
  const simulation = (await loadProject(examplesPath)).start()
  onTestFinished(() => simulation.close())
  expect((await simulation.call('joinMembership')).card).toBeUndefined()
  await expect(simulation.call('joinMembership', {}, { answers: ['Maybe'] })).rejects.toThrow('"Maybe"')
  expect(simulation.prompt).toBeUndefined()
  const { card } = await simulation.call('joinMembership', {}, { answers: ['同意'] })
  expect(card.text).toContain(simulation.storage['store.member'])
})

test('an invalid action or option rejects with its cause', async () => {
  const simulation = await startSimulation()
  await expect(simulation.call('shov')).rejects.toThrow('Nearest: demo/show')
  await expect(simulation.tap('Buy')).rejects.toThrow('Nothing that can be tapped')
  await expect(simulation.open('pages/none')).rejects.toThrow('pages/none')
  await expect(simulation.open(undefined)).rejects.toThrow('nothing to open')
  await expect(simulation.send(' ')).rejects.toThrow('empty')
  await expect(startSimulation({ storge: {} })).rejects.toThrow('storge')
  await expect(startSimulation({ time: 'soon' })).rejects.toThrow('expected a date')
  await expect(loadProject(writeProject({}))).rejects.toThrow('app.json')
  await simulation.close()
  await expect(simulation.call('show')).rejects.toThrow('closed')
})

test.each([
  [() => Promise.reject(new Error('no idea')), 'The model function failed: no idea'],
  [() => undefined, 'Return a string'],
  [() => ({ calls: [{ name: 'read' }] }), /steps/],
])('a model function that fails rejects the turn', async (model, message) => {
  await expect((await startSimulation({ model })).send('hello')).rejects.toThrow(message)
})

test('a model function that never resolves does not block close()', async () => {
  const { promise: modelCalled, resolve } = Promise.withResolvers()
  const simulation = await startSimulation({ model: () => new Promise(() => resolve()) })
  const turn = simulation.send('hello')
  await modelCalled
  await simulation.close()
  expect((await turn).reply).toBe('')
})
