import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { forkConversation } from '../../../server/features/fork/fork.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { parseCloudDocuments } from '../../../server/project/cloud/exports.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource, startConversation } from '../../support/conversation.ts'
import { writeProject } from '../../support/project.ts'
import {
  createCloudFiles,
  createCloudFunctionSource,
  createSeedConfig,
  runWithCloudClient,
} from './fixture.ts'

const createOrderFunction = (status = 'new') =>
  createCloudFunctionSource(
    `await db.collection('orders').add({ data: { status: '${status}', at: db.serverDate(), code: require('crypto').randomUUID() } })
    await cloud.uploadFile({ cloudPath: 'last.txt', fileContent: Buffer.from('receipt') })
    return [++runs, (await db.collection('orders').count()).total]`,
    'let runs = 0',
  )
const apis = {
  order: {
    code: `async () => ${createResultSource(`(await wx.cloud.callFunction({ name: 'order' })).result`)}`,
  },
}
const createShopFiles = (status?) =>
  createCloudFiles(
    { order: createOrderFunction(status) },
    createSeedConfig({ orders: [{ _id: 'old' }] }),
    apis,
  )
const listOrders = (conversation) => [...conversation.cloud.collections.get('orders').values()]

/** Responds to each message with one `order` call. */
const orderingModel = {
  id: 'test/model',
  respond: async ({ messages }) =>
    messages.at(-1).role === 'assistant'
      ? { text: 'Done', calls: [] }
      : { text: '', calls: [{ id: 'a', name: 'order', arguments: '{}' }] },
}

function closeAfterTest(conversation) {
  onTestFinished(() => conversation.close())
  return conversation
}

test('a masked recording replays, and a function that now writes something else differs', async () => {
  const conversation = await startConversation(createShopFiles())
  await conversation.callInterface('order')
  await runWithCloudClient(conversation, `await db.collection('orders').add({ data: { n: Math.random() } })`)
  await runWithCloudClient(conversation, `return (await db.collection('orders').get()).data.length`)
  const recording = parseRecording(JSON.stringify(createRecording(conversation)), 'orders.json')
  expect((await replayRecording(conversation.project, recording)).difference).toBeUndefined()

  const { difference } = await replayRecording(
    await loadProject(writeProject(createShopFiles('paid'))),
    recording,
  )
  expect(difference.subject).toBe('what order (call-1) wrote to the cloud database')
})

test('a fork has the database and module state of the fork point, and repeats no write', async () => {
  const source = await startConversation(createShopFiles())
  source.model = orderingModel
  await source.sendMessage('one')
  await source.sendMessage('two')
  await source.sendMessage('three')
  const second = source.events.filter(({ type }) => type === 'user')[1]
  const options = { project: source.project, network: 'off', model: orderingModel }
  const { conversation, done } = forkConversation(
    source,
    second.seq,
    { type: 'user', text: 'again' },
    options,
  )
  closeAfterTest(conversation)
  await done
  expect(listOrders(conversation).slice(0, 2)).toEqual(listOrders(source).slice(0, 2))
  expect((await runWithCloudClient(conversation, `return call('order')`)).value).toEqual([3, 4])
  expect(listOrders(source)).toHaveLength(4)
})

test('a new conversation inherits documents and files, and a reset one has the configured data', async () => {
  const first = await startConversation(createShopFiles())
  await first.callInterface('order')
  const startWithCloudState = (cloud?) =>
    closeAfterTest(Conversation.start({ project: first.project, network: 'off', cloud }))
  const next = startWithCloudState(first.cloud)
  expect(listOrders(next)).toEqual(listOrders(first))
  const download = `return (await wx.cloud.downloadFile({ fileID: 'cloud://any/last.txt' })).statusCode`
  expect((await runWithCloudClient(next, download)).value).toBe(200)
  expect(listOrders(startWithCloudState())).toEqual([{ _id: 'old' }])
})

test('a changed function creates a new project version, and the database is preserved', async () => {
  const directory = writeProject(createShopFiles())
  const conversation = closeAfterTest(
    Conversation.start({ project: await loadProject(directory), network: 'off' }),
  )
  await conversation.callInterface('order')
  writeFileSync(join(directory, 'functions/order/index.js'), createOrderFunction('paid'))
  await conversation.setProject(await loadProject(directory))
  await conversation.callInterface('order')
  expect(listOrders(conversation).map(({ status }) => status)).toEqual([undefined, 'new', 'paid'])
})

test('an export is read with its wrappers, a BOM, CRLF and comments', async () => {
  const lines = [
    '{"_id":{"$oid":"5f1"},"名称":"拿铁","at":{"$date":"2026-01-01T08:00:00+08:00"},"n":{"$numberLong":"12"}}',
    '',
    '// older',
    '{"_id":2,"at":{"$date":{"$numberLong":"1000"}},"n":{"$numberLong":"9007199254740993"}}',
  ]
  const files = {
    ...createSeedConfig({ goods: '../导出 1.json' }),
    '导出 1.json': `\uFEFF${lines.join('\r\n')}\r\n`,
  }
  const { config } = await loadProject(writeProject(createCloudFiles({}, files)))
  expect(config.collections[0].put).toEqual([
    { _id: '5f1', 名称: '拿铁', at: { $date: '2026-01-01T00:00:00.000Z' }, n: 12 },
    { _id: 2, at: { $date: '1970-01-01T00:00:01.000Z' }, n: '9007199254740993' },
  ])
})

test.each([
  ['{"a":1}\n{"a":', /^Line 2: /],
  ['{"_id":1}\n{"_id":1}', /^Line 2: an earlier document has the _id 1/],
  ['{"at":{"$date":"soon"}}', /^Line 1: "soon" is not a valid date/],
  ['[{}, 3]', /^Document 2: a document must be an object/],
])('an error in %j is reported with its location', (text, message) => {
  expect(() => parseCloudDocuments(text, '')).toThrow(message)
})

test('a config cannot seed from a file outside the project', async () => {
  const parent = writeProject({
    'other.json': '{"_id":"private"}',
    ...Object.fromEntries(
      Object.entries(createCloudFiles({}, createSeedConfig({ goods: '../../other.json' }))).map(
        ([path, it]) => [`repo/${path}`, it],
      ),
    ),
  })
  const { config, diagnostics } = await loadProject(join(parent, 'repo'))
  expect([config.collections, diagnostics.map(({ code }) => code)]).toEqual([[], ['cloud-export-invalid']])
})
