import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { tapText } from '../../../server/driver/headless-driver.ts'
import { rebuildStepRequest } from '../../../server/features/inspector/request.ts'
import { Timeline } from '../../../server/features/inspector/timeline.ts'
import { createModel } from '../../../server/models/index.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const createShopFiles = () =>
  createProjectFiles({
    apis: {
      find: {
        card: 'list',
        inputSchema: { type: 'object', properties: { 名字: { type: 'string' }, tags: { type: 'array' } } },
        code: `async () => {
          console.warn('looking')
          wx.setStorageSync('seen', 1)
          await new Promise((complete) => wx.request({ url: 'https://shop.example/menu', complete }))
          return ${createResultSource("'Found'", "structuredContent: { id: 7 }, _meta: { cost: 'trade secret' }")}
        }`,
      },
    },
    components: {
      list: {
        wxml: '<view bindtap="note">Note</view>',
        js: `Component({ methods: { note() {
          wx.modelContext.getViewContext(this).updateModelContext({ content: [{ type: 'text', text: 'noted' }] })
        } } })`,
      },
    },
  })

const FIND = 'call find {"tags":[]}'
const cloneAsJson = (value) => JSON.parse(JSON.stringify(value))
const listModelSteps = (events) => events.filter(({ type }) => type === 'model')
const rebuildRequestBodies = (events) =>
  listModelSteps(events).map(({ seq }) => JSON.stringify(rebuildStepRequest(events, seq).body))
const listAcceptedRequests = (server) => server.requests.filter(({ rejected }) => !rejected)
const listReceivedBodies = (server) => listAcceptedRequests(server).map(({ body }) => JSON.stringify(body))

test.each(['openai', 'anthropic'])(
  '%s: each request is rebuilt as it was sent, also after a restart',
  async (protocol) => {
    const store = new Store(writeProject({}))
    const conversation = await startConversation(createShopFiles(), { store })
    await conversation.sendMessage('hello')
    const offline = listModelSteps(conversation.events).length
    const server = await attachScriptedModel(conversation, { protocol, quirks: protocol === 'openai' })
    const baseUrl = protocol === 'openai' ? `${server.url}/v1` : server.url
    const model = createModel({ model: `${protocol}/scripted`, baseUrl, key: 'sk-made-up' })
    conversation.model = model
    await conversation.sendMessage(`${FIND} && ${FIND.slice(5)}\nsay 好的`)
    await conversation.callInterface('find')
    const note = [...conversation.surfaces.get('card-1').nodes.values()].find(({ events }) =>
      events?.includes('tap'),
    )

    // A card updates the model context during the model request.
    conversation.model = {
      ...model,
      async respond(request, listeners) {
        await conversation.input.dispatchEvent('card-1', { node: note.id, name: 'tap' })
        return model.respond(request, listeners)
      },
    }
    await conversation.sendMessage(FIND)
    expect(listModelSteps(conversation.events).at(-2).missed).toBe(1)
    expect(listReceivedBodies(server)).toHaveLength(4)
    expect(rebuildRequestBodies(conversation.events).slice(offline)).toEqual(listReceivedBodies(server))

    await conversation.close()
    const reopened = Conversation.open(conversation.id, {
      project: conversation.project,
      store,
      network: 'off',
    })
    onTestFinished(() => reopened.close())
    expect(rebuildRequestBodies(reopened.events).slice(offline)).toEqual(listReceivedBodies(server))
    const request = rebuildStepRequest(reopened.events, listModelSteps(reopened.events).at(-1).seq)
    expect(JSON.stringify(request)).not.toMatch(/sk-made-up|trade secret/)
    expect(request.tools[0].changes).toContainEqual(
      expect.objectContaining({ path: expect.stringContaining('tags') }),
    )
  },
)

test('a request omits the turns that exceeded the context limit', async () => {
  const conversation = await startConversation(createShopFiles())
  const server = await attachScriptedModel(conversation, { contextLimit: 16_000 })
  for (const letter of 'abcd') await conversation.sendMessage(letter.repeat(5000))
  expect(listModelSteps(conversation.events).at(-1).from).toBeGreaterThan(0)
  expect(rebuildRequestBodies(conversation.events).at(-1)).toEqual(listReceivedBodies(server).at(-1))
})

test("a request has a cache key only if it went to the provider's own host", async () => {
  const conversation = await startConversation(createShopFiles())
  await attachScriptedModel(conversation)
  const { cacheKey } = createModel({ model: 'openai/scripted', key: 'sk-made-up' })
  await conversation.sendMessage('one')
  conversation.model = { ...conversation.model, cacheKey }
  await conversation.sendMessage('two')
  expect(rebuildRequestBodies(conversation.events).map((body) => body.includes('prompt_cache_key'))).toEqual([
    false,
    true,
  ])
})

test("offline's request is its input", async () => {
  const conversation = await startConversation(createShopFiles())
  const { respond } = conversation.model
  const inputs = []
  conversation.model.respond = (request, listeners) => {
    inputs.push(JSON.stringify(request))
    return respond(request, listeners)
  }
  await conversation.sendMessage('find')
  expect(rebuildRequestBodies(conversation.events)).toEqual(inputs)
  expect(() => rebuildStepRequest(conversation.events, 0)).toThrow('Event 0 is not a model step.')
})

test('the timeline pairs each operation with its end event, whether built at once or incrementally', async () => {
  const conversation = await startConversation(createShopFiles())
  const server = await attachScriptedModel(conversation)
  const incrementalTimeline = new Timeline(conversation.events)
  const merged = new Map()
  let seq = 0
  conversation.subscribe(() => {
    const { rows, next } = cloneAsJson(incrementalTimeline.getRowsSince(seq))
    for (const row of rows) merged.set(row.seq, row)
    seq = next
  })
  await conversation.sendMessage(FIND)
  await tapText(conversation, 'Note')

  const timeline = new Timeline(conversation.events)
  const { rows } = cloneAsJson(timeline.getRowsSince(0))
  expect([...merged.values()]).toEqual(rows)
  const findRow = (name) => rows.find((row) => row.name === name)
  expect(new Set(rows.map(({ kind }) => kind))).toEqual(
    new Set(['turn', 'model', 'call', 'console', 'storage', 'wx', 'diagnostic', 'card']),
  )
  expect(findRow('wx.request')).toMatchObject({ parent: findRow('find').seq, status: 'error' })
  expect(findRow('seen')).toMatchObject({ kind: 'storage', note: '1', parent: findRow('find').seq })
  expect(findRow('tap').parent).toBe(findRow('mount').seq)
  expect(findRow('tap').span).not.toBe(findRow('mount').span)
  expect(timeline.getRowEvents(findRow('find').seq).seen).toBe(
    server.requests[1].body.messages.at(-1).content,
  )
  expect(timeline.getRowEvents(findRow('mount').seq).end.delivery.result._meta).toEqual({
    cost: 'trade secret',
  })
})

test('behavior warnings are counted on their rows and turn, also in a snapshot opened with another project', async () => {
  const conversation = Conversation.start({ project: await loadProject('skills-examples'), network: 'off' })
  onTestFinished(() => conversation.close())
  const server = await attachScriptedModel(conversation)
  // Escaped, the ID is in no message.
  await conversation.sendMessage('call selectDrink {"drinkId":"\\u007az-991"}\nsay 下单成功')

  const { rows } = new Timeline(conversation.events).getRowsSince(0)
  const filterRows = (kind) => rows.filter((row) => row.kind === kind)
  const [call] = filterRows('call')
  expect(call).toMatchObject({ status: 'error', flags: 1 })
  expect(filterRows('model').map(({ flags }) => flags)).toEqual([undefined, 1])
  expect(filterRows('turn')[0].flags).toBe(2)
  expect(filterRows('middleware')).toMatchObject(
    ['use #1', 'use #2'].map((name) => ({
      name,
      parent: call.seq,
      status: undefined,
      ms: expect.any(Number),
    })),
  )

  const { project } = await startConversation(createShopFiles())
  const imported = Conversation.from(cloneAsJson({ ...conversation.snapshot, assets: [] }), {
    project,
    network: 'off',
  })
  onTestFinished(() => imported.close())
  expect(new Timeline(imported.events).getRowsSince(0).rows.slice(0, rows.length)).toEqual(rows)
  expect(rebuildRequestBodies(imported.events)).toEqual(listReceivedBodies(server))
})

test.each(['openai', 'anthropic'])('%s: a refused step has a row and its request', async (protocol) => {
  const conversation = await startConversation(createShopFiles())
  const server = await attachScriptedModel(conversation, { protocol })
  server.faults.push({ status: 400, message: 'bad schema' })
  await conversation.sendMessage(FIND)
  const { events } = conversation
  const row = new Timeline(events).getRowsSince(0).rows.find(({ kind }) => kind === 'model')
  expect(row).toMatchObject({ status: 'error', note: expect.stringContaining('bad schema') })
  expect([JSON.stringify(rebuildStepRequest(events, row.seq).body)]).toEqual(listReceivedBodies(server))
})
