import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { getVisibleText } from '../../../server/driver/headless-driver.ts'
import { dispatchProcedure } from '../../../server/features/procedure.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import procedures from '../../../server/features/workbench/procedures.ts'
import { startConversation } from '../../support/conversation.ts'
import { writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'
import {
  createCloudFiles,
  createCloudFunctionSource,
  createSeedConfig,
  runWithCloudClient,
} from './fixture.ts'

const names = createCloudFunctionSource(
  `console.log(event.say); return (await db.collection('goods').get()).data.map(({ name }) => name)`,
)

async function startWorkbench() {
  const directory = writeProject(
    createCloudFiles({ names }, createSeedConfig({ goods: [{ _id: 1, name: 'tea' }] })),
  )
  const server = await serveProject(directory, { watch: [] })
  const sessions = server.sessions()
  const { conversation } = sessions.startConversation()
  const callCloudProcedure = async (action, input = {}) =>
    dispatchProcedure(
      procedures,
      `workbench/${action}`,
      { conversation: conversation.id, ...input },
      { sessions, signal: new AbortController().signal },
    )
  return { directory, server, sessions, conversation, callCloudProcedure }
}

test('a function reads the documents that the workbench imports, edits and deletes', async () => {
  const { callCloudProcedure } = await startWorkbench()
  const runFunction = () => callCloudProcedure('run-function', { name: 'names', event: { say: 'hi' } })
  const goods = { collection: 'goods' }
  expect(await runFunction()).toMatchObject({ ok: true, result: ['tea'], console: [{ text: 'hi' }] })
  await callCloudProcedure('import-documents', {
    ...goods,
    text: '{"_id":1,"name":"green tea"}\n{"_id":2,"name":"milk"}\n{"name":"juice"}',
    overwrite: true,
  })
  await callCloudProcedure('remove-document', { ...goods, id: 2 })
  await expect(
    callCloudProcedure('import-documents', { ...goods, text: '{"name":"lost"}\n{oops}' }),
  ).rejects.toThrow('Line 2')
  expect((await runFunction()).result).toEqual(['green tea', 'juice'])
  expect(await callCloudProcedure('list-collections')).toEqual([{ name: 'goods', count: 2 }])
})

test('adding or importing an existing _id writes nothing, also when two requests race', async () => {
  const { callCloudProcedure } = await startWorkbench()
  const importDocuments = (text) => callCloudProcedure('import-documents', { collection: 'goods', text })
  expect(await importDocuments('{"_id":2}\n{"_id":1,"name":"other"}')).toEqual({
    count: 0,
    conflict: { type: 'duplicate-id', ids: [1] },
  })
  const results = await Promise.all([
    importDocuments('{"_id":3,"name":"first"}'),
    importDocuments('{"_id":3,"name":"second"}'),
  ])
  expect(results.map(({ count: countDocuments }) => countDocuments)).toEqual([1, 0])
  expect(await callCloudProcedure('list-documents', { collection: 'goods', skip: 0 })).toEqual([
    { _id: 1, name: 'tea' },
    { _id: 3, name: 'first' },
  ])
})

test('an edit updates its own document, or is rejected', async () => {
  const { callCloudProcedure } = await startWorkbench()
  const replaceDocument = async (text, original = { _id: 1, name: 'tea' }) =>
    (await callCloudProcedure('replace-document', { collection: 'goods', text, original })).conflict?.type
  expect(await replaceDocument('{"_id":2}')).toBe('id-changed')
  expect(await replaceDocument('{"_id":"1"}')).toBe('id-changed')
  expect(await replaceDocument('')).toBe('not-one-document')
  expect(await replaceDocument('[{"_id":1},{"_id":2}]')).toBe('not-one-document')
  expect(await replaceDocument('{}', { _id: 'deleted' })).toBe('stale')
  const dated = { _id: 1, 2: 'two', at: { $date: '2027-01-01T00:00:00.000Z' } }
  expect(await replaceDocument(JSON.stringify(dated))).toBeUndefined()
  expect(await replaceDocument('{"name":"green tea"}', dated)).toBeUndefined()
  expect(await replaceDocument('{"_id":1,"name":"from an editor that was opened earlier"}')).toBe('stale')
  expect(await callCloudProcedure('list-documents', { collection: 'goods', skip: 0 })).toEqual([
    { _id: 1, name: 'green tea' },
  ])
})

test.each([
  ['replace-document', 'green tea'],
  ['import-documents', 'tea'],
])('a recording replays after a workbench %s of an inherited document', async (action, expectedName) => {
  const { callCloudProcedure, sessions } = await startWorkbench()
  const { conversation } = sessions.startConversation()
  const replaceDocument = {
    collection: 'goods',
    text: '{"_id":1,"name":"green tea"}',
    original: { _id: 1, name: 'tea' },
  }
  await callCloudProcedure(action, { ...replaceDocument, conversation: conversation.id })
  expect((await runWithCloudClient(conversation, `return call('names', {})`)).value).toEqual([expectedName])
  expect(
    (await replayRecording(conversation.project, createRecording(conversation))).difference,
  ).toBeUndefined()
})

test('a storage edit is rejected for an existing key, a changed value or a user file', async () => {
  const { sessions, conversation } = await startWorkbench()
  const writeStorage = async (key, json, expectedJson) =>
    dispatchProcedure(
      procedures,
      'workbench/write-storage',
      { conversation: conversation.id, writes: [[key, json]], expected: [[key, expectedJson]] },
      { sessions },
    )
  await writeStorage('token', '1', null)
  await expect(writeStorage('token', '2', null)).rejects.toThrow('"token" already exists')
  await writeStorage('token', '3', '1')
  await expect(writeStorage('token', '4', '1')).rejects.toThrow('"token" has changed')
  await expect(writeStorage('mpsim:file:wxfile://usr/a', '5', null)).rejects.toThrow('user files')
  expect({ ...conversation.storage }).toEqual({ token: '3' })
})

test('a new conversation keeps the database, and a device reset restores the configured data', async () => {
  const { sessions, conversation } = await startWorkbench()
  await runWithCloudClient(conversation, `await db.collection('goods').add({ data: {} })`)
  const countDocuments = (reset) =>
    sessions.startConversation(reset).conversation.cloud.collections.get('goods').size
  expect([countDocuments(false), countDocuments(true)]).toEqual([2, 1])
})

test('a saved function outside the Mini Program’s root is used by the next run', async () => {
  const { directory, server, callCloudProcedure } = await startWorkbench()
  await server.watching
  writeFileSync(join(directory, 'functions/names/index.js'), createCloudFunctionSource(`return 'edited'`))
  await vi.waitFor(
    async () =>
      expect((await callCloudProcedure('run-function', { name: 'names', event: {} })).result).toBe('edited'),
    10_000,
  )
})

test('a page reads the database', async () => {
  const conversation = await startConversation(
    createCloudFiles(
      {},
      {
        ...createSeedConfig({ goods: [{ name: 'tea' }] }),
        'app/pages/index/index.js': `Page({ async onLoad() { this.setData(await wx.cloud.database().collection('goods').get()) } })`,
        'app/pages/index/index.wxml': '<view wx:for="{{data}}">{{item.name}}</view>',
      },
    ),
  )
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilInteractive()
  expect(getVisibleText(conversation)).toContain('tea')
})
