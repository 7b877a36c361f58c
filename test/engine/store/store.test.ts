import { hash } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import procedures from '../../../server/features/chats/procedures.ts'
import { dispatchProcedure } from '../../../server/features/procedure.ts'
import { deleteConversations } from '../../../server/store/deletion.ts'
import { acquireLease } from '../../../server/store/leases.ts'
import { createCloudFiles, createSeedConfig, runWithCloudClient } from '../../sandbox/cloud/fixture.ts'
import { startConversation } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'
import { createText, openStore, readDataFiles, storeChat } from './fixture.ts'

const MEGABYTE = 2 ** 20

async function startServer(files) {
  const server = await serveProject(writeProject(files))
  const sessions = server.sessions()
  const callProcedure = (verb, input) => dispatchProcedure(procedures, `chats/${verb}`, input, { sessions })
  return { dataDir: server.dataDir, sessions, store: sessions.options.store, callProcedure }
}

test('inherited documents, storage and files are stored once, also when each chat changes some', async () => {
  const goods = Array.from({ length: 2000 }, (_, _id) => ({ _id, text: createText(_id, 1000) }))
  const { sessions, store, callProcedure } = await startServer(
    createCloudFiles({}, createSeedConfig({ goods })),
  )
  let { conversation } = sessions.startConversation()
  await conversation.developer.editStorage([['large', JSON.stringify(createText('storage', 900_000))]])
  const path = `wx.env.USER_DATA_PATH + '/a.txt'`
  await runWithCloudClient(
    conversation,
    `wx.getFileSystemManager().writeFileSync(${path}, wx.getStorageSync('large').toUpperCase())`,
  )
  const getStoredBytes = () => {
    store.compact()
    return store.getDiskBytes()
  }
  const initialBytes = getStoredBytes()
  expect(initialBytes).toBeGreaterThan(3.5 * MEGABYTE)

  for (let index = 0; index < 10; index++) {
    conversation = sessions.startConversation().conversation
    await runWithCloudClient(
      conversation,
      `wx.setStorageSync('n', ${index}); await db.collection('goods').doc(${index}).remove()`,
    )
  }
  // Ten copies, and ten logged reads of the collection, would add 57 MB.
  expect(getStoredBytes() - initialBytes).toBeLessThan(4 * MEGABYTE)

  const { chats } = callProcedure('list', { allProjects: false, limit: 100 })
  expect(chats[0].sharedBytes).toBeGreaterThan(3 * MEGABYTE)
  await deleteConversations(
    store,
    chats.slice(1).map(({ id }) => id),
  )
  expect(store.readEvents(conversation.id)).toEqual(conversation.events)
  expect(store.listSummaries()).toMatchObject([{ id: conversation.id, sharedBytes: 0 }])
  await callProcedure('delete-all', { allProjects: false })
  expect(store.getDiskBytes()).toBeLessThan(100_000)
})

test('deleting a chat while the server runs leaves only what a later chat inherited', async () => {
  const { dataDir, sessions, callProcedure } = await startServer(createCloudFiles())
  const { conversation } = sessions.startConversation()
  const upload = await conversation.files.add('private-name.txt', Buffer.from('private-upload'))
  await conversation.sendMessage('private-message', [upload.path])
  await runWithCloudClient(
    conversation,
    `wx.setStorageSync('old', 'private-storage'.repeat(2000)); wx.removeStorageSync('old')`,
  )
  await runWithCloudClient(
    conversation,
    `await db.collection('a').add({ data: { _id: 'private-document' } })`,
  )
  await runWithCloudClient(conversation, `await db.collection('a').doc('private-document').remove()`)
  await conversation.developer.editStorage([['kept', '"inherited-value"']])
  const later = sessions.startConversation().conversation
  const listLeases = () => readdirSync(join(dataDir, 'leases')).sort()
  const privateTexts = ['name', 'upload', 'message', 'storage', 'document'].map((it) => `private-${it}`)
  const findOnDisk = () => {
    const bytes = readDataFiles(dataDir)
    return [...privateTexts, conversation.id, 'inherited-value'].filter((text) => bytes.includes(text))
  }
  expect(findOnDisk()).toHaveLength(7)

  const result = await callProcedure('delete', { conversation: conversation.id })
  expect(result).toEqual({ deleted: [conversation.id], failed: [] })
  expect(findOnDisk()).toEqual(['inherited-value'])
  expect(listLeases()).toEqual([hash('sha256', later.id), 'directory'].sort())
  expect(sessions.all.map((session) => session.conversation)).toEqual([later])
})

test('every chat is listed and deleted: empty ones, those past 500, and those of other projects', async () => {
  const { dataDir, sessions, store, callProcedure } = await startServer(createProjectFiles())
  const project = sessions.options.project.root
  store.runTransaction(() => {
    for (let time = 0; time < 520; time++)
      storeChat(store, `chat-${time}`, { project, time, text: time % 2 ? `private-${time}` : undefined })
    storeChat(store, 'other', { project: '/removed', text: 'elsewhere' })
  })
  const list = (allProjects, limit = 1000) => callProcedure('list', { allProjects, limit })
  expect(list(false, 2)).toMatchObject({
    totalCount: 520,
    chats: [
      { title: 'private-519', turns: 1 },
      { id: 'chat-518', title: '', turns: 0 },
    ],
  })
  expect(list(true).chats).toHaveLength(521)

  expect((await callProcedure('delete-all', { allProjects: false })).deleted).toHaveLength(520)
  expect(list(true).chats).toMatchObject([{ project: '/removed', title: 'elsewhere' }])
  expect(readDataFiles(dataDir).includes('private-')).toBe(false)
  await callProcedure('delete-all', { allProjects: true })
  expect(list(true).totalCount).toBe(0)
})

test('a chat whose writer does not release it is kept and reported, and the others are deleted', async () => {
  const store = openStore()
  for (const id of ['busy', 'idle']) storeChat(store, id)
  onTestFinished(acquireLease(store.directory, 'busy'))
  expect(await deleteConversations(store, ['busy', 'idle', 'unknown'], 0)).toMatchObject({
    deleted: ['idle'],
    failed: [{ id: 'unknown' }, { id: 'busy', message: expect.stringContaining('has a turn running') }],
  })
  expect(store.listConversations()).toMatchObject([{ id: 'busy' }])
  expect(acquireLease(store.directory, 'busy')).toBeUndefined()
})

test('a download or checkpoint that ends after the deletion stores nothing', () => {
  const store = openStore()
  store.saveAsset('deleted', '/a.png', { type: 'image/png', bytes: Buffer.from('png') })
  store.appendPaints('deleted', [{ surface: 'card-1' }])
  expect([store.readAssets('deleted').size, store.readPaints('deleted')]).toEqual([0, []])
})

test('a deletion that was interrupted before compaction is completed by the next start', () => {
  const store = openStore()
  storeChat(store, 'chat', { text: 'private-message', storage: { key: createText(1, MEGABYTE) } })
  store.deleteRows(['chat'])
  expect(readDataFiles(store.directory).includes('private-message')).toBe(true)
  expect(openStore(store.directory).getDiskBytes()).toBeLessThan(100_000)
  expect(readDataFiles(store.directory).includes('private-message')).toBe(false)
})

test('a snapshot is stored atomically', async () => {
  const source = await startConversation(createProjectFiles())
  await source.files.add('a.txt', Buffer.from('a'))
  const store = openStore()
  const copyPast = () =>
    Conversation.from(source.snapshot, { project: source.project, network: 'off', store })
  vi.spyOn(store, 'saveAsset').mockImplementationOnce(() => {
    throw new Error('disk full')
  })
  expect(copyPast).toThrow('disk full')
  expect(store.listConversations()).toEqual([])
  const copy = copyPast()
  await copy.close()
  expect(store.readAssets(copy.id).size).toBe(1)
})

test('only the commit that ends a turn is synced', async () => {
  const [NORMAL, FULL] = [1, 2]
  const { prepare } = DatabaseSync.prototype
  const syncLevels = []
  const spy = vi.spyOn(DatabaseSync.prototype, 'prepare').mockImplementation(function (sql) {
    const statement = prepare.call(this, sql)
    if (sql !== 'COMMIT') return statement
    return {
      all: () => {
        syncLevels.push(prepare.call(this, 'PRAGMA synchronous').get().synchronous)
        return statement.all()
      },
    }
  })
  onTestFinished(() => spy.mockRestore())
  const conversation = await startConversation(createProjectFiles(), { store: openStore() })
  for (const text of ['hello', 'thanks']) {
    syncLevels.length = 0
    await conversation.sendMessage(text)
    expect(syncLevels.pop()).toBe(FULL)
    expect(new Set(syncLevels)).toEqual(new Set([NORMAL]))
  }
})
