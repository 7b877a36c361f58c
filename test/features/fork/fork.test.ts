import { createServer } from 'node:http'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createTextResult } from '../../../protocol/events/result.ts'
import { getVisibleText } from '../../../server/driver/headless-driver.ts'
import { getSurfaceTextById } from '../../../server/driver/report.ts'
import { forkConversation, getEditableFields } from '../../../server/features/fork/fork.ts'
import { Timeline } from '../../../server/features/inspector/timeline.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { Store } from '../../../server/store/store.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createOrderingFiles } from '../../support/ordering.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const START_TIME = 1_800_000_000_000
const FORK_TIME = START_TIME + 30 * 60_000

test.each([
  ['result', { type: 'result', fields: { content: [{ type: 'text', text: 'Edited' }] } }],
  ['model', { type: 'retry' }],
])('a fork at a %s event 30 minutes later has its own duration and date', async (type, edit) => {
  const source = await startConversation(createOrderingFiles(), { frozenAt: START_TIME })
  await attachScriptedModel(source)
  await source.sendMessage('call order')
  const { seq } = source.events.findLast((event) => event.type === type)
  const options = { project: source.project, network: 'off', model: source.model, frozenAt: FORK_TIME }
  const store = new Store(writeProject({}))
  const { conversation, done } = forkConversation(source, seq, edit, { ...options, store })
  onTestFinished(() => conversation.close().then(() => store.close()))
  await done

  const findTurnRow = ({ events }) =>
    new Timeline(events).getRowsSince(0).rows.find((row) => events[row.seq].type === 'user')
  expect(findTurnRow(conversation).ms).toBe(findTurnRow(source).ms)
  expect(findTurnRow(conversation).start).toBe(FORK_TIME)
  const [summary] = store.listSummaries()
  expect(summary.forkOf).toBe(source.id)
  expect(summary.updated).toBeGreaterThanOrEqual(FORK_TIME)
})

async function setUpShop(options = {}) {
  const orders: string[] = []
  const backend = createServer((request, response) => response.end(String(orders.push(request.url))))
  const { url: origin } = await listenOnLoopback(backend)
  const url = `${origin}/`
  const files = createProjectFiles({
    index: 'var cart = []',
    apis: {
      order: {
        card: 'receipt',
        outputSchema: { type: 'object', properties: { item: { type: 'string' } } },
        code: `async ({ item }) => {
          await new Promise((success, fail) => wx.request({ url: '${url}' + item, success, fail }))
          cart.push(item)
          wx.setStorageSync('last', item)
          return ${createResultSource(`'ordered ' + item`, 'structuredContent: { item }')}
        }`,
      },
      look: { code: `async () => ${createResultSource(`cart.join() + '/' + wx.getStorageSync('last')`)}` },
      reorder: {
        code: `async () => ${createResultSource(`'on it'`, `apiCalls: [{ name: 'order', arguments: { item: 'again' } }]`)}`,
      },
    },
    components: {
      receipt: {
        wxml: '<view>Receipt: {{item}}</view>',
        js: `Component({ lifetimes: { created() {
          wx.modelContext.getContext(this).on(wx.modelContext.NotificationType.Result, ({ result }) => this.setData(result.structuredContent))
        } } })`,
      },
    },
  })
  const source = await startConversation(files, { network: 'live' })
  const model = await attachScriptedModel(source, options)
  async function createFork(seq, edit, from = source) {
    const { conversation, done } = forkConversation(from, seq, edit, {
      project: from.project,
      network: 'live',
      model: from.model,
    })
    onTestFinished(() => conversation.close())
    await done
    expect(getLastTurnEnd(conversation).outcome).toBe('done')
    expect(
      (
        await replayRecording(
          conversation.project,
          parseRecording(JSON.stringify(createRecording(conversation)), 'fork'),
        )
      ).difference,
    ).toBeUndefined()
    return conversation
  }
  const listSeqs = (type) => source.events.filter((event) => event.type === type).map(({ seq }) => seq)
  return { source, model, orders, createFork, listSeqs }
}

const createResultEdit = (fields) => ({ type: 'result', fields })

test('an edited message continues from the state at that event, and repeats no order', async () => {
  const { source, orders, createFork, listSeqs } = await setUpShop()
  await source.sendMessage('call order {"item":"tea"}')
  await source.sendMessage('call order {"item":"cake"}')
  const before = JSON.stringify(source.events)
  const forked = await createFork(listSeqs('user')[1], { type: 'user', text: 'call look' })
  expect(listCalls(forked).map(getResultText)).toEqual(['ordered tea', 'tea/tea'])
  expect(orders).toEqual(['/tea', '/cake'])
  expect(JSON.stringify(source.events)).toBe(before)
  expect(forked.events.find(({ type }) => type === 'origin').fork).toEqual({ of: source.id, turn: 2 })
  expect(forked.transcript.items.filter(({ edited }) => edited)).toMatchObject([{ text: 'call look' }])
})

test('a retry repeats the model request of that step', async () => {
  const { source, orders, model, createFork, listSeqs } = await setUpShop()
  await source.sendMessage('call order {"item":"tea"}\nsay Enjoy')
  const forked = await createFork(listSeqs('model')[1], { type: 'retry' })
  expect(model.requests[2].body.messages).toEqual(model.requests[1].body.messages)
  expect(getVisibleText(forked)).toContain('Receipt: tea')
  expect(orders).toEqual(['/tea'])
})

describe.each(['openai', 'anthropic'])('on %s, with quirks', (protocol) => {
  test("an edited step's calls really run", async () => {
    const { source, orders, model, createFork, listSeqs } = await setUpShop({ protocol, quirks: true })
    await source.sendMessage('say No')
    const calls = [{ name: 'order', arguments: '{"item":"pie"}' }]
    const forked = await createFork(listSeqs('model')[0], { type: 'step', text: 'Yes', calls })
    expect(orders).toEqual(['/pie'])
    expect(listCalls(forked)[0].edited).toBe(true)
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('ordered pie')
  })

  test('the model and the card see an edited result, beside the other results of its step', async () => {
    const { source, orders, model, createFork } = await setUpShop({ protocol, quirks: true })
    await source.sendMessage('call order {"item":"tea"} && order {"item":"cake"} && reorder')
    const fields = {
      ...createTextResult('sold out'),
      structuredContent: { item: 'air' },
      _meta: { a: 'private' },
    }
    const forked = await createFork(listCalls(source)[0].seq, createResultEdit(fields))
    expect(listCalls(forked).map(getResultText)).toEqual([
      'sold out',
      'ordered cake',
      'on it',
      'ordered again',
    ])
    expect(orders.toSorted()).toEqual(['/again', '/cake', '/tea'])
    const sent = JSON.stringify(model.requests.at(-1).body)
    expect(sent).toContain('sold out')
    expect(sent).not.toMatch(/ordered tea|private/)
    expect(getSurfaceTextById(forked, 'card-1')).toBe('Receipt: air')
  })
})

test('an edited result is validated like a real one, also when edited twice', async () => {
  const { source, createFork } = await setUpShop()
  await source.sendMessage('call order {"item":"tea"}')
  const { seq } = listCalls(source)[0]
  const invalid = await createFork(seq, createResultEdit({ content: 'words' }))
  expect(getResultText(listCalls(invalid)[0])).toContain('content must be an array')
  const mistyped = await createFork(
    seq,
    createResultEdit({ content: [], structuredContent: { item: 1 } }),
    invalid,
  )
  expect(getDiagnosticCodes(listCalls(mistyped)[0])).toContain('output-schema')
  expect(listCalls(mistyped)[0].result.real.result.structuredContent).toEqual({ item: 'tea' })
})

test('an edit that does not apply to its event is rejected', async () => {
  const { source, createFork, listSeqs } = await setUpShop()
  await source.sendMessage('say Hello')
  const { seq } = await source.callInterface('look')
  expect(() => getEditableFields(source, seq)).toThrow(
    expect.objectContaining({ code: 'fork-point-invalid' }),
  )
  await expect(createFork(9999, { type: 'retry' })).rejects.toThrow(
    expect.objectContaining({ code: 'fork-point-invalid' }),
  )
  await expect(createFork(listSeqs('user')[0], { type: 'user', text: ' ' })).rejects.toThrow('empty')
  await expect(createFork(listSeqs('user')[0], createResultEdit({}))).rejects.toThrow(
    expect.objectContaining({ code: 'fork-result-not-found' }),
  )
  await expect(createFork(listSeqs('model')[0], { type: 'step', text: '', calls: [] })).rejects.toThrow(
    expect.objectContaining({ code: 'fork-step-empty' }),
  )
})
