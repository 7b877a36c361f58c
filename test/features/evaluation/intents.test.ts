import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  checkIntentFile,
  findDocumentationDefects,
} from '../../../server/features/evaluation/intents/estimates.ts'
import { examplesPath } from '../../../server/install.ts'
import { loadProject } from '../../../server/library/index.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import { createResultSource } from '../../support/conversation.ts'
import { startTestModelServer } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const writeIntentFile = (content) => join(writeProject({ 'intents.json': content }), 'intents.json')
const createIntents = (...texts) => ({ cases: texts.map((intent) => ({ intent })) })
const getEstimateValues = (estimates) =>
  Object.fromEntries(estimates.map(({ label, value }) => [label.replace(' (estimate)', ''), value]))
const createUserAction = (name, text) => ({ calls: [{ name, arguments: { text } }] })
const finishDialogue = () => createUserAction('finish')

/** Calls the interface that the user names, and then replies. */
const model = ({ messages }) => {
  const { role, text } = messages.at(-1)
  return role === 'user' ? { calls: [{ name: text }] } : 'Here you are'
}

async function evaluateIntents(file, { page = {}, ...options } = {}) {
  const apis = {
    go: {
      code: `() => ${createResultSource("'ok'", 'handoff: {}')}`,
      _meta: { ui: { pagePath: '/pages/index/index' } },
    },
    boom: { code: `() => { throw new Error('broken') }` },
    fetch: {
      code: `() => new Promise((complete) => wx.request({ url: 'https://shop.example/', complete }))`,
    },
    decline: { code: `() => ${createResultSource("'sold out'", 'isError: true')}` },
    idle: { code: `() => ${createResultSource("'ok'")}` },
  }
  const project = await loadProject(writeProject(createProjectFiles({ apis, files: page })))
  return project.evaluate(writeIntentFile(file), { model, userModel: finishDialogue, ...options })
}

test('calls, replies, handoffs and coverage are counted, excluding attempts with an error', async () => {
  const { cases, estimates } = await evaluateIntents(createIntents('go', 'boom', 'fetch'))
  expect(cases.map(({ verdict }) => verdict)).toEqual(['passed', 'failed', 'error'])
  expect(getEstimateValues(estimates)).toMatchObject({
    'Good calls': '50% (1 of 2)',
    'Reply present': '100% (2 of 2)',
    'Handoff present': '100% (1 of 1)',
    'Handoff page opens': '100% (1 of 1)',
    'Interface coverage': '60% (3 of 5), not met',
    'Performance and quality': '25 of 100, not met',
  })
})

test.each([
  ['is blank', 'wxml', '<view></view>'],
  [undefined, 'wxml', '<image src="/a.png" />'],
  ['is blocked by a dialog', 'js', `Page({ onLoad() { wx.showModal({ title: 'Sign in' }) } })`],
  ['is blocked by a loading mask', 'js', `Page({ onLoad() { wx.showLoading({ title: '…', mask: true }) } })`],
])("a handoff's page: %s", async (pageError, extension, source) => {
  const { cases } = await evaluateIntents(createIntents('go'), {
    page: { [`pages/index/index.${extension}`]: source },
  })
  expect(cases[0].attempts[0].problem?.message).toEqual(pageError && expect.stringContaining(pageError))
})

test('an intent fails when its page throws, or the last call of an interface returned isError', async () => {
  const page = { 'pages/index/index.js': `Page({ onReady() { Promise.reject(new Error('late')) } })` }
  expect(
    (await evaluateIntents(createIntents('go'), { page })).cases[0].attempts[0].problem.message,
  ).toContain('late')
  const actions = [createUserAction('say', 'idle'), createUserAction('say', 'decline'), finishDialogue()]
  const { cases } = await evaluateIntents(createIntents('order'), { userModel: () => actions.shift() })
  expect(cases[0].attempts[0].problem.message).toBe('decline returned isError: sold out')
})

test('an intent file that names an unknown skill is rejected', async () => {
  await expect(evaluateIntents({ ...createIntents('go'), skills: ['dmeo'] })).rejects.toThrow(
    'nearest valid one is "demo"',
  )
})

test('the user model receives the entities and only the visible text, and can tap', async () => {
  const actions = [
    createUserAction('say', '来杯拿铁'),
    createUserAction('tap', 'Nothing'),
    createUserAction('tap', '拿铁'),
    createUserAction('finish'),
  ]
  let userInput = {}
  function userModel({ messages }) {
    userInput = JSON.parse(messages[0].text)
    return actions[userInput.dialogue.length]
  }
  const entities = [{ type: 'drink', content: { name: '拿铁' } }]
  const file = writeIntentFile({ ...createIntents('买咖啡'), entities })
  const { cases } = await (await loadProject(examplesPath)).evaluate(file, { userModel })
  expect(cases[0]).toMatchObject({
    verdict: 'passed',
    attempts: [{ reached: ['coffee/searchDrinks', 'coffee/selectDrink'] }],
  })
  expect(userInput).toMatchObject({ goal: '买咖啡', facts: entities })
  expect(userInput.dialogue[1].saw).toContain('Nothing that can be tapped')
  expect(userInput.dialogue[2].saw).toContain('大杯')
  expect(JSON.stringify(userInput)).not.toContain('drinkId')
})

test('a user model that never finishes fails the intent, and its outage is an error', async () => {
  const endless = await evaluateIntents(createIntents('idle'), { userModel: () => 'idle' })
  expect(endless.cases[0].attempts[0].problem).toMatchObject({ turn: 12, kind: 'expectation' })
  const down = await evaluateIntents(createIntents('idle'), {
    userModel: () => Promise.reject(new Error('down')),
  })
  expect(down.errors).toBe(1)
  expect(getEstimateValues(down.estimates)['Good calls']).toBe('nothing to measure')
})

test('the offline user sends the intent and then the entity values, and the legacy format is read', async () => {
  const file = writeIntentFile({
    skillName: 'coffee',
    cases: [{ intent: 'zzz', checklist: [{ evidence: 'a card' }] }],
    entities: [{ type: 'drink', content: { name: '拿铁' } }],
  })
  const { stdout, status } = await runCli(['eval', examplesPath, file])
  expect(status).toBe(0)
  expect(stdout).toContain('is no LLM')
  expect(stdout).toMatch(/Interface coverage \(estimate\): \d+% \(1 of 8\), not met/)
  expect(stdout).toMatch(/Not computed: .*checklists/)
})

test('the actions of --user-model are recorded with the replies', async () => {
  const server = await startTestModelServer()
  const file = writeIntentFile(createIntents('hello'))
  const args = ['eval', examplesPath, file, '--user-model', 'openai/scripted']
  const live = await runCliJson([
    ...args,
    '--user-base-url',
    `${server.url}/v1`,
    '--record-replies',
    `${file}.out`,
  ])
  const replayed = await runCliJson([...args, '--replies', `${file}.out`])
  expect(live.cases[0].attempts[0].measures.dialogue[0].did.text).toBe('done')
  expect(replayed.cases[0].attempts[0].measures).toEqual(live.cases[0].attempts[0].measures)
})

test('an intent with no successful call fails, unless it is tagged negative', async () => {
  const file = { cases: [{ intent: 'a' }, { intent: 'b', tags: ['negative'] }] }
  const { cases } = await evaluateIntents(file, { model: () => 'Sorry' })
  expect(cases.map(({ verdict }) => verdict)).toEqual(['failed', 'passed'])
})

test('an invalid intent file is rejected with the path of the error', async () => {
  await expect(evaluateIntents(createIntents('go', ' '))).rejects.toThrow('cases[1].intent')
})

test('a file is checked for count, duplicates, diversity and mix', () => {
  const cases = Array.from({ length: 50 }, (_, index) => ({
    intent: `buy item${index}x`,
    tags: index < 8 ? ['negative'] : [],
  }))
  const entities = [...'abcde'].map((type, index) => ({ type, content: { name: `item${index}x` } }))
  expect(Object.values(getEstimateValues(checkIntentFile({ cases, entities })))).toEqual([
    '50, met',
    '0, met',
    '5 types, the commonest value in 2% (1 of 50), met',
    '42 positive, 8 negative, met',
  ])
  const failingEstimates = checkIntentFile({ ...createIntents('buy item0x', 'Buy item0x！'), entities })
  expect(failingEstimates.filter(({ value }) => value.endsWith('not met'))).toHaveLength(4)
})

test('documentation defects are listed for each atomic interface', () => {
  const createApi = (name, description, inputSchema = {}) => ({
    name,
    description,
    inputSchema,
    outputSchema: {},
  })
  const defectiveApi = createApi('d', '', { properties: { x: {} }, required: ['y'] })
  expect(
    findDocumentationDefects([
      createApi('a', 'Same'),
      createApi('b', 'Same'),
      createApi('c', 'Own'),
      defectiveApi,
    ]),
  ).toEqual([
    'a has the description of b',
    'b has the description of a',
    'd has no description and does not describe x and requires the undeclared y',
  ])
})
