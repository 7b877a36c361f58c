import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import {
  computeProportionChange,
  computeWilsonInterval,
} from '../../../protocol/features/sampling/sampling.ts'
import { Runtime } from '../../../server/conversation/runtime/runtime.ts'
import { findModelStep, sampleModelStep } from '../../../server/features/sampling/sample.ts'
import { createModel } from '../../../server/models/index.ts'
import { applyPromptEdits, findPromptTexts } from '../../../server/project/prompt-text.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const code = `async () => ${createResultSource('"fine"')}`
const createShopFiles = (files = {}) =>
  createProjectFiles(
    {
      apis: { a: { code, card: 'c' }, b: { code }, text: { code } },
      components: { c: { wxml: '<view/>' } },
      files,
    },
    { name: 'other', apis: { b: { code }, z: { code } } },
  )

async function recordConversation(message, files = createShopFiles()) {
  const conversation = await startConversation(files)
  const server = await attachScriptedModel(conversation)
  await conversation.sendMessage(message)
  const { snapshot, project, model, events } = conversation
  const runSampling = ({ step, ...options } = {}) =>
    sampleModelStep(snapshot, findModelStep(events, step).step.seq, {
      project,
      models: [model],
      n: 6,
      ...options,
    })
  return { conversation, server, run: runSampling }
}

const getChoiceCounts = ({ choices }) => Object.fromEntries(choices.map(({ name, count }) => [name, count]))
const createCyclingModel = (...replies) => {
  let index = 0
  return {
    id: 'fake/one',
    respond: async () => ({ text: '', calls: [], ...replies[index++ % replies.length] }),
  }
}
const createCall = (name, json = '{}') => ({ id: '', name, arguments: json })

test('counts each interface under its own name, with an interval', async () => {
  const { run: runSampling } = await recordConversation('pick a z z {"size":1}')
  const [sampleCounts] = await runSampling()
  expect(sampleCounts).toMatchObject({ n: 6, errors: 0 })
  expect(sampleCounts.choices).toMatchObject([
    {
      name: 'z',
      count: 4,
      interval: computeWilsonInterval(4, 6),
      variants: [{ value: '{"size":1}', count: 4 }],
    },
    { name: 'a', count: 2 },
  ])
})

test('distinguishes text replies, equal names, parallel calls and unknown tools', async () => {
  const { run: runSampling } = await recordConversation('say hello')
  const model = createCyclingModel(
    { text: 'Hi ' },
    { calls: [createCall('text')] },
    { calls: [createCall('other_b')] },
    { calls: [createCall('a', '{"x":1, "y":2}'), createCall('z', '{broken')] },
    { calls: [createCall('a', '{"y":2,"x":1}')] },
    { calls: [createCall('__proto__')] },
  )
  const [sampleCounts] = await runSampling({ models: [model] })
  const getVariants = (name) => sampleCounts.choices.find((it) => it.name === name).variants
  expect(getChoiceCounts(sampleCounts)).toEqual({
    text: 1,
    'demo/text': 1,
    'other/b': 1,
    a: 2,
    ['__proto__']: 1,
  })
  expect(getVariants('a')).toEqual([
    { value: '{"x":1,"y":2} + z {broken', count: 1 },
    { value: '{"x":1,"y":2}', count: 1 },
  ])
  expect(sampleCounts.choices.filter(({ unknown }) => unknown)).toMatchObject([{ name: '__proto__' }])
})

test('a later step sends the recorded request, and runs no atomic interface or card', async () => {
  const { run: runSampling, server } = await recordConversation('call a\npick z')
  const original = server.requests[1].body
  const logs = []
  const { close } = Runtime.prototype
  const spy = vi.spyOn(Runtime.prototype, 'close').mockImplementation(function () {
    logs.push(this.context.log.events)
    return close.call(this)
  })
  const [sampleCounts] = await runSampling({ step: 2, n: 2 })
  spy.mockRestore()
  expect(getChoiceCounts(sampleCounts)).toEqual({ z: 2 })
  expect(server.requests.at(-1).body).toEqual(original)
  const newEventTypes = logs[0].slice(findModelStep(logs[0], 2).step.seq).map(({ type }) => type)
  expect(newEventTypes).toEqual(['model', 'call', 'result', 'turn-end'])
})

test('load_skill does not count as a decision', async () => {
  const files = createShopFiles({ 'mpsim.config.json': { skillLoading: 'on-demand' } })
  const { run: runSampling } = await recordConversation('call load_skill {"name":"other"}\ncall z', files)
  expect(getChoiceCounts((await runSampling())[0])).toEqual({ z: 6 })
})

test('an outage counts as an error, and consecutive errors skip the remaining samples', async () => {
  const { run: runSampling, server } = await recordConversation('call a')
  server.faults.push({ status: 429, retryAfter: 0 }, { status: 400 })
  expect((await runSampling({ concurrency: 1 }))[0]).toMatchObject({
    n: 5,
    errors: 1,
    choices: [{ count: 5 }],
  })
  server.faults.push(...Array(50).fill({ status: 401 }))
  expect((await runSampling({ n: 50, concurrency: 1 }))[0]).toMatchObject({ n: 0, errors: 4, choices: [] })
})

test('each model has its own counts, and offline has no interval', async () => {
  const { run: runSampling, conversation } = await recordConversation('call a')
  const [scripted, offline] = await runSampling({
    models: [conversation.model, createModel({ model: 'offline' })],
  })
  expect(scripted.choices[0].interval).toBeDefined()
  expect(offline).toMatchObject({ model: 'offline', n: 6, choices: [{ count: 6, interval: undefined }] })
})

test('aborting returns the counts so far', async () => {
  const { run: runSampling } = await recordConversation('call a')
  const controller = new AbortController()
  const onProgress = ([{ n }]) => n === 3 && controller.abort()
  const [sampleCounts] = await runSampling({ n: 100, concurrency: 1, signal: controller.signal, onProgress })
  expect(sampleCounts).toMatchObject({ n: 3, errors: 0 })
})

test('every kind of edit reaches the model, and leaves the project unchanged', async () => {
  const inputSchema = { type: 'object', properties: { size: { type: 'string' } } }
  const files = createProjectFiles({ apis: { a: { code, inputSchema } }, files: { 'AGENTS.md': 'Be kind' } })
  files['app.json'].agent.instruction = 'AGENTS.md'
  const { run: runSampling, server, conversation } = await recordConversation('call a', files)
  const edits = findPromptTexts(conversation.project).map(({ wording }) => ({
    ...wording,
    text: `New ${wording.kind}.`,
  }))
  const listSentEdits = () => JSON.stringify(server.requests.at(-1).body).match(/New [\w-]+\./g) ?? []
  await runSampling({ n: 1, project: applyPromptEdits(conversation.project, edits) })
  expect(listSentEdits().sort()).toEqual([
    'New api.',
    'New argument.',
    'New instruction.',
    'New skill-document.',
    'New skill.',
  ])
  await runSampling({ n: 1 })
  expect(listSentEdits()).toEqual([])
})

test('the default step is the first of the last turn', async () => {
  const { conversation } = await recordConversation('call z')
  await conversation.sendMessage('call a')
  expect(findModelStep(conversation.events)).toMatchObject({ number: 3, total: 4, message: 'call a' })
  expect(() => findModelStep(conversation.events, 5)).toThrow('There is no model step 5: expected 1 to 4.')
  expect(() => findModelStep([])).toThrow(expect.objectContaining({ code: 'sample-no-model-step' }))
})

test("the intervals are those of Newcombe's worked examples", () => {
  const toCloseMatchers = (values) => values.map((value) => expect.closeTo(value, 4))
  const sampleCounts = (count, n) => ({ model: 'm', n, choices: [{ name: 'a', count }] })
  expect(computeWilsonInterval(81, 263)).toEqual(toCloseMatchers([0.2553, 0.3662]))
  expect(computeWilsonInterval(0, 20)).toEqual(toCloseMatchers([0, 0.1611]))
  expect(computeProportionChange(sampleCounts(48, 80), sampleCounts(56, 70), 'a').interval).toEqual(
    toCloseMatchers([0.0524, 0.3339]),
  )
})

test('an interval contains its proportion, and stays within 0 and 1', async () => {
  const property = fc.property(fc.nat(500), fc.nat(500), (count, others) => {
    fc.pre(count + others > 0)
    const [low, high] = computeWilsonInterval(count, count + others)
    const proportion = count / (count + others)
    return low >= 0 && low <= proportion && proportion <= high && high <= 1
  })
  await fc.assert(property, { seed: 1 })
})
